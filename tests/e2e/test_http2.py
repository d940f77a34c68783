"""HTTP/2 through the clients and the proxy that people use, and what a reply tells of its way."""

import json
import random
import signal
import socket
import subprocess
from pathlib import Path

import certificates
from harness import ENVIRONMENT, FOREVER, PATIENCE, PROGRAMS, Case, run, wait_until

BODY = random.Random(5).randbytes(5 << 20)


class Tools(Case):
    def output(self, *command, **options):
        result = run(*map(str, command), **options)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def program(self, name):
        if not (PROGRAMS / name).exists():
            self.skipTest(f"tests/run.sh could not get {name}")
        return PROGRAMS / name


class PriorKnowledge(Tools):
    def flags(self):
        return ()

    def curl(self, target, *flags, **options):
        return self.output("curl", "-sS", "--fail", "--http2-prior-knowledge", "--cacert",
                           certificates.root(), *flags, self.server.url(target), **options)

    def setUp(self):
        root = self.folder()
        (root / "big").write_bytes(BODY)
        self.server = self.start("--procs", 1, "--root", root, "--access-log", root / "log",
                                 *self.flags())
        self.access_log = root / "log"

    def test_curl(self):
        self.assertEqual(self.curl("/echo", "-w", "%{http_version}"), b"2")
        self.assertTrue(self.curl("/files/big") == BODY)
        self.assertTrue(self.curl("/echo", "--data-binary", "@-", input=BODY) == BODY)
        self.assertTrue(self.curl("/echo?duplex=true", "-T", "-", input=BODY) == BODY)
        self.assertIn(b"x-sum: 7\r\n", self.curl("/trailers?X-Sum=7", "-i").rpartition(b"}")[2])
        self.assertIn(b"running;dur=", self.curl("/echo?timing=1", "-i"))
        wait_until(lambda: '"GET /files/big HTTP/2.0" 200 5242880' in self.access_log.read_text(),
                   "the access log")

    def test_curl_reads_a_refusal_while_it_is_still_sending(self):
        for body in (b"abc", BODY) * 10:
            status = self.curl("/get", "--no-fail", "-o/dev/null", "-w%{http_code}",
                               "--data-binary", "@-", input=body)
            self.assertEqual(status, b"405")

    def test_h2load_at_and_beyond_the_limit_of_streams(self):
        for streams in (16, 256, 1000):
            report = self.output("h2load", "-n2000", "-c2", f"-m{streams}",
                                 self.server.url("/delay/1ms")).decode()
            self.assertIn("2000 succeeded, 0 failed, 0 errored", report)

    def test_an_echo_passes_a_hog_on_its_connection_and_leaving_ends_the_hog(self):
        urls = map(self.server.url, (f"/cpu?ms={FOREVER}&kind=hash", "/stream/1"))
        with subprocess.Popen(["stdbuf", "-o0", "nghttp", *urls], stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL) as client:
            try:
                self.assertEqual(json.loads(client.stdout.readline())["id"], 0)
                self.server.await_cpu(0.05)
            finally:
                client.kill()
        wait_until(lambda: '"GET /cpu' in self.access_log.read_text(), "the hog to end")
        self.assertEqual(self.server.metric("gort_http_connections_total"), 1)

    def test_a_stop_under_load_answers_every_request_that_it_took(self):
        command = ["h2load", "-n100000000", "-c4", "-m16", self.server.url("/delay/1ms")]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as load:
            try:
                wait_until(lambda: self.access_log.stat().st_size > 50_000, "load")
                self.server.process.send_signal(signal.SIGTERM)
                self.assertEqual(self.server.exit_status(), 0)
                report = load.communicate(timeout=PATIENCE)[0].decode()
            finally:
                load.kill()
        lines = self.access_log.read_text().splitlines()
        self.assertEqual([line for line in lines if '" 200 ' not in line or "cut" in line], [])
        self.assertIn(f" {len(lines)} succeeded", report)


class Alpn(PriorKnowledge):
    def flags(self):
        return certificates.flags()

    def test_go(self):
        environment = {**ENVIRONMENT, "SSL_CERT_FILE": str(certificates.root())}
        self.assertEqual(
            self.output(self.program("go-client"), self.server.url(""), env=environment),
            b"passed\n")
        self.assertEqual(self.server.metric("gort_http_connections_total"), 1)


class Whereabouts(Tools):
    def describe(self, url, *flags):
        return json.loads(self.output("curl", "-sS", "--cacert", certificates.root(), *flags, url))

    def test_a_reply_names_its_replica_and_the_real_peer(self):
        server = self.start("--name", "blue é", *certificates.flags())
        reply = self.describe(f"https://localhost:{server.port}/get", "-4", "--tlsv1.3",
                              "-H", "X-Forwarded-For: 192.0.2.7")
        self.assertEqual(reply["server"], {"hostname": socket.gethostname(), "name": "blue é",
                                           "address": f"127.0.0.1:{server.port}"})
        self.assertEqual(reply["origin"], "192.0.2.7")
        self.assertRegex(reply["connection"].pop("peer"), r"^127\.0\.0\.1:\d+$")
        self.assertRegex(reply["connection"]["tls"].pop("cipher"), "^TLS_")
        self.assertEqual(reply["connection"], {
            "protocol": "HTTP/2.0",
            "tls": {
                "version": "TLSv1.3",
                "sni": "localhost",
                "alpn": "h2"
            }
        })
        self.assertEqual(self.describe(server.url("/ip"), "-H", "X-Forwarded-For: 192.0.2.7"),
                         {"origin": "192.0.2.7", "peer": "127.0.0.1"})
        self.assertEqual(server.get("/any").headers["X-Served-By"].encode("latin-1").decode(),
                         f"blue é on {socket.gethostname()}")

    def test_http2_can_be_switched_off(self):
        server = self.start("--http2", "off", *certificates.flags())
        self.assertEqual(self.describe(server.url("/get"))["connection"]["tls"]["alpn"], "http/1.1")

    def test_a_proxy_that_speaks_http2_and_names_its_client(self):
        server = self.start(listen="proxy://127.0.0.1:0")
        ports = {}
        for name in ("FIRST", "SECOND"):
            holder = socket.socket()  # bound, so that nobody gets the port by chance
            self.addCleanup(holder.close)
            holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            holder.bind(("127.0.0.1", 0))
            ports[name] = holder.getsockname()[1]
        addresses = {
            name: f"127.0.0.1:{port}"
            for name, port in {
                **ports, "ECHO": server.port
            }.items()
        }
        proxy = subprocess.Popen([self.program("haproxy-peer"), "-q", "-f",
                                  Path(__file__).with_name("h2_proxy.cfg")], env=addresses)
        self.addCleanup(proxy.wait)
        self.addCleanup(proxy.kill)
        for port in ports.values():
            site = f"http://127.0.0.1:{port}"
            wait_until(lambda: run("curl", "-f", f"{site}/healthz").returncode == 0, "HAProxy")
            seen = self.describe(f"{site}/get", "--interface", "127.0.0.9")["connection"]
            self.assertEqual(
                (seen["protocol"], seen["peer"].split(":")[0], seen["proxy"].split(":")[0]),
                ("HTTP/2.0", "127.0.0.9", "127.0.0.1"))
            self.assertTrue(
                self.output("curl", "-sS", "-T", "-", f"{site}/echo", input=BODY) == BODY)

    def test_the_proxy_header_comes_before_tls(self):
        server = self.start(*certificates.flags(), listen="tls+proxy://127.0.0.1:0")
        with socket.create_connection(("127.0.0.1", server.port), PATIENCE) as plain:
            plain.sendall(b"PROXY TCP4 192.0.2.7 127.0.0.1 9 443\r\n")
            with certificates.client_context().wrap_socket(plain,
                                                           server_hostname="localhost") as tls:
                tls.sendall(b"GET /ip HTTP/1.0\r\n\r\n")
                self.assertIn(b'"peer": "192.0.2.7"', tls.makefile("rb").read())

    def test_a_client_certificate_is_required_checked_and_shown(self):
        authority = certificates.issue("clients")
        cert, key = certificates.issue("client", authority)
        stranger = certificates.issue(
            "localhost", certificates.issue("intermediate", certificates.issue("root")))
        server = self.start(*certificates.flags(), "--tls-client-ca", authority[0])
        for version in (("--tls-max", "1.2"), ("--tlsv1.3",)):
            curl = ("curl", "-sS", "--cacert", certificates.root(), *version)
            # The second connection resumes the session of the first.
            both = self.output(*curl, "--http1.1", "-H", "Connection: close", "--cert", cert,
                               "--key", key, server.url("/get"), server.url("/get")).decode()
            for text in both.replace("}\n{", "}\0{").split("\0"):
                shown = json.loads(text)["connection"]["tls"]["client_certificate"]
                self.assertEqual((shown["subject"], shown["issuer"], shown["alt_names"]),
                                 ("CN=client", "CN=clients", ["URI:spiffe://test/client"]))
            for flags in ((), ("--cert", stranger[0], "--key", stranger[1])):
                self.assertEqual(run(*curl, *flags, server.url("/get")).stdout, b"")
        digest = certificates.openssl("x509", "-in", cert, "-noout", "-fingerprint", "-sha256")
        self.assertEqual(shown["sha256"],
                         digest.decode().split("=")[1].strip().replace(":", "").lower())
        server.await_log("handshake with .* failed: peer did not return a certificate")
        server.await_log("handshake with .* failed: .*unable to get local issuer")
