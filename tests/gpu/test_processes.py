"""Process trees, MPI ranks, and long runs."""

import re
import shutil
import time
from pathlib import Path

from harness import (
    OFF,
    GpuTest,
    execute,
    gpuprof,
    need,
    profile,
    program,
    sample,
    settings,
    shares_gpu,
)

RANKS = 4
REPLAYS = 30_000


class Processes(GpuTest):
    @shares_gpu
    def test_shell_wrapper(self):
        script = '"$0" return & "$0" return; wait; ls >/dev/null; exec "$0" return'
        run = profile("shell", ["sh", "-c", script, *program("endings")], OFF)
        self.whole(run)
        self.equal("launches", run.column("SELECT count(*) FROM kernels GROUP BY pid"), [1000] * 3)

    def test_mpi_ranks_share_a_gpu(self):
        need("mpirun", shutil.which("mpirun"))
        environment = {
            "OMPI_ALLOW_RUN_AS_ROOT": "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            "OMPI_MCA_rmaps_base_oversubscribe": "1",
        }
        command = [gpuprof(), "run", "--no-html", "-o", "rank%r.db", *sample("matmul", "tiled")]
        run = execute("mpi", ["mpirun", "-n", RANKS, *command], environment)
        self.equal("status and checks", (run.status, run.stdout.count("check: ok")), (0, RANKS))
        ranks = [run.folder / f"rank{rank}.db" for rank in range(RANKS)]
        self.equal("merge", run.derive("merged.db", "merge", *ranks), 0)
        self.whole(run)
        launches = run.rows("SELECT rank, count(*) FROM kernels GROUP BY 1")
        self.equal("launches", launches, [(rank, 21) for rank in range(RANKS)])
        self.near("flops_fp32", run.metric("matmul_tiled", "flops_fp32"), 2 * 1024**3)

    def test_long_run(self):
        def watch_collector(process, _):
            """The collector's peak memory, in MiB."""
            peak, deadline = 0, time.monotonic() + 100
            while process.poll() is None:
                if time.monotonic() > deadline:
                    raise TimeoutError
                found = re.search(
                    r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()
                )
                peak = int(found[1]) // 1024 if found else peak
                time.sleep(0.05)
            return peak

        command = program("graph_storm", REPLAYS)
        run = profile("long_run", command, keep=(), during=watch_collector)
        self.succeeded(run)
        self.between("collector's MiB", run.facts["seen"], 1, 256)
        first, quarter, last = (
            run.number(f"memory at {t}") for t in ("first", "a quarter", "last")
        )
        self.between("program's growth in MiB", last - first, 0, 256)
        self.between("growth after a quarter", last - quarter, 0, 32)
        if settings.offline:  # A gigabyte is not worth keeping.
            return
        self.whole(run)
        timed = "SELECT count(*) FROM {} WHERE duration_ns > 0"
        self.equal("timed launches", run.value(timed.format("launches")), 1000 * REPLAYS + 1)
        self.equal("counted launches", run.value("SELECT total(counted) FROM kernels"), 1)
        self.equal("timed copies", run.value(timed.format("memcpys")), REPLAYS + 1)
        self.equal("timed memsets", run.value(timed.format("memsets")), REPLAYS + 1)
        run.database.unlink()
        (run.folder / "run.html").unlink()
