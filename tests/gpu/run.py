"""Runs the tests that need a GPU, and prints one line for each check.

Tests that can share the GPU run first, side by side. The rest then run one at a time, since only
one process can use the counters and since some judge times.
"""

import argparse
import ctypes
import fnmatch
import os
import signal
import sys
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness

SKIPPED = 77


def parse_arguments():
    def folder(text):
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", default=["*"], help="tests to run, in order, such as 'samples.*'")
    add("--prefix", type=folder, default=os.getenv("PREFIX", "build"), help="build or install tree")
    add("--programs", type=folder, help="the built test programs (PREFIX/tests/gpu)")
    add("--results", type=folder, default=os.getenv("RESULTS", "build/gpu-results"))
    add("--other-cupti", type=folder, help="a folder with CUPTI 13.1 or later, for --cupti")
    add("--skip", action="append", default=[], metavar="PATTERN")
    add("--seconds", type=float, default=float("inf"), help="start no test after this long")
    add("--repeats", type=int, default=3, help="timed runs of each sample, for what a fix saves")
    add("--offline", action="store_true", help="judge the kept results again, with no GPU")
    add("--recover", action="store_true", help="judge databases made afresh from the spools")
    add("--sysroot", type=folder, help="for --recover: where the programs' binaries now lie")
    parser.parse_args(namespace=harness.settings)
    harness.settings.programs = harness.settings.programs or harness.settings.prefix / "tests/gpu"
    return harness.settings


def has_gpu():
    """This also keeps the driver open, which makes each test's start quicker."""
    try:
        return ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False


def flatten(suite):
    for test in suite:
        yield from flatten(test) if isinstance(test, unittest.TestSuite) else [test]


def name_of(test):
    module, _, method = test.id().split(".")[-3:]
    return f"{module.removeprefix('test_')}.{method.removeprefix('test_')}"


def shares_gpu(test):
    return hasattr(test, "shares_gpu") or hasattr(getattr(test, test._testMethodName), "shares_gpu")


def select(patterns, skips):
    tests = {name_of(t): t for t in flatten(unittest.defaultTestLoader.discover(harness.HERE))}
    chosen = {}
    for pattern in patterns:
        names = fnmatch.filter(tests, pattern)
        if not names:
            sys.exit(f"no test matches {pattern}; there are: {' '.join(tests)}")
        chosen.update((name, tests[name]) for name in names)
    return [t for name, t in chosen.items() if not any(fnmatch.fnmatch(name, s) for s in skips)]


def run_test(test, deadline):
    name, start = name_of(test), time.monotonic()
    if start > deadline:
        print(f"skip {name}: out of time", flush=True)
        return "skipped"
    result = test.run(unittest.TestResult())
    checks = getattr(test, "checks", [])
    lines = [f"{'ok  ' if passed else 'FAIL'} {name} {text}" for passed, text in checks]
    for failed, trace in result.errors + result.failures:
        if failed is test:
            lines.append(f"FAIL {name} ended early: {trace.splitlines()[-1][:300]}")
    lines += [f"skip {name}: {reason}" for _, reason in result.skipped]
    lines.append(f"time {name}: {time.monotonic() - start:.1f} s")
    print("\n".join(lines) + "\n", end="", flush=True)
    return "failed" if not result.wasSuccessful() else "skipped" if result.skipped else "passed"


def main():
    settings = parse_arguments()
    tests = select(settings.patterns, settings.skip)
    if not settings.offline and not has_gpu():
        print(f"No GPU: skipping {len(tests)} tests.")
        return SKIPPED
    # A background job starts with Ctrl-C ignored, and the programs under test would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    deadline = time.monotonic() + settings.seconds
    with ThreadPoolExecutor(max(1, os.cpu_count() * 3 // 4)) as pool:
        outcomes = list(pool.map(lambda t: run_test(t, deadline), filter(shares_gpu, tests)))
    outcomes += [run_test(test, deadline) for test in tests if not shares_gpu(test)]
    print(", ".join(f"{outcomes.count(word)} {word}" for word in ("passed", "failed", "skipped")))
    return "failed" in outcomes


if __name__ == "__main__":
    sys.exit(main())
