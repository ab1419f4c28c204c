"""Measures gpuprof against its targets and its peers, and prints the tables of docs/performance.md."""

import argparse
import ctypes
import json
import shutil
import sys
from pathlib import Path

import answers
import breakdown
import commands
import modes
import overhead
from figures import print_targets
from workers import BARE, COUNTED_FLOOR, DEFAULT, FLOOR, FULL_FLOOR, Build

ANSWERS = {"exit": answers.measure_exit, "long": answers.measure_long_run}
GPU_PARTS = ["native", "torch", "trivial", "modes", "breakdown", *ANSWERS]
COMMAND_PARTS = [*commands.CAPTURES, "ranks"]


def parse_arguments() -> argparse.Namespace:
    def folder(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "parts",
        nargs="*",
        help=f"with a GPU: {' '.join(GPU_PARTS)}; without: {' '.join(COMMAND_PARTS)}",
    )
    add("--prefix", type=folder, default="build", help="a build or install tree")
    add("--programs", type=folder, help="the built benchmark programs (PREFIX/bench)")
    add("--rounds", type=int, default=12, help="rounds of turns in a session")
    add("--sessions", type=int, default=3, help="sets of processes, or runs, for each workload")
    add(
        "--workload",
        action="append",
        choices=[workload.name for workload in overhead.NATIVE + overhead.TORCH],
        help="of native, torch and breakdown, only this one; can be repeated",
    )
    add(
        "--tiny",
        action="store_true",
        help="only the storms and one PyTorch step, against the floor",
    )
    add(
        "--floors-only",
        action="store_true",
        help="of native and torch, leave out the peers and --counters off, to afford more rounds",
    )
    add("--raw", type=Path, help="write the rounds of native and torch to this JSON file")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - {*GPU_PARTS, *COMMAND_PARTS}:
        parser.error(f"no such part: {' '.join(unknown)}")
    return arguments


def open_gpu() -> bool:
    """Keeping the driver open spares each program the start of the GPU itself."""
    try:
        return bool(ctypes.CDLL("libcuda.so.1").cuInit(0) == 0)
    except OSError:
        return False


def chosen(
    workloads: list[overhead.Workload], arguments: argparse.Namespace
) -> list[overhead.Workload]:
    return [w for w in workloads if not arguments.workload or w.name in arguments.workload]


def measure_overhead(build: Build, part: str, arguments: argparse.Namespace) -> overhead.Results:
    command, workloads = (
        (build.native, overhead.NATIVE) if part == "native" else (build.torch, overhead.TORCH)
    )
    tiny, rounds = arguments.tiny, arguments.rounds
    return {
        workload.name: [
            overhead.measure_session(
                build, command, workload.tools(tiny, arguments.floors_only), workload, rounds
            )
            for _ in range(1 if tiny else arguments.sessions)
        ]
        for workload in chosen(workloads, arguments)
        if not tiny or FLOOR in workload.limits
    }


def print_breakdowns(build: Build, arguments: argparse.Namespace) -> None:
    if not shutil.which("perf"):
        raise RuntimeError("needs Linux's perf")
    tools = [BARE, FLOOR, FULL_FLOOR, COUNTED_FLOOR, DEFAULT]
    for command, workloads in (build.native, overhead.NATIVE), (build.torch, overhead.TORCH):
        for workload in chosen(workloads[:1], arguments):
            breakdown.measure(build, command, tools, workload, arguments.rounds)


def main() -> int:
    arguments = parse_arguments()
    build = Build(arguments.prefix, arguments.programs or arguments.prefix / "bench")
    parts = arguments.parts or (
        ["native", "torch"] if arguments.tiny else GPU_PARTS + COMMAND_PARTS
    )
    gpu_parts = [part for part in parts if part in GPU_PARTS]
    if gpu_parts and not open_gpu():
        print(f"No GPU: leaving out {', '.join(gpu_parts)}.\n")
        gpu_parts = []

    results: overhead.Results = {}
    targets: list[list[str]] = []
    status = 0
    for part in gpu_parts:
        try:
            if part in ANSWERS:
                runs = [ANSWERS[part](build) for _ in range(arguments.sessions)]
                targets += answers.print_facts(runs)
            elif part == "trivial":
                targets += modes.measure_trivial(build, arguments.rounds)
            elif part == "modes":
                modes.print_modes(build, arguments.sessions)
            elif part == "breakdown":
                print_breakdowns(build, arguments)
            else:
                results |= measure_overhead(build, part, arguments)
        except RuntimeError as error:
            print(f"{part}: {error}", file=sys.stderr)
            status = 1
        if arguments.raw:
            arguments.raw.write_text(json.dumps(results))

    overhead.print_costs(results)
    overhead.print_causes(results)
    print_targets(overhead.targets(results) + targets + commands.measure(build, parts))
    return status


if __name__ == "__main__":
    sys.exit(main())
