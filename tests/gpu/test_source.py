"""`--source` puts each sample's flaw first in its kernel, on the right line."""

from harness import GpuTest, marked, need, profile, program, sample, settings

WARPS = (1 << 24) // 32


def lines_by(run, kernel, metric):
    """Each `file:line` of a kernel with its value of a metric, the largest first."""
    sql = """SELECT file, line, sum(value) FROM source_metrics WHERE instr(name, ?) AND metric = ?
             GROUP BY 1, 2 ORDER BY 3 DESC"""
    rows = run.rows(sql, kernel, metric)
    return {f"{(file or '').rpartition('/')[2]}:{line}": value for file, line, value in rows}


def first(lines):
    return next(iter(lines), None)


class Source(GpuTest):
    def memory(self, name, *arguments):
        """Before CUPTI 13.1 only a program's first kernel gets these metrics."""
        cupti = ["--cupti", settings.other_cupti] if settings.other_cupti else []
        run = profile(f"source_{name}", sample(name, *arguments), ["--source", "memory", *cupti])
        self.succeeded(run)
        return run

    def test_strided_load(self):
        need("--other-cupti", settings.other_cupti)
        run = self.memory("strided_copy")
        (line,) = marked("strided_copy.cu", "strided_load")
        sectors, ideal = (lines_by(run, "copy_field", m) for m in ("sectors", "ideal_sectors"))
        self.equal("first line", first(sectors), line)
        self.among("sectors", sectors.get(line), {32 * WARPS, 100 * 32 * WARPS})
        self.equal("ideal sectors", ideal.get(line), sectors.get(line, 0) / 8)
        self.between("other kernel's lines", len(lines_by(run, "fill_modulo", "sectors")), 1)

    def test_conflicting_access(self):
        need("--other-cupti", settings.other_cupti)
        lines = lines_by(self.memory("transpose", "tiled"), "transpose_tiled", "shared_wavefronts")
        self.among("first line", first(lines), marked("transpose.cu", "conflicting_load"))

    def test_divergent_branch(self):
        lines = lines_by(self.memory("reduction"), "sum_series", "divergent_branches")
        self.among("first line", first(lines), marked("reduction.cu", "divergent_branch"))

    def test_stalls_of_every_kernel(self):
        run = profile("stalls", sample("matmul"), ["--source", "stalls"])
        self.whole(run)
        self.mentions(
            "first line", first(lines_by(run, "matmul", "stall_samples")) or "", "matmul.cu"
        )
        run = profile("stalls_two", program("streaming", "dense"), ["--source", "stalls"])
        for kernel in ("fill_modulo", "copy_float4"):
            self.between(f"lines of {kernel}", len(lines_by(run, kernel, "stall_samples")), 1)

    def test_triton_stalls(self):
        run = profile(
            "stalls_triton", program("triton_kernel.py"), ["--source", "stalls"], timeout=60
        )
        self.whole(run)
        lines = lines_by(run, "add_one", "stall_samples")
        self.among("first line", first(lines), marked("triton_kernel.py", "stall"))
