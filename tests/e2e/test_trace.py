"""What is recorded of a program's GPU work."""

import json
import sqlite3
from contextlib import closing

from harness import APP, GPUPROF, Case


class Launches(Case):
    def test_each_variant_has_its_row_and_its_line(self):
        hows = {"plain", "ex", "cooperative", "per_thread", "inlined"}
        capture = self.profile("".join(f"launch k_{how} how={how} n=3;" for how in hows) + "sync")
        self.assertEqual(capture.launches, {f"k_{how}": 3 for how in hows})
        sites = capture.by_kernel("SELECT DISTINCT name, site FROM kernels")
        for how in hows:
            self.assert_site(sites[f"k_{how}"], how)
        self.assertRegex(sites["k_inlined"], "^launch_inlined at ")

    def test_a_launch_after_a_graph_keeps_its_shape(self):
        capture = self.profile(
            "launch k cache=2; stream s; capture g on=s; launch node on=s; end; replay g on=s;"
            "launch k cache=2; launch late cache=1; sync"
        )
        sql = "SELECT cache_config, shared_config_bytes FROM shapes ORDER BY 1"
        self.assertEqual(capture.rows(sql), [(0, 32768), (1, None), (2, 32768)])

    def test_configuration_and_times(self):
        capture = self.profile("launch k grid=6 block=96 shared=512 us=300 how=cluster; sync")
        columns = "grid_x, grid_y, block_x, block_z, registers, shared_bytes, duration_ns, graph_id"
        self.assertEqual(
            capture.rows(f"SELECT {columns} FROM kernels"), [(6, 1, 96, 1, 32, 512, 300_000, None)]
        )
        self.assertEqual(capture.value("SELECT cluster_x FROM shapes"), 2)
        start = capture.value("SELECT start_ns FROM kernels")
        calls = "SELECT start_ns, start_ns + duration_ns FROM api_calls WHERE api_class = ?"
        (launch,), (sync,) = capture.rows(calls, "launch"), capture.rows(calls, "sync")
        self.assertTrue(0 < launch[0] <= start < start + 300_000 <= sync[1] + 5000)
        self.assertLessEqual(sync[1], capture.fact("wall_ns"))

    def test_stack_has_the_callers_and_no_frame_of_the_tools(self):
        capture = self.profile("launch k how=inlined; sync")
        functions = capture.column(
            """SELECT function FROM kernels JOIN stack_frames USING (stack_id)
               JOIN frames f ON f.id = frame_id ORDER BY depth"""
        )
        expected = ["launch_inlined", "launch_once", "launch", "walk", "run_steps", "main"]
        self.assertEqual(functions[:6], expected)

    def test_a_failed_launch_has_a_call_and_no_kernel(self):
        capture = self.profile("launch bad block=2048 result=1; launch good; sync")
        self.assertEqual(capture.launches, {"good": 1})
        results = capture.column("SELECT result FROM api_calls WHERE api_class = 'launch'")
        self.assertCountEqual(results, [0, 1])

    def test_getters_are_left_out(self):
        names = self.profile("alloc a; sync").column("SELECT name FROM api_calls")
        self.assertIn("cuMemAlloc", names)
        self.assertNotIn("cuCtxGetCurrent", names)

    def test_many_threads(self):
        capture = self.profile("threads n=8; launch k how=per_thread n=3000 us=1; sync; end")
        per_stream = capture.column("SELECT count(site) FROM kernels GROUP BY stream")
        per_thread = capture.column(
            "SELECT count(*) FROM api_calls WHERE api_class = 'launch' GROUP BY tid"
        )
        self.assertEqual((per_stream, per_thread), ([3000] * 8, [3000] * 8))
        self.assertEqual(set(capture.column("SELECT name FROM threads")) - {"app"}, {"worker"})

    def test_threads_that_follow_each_other_keep_their_own_calls(self):
        turns = "".join(
            f"threads; launch k_{how} how={how} n=5; end;" for how in ("plain", "plain", "ex")
        )
        capture = self.profile(f"repeat n=4; {turns} end; sync")
        rows = capture.rows(
            """SELECT count(*), count(DISTINCT site), site FROM api_calls
               WHERE api_class = 'launch' GROUP BY tid ORDER BY min(start_ns)"""
        )
        self.assertEqual([row[:2] for row in rows], [(5, 1)] * 12)
        for row, how in zip(rows, ["plain", "plain", "ex"] * 4):
            self.assert_site(row[2], how)

    def test_a_library_at_the_address_of_an_unloaded_one_has_its_own_frames(self):
        turns = "".join(f"plugin plugin_{x}; launch {x} n=5; end;" for x in "ab")
        rows = self.profile(f"launch first; {turns} sync").rows(
            """SELECT name, function, count(*) FROM kernels JOIN stack_frames USING (stack_id)
               JOIN frames f ON f.id = frame_id WHERE function GLOB '*plugin*' GROUP BY 1, 2"""
        )
        frames = [(x, function) for x in "ab" for function in (f"plugin_{x}", "through_plugin")]
        self.assertEqual(rows, [(f"{x}(int*)", function, 5) for x, function in frames])

    def test_graph_nodes_one_by_one(self):
        capture = self.profile(
            "stream s; alloc a; alloc b; capture g on=s; launch add data=a on=s; copy b a on=s;"
            "launch k on=s; end; replay g on=s n=7; sync; print b"
        )
        self.assertEqual((capture.out, capture.launches), ("b 7 0\n", {"add": 7, "k": 7}))
        for view, count in ("kernels", 14), ("memcpys", 7):
            (row,) = capture.rows(f"SELECT count(graph_id), site FROM {view} GROUP BY site")
            self.assertEqual(row[0], count)
            self.assert_site(row[1], "graph")

    def test_correlation_ids_wrap(self):
        capture = self.profile(
            "repeat n=200; launch a; launch b how=ex; end; sync",
            DOUBLE_FIRST_CORRELATION=2**32 - 200,
        )
        rows = capture.rows("SELECT count(*), site FROM kernels GROUP BY name, site ORDER BY name")
        self.assertEqual([count for count, _ in rows], [200, 200])
        self.assert_site(rows[0][1], "plain")
        self.assert_site(rows[1][1], "ex")

    def test_a_long_kernel_among_short_ones(self):
        capture = self.profile(
            "alloc a; stream s; launch wait data=a on=s; launch k n=5000 us=1; sleep ms=400;"
            "post a; sync"
        )
        self.assertEqual(capture.launches, {"wait": 1, "k": 5000})
        self.assertGreater(capture.value("SELECT max(duration_ns) FROM kernels"), 400e6)
        self.assertEqual(capture.value("SELECT count(site) FROM kernels"), 5001)

    def test_module_loading(self):
        capture = self.profile("launch a n=2; launch b; sync")
        self.assertEqual(capture.value("SELECT count(*) FROM spans WHERE kind = 'module_load'"), 2)

    def test_errno_is_kept(self):
        self.profile("sync; errno; launch k n=20000 us=1; range r; alloc a; end; end; sync")

    def test_the_report_is_made_from_it(self):
        capture = self.profile("launch busy n=5 us=100; sync")
        self.assertIn("busy", capture.err)
        report = self.call(GPUPROF, "report", "app.db", "--format", "json")
        self.assertIn("busy", json.dumps(json.loads(report.stdout)))


class Transfers(Case):
    def test_copies_and_memsets(self):
        capture = self.profile(
            "alloc d; alloc e; alloc h kind=pageable; alloc p kind=pinned;"
            "copy d h how=up bytes=10;"
            "copy p d how=down bytes=20; copy e d bytes=30; copy p h bytes=40; clear d; sync"
        )
        rows = capture.rows("SELECT bytes, direction, pageable, site FROM memcpys ORDER BY bytes")
        self.assertEqual(
            [row[:3] for row in rows],
            [(10, "HtoD", 1), (20, "DtoH", 0), (30, "DtoD", 0), (40, "HtoH", 1)],
        )
        for row, mark in zip(rows, ["up", "down", "async", "async"], strict=True):
            self.assert_site(row[3], mark)
        self.assert_site(capture.value("SELECT site FROM memsets WHERE bytes = 4096"), "memset")

    def test_a_batch(self):
        if self.call(APP, "alloc a", "batch a a").returncode:
            self.skipTest("these CUDA headers have no batched copies")
        capture = self.profile("alloc d; alloc p kind=pinned; batch d p; sync")
        self.assertEqual(capture.rows("SELECT bytes, copies FROM memcpys"), [(600, 3)])

    def test_several_devices_and_a_peer_copy(self):
        capture = self.profile(
            "alloc a; launch k; sync; device 2; alloc b; launch k n=2; copy a b how=peer; sync",
            DOUBLE_DEVICES=3,
        )
        counts = capture.rows("SELECT device, count(*) FROM kernels GROUP BY device")
        self.assertEqual(counts, [(0, 1), (2, 2)])
        self.assertEqual(capture.column("SELECT device FROM allocations ORDER BY alloc_ns"), [0, 2])
        copies = capture.rows("SELECT direction, device, peer_device FROM memcpys")
        self.assertEqual(copies, [("PtoP", 2, 0)])
        device = capture.rows("SELECT name, sm_count FROM devices WHERE id = 2")
        self.assertEqual(device, [("Double 2", 132)])


class Memory(Case):
    def test_every_kind_of_allocation(self):
        kinds = [
            "device",
            "pitched",
            "array",
            "managed",
            "pinned",
            "registered",
            "pooled",
            "virtual",
        ]
        capture = self.profile(
            "".join(f"alloc a kind={k} bytes=8192; free a; alloc {k} kind={k};" for k in kinds)
        )
        rows = capture.rows(
            "SELECT kind, bytes, free_ns > alloc_ns, site FROM allocations ORDER BY alloc_ns"
        )
        for kind, freed, kept in zip(kinds, rows[::2], rows[1::2], strict=True):
            word = kind.replace("pitched", "device")
            self.assertEqual((freed[:3], kept[:3]), ((word, 8192, 1), (word, 4096, None)))
            self.assert_site(freed[3], kind)
        self.assertEqual(capture.value("SELECT max(reserved_bytes) FROM pool_sizes"), 32 << 20)

    def test_a_graph_allocates_and_frees_at_each_launch(self):
        capture = self.profile(
            "stream s; capture g on=s; alloc a kind=pooled bytes=5000 on=s; launch k on=s;"
            "free a on=s; alloc b kind=pooled bytes=3000 on=s; free b on=s; end;"
            "capture unused on=s; alloc c kind=pooled on=s; end;"
            "range step; replay g on=s n=20; sync; end"
        )
        rows = capture.rows("SELECT bytes, count(free_ns), site FROM allocations GROUP BY 1")
        self.assertEqual([row[:2] for row in rows], [(3000, 20), (5000, 20)])
        self.assert_site(rows[0][2], "graph")
        peaks = capture.rows("SELECT peak_bytes, peak_reserved_bytes FROM memory_spaces")
        self.assertEqual(peaks, [(5000, 8000)])
        self.assertEqual(capture.column("SELECT allocations FROM range_work"), [40])
        self.assertNotIn("allocation_in_loop", capture.column("SELECT rule FROM findings"))
        # A program that uses the runtime has that name for the call.
        with closing(sqlite3.connect(self.database)) as db, db:
            db.execute("UPDATE memory_holders SET api = 'cudaGraphLaunch'")
        report = self.call(GPUPROF, "report", "app.db", "-s", "memory").stdout
        self.assertIn("cudaGraphLaunch", report)
        self.assertNotIn("again and again", report)

    def test_what_a_graph_leaves_allocated_lives_until_it_is_freed(self):
        script = (
            "stream s; capture g on=s; alloc t kind=pooled bytes=9000 on=s; launch k on=s;"
            "free t on=s; alloc a kind=pooled on=s; end;"
        )
        for rest, leaked in [
            ("replay g on=s", 4096),
            ("replay g on=s n=3", 4096),
            ("replay g on=s n=3; free a on=s", 0),
            ("replay g on=s; capture g on=s; free a on=s; end; replay g on=s", 0),
        ]:
            capture = self.profile(script + rest)
            sql = "SELECT owner, peak_bytes, unfreed_bytes, leaked_bytes FROM memory_holders"
            self.assertEqual(capture.rows(sql), [("program", 9000, leaked, leaked)], rest)

    def test_a_range_has_no_graph_blocks_from_outside_the_window(self):
        capture = self.profile(
            "stream s; capture g on=s; alloc a kind=pooled on=s; launch k on=s; free a on=s; end;"
            "range step; replay g on=s n=5; profile; replay g on=s n=2; sync; end; end",
            "--profiler-api",
        )
        self.assertEqual(capture.value("SELECT count(*) FROM allocations"), 7)
        self.assertEqual(capture.column("SELECT allocations FROM range_work"), [2])

    def test_a_graph_runs_out_of_memory(self):
        block = f"kind=pooled bytes={45 << 30} on=s"
        capture = self.profile(
            f"stream s; capture g on=s; alloc a {block}; free a on=s; alloc b {block};"
            f"alloc c {block}; end; replay g on=s result=2"
        )
        self.assertEqual(capture.column("SELECT bytes FROM failed_allocations"), [90 << 30])
        self.assert_site(capture.value("SELECT site FROM findings"), "graph")

    def test_out_of_memory(self):
        capture = self.profile(f"alloc a bytes={1 << 40} result=2")
        self.assertEqual(capture.column("SELECT bytes FROM failed_allocations"), [1 << 40])
        self.assertEqual(capture.rows("SELECT * FROM allocations"), [])

    def test_threads_that_reuse_addresses(self):
        script = "".join(
            f"threads detach=1; repeat n=500; alloc {name}; free {name}; end; end;"
            for name in "abc"
        )
        capture = self.profile(f"sync; {script} join")
        self.assertEqual(
            capture.rows("SELECT count(*), count(free_ns) FROM allocations"), [(1500,) * 2]
        )

    def test_faults_find_their_allocation_kernel_and_line(self):
        capture = self.profile(
            "repeat n=2; alloc m kind=managed; launch k data=m; sync; touch m; free m; end"
        )
        allocations = capture.column("SELECT id FROM allocations ORDER BY alloc_ns")
        kernels = capture.column("SELECT id FROM kernels ORDER BY start_ns")
        faults = "SELECT count, allocation_id, kernel_id FROM page_faults WHERE side = ?"
        self.assertCountEqual(capture.rows(faults, "gpu"), zip([3, 3], allocations, kernels))
        self.assertCountEqual(capture.rows(faults, "cpu"), [(1, id, None) for id in allocations])
        site = capture.value("SELECT DISTINCT site FROM page_faults WHERE side = 'cpu'")
        self.assert_site(site, "touch")
        moved = capture.rows("SELECT direction, sum(bytes), cause FROM migrations GROUP BY 1")
        self.assertEqual(moved, [("DtoH", 8192, "fault"), ("HtoD", 8192, "fault")])

    def test_a_prefetch_and_thrashing(self):
        capture = self.profile(
            "device 1; alloc m kind=managed; prefetch m; repeat n=2; touch m;"
            "launch k data=m; sync;"
            "end",
            DOUBLE_DEVICES=2,
        )
        causes = capture.column("SELECT cause FROM migrations ORDER BY start_ns")
        self.assertEqual(causes, ["user"] + ["fault"] * 4)
        events = capture.rows(
            """SELECT event, device, block_id IS NOT NULL FROM unified_events
               WHERE event LIKE 'thr%' ORDER BY event"""
        )
        self.assertEqual(events, [("thrashing", 1, 1), ("throttling", 1, 1)])

    def test_released_memory_lives_until_it_is_unmapped(self):
        capture = self.profile("alloc v kind=virtual; mapped v; free v; launch k; sync; end")
        freed = capture.value("SELECT free_ns FROM allocations")
        self.assertGreater(freed, capture.value("SELECT start_ns FROM kernels"))


class Ranges(Case):
    def names(self, capture):
        return capture.column("SELECT name FROM ranges ORDER BY start_ns")

    def test_nesting_reaches_the_launches(self):
        capture = self.profile("range outer; range inner; launch k; end; mark here; end; pop; sync")
        self.assertEqual(self.names(capture), ["outer", "inner", "here"])
        path = capture.rows(
            """SELECT parent.name, path.name FROM launches JOIN origins o ON o.id = origin_id
               JOIN range_paths path ON path.id = o.range_path_id
               JOIN range_paths parent ON parent.id = path.parent_id"""
        )
        self.assertEqual(path, [("outer", "inner")])

    def test_every_way_to_name_one(self):
        capture = self.profile(
            "range a how=start; sync; end; range b how=domain; end; range c how=wide; end"
        )
        names = self.names(capture)
        self.assertEqual((names[0], names[1][-1], names[2]), ("a", "b", "wide"))

    def test_one_that_a_thread_leaves_open_ends_with_the_thread(self):
        capture = self.profile("sync; threads; range left how=unended; end; end; mark after")
        (_, end), (after, _) = capture.rows(
            "SELECT start_ns, start_ns + duration_ns FROM ranges ORDER BY 1"
        )
        self.assertLess(end, after)

    def test_one_still_open_is_closed_at_the_end(self):
        self.assertEqual(self.names(self.profile("range open; sync; exit; end")), ["open"])


class Losses(Case):
    def test_dropped_records(self):
        capture = self.profile("launch k n=100; sync", DOUBLE_DROP_EVERY=10, complete=0)
        self.assertEqual((capture.launches, capture.fact("lost_records")), ({"k": 90}, 10))
        self.assertRegex(capture.err, r"\b10\b.*(lost|dropped)|(lost|dropped).*\b10\b")

    def test_lost_times_are_null(self):
        capture = self.profile("launch k n=100; sync", DOUBLE_ZERO_TIME_EVERY=25, complete=None)
        counts = capture.rows("SELECT count(*), count(duration_ns), min(duration_ns) FROM kernels")
        self.assertEqual((counts, capture.fact("lost_records")), ([(100, 96, 20_000)], 4))

    def test_work_that_was_lost_is_not_idle_time(self):
        for loss in "DOUBLE_ZERO_TIME_EVERY", "DOUBLE_DROP_EVERY":
            capture = self.profile("launch k us=2000 n=31; sync", complete=None, **{loss: 3})
            lost = "SELECT total_ns FROM time_parts WHERE device IS NULL AND part = 'lost'"
            self.assertGreaterEqual(capture.value(lost), 10 * 2e6, loss)

    def test_lost_times_do_not_raise_the_bandwidth(self):
        def bandwidth(**settings):
            script = "alloc a; alloc b; repeat n=100; copy a b; end; sync"
            self.profile(script, complete=None, **settings)
            report = self.call(GPUPROF, "report", "app.db", "-s", "summary", "-f", "json").stdout
            return json.loads(report)["summary"]["copies"][0]["bytes_per_s"]

        self.assertAlmostEqual(bandwidth(DOUBLE_ZERO_TIME_EVERY=2) / bandwidth(), 1)

    def test_a_kernel_that_never_ends(self):
        capture = self.profile("launch k n=5; sync; launch endless us=900000000", complete=None)
        self.assertEqual(capture.value("SELECT count(duration_ns) FROM kernels"), 5)
        self.assertEqual(capture.fact("lost_records"), 1)


class Versions(Case):
    script = "alloc a; alloc m kind=managed; repeat n=3; launch k data=m; copy a a; end; sync"

    def test_supported(self):
        for version in 24, 26, 28, 130000, 130100, 130200:
            with self.subTest(version):
                capture = self.profile(self.script, DOUBLE_CUPTI_VERSION=version)
                self.assertEqual(capture.launches, {"k": 3})
                copies = capture.rows("SELECT bytes, copies FROM memcpys")
                self.assertEqual([(size, n or 1) for size, n in copies], [(4096, 1)] * 3)
                self.assertEqual(capture.value("SELECT count(*) FROM migrations"), 1)

    def test_one_that_is_newer_than_the_driver(self):
        capture = self.profile(self.script, DOUBLE_UNKNOWN_CALL="cuMemcpyAtoA")
        self.assertEqual(capture.launches, {"k": 3})

    def test_a_start_that_fails_halfway_leaves_cupti_to_the_program(self):
        capture = self.profile(
            self.script + "; rival subscribes",
            *["--source", "stalls"],
            DOUBLE_UNKNOWN_CALL="cuLaunchKernel",
            complete=0,
        )
        self.assertEqual(capture.out, "subscribes 0\n")

    def test_others_are_refused_and_the_program_runs(self):
        for version in 22, 140000:
            with self.subTest(version):
                capture = self.profile(
                    self.script + "; say done", DOUBLE_CUPTI_VERSION=version, complete=0
                )
                self.assertEqual((capture.out, capture.launches), ("done\n", {}))
                self.assertIn("12.6 to 13", capture.err)


class Faults(Case):
    def test_kernels_that_share_a_stack_keep_their_own(self):
        turn = "launch {} data=m; sync; touch m".format
        capture = self.profile(
            f"alloc m kind=managed; {turn('first')}; {turn('second')}; {turn('second')}"
        )
        faults = capture.by_kernel(
            """SELECT name, sum(faults) FROM unified_touchers JOIN kernels k ON k.id = launch_id
               GROUP BY name"""
        )
        self.assertEqual(faults, {"first": faults["first"], "second": 2 * faults["first"]})


class OtherClients(Case):
    def test_one_that_subscribed_first_keeps_the_data(self):
        capture = self.profile("rival subscribes; launch k; sync", complete=0)
        self.assertEqual(capture.out, "subscribes 0\n")
        self.assertRegex(capture.err, "(?i)another|other")

    def test_one_that_comes_second_is_refused(self):
        capture = self.profile("launch k; rival subscribes; launch k; sync")
        self.assertIn("gpuprof came first", capture.notices)
        self.assertEqual((capture.out, capture.launches), ("subscribes 39\n", {"k": 2}))

    def test_one_that_looks_its_functions_up_is_humoured_and_changes_nothing(self):
        capture = self.profile("launch k; rival looks_up; launch k; sync")
        self.assertEqual((capture.out, capture.launches), ("looks_up 0\n", {"k": 2}))
        self.assertIn("gpuprof came first", capture.notices)

    def test_other_look_ups_still_depend_on_who_asks(self):
        capture = self.profile("rival asks_for_next; sync; rival asks_for_next")
        self.assertEqual(capture.out, "asks_for_next 0\n" * 2)

    def test_no_capture_is_silently_partial(self):
        for deed in (
            "rival takes_buffers",
            "rival stops_tracing",
            "rival finalizes",
            "rival sees_cupti_fail",
        ):
            with self.subTest(deed):
                capture = self.profile(
                    f"launch before; sync; {deed}; launch after n=2000 us=1; sync",
                    complete=None,
                )
                if capture.launches.get("after") != 2000:
                    self.assertEqual(capture.fact("complete"), 0)
                    self.assertIn("CUPTI", capture.err)

    def test_nor_is_one_of_graphs_or_of_a_window(self):
        graph = "stream s; capture g on=s; launch k on=s; end; rival stops_tracing; replay g on=s"
        window = "profile; rival takes_buffers; launch k; sync; end"
        for script, *options in [graph], [window, "--profiler-api"]:
            with self.subTest(script):
                self.profile(f"{script}; sync", *options, complete=0)
