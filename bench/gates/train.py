"""A PyTorch training loop. With the argument `slow`, one of its kernels takes about 5% longer."""

import fcntl
import os
import sys

import torch

STEPS = 80


def main() -> None:
    # Runs import PyTorch side by side, and then take turns on the GPU until they exit.
    fcntl.flock(os.open(os.environ["GPU_TURN"], os.O_RDONLY), fcntl.LOCK_EX)
    torch.manual_seed(0)
    model = torch.nn.TransformerEncoderLayer(512, 8, 2048, batch_first=True, device="cuda")
    batch = torch.randn(16, 256, 512, device="cuda")
    # Both variants allocate the same memory, so that only time can tell them apart.
    table = torch.rand(42 << 20, device="cuda")
    used = table if sys.argv[1:] == ["slow"] else table[: 40_792 << 10]
    for _ in range(STEPS):
        with torch.cuda.nvtx.range("forward"):
            loss = model(batch).square().mean()
        with torch.cuda.nvtx.range("backward"):
            loss.backward()
        # By hand, because the first use of torch.optim imports for longer than the loop runs.
        with torch.cuda.nvtx.range("update"), torch.no_grad():
            for parameter in model.parameters():
                parameter.sub_(parameter.grad, alpha=1e-3)
            model.zero_grad()
            used.sin_()
    print(f"loss {loss.item():.4f}")


if __name__ == "__main__":
    main()
