"""Python programs keep their output, and get exact counts and sites in their own files."""

import sys
from concurrent.futures import ThreadPoolExecutor

from harness import OFF, GpuTest, execute, for_each, marked, place, profile, program, shares_gpu

TRAINING = "kernels k JOIN ranges r ON r.name = 'train' AND k.start_ns - r.start_ns BETWEEN 0 AND r.duration_ns"
# Few compiler processes, and no timing of rival kernels, which could choose differently each run.
STEADY = {"TORCHINDUCTOR_COMPILE_THREADS": "1", "TORCHINDUCTOR_DETERMINISTIC": "1"}
HOW = {"environment": STEADY, "timeout": 90}


def reference(mode):
    """The same program with no gpuprof, its kernels counted by torch.profiler."""
    command = program("torch_train.py", mode, "torch.profiler")
    return execute(f"torch_{mode}_reference", command, **HOW)


class TorchTest(GpuTest):
    def judge_training(self, run, mode):
        self.whole(run)
        self.equal("loss", run.printed("loss"), reference(mode).printed("loss"))
        launches = run.value(f"SELECT count(*) FROM {TRAINING}")
        self.equal("launches", launches, reference(mode).number("kernels"))
        sites = {place(site) for site in run.column(f"SELECT DISTINCT site FROM {TRAINING}")}
        foreign = [site for site in sites if not (site or "").startswith("torch_train.py:")]
        self.equal("sites outside the script", foreign, [])
        markers = {
            "eager": "(forward|backward|optimizer)",
            "compile": "backward",
            "graphs": "replay",
        }
        self.equal("lines with no launch", marked("torch_train.py", markers[mode]) - sites, set())
        self.equal("leaks", run.column("SELECT site FROM findings WHERE rule = 'leak'"), [])


@shares_gpu
@for_each({f"torch_{mode}": mode for mode in ("compile", "eager", "graphs")})
class Traced(TorchTest):
    def judge(self, mode):
        with ThreadPoolExecutor() as meanwhile:
            meanwhile.submit(reference, mode)
            run = profile(f"torch_{mode}", program("torch_train.py", mode), OFF, **HOW)
        self.judge_training(run, mode)


class Counted(TorchTest):
    def test_counted_torch(self):
        run = profile(
            "torch_counted", program("torch_train.py", "eager"), keep=["--keep-spool"], **HOW
        )
        self.judge_training(run, "eager")
        sql = """
            WITH covered AS (
              SELECT shape_id FROM kernel_metrics GROUP BY 1
              HAVING max(metric = 'achieved_occupancy_pct') AND max(metric LIKE '%_efficiency_pct')
                AND max(metric = 'arithmetic_intensity'))
            SELECT 100 * total(duration_ns * (shape_id IN covered)) / total(duration_ns) FROM kernels"""
        self.between("% of GPU time with all three reports", run.value(sql), 95, 100)
        spent = run.value("SELECT total(duration_ns) FROM spans WHERE kind = 'profiler_counting'")
        self.between("seconds counting", spent / 1e9, 0, 5 + 0.05 * run.facts["seconds"])

    def test_products_at_the_power_limit(self):
        run = profile("torch_products", program("torch_products.py"), **HOW)
        self.whole(run)
        flops = run.column(
            "SELECT DISTINCT value FROM kernel_metrics WHERE metric = 'flops_tensor' AND value > 0 ORDER BY 1"
        )
        self.equal("different products", len(flops), 3)
        for got, depth in zip(flops, (2048, 6144, 8192)):
            # Tiles that overhang the matrix are computed whole.
            self.between(
                f"depth {depth}, over arithmetic", got / (2 * 16384 * 2048 * depth), 1, 1.05
            )
        late = """SELECT total(counted) FROM kernels k JOIN ranges r ON r.name = 'steady'
                  AND k.start_ns >= r.start_ns"""
        # A sudden fall of the clock takes one try to tell from new work.
        self.between("launches counted in the steady phase", run.value(late), 0, len(flops))


@shares_gpu
class Others(GpuTest):
    def judge(self, script, kernel, launches, processes=1, name=None, command=None):
        environment = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
        command = command or program(script)
        run = profile(name or script[:-3], command, OFF, environment=environment, timeout=60)
        self.whole(run)
        sql = "SELECT count(*), count(DISTINCT pid) FROM kernels WHERE instr(name, ?)"
        self.equal("launches and processes", run.rows(sql, kernel)[0], (launches, processes))
        sites = run.column("SELECT DISTINCT site FROM kernels WHERE instr(name, ?)", kernel)
        self.equal("sites", {place(site) for site in sites}, marked(script, "launch"))

    def test_triton(self):
        self.judge("triton_kernel.py", "add_one", 50)

    def test_jax(self):
        self.judge("jax_loop.py", "fusion", 50)

    def test_cupy(self):
        self.judge("cupy_loop.py", "add_one", 50)

    def test_multiprocessing_fork(self):
        self.judge("workers.py", "neg_kernel", 200, 2, "fork", program("workers.py", "fork"))

    def test_multiprocessing_spawn(self):
        self.judge("workers.py", "neg_kernel", 200, 2, "spawn", program("workers.py", "spawn"))

    def test_torchrun(self):
        torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
        command = [*torchrun, "--master-addr=127.0.0.1", program("workers.py")[1]]
        self.judge("workers.py", "neg_kernel", 200, 2, "torchrun", command)

    def test_expandable_segments(self):
        environment = {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"}
        command = program("torch_train.py", "eager")
        run = profile("expandable", command, OFF, environment=environment, timeout=60)
        self.whole(run)
        sql = "SELECT count(caching_allocator) FROM allocations WHERE kind = 'virtual'"
        self.between("pool's mapped segments", run.value(sql), 1)
        self.equal("leaks", run.column("SELECT site FROM findings WHERE rule = 'leak'"), [])


@shares_gpu
@for_each({"inside_torch_profiler": "torch.profiler", "inside_proton": "proton"})
class OtherProfilers(GpuTest):
    def judge(self, peer):
        run = profile(f"with_{peer}", program("torch_train.py", "eager", peer), OFF, **HOW)
        self.succeeded(run)
        self.equal("loss", run.printed("loss"), reference("eager").printed("loss"))
        notices = "\n".join(run.column("SELECT message FROM notices"))
        self.mentions("notice", notices, "CUPTI|profiler")
        if run.key("complete"):
            launches = run.value(f"SELECT count(*) FROM {TRAINING}")
            self.equal("launches", launches, reference("eager").number("kernels"))
