"""/debug/live: the probe, the timeline, and what they cost when nobody looks."""

import signal

from dashboard import LAST, DashboardCase, admin, oldest_wait, routes_run, thread_names
from harness import wait_until

OURS = {"gort-feed", "gort-probe", "gort-load"}


class Feed(DashboardCase):
    def test_nothing_runs_or_connects_unless_a_page_is_open(self):
        server = self.start()
        self.assertEqual(admin(server, "GET", "/").status, 200)
        self.assertEqual(admin(server, "HEAD", "/debug/live").status, 200)
        first, second = self.open(server), self.open(server)
        first.change(parked=3)
        wait_until(lambda: OURS <= thread_names(server), "the dashboard's threads")
        first.close()
        second.until(lambda frame: frame["experiment"]["owner"] == 0 and frame["replies"], "probes")
        second.close()
        wait_until(lambda: not OURS & thread_names(server), "its threads to end")
        wait_until(lambda: server.metric("gort_http_open_connections") == 0, "its sockets to close")

    def test_every_planned_probe_is_answered_once_by_the_real_route(self):
        server = self.start()
        page = self.open(server)
        planned, routes = [], set()
        while len(planned) < 100 or "/echo" not in routes:
            frame = page.frame()
            self.assertEqual(frame["probesFailed"], 0)
            planned += [time for time, *_ in frame["replies"]]
            routes |= routes_run(frame)
        settled = sorted(time for time in planned if time < min(frame["waiting"], default=1e18))
        self.assertEqual({b - a for a, b in zip(settled, settled[1:])}, {5000})
        self.assertGreaterEqual(server.metric("gort_http_requests_total"), len(planned))

    def test_a_stall_shows_while_it_lasts_and_is_charged_to_the_probes_afterwards(self):
        server = self.start("--procs", 1, "--preempt", "off")
        hog = server.start_hog()
        page = self.open(server)
        frame = page.until(lambda frame: oldest_wait(frame) > 1, "the wait to grow")
        self.assertEqual((frame["replies"], routes_run(frame)), ([], {"/cpu"}))
        hog.reset()
        page.until(lambda frame: any(us > 1e6 for _, us, *_ in frame["replies"]), "a late reply")

    def test_hogs_run_and_wait_in_the_last_level_and_echoes_run_in_the_first(self):
        page = self.open(self.start("--procs", 1))
        page.change(hogs=3)

        def levels(frame, route):
            return {tuple(run[12:]) for run in frame["runs"] if run[3] == route}

        page.until(
            lambda frame: frame["sched"]["levels"][LAST]["waiting"] == 2
            and frame["sched"]["procs"][0]["level"] == LAST
            and levels(frame, "/cpu") == {(LAST, LAST)}
            and (0, 0) in levels(frame, "/echo"),
            "the hogs to sink",
        )

    def test_the_probe_reaches_a_server_on_every_address(self):
        page = self.open(self.start(listen=":0"))
        page.until(lambda frame: frame["replies"], "a reply")

    def test_probes_that_the_server_refuses_count_as_failed(self):
        page = self.open(self.start("--max-header", 64))
        frame = page.until(lambda frame: frame["probesFailed"] > 0, "a failure")
        self.assertEqual(frame["replies"], [])

    def test_a_fifth_page_is_told_why_it_must_wait(self):
        server = self.start()
        pages = [self.open(server) for _ in range(4)]
        refused = admin(server, "GET", "/debug/live")
        self.assertEqual(refused.status, 503)
        self.assertIn("4 pages", refused.text)
        pages[0].close()
        wait_until(lambda: admin(server, "HEAD", "/debug/live").status == 200, "room for a page")

    def test_an_open_page_does_not_hold_up_a_shutdown(self):
        server = self.start("--procs", 1, "--drain-timeout", "1h")
        page = self.open(server)
        page.change(hogs=2, preempt="off", parked=10)
        page.until(lambda frame: "/cpu" in routes_run(frame), "a hog")
        server.process.send_signal(signal.SIGTERM)
        self.assertEqual(server.exit_status(), 0)
