"""/files/ with the real program and curl. tests/handlers/files_test.cc has the finer cases."""

import os

from harness import Case, run, wait_until


class Files(Case):
    def setUp(self):
        self.root = self.folder()

    def test_curl_resumes_a_download_beyond_4_gib(self):
        with (self.root / "big").open("wb") as file:
            file.seek(5 << 30)
            file.write(b"the end")
        url = self.start("--root", self.root).url("/files/big")
        for options in (("-C", str(5 << 30)), ("-r", "-7")):
            printed = run("curl", *options, "-w", " %header{content-range}", url).stdout
            self.assertEqual(printed, b"the end bytes 5368709120-5368709126/5368709127")

    def test_dotfiles_are_served_on_request_but_dot_dot_never(self):
        (self.root / ".well-known").mkdir()
        (self.root / ".well-known/..a").write_text("inside")
        self.assertEqual(self.start("--root", self.root).get("/files/.well-known/..a").status, 404)
        server = self.start("--root", self.root, "--dotfiles", "on")
        self.assertEqual(server.get("/files/.well-known/..a").body, b"inside")
        for path in ("..", ".", "../a", "%2e%2E/a", "./.well-known/..a", ".well-known/.."):
            self.assertEqual(server.get(f"/files/{path}").status, 404, path)

    def test_a_device_is_refused(self):
        try:
            os.mknod(self.root / "zero", 0o20600, os.stat("/dev/zero").st_rdev)
        except PermissionError:
            self.skipTest("making a device takes privilege")
        self.assertEqual(self.start("--root", self.root).get("/files/zero").status, 403)

    def test_stalled_downloads_hold_no_p_and_no_thread(self):
        with (self.root / "big").open("wb") as file:
            file.truncate(1 << 30)
        # With these flags, one thread blocked on a socket would stop the whole server.
        server = self.start("--root", self.root, "--procs", 1, "--handoff", "off")
        stalled = [server.connect().ask("/files/big") for _ in range(50)]
        wait_until(lambda: all(client.answered() for client in stalled), "the downloads")
        self.assertEqual(server.get("/echo").status, 200)
        self.assertLess(server.status("Threads"), 40)
        for client in stalled:
            client.close()
        wait_until(lambda: server.metric("gort_http_open_connections") == 0, "closes")
