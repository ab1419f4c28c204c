"""Which launches are counted: safety first, then the budget, then coverage."""

from itertools import pairwise

from harness import APP, GPUPROF, Case

# What the double's kernels do in each nanosecond.
DRAM_READ_BYTES, FP32_FLOPS, TENSOR_OPS = 1000, 1000, 9000


def loop(body, times=150):
    """A training loop: it gives the profiler the time to see each launch end."""
    return f"repeat n={times}; {body}; sync; sleep ms=3; end;"


class Counted(Case):
    counters = "auto"

    def metric(self, capture, metric):
        return capture.by_kernel(
            f"SELECT name, value FROM kernel_metrics WHERE metric = '{metric}'"
        )

    def measured(self, capture):
        return set(self.metric(capture, "dram_read_bytes"))

    def reasons(self, capture):
        return capture.by_kernel(
            "SELECT name, skip_reason FROM shapes JOIN functions f ON f.id = function_id"
        )

    def ordinals(self, capture):
        rows = capture.rows(
            """SELECT name, ordinals FROM measurements JOIN shapes s ON s.id = shape_id
               JOIN functions f ON f.id = function_id"""
        )
        return sorted((name, [int(n) for n in text.split(",")]) for name, text in rows)

    def assert_true_values(self, capture, **durations_us):
        for metric, per_ns in ("dram_read_bytes", DRAM_READ_BYTES), ("flops_fp32", FP32_FLOPS):
            values = self.metric(capture, metric)
            for name, us in durations_us.items():
                self.assertAlmostEqual(values.get(name, 0) / (us * 1000 * per_ns), 1, 2, metric)


class Coverage(Counted):
    def test_kernels_launched_once_get_everything(self):
        capture = self.profile("alloc a; launch add data=a us=30; launch gemm us=50; sync; print a")
        self.assertEqual((capture.out, capture.launches), ("a 1 0\n", {"add": 1, "gemm": 1}))
        self.assert_true_values(capture, add=30, gemm=50)
        self.assertEqual(
            self.metric(capture, "flops_tensor"), {"add": 0, "gemm": 50e3 * TENSOR_OPS}
        )
        self.assertEqual(self.metric(capture, "achieved_occupancy_pct"), {"add": 75, "gemm": 75})
        self.assertAlmostEqual(self.metric(capture, "load_sectors_per_request")["add"], 8)
        self.assertEqual(self.reasons(capture), {"add": None, "gemm": None})

    def test_a_counted_launch_has_its_row_its_site_and_its_true_duration(self):
        capture = self.profile("launch k us=30; sync", DOUBLE_PASS_US=20_000)
        ((duration, counted, site),) = capture.rows(
            "SELECT duration_ns, counted, site FROM kernels"
        )
        self.assertEqual((duration, counted, capture.fact("lost_records")), (30_000, 1, 0))
        self.assert_site(site, "plain")
        own = capture.value("SELECT sum(duration_ns) FROM spans WHERE kind = 'profiler_counting'")
        call = capture.value("SELECT duration_ns FROM api_calls WHERE api_class = 'launch'")
        self.assertGreater(own, 60e6)
        self.assertLess(call, own / 2)

    def test_other_launches_run_untouched(self):
        capture = self.profile(loop("launch k; launch k grid=9"))
        self.assertEqual(capture.launches, {"k": 300})
        self.assertEqual(len(self.ordinals(capture)), 2)
        self.assertLessEqual(capture.value("SELECT sum(counted) FROM kernels"), 30)
        self.assertEqual(capture.column("SELECT DISTINCT duration_ns FROM kernels"), [20_000])

    def test_each_clearly_different_duration_of_a_shape(self):
        capture = self.profile(loop("launch k us=20; launch k us=21; launch k us=400", 250))
        rows = capture.rows(
            """SELECT duration_ns, value / duration_ns FROM kernel_metrics
               JOIN kernels k ON k.id = kernel_id WHERE metric = 'dram_read_bytes' ORDER BY 1"""
        )
        self.assertEqual([duration // 10_000 for duration, _ in rows], [2, 40])
        for _, per_ns in rows:
            self.assertAlmostEqual(per_ns / DRAM_READ_BYTES, 1, delta=0.06)

    def counted_us(self, script, *options):
        """The durations that have a measurement, in a program that forbids replay."""
        capture = self.profile(f"alloc p kind=pinned; {script}", *options)
        self.reason = self.reasons(capture)["k"]
        return capture.column("SELECT duration_ns / 1000 FROM measurements ORDER BY 1")

    def test_a_gpu_that_lowers_its_clock_is_not_counted_again(self):
        script = "".join(loop(f"launch k us={us}", 40) for us in (1000, 1130, 1270, 1420))
        self.assertEqual(self.counted_us(script), [1000])
        self.assertIn("throttled", self.reason)
        self.assertEqual(self.counted_us(script, "--counters", "all"), [1000, 1270])

    def test_a_try_shows_that_a_sudden_slowing_is_the_clock(self):
        step = "launch a us=400; launch b us=100; launch b us=600"
        for hazard in "alloc p kind=pinned;", "":
            capture = self.profile(hazard + loop(step, 400), DOUBLE_THROTTLE_AFTER=150)
            late = capture.column("SELECT id FROM kernels WHERE counted AND id > 150 ORDER BY id")
            tries = 1 + sum(after - before > 20 for before, after in pairwise(late))
            self.assertLessEqual(tries, 2)  # The first can come too soon to tell.
            self.assertEqual(len(self.ordinals(capture)), 3)
            for reason in self.reasons(capture).values():
                self.assertRegex(reason or "throttled", "throttled")

    def test_durations_that_take_turns_are_no_falling_clock(self):
        step = "".join(f"launch k us={us};" for us in (1000, 1130, 1280, 1450))
        self.assertGreaterEqual(self.counted_us(loop(step, 60))[-1], 1280)
        self.assertIsNone(self.reason)

    def test_a_loop_after_another_is_not_kept_waiting_for_it(self):
        def phase(name, kernels, rounds):
            return loop("".join(f"launch {name}{i} us=300;" for i in range(kernels)), rounds)

        for setup, main, rounds in (4, 1, 20), (30, 1, 150), (30, 6, 25):
            script = phase("setup", setup, 4) + phase("main", main, rounds)
            reasons = self.reasons(self.profile(f"alloc p kind=pinned; {script}"))
            self.assertEqual([reasons[f"main{i}"] for i in range(main)], [None] * main)

    def test_a_jump_in_duration_or_growth_beyond_any_clock_is_counted_again(self):
        for steps in (1000, 1300), (1000, 1130, 1270, 1420, 1600):
            phases = (loop(f"launch k us={us}", 60) for us in steps)
            self.assertEqual(self.counted_us("".join(phases)), [1000, steps[-1]])

    def test_early_misses_do_not_leave_a_duration_with_the_counters_of_another(self):
        step = "".join(f"launch k us={us};" for us in (670, 180, 520, 670, 180))
        self.assertEqual(self.counted_us(loop(step, 60)), [180, 520, 670])

    def test_short_launches_of_one_duration_need_not_all_agree_with_the_first(self):
        launches = "".join(f"launch k us={us};" for us in (14, 15, 12, 12, 12, 12, 12))
        capture = self.profile(f"alloc p kind=pinned; {launches} sync")
        self.assertEqual(self.reasons(capture), {"k": None})

    def test_after_a_cycle_that_took_a_layer_for_the_loop_the_next_waits_for_the_loop(self):
        def layers(name, kernels, count):
            body = "".join(f"launch {name}{i} us=30;" for i in range(kernels))
            return f"repeat n={count}; {body} end;"

        step = layers("forward", 12, 4) + layers("backward", 14, 4) + layers("update", 8, 1)
        capture = self.profile("alloc p kind=pinned;" + loop(step, 30))
        self.assertEqual(set(self.reasons(capture).values()), {None})
        passes = capture.column(
            "SELECT sum(counted) FROM kernels WHERE name LIKE 'backward%' GROUP BY name"
        )
        self.assertEqual(set(passes), {4})

    def test_each_device_and_each_context(self):
        capture = self.profile(
            "launch a; sync; device 1; launch b; sync; reset; launch c; sync", DOUBLE_DEVICES=2
        )
        self.assertEqual(self.measured(capture), {"a", "b", "c"})

    def test_counting_goes_on_after_a_failed_exec(self):
        self.assertEqual(
            self.measured(self.profile("alloc a; exec how=fail; launch k; sync")), {"k"}
        )

    def hardware_after(self, script, *options):
        probe = self.work / "probe"
        probe.write_text('flock -n "$DOUBLE_STATE/counters0" echo free || echo held')
        probe.chmod(0o700)
        return self.profile(f"{script}; sync; system ./probe", *options).out.strip()

    def test_a_loop_that_needs_no_more_counting_frees_the_hardware(self):
        for launches, state in (500, "held"), (1500, "free"):
            self.assertEqual(self.hardware_after(f"launch k us=1 n={launches}"), state)

    def test_launches_that_cannot_be_counted_free_the_hardware(self):
        graph = "stream s; capture g on=s; launch node on=s; end;"
        self.assertEqual(self.hardware_after(f"launch k; {graph} replay g on=s"), "free")
        window = "profile; launch k; end; launch k"
        self.assertEqual(self.hardware_after(window, "--profiler-api"), "free")
        cycle = f"alloc p kind=pinned; {graph} {loop('launch k', 4)} replay g on=s;"
        for pause_ms, state in (0, "held"), (1100, "free"):
            script = f"{cycle} sleep ms={pause_ms}; replay g on=s"
            self.assertEqual(self.hardware_after(script), state)

    def test_freeing_the_hardware_never_holds_up_a_graph(self):
        capture = self.profile(
            "launch k; sync; stream s; stream t; alloc f; capture g on=s; launch add data=f on=s;"
            "end; launch wait data=f on=t; replay g on=s; sync; print f",
            *("--counters", "all", "--kernel", "^k"),
        )
        self.assertEqual(capture.out, "f 0 0\n")

    def test_a_cycle_outlasts_long_stretches_of_graphs(self):
        step = "launch k us=200 on=s; replay g on=s; sync"
        capture = self.profile(
            "alloc p kind=pinned; stream s; capture g on=s; launch node on=s; end;"
            f"repeat n=7; {step}; sleep ms=1050; replay g on=s; end; {loop(step, 12)}"
        )
        self.assert_true_values(capture, k=200)

    def test_cupti_12_goes_on_tracing_after_it_has_counted(self):
        script = loop("launch a; launch b")
        capture = self.profile(script, DOUBLE_CUPTI_VERSION=24)
        self.assertEqual(capture.launches, {"a": 150, "b": 150})
        self.assertEqual(capture.fact("lost_records"), 0)
        self.assertIn("does not replay", capture.notices)
        self.assert_true_values(capture, a=20, b=20)

    def test_a_replayed_launch_has_the_shape_of_a_traced_one(self):
        script = "launch a how=cluster n=2; launch b cache=2 n=2; launch c shared=512 n=2; sync"
        sql = """SELECT name, cluster_x, registers, dynamic_shared_bytes, carveout_pct, cache_config,
                   shared_config_bytes, max_active_clusters
                 FROM shapes JOIN functions f ON f.id = function_id ORDER BY name"""
        traced = self.profile(script, "--counters", "off").rows(sql)
        capture = self.profile(script)
        self.assertEqual(self.measured(capture), {"a", "b", "c"})
        self.assertEqual(capture.rows(sql), traced)
        alone = self.profile("launch a how=cluster; sync")
        self.assertEqual(alone.rows(sql), [(*traced[0][:6], None, traced[0][7])])

    def test_a_cupti_that_does_not_replay_still_counts_a_loop(self):
        capture = self.profile(loop("launch a; launch b; launch c"), DOUBLE_NO_REPLAY=1)
        self.assert_true_values(capture, a=20, b=20, c=20)
        self.assertIn("does not replay", capture.notices)

    def test_a_replay_that_stops_short_gives_no_false_time(self):
        capture = self.profile("launch a; sync", DOUBLE_SHORT_REPLAY=1)
        self.assertIn("left out some passes", capture.notices)
        self.assertEqual(capture.rows("SELECT duration_ns FROM kernels"), [(None,)])
        self.assertEqual(capture.fact("zero_time_records"), 1)
        capture = self.profile(loop("launch a; launch b"), DOUBLE_SHORT_REPLAY=1)
        self.assert_true_values(capture, a=20, b=20)

    def test_a_skipped_launch_shows_that_replay_would_overrun_the_budget(self):
        capture = self.profile("launch k us=250000; sync;" * 2, "--launch-skip", "1")
        self.assertIn("budget", self.reasons(capture)["k"])

    def test_every_launch_variant(self):
        hows = ["ex", "cluster", "cooperative", "per_thread"]
        capture = self.profile(loop(";".join(f"launch k_{how} how={how}" for how in hows)))
        self.assert_true_values(capture, **{f"k_{how}": 20 for how in hows})

    def test_an_ending_in_the_middle_of_counting_loses_no_launch(self):
        for times, how in (20, "exit"), (40, "_exit"), (50, "exit"):
            capture = self.profile(
                "atexit; launch late; sync; end; alloc p kind=pinned;"
                f"{loop('launch k', times)} exit how={how}"
            )
            self.assertEqual(capture.launches["k"], times)


class Safety(Counted):
    def test_two_kernels_that_wait_for_each_other_still_meet(self):
        meeting = "launch wait data=a on=s; launch add data=a on=t"
        capture = self.profile(f"alloc a; stream s; stream t; {loop(meeting)} print a")
        self.assertEqual((capture.out, capture.launches), ("a 0 0\n", {"wait": 150, "add": 150}))

    def test_so_do_one_on_the_default_stream_and_one_on_a_stream_that_runs_beside_it(self):
        meeting = "launch wait data=a; launch add data=a on=s"
        self.assertEqual(self.profile(f"alloc a; stream s; {loop(meeting)} print a").out, "a 0 0\n")

    def test_so_do_two_whose_streams_are_created_in_turn(self):
        capture = self.profile(
            "alloc a; stream s blocking=1; launch wait data=a on=s;"
            "stream t blocking=1; launch add data=a on=t; sync; print a"
        )
        self.assertEqual(capture.out, "a 0 0\n")

    def test_so_do_one_on_the_only_created_stream_and_one_on_a_threads_default(self):
        capture = self.profile(
            "alloc a; stream s blocking=1; launch k how=per_thread; sync;"
            "launch wait data=a on=s; launch add data=a how=per_thread; sync; print a"
        )
        self.assertEqual(capture.out, "a 0 0\n")

    def test_so_does_a_first_launch_that_polls_for_a_stream_yet_to_be_created(self):
        script = "alloc a; launch wait_polling data=a; stream s; launch add data=a on=s; sync"
        capture = self.profile(f"{script}; print a")
        self.assertEqual(capture.out, "a 0 0\n")

    def test_a_kernel_that_polls_gets_every_counter_that_needs_no_blocking(self):
        for hazard in "", "stream s;":
            capture = self.profile(hazard + loop("launch polling; launch k"))
            self.assertEqual(self.measured(capture), {"polling", "k"})
            self.assertEqual(set(self.metric(capture, "flops_fp32")), {"k"})
            self.assertIn("can wait", self.reasons(capture)["polling"])
            self.assertLess(capture.value("SELECT sum(counted) FROM kernels"), 30)
        capture = self.profile("launch polling; sync", "--counters", "all")
        self.assert_true_values(capture, polling=20)

    def test_grid_barriers_and_libraries_poll_only_for_themselves(self):
        capture = self.profile(
            "launch grid_barrier how=cooperative; launch own_barrier;"
            "launch polling how=cooperative; launch _ZN3cub7pollingEPi;"
            "launch sgemm_largek_lds64_polling; sync"
        )
        self.assertEqual(
            self.measured(capture), {"grid_barrier", "cub::polling", "sgemm_largek_lds64_polling"}
        )

    def test_so_do_a_kernel_and_the_host(self):
        for kind in "pinned", "registered", "managed", "pageable":
            with self.subTest(kind):
                meeting = "launch wait data=a us=1; sleep; post a"
                capture = self.profile(f"alloc a kind={kind}; {loop(meeting, 100)} print a")
                self.assertEqual(capture.out, "a 0 0\n")

    def test_one_is_added_once_in_memory_that_replay_cannot_restore(self):
        for kind in "pinned", "managed", "ipc":
            with self.subTest(kind):
                capture = self.profile(f"alloc a kind={kind}; {loop('launch add data=a')} print a")
                self.assertEqual((capture.out, capture.launches), ("a 150 0\n", {"add": 150}))
                self.assert_true_values(capture, add=20)
                self.assertNotIn(0, self.ordinals(capture)[0][1])

    def test_peer_memory_forbids_counting_a_first_launch(self):
        capture = self.profile(
            "device 1; alloc far; device 0; peer far; launch add data=far; sync", DOUBLE_DEVICES=2
        )
        self.assertEqual(self.measured(capture), set())
        self.assertTrue(self.reasons(capture)["add"])

    def test_freeing_the_hazard_lifts_the_caution(self):
        capture = self.profile("alloc p kind=pinned; free p; launch k; sync")
        self.assertEqual(self.measured(capture), {"k"})

    def test_page_faults_are_not_distorted(self):
        capture = self.profile("alloc m kind=managed;" + loop("touch m; launch k data=m", 100))
        moves = capture.rows("SELECT direction, count(*) FROM migrations GROUP BY direction")
        self.assertEqual(moves, [("DtoH", 99), ("HtoD", 100)])

    def test_communication_kernels_and_graphs_are_skipped_with_their_reasons(self):
        capture = self.profile(
            "launch ncclDevKernel_AllReduce; stream s; capture g on=s; launch node on=s; end;"
            + loop("launch ncclDevKernel_AllReduce; replay g on=s")
        )
        reasons = self.reasons(capture)
        self.assertEqual(self.measured(capture), set())
        self.assertIn("communication", reasons["ncclDevKernel_AllReduce"])
        self.assertIn("graph", reasons["node"])

    def test_stream_capture_is_never_disturbed(self):
        body = "launch k on=s; capture g on=s; launch k on=s; launch other on=t; end; replay g on=s"
        capture = self.profile(f"stream s; stream t; {loop(body)}")
        self.assertEqual(capture.launches, {"k": 300, "other": 150})

    def test_another_threads_kernel_is_never_taken_for_the_counted_one(self):
        capture = self.profile(
            "alloc p kind=pinned; stream s;"
            f"threads detach=1; {loop('launch add data=p on=s us=70', 200)} end;"
            f"{loop('launch k us=20', 200)} join; print p"
        )
        self.assertEqual((capture.out, capture.launches), ("p 200 0\n", {"add": 200, "k": 200}))
        truth = {"add": 70_000 * DRAM_READ_BYTES, "k": 20_000 * DRAM_READ_BYTES}
        for name, value in self.metric(capture, "dram_read_bytes").items():
            self.assertAlmostEqual(value / truth[name], 1, 2)

    def test_all_lifts_the_caution(self):
        capture = self.profile(
            "alloc p kind=pinned; stream s; launch k on=s; sync", "--counters", "all"
        )
        self.assert_true_values(capture, k=20)


class Budget(Counted):
    kernels = "".join(f"launch k{i};" for i in range(12)) + "sync"

    def test_first_launches_stop_at_the_budget(self):
        capture = self.profile(self.kernels, "--counter-budget", "0.5", DOUBLE_PASS_US=50_000)
        skipped = {name for name, reason in self.reasons(capture).items() if reason}
        self.assertLessEqual(len(self.measured(capture)), 4)
        self.assertEqual(len(self.measured(capture) | skipped), 12)

    def test_none_of_it_counts_nothing(self):
        capture = self.profile("launch k; sync", "--counter-budget", "0")
        self.assertEqual(self.measured(capture), set())
        self.assertIn("budget", self.reasons(capture)["k"])

    def test_after_the_first_second_it_goes_to_the_heaviest(self):
        light = "".join(f"launch light{i} us=1;" for i in range(40))
        capture = self.profile(
            loop(f"{light} launch heavy us=900", 200),
            "--counter-budget",
            "3",
            DOUBLE_PASS_US=25_000,
        )
        self.assertIn("heavy", self.measured(capture))

    def test_a_cycle_finishes_its_light_kernels_with_the_end_of_the_budget(self):
        script = "alloc p kind=pinned;" + loop("launch heavy us=2000; launch light us=2", 60)
        capture = self.profile(script, "--counter-budget", "3", DOUBLE_PASS_US=560_000)
        self.assertEqual(set(self.metric(capture, "flops_fp32")), {"heavy", "light"})

    def test_light_kernels_leave_enough_for_heavy_ones_that_come_after_them(self):
        body = "".join(
            f"launch heavy{h} us=1000;" + "".join(f"launch light{h}_{i} us=2;" for i in range(10))
            for h in range(4)
        )
        script = "alloc p kind=pinned;" + loop(body, 60)
        capture = self.profile(script, "--counter-budget", "1.8", DOUBLE_PASS_US=50_000)
        patched = set(self.metric(capture, "flops_fp32"))
        self.assertLessEqual({f"heavy{h}" for h in range(4)}, patched)
        self.assertLess(len(patched), 44)


class Choice(Counted):
    def test_off(self):
        capture = self.profile("launch k; sync", "--counters", "off")
        self.assertEqual(capture.rows("SELECT counted FROM kernels"), [(0,)])
        self.assertIn("off", self.reasons(capture)["k"])

    def test_kernel_matches_the_demangled_name(self):
        capture = self.profile("launch one; launch two; launch tw; sync", "--kernel", r"^two\(int")
        self.assertEqual(self.measured(capture), {"two"})
        self.assertIn("--kernel", self.reasons(capture)["one"])

    def test_range(self):
        script = (
            "launch before; range step; range inner; launch inside; end; end; launch after; sync"
        )
        self.assertEqual(self.measured(self.profile(script, "--range", "step")), {"inside"})

    def test_launch_skip(self):
        capture = self.profile("launch k n=5; launch few n=3; sync", "--launch-skip", "3")
        self.assertEqual(self.ordinals(capture), [("k(int*)", [3])])

    def test_only_inside_the_window(self):
        capture = self.profile("launch a; profile; launch b; sync; end", "--profiler-api")
        self.assertEqual((self.measured(capture), capture.launches), ({"b"}, {"b": 1}))

    def test_like_counts_the_launches_that_the_baseline_counted(self):
        script = "launch first n=3; alloc p kind=pinned;" + loop("launch a; launch b us=50")
        base = self.ordinals(self.profile(script, "--launch-skip", "2", "--kernel", "first|b"))
        self.assertEqual([name for name, _ in base], ["b(int*)", "first(int*)"])
        self.assertEqual(self.call(GPUPROF, "baseline", "app.db", "-o", "base.json").returncode, 0)
        hurried = script.replace("sleep ms=3;", "")
        self.assertEqual(self.ordinals(self.profile(hurried, "--like", "base.json")), base)

    def test_like_finds_kernels_whose_names_changed_with_the_build(self):
        def script(*names):
            return loop("; ".join(f"launch {name} us=50" for name in names))

        private = "_ZN20_GLOBAL__N__{}1fILi{}EEEvPi".format
        before = private("53e27bd2", 1), private("53e27bd2", 2), "_Z1kPi", "_Z1gILi16EEvPi"
        after = private("3d5b1eff", 1), private("3d5b1eff", 2), "_Z1kPii", "_Z1gILi32EEvPi"
        chosen = "--launch-skip", "2", "--kernel", "f<2>|^k|g<"
        base = self.ordinals(self.profile(script(*before), *chosen))
        self.assertEqual(self.call(GPUPROF, "baseline", "app.db", "-o", "base.json").returncode, 0)
        new = self.ordinals(self.profile(script(*after), "--like", "base.json"))
        self.assertEqual(len(base), 3)
        self.assertEqual([ordinals for _, ordinals in new], [ordinals for _, ordinals in base])
        gate = self.call(GPUPROF, "gate", "app.db", "--baseline", "base.json")
        self.assertNotIn("cannot be judged", gate.stdout)
        self.assertIn("0 not judged", gate.stdout)
        more = self.profile(script(*after, "_Z1gILi64EEvPi"), "--like", "base.json")
        self.assertEqual(len(self.ordinals(more)), 3)


class Unavailable(Counted):
    def test_it_traces_as_usual_and_says_once_what_to_do(self):
        for error, fix in (35, "NVreg_RestrictProfilingToAdminUsers"), (26, "dcgmi"):
            with self.subTest(fix):
                script = '"$0" "launch a" "launch b" sync; "$0" "launch a" sync'
                capture = self.profile_command(
                    ["sh", "-c", script, APP], DOUBLE_COUNTER_ERROR=error
                )
                self.assertEqual(capture.launches, {"a": 2, "b": 1})
                self.assertEqual(capture.err.count(fix), 1, capture.err)
                occupancy = self.metric(capture, "theoretical_occupancy_pct")
                self.assertEqual(occupancy, {"a": 100, "b": 100})
                self.assertIn("unavailable", self.reasons(capture)["a"])

    def test_failures_give_no_wrong_value_and_lose_no_row(self):
        capture = self.profile(
            "launch a us=10; launch b us=20; launch c us=30; sync",
            DOUBLE_FAIL_STOP_EVERY=2,
            complete=None,
        )
        self.assertEqual(capture.launches, {"a": 1, "b": 1, "c": 1})
        values, reasons = self.metric(capture, "dram_read_bytes"), self.reasons(capture)
        for name, us in ("a", 10), ("b", 20), ("c", 30):
            self.assertTrue(values.get(name) == us * 1000 * DRAM_READ_BYTES or reasons[name])


class Ranges(Counted):
    def own_and_raw_ms(self, script):
        capture = self.profile(script, DOUBLE_PASS_US=20_000)
        return capture.rows(
            """SELECT host_ns / 1e6, (SELECT sum(duration_ns) / 1e6 FROM ranges)
               FROM range_name_totals"""
        )[0]

    def test_one_that_waits_keeps_its_work_and_loses_the_counting(self):
        own, raw = self.own_and_raw_ms(
            "alloc a; range step; launch k us=3000 n=30; sync; sleep ms=90; launch j; end; sync"
        )
        self.assertTrue(170 < own < raw - 60, (own, raw))

    def test_another_thread_s_counting_is_not_taken_off(self):
        own, _ = self.own_and_raw_ms(
            """alloc a; threads n=1 detach=1; alloc z; range loader; alloc y; sleep ms=200; end;
               end; sleep ms=20; launch k us=3000 n=30; sync; join"""
        )
        self.assertGreaterEqual(own, 199)
