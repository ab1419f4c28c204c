"""However a program ends, what had finished is kept."""

import os
import signal

from harness import APP, CUPTI, GPUPROF, LIBRARY, Capture, Case, steps, wait_until

WORK = "alloc a; launch k n=50; copy a a; sync;"
SERVER = "launch k n=50; sync; status; repeat; launch tick; sync; sleep ms=2; end"


class Orderly(Case):
    def test_nothing_is_lost(self):
        for how in "exit", "_exit", "_Exit", "quick_exit":
            with self.subTest(how):
                capture = self.profile(f"{WORK} exit how={how}")
                self.assertEqual(capture.launches, {"k": 50})
                self.assertEqual(capture.value("SELECT count(*) FROM memcpys"), 1)

    def test_exit_status_passes_through(self):
        capture = self.profile(f"{WORK} exit status=3", status=3, complete=None)
        self.assertEqual((capture.launches, capture.fact("exit_status")), ({"k": 50}, 3))

    def test_exec(self):
        for how in "execv", "execve", "execvp", "execl", "fail":
            with self.subTest(how):
                capture = self.profile(f"{WORK} exec how={how}; launch after; sync")
                self.assertEqual(capture.launches, {"k": 50, "after": 1})

    def test_a_kill_after_a_failed_exec_is_no_orderly_ending(self):
        self.profile(f"{WORK} exec how=fail; exit how=signal status=9", status=-9, complete=0)

    def test_device_reset(self):
        capture = self.profile(f"{WORK} launch last; reset; launch after; sync")
        self.assertEqual(capture.launches, {"k": 50, "last": 1, "after": 1})
        self.assertIsNotNone(capture.value("SELECT free_ns FROM allocations"))

    def test_work_in_an_exit_handler_that_was_registered_before_cuda_started(self):
        capture = self.profile(f"atexit; launch late; sync; free a; end; {WORK}")
        self.assertEqual(capture.launches, {"k": 50, "late": 1})
        self.assertIsNotNone(capture.value("SELECT free_ns FROM allocations"))

    def test_such_a_handler_need_not_synchronise(self):
        capture = self.profile(f"atexit; launch late n=10 us=900; end; {WORK}")
        self.assertEqual(capture.launches, {"k": 50, "late": 10})

    def test_such_a_handlers_kernels_that_wait_for_each_other_still_meet(self):
        meeting = "launch wait data=a on=s; launch add data=a on=t; sync; print a"
        script = f"atexit; {meeting}; end; {WORK} stream s; stream t"
        capture = self.profile(script)
        self.assertEqual(capture.out, "a 0 0\n")
        self.assertEqual(capture.launches, {"k": 50, "wait": 1, "add": 1})

    def test_work_that_such_a_handler_leaves_running_is_not_silently_missing(self):
        capture = self.profile(f"atexit; launch late us=900000; end; {WORK}", complete=0)
        self.assertEqual(capture.launches, {"k": 50})

    def test_exit_while_other_threads_launch(self):
        for how in ["exit", "_exit"] * 3:
            capture = self.profile(
                f"{WORK} threads n=3 detach=1; repeat; launch busy us=1; end; end; sleep ms=20;"
                f"exit how={how}",
                complete=None,
            )
            self.assertEqual(capture.launches["k"], 50)

    def test_exit_from_a_signal_handler_never_hangs(self):
        for ms in range(1, 4):
            capture = self.profile(
                f"{WORK} sleep ms=300; timer ms={ms}; repeat; alloc b; free b; end",
                status=signal.SIGALRM,
                complete=None,
            )
            self.assertEqual(capture.launches, {"k": 50})

    def test_a_cancelled_thread_leaves_no_lock_held(self):
        capture = self.profile(
            f"{WORK} threads; cancel; repeat n=40000; range r; end; end; end; launch after; sync"
        )
        self.assertEqual(capture.launches, {"k": 50, "after": 1})


class Sudden(Case):
    def serve(self):
        """Starts a program that never ends. Returns gpuprof, the program's id and its spool."""
        process = self.start([*self.launcher(), APP, *steps(SERVER)])
        pid = int(process.stdout.readline().split()[0])
        (spool,) = self.folder.rglob(f"{pid}-*.spool")
        first = wait_until(lambda: b"_Z4tickPi" in spool.read_bytes() and spool.stat().st_size)
        wait_until(lambda: spool.stat().st_size > first + 4096)
        return process, pid, spool

    def test_crashes(self):
        for ending, number in ("how=abort", 6), ("how=signal status=11", 11):
            with self.subTest(ending):
                capture = self.profile(
                    f"{WORK} sleep ms=1000; exit {ending}", status=-number, complete=0
                )
                self.assertEqual(capture.launches, {"k": 50})
                self.assertEqual(capture.fact("exit_status"), 128 + number)
                self.assertRegex(capture.err, "(?i)incomplete")

    def test_a_kill_loses_only_the_last_moments(self):
        losses = []
        while min(losses, default=1e9) > 250e6:  # A loaded machine can stall any one try.
            self.assertLess(len(losses), 4, losses)
            capture = self.profile(
                "sync; repeat ms=700; launch k us=200; end; exit how=signal status=9",
                status=-9,
                complete=0,
            )
            span = capture.value("SELECT max(start_ns) - min(start_ns) FROM kernels")
            losses.append(700e6 - (span or 0))

    def test_a_faulting_kernel(self):
        capture = self.profile(f"{WORK} launch k; sync; launch fault; sync", status=70, complete=0)
        self.assertEqual(capture.launches["k"], 51)

    def test_ctrl_c_ends_a_server_and_gives_its_report(self):
        process, *_ = self.serve()
        os.killpg(process.pid, signal.SIGINT)
        capture = self.captured(self.finish(process), -signal.SIGINT, None)
        self.assertEqual(capture.launches["k"], 50)
        self.assertIn("app.db", capture.err)
        self.assertEqual(self.files(), ["app.db"])

    def test_sigterm_to_gpuprof_reaches_the_program(self):
        process, *_ = self.serve()
        process.terminate()
        capture = self.captured(self.finish(process), -signal.SIGTERM, 0)
        self.assertEqual(capture.launches["k"], 50)

    def test_recover_after_both_were_killed(self):
        process, _, spool = self.serve()
        self.assertEqual([path.stat().st_mode & 0o077 for path in (spool, spool.parent)], [0, 0])
        os.killpg(process.pid, signal.SIGKILL)
        self.finish(process)
        refusal = self.call(GPUPROF, "recover", spool.parent, "--force", "-o", spool)
        self.assert_one_line(refusal, 2, "name of a spool")
        recovery = self.call(GPUPROF, "recover", spool.parent, "-o", "app.db")
        capture = self.captured(recovery, complete=0)
        self.assertEqual(capture.launches["k"], 50)
        self.assert_site(capture.value("SELECT DISTINCT site FROM kernels"), "plain")

    def test_the_program_outlives_a_killed_gpuprof(self):
        process, pid, spool = self.serve()
        process.kill()
        process.wait()
        size = spool.stat().st_size
        try:
            wait_until(lambda: spool.stat().st_size > size)
        finally:
            os.kill(pid, signal.SIGKILL)


class Files(Case):
    def test_a_spool_that_cannot_grow_stops_the_capture_and_not_the_program(self):
        capture = self.profile(
            f"{WORK} limit bytes=200000; sleep ms=300; launch more n=20000 us=1; sync; say done",
            complete=0,
        )
        self.assertEqual((capture.out, capture.launches["k"]), ("done\n", 50))
        self.assertLess(capture.launches.get("more", 0), 20000)

    def test_a_full_disk(self):
        private = ["unshare", "--map-root-user", "--mount"]
        mount = "mkdir -p small && mount -t tmpfs -o size=2m none small"
        if self.call(*private, "sh", "-c", mount).returncode:
            self.skipTest("this user cannot mount a small file system")
        script = f'{mount} && TMPDIR=$PWD/small "$@"; cp -r small kept'
        program = steps(f"{WORK} sleep ms=300; launch more n=100000 us=1; sync; say done")
        launcher = self.launcher(output="small/app.db")
        process = self.call(*private, "sh", "-c", script, "sh", *launcher, APP, *program)
        self.assertEqual(process.stdout, "done\n")
        self.assertRegex(process.stderr, "(?i)space|full")
        kept = self.work / "kept"
        if (kept / "app.db").exists():
            capture = Capture(kept / "app.db")
        else:
            spool = next(kept.rglob("*.spool"))
            self.assertIn("recover", process.stderr)
            recovery = self.call(GPUPROF, "recover", spool.parent, "-o", "app.db")
            capture = self.captured(recovery, complete=0)
        self.assertEqual((capture.launches["k"], capture.fact("complete")), (50, 0))

    def test_a_program_that_closes_every_file_never_gets_records_in_its_own(self):
        capture = self.profile(f"{WORK} closeall own; launch after n=5; sync", complete=None)
        self.assertEqual((self.work / "own").stat().st_size, 0)
        if capture.fact("complete"):
            self.assertEqual(capture.launches, {"k": 50, "after": 5})

    def test_a_program_that_changes_folder(self):
        self.assertEqual(self.profile(f"cd /; {WORK}").launches, {"k": 50})


class ByHand(Case):
    def test_preload_and_recover(self):
        process = self.call(
            APP, *steps(f"range r; {WORK} end"), LD_PRELOAD=LIBRARY, GPUPROF_CUPTI=CUPTI
        )
        self.assertEqual((process.returncode, process.stdout), (0, ""))
        capture = self.captured(self.call(GPUPROF, "recover", "gpuprof-spool", "-o", "app.db"))
        self.assertEqual(capture.launches, {"k": 50})
        self.assertEqual(capture.column("SELECT name FROM ranges"), ["r"])

    def test_without_cuda_there_is_no_thread_no_file_and_no_cupti(self):
        process = self.call(
            APP, "fork", "end", "status", "system cat</proc/$PPID/maps", LD_PRELOAD=LIBRARY
        )
        self.assertEqual(process.stdout.split()[1], "1")
        self.assertIn("libgpuprof_inject", process.stdout)
        self.assertNotIn("libcupti", process.stdout)
        self.assertEqual(self.files(), [])

    def test_a_copy_of_cupti_in_the_process_is_preferred(self):
        self.call(APP, *steps(f"rival loads; {WORK}"), LD_PRELOAD=LIBRARY)
        capture = self.captured(self.call(GPUPROF, "recover", "gpuprof-spool", "-o", "app.db"))
        self.assertEqual(capture.launches, {"k": 50})

    def test_an_unwritable_spool_folder_leaves_the_program_alone(self):
        settings = {"LD_PRELOAD": LIBRARY, "GPUPROF_CUPTI": CUPTI, "GPUPROF_SPOOL": "/proc/none"}
        process = self.call(APP, *steps(f"{WORK} say done"), **settings)
        self.assertEqual((process.returncode, process.stdout), (0, "done\n"))

    def test_the_library_replaces_none_of_the_programs_unwinder(self):
        symbols = self.call("nm", "-D", "--defined-only", LIBRARY).stdout
        self.assertIn("InitializeInjection", symbols)
        self.assertNotRegex(symbols, "_Unwind_|backtrace")
