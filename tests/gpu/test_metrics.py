"""Counters against arithmetic, and occupancy against CUDA's own answer."""

import re

from harness import OFF, GpuTest, line_at, need, profile, program, settings, shares_gpu

KERNEL_RULES = """'uncoalesced_access', 'bank_conflicts', 'divergence', 'register_spills',
    'low_occupancy', 'small_grid', 'long_tail', 'fp64', 'no_tensor_cores'"""
THREAD_STEPS = (1 << 16) * 1024
GIB = 1 << 30


class Metrics(GpuTest):
    def raises_no_kernel_finding(self, run, kernel):
        sql = f"SELECT rule FROM findings WHERE rule IN ({KERNEL_RULES}) AND instr(subject, ?)"
        self.equal("kernel findings", run.column(sql, kernel), [])

    @shares_gpu
    def test_occupancy(self):
        run = profile("occupancy", program("occupancy"), OFF)
        self.whole(run)
        api = {int(g): float(p) for g, p in re.findall(r"shape: (\d+) (\S+)", run.stdout)}
        sql = """SELECT grid_x, value FROM kernel_metrics JOIN kernels USING (shape_id)
                 WHERE metric = 'theoretical_occupancy_pct'"""
        ours = dict(run.rows(sql))
        wrong = [(g, ours.get(g), p) for g, p in api.items() if abs(ours.get(g, -1) - p) > 0.01]
        self.between("shapes", len(api), 300)
        self.equal(f"{len(wrong)} wrong (grid, ours, CUDA's)", wrong, [])

    def test_shapes_are_the_same_replayed_or_after_a_graph(self):
        sql = """SELECT name, cluster_x, cluster_y, cluster_z, registers, static_shared_bytes,
                   local_bytes, carveout_pct, cache_config, max_active_clusters
                 FROM shapes JOIN functions f ON f.id = function_id"""
        traced = profile("shapes_traced", program("shapes", "graph_last"), OFF).rows(sql)
        for variant, graphs in ("graph_last", 1), ("graph_first", 2):
            run = profile(f"shapes_{variant}", program("shapes", variant))
            self.whole(run)
            self.sites_are_exact(run)
            self.equal(
                "counted", run.value("SELECT count(DISTINCT shape_id) FROM measurements"), 11
            )
            self.equal("launches", run.launches(), 22 + graphs)
            sites = run.value("SELECT count(DISTINCT site) FROM kernels WHERE graph_id")
            self.equal("sites of the graph", sites, graphs)
            self.equal("shapes that differ", set(run.rows(sql)) ^ set(traced), set())

    def test_flops(self):
        run = profile("arithmetic", program("arithmetic"), ["--counters", "all"])
        self.whole(run)
        for operation, flops in {"add": 1, "mul": 1, "fma": 2}.items():
            expected = flops * THREAD_STEPS
            for kind, metric in {"float": "flops_fp32", "double": "flops_fp64"}.items():
                kernel = f"{operation}_{kind}"
                self.near(kernel, run.metric(kernel, metric), expected)
            # The hardware counts a half instruction once, packed or not, and the compiler turns
            # some adds and multiplies into fused ones. So only packed FMAs can be exact.
            for kind, lanes in {"scalar_half": 1, "packed_half": 2}.items():
                kernel = f"{operation}_{kind}"
                got, most = run.metric(kernel, "flops_fp16"), 4 * THREAD_STEPS
                self.between(kernel, got, 0.99 * lanes * expected, 1.01 * most)
        tiles = {"fp16": 4096, "bf16": 4096, "tf32": 2048, "int8": 4096, "fp64": 256}
        for kind, multiply_adds in tiles.items():
            got = run.metric(f"tensor_{kind}", "flops_tensor")
            self.near(f"tensor_{kind}", got, 2 * multiply_adds * THREAD_STEPS / 32)

    def test_dense_copy(self):
        run = profile("dense_copy", program("streaming", "dense"))
        self.whole(run)
        for side, traffic in {"load": "read", "store": "write"}.items():
            for metric, expected, tolerance in [
                (f"{side}_sectors_per_request", 16, 0.01),
                (f"{side}_efficiency_pct", 100, 0.01),
                (f"dram_{traffic}_bytes", GIB, 0.05),
            ]:
                self.near(metric, run.metric("copy_float4", metric), expected, tolerance)
        self.raises_no_kernel_finding(run, "copy_float4")
        sql = "SELECT avg(duration_ns) FROM kernels WHERE instr(name, 'float4') AND counted = ?"
        self.near("counted launch's time", run.value(sql, 1), run.value(sql, 0), 0.1)

    def test_other_cupti_gives_true_values_or_none(self):
        need("--other-cupti", settings.other_cupti)
        sql = "SELECT max(duration_ns) FROM kernels WHERE instr(name, 'float4')"
        usual_ns = profile("dense_copy", program("streaming", "dense")).value(sql)
        options = ["--cupti", settings.other_cupti]
        run = profile("dense_copy_other_cupti", program("streaming", "dense"), options)
        self.succeeded(run)
        self.equal("complete and launches", (run.key("complete"), run.launches()), (1, 11))
        self.between("longest launch", run.value(sql), usual_ns / 2, usual_ns * 1.5)
        for metric, expected in ("load_sectors_per_request", 16), ("dram_read_bytes", GIB):
            for value in run.metrics("copy_float4", metric):
                self.near(metric, value, expected, 0.05)
        if run.metric("copy_float4", "dram_read_bytes") is None:
            self.mentions("reason", run.stderr, "counters are missing")

    def test_two_amounts_of_work(self):
        run = profile("uneven", program("streaming", "uneven"))
        self.whole(run)
        flops = run.metrics("grid_stride", "flops_fp32")
        self.equal("flops_fp32 of each measurement", flops, [1 << 23, 1 << 26])

    def test_a_kernel_that_polls_gets_the_counters_of_a_cycle(self):
        run = profile("polling", program("streaming", "polling"))
        self.whole(run)
        # A warp asks for the flag's one sector, and then for four of the array.
        for metric, expected, tolerance in [
            ("load_sectors_per_request", 2.5, 0.01),
            ("store_sectors_per_request", 4, 0.01),
            ("dram_read_bytes", GIB / 4, 0.05),
        ]:
            self.near(metric, run.metric("scale_when_ready", metric), expected, tolerance)
        self.equal("flops_fp32", run.metric("scale_when_ready", "flops_fp32"), None)
        sql = "SELECT skip_reason FROM shapes WHERE grid_x = 1 << 18"
        self.mentions("reason", run.value(sql) or "", "can wait")

    def test_cublas(self):
        run = profile("cublas", program("libraries", "cublas"))
        self.whole(run)
        sql = "SELECT name, count(*), site FROM kernels GROUP BY 1 ORDER BY sum(duration_ns) DESC"
        kernel, launches, site = run.rows(sql)[0]
        self.equal("launches", launches, 20)
        self.equal("shapes", run.value("SELECT count(*) FROM shapes"), 2)
        self.mentions("site", line_at(site), "cublasHgemm")
        self.between("flops_tensor", run.metric(kernel, "flops_tensor"), 2 * 4096**3, 2.2 * 4096**3)
        self.raises_no_kernel_finding(run, kernel[:12])

    def test_chosen_launches(self):
        for name, options, expected in [
            ("kernel", ["--kernel", "by_con.*g"], ["by_config"]),
            ("range", ["--range", "inner", "--launch-skip", "1"], ["by_chevrons"]),
        ]:
            run = profile(f"chosen_{name}", program("launches"), ["--counters", "all", *options])
            self.whole(run)
            sql = "SELECT DISTINCT name FROM kernel_metrics WHERE method = 'exact'"
            self.equal(
                f"counted by {name}", [n.partition("(")[0] for n in run.column(sql)], expected
            )
