"""`--counters sampled`: the sampler's life, its gaps, and values for each kernel."""

import itertools
import json
import os
import signal
from pathlib import Path

from harness import APP, GPUPROF, Capture, Case, steps, unwrapped, wait_until

# The double's samples come 150 ms late.
SETTLE = "sync; sleep ms=300"
PAIR = "launch copy us=70; launch gemm us=110"


def loop(rounds, body=PAIR):
    return f"repeat n={rounds // 50}; repeat n=50; {body}; end; sync; end; {SETTLE}"


class Sampled(Case):
    counters = "sampled"

    def environment(self, **settings):
        return super().environment(DOUBLE_SAMPLED=1, **settings)

    def assert_holds(self, capture, metric, **truths):
        sql = f"""SELECT name, value, error, method FROM kernel_metrics WHERE metric = '{metric}'"""
        found = {name.removesuffix("(int*)"): rest for name, *rest in capture.rows(sql)}
        for name, truth in truths.items():
            value, error, method = found[name]
            self.assertEqual(method, "sampled")
            self.assertLessEqual(abs(value - truth), error, (name, metric))
            self.assertAlmostEqual(value / truth, 1, delta=0.05, msg=(name, metric))

    def gaps(self, capture):
        return " ".join(capture.column("SELECT cause FROM sample_gaps"))

    def samplers(self):
        found = []
        for path in Path("/proc").glob("[0-9]*/environ"):
            try:
                ours = os.fsencode(self.folder) in path.read_bytes()
                if ours and path.with_name("comm").read_text() == "gpuprof-sampler\n":
                    found.append(int(path.parent.name))
            except OSError:
                continue
        return found

    def test_kernels_shorter_than_a_sample_get_values_and_verdicts(self):
        capture = self.profile(loop(5000))
        self.assert_holds(capture, "dram_read_bytes", copy=70e6, gemm=11e6)
        self.assert_holds(capture, "achieved_occupancy_pct", copy=75, gemm=25)
        self.assert_holds(capture, "tensor_active_pct", gemm=80)
        bounds = capture.by_kernel("SELECT name, bound FROM kernel_metrics WHERE bound NOT NULL")
        self.assertEqual(bounds["gemm"], "compute")
        flops = capture.value("SELECT count(*) FROM kernel_metrics WHERE metric LIKE 'flops%'")
        self.assertEqual((flops, capture.value("SELECT sum(counted) FROM kernels")), (0, 0))
        self.assertEqual((self.samplers(), self.files()), ([], ["app.db"]))

        report = self.call(GPUPROF, "report", "app.db", "--section", "sampled", "--format", "json")
        self.assertIn("dram_read_gb_s", json.dumps(json.loads(report.stdout)))
        most = capture.value("SELECT max(dram_read_gb_s) FROM device_tracks")
        self.assertLessEqual(most, 1000.1)

    def test_a_long_run_rotates_sets_and_accounts_for_all_its_time(self):
        capture = self.profile(loop(34000))
        self.assert_holds(capture, "load_sectors_per_request", copy=8)
        self.assertIn("changed metrics", self.gaps(capture))
        spans = capture.rows(
            """SELECT start_ns, start_ns + duration_ns FROM device_samples
               UNION ALL SELECT start_ns, start_ns + duration_ns FROM sample_gaps ORDER BY 1"""
        )
        self.assertLess(spans[0][0], 10e6)
        self.assertLess(max(abs(b[0] - a[1]) for a, b in itertools.pairwise(spans)), 20_000)

    def test_clocks_power_throttling_and_strangers_come_from_nvml(self):
        capture = self.profile(loop(100), DOUBLE_CONTEXTS=2)
        self.assertIn("Another process used GPU 0 (it had a context)", capture.notices)
        report = self.call(GPUPROF, "report", "app.db", "--section", "sampled").stdout
        self.assertRegex(report, r"(?s)SM clock +1,?500 .*Power +350 .*power limit")

    def test_an_overflow_is_a_gap_and_sampling_goes_on(self):
        capture = self.profile(loop(5000), DOUBLE_OVERFLOW_AT=12)
        self.assertIn("fell behind", self.gaps(capture))
        self.assert_holds(capture, "dram_read_bytes", copy=70e6)

    def test_the_interval_grows_to_keep_within_half_a_core(self):
        capture = self.profile(
            loop(500) + "; sleep ms=4000;" + loop(500), DOUBLE_SAMPLE_COST_US=250
        )
        last = capture.value(
            "SELECT duration_ns FROM device_samples WHERE sm_active_ns ORDER BY start_ns DESC LIMIT 1"
        )
        self.assertGreater(last, 400_000)

    def test_each_gpu_in_use_has_a_sampler_and_no_other_has(self):
        script = f"device 2; {loop(1000)}; device 1; {loop(1000)}"
        capture = self.profile(script, DOUBLE_DEVICES=3)
        self.assertEqual(
            capture.column("SELECT DISTINCT device FROM device_samples ORDER BY 1"), [1, 2]
        )
        measured = (
            "SELECT DISTINCT device FROM measurements JOIN shapes s ON s.id = shape_id ORDER BY 1"
        )
        self.assertEqual(capture.column(measured), [1, 2])

    def test_without_permission_it_traces_and_says_what_is_missing(self):
        capture = self.profile(loop(100), DOUBLE_COUNTER_ERROR=35)
        self.assertEqual(capture.launches, {"copy": 100, "gemm": 100})
        self.assertRegex(capture.notices, "could not be sampled.*SYS_ADMIN")
        self.assertEqual(capture.value("SELECT count(*) FROM measurements"), 0)
        self.assertIn("failed", self.gaps(capture))

    def test_a_program_without_cuda_leaves_no_samples(self):
        capture = self.profile_command(["sleep", "0.4"], complete=None)
        self.assertEqual(capture.value("SELECT count(*) FROM device_samples"), 0)

    def test_samples_outside_the_window_of_capture_are_not_attributed(self):
        script = f"{loop(1000, 'launch gemm us=300')}; profile; {loop(2000)}; end"
        capture = self.profile(script, "--profiler-api")
        self.assert_holds(capture, "dram_read_bytes", copy=70e6, gemm=11e6)
        self.assertNotIn("Another process", capture.notices)

    def test_the_sampler_ends_when_gpuprof_is_killed(self):
        process = self.start([*self.launcher(), APP, *steps("launch k; sync; sleep ms=60000")])
        wait_until(self.samplers)
        os.kill(process.pid, signal.SIGKILL)
        wait_until(lambda: not self.samplers())
        os.killpg(process.pid, signal.SIGKILL)

    def test_a_killed_sampler_leaves_a_gap_to_the_end(self):
        script = f"{loop(500)}; say ready; sleep ms=700; {loop(50)}"
        process = self.start([*self.launcher(), APP, *steps(script)])
        process.stdout.readline()
        os.kill(*self.samplers(), signal.SIGKILL)
        capture = self.captured(self.finish(process))
        self.assertEqual(capture.launches, {"copy": 550, "gemm": 550})
        gap = "SELECT start_ns, start_ns + duration_ns FROM sample_gaps WHERE cause LIKE '%cut off'"
        covered = capture.value(
            """SELECT max(start_ns + duration_ns) FROM (
                 SELECT start_ns, duration_ns FROM device_samples UNION ALL
                 SELECT start_ns, duration_ns FROM sample_gaps WHERE cause NOT LIKE '%cut off')"""
        )
        self.assertEqual(capture.rows(gap), [(covered or 0, capture.fact("wall_ns"))])

    def test_runs_that_share_a_gpu_take_turns_and_merge(self):
        first = self.start(
            [
                *self.launcher(output="a.db"),
                APP,
                *steps(f"{loop(500)}; say ready; sleep ms=2500; {loop(500)}"),
            ]
        )
        first.stdout.readline()
        second = self.call(
            *self.launcher(output="b.db"), APP, *steps(loop(2000, "launch other us=90"))
        )
        self.finish(first)
        self.assertIn("Another gpuprof run", unwrapped(second.stderr))
        self.assertIn("Another process used GPU 0", Capture(self.work / "a.db").notices)

        self.call(GPUPROF, "merge", "-o", "app.db", "a.db", "b.db")
        merged = Capture(self.database)
        self.assert_holds(merged, "dram_read_bytes", other=90e6)
        self.assertNotIn("Another process used", merged.notices)
