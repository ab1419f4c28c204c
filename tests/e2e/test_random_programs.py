"""Seeded random loops under the default counters: results stay, rows are exact, values are true."""

import collections
import os
import random

from harness import Case

SEEDS = range(int(os.environ.get("GPUPROF_SEEDS", "6")))
TIMES = 60


def piece(chance, name):
    """Steps, the kernels that they launch with their microseconds, and what they add to `sum`."""
    us, on = chance.choice([5, 40, 150]), chance.choice(["", "on=s", "on=t", "how=per_thread"])
    plain, add, wait = f"k{name}", f"add{name}", f"wait{name}"
    return chance.choice(
        [
            (f"launch {plain} us={us} {on}", [(plain, us)], 0),
            (f"launch {plain} us={us} {on}; launch {plain} us=700", [(plain, us), (plain, 700)], 0),
            (f"launch {add} data=sum us={us} {on}", [(add, us)], 1),
            (
                f"launch {wait} data=flag on=s; launch {add} data=flag us={us} on=t; sync",
                [(wait, None), (add, us)],
                0,
            ),
            (
                f"launch {wait} data=flag on=s; launch {plain}; post flag; sync",
                [(wait, None), (plain, 20)],
                0,
            ),
            (
                f"capture g on=s; launch {add} data=sum on=s; launch {plain} on=t; end; replay g",
                [(add, 20), (plain, 20)],
                1,
            ),
            (f"threads n=2; launch {plain} us={us} on=t; end", [(plain, us)] * 2, 0),
            (f"range r; alloc scratch; clear scratch {on}; free scratch; end", [], 0),
        ]
    )


class RandomPrograms(Case):
    counters = "auto"

    def check(self, seed):
        chance = random.Random(seed)
        scripts, kernels, added = zip(*(piece(chance, i) for i in range(chance.randint(2, 8))))
        capture = self.profile(
            "stream s; stream t; alloc sum kind=pinned; alloc flag kind=pinned;"
            f"repeat n={TIMES}; {';'.join(scripts)}; sleep; end; sync; print sum; print flag"
        )
        self.assertEqual(capture.out, f"sum {TIMES * sum(added)} 0\nflag 0 0\n")
        launched = [kernel for group in kernels for kernel in group]
        self.assertEqual(capture.launches, collections.Counter([k for k, _ in launched] * TIMES))
        for name, duration in capture.rows("SELECT DISTINCT name, duration_ns FROM kernels"):
            if duration and not name.startswith("wait"):
                self.assertIn((name.removesuffix("(int*)"), duration / 1000), launched)
        per_ns = capture.column(
            """SELECT value / duration_ns FROM kernel_metrics m JOIN kernels k ON k.id = kernel_id
               WHERE metric IN ('dram_read_bytes', 'flops_fp32') AND m.name NOT LIKE 'wait%'"""
        )
        self.assertEqual([value for value in per_ns if abs(value - 1000) > 10], [])

    def test_seeds(self):
        for seed in SEEDS:
            with self.subTest(seed):
                self.check(seed)
