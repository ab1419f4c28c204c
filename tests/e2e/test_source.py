"""`--source`: counts reach the right line, and reading them harms no program."""

import signal

from harness import GPUPROF, Capture, Case

MEMORY, STALLS = ("--source", "memory"), ("--source", "stalls")
TEXT = b"\xef\xbb\xbf__global__ void k() {\r\n    float v = in[i * 8];\r\n    out[i] = v;\r\n}\r\n"


class Source(Case):
    def setUp(self):
        super().setUp()
        self.file = self.folder / "kernel.cu"
        self.file.write_bytes(TEXT)

    def environment(self, **settings):
        found = super().environment(**settings)
        return found | {"DOUBLE_SOURCE_FILE": str(self.file)} if self.file.exists() else found

    def launcher(self, *options, output="app.db"):
        return [
            word
            for word in super().launcher(*options, output=output)
            if word not in ("--counters", "off")
        ]

    def metric(self, capture, metric):
        sql = f"SELECT name, sum(value) FROM source_metrics WHERE metric = '{metric}' GROUP BY 1"
        return capture.by_kernel(sql)

    def report(self, *options):
        return self.call(GPUPROF, "report", "app.db", "--section", "source", *options).stdout

    def test_stalls_of_every_kernel_land_on_their_line_beside_the_trace(self):
        capture = self.profile("launch a us=40 n=5; sleep ms=300; launch b us=7; sync", *STALLS)
        self.assertEqual(self.metric(capture, "stall_samples"), {"a": 200, "b": 7})
        self.assertEqual(self.metric(capture, "stall_long_scoreboard"), {"a": 200, "b": 7})
        self.assertEqual(
            capture.rows("SELECT DISTINCT file, line FROM source_metrics"), [(str(self.file), 3)]
        )
        self.assertEqual(capture.value("SELECT sum(duration_ns) FROM kernels"), 207_000)

        self.file.unlink()
        self.assertRegex(self.report(), r"(?s)kernel.cu:3.*global memory.*out\[i\] = v;.*Coalesce")
        stored = capture.column("SELECT text FROM source_text ORDER BY line")
        self.assertEqual(stored, TEXT.decode("utf-8-sig").splitlines())

    def test_memory_has_exact_sectors_and_honest_launch_counts(self):
        capture = self.profile(
            "launch a n=3; sync; sleep ms=1300; launch a; launch b; sync", *MEMORY
        )
        self.assertEqual(self.metric(capture, "sectors"), {"a": 128, "b": 32})
        self.assertEqual(self.metric(capture, "ideal_sectors"), {"a": 16, "b": 4})
        self.assertEqual((capture.launches, capture.fact("lost_records")), ({"a": 4, "b": 1}, 0))
        self.assertIn("Kernels have no times", capture.err)
        self.assertRegex(self.report(), r"kernel.cu:2 +128 +16 ")

    def test_without_a_line_table_it_reports_offsets_and_the_flag(self):
        self.file.unlink()
        self.profile("launch a; sync", *STALLS)
        self.assertRegex(self.report(), r"(?s)\+0x10.*-lineinfo")

    def test_kernel_chooses_functions(self):
        for mode, metric in (STALLS, "stall_samples"), (MEMORY, "sectors"):
            capture = self.profile("launch a; launch b; launch a; sync", *mode, "--kernel", "^b")
            self.assertEqual(list(self.metric(capture, metric)), ["b"])

    def test_a_pattern_that_matches_nothing_is_quoted(self):
        capture = self.profile("launch a; sync", *MEMORY, "--kernel", "b c", "--range", "r")
        self.assertIn("no kernel matched `--kernel 'b c' --range r`", capture.err)

    def test_a_cupti_that_stops_after_one_function_is_named(self):
        capture = self.profile("launch a; launch b; sync", *MEMORY, DOUBLE_FIRST_FUNCTION_ONLY=1)
        self.assertRegex(capture.notices, "1 of 2 kernels.*--kernel.*13.1")

    def test_an_open_stream_capture_is_not_broken(self):
        script = "stream s; launch a; capture g on=s; launch b on=s; sleep ms=1500; end; replay g on=s; sync"
        self.assertEqual(self.metric(self.profile(script, *MEMORY), "sectors"), {"a": 32, "b": 32})

    def test_a_kernel_that_waits_for_a_later_one_still_meets_it(self):
        script = """alloc w; stream s; stream t; launch wait data=w on=s; sleep ms=1300;
                    launch add data=w on=t; sync; print w"""
        self.assertEqual(self.profile(script, *MEMORY).out, "w 0 0\n")

    def test_a_reset_loses_nothing(self):
        for mode, metric, each in (STALLS, "stall_samples", 20), (MEMORY, "sectors", 32):
            capture = self.profile("launch a; reset; device 0; launch b; sync", *mode)
            self.assertEqual(self.metric(capture, metric), {"a": each, "b": each})

    def test_a_kill_keeps_what_was_read(self):
        script = "launch a; sync; sleep ms=1500; exit how=signal status=9"
        capture = self.profile(script, *MEMORY, status=-signal.SIGKILL, complete=0)
        self.assertEqual(self.metric(capture, "sectors"), {"a": 32})

    def test_the_window_of_capture_limits_counts(self):
        script = "launch a; profile; launch a; sync; end; sleep ms=500; launch a; sync"
        capture = self.profile(script, *MEMORY, "--profiler-api")
        self.assertEqual(self.metric(capture, "sectors"), {"a": 32})

    def test_without_permission_the_program_runs_and_the_fix_is_named(self):
        for mode in STALLS, MEMORY:
            capture = self.profile("launch a; sync", *mode, DOUBLE_COUNTER_ERROR=35)
            self.assertEqual(capture.launches, {"a": 1})
            self.assertRegex(capture.notices, "by source line are missing.*SYS_ADMIN")

    def test_runs_in_several_modes_merge_into_one(self):
        for name, mode in ("m.db", MEMORY), ("s.db", STALLS), ("p.db", ()):
            self.profile("launch a n=2; sync", *mode)
            self.database.rename(self.work / name)
        self.call(GPUPROF, "merge", "-o", "app.db", "m.db", "s.db", "p.db")
        merged = Capture(self.database)
        self.assertEqual(
            merged.rows("SELECT count(*), sum(duration_ns) FROM kernels"), [(2, 40_000)]
        )
        self.assertEqual(self.metric(merged, "sectors"), {"a": 64})
        self.assertEqual(self.metric(merged, "stall_samples"), {"a": 40})
        self.assertNotIn("no times", self.report())
