"""Matrix products of three depths, which cuBLAS can run in one shape, at the GPU's power limit."""

import torch

DEPTHS = [8192, 2048, 6144, 8192, 2048]


def matrix(rows, columns):
    return torch.randn(rows, columns, device="cuda", dtype=torch.bfloat16)


pinned = torch.empty(1).pin_memory()  # It forbids replay, as a data loader's would.
pairs = [(matrix(16384, depth), matrix(depth, 2048)) for depth in DEPTHS]
for phase, steps in ("first", 100), ("steady", 800):
    with torch.cuda.nvtx.range(phase):
        for _ in range(steps):
            for left, right in pairs:
                left @ right
        torch.cuda.synchronize()
print("check:", "ok" if (pairs[0][0] @ pairs[0][1]).isfinite().all() else "WRONG")
