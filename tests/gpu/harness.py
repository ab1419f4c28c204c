"""Runs programs under gpuprof, keeps all that they leave, and judges it one check at a time."""

import importlib.util
import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import time
import unittest
from contextlib import closing, suppress
from pathlib import Path
from types import SimpleNamespace

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
OFF = ("--counters", "off")

# The options of run.py.
settings = SimpleNamespace()

_runs = {}
_locks = {}


def gpuprof():
    return settings.prefix / "bin/gpuprof"


def sample(name, *arguments):
    return [settings.prefix / "lib/gpuprof/samples" / name, *arguments]


def need(what, present):
    if not present and not settings.offline:
        raise unittest.SkipTest(f"needs {what}")


def program(name, *arguments):
    """The command for a test program. Skips the test if that was not built or lacks a package."""
    if not name.endswith(".py"):
        need(settings.programs / name, (settings.programs / name).exists())
        return [settings.programs / name, *arguments]
    for package in re.findall(r"^import (\w+)", "\n".join(source(name)), re.MULTILINE):
        need(package, importlib.util.find_spec(package))
    return [sys.executable, HERE / "programs" / name, *arguments]


def source(name):
    found = [p for p in (ROOT / "samples" / name, HERE / "programs" / name) if p.exists()]
    return found[0].read_text().splitlines() if found else []


def marked(name, marker):
    """Each `file:line` of a source file that carries the comment `site: MARKER`."""
    pattern = re.compile(rf"(//|#) site:.* {marker}\b")
    return {f"{name}:{n}" for n, line in enumerate(source(name), 1) if pattern.search(line)}


def place(site):
    """The `file:line` of a site."""
    return site and site.rpartition(" at ")[2]


def line_at(site):
    """The text of the line that a site names, if that is in a sample or a test program."""
    name, _, number = (place(site) or "").partition(":")
    return "".join(source(name)[int(number) - 1 : int(number)]) if number.isdigit() else ""


class Run:
    """What one command left in its folder."""

    def __init__(self, folder):
        self.folder = folder
        self.database = folder / "run.db"
        self.facts = json.loads((folder / "run.json").read_text())
        self.status = self.facts["status"]
        self.stdout = (folder / "stdout").read_text(errors="replace")
        self.stderr = (folder / "stderr").read_text(errors="replace")

    def printed(self, key):
        """The rest of the program's last line that begins with `KEY: `."""
        return [None, *re.findall(rf"^{key}: (.*)$", self.stdout, re.MULTILINE)][-1]

    def number(self, key):
        return float(self.printed(key).split()[0])

    def rows(self, sql, *parameters):
        if not self.database.exists():
            raise AssertionError(f"no {self.database}; status {self.status}: {self.stderr[-200:]}")
        with closing(sqlite3.connect(f"{self.database.as_uri()}?mode=ro", uri=True)) as db:
            return db.execute(sql, parameters).fetchall()

    def column(self, sql, *parameters):
        return [row[0] for row in self.rows(sql, *parameters)]

    def value(self, sql, *parameters):
        return [*self.column(sql, *parameters), None][0]

    def key(self, key):
        return self.value("SELECT value FROM capture WHERE key = ?", key)

    def launches(self, kernel=""):
        return self.value("SELECT count(*) FROM kernels WHERE instr(name, ?)", kernel)

    def metrics(self, kernel, metric):
        sql = "SELECT value FROM kernel_metrics WHERE instr(name, ?) AND metric = ? ORDER BY 1"
        return self.column(sql, kernel, metric)

    def metric(self, kernel, metric):
        return [*self.metrics(kernel, metric), None][0]

    def spools(self):
        return [path for path in self.folder.glob("*spool*") if path.is_dir()]

    def derive(self, name, *arguments):
        """Makes the database NAME by `gpuprof ARGUMENT...`, and reads that one from now on."""
        if arguments[0] == "recover" and settings.sysroot:
            arguments = (*arguments, "--sysroot", settings.sysroot)
        self.database = self.folder / name
        command = [gpuprof(), *arguments, "--force", "--no-html", "-o", self.database]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        self.stderr += done.stderr
        return done.returncode


def _record(folder, command, environment, timeout, during):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    command = [str(word) for word in command]
    start = time.monotonic()
    with open(folder / "stdout", "w") as out, open(folder / "stderr", "w") as err:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env={**os.environ, **environment},
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
            start_new_session=True,
        )
    try:
        seen = during(process, folder) if during else None
        status = process.wait(timeout)
    except (subprocess.TimeoutExpired, TimeoutError):
        seen, status = None, "timed out"
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    facts = {
        "command": command,
        "status": status,
        "seconds": time.monotonic() - start,
        "seen": seen,
    }
    (folder / "run.json").write_text(json.dumps(facts))


def execute(name, command, environment=None, timeout=30, during=None):
    """Runs a command in the results' folder NAME, once however many tests ask for it.

    `during(process, folder)` may act on it meanwhile; what it returns is kept as facts["seen"].
    """
    with _locks.setdefault(name, threading.Lock()):
        if name not in _runs:
            folder = settings.results / name
            if not settings.offline:
                _record(folder, command, environment or {}, timeout, during)
            if not (folder / "run.json").exists():
                raise unittest.SkipTest(f"{name} was not kept")
            run = _runs[name] = Run(folder)
            if settings.recover and run.database.exists() and run.spools():
                copy = shutil.copytree(run.spools()[0], folder / "copy", dirs_exist_ok=True)
                run.derive("recovered.db", "recover", copy)
        return _runs[name]


def profile(name, command, options=(), keep=("--keep-spool", "--no-html"), **how):
    return execute(name, [gpuprof(), "run", "-o", "run.db", *keep, *options, "--", *command], **how)


def wait_for_output(folder, text, timeout=30):
    deadline = time.monotonic() + timeout
    while text not in (folder / "stdout").read_text():
        if time.monotonic() > deadline:
            raise TimeoutError(text)
        time.sleep(0.01)


def shares_gpu(test):
    """Marks a test, or a class of them, that takes no counters and judges no time."""
    test.shares_gpu = True
    return test


def for_each(cases):
    """A class decorator that makes `test_NAME` call `self.judge(case)` for each NAME: case."""

    def add_tests(cls):
        for name, case in cases.items():
            setattr(cls, f"test_{name}", lambda self, case=case: self.judge(case))
        return cls

    return add_tests


class GpuTest(unittest.TestCase):
    """A failed check does not end its test: a GPU run is too dear to learn only one thing from."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.checks = []

    def check(self, what, got, passed, expected):
        shown = f"{got:.6g}" if isinstance(got, float) else str(got)[:200]
        self.checks.append((bool(passed), f"{what}: got {shown}, expected {expected}"))
        with self.subTest(what):
            self.assertTrue(passed, self.checks[-1][1])

    def equal(self, what, got, expected):
        self.check(what, got, got == expected, expected)

    def between(self, what, got, low, high=float("inf")):
        self.check(what, got, got is not None and low <= got <= high, f"{low:.6g} to {high:.6g}")

    def near(self, what, got, expected, tolerance=0.01):
        self.between(what, got, expected * (1 - tolerance), expected * (1 + tolerance))

    def among(self, what, got, expected):
        self.check(what, got, got in expected, f"one of {sorted(expected)}")

    def mentions(self, what, text, pattern):
        """Any space may have become a line break."""
        found = re.search(".*({}).*".format(pattern.replace(" ", r"\s+")), text, re.IGNORECASE)
        self.check(what, found[0] if found else repr(text[-150:]), found, f"/{pattern}/")

    def succeeded(self, run):
        if "skipped" in (run.printed("check") or ""):
            self.skipTest(run.printed("check"))
        self.equal("status and own check", (run.status, run.printed("check")), (0, "ok"))

    def whole(self, run):
        self.succeeded(run)
        self.equal("complete and lost", (run.key("complete"), run.key("lost_records")), (1, 0))

    def sites_are_exact(self, run):
        """Each event's site is a line that makes such a call."""
        calls = {
            "kernels": r"<<<|Launch",
            "memcpys": r"Memcpy|GraphLaunch",
            "memsets": r"Memset|GraphLaunch",
            "allocations": r"alloc|Alloc|Register|MemCreate",
        }
        wrong = [
            (view, site)
            for view, call in calls.items()
            for site in run.column(f"SELECT DISTINCT site FROM {view}")
            if not re.search(call, line_at(site))
        ]
        self.equal("wrong sites", wrong, [])
