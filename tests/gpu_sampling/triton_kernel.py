"""A Triton kernel that waits for one load."""

import torch
import triton
import triton.language as tl


@triton.jit
def gather_twice(source, result, BLOCK: tl.constexpr):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(source + index * 8)  # strided load
    tl.store(result + index, value * 2)


count = 1 << 24
source = torch.ones(count * 8, device="cuda")
result = torch.empty(count, device="cuda")
for _ in range(20):
    gather_twice[(count // 256,)](source, result, BLOCK=256)
print("sum", result.sum().item())
