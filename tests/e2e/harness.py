"""Runs gpuprof on programs that use the test double, each test in a folder of its own."""

import contextlib
import functools
import os
import signal
import sqlite3
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parent
BUILD = Path(os.environ["GPUPROF_BUILD"]).resolve()
PREFIX = Path(os.environ.get("GPUPROF_PREFIX", BUILD)).resolve()
GPUPROF = str(PREFIX / "bin/gpuprof")
LIBRARY = str(PREFIX / "lib/gpuprof/libgpuprof_inject.so")
APP = str(BUILD / "tests/e2e/app")
DRIVER = BUILD / "tests/double/driver"
CUPTI = BUILD / "tests/double/cupti"
SANITIZED = b"libasan" in Path(APP).read_bytes()
# The library comes before the sanitizer's; crashes are to look like crashes; freed memory is not to
# pass for growth; and the leak checker misreads glibc's thread-locals of libraries loaded later.
ASAN_OPTIONS = (
    "verify_asan_link_order=0:handle_segv=0:quarantine_size_mb=8:intercept_tls_get_addr=0"
)
PATIENCE = 60  # Seconds. Only a hang takes this long.


@functools.cache
def marked_line(mark, *files):
    """`file:line` of the one line that carries `site: MARK`."""
    (found,) = [
        f"{path.name}:{number}"
        for path in files or SOURCE.glob("app/*.c")
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if f"site: {mark} " in line + " "
    ]
    return found


def steps(script):
    """The arguments of the app for "launch a; sync"."""
    return [step.strip() for step in script.split(";") if step.strip()]


def unwrapped(text):
    """Where a line breaks depends on the paths in it, and so on where the checkout is."""
    return " ".join(text.split())


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return result


class Capture:
    def __init__(self, path, process=None):
        self.path = path
        if process:
            self.status, self.out = process.returncode, process.stdout
            self.err = unwrapped(process.stderr)

    def rows(self, sql, *values):
        with contextlib.closing(sqlite3.connect(f"file:{self.path}?mode=ro", uri=True)) as db:
            db.text_factory = lambda text: text.decode(errors="replace")
            return db.execute(sql, values).fetchall()

    def column(self, sql, *values):
        return [row[0] for row in self.rows(sql, *values)]

    def value(self, sql, *values):
        (value,) = self.column(sql, *values)
        return value

    def fact(self, key):
        return self.value("SELECT value FROM capture WHERE key = ?", key)

    @property
    def notices(self):
        return "\n".join(self.column("SELECT message FROM notices"))

    def by_kernel(self, sql):
        """A dictionary from a query whose first column is a kernel's name."""
        return {name.removesuffix("(int*)"): value for name, value in self.rows(sql)}

    @property
    def launches(self):
        return self.by_kernel("SELECT name, count(*) FROM kernels GROUP BY name")


class Case(unittest.TestCase):
    counters = "off"

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="gpuprof-e2e-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        for name in "work", "state", "tmp":
            (self.folder / name).mkdir()
        self.work = self.folder / "work"
        self.database = self.work / "app.db"

    def environment(self, **settings):
        inherited = {k: v for k, v in os.environ.items() if k in ("PATH", "HOME")}
        return inherited | {
            "LD_LIBRARY_PATH": str(DRIVER),
            "DOUBLE_STATE": str(self.folder / "state"),
            "TMPDIR": str(self.folder / "tmp"),
            "ASAN_OPTIONS": ASAN_OPTIONS,
            **{key: str(value) for key, value in settings.items()},
        }

    def start(self, command, **settings):
        pipe = subprocess.PIPE
        process = subprocess.Popen(
            [str(word) for word in command],
            cwd=self.work,
            env=self.environment(**settings),
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            errors="replace",
            start_new_session=True,
        )
        self.addCleanup(self.stop, process)
        return process

    def stop(self, process):
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.__exit__(None, None, None)

    def finish(self, process, stdin=None):
        out, err = process.communicate(stdin, PATIENCE)
        self.assertNotRegex(err, r"(?m)^double: |Sanitizer|runtime error")
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def call(self, *command, stdin=None, **settings):
        return self.finish(self.start(command, **settings), stdin)

    def launcher(self, *options, output="app.db"):
        fixed = ["--cupti", CUPTI, "--no-html", "--force", "-o", output]
        counters = (
            [] if {"--counters", "--source"} & set(options) else ["--counters", self.counters]
        )
        return [GPUPROF, "run", *fixed, *counters, *options, "--"]

    def captured(self, process, status=0, complete=1):
        """A status below 0 is a signal, which a shell shows as 128 more than its number."""
        expected = (status, 128 - status) if status < 0 else (status,)
        self.assertIn(process.returncode, expected, process.stderr)
        self.assertTrue(self.database.exists(), process.stderr)
        capture = Capture(self.database, process)
        self.assertEqual(capture.value("PRAGMA integrity_check"), "ok")
        if complete is not None:
            self.assertEqual(capture.fact("complete"), complete, process.stderr)
        return capture

    def profile_command(self, command, *options, status=0, complete=1, **settings):
        process = self.call(*self.launcher(*options), *command, **settings)
        return self.captured(process, status, complete)

    def profile(self, script, *options, **settings):
        return self.profile_command([APP, *steps(script)], *options, **settings)

    def files(self):
        """What gpuprof has left behind, apart from the locks on devices."""
        paths = [*self.work.iterdir(), *(self.folder / "tmp").iterdir()]
        return sorted(path.name for path in paths if "lock" not in path.name)

    def assert_site(self, site, mark, *files):
        self.assertRegex(str(site), f" at {marked_line(mark, *files)}$")

    def assert_one_line(self, process, status, pattern):
        self.assertEqual(process.returncode, status, process.stderr)
        self.assertEqual(len(process.stderr.splitlines()), 1, process.stderr)
        self.assertRegex(process.stderr, pattern)
