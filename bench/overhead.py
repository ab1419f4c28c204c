"""The time that each profiler adds to a running program."""

import random
import statistics
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from figures import (
    Round,
    added,
    estimate,
    mean_slowdown,
    median_of,
    print_table,
    quotient,
    target_row,
)
from workers import (
    BARE,
    COUNTED_FLOOR,
    DEFAULT,
    FLOOR,
    FULL_FLOOR,
    PROTON,
    TORCH_PROFILER,
    TRACING,
    UNCOUNTED,
    Build,
    Worker,
    run_together,
    start_workers,
)


@dataclass
class Workload:
    name: str
    title: str
    scale: float  # From seconds to the title's unit.
    count: int  # In one turn.
    # The most that gpuprof may add, as a multiple of what another tool adds or the bare program takes.
    limits: dict[str, float] = field(default_factory=dict)
    cores: int = 1  # For the threads that launch.
    # A machine's speed wanders within a tenth of a second, so short turns compare best. A round is
    # the mean of several, so that it holds a flush, and untimed work before each fills the caches.
    repeats: int = 1
    lead_in: int = 0

    def tools(self, tiny: bool, floors_only: bool) -> list[str]:
        floors = [BARE, FLOOR, FULL_FLOOR]
        if tiny:
            return [*floors, TRACING]
        # The counted floor allows only one launching thread at a time.
        has_causes = FLOOR in self.limits and self.cores == 1
        causes = [*floors, DEFAULT, *([COUNTED_FLOOR, UNCOUNTED] if has_causes else [])]
        peers = [TORCH_PROFILER, PROTON] if self in TORCH else []
        return causes if floors_only else [*causes, TRACING, *peers]


NATIVE = [
    Workload("storm", "Empty launch, µs", 1e6, 10_000, {FLOOR: 1.5}),
    Workload("threaded_storm", "Empty launch, 8 threads, µs", 1e6, 10_000, {FLOOR: 1.5}, cores=9),
    Workload("graph", "Graph node, µs", 1e6, 20_000),
    Workload("copies", "256-byte copy, µs", 1e6, 3000),
    Workload("faults", "8 MiB faulted to and fro, ms", 1e3, 3),
]
STEP_LIMITS = {FLOOR: 1.25, TORCH_PROFILER: 0.5, PROTON: 1}
TORCH = [
    Workload(
        "launch_bound", "Launch-bound PyTorch step, ms", 1e3, 1, STEP_LIMITS, repeats=5, lead_in=1
    ),
    Workload("gpu_bound", "GPU-bound PyTorch step, ms", 1e3, 2, {BARE: 0.01}),
    Workload("untuned", "Untuned: decoding 50 tokens, ms", 1e3, 1, repeats=5, lead_in=1),
]
WARM_ROUNDS = 2
# Counting makes a turn many times as long, and is taken to be over after a while without such turns.
COUNTING_SLOWDOWN, CALM_S, MOST_COUNTING_S = 3, 1.5, 15

Results = dict[str, list[list[Round]]]


def shuffled_rounds(
    tools: Collection[str], turn: Callable[[str], float], rounds: int
) -> list[Round]:
    return [
        {tool: turn(tool) for tool in random.sample(list(tools), len(tools))} for _ in range(rounds)
    ]


def take_counters(ours: Worker, bare: Worker, workload: Workload) -> None:
    """With the GPU to itself, as a program usually has it."""
    usual_s = min(bare.run(workload.name, workload.count) for _ in range(3))
    ours.run(workload.name, workload.count)
    deadline, calm_s = time.monotonic() + MOST_COUNTING_S, 0.0
    while calm_s < CALM_S and time.monotonic() < deadline:
        turn_s = ours.run(workload.name, workload.count)
        calm_s = calm_s + turn_s if turn_s < COUNTING_SLOWDOWN * usual_s else 0


def warm_up(workers: dict[str, Worker], workload: Workload) -> None:
    counting = [workers[tool] for tool in (COUNTED_FLOOR, DEFAULT) if tool in workers]
    run_together((w for w in workers.values() if w not in counting), workload.name, workload.count)
    for worker in counting:
        take_counters(worker, workers[BARE], workload)
    for worker in workers.values():
        worker.pin(workload.cores)
    take_turns(workers, workload, WARM_ROUNDS)


def take_turns(workers: dict[str, Worker], workload: Workload, rounds: int) -> list[Round]:
    def turn(tool: str) -> float:
        if workload.lead_in:
            workers[tool].run(workload.name, workload.lead_in)
        return workers[tool].run(workload.name, workload.count) / workload.count

    def take_round() -> Round:
        turns = shuffled_rounds(workers, turn, workload.repeats)
        return {tool: statistics.fmean(times[tool] for times in turns) for tool in workers}

    return [take_round() for _ in range(rounds)]


def measure_session(
    build: Build, command: list[str], tools: list[str], workload: Workload, rounds: int
) -> list[Round]:
    """Processes serve one workload, which so has the whole budget for counters to itself."""
    with start_workers(build, command, tools) as workers:
        warm_up(workers, workload)
        session = take_turns(workers, workload, rounds)
        for tool in workers.keys() & {TRACING, UNCOUNTED, DEFAULT}:
            workers[tool].finish()
        return session


def measured(results: Results) -> list[tuple[Workload, list[list[Round]]]]:
    return [(w, results[w.name]) for w in NATIVE + TORCH if w.name in results]


def print_costs(results: Results) -> None:
    tools = [FLOOR, FULL_FLOOR, TRACING, DEFAULT, TORCH_PROFILER, PROTON]
    rows = []
    for workload, sessions in measured(results):
        scale = workload.scale
        costs = [
            str(estimate(sessions, added(tool, BARE, scale))) if tool in sessions[0][0] else ""
            for tool in tools
        ]
        rows.append([workload.title, str(estimate(sessions, median_of(BARE, scale))), *costs])
    if rows:
        print_table(["Workload", "Bare", *(f"+ {tool}" for tool in tools)], rows)


def print_causes(results: Results) -> None:
    """From the floor to the default, one change at a time."""
    steps = {
        "CUPTI's trace": (FLOOR, BARE),
        "CUPTI's callbacks and flushes": (FULL_FLOOR, FLOOR),
        "CUPTI, having counted": (COUNTED_FLOOR, FULL_FLOOR),
        "gpuprof": (DEFAULT, COUNTED_FLOOR),
        "gpuprof, where neither counted": (UNCOUNTED, FULL_FLOOR),
    }
    rows = [
        [w.title, *(str(estimate(sessions, added(*s, w.scale))) for s in steps.values())]
        for w, sessions in measured(results)
        if UNCOUNTED in sessions[0][0]
    ]
    if rows:
        print_table(["Time added by", *steps], rows)


def targets(results: Results) -> list[list[str]]:
    rows = []
    for workload, sessions in measured(results):
        ours = DEFAULT if DEFAULT in sessions[0][0] else TRACING
        for tool, limit in workload.limits.items():
            if tool in sessions[0][0]:
                # A median would hide any counting that resumes.
                ratio = (
                    mean_slowdown(ours, BARE)
                    if tool == BARE
                    else quotient(added(ours, BARE), added(tool, BARE))
                )
                what = f"{workload.title.rpartition(',')[0]}: time added, over {tool}'s"
                rows.append(target_row(what, estimate(sessions, ratio), limit))
    return rows
