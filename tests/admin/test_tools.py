"""/metrics and the /debug/ routes."""

import json
import os
import re
import shutil

from dashboard import DashboardCase, admin
from harness import PROGRAMS, run, wait_until

PROMTOOL = shutil.which("promtool", path=f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}")


def samples(server):
    lines = admin(server, "GET", "/metrics").text.splitlines()
    pairs = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
    return {name: float(value) for name, value in pairs}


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

    def test_schedtrace_goes_on_while_every_p_is_starved(self):
        server = self.start("--procs", 1, "--preempt", "off", "--schedtrace", "20ms")
        server.await_log(r"SCHED \d+ms: gomaxprocs=1 idleprocs=1 threads=\d+ spinningthreads=0 "
                         r"idlethreads=\d+ runqueue=0 \[0\] .* goroutines=1\n")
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
