"""Who the admin address answers. Every request goes to the test's own server, on loopback."""

from dashboard import DashboardCase, admin, settings

MONITORS = ("/metrics", "/healthz", "/readyz", "/debug/sched")
PEOPLE = ("/", "/main.js", "/debug/goroutines", "/debug/trace?seconds=0.01", "/debug/live")
CHANGES = ("/debug/experiment", "/debug/experiment/stop")


class Guard(DashboardCase):
    def assert_status(self, server, targets, headers, status):
        for target in targets:
            reply = admin(server, "POST" if target in CHANGES else "HEAD", target, headers)
            self.assertEqual(reply.status, status, (target, headers))

    def test_foreign_hosts_origins_and_sites_are_refused_everywhere(self):
        server = self.start()
        ours = f"127.0.0.1:{server.admin_port}"
        for headers in (
            {"Host": "other.example"},
            {"Host": "localhost.other.example"},
            {"Host": "127.0.0.1.other.example"},
            {"Host": "192.0.2.1"},
            {"Host": "other.example", "Origin": "http://other.example"},
            {"Origin": "http://other.example"},
            {"Origin": "null"},
            {"Origin": f"http://127.0.0.1:{server.port}"},
            {"Origin": f"http://{ours}.other.example"},
            {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
            {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
        ):
            self.assert_status(server, MONITORS + PEOPLE + CHANGES, headers, 403)

    def test_its_own_names_work_on_any_forwarded_port(self):
        server = self.start("--admin-host", "one.example, Two.Example:8443")
        for host in ("localhost:1", "LocalHost.", "127.0.0.2", "[::1]:6060", "two.example"):
            headers = {"Host": host, "Origin": f"https://{host}", "Sec-Fetch-Site": "same-origin"}
            self.assert_status(server, MONITORS + PEOPLE, headers, 200)

    def test_a_link_from_elsewhere_opens_the_page_and_nothing_else(self):
        server = self.start()
        link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
        self.assert_status(server, PEOPLE[:1], link, 200)
        self.assert_status(server, PEOPLE[1:] + CHANGES, link, 403)

    def test_monitors_may_use_names_that_people_must_list(self):
        for flags, name in (((), "gort"), (("--admin", ":0"), "gort.cluster.example")):
            server = self.start(*flags)
            self.assert_status(server, MONITORS, {"Host": name}, 200)
            self.assert_status(server, PEOPLE + CHANGES, {"Host": name}, 403)
        self.assertIn("--admin-host", admin(server, "GET", "/", {"Host": name}).text)
        self.assert_status(server, PEOPLE, {"Host": "192.0.2.1"}, 200)

    def test_only_a_post_from_its_own_origin_changes_anything(self):
        server = self.start("--procs", 1)
        target = f"/debug/experiment?page={self.open(server).hello['page']}&preempt=off"
        for method, headers in (("GET", {}), ("PUT", {}), ("POST", {"Origin": "http://a.example"})):
            self.assertIn(admin(server, method, target, headers).status, (403, 405))
            self.assertEqual(settings(server), ("demand", True, 1))
        self.assertEqual(admin(server, "POST", target).status, 204)
        self.assertEqual(settings(server), ("off", True, 1))

    def test_what_clients_send_comes_back_as_plain_text_or_not_at_all(self):
        server = self.start()
        page = self.open(server)
        server.get("/<b>marker</b>")
        frame = page.until(lambda frame: any(run[3] == "/" for run in frame["runs"]), "its run")
        self.assertNotIn("marker", str(frame) + admin(server, "GET", "/metrics").text)
        refusal = admin(server, "GET", "/", {"Origin": "<b>marker</b>"})
        self.assertEqual(refusal.getheader("Content-Type"), "text/plain; charset=utf-8")
        self.assertEqual(refusal.getheader("X-Content-Type-Options"), "nosniff")
        policy = admin(server, "GET", "/").getheader("Content-Security-Policy")
        self.assertIn("default-src 'none'", policy)
        self.assertNotIn("unsafe", policy)
