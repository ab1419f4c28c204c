"""A PyTorch training loop. With the argument `slow`, one of its kernels does 5% more work."""

import sys

import torch

STEPS = 80


def main() -> None:
    torch.manual_seed(0)
    model = torch.nn.TransformerEncoderLayer(512, 8, 2048, batch_first=True, device="cuda")
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
    batch = torch.randn(16, 256, 512, device="cuda")
    # Both variants allocate the same memory, so that only time can tell them apart.
    table = torch.rand(21 << 20, device="cuda")
    used = table if sys.argv[1:] == ["slow"] else table[: 20 << 20]
    for _ in range(STEPS):
        with torch.cuda.nvtx.range("forward"):
            loss = model(batch).square().mean()
        with torch.cuda.nvtx.range("backward"):
            loss.backward()
        with torch.cuda.nvtx.range("update"):
            optimizer.step()
            optimizer.zero_grad()
            used.sin_()
    print(f"loss {loss.item():.4f}")


if __name__ == "__main__":
    main()
