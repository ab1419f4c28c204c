"""How soon the answer comes once a program has ended, how large it is, and what it covers."""

from figures import print_table, spread, target_row
from workers import DEFAULT, PROTON, TORCH_PROFILER, Build, Worker, run_together, start_workers

STEPS = 330  # Of the launch-bound loop: about 135,000 launches.
LONG_RUN = 10_000_000

LAUNCHES = "SELECT total(launches) FROM shape_totals"
# The launches that a whole measurement stands for. If a shape has a reason for lacking counters, which
# may be for only one of its durations, that takes as many counters as any measurement has.
COVERAGE = """
    WITH sizes AS (SELECT measurement_id, count(*) AS size FROM counter_values GROUP BY 1)
    SELECT 100 * total(total_ns) / (SELECT total(total_ns) FROM shape_totals)
    FROM measurement_totals JOIN sizes USING (measurement_id)
    JOIN measurements m ON m.id = measurement_id JOIN shapes s ON s.id = shape_id
    WHERE skip_reason IS NULL OR size = (SELECT max(size) FROM sizes)"""
COUNTING = "SELECT total(duration_ns) / 1e9 FROM spans WHERE kind = 'profiler_counting'"

COVERED = "Default counters: % of GPU time"
LIMITS = {
    COVERED: 95,
    "Default counters: s taken": 5,
    f"Exit to report: time over {TORCH_PROFILER}'s": 0.1,
    f"Exit to report: time over {PROTON}'s": 0.25,
    f"{DEFAULT}: bytes for a launch": 64,
    "Exit to report, 10 million launches: s": 5,
}

Facts = dict[str, float]


def bytes_written(worker: Worker) -> int:
    return sum(file.stat().st_size for file in worker.folder.glob("*") if file.suffix != ".html")


def measure_exit(build: Build) -> Facts:
    with start_workers(build, build.torch, [DEFAULT, TORCH_PROFILER, PROTON]) as workers:
        ours, peers = workers[DEFAULT], [workers[TORCH_PROFILER], workers[PROTON]]
        run_together(peers, "launch_bound", STEPS)
        ours.run("launch_bound", STEPS)  # Alone, so that its counters are undisturbed.
        seconds = {DEFAULT: ours.finish()} | {peer.tool: peer.run("export", 1) for peer in peers}
        launches = ours.query(LAUNCHES)
        facts = {
            "Launches": launches,
            COVERED: ours.query(COVERAGE),
            "Default counters: s taken": ours.query(COUNTING),
        }
        for tool, worker in workers.items():
            facts[f"{tool}: s to write"] = seconds[tool]
            facts[f"{tool}: bytes for a launch"] = bytes_written(worker) / launches
        for peer in peers:
            facts[f"Exit to report: time over {peer.tool}'s"] = (
                seconds[DEFAULT] / seconds[peer.tool]
            )
        return facts


def measure_long_run(build: Build) -> Facts:
    with start_workers(build, build.native, [DEFAULT]) as workers:
        worker = workers[DEFAULT]
        worker.run("graph", LONG_RUN)
        seconds = worker.finish()
        if worker.query(LAUNCHES) != LONG_RUN:
            raise worker.failure()
        return {"Exit to report, 10 million launches: s": seconds}


def print_facts(runs: list[Facts]) -> list[list[str]]:
    """Returns the rows of the targets."""
    facts = {key: spread([run[key] for run in runs]) for key in runs[0]}
    print_table(["What", "Measured"], [[key, str(got)] for key, got in facts.items()])
    return [
        target_row(key, facts[key], limit, at_least=key == COVERED)
        for key, limit in LIMITS.items()
        if key in facts
    ]
