"""What each mode of `gpuprof run` adds to a short program, from its start to the report."""

import subprocess
import tempfile
import time

from figures import added, estimate, median_of, print_table, target_row
from overhead import shuffled_rounds
from workers import BARE, DEFAULT, TRACING, Build

MS = 1e3
OPTIONS = [
    "--counters all",
    "--counters sampled",
    "--like baseline.json",
    "--source stalls",
    "--source memory",
]
DOCTOR = "gpuprof doctor"


def run(command: list[str], folder: str) -> float:
    """Returns its seconds."""
    start = time.monotonic()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)}: {done.stderr[-2000:]}")
    return time.monotonic() - start


def measure_trivial(build: Build, rounds: int) -> list[list[str]]:
    """Returns the row of its target."""
    commands = {tool: build.under(tool, build.sample("cooperative")) for tool in (BARE, TRACING)}
    with tempfile.TemporaryDirectory() as folder:
        session = shuffled_rounds(commands, lambda name: run(commands[name], folder), rounds)
    return [
        target_row("Trivial program: ms added", estimate([session], added(TRACING, BARE, MS)), 150)
    ]


def print_modes(build: Build, rounds: int) -> None:
    tools = [BARE, TRACING, DEFAULT, *(f"{DEFAULT} {option}" for option in OPTIONS)]
    commands = {tool: build.under(tool, build.sample("strided_copy")) for tool in tools}
    commands[DOCTOR] = [build.gpuprof, "doctor"]
    with tempfile.TemporaryDirectory() as folder:
        run(commands[DEFAULT], folder)
        run([build.gpuprof, "baseline", "run.db", "-o", "baseline.json"], folder)
        session = shuffled_rounds(commands, lambda name: run(commands[name], folder), rounds)
    rows = [[name, str(estimate([session], median_of(name)))] for name in commands]
    print_table(["strided_copy under", "Seconds"], rows)
