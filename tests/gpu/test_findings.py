"""Each rule's flawed program raises it at the right line, with a saving that the fix bears out."""

import statistics
from dataclasses import dataclass

from harness import GpuTest, execute, for_each, marked, place, sample, settings
from test_samples import profile_sample


@dataclass
class Pair:
    rule: str
    sample: str
    flawed: str = "flawed"
    fixed: str = "fixed"
    marker: str = ""


PAIRS = [
    Pair("uncoalesced_access", "strided_copy"),
    Pair("uncoalesced_access", "transpose", "naive", "padded"),
    Pair("bank_conflicts", "transpose", "tiled", "padded"),
    Pair("divergence", "reduction"),
    Pair("register_spills", "spills"),
    Pair("low_occupancy", "occupancy_shared"),
    Pair("low_occupancy", "occupancy_registers"),
    Pair("small_grid", "grid_size", "small", "even"),
    Pair("long_tail", "grid_size", "tail", "even"),
    Pair("stalled_warps", "histogram"),
    Pair("fp64", "precision"),
    Pair("no_tensor_cores", "tensor_product"),
    Pair("pageable_copies", "copies", "pageable", "pinned", "chunk_copy"),
    Pair("copies_could_overlap", "copies", "pinned", "overlapped", "chunk_copy"),
    Pair("small_copies", "small_copies"),
    Pair("needless_sync", "needless_sync"),
    Pair("tiny_kernels", "graph"),
    Pair("allocation_in_loop", "scratch", "churned", "reused"),
    Pair("leak", "scratch", "leaked", "reused"),
    Pair("on_demand_faults", "managed_faults"),
    Pair("thrashing", "managed_thrashing"),
    Pair("gpu_idle", "host_work"),
]


def bare_ms(name, variant):
    command = sample(name, variant)
    runs = [execute(f"{name}_{variant}_bare{i}", command) for i in range(settings.repeats)]
    return statistics.median(run.number("time") for run in runs)


@for_each({f"{pair.rule}_in_{pair.sample}": pair for pair in PAIRS})
class Findings(GpuTest):
    def judge(self, pair):
        flawed = profile_sample(f"{pair.sample} {pair.flawed}")
        fixed = profile_sample(f"{pair.sample} {pair.fixed}")
        sql = "SELECT site, saving_ns FROM findings WHERE rule = ? ORDER BY saving_ns DESC"
        raised = flawed.rows(sql, pair.rule)
        lines = marked(f"{pair.sample}.cu", pair.marker or pair.rule)
        self.among("site", place(raised[0][0]) if raised else None, lines)
        self.equal("raised when fixed", fixed.rows(sql, pair.rule), [])
        if pair.rule == "leak":  # Freeing saves memory, not time, so it comes last.
            return
        top = flawed.value("SELECT rule FROM findings ORDER BY saving_ns DESC")
        self.equal("first finding", top, pair.rule)
        before, after = bare_ms(pair.sample, pair.flawed), bare_ms(pair.sample, pair.fixed)
        estimate = sum(saving or 0 for _, saving in raised) / 1e6
        saved = before - after
        self.between(f"ms saved, {before:.2f} to {after:.2f}", estimate, saved / 2, saved * 2)
