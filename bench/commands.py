"""Every subcommand and format, on synthetic captures of three sizes. This needs no GPU."""

import os
import shlex
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from figures import print_table, spread, target_row
from workers import Build

# The arguments of spoolgen for the largest size of each kind of capture.
CAPTURES = {
    "launches": {"launches": 10_000_000, "copies": 100_000, "syncs": 100_000},
    "kernels": {"launches": 1_000_000, "kernels": 10_000},
    "allocations": {"launches": 1_000_000, "allocations": 1_000_000},
    "faults": {"launches": 100_000, "faults": 1_000_000},
    "ranges": {"launches": 1_000_000, "ranges": 1_000_000},
}
DIVISORS = (100, 10, 1)
RANKS = 256
COLLECTOR_RUNS = 7
SMALL_MEGABYTES = 25
QUERY = "SELECT name, sum(duration_ns) FROM kernels GROUP BY name"
RULES = "[run]\npeak_memory_bytes.max = 1000 GiB\n[kernel *]\ntime.tolerance = 3%\n"

# In order: later commands read what earlier ones wrote.
COMMANDS = {
    "recover": "recover spool -o a.db",
    **{
        f"report {form}": f"report a.db --format {form} -o out"
        for form in ("text", "json", "csv", "markdown", "html")
    },
    "baseline": "baseline slow.db -o baseline.json",
    "gate": "gate a.db --baseline baseline.json --rules rules.ini --junit out --markdown out.md",
    **{
        f"diff {form}": f"diff slow.db a.db --format {form}"
        for form in ("text", "json", "markdown", "html")
    },
    **{f"export {form}": f"export a.db --format {form} -o out" for form in ("chrome", "folded")},
    **{
        f"query {form}": f"query a.db --format {form} '{QUERY}'" for form in ("text", "csv", "json")
    },
    "merge": "merge -o out.db a.db b.db",
}
QUICK_COMMANDS = ("report", "gate", "diff", "baseline")


@dataclass
class Cost:
    seconds: float  # Of CPU time.
    megabytes: float

    def __str__(self) -> str:
        """A child's peak memory starts from this process's, so a small one cannot be read."""
        memory = f", {self.megabytes:.0f} MB" if self.megabytes >= SMALL_MEGABYTES else ""
        return f"{self.seconds:.2f} s{memory}"


def cost_of(command: list[str], folder: Path) -> Cost:
    with open(folder / "out.log", "w") as output:
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise RuntimeError(f"{' '.join(command)}: {(folder / 'out.log').read_text()[-500:]}")
    for written in folder.glob("out*"):
        written.unlink()
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def write_spool(build: Build, folder: Path, settings: dict[str, int]) -> None:
    shutil.rmtree(folder / "spool", ignore_errors=True)
    arguments = [f"{key}={value}" for key, value in settings.items()]
    cost_of([str(build.programs / "spoolgen"), "spool", *arguments], folder)


def make_capture(build: Build, folder: Path, name: str, settings: dict[str, int]) -> str:
    write_spool(build, folder, settings)
    cost_of([build.gpuprof, "recover", "spool", "-o", name], folder)
    return name


def time_collector(build: Build, folder: Path) -> Cost:
    return cost_of([str(build.programs / "ingest"), "spool", "out.db"], folder)


def time_commands(build: Build, settings: dict[str, int]) -> dict[str, Cost]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        make_capture(build, folder, "b.db", {"rank": 1})
        make_capture(build, folder, "slow.db", {**settings, "rank": 0, "slowdown": 30})
        (folder / "rules.ini").write_text(RULES)
        write_spool(build, folder, {**settings, "rank": 0})
        return {"(the collector alone)": time_collector(build, folder)} | {
            name: cost_of([build.gpuprof, *shlex.split(words)], folder)
            for name, words in COMMANDS.items()
        }


def time_ranks(build: Build, count: int) -> Cost:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        ranks = [
            make_capture(build, folder, f"{r}.db", {"launches": 10_000, "rank": r})
            for r in range(count)
        ]
        return cost_of([build.gpuprof, "merge", "-o", "out.db", *ranks], folder)


def collector_target(build: Build) -> list[str]:
    settings = CAPTURES["launches"]
    with tempfile.TemporaryDirectory() as scratch:
        write_spool(build, Path(scratch), settings)
        costs = [time_collector(build, Path(scratch)) for _ in range(COLLECTOR_RUNS)]
    rates = [settings["launches"] / cost.seconds / 1e6 for cost in costs]
    return target_row("Collector: million launches a second", spread(rates), 2, at_least=True)


def launch_targets(costs: dict[str, Cost]) -> list[list[str]]:
    rows = []
    for command in QUICK_COMMANDS:
        forms = [cost for name, cost in costs.items() if name.split()[0] == command]
        what = f"{command} on 10 million launches, worst format"
        rows.append(target_row(f"{what}: s", max(cost.seconds for cost in forms), 1))
        rows.append(target_row(f"{what}: MB", max(cost.megabytes for cost in forms), 256))
    return rows


def measure(build: Build, kinds: list[str]) -> list[list[str]]:
    """Prints a table for each kind of capture, and returns the rows of the targets."""
    targets = []
    for kind in (kind for kind in CAPTURES if kind in kinds):
        sizes = [{key: n // divisor for key, n in CAPTURES[kind].items()} for divisor in DIVISORS]
        costs = [time_commands(build, size) for size in sizes]
        header = ["Command", *(f"{size[kind]:,} {kind}" for size in sizes)]
        print_table(header, [[name, *(str(cost[name]) for cost in costs)] for name in costs[0]])
        if kind == "launches":
            targets = [collector_target(build), *launch_targets(costs[-1])]
    if "ranks" in kinds:
        counts = (RANKS // 64, RANKS // 8, RANKS)
        row = ["merge", *(str(time_ranks(build, count)) for count in counts)]
        print_table(["Command", *(f"{count} ranks" for count in counts)], [row])
    return targets
