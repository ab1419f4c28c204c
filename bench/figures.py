"""Estimates with their intervals, and the tables that show them."""

import random
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass

# One round has each tool's time. A session is the rounds of one set of processes.
Round = dict[str, float]
Statistic = Callable[[list[Round]], float]

RESAMPLES = 1000


@dataclass
class Estimate:
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3g} ({self.low:.3g} to {self.high:.3g})"


def estimate(sessions: list[list[Round]], statistic: Statistic) -> Estimate:
    """With a 95% bootstrap interval. Rounds of one session are alike, so both levels are resampled."""
    draw = random.Random(1).choices

    def resample() -> list[Round]:
        return [r for s in draw(sessions, k=len(sessions)) for r in draw(s, k=len(s))]

    cuts = statistics.quantiles([statistic(resample()) for _ in range(RESAMPLES)], n=40)
    return Estimate(statistic([r for session in sessions for r in session]), cuts[0], cuts[-1])


def spread(values: Sequence[float]) -> Estimate:
    """For a few runs: their median, with the least and the most."""
    return Estimate(statistics.median(values), min(values), max(values))


def median_of(tool: str, scale: float = 1) -> Statistic:
    return lambda rounds: scale * statistics.median(r[tool] for r in rounds)


def mean_slowdown(tool: str, base: str) -> Statistic:
    return lambda rounds: sum(r[tool] for r in rounds) / sum(r[base] for r in rounds) - 1


def added(tool: str, base: str, scale: float = 1) -> Statistic:
    return lambda rounds: scale * statistics.median(r[tool] - r[base] for r in rounds)


def quotient(top: Statistic, bottom: Statistic) -> Statistic:
    return lambda rounds: top(rounds) / bottom(rounds) if bottom(rounds) > 0 else float("inf")


def target_row(what: str, got: Estimate | float, limit: float, at_least: bool = False) -> list[str]:
    """A target is unclear while its limit lies inside the interval."""
    ends = [got.low, got.high] if isinstance(got, Estimate) else [got]
    holds = [end >= limit if at_least else end <= limit for end in ends]
    verdict = "met" if all(holds) else "unclear" if any(holds) else "missed"
    shown = str(got) if isinstance(got, Estimate) else f"{got:.3g}"
    return [what, shown, f"at {'least' if at_least else 'most'} {limit:g}", verdict]


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """As Markdown, aligned for a terminal."""
    widths = [max(map(len, column)) for column in zip(header, *rows)]
    for row in [header, ["-" * width for width in widths], *rows]:
        print("|", " | ".join(cell.ljust(width) for cell, width in zip(row, widths)), "|")
    print(flush=True)


def print_targets(rows: Sequence[Sequence[str]]) -> None:
    print_table(["What", "Measured", "Target", "Verdict"], rows)
