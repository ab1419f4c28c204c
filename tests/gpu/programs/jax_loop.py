"""Calls a jitted function, which XLA fuses into one kernel, 50 times."""

import jax
import numpy as np


@jax.jit
def step(values):
    return values * 2 - values + 1


values = jax.device_put(np.zeros(1 << 20, np.float32), jax.devices("gpu")[0])
for _ in range(50):
    values = step(values)  # site: launch
print("check:", "ok" if (np.asarray(values) == 50).all() else "WRONG")
