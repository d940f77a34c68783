"""The real gort-load against servers whose faults are known.

Time is bounded only from below, and only where a stall guarantees it.
"""

import json
import os
import signal
import socket
import subprocess
import tempfile
import time
import unittest

from scripted_server import ScriptedServer, ok

GORT_LOAD = os.path.join(os.environ["BIN_DIR"], "gort-load")
TWENTY = ("--rate", "200", "--duration", "100ms")
PATIENT = ("--timeout", "60s")


def echo(connection, request):
    connection.send(ok(request.body))


def silence(connection, request):
    pass


class LoadTest(unittest.TestCase):
    def serve(self, script, **options):
        self.server = ScriptedServer(script, **options)
        self.addCleanup(self.server.stop)

    def start(self, *flags, path="/echo"):
        process = subprocess.Popen([GORT_LOAD, *flags, self.server.url + path], text=True,
                                   stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.addCleanup(process.kill)
        return process

    def finish(self, process, status=0):
        out, self.stderr = process.communicate(timeout=120)
        self.assertEqual(process.returncode, status, self.stderr)
        report = json.loads(out)
        self.assertEqual(report["planned"],
                         report["answered"] + report["errors"] + report["unanswered"])
        return report

    def load(self, *flags, path="/echo"):
        return self.finish(self.start("--json", *flags, path=path))

    def assertCounts(self, report, **counts):
        self.assertEqual({name: report[name] for name in counts}, counts, report)


class Requests(LoadTest):
    def test_each_planned_request_is_sent_once_with_a_body_of_its_own(self):
        self.serve(echo)
        report = self.load(*TWENTY, *PATIENT, "--body-size", "64")
        self.assertCounts(report, sent=20, answered=20, echo_checked=True, statuses={"200": 20})
        curve = {point["percentile"]: point["us"] for point in report["latency_curve"]}
        self.assertEqual(list(curve), [0, 50, 75, 90, 95])
        self.assertEqual([curve[50], curve[90]], [report["latency_us"][p] for p in ("p50", "p90")])
        bodies = [request.body for request in self.server.requests]
        self.assertEqual((len(bodies), len(set(bodies))), (20, 20))
        self.assertEqual(list(report["latency_us"]), ["p50", "p90", "p99", "p999", "max"])
        self.assertGreaterEqual(report["elapsed_s"], 0.095)

    def test_a_delay_comes_before_the_first_send(self):
        arrivals = []

        def note(connection, request):
            arrivals.append(time.monotonic())
            echo(connection, request)

        self.serve(note)
        start = time.monotonic()
        self.assertCounts(self.load(*TWENTY, *PATIENT, "--delay", "400ms"), answered=20)
        self.assertGreaterEqual(min(arrivals) - start, 0.4)

    def test_method_headers_and_a_binary_file_reach_the_server(self):
        self.serve(echo)
        with tempfile.NamedTemporaryFile() as file:
            file.write(bytes(range(256)))
            file.flush()
            report = self.load(*TWENTY, *PATIENT, "-X", "PUT", "-H", "X-Tag: a b",
                               "--body-file", file.name, path="/echo?q=1")
        self.assertCounts(report, answered=20)
        request = self.server.requests[0]
        self.assertTrue(request.head.startswith(b"PUT /echo?q=1 HTTP/1.1\r\n"))
        self.assertIn(b"\r\nX-Tag: a b\r\n", request.head)
        self.assertEqual(request.body, bytes(range(256)))

    def test_a_body_larger_than_the_socket_buffers_is_echoed_as_it_goes(self):
        def stream(connection, request):
            connection.send(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % request.body)
            for _ in range(request.body // 65536):
                connection.send(connection.rfile.read(65536))

        self.serve(stream, reads_bodies=False)
        report = self.load("-r", "20", "-d", "100ms", *PATIENT, "--body-size", "32MiB")
        self.assertCounts(report, answered=2, echo_checked=True)

    def test_a_refusal_that_comes_before_the_whole_body_is_read(self):
        self.serve(lambda c, _: c.send(ok(status=b"413 Too Large")), reads_bodies=False)
        report = self.load("-r", "20", "-d", "100ms", *PATIENT, "--body-size", "32MiB")
        self.assertCounts(report, errors_by_cause={"status 413": 2})


class Stalls(LoadTest):
    def test_sending_goes_on_through_a_stall_and_every_request_shows_it(self):
        def answer_after_the_last(connection, request):
            self.server.await_requests(50)
            echo(connection, request)

        self.serve(answer_after_the_last)
        report = self.load("-r", "100", "-d", "500ms", "-c", "2", *PATIENT)
        self.assertCounts(report, answered=50, connections={"opened": 50, "peak": 50})
        # Request i is due at 10i ms, and none is answered before 490 ms.
        for name, least_ms in {"p50": 240, "p90": 440, "max": 490}.items():
            self.assertGreaterEqual(report["latency_us"][name], least_ms * 1000)

    def test_a_request_that_waits_at_the_cap_is_timed_from_its_plan(self):
        def stall_once(connection, request):
            if request.number == 0:
                time.sleep(0.5)
            echo(connection, request)

        self.serve(stall_once)
        report = self.load(*TWENTY, *PATIENT, "--max-connections", "1")
        self.assertCounts(report, answered=20, held_back=19, connections={"opened": 1, "peak": 1})
        self.assertGreaterEqual(report["latency_us"]["p50"], 450_000)
        self.assertIn("found all 1 connections busy", self.stderr)

    def test_a_server_that_never_answers(self):
        self.serve(silence)
        report = self.load(*TWENTY, "--timeout", "300ms")
        self.assertCounts(report, planned=20, answered=0, errors=0, unanswered=20)
        self.assertGreaterEqual(report["latency_us"]["p50"], 350_000)
        self.assertIn("20 requests got no answer", self.stderr)

    def test_requests_that_never_got_a_connection_are_unanswered_too(self):
        self.serve(silence)
        report = self.load(*TWENTY, "--timeout", "1s", "--max-connections", "1")
        self.assertCounts(report, planned=20, sent=1, unanswered=20, held_back=19)

    def test_a_few_unanswered_requests_own_the_tail(self):
        self.serve(lambda c, request: request.number < 3 or echo(c, request))
        report = self.load(*TWENTY, "--timeout", "1s")
        self.assertGreaterEqual(report["unanswered"], 3)
        self.assertGreaterEqual(report["latency_us"]["p90"], 1_000_000)

    def test_it_owns_up_to_a_stall_of_its_own(self):
        self.serve(echo)
        process = self.start("--json", "-r", "20", "-d", "5m")
        self.server.await_requests(1)
        process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, process.pid, os.WSTOPPED)
        time.sleep(0.5)
        process.send_signal(signal.SIGCONT)
        process.send_signal(signal.SIGINT)
        report = self.finish(process, status=130)
        self.assertGreaterEqual(report["lateness_us"]["max"], 450_000)
        self.assertGreaterEqual(report["latency_us"]["max"], 450_000)
        self.assertIn("could not keep the rate", self.stderr)


class Replies(LoadTest):
    def test_wrong_bytes_are_errors_unless_the_check_is_off(self):
        self.serve(lambda c, request: c.send(ok(request.body[:-1] + b"!")))
        report = self.load(*TWENTY, *PATIENT, "--body", "hello")
        self.assertCounts(report, answered=0, errors_by_cause={"wrong echo": 20})
        self.assertIsNone(report["latency_us"]["p50"])
        self.assertCounts(self.load(*TWENTY, *PATIENT, "-b", "hello", "--echo", "off"), answered=20)

    def test_the_echo_of_another_request_is_wrong(self):
        self.serve(lambda c, _: c.send(ok(self.server.requests[0].body)))
        self.assertCounts(self.load(*TWENTY, *PATIENT, "--body-size", "32"), answered=1, errors=19)

    def test_replies_that_end_the_connection(self):
        for reply in (b"HTTP/1.0 200 OK\r\n\r\nhi", ok(b"hi", headers=b"Connection: close\r\n")):
            with self.subTest(reply):
                self.serve(lambda c, _: (c.send(reply), c.close()))
                report = self.load(*TWENTY, *PATIENT, "-c", "1", "-b", "hi")
                self.assertCounts(report, answered=20, resent=0)
                self.assertEqual(report["connections"]["opened"], 20)

    def test_each_failure_is_counted_under_its_cause(self):
        for reply, cause in {
            b"": "closed without a reply",
            ok(b"hello")[:-1]: "closed in the middle of the reply",
            ok(status=b"503 Busy", headers=b"Connection: close\r\n"): "status 503",
            b"SSH-2.0\r\n": "malformed reply",
        }.items():
            with self.subTest(cause):
                self.serve(lambda c, _: (c.send(reply), c.close()))
                causes = self.load(*TWENTY, *PATIENT)["errors_by_cause"]
                self.assertEqual([(name.split(":")[0], count) for name, count in causes.items()],
                                 [(cause, 20)])

    def test_a_server_that_closes_idle_connections_causes_no_error(self):
        self.serve(lambda c, request: (echo(c, request), c.close()))
        self.assertCounts(self.load(*TWENTY, *PATIENT, "-c", "1"), answered=20)
        self.assertEqual(len(self.server.requests), 20)

    def test_a_request_that_crosses_the_close_is_sent_again(self):
        self.serve(lambda c, request: c.close() if c.served else echo(c, request))
        report = self.load(*TWENTY, *PATIENT, "--max-connections", "1", "--body-size", "8")
        self.assertCounts(report, answered=20, resent=19)


class Terminal(LoadTest):
    def test_progress_goes_to_stderr_and_ctrl_c_still_reports(self):
        self.serve(echo)
        process = self.start("--json", "-r", "50", "-d", "5m")
        self.assertRegex(process.stderr.readline(), r"\d+ s  sent \d+  answered \d+")
        process.send_signal(signal.SIGINT)
        report = self.finish(process, status=130)
        self.assertTrue(report["interrupted"])
        self.assertGreaterEqual(report["planned"], 50)

    def test_the_text_report(self):
        self.serve(echo)
        out, _ = self.start(*TWENTY, *PATIENT, "-b", "x").communicate(timeout=120)
        self.assertRegex(out, r"sent +20\nanswered +20 .*echo checked\)\nerrors +0\nunanswered +0")
        self.assertRegex(out, r"\nlatency +([\d.]+ [um]?s\s+){5}own lateness")

    def test_a_run_that_cannot_start_says_why_in_one_line(self):
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            address = f"127.0.0.1:{closed.getsockname()[1]}"
            for flags, status, cause in (
                ([address], 1, f"cannot connect to {address}: Connection refused"),
                ([f"https://{address}"], 2, "only http:// is supported"),
                (["-H", "oops", address], 2, "'oops' is not of the form"),
                ([], 2, "URL is required"),
            ):
                run = subprocess.run([GORT_LOAD, *flags], capture_output=True, text=True)
                self.assertEqual((run.returncode, run.stdout), (status, ""))
                self.assertEqual(len(run.stderr.splitlines()), 1)
                self.assertIn(cause, run.stderr)
