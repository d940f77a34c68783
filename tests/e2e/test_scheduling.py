"""What the scheduler's modes do to an echo. Order and counters, never speed."""

import itertools
import json
import resource
import socket
import subprocess
import time

from harness import FOREVER, PATIENCE, Case, wait_until

KINDS = ("loop", "calls", "hash", "alloc")


class Preemption(Case):
    def assert_gives_way(self, server, kind):
        hog = server.start_hog(kind)
        before = server.metric("gort_preemptions_total")
        for _ in range(5):
            self.assertEqual(server.get("/echo").status, 200)
        self.assertFalse(hog.answered())
        self.assertGreater(server.metric("gort_preemptions_total"), before)
        hog.close()
        wait_until(lambda: server.metric("gort_http_open_connections") == 0, "the hog to end")

    def assert_starves(self, server, kind):
        hog = server.start_hog(kind)
        echo = server.connect().ask("/echo")
        server.await_cpu(0.2)  # twenty time slices
        self.assertFalse(echo.answered())
        self.assertEqual([p["state"] for p in server.sched()["procs"]], ["running"])
        hog.close()
        self.assertEqual(echo.reply().status, 200)

    def test_every_kind_gives_way_to_a_signal(self):
        for mode in ("demand", "go"):
            server = self.start("--procs", 1, "--preempt", mode)
            for kind in KINDS:
                with self.subTest(mode=mode, kind=kind):
                    self.assert_gives_way(server, kind)
            self.assertGreater(server.metric('gort_preemptions_total{how="hold"}'), 0)

    def test_nothing_gives_way_when_preemption_is_off(self):
        server = self.start("--procs", 1, "--preempt", "off")
        for kind in KINDS:
            with self.subTest(kind=kind):
                self.assert_starves(server, kind)
        self.assertEqual(server.metric("gort_preemptions_total"), 0)

    def test_cooperative_stops_calls_but_not_a_loop(self):
        server = self.start("--procs", 1, "--preempt", "cooperative")
        self.assert_gives_way(server, "calls")
        self.assert_starves(server, "loop")

    def test_hogs_on_every_p_give_way_and_report_it(self):
        for procs in (2, 8):
            with self.subTest(procs=procs):
                server = self.start("--procs", procs)
                hogs = [server.connect().ask(f"/cpu?ms={FOREVER}") for _ in range(procs + 1)]
                wait_until(lambda s=server: s.metric("gort_preemptions_total") > 0, "preemption")
                report = json.loads(server.get("/cpu?ms=50").body)
                self.assertGreater(report["preemptions"], 0)
                self.assertGreater(report["wall_ms"], report["cpu_ms"])
                for hog in hogs:
                    self.assertFalse(hog.answered())
                    hog.close()

    def test_a_thousand_loops_need_no_threads_and_end_with_their_clients(self):
        _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
        server = self.start("--procs", 1)
        if "san.so" in server.proc("maps").read_text():
            self.skipTest("sanitizer builds always preempt by hold")
        hogs = [server.connect().ask(f"/cpu?ms={FOREVER}") for _ in range(1000)]
        wait_until(lambda: sum(each["waiting"] for each in server.sched()["levels"][1:]) >= 999,
                   "every hog to start")
        self.assertEqual(server.get("/echo").status, 200)
        self.assertGreaterEqual(server.metric('gort_preemptions_total{how="switch"}'), 999)
        self.assertLess(server.metric("gort_threads"), 50)
        for hog in hogs:
            hog.close()
        wait_until(lambda: server.metric("gort_http_open_connections") == 0, "the hogs to end")


class LostClients(Case):
    def assert_work_ends(self, server):
        """Counted in the server's CPU time, which a loaded host does not stretch."""
        before = server.cpu_seconds()
        wait_until(lambda: server.metric("gort_http_open_connections") == 0, "the hogs to end")
        self.assertLess(server.cpu_seconds() - before, 1)

    def test_a_hog_ends_after_a_close_or_a_reset(self):
        for mode in ("demand", "off"):
            server = self.start("--procs", 1, "--preempt", mode)
            for kind, reset in itertools.product(KINDS, (False, True)):
                with self.subTest(mode=mode, kind=kind, reset=reset):
                    hog = server.start_hog(kind)
                    (hog.reset if reset else hog.close)()
                    self.assert_work_ends(server)

    def test_a_hog_outlives_a_half_close_but_not_the_close_after_it(self):
        server = self.start("--procs", 1)
        hog = server.start_hog()
        hog.socket.shutdown(socket.SHUT_WR)
        server.await_cpu(0.2)
        self.assertEqual(server.metric("gort_http_open_connections"), 1)
        hog.close()
        self.assert_work_ends(server)

    def test_hogs_that_had_not_begun_when_their_clients_left_end_too(self):
        server = self.start("--procs", 1, "--preempt", "off")
        first = server.start_hog()
        for kind in KINDS:
            server.connect().ask(f"/cpu?ms={FOREVER}&kind={kind}").ask("/cpu?ms=5000").close()
        first.close()
        wait_until(lambda: server.metric("gort_http_connections_total") == 5, "the accepts")
        self.assert_work_ends(server)

    def test_the_hogs_of_a_stopped_wrk_end(self):
        server = self.start("--procs", 1)
        for kind in KINDS:
            with self.subTest(kind=kind):
                goal = server.metric("gort_http_connections_total") + 32
                url = server.url(f"/cpu?ms={FOREVER}&kind={kind}")
                command = ("wrk", "-t1", "-c32", f"-d{PATIENCE}s", f"--timeout={PATIENCE}s", url)
                with subprocess.Popen(command, stdout=subprocess.DEVNULL) as wrk:
                    try:
                        wait_until(
                            lambda n=goal: server.metric("gort_http_connections_total") >= n, "wrk"
                        )
                        server.await_cpu(0.2)
                    finally:
                        wrk.kill()
                self.assert_work_ends(server)

    def test_a_half_closing_client_gets_its_answer(self):
        hogs = (f"/cpu?ms=50&kind={kind}" for kind in KINDS)
        server = self.start("--procs", 1)
        for target in (*hogs, "/block?ms=50", "/disk?kb=256"):
            client = server.connect().ask(target)
            client.socket.shutdown(socket.SHUT_WR)
            self.assertIn("wall_ms", json.loads(client.reply().body))


class Handoff(Case):
    def start_block(self, server, ms):
        self.assertEqual(server.get("/echo").status, 200)  # start-up's own calls are over
        before = server.metric("gort_blocking_calls_total")
        client = server.connect().ask(f"/block?ms={ms}")
        wait_until(lambda: server.metric("gort_blocking_calls_total") > before, "the call")
        return client

    def test_echo_overtakes_a_blocking_call(self):
        server = self.start("--procs", 1)
        before = server.metric("gort_handoffs_total")
        blocked = self.start_block(server, FOREVER)
        self.assertEqual(server.get("/echo").status, 200)
        self.assertFalse(blocked.answered())
        self.assertGreater(server.metric("gort_handoffs_total"), before)

    def test_many_blocking_calls_are_in_progress_at_once_on_one_p(self):
        server = self.start("--procs", 1)
        self.assertEqual(server.get("/echo").status, 200)
        goal = server.metric("gort_blocking_calls_total") + 64
        blocked = [server.connect().ask(f"/block?ms={FOREVER}") for _ in range(64)]
        wait_until(lambda: server.metric("gort_blocking_calls_total") == goal, "every call")
        self.assertEqual(server.get("/echo").status, 200)
        self.assertFalse(any(client.answered() for client in blocked))

    def test_echo_overtakes_an_unannounced_call(self):
        server = self.start("--procs", 1)
        blocked = server.connect().ask(f"/block?ms={FOREVER}&announce=0")

        def lost_its_p():
            server.get("/echo")  # a P is taken only when other work waits
            return any(thread["state"] == "lost" for thread in server.sched()["threads"])

        wait_until(lost_its_p, "the sleeping thread to lose its P")
        self.assertEqual(server.get("/echo").status, 200)
        self.assertFalse(blocked.answered())

    def test_echo_waits_its_turn_when_handoff_is_off(self):
        server = self.start("--procs", 1, "--handoff", "off")
        started = time.monotonic()
        blocked = self.start_block(server, 500)
        self.assertEqual(server.get("/echo").status, 200)
        # The sleep cannot have ended sooner, and a loaded host only makes the echo later.
        self.assertGreaterEqual(time.monotonic() - started, 0.5)
        self.assertEqual(blocked.reply().status, 200)
        self.assertEqual(server.metric("gort_handoffs_total"), 0)

    def test_disk_hands_off(self):
        server = self.start("--procs", 1, "--scratch", self.folder())
        self.assertEqual(server.get("/echo").status, 200)
        before = server.metric("gort_handoffs_total")
        self.assertEqual(json.loads(server.get("/disk?kb=131072").body)["kb"], 131072)
        self.assertGreater(server.metric("gort_handoffs_total"), before)
