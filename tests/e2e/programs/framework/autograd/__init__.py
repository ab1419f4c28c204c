import _thread
import ctypes
import sys
import time

import driver

PR_SET_NAME = 15


def run_engine(name, waiter, done):
    ctypes.CDLL(None).prctl(PR_SET_NAME, b"pt_autograd_0", 0, 0, 0)
    while sys._current_frames()[waiter].f_code is not _engine_run_backward.__code__:
        time.sleep(0.001)
    driver.launch(name)
    done.release()


def _engine_run_backward(done):
    done.acquire()


def backward(name):
    done = _thread.allocate_lock()
    done.acquire()
    _thread.start_new_thread(run_engine, (name, _thread.get_ident(), done))
    _engine_run_backward(done)
