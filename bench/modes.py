"""What each mode of `gpuprof run` adds to a short program, from its start to the report."""

import subprocess
import tempfile
import time

from figures import Round, added, estimate, median_of, print_table, target_row
from overhead import shuffled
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


def take_turns(commands: dict[str, list[str]], folder: str, rounds: int) -> list[Round]:
    def seconds(command: list[str]) -> float:
        start = time.monotonic()
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode:
            raise RuntimeError(f"{' '.join(command)}: {done.stderr[-2000:]}")
        return time.monotonic() - start

    return [
        {name: seconds(commands[name]) for name in shuffled(list(commands))} for _ in range(rounds)
    ]


def measure_trivial(build: Build, rounds: int) -> list[list[str]]:
    """Returns the row of its target."""
    commands = {tool: build.under(tool, build.sample("cooperative")) for tool in (BARE, TRACING)}
    with tempfile.TemporaryDirectory() as folder:
        session = take_turns(commands, folder, rounds)
    return [
        target_row("Trivial program: ms added", estimate([session], added(TRACING, BARE, MS)), 150)
    ]


def print_modes(build: Build, rounds: int) -> None:
    tools = [BARE, TRACING, DEFAULT, *(f"{DEFAULT} {option}" for option in OPTIONS)]
    commands = {tool: build.under(tool, build.sample("strided_copy")) for tool in tools}
    baseline = [build.gpuprof, "baseline", "run.db", "-o", "baseline.json"]
    with tempfile.TemporaryDirectory() as folder:
        for command in commands[DEFAULT], baseline:
            take_turns({DEFAULT: command}, folder, 1)
        session = take_turns(commands | {DOCTOR: [build.gpuprof, "doctor"]}, folder, rounds)
    rows = [[name, str(estimate([session], median_of(name)))] for name in [*tools, DOCTOR]]
    print_table(["strided_copy under", "Seconds"], rows)
