"""A small training loop: torch_train.py eager|compile|graphs [torch.profiler|proton].

The steps inside the NVTX range "train" are the ones that tests count. With a second argument, that
profiler records the same steps.
"""

import contextlib
import json
import sys

import torch
from torch import nn

STEPS, WIDTH = 60, 512


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH)
        self.mlp = nn.Sequential(nn.Linear(WIDTH, 2048), nn.GELU(), nn.Linear(2048, WIDTH))

    def forward(self, x):
        q, k, v = self.qkv(self.norm(x)).chunk(3, dim=-1)
        x = x + (q @ k.mT / WIDTH**0.5).softmax(dim=-1) @ v  # site: forward
        return x + self.mlp(x)


def make_step(mode):
    torch.manual_seed(1)
    model = nn.Sequential(Block(), Block()).cuda()
    inputs, targets = torch.randn(2, 16, 128, WIDTH, device="cuda")
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-4, capturable=mode == "graphs")
    forward = torch.compile(model) if mode == "compile" else model

    def step():
        optimizer.zero_grad()
        loss = nn.functional.mse_loss(forward(inputs), targets)
        loss.backward()  # site: backward
        optimizer.step()  # site: optimizer
        return loss

    if mode != "graphs":
        step()
        return step

    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda.synchronize()
        step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        loss = step()

    def replay():
        graph.replay()  # site: replay
        return loss

    return replay


@contextlib.contextmanager
def torch_profiler():
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        yield
    profile.export_chrome_trace("trace.json")
    with open("trace.json", "r+") as trace:
        events = json.load(trace)["traceEvents"]
        trace.truncate(0)
    print("kernels:", sum(event.get("cat") == "kernel" for event in events))


@contextlib.contextmanager
def proton():
    from triton import profiler

    profiler.start("proton")
    yield
    profiler.finalize()


def main(mode, peer=None):
    step = make_step(mode)
    torch.cuda.synchronize()
    recording = {None: contextlib.nullcontext, "torch.profiler": torch_profiler, "proton": proton}
    with recording[peer](), torch.cuda.nvtx.range("train"):
        for _ in range(STEPS):
            loss = step()
        torch.cuda.synchronize()
    print("loss:", loss.item().hex())
    print("check:", "ok" if loss.isfinite() else "WRONG")


main(*sys.argv[1:])
