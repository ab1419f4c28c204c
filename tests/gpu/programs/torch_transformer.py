"""A small transformer's training loop. Usage: torch_transformer.py SECONDS"""

import sys
import time

import torch

torch.manual_seed(0)
layer = torch.nn.TransformerEncoderLayer(512, 8, 2048, batch_first=True)
model = torch.nn.TransformerEncoder(layer, 4, enable_nested_tensor=False).cuda()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
batch = torch.randn(32, 256, 512, device="cuda")


def step():
    with torch.cuda.nvtx.range("forward"), torch.autocast("cuda", torch.bfloat16):
        loss = model(batch).square().mean()
    with torch.cuda.nvtx.range("backward"):
        loss.backward()
    with torch.cuda.nvtx.range("optimizer"):
        optimizer.step()
        optimizer.zero_grad()


step()
torch.cuda.synchronize()
start = time.monotonic()
steps = 0
while time.monotonic() - start < float(sys.argv[1]):
    step()
    steps += 1
torch.cuda.synchronize()
print(f"step: {(time.monotonic() - start) / steps * 1000:.3f} ms")
print("check:", "ok" if model(batch).isfinite().all() else "WRONG")
