"""Programs under each profiler, kept alive so that they can take short turns.

A worker prints its process id when it is ready. Then for each line `WORKLOAD COUNT` on its input it
does that much work and prints the seconds taken. It exits at the end of its input.
"""

import os
import select
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

BARE, FLOOR, TORCH_PROFILER, PROTON = "bare", "floor", "torch.profiler", "proton"
FULL_FLOOR, COUNTED_FLOOR = "full floor", "counted floor"
TRACING, DEFAULT = "gpuprof --counters off", "gpuprof"
# Follows shapes as the default does, but chooses none, so CUPTI's profiler never starts.
UNCOUNTED = "gpuprof --kernel ^$"

BACKGROUND_CORES = 3
IS_WHOLE = """
    SELECT count(*) = 2 FROM capture WHERE (key, value) IN (VALUES ('complete', 1), ('lost_records', 0))"""


@dataclass
class Build:
    prefix: Path
    programs: Path

    @property
    def gpuprof(self) -> str:
        return str(self.prefix / "bin/gpuprof")

    @property
    def native(self) -> list[str]:
        return [str(self.programs / "workloads")]

    @property
    def torch(self) -> list[str]:
        return [sys.executable, str(Path(__file__).resolve().with_name("torch_workloads.py"))]

    def sample(self, name: str) -> list[str]:
        return [str(self.prefix / "lib/gpuprof/samples" / name)]

    def under(self, tool: str, command: list[str]) -> list[str]:
        if tool.startswith(DEFAULT):
            return [self.gpuprof, "run", *tool.split()[1:], "--force", "-o", "run.db", *command]
        if tool == COUNTED_FLOOR:
            return ["env", "FLOOR_COUNTED=1", *self.under(FULL_FLOOR, command)]
        if tool == FULL_FLOOR:
            return ["env", "FLOOR_FULL=1", *self.under(FLOOR, command)]
        if tool == FLOOR:
            return ["env", f"CUDA_INJECTION64_PATH={self.programs / 'libfloor.so'}", *command]
        return command if tool == BARE else [*command, tool]


def is_launcher(pid: int, thread: int, name: str) -> bool:
    """The main thread and autograd's. Those that a workload starts later inherit their cores."""
    return thread == pid or "autograd" in name


def pin(pid: int, launching_cores: list[int], other_cores: list[int]) -> None:
    for task in Path(f"/proc/{pid}/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):
            thread, name = int(task.name), (task / "comm").read_text()
            os.sched_setaffinity(
                thread, launching_cores if is_launcher(pid, thread, name) else other_cores
            )


class Worker:
    def __init__(self, tool: str, command: list[str], folder: Path) -> None:
        self.tool, self.folder, self.pid = tool, folder, 0
        with open(folder / "stderr", "w") as errors:
            self.process = subprocess.Popen(
                command,
                cwd=folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
                start_new_session=True,
            )
        assert self.process.stdin and self.process.stdout
        self.input, self.output = self.process.stdin, self.process.stdout

    def failure(self) -> RuntimeError:
        return RuntimeError(f"{self.tool} failed: {(self.folder / 'stderr').read_text()[-2000:]}")

    def ask(self, workload: str, count: int) -> None:
        print(workload, count, file=self.input, flush=True)

    def answer(self) -> float:
        line = self.output.readline()
        if not line:
            raise self.failure()
        return float(line)

    def run(self, workload: str, count: int) -> float:
        self.ask(workload, count)
        return self.answer()

    def pin(self, count: int) -> None:
        """Gives the launching threads of every program the same `count` cores, its other threads a
        few more, and a collector the rest.

        PyTorch's main thread and autograd's take turns, so one core serves both. A step is quicker
        there, and varies a third as much as when they wander over four.
        """
        cores = sorted(os.sched_getaffinity(0), reverse=True)
        rest = cores[count + BACKGROUND_CORES :] or cores
        pin(self.process.pid, rest, rest)
        pin(self.pid, cores[:count], cores[count : count + BACKGROUND_CORES] or cores)

    def finish(self) -> float:
        """Ends the program. Returns the seconds from its exit until gpuprof's, if nothing was lost."""
        program = os.pidfd_open(self.pid)
        self.input.close()
        select.select([program], [], [])
        exited = time.monotonic()
        os.close(program)
        if self.process.wait():
            raise self.failure()
        seconds = time.monotonic() - exited
        if not self.query(IS_WHOLE):
            raise self.failure()
        return seconds

    def query(self, sql: str) -> float:
        with closing(sqlite3.connect(self.folder / "run.db")) as database:
            return float(database.execute(sql).fetchone()[0])

    def kill(self) -> None:
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


@contextmanager
def start_workers(
    build: Build, command: list[str], tools: list[str]
) -> Iterator[dict[str, Worker]]:
    """They start side by side, so that PyTorch's import is waited for only once."""
    with ExitStack() as stack:
        workers = {}
        for tool in tools:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            workers[tool] = Worker(tool, build.under(tool, command), folder)
            stack.callback(workers[tool].kill)
        for worker in workers.values():
            worker.pid = int(worker.answer())
        yield workers


def run_together(workers: Iterable[Worker], workload: str, count: int) -> None:
    workers = list(workers)
    for worker in workers:
        worker.ask(workload, count)
    for worker in workers:
        worker.answer()
