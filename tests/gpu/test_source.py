"""`--source` puts each sample's flaw first in its kernel, on the right line."""

from harness import GpuTest, marked, need, profile, program, sample, settings

WARPS = (1 << 24) // 32
MEMORY, STALLS = ("--source", "memory"), ("--source", "stalls")


def lines_by(run, kernel, metric):
    """Each `file:line` of a kernel with its value of a metric, the largest first."""
    sql = """SELECT file, line, sum(value) FROM source_metrics WHERE instr(name, ?) AND metric = ?
             GROUP BY 1, 2 ORDER BY 3 DESC"""
    rows = run.rows(sql, kernel, metric)
    return {f"{(file or '').rpartition('/')[2]}:{line}": value for file, line, value in rows}


def first(lines):
    return next(iter(lines), None)


class Source(GpuTest):
    def memory(self, kernel, name, *arguments):
        """As a finding words the command, since CUPTI 13.0 counts only one kernel."""
        run = profile(f"source_{name}", sample(name, *arguments), [*MEMORY, "--kernel", kernel])
        self.succeeded(run)
        return run

    def test_strided_load(self):
        run = self.memory("copy_field", "strided_copy")
        (line,) = marked("strided_copy.cu", "strided_load")
        sectors, ideal = (lines_by(run, "copy_field", m) for m in ("sectors", "ideal_sectors"))
        self.equal("first line", first(sectors), line)
        self.equal("sectors", sectors.get(line), 100 * 32 * WARPS)
        self.equal("launches", run.launches("copy_field"), 100)
        self.equal("ideal sectors", ideal.get(line), sectors.get(line, 0) / 8)

    def test_conflicting_access(self):
        run = self.memory("transpose_tiled", "transpose", "tiled")
        lines = lines_by(run, "transpose_tiled", "shared_wavefronts")
        self.among("first line", first(lines), marked("transpose.cu", "conflicting_load"))

    def test_divergent_branch(self):
        lines = lines_by(self.memory("sum_series", "reduction"), "sum_series", "divergent_branches")
        self.among("first line", first(lines), marked("reduction.cu", "divergent_branch"))

    def test_stalls_of_every_kernel(self):
        run = profile("stalls", program("mixed_loop", "eager", "1000"), STALLS)
        self.whole(run)
        for kernel in run.column("SELECT name FROM functions"):
            self.between(f"lines of {kernel}", len(lines_by(run, kernel, "stall_samples")), 1)
        for kernel, reason in (("copy_all", "long_scoreboard"), ("bank_conflicts", "mio_throttle")):
            sql = """SELECT metric FROM source_metrics WHERE name = ? AND metric <> 'stall_samples'
                     GROUP BY 1 ORDER BY sum(value) DESC"""
            self.equal(f"reason of {kernel}", run.value(sql, kernel), f"stall_{reason}")

    def test_other_cupti(self):
        need("--other-cupti", settings.other_cupti)
        options = [*MEMORY, "--cupti", settings.other_cupti]
        run = profile("source_other_cupti", program("mixed_loop", "eager", "200"), options)
        self.succeeded(run)
        self.equal("kernels", run.value("SELECT count(DISTINCT name) FROM source_metrics"), 8)
        self.equal("sectors", sum(lines_by(run, "copy_all", "sectors").values()), 200 * 2**25)

    def test_chosen_kernel(self):
        options = [*MEMORY, "--kernel", "read_strided"]
        run = profile("source_chosen", program("mixed_loop", "eager", "2"), options)
        self.equal(
            "kernels", run.column("SELECT DISTINCT name FROM source_metrics"), ["read_strided"]
        )
        self.equal("sectors", sum(lines_by(run, "read_strided", "sectors").values()), 2 * 2**23)

    def test_graphs_captures_and_resets(self):
        need("--other-cupti", settings.other_cupti)
        options = [*MEMORY, "--cupti", settings.other_cupti]
        run = profile("source_hazards", program("source_hazards"), options)
        self.succeeded(run)
        for kernel in ("in_graph", "before_reset", "after_reset"):
            self.equal(
                f"sectors of {kernel}", sum(lines_by(run, kernel, "sectors").values()), 3 * 32
            )

    def test_stalls_in_graphs_captures_and_resets(self):
        run = profile("stalls_hazards", program("source_hazards"), STALLS)
        self.whole(run)
        for kernel in ("in_graph", "before_reset", "after_reset"):
            self.between(f"lines of {kernel}", len(lines_by(run, kernel, "stall_samples")), 1)

    def test_waiting_kernels_meet(self):
        self.succeeded(profile("source_waiting", program("waiting", "pair"), MEMORY))

    def test_run_time_compilation(self):
        run = profile("source_nvrtc", program("driver_api"), MEMORY)
        self.succeeded(run)
        self.equal("first line", first(lines_by(run, "compiled_late", "sectors")), "late.cu:2")

    def test_triton_stalls(self):
        run = profile("stalls_triton", program("triton_kernel.py"), STALLS, timeout=60)
        self.whole(run)
        lines = lines_by(run, "add_one", "stall_samples")
        self.among("first line", first(lines), marked("triton_kernel.py", "stall"))
