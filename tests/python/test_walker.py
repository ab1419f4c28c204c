"""The stack walker against the interpreter that runs this file. PROBE names the library."""

import _thread
import ctypes
import itertools
import os
import random
import subprocess
import sys
import threading
import time
import unittest

probe = ctypes.CDLL(os.environ["PROBE"])  # Calls through CDLL release the interpreter lock.
probe.probe_start.restype = ctypes.c_char_p
probe.probe_stack.restype = probe.probe_backward.restype = ctypes.c_char_p
probe.probe_stack.argtypes = [ctypes.c_size_t, ctypes.c_size_t]
probe.probe_spin.argtypes = [ctypes.c_long]
REFUSAL = probe.probe_start()
SUPPORTED = (3, 10) <= sys.version_info[:2] <= (3, 13)
tasks = itertools.count()


def define(source, file, **names):
    exec(compile(source, file, "exec"), names)  # noqa: S102
    return names


def autograd(name, body, file="graph.py"):
    source = f"def {name}(*args):\n    return {body}"
    return define(source, f"/site-packages/torch/autograd/{file}", probe=probe)[name]


run_backward = autograd("_engine_run_backward", "probe.probe_backward(*args)")
block_in_backward = autograd("_engine_run_backward", "args[0].acquire()")
apply_node = autograd("apply", "args[0](*args[1:])", "function.py")


def parse(text):
    waiter, *lines = os.fsdecode(text).split("\n")
    fields = [line.split("\t") for line in lines]
    frames = [(file, function, int(line)) for file, function, line, _ in fields]
    return int(waiter), frames, [field[3] for field in fields]


def truth():
    frame, frames = sys._getframe(1), []
    while frame:
        frames.append((frame.f_code.co_filename, frame.f_code.co_name, frame.f_lineno))
        frame = frame.f_back
    return frames


def backward(node=None):
    text, expected = run_backward(next(tasks), node), truth()
    waiter, frames, _ = parse(text)
    return waiter, frames[1:], expected


def in_thread(function, *args):
    results = []
    thread = threading.Thread(target=lambda: results.append(function(*args)))
    thread.start()
    thread.join()
    return results[0]


def churn():
    """Makes and ends threads whose stacks grow and shrink, in code that is then freed."""
    source = "def backward(n):\n    return backward(n - 1) if n else time.sleep(0)"
    for _ in range(40):
        names = define(source, "torch/autograd/x.py", time=time)
        in_thread(names["backward"], 400)


@unittest.skipIf(SUPPORTED, "this version is supported")
class Refused(unittest.TestCase):
    def test_names_the_version_and_gives_no_frames(self):
        self.assertIn("Python {}.{}.".format(*sys.version_info), REFUSAL.decode())
        self.assertEqual(parse(probe.probe_stack(256, 0))[1], [])


@unittest.skipUnless(SUPPORTED, "this version is refused")
class Walker(unittest.TestCase):
    def check(self):
        text, expected = probe.probe_stack(256, 0), truth()
        _, frames, identities = parse(text)
        self.assertEqual(frames, expected[:256])
        return identities

    def test_is_accepted(self):
        self.assertIsNone(REFUSAL)

    def test_every_kind_of_frame(self):
        def generator():
            yield self.check()

        async def coroutine():
            self.check()

        class Thing:
            def __init__(_):
                self.check()

        for _ in range(100):  # Hot code is specialised, and then has frames of other kinds.
            list(generator())
            self.assertRaises(StopIteration, coroutine().send, None)
            Thing()
            sorted([1], key=lambda _: [self.check() for _ in "x"])
        in_thread(self.check)

    def test_deep_stack_keeps_the_innermost(self):
        def descend(depth):
            return descend(depth - 1) if depth else self.check()

        self.assertEqual(len(descend(400)), 256)

    def test_lines_of_random_code(self):
        chance = random.Random(1)
        pieces = [
            "check()\n",
            "\n" * 300,
            "x = (1,\n\n  check(),\n 2)\n",
            "for i in range(2):\n    check()\n",
            "try:\n    1 / 0\nexcept Exception:\n    check()\nfinally:\n    check()\n",
            "y = [" + "id, " * 200 + "check()]\n",
            "max(\n" + "\n" * 200 + "len(check()),\n 1)\n",
        ]
        for _ in range(20):
            define("".join(chance.choices(pieces, k=15)), "random.py", check=self.check)

    def test_names_beyond_ascii(self):
        for file in ["/tmp/é.py", "/tmp/模型.py", "/tmp/🚀.py", os.fsdecode(b"/tmp/\xff.py")]:
            define("def größe():\n    check()\ngröße()", file, check=self.check)

    def test_long_names_are_cut(self):
        text = define("text = stack(1, 0)", "x" * 5000, stack=probe.probe_stack)["text"]
        self.assertRegex(parse(text)[1][0][0], "^x{1000,1023}$")

    def test_code_at_a_reused_address_is_told_apart(self):
        for path in "cell{}.py", "{}/the_same_long_ending.py", "été/{}/the_same_long_ending.py":
            paths = [path.format(i) for i in range(99)]
            seen = [define("me = check()[1]", path, check=self.check)["me"] for path in paths]
            self.assertLess(len({identity.split(":")[0] for identity in seen}), 99)
            self.assertEqual(len(set(seen)), 99)

    def test_one_line_keeps_its_identity(self):
        self.assertEqual(len({self.check()[1] for _ in range(3)}), 1)

    def test_autograd_takes_the_frames_and_owner_of_its_waiter(self):
        probe.probe_stack(1, 77)
        first, second = backward(), in_thread(backward)
        self.assertEqual(first, (77, first[2], first[2]))
        self.assertEqual(second, (0, second[2], second[2]))
        third = backward()
        self.assertEqual(third[1], third[2])

    def test_passes_that_repeat_or_change_their_depth_and_lines(self):
        def descend(turns):
            if not turns:
                return backward()
            if turns[0]:
                return descend(turns[1:])
            return descend(turns[1:])

        choose = random.Random(1)
        for _ in range(40):
            turns = [choose.random() < 0.5 for _ in range(choose.choice([2, 2, 5, 70]))]
            for _ in range(choose.randint(1, 3)):
                _, frames, expected = descend(turns)
                self.assertEqual(frames, expected)

    def test_own_frames_of_an_autograd_thread_come_first(self):
        seen = []
        node = ctypes.CFUNCTYPE(None)(lambda: seen.extend(parse(probe.probe_stack(256, 0))[1]))
        expected = backward(node)[2]
        self.assertEqual([name for _, name, _ in seen[:2]], ["<lambda>", "_engine_run_backward"])
        self.assertEqual(seen[2:], expected)

    def beside_a_second_waiter(self, target, *args):
        lock = threading.Lock()
        lock.acquire()
        ident = _thread.start_new_thread(target, (*args, lock))  # No frames of `threading`.
        while True:
            time.sleep(0.001)
            frame = sys._current_frames().get(ident)
            if frame and frame.f_code.co_name == "_engine_run_backward" and frame.f_lineno == 2:
                break
        result = backward()
        lock.release()
        while ident in sys._current_frames():
            time.sleep(0.001)
        return result

    def test_two_waiters_at_different_lines_give_no_guess(self):
        self.assertEqual(self.beside_a_second_waiter(block_in_backward)[:2], (0, []))

    def test_a_nested_pass_is_no_second_waiter(self):
        _, frames, expected = self.beside_a_second_waiter(apply_node, block_in_backward)
        self.assertEqual(frames, expected)

    def test_forked_child(self):
        script = (
            "import os, sys\nif os.fork() == 0: w.Walker().check()\nelse: sys.exit(os.wait()[1])"
        )
        self.assertEqual(self.run_script(script), 0)

    def test_threads_that_move_end_or_outlive_the_interpreter(self):
        script = (
            "import threading\n"
            "for f, a in (w.probe.probe_spin_as_autograd, ()), (w.probe.probe_spin, (-1,)):\n"
            "    threading.Thread(target=f, args=a, daemon=True).start()\n"
            "w.churn()"
        )
        self.assertEqual(self.run_script(script), 0)

    def run_script(self, script):
        command = [sys.executable, "-B", "-c", "import test_walker as w\n" + script]
        return subprocess.call(command, cwd=os.path.dirname(os.path.abspath(__file__)))


if __name__ == "__main__":
    unittest.main()
