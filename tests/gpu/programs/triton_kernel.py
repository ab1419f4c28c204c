"""Launches one Triton kernel 50 times."""

import torch
import triton
import triton.language as tl

COUNT, BLOCK, LAUNCHES = 1 << 26, 1024, 50


@triton.jit
def add_one(values, BLOCK: tl.constexpr):
    places = values + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(places)  # site: stall
    value += 1  # site: stall
    tl.store(places, value)  # site: stall


values = torch.zeros(COUNT, device="cuda")
for _ in range(LAUNCHES):
    add_one[(COUNT // BLOCK,)](values, BLOCK)  # site: launch
print("check:", "ok" if (values == LAUNCHES).all() else "WRONG")
