"""A stand-in for PyTorch, which a test installs under that name."""

import driver

from . import autograd

__all__ = ["autograd", "linear"]


def linear(name):
    driver.launch(name)
