"""Three worker processes, started by the method that the argument names."""

import multiprocessing
import sys

import driver


def work(launches):
    for _ in range(launches):
        driver.launch("k")


if __name__ == "__main__":
    context = multiprocessing.get_context(sys.argv[1])
    workers = [context.Process(target=work, args=(n,)) for n in (1, 2, 3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
