"""Launches kernels on the test double through ctypes, which releases the interpreter lock."""

import ctypes

cuda = ctypes.CDLL("libcuda.so.1")
kernels = {}


def check(result):
    assert result == 0, result


def launch(name):
    context = ctypes.c_void_p()
    check(cuda.cuInit(0))
    check(cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0))
    check(cuda.cuCtxSetCurrent(context))
    kernel = kernels.setdefault(name, ctypes.create_string_buffer(name.encode(), 256))
    data, duration_ns = ctypes.c_uint64(0), ctypes.c_int64(1000)
    arguments = (ctypes.c_void_p * 2)(ctypes.addressof(data), ctypes.addressof(duration_ns))
    check(cuda.cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, None, arguments, None))
    check(cuda.cuCtxSynchronize())
