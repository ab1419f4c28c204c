"""`--counters sampled` agrees with arithmetic and with exact counters, and disturbs nothing."""

import os
import shlex
import time
from contextlib import suppress
from pathlib import Path

from harness import OFF, GpuTest, execute, gpuprof, profile, program, sample

SAMPLED = ("--counters", "sampled")
MIB = 1 << 20
# Bytes that each kernel of mixed_loop reads from DRAM.
READS = {
    "copy_all": 512 * MIB,
    "read_all": 256 * MIB,
    "read_strided": 256 * MIB,
    **dict.fromkeys(["fill_all", "fp32_chain", "fp64_chain", "bank_conflicts", "tensor_chain"], 0),
}
WRITES = {"copy_all": 512 * MIB, "fill_all": 512 * MIB}


def samplers():
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (folder / "cmdline").read_bytes().startswith(bytes(gpuprof().parents[1])) and (
                folder / "comm"
            ).read_text() == "gpuprof-sampler\n":
                found.append(folder)
    return found


def watch_sampler(process, _folder):
    """The sampler's share of a core once it has started, and its most memory."""
    points, most_bytes = [], 0
    while process.poll() is None:
        time.sleep(0.1)
        with suppress(OSError, IndexError):
            fields = (samplers()[0] / "stat").read_text().split()
            points.append((time.monotonic(), int(fields[13]) + int(fields[14])))
            most_bytes = max(most_bytes, int(fields[23]) * os.sysconf("SC_PAGE_SIZE"))
    if len(points) < 20:
        return {}
    (start, ticks_before), (end, ticks) = points[10], points[-1]
    return {
        "cores": (ticks - ticks_before) / os.sysconf("SC_CLK_TCK") / (end - start),
        "bytes": most_bytes,
    }


def estimate(run, kernel, metric):
    sql = """SELECT value, error FROM kernel_metrics WHERE instr(name, ?) AND metric = ?
             ORDER BY total_ns DESC"""
    return [*run.rows(sql, kernel, metric), (None, None)][0]


def bound(run, kernel):
    sql = (
        "SELECT bound FROM kernel_metrics WHERE name = ? AND bound NOT NULL ORDER BY total_ns DESC"
    )
    return run.value(sql, kernel)


def loop(form, rounds):
    name = f"sampled_{form}"
    return profile(name, program("mixed_loop", form, rounds), SAMPLED, during=watch_sampler)


class Sampled(GpuTest):
    def holds(self, what, value_and_error, truth):
        value, error = value_and_error
        holds = value is not None and abs(value - truth) <= error
        self.check(f"{what} and its error", value_and_error, holds, f"to hold {truth:.6g}")
        if truth:
            self.near(what, value, truth, 0.1)

    def judge_loop(self, run):
        self.whole(run)
        exact = profile("sampled_exact", program("mixed_loop", "eager", "1"), ["--counters", "all"])
        for kernel, reads in READS.items():
            self.holds(f"reads of {kernel}", estimate(run, kernel, "dram_read_bytes"), reads)
            self.holds(
                f"occupancy of {kernel}",
                estimate(run, kernel, "achieved_occupancy_pct"),
                exact.metric(kernel, "achieved_occupancy_pct"),
            )
        # The last writes of a kernel leave the L2 cache during a later one.
        for kernel, writes in WRITES.items():
            self.near(f"writes of {kernel}", run.metric(kernel, "dram_write_bytes"), writes, 0.1)
        for kernel in READS:
            self.equal(f"bound of {kernel}", bound(run, kernel), bound(exact, kernel))
        self.between("sampler's cores", run.facts["seen"].get("cores"), 0, 0.5)
        self.between("sampler's bytes", run.facts["seen"].get("bytes"), 0, 256e6)
        self.equal("notices", run.column("SELECT message FROM notices"), [])
        self.between("readings", run.value("SELECT count(power_mw) FROM device_readings"), 20)

    def test_eager(self):
        run = loop("eager", 8500)
        self.judge_loop(run)
        for kernel, sectors in (("copy_all", 16), ("read_strided", 32)):
            found = estimate(run, kernel, "load_sectors_per_request")
            self.holds(f"sectors per request of {kernel}", found, sectors)
        off = profile("sampled_off", program("mixed_loop", "eager", "2000"), OFF)
        self.between("time of a round", run.number("round") / off.number("round"), 0, 1.02)

    def test_graph(self):
        self.judge_loop(loop("graph", 8500))

    def test_short_program(self):
        run = profile("sampled_short", sample("strided_copy"), SAMPLED)
        self.whole(run)
        self.holds("reads", estimate(run, "copy_field", "dram_read_bytes"), 512 * MIB)

    def test_torch(self):
        """A cold cache changes DRAM traffic, so occupancy is what exact counters can check."""
        run = profile("sampled_torch", program("torch_transformer.py", "8"), SAMPLED, timeout=60)
        self.whole(run)
        shown = """SELECT total(total_ns) / (SELECT total(duration_ns) FROM kernels)
                   FROM kernel_metrics WHERE metric = ?"""
        # How much can be told apart depends on the host's jitter: see docs/sampled.md.
        for metric, least in ("achieved_occupancy_pct", 0.6), ("dram_read_bytes", 0.8):
            self.between(f"share of GPU time with {metric}", run.value(shown, metric), least, 1)

    def test_two_runs_share_a_gpu(self):
        def rank(name):
            command = [gpuprof(), "run", "-o", name, "--no-html", *SAMPLED, "--"]
            return shlex.join(map(str, command + program("mixed_loop", "eager", "700")))

        run = execute("sampled_shared", ["sh", "-c", f"{rank('a.db')} & {rank('b.db')}; wait"])
        self.equal("programs that ended well", run.stdout.count("check: ok"), 2)
        self.mentions("notice of the one that waited", run.stderr, "Another gpuprof run")
        self.mentions("notice of the one that sampled", run.stderr, "Another process used")

    def test_start_on_a_busy_gpu(self):
        busy = shlex.join(map(str, program("mixed_loop", "eager", "4000")))
        run = shlex.join(
            map(str, [gpuprof(), "run", "-o", "run.db", *SAMPLED, *sample("host_work")])
        )
        run = execute("sampled_busy", ["sh", "-c", f"{busy} & sleep 0.6; {run}; wait"])
        first = "SELECT * FROM device_tracks WHERE sm_active_pct > 90 ORDER BY start_ns LIMIT 100"
        self.near(
            "occupancy", run.value(f"SELECT avg(achieved_occupancy_pct) FROM ({first})"), 75, 0.05
        )

    def test_sampler_ends_with_a_killed_run(self):
        def kill(process, _folder):
            time.sleep(1)
            before = len(samplers())
            process.kill()
            time.sleep(0.5)
            return [before, len(samplers())]

        run = profile(
            "sampled_killed", program("mixed_loop", "eager", "2500"), SAMPLED, during=kill
        )
        self.equal("samplers before and after", run.facts["seen"], [1, 0])
