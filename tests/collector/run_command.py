"""`gpuprof run` as a launcher. spoolgen stands in for a process that uses CUDA."""

import os
import resource
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
import unittest
from contextlib import closing
from pathlib import Path

GPUPROF = os.environ["GPUPROF"]
RECORD = '"$SPOOLGEN" "$GPUPROF_SPOOL"'

COUNT_INTERRUPTS = """
import signal, time
seen = []
signal.signal(signal.SIGINT, lambda *_: seen.append(1))
print("ready", flush=True)
while not seen:
    time.sleep(0.01)
time.sleep(0.4)
print(len(seen))
"""


class Run(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def start(self, *arguments, program=GPUPROF, env=None, **options):
        return subprocess.Popen(
            [program, *arguments],
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            **options,
        )

    def gpuprof(self, *arguments, status=0, stdin="", **options):
        process = self.start(*arguments, **options)
        self.out, self.err = process.communicate(stdin, timeout=60)
        self.assertEqual(process.returncode, status, self.err)

    def shell(self, script, *flags, **options):
        self.gpuprof("run", "-o", "a.db", *flags, "sh", "-c", script, **options)

    def value(self, sql, name="a.db"):
        with closing(sqlite3.connect(self.folder / name)) as db:
            return db.execute(sql).fetchone()[0]

    def fact(self, key, name="a.db"):
        return self.value(f"SELECT (SELECT value FROM capture WHERE key = '{key}')", name)

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())

    def assert_one_line(self, part):
        self.assertIn(part, self.err)
        self.assertEqual(len(self.err.splitlines()), 1, self.err)

    def test_an_option_without_effect_is_pointed_out(self):
        self.shell("true", "--counters", "off", "--kernel", "k")
        self.assertIn("--kernel has no effect", self.err)
        self.shell("true", "--force", "--source", "stalls", "--kernel", "k")
        self.assertNotIn("no effect", self.err)

    def test_streams_and_status_pass_through(self):
        self.shell("cat; echo oops >&2; exit 3", stdin="hello", status=3)
        self.assertEqual(self.out, "hello")
        self.assertTrue(self.err.startswith("oops\n"))
        self.assertIn("No process used CUDA", self.err)
        self.assertTrue(self.err.endswith("gpuprof report a.db\n"))
        self.assertEqual(self.fact("exit_status"), 3)
        self.assertEqual(self.files(), ["a.db", "a.html"])

    def test_the_program_inherits_no_descriptors_or_signal_state(self):
        script = "ls /proc/self/fd; grep '^Sig[BI]' /proc/self/status"
        self.gpuprof("-c", script, program="sh")
        bare = self.out
        self.shell(script)
        self.assertEqual(self.out, bare)

    def test_a_program_that_cannot_run(self):
        self.gpuprof("run", "./missing", status=127)
        self.assert_one_line("./missing")
        self.gpuprof("run", "/etc/passwd", status=126)
        self.assert_one_line("Permission denied")
        self.assertEqual(self.files(), [])

    def test_bad_options_stop_before_the_program(self):
        for flags, part in [
            (["-o", "no/such/a.db"], "No such file"),
            (["-o", "."], "directory"),
            (["-o", "/dev/null", "--force"], "not a regular file"),
            (["-o", "a%x.db"], "%p"),
            (["--kernel", "("], "regular expression"),
            (["--source", "stalls", "--counters", "sampled"], "merge"),
            (["--like", "missing.json"], "missing.json"),
            (["--cupti", "missing"], "--cupti"),
        ]:
            with self.subTest(flags):
                self.gpuprof("run", *flags, "touch", "ran", status=125)
                self.assert_one_line(part)
                self.assertEqual(self.files(), [])

    def test_overwrites_only_with_force_and_only_on_success(self):
        (self.folder / "a.db").write_text("old")
        self.shell("touch ran", status=125)
        self.assert_one_line("--force")
        self.gpuprof("run", "-o", "a.db", "--force", "./missing", status=127)
        self.assertEqual(self.files(), ["a.db"])
        self.assertEqual((self.folder / "a.db").read_text(), "old")
        self.shell("true", "--force")
        self.assertEqual(self.fact("complete"), 1)

    def test_an_output_that_appears_meanwhile_is_kept(self):
        self.shell(f"{RECORD}; echo other >a.db", status=125)
        self.assertIn("gpuprof recover", self.err)
        self.assertEqual((self.folder / "a.db").read_text(), "other\n")

    def test_output_names(self):
        process = self.start(
            "run", "--no-html", "-o", "%h-%r-%p-%%.db", "true", env={"SLURM_PROCID": "5"}
        )
        process.communicate()
        name = f"{socket.gethostname()}-5-{process.pid}-%.db"
        self.assertEqual(self.files(), [name])
        self.assertEqual(self.fact("rank", name), 5)

    def test_settings_reach_the_program(self):
        self.shell(
            'echo "$LD_PRELOAD" "$GPUPROF_DELAY" "[$GPUPROF_RANGE]"; stat -c %a "$GPUPROF_SPOOL"',
            "--delay=1.5",
            env={
                "LD_PRELOAD": "libutil.so.1",
                "GPUPROF_RANGE": "stale",
                "ASAN_OPTIONS": "verify_asan_link_order=0",
            },
        )
        self.assertRegex(self.out, r"^libutil.so.1:/.*/libgpuprof_inject.so 1.5 \[\]\n700\n$")

    def test_an_installation_whose_path_has_separators(self):
        root, prefix = Path(GPUPROF).parents[1], self.folder / "my tools:1"
        for name in ["bin/gpuprof", "lib/gpuprof/libgpuprof_inject.so"]:
            (prefix / name).parent.mkdir(parents=True)
            shutil.copy(root / name, prefix / name)
        self.shell("grep -c gpuprof_inject /proc/self/maps", program=prefix / "bin/gpuprof")
        self.assertNotIn("ld.so", self.err)

    def test_an_interrupt_arrives_once(self):
        for send in [os.killpg, os.kill]:
            with self.subTest(send):
                process = self.start(
                    "run", "-o", "a.db", "--force", sys.executable, "-c", COUNT_INTERRUPTS
                )
                process.stdout.readline()
                send(process.pid, signal.SIGINT)
                out, err = process.communicate(timeout=60)
                self.assertEqual((out, process.returncode), ("1\n", 0))
                self.assertIn("wrote a.db", err)

    def test_death_by_signal(self):
        self.shell(f"(ulimit -f 4000; {RECORD} launches=99999); kill -KILL $$", status=137)
        self.assertEqual(self.fact("complete"), 0)
        self.assertIn("SIGKILL", self.fact("incomplete_reason"))

    def test_dies_of_ctrl_c_once_the_report_is_written(self):
        self.shell("kill -INT $$", status=-signal.SIGINT)
        self.assertEqual(self.fact("exit_status"), 130)
        self.assertEqual(self.files(), ["a.db", "a.html"])

    def test_waits_for_a_child_that_outlives_the_program(self):
        self.shell(f"{RECORD} launches=10; (sleep 0.3; {RECORD} launches=5) &")
        self.assertEqual(self.value("SELECT count(*) FROM kernels"), 15)
        self.assertEqual(self.fact("complete"), 1)

    def test_does_not_wait_for_ever(self):
        self.shell("sleep 30 <&- >&- 2>&- & echo $!")
        os.kill(int(self.out), signal.SIGKILL)
        self.assertIn("left processes running", self.err)

    def test_recover_after_gpuprof_is_killed(self):
        process = self.start("run", "-o", "a.db", "sh", "-c", f"{RECORD}; echo done; sleep 30")
        process.stdout.readline()
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
        time.sleep(0.1)
        self.gpuprof("recover", *self.files(), "-o", "a.db")
        self.assertEqual(self.value("SELECT count(*) FROM kernels"), 1000)
        self.assertIn("exit status is unknown", self.err)

    def test_kept_spools_give_the_same_capture(self):
        self.shell(f"{RECORD} copies=9; exit 4", "--keep-spool", status=4)
        self.gpuprof("recover", str(*self.folder.glob("*.spool-*")), "-o", "b.db")
        for sql in [
            "SELECT group_concat(key || value) FROM capture",
            "SELECT group_concat(start_ns || site) FROM api_calls",
        ]:
            self.assertEqual(self.value(sql), self.value(sql, "b.db"))

    def test_a_full_disk_stops_the_capture_and_not_the_program(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, resource.RLIM_INFINITY))

        script = f"ulimit -Sf unlimited; {RECORD} launches=200000; sleep 0.5; echo finished"
        self.shell(script, preexec_fn=limit, status=125)
        self.assertEqual(self.out, "finished\n")
        self.assert_one_line("gpuprof recover")
        self.gpuprof("recover", *self.files(), "-o", "a.db")
        self.assertEqual(self.value("SELECT count(*) FROM kernels"), 200000)


if __name__ == "__main__":
    unittest.main()
