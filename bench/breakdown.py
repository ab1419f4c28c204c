"""Whose code takes the time of a launch: a profile by library, taken with Linux's `perf`."""

import subprocess
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from figures import print_table
from overhead import Workload, take_turns, warm_up
from workers import Build, Worker, is_launcher, start_workers

PERIOD_NS = 100_000
# By the start of a file's name. The clock counts as gpuprof's, whoever reads it. The rest is the
# program, with the C library and Linux.
OWNERS = {
    "gpuprof": ("libgpuprof_inject", "libunwind", "[vdso]"),
    "CUPTI": ("libcupti", "libnvperf"),
    "Driver": ("libcuda.",),
}
REST, BACKGROUND = "The rest", "Other threads"


@contextmanager
def sampling(worker: Worker) -> Iterator[None]:
    """Returns once perf is sampling, which is when it starts its command."""
    options = f"--quiet --no-buildid -o perf.data -e cpu-clock -c {PERIOD_NS} -p {worker.pid}"
    command = ["perf", "record", *options.split(), "sh", "-c", "echo; cat"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=worker.folder, stdin=pipe, stdout=pipe) as perf:
        if not (perf.stdout and perf.stdout.readline()):
            raise RuntimeError("perf did not start")
        yield


def time_by_owner(worker: Worker) -> Counter[str]:
    """Of the threads that launch."""
    command = ["perf", "script", "-i", "perf.data", "-F", "comm,tid,ip,dso"]
    done = subprocess.run(command, cwd=worker.folder, capture_output=True, text=True, check=True)
    nanoseconds: Counter[str] = Counter()
    for line in done.stdout.splitlines():
        words, _, path = line.partition(" (")
        file = path.rpartition("/")[2]
        owner = next((name for name, files in OWNERS.items() if file.startswith(files)), REST)
        launches = is_launcher(worker.pid, int(words.split()[-2]), words)
        nanoseconds[owner if launches else BACKGROUND] += PERIOD_NS
    return nanoseconds


def measure(
    build: Build, command: list[str], tools: list[str], workload: Workload, rounds: int
) -> None:
    with start_workers(build, command, tools) as workers:
        warm_up(workers, workload)
        with ExitStack() as stack:
            for worker in workers.values():
                stack.enter_context(sampling(worker))
            take_turns(workers, workload, rounds)
        with ThreadPoolExecutor() as pool:
            times = dict(zip(workers, pool.map(time_by_owner, workers.values())))
    count = rounds * workload.repeats * (workload.lead_in + workload.count)
    scale, columns = workload.scale / 1e9 / count, [*OWNERS, REST, BACKGROUND]
    print_table(
        [workload.title, *columns],
        [[tool, *(f"{time[c] * scale:.3g}" for c in columns)] for tool, time in times.items()],
    )
