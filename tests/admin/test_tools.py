"""/metrics and the /debug/ routes."""

import json
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import cgroups
from dashboard import LAST, LEVELS, DashboardCase, admin, waiting_by_level
from harness import PROGRAMS, Client, run, wait_until

PROMTOOL = shutil.which("promtool", path=f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}")


def samples(server):
    lines = admin(server, "GET", "/metrics").text.splitlines()
    pairs = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
    return {name: float(value) for name, value in pairs}


def runnable(now):
    return [now[f'gort_goroutines_runnable{{level="{level}"}}'] for level in range(LEVELS)]


class Metrics(DashboardCase):
    def test_promtool_finds_no_fault_on_either_address(self):
        if PROMTOOL is None:
            self.skipTest("there is no promtool")
        server = self.start()
        for target in ("/echo", "/cpu?ms=2", "/block?ms=2", "/status/404"):
            server.get(target)
        for text in (server.get("/metrics").body, server.admin("/metrics").body):
            checked = run(PROMTOOL, "check", "metrics", input=text)
            self.assertEqual((checked.returncode, checked.stdout + checked.stderr), (0, b""))

    def test_request_times_go_to_their_routes_buckets(self):
        server = self.start()
        for _ in range(3):
            server.get("/block?ms=20")
        name = 'gort_http_request_duration_seconds_%s{route="/block"%s}'
        wait_until(lambda: samples(server).get(name % ("count", "")) == 3, "three requests")
        now = samples(server)
        self.assertEqual(now[name % ("bucket", ',le="0.016384"')], 0)
        self.assertEqual(now[name % ("bucket", ',le="+Inf"')], 3)
        self.assertGreaterEqual(now[name % ("sum", "")], 0.06)

    def test_clients_cannot_add_series(self):
        server = self.start()
        server.get("/first")
        wait_until(lambda: any('{route="/"}' in name for name in samples(server)), "its series")
        before = samples(server).keys()
        for number in range(20):
            server.get(f"/path/{number}?q={number}")
        self.assertEqual(samples(server).keys(), before)

    def test_scheduling_delay_shows_the_wait_behind_hogs(self):
        server = self.start("--procs", 1, "--preempt", "go")
        client = server.connect()
        client.ask("/echo").reply()
        for _ in range(3):
            server.start_hog()

        def slow():
            now = samples(server)
            name = "gort_scheduling_delay_seconds"
            return now[f"{name}_count"] - now[name + '_bucket{le="0.008192"}']

        before = slow()
        wait_until(lambda: client.ask("/echo").reply() and slow() >= before + 5, "long delays")


class Levels(DashboardCase):
    def test_an_idle_server_has_empty_levels_that_double(self):
        server = self.start("--procs", 1)
        wait_until(lambda: server.sched()["procs"][0]["state"] == "idle", "the P to rest")
        sched = server.sched()
        starts = [0] + [200 << level for level in range(LAST)]
        self.assertEqual(sched["levels"],
                         [{"from_us": us, "waiting": 0, "paused": False} for us in starts])
        self.assertEqual(sched["queues"], {"global": 0})
        self.assertIsNone(sched["procs"][0]["level"])
        self.assertEqual(sched["counters"]["quota_pauses"], 0)
        now = samples(server)
        self.assertEqual(runnable(now), [0] * LEVELS)
        self.assertEqual(now["gort_cpu_quota_cores"], sched["cpu_quota"])
        self.assertEqual(now["gort_quota_pauses_total"], 0)

    def test_hogs_sink_to_the_last_level_under_demand_only(self):
        for mode, level in (("demand", LAST), ("go", 0)):
            with self.subTest(mode):
                server = self.start("--procs", 1, "--preempt", mode, "--schedtrace", "20ms")
                hogs = [server.start_hog() for _ in range(3)]
                two = [2 if each == level else 0 for each in range(LEVELS)]

                def settled():
                    sched = server.sched()
                    return waiting_by_level(sched) == two and sched["procs"][0]["level"] == level

                wait_until(settled, "one hog to run and two to wait")
                wait_until(lambda: runnable(samples(server)) == two, "the same in the metrics")
                server.await_log(rf" levels=\[{' '.join(map(str, two))}\] held=")
                for hog in hogs:
                    hog.reset()

    def test_a_trace_splits_a_run_where_its_level_changes(self):
        server = self.start("--procs", 1)

        def splits():
            with ThreadPoolExecutor(9) as pool:
                tracing = pool.submit(admin, server, "GET", "/debug/trace?seconds=0.3")
                while not tracing.done():  # several at once, since a lone job's turn never ends
                    list(pool.map(server.get, [f"/cpu?ms={ms}" for ms in (1, 1, 1, 1, 1, 2, 2, 5)]))
            trace = json.loads(tracing.result().text)
            if trace["otherData"]["lostEvents"]:
                return []
            runs = [e for e in trace["traceEvents"] if e["ph"] == "X" and "args" in e]
            self.assertLessEqual({e["args"]["level"] for e in runs}, set(range(LEVELS)))
            return [(a, b) for a, b in zip(runs, runs[1:]) if a["args"]["end"] == "next level"]

        for before, after in wait_until(splits, "a run that changes its level"):
            self.assertEqual(before["args"]["goroutine"], after["args"]["goroutine"])
            self.assertNotEqual(before["args"]["level"], after["args"]["level"])
            self.assertAlmostEqual(before["ts"] + before["dur"], after["ts"], places=2)

    def test_a_quota_and_its_pauses_show(self):
        group = cgroups.make(self, "cpu")
        if (group / "cpu.max").exists():
            (group / "cpu.max").write_text("50000 100000")
        else:
            (group / "cpu.cfs_quota_us").write_text("50000")
        server = self.start("--procs", 1, prefix=cgroups.entering(group))
        server.start_hog()

        def paused():
            levels = [level["paused"] for level in server.sched()["levels"]]
            return levels[LAST] and levels

        self.assertFalse(wait_until(paused, "the last level to pause")[0])
        self.assertEqual(server.sched()["cpu_quota"], 0.5)
        now = samples(server)
        self.assertEqual(now["gort_cpu_quota_cores"], 0.5)
        self.assertGreater(now["gort_quota_pauses_total"], 0)


class Debug(DashboardCase):
    def test_all_of_them_answer_while_every_p_is_starved(self):
        server = self.start("--procs", 1, "--preempt", "off")
        server.connect().ask("/echo").reply()
        server.start_hog()
        sched = server.sched()
        self.assertEqual((sched["preempt"], sched["states"]["running"]), ("off", 1))
        self.assertEqual(samples(server)['gort_goroutines_by_state{state="running"}'], 1)

        dump = admin(server, "GET", "/debug/goroutines").text
        hog = sched["procs"][0]["goroutine"]
        self.assertRegex(dump, rf"goroutine {hog} \[running")
        self.assertIn("serveConnection", dump)

        trace = json.loads(admin(server, "GET", "/debug/trace?seconds=0.05").text)
        slices = [event for event in trace["traceEvents"] if event["name"] == "/cpu"]
        self.assertEqual([event["args"]["goroutine"] for event in slices], [hog])

    def test_a_trace_has_an_arrow_from_each_wake_up_to_its_run(self):
        server = self.start()
        self.open(server).until(lambda frame: frame["replies"], "traffic")

        def arrows():
            trace = json.loads(admin(server, "GET", "/debug/trace?seconds=0.2").text)
            ends = [{e["id"] for e in trace["traceEvents"] if e["ph"] == ph} for ph in "sf"]
            self.assertEqual(*ends)
            events = [e | {"ns": round(e["ts"] * 1000)} for e in trace["traceEvents"] if "ts" in e]
            runs = {(e["tid"], e["ns"]) for e in events if e["ph"] == "X"}
            if not trace["otherData"]["lostEvents"]:
                heads = {(e["tid"], e["ns"] - 1) for e in events if e["ph"] == "f"}
                self.assertLessEqual(heads, runs)
            return ends[0]

        wait_until(arrows, "a wake-up in a trace")

    def test_an_abandoned_trace_frees_its_slot(self):
        server = self.start()
        for _ in range(70):  # more than the admin address serves at once
            client = Client(server.admin_port)
            client.ask("/debug/trace?seconds=60").reply_head()
            client.close()
        self.assertEqual(server.admin("/healthz").status, 200)
        wait_until(lambda: server.status("Threads") < 16, "their threads to end")

    def test_schedtrace_goes_on_while_every_p_is_starved(self):
        server = self.start("--procs", 1, "--preempt", "off", "--schedtrace", "20ms")
        server.await_log(r"SCHED \d+ms: gomaxprocs=1 idleprocs=1 threads=\d+ spinningthreads=0 "
                         r"idlethreads=\d+ runqueue=0 \[0\] levels=\[0( 0){11}\] held=0 blocked=0 "
                         r"goroutines=1\n")
        server.start_hog()
        server.await_log(r"(.* idleprocs=0 .* goroutines=2\n){3}")
        times = [int(ms) for ms in re.findall(r"SCHED (\d+)ms", server.log())]
        for line, ms in enumerate(times):
            self.assertGreaterEqual(ms, 20 * line)

    def test_bad_requests_are_told_what_is_wrong(self):
        server = self.start()
        for seconds in ("61", "-1", "nan", "soon", ""):
            reply = admin(server, "GET", f"/debug/trace?seconds={seconds}")
            self.assertEqual(reply.status, 400, seconds)
            self.assertTrue(re.match("seconds must be .*60", reply.text), reply.text)
        missing = admin(server, "GET", "/debug/pprof")
        self.assertEqual(missing.status, 404)
        self.assertIn("/debug/goroutines", missing.text)
