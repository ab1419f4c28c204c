"""However a program ends, the capture is valid and says whether it is whole."""

import os
import signal
import subprocess
import time

from harness import (
    OFF,
    GpuTest,
    execute,
    for_each,
    gpuprof,
    need,
    profile,
    program,
    shares_gpu,
    wait_for_output,
)

# The exit status, the launches, and whether the capture is complete.
ENDINGS = {
    "return": (0, 1000, 1),
    "exit": (3, 1000, 1),
    "_exit": (4, 1000, 1),
    "exec": (0, 2000, 1),
    "reset": (0, 2000, 1),
    "fork": (0, 2000, 1),
    "segfault": (128 + signal.SIGSEGV, 1000, 0),
    "abort": (128 + signal.SIGABRT, 1000, 0),
    "sigterm": (128 + signal.SIGTERM, 1000, 0),
    "sigkill": (128 + signal.SIGKILL, 1000, 0),
    "fault": (5, 1000, 0),
}


def as_in_a_shell(status):
    return 128 - status if isinstance(status, int) and status < 0 else status


class EndingTest(GpuTest):
    def judge_ending(self, run, ending):
        status, launches, complete = ENDINGS[ending]
        self.equal("status", (as_in_a_shell(run.status), run.printed("check")), (status, "ok"))
        self.equal("integrity", run.value("PRAGMA integrity_check"), "ok")
        self.equal("launches", run.launches("work"), launches)
        self.equal("complete", run.key("complete"), complete)


@shares_gpu
@for_each({ending: ending for ending in ENDINGS})
class Traced(EndingTest):
    def judge(self, ending):
        self.judge_ending(profile(f"ending_{ending}", program("endings", ending), OFF), ending)


@for_each({f"counted_{ending}": ending for ending in ("_exit", "exec", "reset", "fork", "sigkill")})
class Counted(EndingTest):
    def judge(self, ending):
        run = profile(f"ending_counted_{ending}", program("endings", ending))
        self.judge_ending(run, ending)
        self.between("achieved occupancy", run.metric("work", "achieved_occupancy_pct"), 0.1, 100)


@shares_gpu
class Interrupted(GpuTest):
    def test_gpuprof_killed_too(self):
        def kill_all(process, folder):
            wait_for_output(folder, "waiting to be killed")
            os.killpg(process.pid, signal.SIGKILL)

        run = profile("killed_too", program("endings", "hang"), OFF, during=kill_all)
        (spool,) = run.spools()
        self.equal("spool's access for others", spool.stat().st_mode & 0o077, 0)
        self.equal("recover", run.derive("recovered.db", "recover", spool), 0)
        self.equal("launches and complete", (run.launches(), run.key("complete")), (1000, 0))

    def test_full_disk(self):
        """The disk is a small tmpfs in a mount namespace that ends with the test."""
        unshare = ["unshare", "--map-root-user", "--mount"]
        need("a mount namespace", not subprocess.run([*unshare, "true"], check=False).returncode)
        script = """mkdir disk && mount -t tmpfs -o size=2m tmpfs disk || exit 99
                    "$@"; status=$?; cp -a disk/. .; exit $status"""
        command = [gpuprof(), "run", *OFF, "-o", "disk/run.db", *program("graph_storm", "300")]
        run = execute("full_disk", [*unshare, "sh", "-c", script, "sh", *command])
        self.equal("the program's check", run.printed("check"), "ok")
        self.mentions("message", run.stderr, "space|full")
        if run.spools():
            self.equal("recover", run.derive("recovered.db", "recover", run.spools()[0]), 0)
        self.between("launches kept", run.launches(), 1, 300_000)
        self.equal("complete", run.key("complete"), int(run.launches() == 300_000))

    def test_profiler_api(self):
        run = profile("profiler_api", program("windows", "marked"), [*OFF, "--profiler-api"])
        self.whole(run)
        self.equal(
            "inside and outside", (run.launches("inside"), run.launches("outside")), (200, 0)
        )

    def serve(self, name, options, seconds):
        """Profiles a server, and presses Ctrl-C once it has served and `seconds` have passed."""

        def press_ctrl_c(process, folder):
            deadline = time.monotonic() + seconds
            wait_for_output(folder, "check: ")
            time.sleep(max(0.3, deadline - time.monotonic()))
            os.killpg(process.pid, signal.SIGINT)

        server = program("windows", "server")
        run = profile(name, server, [*OFF, *options], ["--keep-spool"], during=press_ctrl_c)
        self.equal("status", as_in_a_shell(run.status), 128 + signal.SIGINT)
        self.equal("page", (run.folder / "run.html").exists(), True)
        return run

    def test_server_ended_with_ctrl_c(self):
        self.between("launches", self.serve("server", [], 0).launches(), 2001)

    def test_delay_and_duration(self):
        run = self.serve("window", ["--delay", "6", "--duration", "1"], 7.5)
        first, last = run.rows("SELECT min(start_ns) / 1e9, max(start_ns) / 1e9 FROM kernels")[0]
        self.between("first launch, s", first, 5.9, 6.2)
        self.between("last launch, s", last, 6.8, 7.2)
        self.equal("complete", run.key("complete"), 1)
