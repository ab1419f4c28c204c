"""Every sample, with default settings, against counts known by arithmetic."""

from dataclasses import dataclass, field

from harness import GpuTest, for_each, marked, place, profile, sample

MIB = 1 << 20
TAIL = (1, 4 << 16)  # What `ends_with` copies back.
WORD = (1, 4)
BINS = (1, 4 * 32)
NONE = (0, 0)


@dataclass
class Expected:
    """Events are (count, bytes). Metrics are those of the first kernel."""

    kernels: dict
    allocations: tuple
    to_host: tuple = TAIL
    to_device: tuple = NONE
    memsets: tuple = NONE
    metrics: dict = field(default_factory=dict)


def coalescing(loads, stores):
    """The metrics of four-byte accesses that take so many sectors a request."""
    return {
        "load_sectors_per_request": loads,
        "load_efficiency_pct": 400 / loads,
        "store_sectors_per_request": stores,
        "store_efficiency_pct": 400 / stores,
    }


def filled(kernel, launches, mebibytes, **metrics):
    """A sample that fills an input, runs one kernel in a loop and checks its output."""
    return Expected({kernel: launches, "fill_modulo": 1}, (2, mebibytes * MIB), metrics=metrics)


def counted_up(launches, steps, size=4, flops="flops_fp32"):
    values = (1, size * MIB)
    metrics = {flops: 2 * steps * MIB}
    return Expected({"count_up": launches}, values, (1, size << 16), NONE, values, metrics)


def summed(kernel, launches, **metrics):
    return Expected({kernel: launches}, WORD, WORD, NONE, WORD, metrics)


def chunked(allocations):
    copies = (128, 512 * MIB)
    return Expected({"count_up": 128}, (allocations, allocations * 32 * MIB), copies, copies)


def scratch(buffers):
    return Expected({"add_one": 200}, (buffers, buffers * 4 * MIB), memsets=(1, 4 * MIB))


SAMPLES = {
    "vector_add": Expected(
        {"vector_add": 1},
        (3, 192 * MIB),
        to_host=(1, 64 * MIB),
        to_device=(2, 128 * MIB),
        metrics={**coalescing(4, 4), "flops_fp32": 16 * MIB, "dram_read_bytes": 128 * MIB},
    ),
    "strided_copy flawed": filled("copy_field", 100, 576, **coalescing(32, 4)),
    "strided_copy fixed": filled("copy_field", 100, 128, **coalescing(4, 4)),
    "transpose naive": filled("transpose_naive", 100, 512, **coalescing(4, 32)),
    "transpose tiled": filled("transpose_tiled", 100, 512, shared_bank_conflicts=31 * 2 * MIB),
    "transpose padded": filled("transpose_tiled", 100, 512, **coalescing(4, 4)),
    "matmul naive": filled("matmul_naive", 20, 8, flops_fp32=2 * 1024**3),
    "matmul tiled": filled("matmul_tiled", 20, 8, flops_fp32=2 * 1024**3, **coalescing(4, 4)),
    "tensor_product flawed": filled("product_plain", 20, 24, flops_fp32=2 * 2048**3),
    "tensor_product fixed": filled("product_tensor", 20, 24, flops_tensor=2 * 2048**3),
    "reduction flawed": summed("sum_series", 40, active_threads_per_warp=16),
    "reduction fixed": summed("sum_series", 40, active_threads_per_warp=32),
    "occupancy_shared flawed": filled("reverse_runs", 30, 256),
    "occupancy_shared fixed": filled("reverse_runs", 30, 256),
    "occupancy_registers flawed": filled("scale", 30, 256),
    "occupancy_registers fixed": filled("scale", 30, 256, theoretical_occupancy_pct=100),
    "spills flawed": Expected({"keep_sums": 20}, (1, 4 * MIB)),
    "spills fixed": Expected({"keep_sums": 20}, (1, 4 * MIB)),
    "grid_size small": summed("sum_scrambled", 30),
    "grid_size tail": summed("sum_scrambled", 30),
    "grid_size even": summed("sum_scrambled", 30),
    "histogram flawed": Expected({"count_globally": 20}, BINS, BINS, NONE, BINS),
    "histogram fixed": Expected({"count_by_block": 20}, BINS, BINS, NONE, BINS),
    "precision flawed": counted_up(40, 8192, 8, "flops_fp64"),
    "precision fixed": counted_up(40, 8192),
    "copies pageable": chunked(1),
    "copies pinned": chunked(2),
    "copies overlapped": chunked(2),
    "small_copies flawed": Expected({"count_up": 1}, TAIL, to_device=(4096, 4 << 16)),
    "small_copies fixed": Expected({"count_up": 1}, TAIL, to_device=TAIL),
    "needless_sync flawed": counted_up(2000, 768),
    "needless_sync fixed": counted_up(2000, 768),
    "graph flawed": summed("tick", 20000),
    "graph fixed": summed("tick", 20000),
    "scratch leaked": scratch(101),
    "scratch churned": scratch(101),
    "scratch reused": scratch(2),
    "managed_faults flawed": Expected({"count_up": 1}, (1, 128 * MIB)),
    "managed_faults fixed": Expected({"count_up": 1}, (1, 128 * MIB)),
    "managed_thrashing flawed": Expected({"count_up": 20}, (1, 8 * MIB), NONE),
    "managed_thrashing fixed": Expected({"count_up": 20, "update_markers": 20}, (1, 8 * MIB), NONE),
    "host_work flawed": counted_up(20, 1 << 16),
    "host_work fixed": counted_up(20, 1 << 16),
    "cooperative": Expected({"share_total": 1}, (2, 4 + (4 << 16)), memsets=WORD),
    "cluster": Expected({"swap_with_partner": 1}, (1, 16 * MIB)),
}

TOLERANCES = {"dram_read_bytes": 0.05, "shared_bank_conflicts": 0.05}


def profile_sample(words):
    return profile(words.replace(" ", "_"), sample(*words.split()))


@for_each({words.replace(" ", "_"): words for words in SAMPLES})
class Samples(GpuTest):
    def judge(self, words):
        run, expected = profile_sample(words), SAMPLES[words]
        self.whole(run)
        launches = {name: run.launches(name) for name in expected.kernels}
        self.equal("launches", launches, expected.kernels)
        timed = run.value("SELECT count(*) FROM kernels WHERE duration_ns > 0")
        self.equal("timed launches", timed, sum(expected.kernels.values()))
        for what, rows in {
            "allocations": "allocations",
            "to_host": "memcpys WHERE direction <> 'HtoD'",
            "to_device": "memcpys WHERE direction = 'HtoD'",
            "memsets": "memsets",
        }.items():
            got = run.rows(f"SELECT count(*), ifnull(sum(bytes), 0) FROM {rows}")[0]
            self.equal(what, got, getattr(expected, what))
        self.sites_are_exact(run)
        kernel = next(iter(expected.kernels))
        if not words.startswith("managed"):  # Page faults make their launches differ.
            rows = len(run.metrics(kernel, "achieved_occupancy_pct"))
            self.equal("measurements", rows, 0 if words == "graph fixed" else 1)
        for metric, value in expected.metrics.items():
            self.near(metric, run.metric(kernel, metric), value, TOLERANCES.get(metric, 0.01))
        if not words.startswith(("matmul", "tensor_product flawed")):
            sql = "SELECT subject FROM findings WHERE rule = 'no_tensor_cores'"
            self.equal("taken for a matrix product", run.column(sql), [])
        if words.startswith("managed"):
            self.judge_faults(run, words)

    def judge_faults(self, run, words):
        def share(condition, rows):
            return run.value(
                f"SELECT 100 * total(count * ({condition})) / total(count) FROM {rows}"
            )

        self.between("% with allocation", share("allocation_id NOTNULL", "page_faults"), 99)
        if run.key("unified_memory") == "partial":
            self.skipTest("the driver dropped records of faults")
        gpu_faults = "page_faults WHERE side = 'gpu'"
        if words.endswith("flawed"):
            self.between("% with kernel", share("kernel_id NOTNULL", gpu_faults), 99)
        else:
            self.equal("GPU faults", run.value(f"SELECT count(*) FROM {gpu_faults}"), 0)
        sites = run.column("SELECT DISTINCT site FROM page_faults WHERE side = 'cpu'")
        touches = marked(f"{words.split()[0]}.cu", "host_touch")
        self.among("CPU faults' lines", sites and place(sites[0]), touches)
        moved = run.value("SELECT sum(bytes) FROM migrations WHERE direction = 'HtoD'")
        rounds = 20 if words == "managed_thrashing flawed" else 1
        self.near("bytes moved in", moved, rounds * SAMPLES[words].allocations[1], 0.1)
