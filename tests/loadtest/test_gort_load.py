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
from collections import Counter

from scripted_server import ScriptedServer, ok

GORT_LOAD = os.path.join(os.environ["BIN_DIR"], "gort-load")
TWENTY = ("--rate", "200", "--duration", "100ms")
PATIENT = ("--timeout", "60s")


def echo(connection, request):
    connection.send(ok(request.body))


def silence(connection, request):
    pass


def path_of(request):
    return request.head.split()[1].decode()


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
        return self.finish(self.start("--json", "--max-errors", "100%", *flags, path=path))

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
        self.assertIsNone(report["slowdown"])
        self.assertCounts(report["urls"][0], planned=20, base_us=None, slowdown=None)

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


class Mixes(LoadTest):
    def test_urls_share_the_connections_and_are_counted_apart(self):
        def route(connection, request):
            status = b"404 No" if path_of(request) == "/gone" else b"200 OK"
            connection.send(ok(b"other", status))

        self.serve(route)
        urls = [self.server.url + path for path in ("/a", "/gone", "/echo")]
        report = self.load("-r", "1000", "-d", "100ms", *PATIENT, "-b", "hi", "--weights", "8,1,1",
                           "--base-times", "1ms,1s,1s", "--max-connections", "1", *urls[:2])
        seen = Counter(map(path_of, self.server.requests))
        self.assertEqual(
            [(u["url"], u["weight"], u["planned"], u["answered"], u["errors"], u["base_us"])
             for u in report["urls"]],
            [(urls[0], 8, seen["/a"], seen["/a"], 0, 1e3),
             (urls[1], 1, seen["/gone"], 0, seen["/gone"], 1e6),
             (urls[2], 1, seen["/echo"], 0, seen["/echo"], 1e6)])
        self.assertGreater(seen["/a"], 66)
        self.assertCounts(report, planned=100, connections={"opened": 1, "peak": 1},
                          errors_by_cause={"status 404": seen["/gone"],
                                           "wrong echo": seen["/echo"]})
        self.assertEqual({request.body for request in self.server.requests}, {b"hi"})
        for name, us in report["urls"][0]["latency_us"].items():
            self.assertAlmostEqual(report["urls"][0]["slowdown"][name], us / 1000)
            self.assertAlmostEqual(report["slowdown"][name], us / 1000, delta=us / 400_000)

    def test_requests_that_were_never_sent_keep_their_urls(self):
        def planned(script, *flags):
            self.serve(script)
            report = self.load(*TWENTY, *flags, "--base-times", "1,1", self.server.url)
            return [(url["planned"], url["unanswered"]) for url in report["urls"]]

        self.assertEqual(planned(silence, "--timeout", "0", "--max-connections", "1"),
                         [(count, count) for count, _ in planned(echo, *PATIENT)])

    def test_a_base_time_is_a_median_measured_before_the_run(self):
        def script(connection, request):
            time.sleep({1: 0.02, 2: 1}.get(request.number, 0))
            connection.send(ok(status=b"404 No" if path_of(request) == "/gone" else b"200 OK"))

        self.serve(script)
        report = self.load(*TWENTY, *PATIENT, self.server.url + "/a", path="/gone")
        paths = [path_of(request) for request in self.server.requests]
        self.assertEqual(paths[:4], ["/a"] * 3 + ["/gone"])
        self.assertLessEqual(len(paths), 3 + 15 + 20)
        self.assertGreaterEqual(report["urls"][0]["base_us"], 20_000)
        self.assertLess(report["urls"][0]["base_us"], 1_000_000)
        self.assertCounts(report["urls"][1], base_us=None, slowdown=None)
        self.assertCounts(report, planned=20, slowdown=None)
        self.assertIn("/gone: status 404; state it with --base-times", self.stderr)

    def test_ctrl_c_while_measuring_a_base_time(self):
        self.serve(silence)
        process = self.start("--json", *PATIENT, "--max-slowdown", "10")
        self.server.await_requests(1)
        process.send_signal(signal.SIGINT)
        report = self.finish(process, status=130)
        self.assertCounts(report, planned=0, interrupted=True)
        self.assertCounts(report["sweep"], rate=None, limit="interrupted", steps=[])


class Sweeps(LoadTest):
    """Whether a good step holds depends on the machine's speed, so the C++ tests cover that."""

    SWEEP = ("--max-slowdown", "1000", "--base-times", "1s", "-d", "100ms")

    def steps(self, report):
        return [(step["rate"], step["held"], step["why"]) for step in report["sweep"]["steps"]]

    def test_it_halves_down_to_one_request_and_reports_the_last_step(self):
        self.serve(lambda c, _: c.send(ok(status=b"503 Busy")))
        report = self.load(*self.SWEEP, *PATIENT, "-r", "40")
        self.assertEqual(self.steps(report), [(rate, False, "errors") for rate in (40, 20, 10)])
        self.assertCounts(report["sweep"], max_slowdown=1000, rate=None, limit="server")
        self.assertCounts(report, rate=10, errors=1)
        self.assertEqual(len(self.server.requests), 4 + 2 + 1)

    def test_the_report_is_of_the_best_step_that_held(self):
        self.serve(lambda c, r: c.send(ok(status=b"503 Busy" if r.number else b"200 OK")))
        report = self.load(*self.SWEEP, *PATIENT, "-r", "10")
        if self.steps(report) == [(10, False, "gort-load")]:
            self.skipTest("the first send was late")
        self.assertEqual([rate for rate, held, _ in self.steps(report) if held], [10])
        self.assertCounts(report["sweep"], rate=10, limit="server")
        self.assertCounts(report, rate=10, answered=1, errors=0)

    def test_a_step_waits_for_the_late_replies_of_the_one_before(self):
        events = []

        def script(connection, request):
            events.append("asked")
            if request.number < 2:
                self.server.await_requests(2)
                time.sleep(0.6 if request.number == 0 else 0)
            events.append("replied")
            connection.send(ok(status=b"503 Busy"))

        self.serve(script)
        self.load("--max-slowdown", "2", "--base-times", "1", "-r", "5", "-d", "400ms",
                  "--timeout", "200ms")
        self.assertEqual(events[:5], ["asked", "asked", "replied", "replied", "asked"])

    def test_after_giving_up_on_replies_it_probes_until_the_server_is_back(self):
        def script(connection, request):
            if request.number >= 2:
                connection.send(ok(status=b"200 OK" if request.number == 4 else b"503 Busy"))

        self.serve(script)
        report = self.load(*self.SWEEP, "-r", "20", "--timeout", "200ms")
        self.assertEqual(self.steps(report)[0], (20, False, "unanswered"))
        self.server.await_requests(2 + 3 + 1)
        self.assertEqual((len(self.server.requests), report["planned"]), (6, 1))

    def test_ctrl_c_keeps_the_finished_steps(self):
        self.serve(lambda c, r: r.number >= 4 or c.send(ok(status=b"503 Busy")))
        process = self.start(*self.SWEEP, *PATIENT, "-r", "40")
        self.server.await_requests(5)
        process.send_signal(signal.SIGINT)
        out, _ = process.communicate(timeout=120)
        self.assertEqual(process.returncode, 130)
        self.assertRegex(out, r"p99/base  URL\n +0 +0 +[12] +1.00 s .*x  /echo\n")
        self.assertRegex(out, r"\n\n +40/s .*/echo failed\n\n.*: none\nthe sweep was interrupted")

    def test_a_server_that_goes_away_still_gets_a_report(self):
        def die(connection, request):
            self.server.stop()
            connection.send(ok(status=b"503 Busy"))

        self.serve(die)
        report = self.load(*self.SWEEP, *PATIENT, "-r", "20", "-c", "1")
        self.assertEqual(self.steps(report), [(20, False, "errors")])
        self.assertCounts(report["sweep"], limit="unreachable")

    def test_it_cannot_start_without_a_base_time(self):
        self.serve(lambda c, _: c.send(ok(status=b"404 No")))
        process = self.start("--max-slowdown", "10")
        out, err = process.communicate(timeout=120)
        self.assertEqual((process.returncode, out), (1, ""))
        self.assertIn("/echo: status 404", err)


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
                ([f"ftp://{address}"], 2, "only http:// and https:// are supported"),
                (["-H", "oops", address], 2, "'oops' is not of the form"),
                (["--weights", "1,0", address, address], 2, "'0' is not a positive number"),
                ([], 2, "URL is required"),
            ):
                run = subprocess.run([GORT_LOAD, *flags], capture_output=True, text=True)
                self.assertEqual((run.returncode, run.stdout), (status, ""))
                self.assertEqual(len(run.stderr.splitlines()), 1)
                self.assertIn(cause, run.stderr)
