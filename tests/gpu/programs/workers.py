"""Two workers each launch 100 kernels: workers.py fork|spawn, or with no argument under torchrun."""

import multiprocessing
import os
import sys

import torch


def work():
    values = torch.ones(1024, device="cuda")
    for _ in range(100):
        values.neg_()  # site: launch
    assert values.sum().item() == 1024


if __name__ == "__main__":
    if "RANK" in os.environ:
        work()
    else:
        workers = [multiprocessing.get_context(sys.argv[1]).Process(target=work) for _ in range(2)]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
        assert not any(worker.exitcode for worker in workers)
    sys.stdout.write("check: ok\n")
