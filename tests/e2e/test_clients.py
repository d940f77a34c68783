"""Real clients against the real binary."""

import json
import random
import re
import resource
import socket

import certificates
from harness import PATIENCE, Case, run, wait_until


class Curl(Case):
    def curl(self, *arguments, data=None):
        result = run("curl", "-sS", *arguments, input=data)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result

    def test_uploads_come_back_after_100_continue(self):
        url = self.start().url("/echo")
        data = random.Random(1).randbytes(3 << 20)
        patient = ("--expect100-timeout", str(2 * PATIENCE), "-H", "Expect: 100-continue")
        for upload in (("--data-binary", "@-"), ("-T", "-")):  # sized, then chunked
            result = self.curl("-v", *patient, *upload, url, data=data)
            self.assertTrue(result.stdout == data)
            self.assertIn(b"< HTTP/1.1 100 Continue", result.stderr)

    def test_an_oversized_upload_reads_its_413(self):
        url = self.start("--max-body", "64k").url("/echo")
        for expect in ("Expect:", "Expect: 100-continue"):
            arguments = ("-w", "%{http_code}", "-H", expect, "--data-binary", "@-", url)
            self.assertEqual(
                self.curl(*arguments, data=bytes(8 << 20)).stdout,
                b"the body is over the limit of 65536 bytes\n413",
            )

    def test_h2c_upgrade_gets_http_1_1_on_a_connection_that_goes_on(self):
        url = self.start().url("/echo")
        report = " %{http_version} %{num_connects},"
        result = self.curl("--http2", "-d", "x", "-w", report, url, url)
        self.assertEqual(result.stdout, b"x 1.1 1,x 1.1 0,")

    def test_raw_utf8_in_a_query(self):
        server = self.start()
        raw = self.curl(server.url("/a?q=café")).stdout
        self.assertEqual(raw, self.curl(server.url("/a?q=caf%C3%A9")).stdout)
        self.assertTrue(raw.startswith(b"GET /a?q=caf%C3%A9 HTTP/1.1\r\n"))

    def test_tls_on_the_plain_port_is_logged(self):
        server = self.start("--log-format", "json")
        self.assertEqual(run("curl", f"https://127.0.0.1:{server.port}/").returncode, 35)
        server.await_log("TLS handshake.*\n")
        lines = [json.loads(line) for line in server.log().splitlines()]
        self.assertIn("TLS", lines[-1]["msg"])

    def test_a_large_download_takes_constant_memory(self):
        root = self.folder()
        with (root / "big").open("wb") as file:
            file.truncate(256 << 20)
        arguments = ("--cacert", certificates.root(), "-o", "/dev/null", "-w", "%{size_download}")
        for tls in ((), certificates.flags()):
            with self.subTest(tls=bool(tls)):
                server = self.start("--root", root, *tls)
                before = server.status("VmHWM")
                result = self.curl(*arguments, server.url("/files/big"))
                self.assertEqual(int(result.stdout), 256 << 20)
                self.assertLess(server.status("VmHWM") - before, 32 << 10)

    def test_files_without_a_root_names_the_flag(self):
        self.assertIn(b"--root", self.curl(self.start().url("/files/a")).stdout)


class Load(Case):
    def test_wrk_runs_clean_and_is_counted(self):
        for procs in (1, 2, 8):
            with self.subTest(procs=procs):
                server = self.start("--procs", procs)
                output = run(
                    "wrk", "-t1", "-c64", "-d1s", f"--timeout={PATIENCE}s", server.url("/echo")
                ).stdout.decode()
                self.assertNotIn("Socket errors", output)
                self.assertNotIn("Non-2xx", output)
                requests = int(re.search(r"(\d+) requests in", output)[1])
                self.assertGreater(requests, 0)
                wait_until(lambda s=server: s.metric("gort_http_open_connections") == 0, "closes")
                counted = server.metric("gort_http_requests_total")
                self.assertTrue(requests <= counted <= requests + 64, (requests, counted))
                self.assertGreater(server.metric("gort_netpoll_parks_total"), 0)

    def test_ten_thousand_busy_connections_share_a_few_threads(self):
        count = 10_000
        _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if hard < count + 300:
            self.skipTest(f"the hard descriptor limit is {hard}")
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
        for procs in (2, 8):
            with self.subTest(procs=procs):
                server = self.start("--procs", procs, "--header-timeout", "1h")
                if "tsan.so" in server.proc("maps").read_text():
                    self.skipTest("TSan cannot follow so many goroutines")
                clients = [server.connect() for _ in range(count)]
                for _ in range(2):
                    for number, client in enumerate(clients):
                        client.ask(f"/{number}")
                    self.assertLess(server.status("Threads"), 100)
                    for number, client in enumerate(clients):
                        self.assertTrue(client.reply().body.startswith(b"GET /%d " % number))
                self.assertEqual(server.metric("gort_http_open_connections"), count)
                for client in clients:
                    client.reset()  # or their ports would stay taken for a minute

    def test_idle_connections_cost_no_threads_and_hold_no_buffers(self):
        _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
        count = 2000
        server = self.start("--procs", 2, prefix=("prlimit", "--nofile=256:"))
        before = server.status("RssAnon") + server.status("VmPTE")
        body = bytes(20_000)
        for _ in range(count):
            client = server.connect()
            client.socket.sendall(
                b"PUT /echo HTTP/1.1\r\nHost: h\r\nContent-Length: 20000\r\n\r\n" + body
            )
            self.assertEqual(client.reply().body, body)
        self.assertEqual(server.metric("gort_http_open_connections"), count)
        self.assertLess(server.status("Threads"), 64)
        if "san.so" not in server.proc("maps").read_text():  # a sanitizer's own memory is larger
            wait_until(lambda: server.status("RssAnon") + server.status("VmPTE") - before
                       <= 6 * count, "6 KiB for each, page tables included")

    def test_running_out_of_descriptors_only_delays_new_clients(self):
        server = self.start("--max-conns", 1000, prefix=("prlimit", "--nofile=40"))
        first = server.connect()
        self.assertEqual(first.ask("/echo").reply().status, 200)
        crowd = [server.connect() for _ in range(60)]
        last = server.connect().ask("/echo")
        server.await_log("Too many open files")
        self.assertEqual(first.ask("/echo").reply().status, 200)
        self.assertFalse(last.answered())
        for client in crowd:
            client.close()
        self.assertEqual(last.reply().status, 200)

    def test_a_stalled_admin_client_blocks_no_other(self):
        server = self.start()
        with socket.create_connection(("127.0.0.1", server.admin_port)) as stalled:
            stalled.sendall(b"GET /metr")
            self.assertEqual(server.admin("/healthz").status, 200)
            stalled.sendall(b"ics HTTP/1.0\r\n\r\n")
            self.assertEqual(stalled.recv(12, socket.MSG_WAITALL), b"HTTP/1.1 200")
