"""Launches one CuPy kernel 50 times."""

import cupy

add_one = cupy.ElementwiseKernel("float32 x", "float32 y", "y = x + 1", "add_one")
values = cupy.zeros(1 << 20, cupy.float32)
for _ in range(50):
    values = add_one(values)  # site: launch
print("check:", "ok" if (values.get() == 50).all() else "WRONG")
