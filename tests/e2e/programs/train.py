import threading

import torch


def step():
    torch.linear("forward")  # site: forward
    torch.autograd.backward("backward")  # site: backward


def load():
    torch.linear("loader")  # site: loader


for _ in range(3):
    step()
threading.Thread(target=load).start()
