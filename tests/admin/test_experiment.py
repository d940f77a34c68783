"""/debug/experiment: real load, real settings, and an end to both."""

import re

import certificates
from dashboard import DashboardCase, admin, endings, oldest_wait, routes_run, settings
from harness import run, wait_until


class Experiment(DashboardCase):
    def test_closing_the_page_ends_the_load_and_restores_the_settings(self):
        server = self.start("--procs", 2, "--preempt", "go")
        page = self.open(server)
        page.change(procs=1, handoff="off")
        wait_until(lambda: settings(server) == ("go", False, 1), "the new settings")
        page.change(preempt="off", hogs=3, blockers=2, parked=20)
        page.until(lambda frame: oldest_wait(frame) > 0.3, "the server to starve")
        page.close()
        wait_until(lambda: settings(server) == ("go", True, 2), "the old settings")
        wait_until(lambda: server.metric("gort_http_open_connections") == 0, "the load to end")

    def test_it_ends_when_its_time_is_up_or_on_request(self):
        server = self.start("--procs", 1)
        page = self.open(server)
        for seconds in (0.5, 300):
            page.change(hogs=1, preempt="off", seconds=seconds)
            if seconds == 300:
                self.assertEqual(settings(server), ("off", True, 1))
                self.assertEqual(admin(server, "POST", "/debug/experiment/stop").status, 204)
            wait_until(lambda: settings(server) == ("demand", True, 1), "the old settings")
            wait_until(lambda: server.sched()["states"]["running"] == 0, "the hog to end")

    def test_it_belongs_to_the_page_that_changed_it_last(self):
        server = self.start("--procs", 1)
        first, second = self.open(server), self.open(server)
        first.change(preempt="go")
        second.change(handoff="off")
        first.close()
        wait_until(lambda: first.post(hogs="none").status == 409, "the first page to be gone")
        self.assertEqual(settings(server), ("go", False, 1))
        second.close()
        wait_until(lambda: settings(server) == ("demand", True, 1), "the old settings")

    def test_procs_stay_pending_behind_a_hog_while_the_other_controls_work(self):
        for remedy in ({"preempt": "go"}, {"hogs": 0}):
            server = self.start("--procs", 1)
            page = self.open(server)
            page.change(hogs=1, preempt="off")
            page.until(lambda frame: "/cpu" in routes_run(frame) and oldest_wait(frame) > 0.2, "it")
            page.change(procs=2)
            page.until(lambda frame: frame["experiment"]["procsPending"], "a pending change")
            for _ in range(3):
                frame = page.frame()
                self.assertTrue(frame["experiment"]["procsPending"])
                self.assertEqual(len(frame["sched"]["procs"]), 1)
            page.change(**remedy)
            page.until(lambda frame: not frame["experiment"]["procsPending"], "the world to stop")
            self.assertEqual(settings(server)[2], 2)
            page.close()

    def test_each_kind_of_hog_is_preempted_in_its_own_way(self):
        page = self.open(self.start("--procs", 1))
        pure = "switch" if run("uname", "-m").stdout == b"x86_64\n" else "hold"
        for kind, ending in (("hash", "hold"), ("loop", pure), ("alloc", "hold")):
            page.change(hogs=2, kind=kind)
            page.until(
                lambda frame: frame["replies"]
                and {each[8] for each in frame["runs"] if each[3] == "/cpu"} - {""} == {ending},
                f"{kind} hogs that end by {ending}",
            )

    def test_hogs_that_are_held_for_good_share_no_malloc_arena_with_the_page(self):
        server = self.start("--procs", 1)
        page = self.open(server)
        page.change(hogs=64, kind="alloc")
        page.until(lambda frame: frame["threadStates"].get("held", 0) >= 60, "held hogs")

        def arenas():  # glibc starts each on a boundary of 64 MiB
            return re.findall(r"^\w+[048c]000000-\w+ rw-p", server.proc("maps").read_text(), re.M)

        wait_until(lambda: len(arenas()) > 64, "an arena for each hog")
        page.change(preempt="off")
        newcomer = self.open(server)
        newcomer.change(hogs=0)
        newcomer.until(lambda frame: "held" not in frame["threadStates"], "the hogs to end")

    def test_blocking_calls_keep_the_p_unless_it_is_handed_off(self):
        page = self.open(self.start("--procs", 1))
        page.change(blockers=3, handoff="off")
        page.until(lambda frame: any(each[11] >= 50_000 for each in frame["runs"]), "a kept P")
        page.change(handoff="on")
        page.until(
            lambda frame: "handoff" in endings(frame) and frame["sched"]["states"]["blocked"] == 3,
            "three calls at once",
        )

    def test_thousands_of_connections_park(self):
        server = self.start("--procs", 1)
        page = self.open(server)
        many = min(3000, page.hello["limits"]["parked"])
        page.change(parked=many)
        page.until(lambda frame: frame["experiment"]["reached"]["parked"] == many, "all of them")
        self.assertGreaterEqual(server.metric("gort_http_open_connections"), many)
        page.until(lambda frame: frame["sched"]["states"]["waiting"] >= many, "them to park")

    def test_the_probe_and_the_load_speak_tls_if_the_server_does(self):
        page = self.open(self.start("--procs", 1, *certificates.flags()))
        self.assertRegex(page.hello["probe"]["url"], "^https://")
        page.change(hogs=1, blockers=1, parked=50)
        page.until(lambda frame: frame["experiment"]["reached"]["parked"] == 50, "handshakes")
        for route in ("/cpu", "/block", "/echo"):
            frame = page.until(lambda frame: frame["replies"] and route in routes_run(frame), route)
            self.assertEqual(frame["probesFailed"], 0)

    def test_the_largest_load_leaves_room_for_real_clients(self):
        few_descriptors = ("sh", "-c", 'ulimit -n 300 && exec "$@"', "sh")
        for flags, prefix in ((("--max-conns", 40), ()), ((), few_descriptors)):
            server = self.start(*flags, prefix=prefix)
            page = self.open(server)
            crowd = {name: most for name, most in page.hello["limits"].items() if name != "procs"}
            self.assertGreater(min(crowd["hogs"], crowd["blockers"], crowd["parked"]), 0)
            page.change(**crowd)
            page.until(lambda frame: frame["experiment"]["reached"] == crowd, "the whole load")
            clients = [server.connect().ask("/echo") for _ in range(15)]
            self.assertEqual({client.reply().status for client in clients}, {200})
            page.close()

    def test_a_bad_change_is_named_and_changes_nothing(self):
        server = self.start("--procs", 1)
        page = self.open(server)
        for field, complaint in (
            ({"hogs": 65}, "hogs must be a whole number from 0 to 64"),
            ({"blockers": -1}, "blockers must be"),
            ({"parked": "1e9"}, "parked must be"),
            ({"procs": 0}, "procs must be a whole number from 1"),
            ({"kind": "loop HTTP/1.1"}, "kind must be one of loop calls hash alloc"),
            ({"handoff": ""}, "handoff must be one of off on"),
            ({"seconds": 301}, "seconds must be"),
            ({"hog": 1}, 'not "hog"'),
        ):
            reply = page.post(preempt="off", **field)
            self.assertEqual(reply.status, 400, field)
            self.assertIn(complaint, reply.text)
        self.assertEqual(page.post(page=99, preempt="off").status, 409)
        self.assertEqual(settings(server), ("demand", True, 1))
