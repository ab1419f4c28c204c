"""Every way to launch, copy and allocate is recorded exactly."""

import json
import subprocess

from harness import (
    OFF,
    GpuTest,
    execute,
    for_each,
    gpuprof,
    line_at,
    marked,
    place,
    profile,
    program,
    sample,
    settings,
    shares_gpu,
)

MIB = 1 << 20

# Launches, grid, block and shared bytes.
LAUNCHES = {
    "by_chevrons": (3, 2, 3, 4, 8, 4, 2, 1024),
    "by_function": (3, 3, 1, 1, 32, 1, 1, 0),
    "by_config": (3, 4, 1, 1, 64, 1, 1, 0),
    "by_cooperation": (3, 5, 1, 1, 96, 1, 1, 0),
    "by_cluster": (3, 8, 1, 1, 128, 1, 1, 0),
    "by_graph": (15, 1, 1, 1, 32, 1, 1, 0),
    "by_thread": (1600, 1, 1, 1, 32, 1, 1, 0),
}


class Launches(GpuTest):
    def judge(self, run):
        self.whole(run)
        self.sites_are_exact(run)
        self.equal("launches", run.launches(), sum(row[0] for row in LAUNCHES.values()))
        for name, expected in LAUNCHES.items():
            sql = """SELECT count(*), grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes
                     FROM kernels WHERE instr(name, ?)"""
            self.equal(name, run.rows(sql, name)[0], expected)
        self.equal("graph nodes", run.value("SELECT count(graph_id) FROM kernels"), 15)
        sql = "SELECT count(DISTINCT stream) FROM kernels WHERE instr(name, 'by_thread')"
        self.equal("streams", run.value(sql), 8)
        self.equal("threads", run.value("SELECT count(DISTINCT tid) FROM api_calls"), 9)
        self.judge_transfers(run)
        ranges = dict(run.rows("SELECT name, count(*) FROM ranges GROUP BY 1"))
        self.equal("ranges", ranges, {"before CUDA": 1, "inner": 3, "outer": 1})

    def judge_transfers(self, run):
        (batch,) = marked("launches.cu", "batch")
        sql = "SELECT bytes, direction, pageable, count(*) FROM memcpys WHERE site NOT LIKE ? GROUP BY 1"
        copies = [
            (4, "DtoH", 1, 1),
            (1000, "HtoD", 1, 1),
            (2000, "HtoD", 0, 1),
            (3000, "DtoD", 0, 1),
            (5000, "DtoH", 0, 5),
            (6000, "DtoH", 1, 1),
        ]
        self.equal("copies", run.rows(sql, f"%{batch}"), copies)
        if run.printed("batched"):
            sql = "SELECT sum(copies), sum(bytes) FROM memcpys WHERE site LIKE ?"
            self.equal("batched copies", run.rows(sql, f"%{batch}")[0], (4, 28000))
        memsets = run.rows("SELECT bytes, count(*) FROM memsets GROUP BY 1")
        self.equal("memsets", memsets, [(4, 1), (4000, 5)])

    @shares_gpu
    def test_shared_runtime(self):
        self.judge(profile("launches_off", program("launches"), OFF))

    @shares_gpu
    def test_static_runtime_with_per_thread_streams(self):
        self.judge(profile("launches_per_thread", program("launches_per_thread"), OFF))

    def test_launches_with_counters(self):
        self.judge(profile("launches", program("launches")))

    def test_driver_api(self):
        run = profile("driver_api", program("driver_api"))
        self.whole(run)
        self.sites_are_exact(run)
        self.equal("launches", (run.launches("compiled_late"), run.launches()), (20, 20))
        self.equal("memsets", run.column("SELECT bytes FROM memsets"), [4 * MIB])
        self.near("flops_fp32", run.metric("compiled_late", "flops_fp32"), MIB)

    def test_launches_from_an_early_exit_handler(self):
        run = profile("driver_api_at_exit", program("driver_api", "at_exit"))
        self.whole(run)
        self.equal("launches", run.launches(), 30)

    def test_work_that_such_a_handler_leaves_running_makes_the_capture_incomplete(self):
        run = profile("driver_api_slow_at_exit", program("driver_api", "slow_at_exit"))
        self.succeeded(run)
        self.equal("launches and complete", (run.launches(), run.key("complete")), (20, 0))

    @shares_gpu
    def test_cufft(self):
        run = profile("cufft", program("libraries", "cufft"), OFF)
        self.whole(run)
        calls = [line_at(site) for site in run.column("SELECT site FROM kernels")]
        self.equal("launches", sum("cufftExec" in call for call in calls), 20)

    @shares_gpu
    def test_preloaded_by_hand(self):
        environment = {
            "LD_PRELOAD": str(settings.prefix / "lib/gpuprof/libgpuprof_inject.so"),
            "GPUPROF_COUNTERS": "off",
        }
        run = execute("by_hand", program("launches"), environment)
        self.equal("recover", run.derive("run.db", "recover", run.folder / "gpuprof-spool"), 0)
        self.judge(run)

    @shares_gpu
    def test_files_left(self):
        run = profile("files_left", sample("cooperative"), OFF, keep=())
        self.whole(run)
        self.equal("spools", run.spools(), [])
        self.equal("page", (run.folder / "run.html").exists(), True)
        self.mentions("summary", run.stderr, "share_total")


def report(run, section):
    command = [gpuprof(), "report", run.database, "--format", "json", "--section", section]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def find_all(tree, key):
    """The values of `key` anywhere in a JSON document."""
    if isinstance(tree, dict):
        return [tree[key]] if key in tree else find_all(list(tree.values()), key)
    return [v for item in tree for v in find_all(item, key)] if isinstance(tree, list) else []


@shares_gpu
class Memory(GpuTest):
    def test_all_allocators(self):
        run = profile("allocators", program("allocators", "mixed"), OFF)
        self.whole(run)
        self.sites_are_exact(run)
        pitched = run.number("pitch") * 1024 / MIB
        blocks = [
            ("device", 64, 1),
            ("device", pitched, 1),
            ("array", 2, 1),
            ("managed", 8, 1),
            ("pinned", 4, 1),
            ("registered", 6, 1),
            ("pooled", 10, 1),
            ("virtual", 16, 1),
            ("virtual", 2, 0),
            ("device", 3, 0),
            ("pinned", 1, 0),
            ("device", 32, 1),
        ]
        sql = "SELECT kind, bytes / 1048576.0, free_ns NOTNULL FROM allocations ORDER BY alloc_ns"
        got = run.rows(sql)
        self.equal("blocks missing", [b for b in blocks if b not in got], [])
        self.equal("blocks", len(got), len(blocks))
        reserved = run.value("SELECT max(reserved_bytes) FROM pool_sizes")
        self.equal("pool reserved", reserved, run.number("reserved"))
        memory = report(run, "memory")
        peak = (64 + pitched + 2 + 8 + 10 + 16 + 2 + 3) * MIB
        self.equal("peak", max(find_all(memory, "peak_bytes"), default=None), peak)
        self.equal("leaked", max(find_all(memory, "leaked_bytes"), default=None), 6 * MIB)
        leaks = {place(s) for s in run.column("SELECT site FROM findings WHERE rule = 'leak'")}
        self.equal("leaks not named", marked("allocators.cu", "leak") - leaks, set())

    def test_out_of_memory(self):
        run = profile("out_of_memory", program("allocators", "exhausted"), OFF)
        self.whole(run)
        self.equal("asked for", run.column("SELECT bytes FROM failed_allocations"), [1 << 40])
        site = run.value("SELECT site FROM findings WHERE rule = 'out_of_memory'")
        self.among("site", place(site), marked("allocators.cu", "out_of_memory"))
        (holder,) = marked("allocators.cu", "holder")
        self.equal("names the holder", holder in json.dumps(report(run, "memory")), True)


@shares_gpu
@for_each(
    {f"graph_{how}": how for how in ("captured", "node", "generic", "kept", "child", "updated")}
)
class GraphMemory(GpuTest):
    def judge(self, how):
        run = profile(f"graph_memory_{how}", program("graph_memory", how), OFF)
        self.whole(run)
        self.equal("launches", run.launches("bump"), 6)
        sql = "SELECT bytes, count(*), count(free_ns) FROM allocations GROUP BY 1"
        second = (2 * MIB, 3, 2 if how == "kept" else 3)
        self.equal("blocks", run.rows(sql), [(4, 1, 1), second, (8 * MIB, 3, 3)])
        site = run.value("SELECT site FROM allocations WHERE kind = 'pooled'")
        self.mentions("site", line_at(site), "cudaGraphLaunch")
        self.equal("peak", run.value("SELECT max(peak_bytes) FROM memory_spaces"), 8 * MIB + 4)
        leaked = run.value("SELECT total(leaked_bytes) FROM memory_holders")
        self.equal("leaked", leaked, 2 * MIB if how == "kept" else 0)
        reserved = run.value("SELECT max(reserved_bytes) FROM pool_sizes")
        self.equal("reserved", reserved, run.number("reserved"))


class FullGpu(GpuTest):
    def test_graph_out_of_memory(self):
        run = profile("graph_memory_exhausted", program("graph_memory", "exhausted"), OFF)
        self.whole(run)
        asked = run.column("SELECT bytes FROM failed_allocations")
        self.equal("asked for", asked, [run.number("asked")])
        site = run.value("SELECT site FROM findings WHERE rule = 'out_of_memory'")
        self.mentions("site", line_at(site), "cudaGraphLaunch")
