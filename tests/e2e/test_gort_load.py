"""gort-load against the real server, over TLS and HTTP/2."""

import json

import certificates
from harness import PATIENCE, PROGRAMS, Case, run

TWENTY = ("--rate", 200, "--duration", "100ms", "--timeout", PATIENCE)


class Load(Case):
    def load(self, *flags, status=0, **options):
        result = run(PROGRAMS / "gort-load", "-q", "--json", *map(str, flags), **options)
        self.assertEqual(result.returncode, status, result.stderr)
        return json.loads(result.stdout) if result.stdout else result.stderr.decode()

    def test_bodies_come_back_over_every_protocol(self):
        for server in (self.start(), self.start(*certificates.flags())):
            for protocol in ((), ("--http2",)):
                for body in (("--body-size", 1), ("--body-size", "600k", "--chunked"),
                             ("--body-file", "-")):
                    report = self.load(*TWENTY, "-c1", "--cacert", certificates.root(), *protocol,
                                       *body, server.url("/echo"), input=b"piped")
                    self.assertEqual((report["answered"], report["echo_checked"]), (20, True),
                                     report)

    def test_http2_shares_a_connection_up_to_the_servers_limit(self):
        url = self.start().url("/delay/10m")
        for requests, connections in ((100, 1), (600, 3)):
            report = self.load("--http2", "-c1", "--delay", "50ms", "--rate", requests * 10, "-d",
                               "100ms", "--timeout", "200ms", "--max-errors", "100%", url)
            self.assertEqual((report["errors"], report["unanswered"]), (0, requests))
            self.assertIn(report["connections"]["peak"], range(connections, 2 * connections + 1))

    def test_a_goaway_loses_no_request(self):
        report = self.load("--http2", "-c1", "--rate", 5000, "-d", "100ms", "--timeout", PATIENCE,
                           self.start().url("/echo?close=10"))
        self.assertEqual(report["answered"], 500, report)
        self.assertGreater(report["connections"]["opened"], 1)

    def test_certificates_are_checked_unless_that_is_waived(self):
        server = self.start(*certificates.flags(), listen="127.0.0.2:0")
        url = f"https://127.0.0.2:{server.port}/"
        self.assertIn("unable to get local issuer", self.load(url, status=1))
        self.assertIn("mismatch", self.load("--cacert", certificates.root(), url, status=1))
        self.assertIn("--cacert", self.load("--cacert", "none", url, status=2))
        self.assertEqual(self.load(*TWENTY, "-k", url)["answered"], 20)

    def test_a_client_certificate_and_credentials_in_the_url(self):
        authority = certificates.issue("clients")
        cert, key = certificates.issue("client", authority)
        server = self.start(*certificates.flags(), "--tls-client-ca", authority[0])
        url = server.url("/basic-auth/a/b@").replace("//", "//a:b%40@")
        report = self.load(*TWENTY, "-k", "--cert", cert, "--key", key, url)
        self.assertEqual((report["answered"], report["url"]), (20, server.url("/basic-auth/a/b@")))
        self.assertEqual(self.load(*TWENTY, "-k", url, status=3)["errors"], 20)

    def test_a_server_without_http2_is_named_as_such(self):
        report = self.load(*TWENTY, "--http2", self.start("--http2", "off").url("/"), status=3)
        self.assertEqual(report["errors"], 20)
        self.assertRegex(max(report["errors_by_cause"], key=report["errors_by_cause"].get),
                         "HTTP/2")

    def test_a_ramp_shows_in_the_series(self):
        flags = ("--rate", 100, "--ramp-to", 900, "-d", "400ms", "--interval", "100ms",
                 self.start().url("/"))
        series = self.load(*flags)["series"]
        for row, planned in zip(series, (20, 40, 60, 80), strict=True):
            self.assertAlmostEqual(row["answered"], planned, delta=1)
            self.assertGreater(row["latency_us"]["p50"], 0)
        self.assertRegex(run(PROGRAMS / "gort-load", *map(str, flags)).stdout.decode(),
                         r"(?s)100/s to 900/s.*planned/s.*\n +300 ms +[78]\d\d\.0 ")

    def test_thresholds_set_the_exit_status(self):
        server = self.start()
        mix = ("--weights", "1,1", "--base-times", "1,1", server.url("/delay/5ms"),
               server.url("/status/500"))
        errors = self.load(*TWENTY, *mix)["errors"]
        for flags, status in ((("--max-p50", "1h", "--max-errors", errors),
                               0), (("--max-errors", f"{5 * errors}%"), 0),
                              (("--max-errors", errors - 1), 3), (("--max-errors", "1%"), 3),
                              (("--max-p99", "5ms"), 3), (("--max-latency", "5ms"), 3)):
            missed = self.load(*TWENTY, *flags, *mix, status=status)["missed_thresholds"]
            self.assertEqual([flags[0] in each for each in missed], [True] if status else [])
        silent = ("--rate", 10, "-d", "100ms", "--timeout", 0, server.url("/delay/10m"))
        self.assertEqual(
            self.load(*silent, status=3)["missed_thresholds"], ["no request was answered"])
        self.load(*silent, "--max-errors", "100%", "--max-p50", "1h", status=3)
