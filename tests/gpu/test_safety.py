"""With default settings, counting neither hangs a program nor changes its results."""

from harness import GpuTest, execute, for_each, gpuprof, profile, program

LAUNCHES = {
    "pair": 120,
    "later_pair": 116,
    "host": 60,
    "later_host": 60,
    "increment": 121,
    "new_stream": 2,
    "last_of_many": 720,
}


@for_each({variant: variant for variant in LAUNCHES})
class Safety(GpuTest):
    def judge(self, variant):
        run = profile(f"waiting_{variant}", program("waiting", variant), timeout=12)
        self.whole(run)
        self.equal("launches", run.launches(), LAUNCHES[variant])
        sql = """SELECT count(*) FROM shapes WHERE skip_reason IS NULL
                 AND id NOT IN (SELECT shape_id FROM measurements)"""
        self.equal("shapes skipped with no reason", run.value(sql), 0)
        sql = "SELECT count(*) FROM kernel_metrics WHERE metric = 'flops_fp32' AND instr(name, 'meet')"
        self.equal("waiting kernels that were patched", run.value(sql), 0)


class SideEffects(GpuTest):
    def test_managed_variable(self):
        self.whole(profile("managed_variable", program("managed_variable")))

    def test_heap_memory(self):
        self.whole(profile("heap_memory", program("side_effects", "heap")))

    def test_device_printf(self):
        run = profile("device_printf", program("side_effects", "printf"))
        self.whole(run)
        self.equal("lines printed", run.stdout.count("from the GPU"), 1)


class Doctor(GpuTest):
    def test_finds_all_in_order(self):
        run = execute("doctor", [gpuprof(), "doctor"])
        self.equal("status", run.status, 0)
        self.mentions("counters", run.stdout, "ok counters readable")
