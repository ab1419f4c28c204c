"""Prints the table of docs/gates.md from corpora that capture.sh recorded. Needs no GPU.

    evaluate.py [--gpuprof PATH] [--verbose] CORPUS...

Each capture is gated, by the default rules, against a baseline of each other unchanged run of its
program. Runs are compared only with runs from the same model of card. A corpus is a folder, or an
archive of one. The exit status is 1 if over 1% of unchanged runs fail, or too few changes are caught.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

UNCHANGED = "same"
# A regression counts as caught only if a rule fails that names it: (subject, start of the rule).
EXPECTED: dict[str, tuple[str, str | tuple[str, ...]]] = {
    "slow-compute": ("kernel iterate", "time."),
    "slow-memory": ("kernel stream", "time."),
    "slow": ("sin_kernel", "time."),
    "copy": ("run", "copies."),
    "leak": ("run", "leaked_bytes."),
    "stride": ("kernel gather", "load_sectors_per_request."),
    "spill": ("kernel mix", ("local_bytes.", "spill_bytes.")),
}


@dataclass
class Run:
    capture: Path
    baseline: Path
    program: str
    variant: str
    card: str


@dataclass
class Tally:
    runs: set[Path] = field(default_factory=set)
    comparisons: int = 0
    hits: int = 0


def load_run(gpuprof: str, capture: Path, baseline: Path) -> Run:
    subprocess.run([gpuprof, "baseline", capture, "-o", baseline], check=True)
    program, variant, _ = capture.stem.split(".")
    return Run(capture, baseline, program, variant, json.loads(baseline.read_text())["card"])


def complaints(gpuprof: str, before: Run, after: Run) -> list[tuple[str, str, str]]:
    """The subject, rule and message of each check that did not pass."""
    gate = subprocess.run(
        [gpuprof, "gate", str(after.capture), "--baseline", str(before.baseline), "--junit", "-"],
        capture_output=True,
        check=False,
    )
    return [
        (case.attrib["classname"], case.attrib["name"], case[0].attrib["message"])
        for case in ElementTree.fromstring(gate.stdout).iter("testcase")
        if len(case)
    ]


def is_hit(variant: str, found: list[tuple[str, str, str]]) -> bool:
    if variant == UNCHANGED:
        return bool(found)
    subject, rule = EXPECTED[variant]
    return any(
        subject in name and key.startswith(rule) and "cannot be judged" not in message
        for name, key, message in found
    )


def evaluate(gpuprof: str, runs: list[Run], verbose: bool) -> dict[tuple[str, str], Tally]:
    tallies: dict[tuple[str, str], Tally] = defaultdict(Tally)
    for before in runs:
        for after in runs:
            comparable = (before.program, before.card) == (after.program, after.card)
            if before is after or before.variant != UNCHANGED or not comparable:
                continue
            found = complaints(gpuprof, before, after)
            hit = is_hit(after.variant, found)
            tally = tallies[after.variant, after.program]
            tally.runs.add(after.capture)
            tally.comparisons += 1
            tally.hits += hit
            if verbose and hit == (after.variant == UNCHANGED):
                print(f"{after.capture} against {before.capture}:", *found, sep="\n  ")
    return tallies


def is_trustworthy(tallies: dict[tuple[str, str], Tally]) -> bool:
    unchanged = [tally for (variant, _), tally in tallies.items() if variant == UNCHANGED]
    comparisons = sum(tally.comparisons for tally in unchanged)
    return (
        comparisons > 0
        and sum(tally.hits for tally in unchanged) <= 0.01 * comparisons
        and all(
            tally.hits >= (0.95 if variant.startswith("slow") else 1) * tally.comparisons
            for (variant, _), tally in tallies.items()
            if variant != UNCHANGED
        )
    )


def find_captures(corpus: Path, scratch: str) -> list[Path]:
    if corpus.is_file():
        archive, corpus = corpus, Path(tempfile.mkdtemp(dir=scratch))
        shutil.unpack_archive(archive, corpus)
    return sorted(corpus.glob("*.*.*.db"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--gpuprof", default="gpuprof")
    parser.add_argument("--verbose", action="store_true", help="show each wrong verdict")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        captures = [path for corpus in options.corpora for path in find_captures(corpus, scratch)]
        runs = [
            load_run(options.gpuprof, capture, Path(scratch, f"{index}.json"))
            for index, capture in enumerate(captures)
        ]
        tallies = evaluate(options.gpuprof, runs, options.verbose)
    print("| Change | Program | Runs | Comparisons | Failed |\n|---|---|--:|--:|--:|")
    for (variant, program), tally in sorted(tallies.items()):
        print(f"| {variant} | {program} | {len(tally.runs)} | {tally.comparisons} | {tally.hits} |")
    return int(not is_trustworthy(tallies))


if __name__ == "__main__":
    sys.exit(main())
