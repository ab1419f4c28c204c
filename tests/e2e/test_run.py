"""The launcher itself, windows of capture, long runs and `doctor`."""

import os
import unittest

from harness import APP, CUPTI, GPUPROF, SANITIZED, Case, steps


class Launcher(Case):
    def test_by_default_it_writes_a_database_and_a_page_and_leaves_nothing_else(self):
        started = self.start([GPUPROF, "run", "--cupti", CUPTI, APP, "launch k", "sync"])
        process, stem = self.finish(started), f"gpuprof-app-{started.pid}"
        self.assertEqual(self.files(), [f"{stem}.db", f"{stem}.html"], process.stderr)
        self.assertIn(f"{stem}.db", process.stderr)
        self.assertNotIn("\x1b", process.stderr)

    def test_streams_and_later_options_are_the_programs(self):
        script = 'cat; echo "$@"; echo own >&2'
        command = [*self.launcher()[:-1], "sh", "-c", script, "sh", "--force", "-o", "x"]
        process = self.call(*command, stdin="in\n")
        self.assertEqual(process.stdout, "in\n--force -o x\n")
        self.assertTrue(process.stderr.startswith("own\n"))

    def test_a_program_without_cuda_is_not_silently_empty(self):
        self.assertRegex(self.profile("say hello", complete=None).err, "CUDA|GPU")

    def test_the_users_own_preload_is_kept(self):
        command = ["sh", "-c", 'echo "$LD_PRELOAD" "$LD_LIBRARY_PATH"']
        out = self.profile_command(command, LD_PRELOAD="libutil.so.1", complete=None).out.split()
        self.assertIn("libutil.so.1", " ".join(out[:-1]))
        self.assertEqual(out[-1], self.environment()["LD_LIBRARY_PATH"])

    def test_no_environment_value_is_stored(self):
        self.profile("launch k; sync", TOKEN="correct-horse")
        self.assertNotIn(b"correct-horse", self.database.read_bytes())

    def test_programs_that_cannot_start(self):
        (self.work / "text").touch()
        self.assert_one_line(self.call(*self.launcher(), "./missing"), 127, "missing")
        self.assert_one_line(self.call(*self.launcher(), "./text"), 126, "text")
        self.assertEqual(self.files(), ["text"])

    def test_it_fails_before_the_program_runs(self):
        self.database.write_text("precious")
        for options, pattern in [
            (["-o", "no/such/app.db"], "no/such"),
            (["-o", "app.db"], "--force"),
            (["--kernel", "("], "--kernel"),
            (["--delay", "soon"], "soon"),
            (["--counters", "some"], "some"),
            (["--like", "missing.json"], "missing.json"),
            (["--cupti", "missing"], "missing"),
            (["--force", "--like", "app.db", "-o", "app.db"], "both an output"),
            (["--force", "-o", "app.db", "./app.db"], "both an output"),
        ]:
            with self.subTest(options):
                process = self.call(GPUPROF, "run", *options, APP, "say ran")
                self.assert_one_line(process, 125, pattern)
                self.assertEqual((process.stdout, self.files()), ("", ["app.db"]))
        self.assertEqual(self.database.read_text(), "precious")

    def test_files_that_are_no_whole_capture(self):
        whole = self.profile("launch k n=100; sync").path.read_bytes()
        for content in b"", whole[: len(whole) // 2], b"text\n" * 999:
            self.database.write_bytes(content)
            self.assert_one_line(self.call(GPUPROF, "report", "app.db"), 2, "app.db")


class Windows(Case):
    def test_profiler_api(self):
        capture = self.profile(
            "alloc a; repeat n=2; launch outside; sync; profile; launch inside n=3; sync; end; end;"
            "launch outside; copy a a; sync",
            "--profiler-api",
        )
        self.assertEqual(capture.launches, {"inside": 6})
        self.assertEqual(capture.value("SELECT count(*) FROM memcpys"), 0)
        self.assertEqual(capture.value("SELECT count(*) FROM allocations"), 1)

    def test_work_launched_inside_the_window_is_kept_if_it_ends_after(self):
        capture = self.profile("profile; launch k us=50000; end; sync", "--profiler-api")
        self.assertEqual(capture.column("SELECT duration_ns FROM kernels"), [50_000_000])

    def test_a_window_that_never_opens_is_not_silently_empty(self):
        for options in ["--profiler-api"], ["--delay", "1000"]:
            capture = self.profile("launch k; sync", *options, complete=None)
            self.assertEqual(capture.launches, {})
            self.assertRegex(capture.err, "window|--delay|cudaProfilerStart")

    def test_nor_is_one_that_closes_before_cuda_starts(self):
        capture = self.profile("sleep ms=300; launch k; sync", "--duration", "0.1")
        self.assertIn("after --duration had run out", capture.notices)

    def test_faults_from_before_the_window_are_left_out(self):
        capture = self.profile(
            "alloc m kind=managed; touch m; launch k data=m; sync; profile; launch k; sync; end",
            "--profiler-api",
        )
        self.assertEqual(capture.value("SELECT count(*) FROM page_faults"), 0)

    def test_a_server_killed_after_its_window_keeps_its_open_ranges(self):
        capture = self.profile(
            "range serving; launch k; sync; sleep ms=1500; exit how=signal status=15; end",
            *["--duration", "0.7"],
            status=-15,
        )
        self.assertEqual(capture.column("SELECT name FROM ranges"), ["serving"])

    def part_ms(self, capture, part):
        sql = "SELECT total(total_ns) / 1e6 FROM time_parts WHERE device IS NULL AND part = ?"
        return capture.value(sql, part)

    def test_the_rest_of_a_stopped_server_is_outside_the_window(self):
        capture = self.profile(
            "range serving; launch k; sync; sleep ms=2500; exit how=signal status=15; end",
            *["--duration", "0.7"],
            status=-15,
        )
        self.assertLess(self.part_ms(capture, "shutdown"), self.part_ms(capture, "not_recording"))
        closed = capture.value("SELECT max(start_ns) FROM spans WHERE kind = 'not_recording'")
        self.assertLess(capture.value("SELECT host_ns FROM range_name_totals"), closed)

    def test_a_process_outside_its_window_hides_no_other_s_idle_time(self):
        capture = self.profile(
            """fork detach=1; alloc z; sleep ms=1000; free z; end; profile; repeat n=20;
               device 0; launch k; sync; device 1; launch k; sync; sleep ms=10; end; end""",
            "--profiler-api",
            DOUBLE_DEVICES=2,
        )
        self.assertGreater(self.part_ms(capture, "idle"), 180)

    def test_a_timed_window_stays_open_between_processes(self):
        work = "fork; launch k; sync; end"
        capture = self.profile(f"{work}; sleep ms=300; {work}", "--duration", "60")
        self.assertGreater(self.part_ms(capture, "idle"), 290)

    def test_churn_is_priced_on_the_window_alone(self):
        loop = "alloc t; launch k; sync; free t; end"
        capture = self.profile(
            f"repeat n=2000; {loop}; profile; repeat n=20; {loop}; end", "--profiler-api"
        )
        self.assertAlmostEqual(
            capture.value("SELECT sum(call_ns) FROM memory_holders"),
            capture.value(
                "SELECT sum(duration_ns) FROM api_calls WHERE api_class IN ('alloc', 'free')"
            ),
            delta=2,
        )

    def test_without_the_option_the_calls_change_nothing(self):
        capture = self.profile("launch k; profile; launch k; end; launch k; sync")
        self.assertEqual(capture.launches, {"k": 3})

    def test_delay_and_duration(self):
        capture = self.profile(
            "repeat ms=1500; launch k; sync; sleep; end; say done",
            *["--delay", "0.6", "--duration", "0.6"],
        )
        ((first, last),) = capture.rows(
            "SELECT min(start_ns - latency_ns), max(start_ns - latency_ns) FROM kernels"
        )
        self.assertTrue(0.6e9 <= first < last <= 1.45e9, (first, last))
        self.assertEqual(capture.value("SELECT count(*) - count(site) FROM kernels"), 0)
        self.assertEqual(capture.out, "done\n")
        self.assertEqual(capture.fact("window"), "--delay 0.6 --duration 0.6")


class LongRuns(Case):
    def peaks(self, replays):
        """The most memory, in KiB, that the program and gpuprof held."""
        script = (
            "stream s; alloc a bytes=8; capture g on=s; launch k n=48 ns=100 on=s; copy a a on=s;"
            f"clear a on=s; end; replay g on=s n={replays}; sync; status"
        )
        process = self.start([*self.launcher(), APP, *steps(script)])
        program = int(process.stdout.readline().split()[2])
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        capture = self.captured(self.finish(process))
        counts = "SELECT count(duration_ns), count(origin_id) FROM "
        self.assertEqual(capture.rows(counts + "launches"), [(48 * replays,) * 2])
        self.assertEqual(capture.rows(counts + "transfers"), [(2 * replays,) * 2])
        return program, usage.ru_maxrss

    def program_peak(self, script):
        return int(self.profile(f"launch first; {script} sync; status").out.split()[2])

    @unittest.skipIf(SANITIZED, "the sanitizer holds freed memory back")
    def test_many_threads_that_launch_little_take_little_memory(self):
        threads = "threads n=64 detach=1; repeat n=40; launch k ns=100; sleep ms=20; end; end;"
        self.assertLess(self.program_peak(f"{threads * 4} join;"), 160 << 10)

    @unittest.skipIf(SANITIZED, "the sanitizer holds freed memory back")
    def test_threads_that_exit_inside_a_range_leave_nothing_behind(self):
        threads = "repeat n=2000; threads; range open how=unended; end; end; end;"
        self.assertLess(self.program_peak(threads) - self.program_peak(""), 8 << 10)

    def test_graph_replay_loses_nothing_in_flat_memory(self):
        replays = int(os.environ.get("GPUPROF_LONG_RUN", "4000" if SANITIZED else "30000"))
        short, long = self.peaks(replays // 4), self.peaks(replays)
        for before, after in zip(short, long, strict=True):
            self.assertLess(after, min(before + (40 << 10), 256 << 10))


class Doctor(Case):
    def doctor(self, **settings):
        process = self.call(GPUPROF, "doctor", "--cupti", CUPTI, **settings)
        return process.returncode, process.stdout + process.stderr

    def test_all_is_well(self):
        status, text = self.doctor()
        self.assertEqual(status, 0, text)
        self.assertIn("Double 0", text)

    def test_each_fault_names_its_fix(self):
        for setting, value, fix in [
            ("DOUBLE_COUNTER_ERROR", 35, "NVreg_RestrictProfilingToAdminUsers"),
            ("DOUBLE_COUNTER_ERROR", 26, "dcgmi"),
            ("DOUBLE_CUPTI_VERSION", 22, "--cupti"),
            ("DOUBLE_DEVICES", 0, "(?i)no .*(GPU|device)"),
        ]:
            with self.subTest(fix):
                status, text = self.doctor(**{setting: value})
                self.assertNotEqual(status, 0)
                self.assertRegex(text, fix)
