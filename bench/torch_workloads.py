"""The PyTorch workloads, as a worker: see workers.py for the protocol.

With the argument `torch.profiler` or `proton` it runs under that profiler, and the workload `export`
stops the profiler and writes its trace.
"""

import functools
import os
import sys
import time
from collections.abc import Callable

import torch
from torch import nn

Step = Callable[[], object]


def training(model: nn.Module, inputs: torch.Tensor) -> Step:
    model.to("cuda", inputs.dtype)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5)

    def step() -> None:
        optimizer.zero_grad()
        model(inputs).square().mean().backward()
        optimizer.step()

    return step


def transformer(layers: int, width: int) -> nn.Module:
    layer = nn.TransformerEncoderLayer(width, width // 64, 4 * width, batch_first=True)
    return nn.TransformerEncoder(layer, layers, enable_nested_tensor=False)


def launch_bound() -> Step:
    return training(transformer(6, 256), torch.randn(8, 64, 256, device="cuda"))


def gpu_bound() -> Step:
    inputs = torch.randn(16, 1024, 2048, device="cuda", dtype=torch.bfloat16)
    return training(transformer(2, 2048), inputs)


def untuned() -> Step:
    """Decoding with a recurrent cell, which waits for each token. Never tune gpuprof to this one."""
    embed, cell, head = nn.Embedding(999, 256), nn.GRUCell(256, 256), nn.Linear(256, 999)
    nn.ModuleList([embed, cell, head]).cuda().requires_grad_(False)

    def step() -> None:
        token, state = 0, None
        for _ in range(50):
            state = cell(embed(torch.tensor([token], device="cuda")), state)
            token = int(head(state).softmax(-1).argmax())

    return step


def start_torch_profiler() -> Step:
    profile = torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA])
    profile.start()

    def export() -> None:
        profile.stop()
        profile.export_chrome_trace("trace.json")

    return export


def start_proton() -> Step:
    from triton import profiler

    profiler.start("trace", data="trace")
    return lambda: profiler.finalize()


def main() -> None:
    torch.cuda.synchronize()
    makers = {make.__name__: make for make in (launch_bound, gpu_bound, untuned)}
    if len(sys.argv) > 1:
        export = {"torch.profiler": start_torch_profiler, "proton": start_proton}[sys.argv[1]]()
        makers["export"] = lambda: export
    step_of = functools.cache(lambda name: makers[name]())
    print(os.getpid(), flush=True)
    for name, count in map(str.split, sys.stdin):
        step, start = step_of(name), time.perf_counter()
        for _ in range(int(count)):
            step()
        torch.cuda.synchronize()
        print(time.perf_counter() - start, flush=True)


if __name__ == "__main__":
    main()
