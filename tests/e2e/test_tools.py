"""The other tools that people point at an echo server, each over plain HTTP and over TLS."""

import http.client
import random
import re
import shutil
import socket
import subprocess
import urllib.error
import urllib.request
from pathlib import Path

import certificates
from harness import ENVIRONMENT, PATIENCE, PROGRAMS, Case, run, wait_until

HERE = Path(__file__).parent
BODY = random.Random(3).randbytes(2 << 20)


class Plain(Case):
    def flags(self):
        return ()

    def setUp(self):
        self.server = self.start("--procs", 2, "--max-body", "4MiB", *self.flags())

    def output(self, *command, **options):
        result = run(*command, **options)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def upload(self):
        file = self.folder() / "upload"
        file.write_bytes(BODY[:1000])
        return file

    def connections(self):
        return self.server.metric("gort_http_connections_total")

    def test_ab_with_and_without_keep_alive(self):
        ab = ("ab", "-n200", "-c4", f"-s{PATIENCE}", "-p", self.upload())
        kept = self.output(*ab, "-k", self.server.url("/echo")).decode()
        self.assertRegex(kept, r"Keep-Alive requests: +200\n")
        self.assertEqual(self.connections(), 4)
        for report in (kept, self.output(*ab, self.server.url("/echo")).decode()):
            self.assertRegex(report, r"Complete requests: +200\nFailed requests: +0\n")
            self.assertRegex(report, r"Document Length: +1000 bytes")
            self.assertNotIn("Non-2xx", report)

    def test_h2load_pipelines(self):
        report = self.output("h2load", "--h1", "-n2000", "-c4", "-m16",
                             self.server.url("/echo?size=1000")).decode()
        self.assertIn("2000 succeeded, 0 failed, 0 errored", report)
        self.assertIn("(2000000) data", report)
        self.assertEqual(self.connections(), 4)

    def test_wrk_posts_large_bodies(self):
        script = self.folder() / "post.lua"
        script.write_text('wrk.method = "POST"\nwrk.body = string.rep("a", 4000000)\n')
        report = self.output("wrk", "-t1", "-c2", "-d1s", f"--timeout={PATIENCE}s", "-s", script,
                             self.server.url("/echo")).decode()
        self.assertNotRegex(report, "Socket errors|Non-2xx")
        self.assertGreater(int(re.search(r"(\d+) requests in", report)[1]), 0)

    def test_python(self):
        connection = http.client.HTTPConnection("127.0.0.1")
        connection.sock = self.server.connect().socket
        for body in (BODY, iter((BODY[:5], BODY[5:]))):  # sized, then chunked
            connection.request("POST", "/echo", body)
            self.assertTrue(connection.getresponse().read() == BODY)
        self.assertEqual(self.connections(), 1)

        opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}),
            urllib.request.HTTPSHandler(context=certificates.client_context()))
        with opener.open(self.server.url("/redirect/2"), timeout=PATIENCE) as reply:
            self.assertEqual(reply.url, self.server.url("/get"))
        with self.assertRaises(urllib.error.HTTPError) as refusal:  # it sends all, then reads
            opener.open(self.server.url("/echo"), BODY * 8, timeout=PATIENCE)
        with refusal.exception as reply:
            self.assertEqual(reply.code, 413)

    def test_node(self):
        environment = {**ENVIRONMENT, "NODE_EXTRA_CA_CERTS": certificates.root()}
        self.assertEqual(
            self.output("node", HERE / "http_client.js", self.server.url(""), env=environment),
            b"passed\n")

    def start_nginx(self):
        """Returns the curl command that reaches it."""
        nginx = shutil.which("nginx-peer", path=PROGRAMS) or shutil.which("nginx")
        if not nginx:
            self.skipTest("there is no nginx")
        folder = self.folder()
        config = (HERE / "proxy.conf").read_text()
        for name, value in {"PORT": self.server.port, "SOCKET": folder / "socket",
                            "SCHEME": self.server.scheme, "ROOT": certificates.root()}.items():
            config = config.replace(f"@{name}@", str(value))
        (folder / "nginx.conf").write_text(config)
        process = subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"])
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        with socket.socket(socket.AF_UNIX) as probe:
            wait_until(lambda: probe.connect_ex(str(folder / "socket")) == 0, "nginx")
        return "curl", "-sS", "--fail", "--unix-socket", folder / "socket"

    def test_nginx_as_a_proxy(self):
        curl = self.start_nginx()
        for base, connections in (("http://proxy", 1), ("http://proxy/old", 4)):
            for upload in (("--data-binary", "@-"), ("-T", "-")):  # sized, then chunked
                self.assertTrue(self.output(*curl, *upload, f"{base}/echo", input=BODY) == BODY)
            self.assertEqual(self.output(*curl, f"{base}/stream/3").count(b"\n"), 3)
            self.assertIn(b"Content-Length: 9\r\n", self.output(*curl, "-I", f"{base}/bytes/9"))
            self.assertEqual(self.connections(), connections)


class OverTls(Plain):
    def flags(self):
        return certificates.flags()
