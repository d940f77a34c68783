"""The peers give the answers that the comparisons rest on."""

import http.client
import json
import os
import re
import socket
import subprocess
import tempfile
import unittest
from pathlib import Path

from scenarios import machine

BIN = Path(os.environ["BIN_DIR"])


def start(case, *command):
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    case.addClassCleanup(process.communicate)
    case.addClassCleanup(process.kill)
    return int(re.search(r"listening on 127.0.0.1:(\d+)", process.stderr.readline())[1])


class Floor(unittest.TestCase):
    REQUEST = b"GET / HTTP/1.1\r\nHost: h\r\n\r\n"
    REPLY = b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"

    def setUp(self):
        self.socket = socket.create_connection(("127.0.0.1", start(self, BIN / "floor-peer")), 60)
        self.replies = self.socket.makefile("rb")
        self.addCleanup(self.socket.close)
        self.addCleanup(self.replies.close)

    def test_a_pipelined_batch_gets_one_reply_for_each_request(self):
        self.socket.sendall(self.REQUEST * 1000)
        self.socket.shutdown(socket.SHUT_WR)
        self.assertEqual(self.replies.read(), self.REPLY * 1000)

    def test_a_request_may_be_cut_anywhere(self):
        for cut in range(1, len(self.REQUEST)):
            # The first reply shows that the server has read up to the cut.
            for part in (self.REQUEST + self.REQUEST[:cut], self.REQUEST[cut:]):
                self.socket.sendall(part)
                self.assertEqual(self.replies.read(len(self.REPLY)), self.REPLY)
        self.socket.shutdown(socket.SHUT_WR)
        self.assertEqual(self.replies.read(), b"")

    def test_with_close_it_says_so_and_closes(self):
        port = start(self, BIN / "floor-peer", "0", "--close")
        with socket.create_connection(("127.0.0.1", port), 60) as one, one.makefile("rb") as reply:
            one.sendall(self.REQUEST)
            self.assertEqual(reply.read(), self.REPLY[:-2] + b"Connection: close\r\n\r\n")


class Routes:
    """What both of the peers that compute must do."""

    def ask(self, target, body=None, status=200):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, 60)
        self.addCleanup(connection.close)
        connection.request("POST" if body else "GET", target, body)
        reply = connection.getresponse()
        self.assertEqual(reply.status, status, target)
        return reply.read()

    def test_the_work_depends_on_ms_and_not_on_the_clock(self):
        for kind in ("loop", "calls", "hash", "alloc"):
            sums = [json.loads(self.ask(f"/cpu?ms={ms}&kind={kind}"))["checksum"]
                    for ms in (2, 2, 4)]
            self.assertEqual(sums[0], sums[1], kind)
            self.assertNotEqual(sums[0], sums[2], kind)

    def test_a_bad_parameter_of_cpu_is_named(self):
        for query, name in (("", b"ms"), ("ms=nan", b"ms"), ("ms=-1", b"ms"), ("ms=1x", b"ms"),
                            ("ms=1e9", b"ms"), ("ms=1&kind=x", b"kind")):
            self.assertIn(name, self.ask(f"/cpu?{query}", status=400))


class Threads(Routes, unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.port = start(cls, BIN / "threads-peer")

    def connect(self):
        connection = socket.create_connection(("127.0.0.1", self.port), 60)
        self.addCleanup(connection.close)
        return connection

    def replies_until_closed(self, requests, hang_up=False):
        connection = self.connect()
        connection.sendall(requests)
        if hang_up:
            connection.shutdown(socket.SHUT_WR)
        with connection.makefile("rb") as replies:
            return replies.read()

    def test_echoes(self):
        body = bytes(range(256)) * 10_000
        self.assertEqual(self.ask("/echo", body), body)
        self.assertEqual(self.ask("/echo", iter([b"in ", b"chunks"])), b"in chunks")
        self.assertEqual(self.ask("/healthz"), b"ok\n")
        self.ask("/other", status=404)

    def test_cpu_reports_its_time(self):
        reply = json.loads(self.ask("/cpu?kind=hash&ms=2.5"))
        self.assertEqual((reply["kind"], reply["ms"]), ("hash", 2.5))
        self.assertGreater(min(reply["cpu_ms"], reply["wall_ms"]), 0)

    def test_a_pipeline_is_answered_in_order_until_one_asks_to_close(self):
        post = b"POST /echo HTTP/1.1\r\nContent-Length: 3\r\n%s\r\n<%d>"
        replies = self.replies_until_closed(post % (b"", 1) + post % (b"Connection: close\r\n", 2))
        self.assertEqual(re.findall(rb"<\d>", replies), [b"<1>", b"<2>"])

    def test_a_malformed_request_is_refused(self):
        self.assertRegex(self.replies_until_closed(b"nonsense\r\n\r\n"), rb"^HTTP/1.1 400 ")

    def test_the_work_stops_when_its_client_goes(self):
        request = b"GET /cpu?ms=600000 HTTP/1.1\r\n\r\n"
        self.assertEqual(self.replies_until_closed(request, hang_up=True), b"")

    def test_it_holds_over_a_thousand_connections(self):
        machine.raise_descriptor_limit()
        connections = [self.connect() for _ in range(1200)]
        for connection in connections:
            connection.sendall(b"GET /healthz HTTP/1.1\r\n\r\n")
        for connection in connections:
            self.assertTrue(connection.recv(4096).endswith(b"\r\n\r\nok\n"))


@unittest.skipUnless((BIN / "go-peer").exists(), "loadtest/run.sh has not built the Go peer")
class Go(Routes, unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        Path(folder.name, "a.txt").write_text("a file")
        cls.port = start(cls, BIN / "go-peer", "--listen", "127.0.0.1:0", "--root", folder.name,
                         "--scratch", folder.name)

    def test_echoes_and_files(self):
        body = bytes(range(256)) * 1000
        self.assertEqual(self.ask("/echo", body), body)
        self.assertEqual(self.ask("/echo"), b"")
        self.assertEqual(self.ask("/other", b"x"), b"x")
        self.assertTrue(self.ask("/other").startswith(b"GET /other HTTP/1.1\r\n"))
        self.assertEqual(self.ask("/files/a.txt"), b"a file")

    def test_blocking_calls(self):
        self.assertGreaterEqual(json.loads(self.ask("/block?ms=20"))["wall_ms"], 20)
        self.assertEqual(json.loads(self.ask("/disk?kb=8"))["kb"], 8)

    def test_a_bad_parameter_is_named(self):
        for target, name in (("/block?ms=-1", b"ms"), ("/disk", b"kb")):
            self.assertIn(name, self.ask(target, status=400))
