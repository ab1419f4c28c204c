"""How soon the answer comes once a program has ended, how large it is, and what it covers."""

import sqlite3
from contextlib import closing

from figures import target_row
from workers import (
    DEFAULT,
    PROTON,
    TORCH_PROFILER,
    TRACING,
    Build,
    Worker,
    run_together,
    start_workers,
)

STEPS = 330  # Of the launch-bound loop: about 135,000 launches.
LONG_RUN = 10_000_000

COVERAGE = """
    SELECT 100 * total(total_ns * (shape_id IN (SELECT shape_id FROM measurements))) / total(total_ns)
    FROM shape_totals"""
COUNTING = "SELECT total(duration_ns) / 1e9 FROM spans WHERE kind = 'profiler_counting'"

Facts = dict[str, float]


def query(worker: Worker, sql: str) -> float:
    with closing(sqlite3.connect(worker.folder / "run.db")) as database:
        return float(database.execute(sql).fetchone()[0])


def launches(worker: Worker) -> float:
    return query(worker, "SELECT total(launches) FROM shape_totals")


def measure_exit(build: Build) -> Facts:
    with start_workers(build, build.torch, [TRACING, TORCH_PROFILER, PROTON]) as workers:
        run_together(workers.values(), "launch_bound", STEPS)
        facts = {"gpuprof: s to write": workers[TRACING].finish()}
        facts["launches"] = launches(workers[TRACING])
        for tool in (TORCH_PROFILER, PROTON):
            facts[f"{tool}: s to write"] = workers[tool].run("export", 1)
        for tool, worker in workers.items():
            size = sum(
                file.stat().st_size for file in worker.folder.glob("*") if file.suffix != ".html"
            )
            facts[f"{tool.split()[0]}: bytes for a launch"] = size / facts["launches"]
        return facts


def measure_long_run(build: Build) -> Facts:
    with start_workers(build, build.native, [TRACING]) as workers:
        workers[TRACING].run("graph", LONG_RUN)
        seconds = workers[TRACING].finish()
        return {"long run: s to write": seconds, "long run: launches": launches(workers[TRACING])}


def measure_counters(build: Build) -> Facts:
    with start_workers(build, build.torch, [DEFAULT]) as workers:
        worker = workers[DEFAULT]
        worker.run("launch_bound", STEPS)
        worker.finish()
        return {
            "% of GPU time counted": query(worker, COVERAGE),
            "s counting": query(worker, COUNTING),
        }


def targets(facts: Facts) -> list[list[str]]:
    rows = []
    if "s counting" in facts:
        covered = facts["% of GPU time counted"]
        rows.append(target_row("Default counters: % of GPU time", covered, 95, at_least=True))
        rows.append(target_row("Default counters: s taken", facts["s counting"], 5))
    if "launches" in facts:
        for tool, limit in {TORCH_PROFILER: 0.1, PROTON: 0.25}.items():
            ratio = facts["gpuprof: s to write"] / facts[f"{tool}: s to write"]
            rows.append(target_row(f"Exit to report: time over {tool}'s", ratio, limit))
        rows.append(
            target_row("Database: bytes for a launch", facts["gpuprof: bytes for a launch"], 64)
        )
    if "long run: launches" in facts:
        rows.append(
            target_row("Exit to report, 10 million launches: s", facts["long run: s to write"], 5)
        )
    return rows
