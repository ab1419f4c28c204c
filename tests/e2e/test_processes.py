"""One database for a tree of processes, and one for each rank."""

import os
import shutil
import signal
import sys
import unittest

from harness import APP, GPUPROF, PATIENCE, SOURCE, Capture, Case, steps, unwrapped


def per_process(capture):
    return sorted(capture.column("SELECT count(*) FROM kernels GROUP BY pid"))


class Trees(Case):
    def test_a_shell_wrapper(self):
        script = '"$0" "launch k n=1" sync & "$0" "launch k n=2" sync | cat; wait; exec "$0" "$@"'
        capture = self.profile_command(["sh", "-c", script, APP, "launch k n=3", "sync"])
        self.assertEqual(per_process(capture), [1, 2, 3])
        self.assertEqual(capture.value("SELECT count(*) FROM devices"), 1)

    def test_a_launcher_that_gives_its_workers_ranks(self):
        script = 'for n in 1 2; do RANK=$((n - 1)) "$0" "launch k n=$n" sync & done; wait'
        capture = self.profile_command(["sh", "-c", script, APP])
        counts = capture.rows("SELECT rank, count(*) FROM kernels GROUP BY rank")
        self.assertEqual(counts, [(0, 1), (1, 2)])

    def test_children_forked_before_cuda_starts(self):
        capture = self.profile(
            "repeat n=2; fork; launch k n=2; sync; exit how=_exit; end; end; launch k; sync"
        )
        self.assertEqual(per_process(capture), [1, 2, 2])

    def test_children_forked_inside_a_range_before_cuda_starts(self):
        capture = self.profile("range r; fork; launch k n=2; sync; end; launch k; sync; end")
        self.assertEqual(per_process(capture), [1, 2])

    def test_children_forked_after_cuda_starts_write_nothing_twice(self):
        capture = self.profile(
            "launch k n=5; fork; range r; end; end; fork; exit how=_exit; end; system true;"
            "fork; exec; launch k n=2; sync; end; launch k n=5; sync"
        )
        self.assertEqual(per_process(capture), [2, 10])

    def test_forks_while_threads_launch(self):
        capture = self.profile(
            "sync; threads n=3 detach=1; repeat n=3000; range r; launch k us=1; end;"
            "end; sync; end;"
            "repeat n=30; fork; range child; end; exit how=_exit; end; end; join"
        )
        self.assertEqual(capture.launches, {"k": 9000})

    def test_a_child_that_never_uses_cuda_does_not_hold_up_the_report(self):
        script = "launch k; sync; fork detach=1; repeat; sleep; end; end"
        process = self.start([*self.launcher(), APP, *steps(script)])
        try:
            process.wait(PATIENCE)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
        self.assertEqual(self.captured(self.finish(process)).launches, {"k": 1})

    def test_one_killed_child_makes_the_capture_incomplete(self):
        script = '"$0" "launch k" "exit how=signal status=9"; "$0" "launch whole" sync'
        capture = self.profile_command(["sh", "-c", script, APP], complete=0)
        self.assertEqual(capture.launches["whole"], 1)

    def test_multiprocessing(self):
        for method in "fork", "spawn", "forkserver":
            with self.subTest(method):
                program = [sys.executable, "-B", SOURCE / "programs/workers.py", method]
                self.assertEqual(per_process(self.profile_command(program)), [1, 2, 3])


class PythonSites(Case):
    def test_the_site_is_the_users_line_and_packages_are_only_on_the_stack(self):
        source = SOURCE / "programs/train.py"
        packages = self.work / "lib/python3/site-packages"
        shutil.copytree(SOURCE / "programs/framework", packages / "torch")
        shutil.copy(SOURCE / "programs/driver.py", packages)
        shutil.copy(source, self.work)
        capture = self.profile_command([sys.executable, "-B", "train.py"], PYTHONPATH=packages)
        self.assertEqual(capture.launches, {"forward": 3, "backward": 3, "loader": 1})
        sites = capture.by_kernel("SELECT DISTINCT name, site FROM kernels")
        for name, site in sites.items():
            self.assert_site(site, name, source)
        functions = capture.column(
            """SELECT DISTINCT function FROM kernels JOIN stack_frames USING (stack_id)
               JOIN frames f ON f.id = frame_id WHERE name LIKE 'forward%' ORDER BY depth"""
        )
        self.assertIn("launch linear step <module>", " ".join(functions))
        self.assertNotRegex(" ".join(functions), "_PyEval")


@unittest.skipUnless(shutil.which("mpirun"), "mpirun is not installed")
class Ranks(Case):
    def test_mpirun_and_merge(self):
        script = 'exec "$0" "launch k n=$((OMPI_COMM_WORLD_RANK + PMI_RANK + 1))" sync'
        process = self.call(
            *["mpirun", "-n", 4],
            *self.launcher("--counters", "auto", output="rank%r.db"),
            *["sh", "-c", script, APP],
            OMPI_ALLOW_RUN_AS_ROOT=1,
            OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1,
            OMPI_MCA_rmaps_base_oversubscribe=1,
            PRTE_MCA_rmaps_default_mapping_policy=":oversubscribe",
        )
        self.assertEqual(process.returncode, 0, process.stderr)
        names = [f"rank{rank}.db" for rank in range(4)]
        ranks = [Capture(self.work / name) for name in names]
        self.assertEqual([rank.launches for rank in ranks], [{"k": n + 1} for n in range(4)])
        self.assertNotIn("another program holds", unwrapped(process.stderr))
        self.assertTrue(any(rank.rows("SELECT * FROM measurements") for rank in ranks))

        merged = self.captured(self.call(GPUPROF, "merge", "-o", "app.db", *names))
        counts = merged.rows("SELECT rank, count(site) FROM kernels GROUP BY rank")
        self.assertEqual(counts, [(n, n + 1) for n in range(4)])
        for number, rank in enumerate(ranks):
            first = "SELECT min(start_ns) FROM kernels WHERE rank = ?"
            alone, together = [
                c.fact("start_unix_ns") + c.value(first, number) for c in (rank, merged)
            ]
            self.assertAlmostEqual(alone, together, delta=1e6)


class Slurm(Case):
    def test_the_rank_names_the_file(self):
        self.call(*self.launcher(output="r%r.db"), APP, *steps("launch k; sync"), SLURM_PROCID=5)
        self.assertEqual(Capture(self.work / "r5.db").column("SELECT rank FROM kernels"), [5])


class KilledWorkers(Case):
    def test_one_holds_its_memory_until_it_dies_and_no_longer(self):
        capture = self.profile(
            """fork detach=1; alloc a bytes=9000; sleep ms=1500; exit how=signal status=15; end;
               sleep ms=700; fork; alloc b bytes=500; free b; end;
               sleep ms=2000; fork; alloc c bytes=700; free c; end""",
            complete=0,
        )
        self.assertEqual(capture.value("SELECT max(peak_bytes) FROM memory_spaces"), 9500)
        report = self.call(GPUPROF, "report", "app.db", "-s", "memory", "-f", "csv")
        self.assertRegex(report.stdout, r"\nleaked_bytes,,.*may have been freed")


class Churn(Case):
    def test_ranks_on_their_own_gpus_each_show_theirs(self):
        rank = "fork; device {}; repeat n=10; alloc a; launch k; sync; free a; end; end".format
        self.profile(f"{rank(0)}; {rank(1)}", DOUBLE_DEVICES=2)
        table = self.call(GPUPROF, "report", "app.db", "-s", "memory", "--table", "churn").stdout
        self.assertEqual(len(table.splitlines()), 3, table)

    def test_one_allocation_in_each_of_many_processes_is_none(self):
        self.profile("repeat n=10; fork; alloc a; launch k; sync; free a; end; end")
        report = self.call(GPUPROF, "report", "app.db", "-s", "memory").stdout
        self.assertIn("At the peak", report)
        self.assertNotIn("again and again", report)
