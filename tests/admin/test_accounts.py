"""A request's account against what its client measures, and whom it blames."""

import json
import secrets
import socket
import struct
import time

import cgroups
from dashboard import admin
from harness import PATIENCE, Case, wait_until

SO_TIMESTAMPNS = 35
HEADERS, DATA, END_STREAM, END_HEADERS = 1, 0, 1, 4


def frame(kind, flags, stream, payload=b""):
    return struct.pack(">I", len(payload))[1:] + struct.pack(">BBI", kind, flags, stream) + payload


class Stopwatch:
    """A client that takes the reply's time from the kernel, so its own waits do not count."""

    def __init__(self, port, http2):
        self._http2 = http2
        self._stream = -1
        self._unread = b""
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=PATIENCE)
        self.socket.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def _request(self, target, parent):
        if not self._http2:
            return f"HEAD {target} HTTP/1.1\r\nHost: h\r\ntraceparent: {parent}\r\n\r\n".encode()
        fields = (":method", "HEAD"), (":scheme", "http"), (":authority", "h"), (":path", target)
        block = b"".join(b"\0" + b"".join(bytes([len(text)]) + text.encode() for text in field)
                         for field in (*fields, ("traceparent", parent)))
        self._stream += 2
        preface = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(4, 0, 0) if self._stream == 1 else b""
        return preface + frame(HEADERS, END_STREAM | END_HEADERS, self._stream, block)

    def _has_reply(self):
        if not self._http2:
            _, end, rest = self._unread.partition(b"\r\n\r\n")
            self._unread = rest if end else self._unread
            return end
        while len(self._unread) >= (size := 9 + int.from_bytes(self._unread[:3], "big")):
            kind, flags = self._unread[3:5]
            self._unread = self._unread[size:]
            if kind in (HEADERS, DATA) and flags & END_STREAM:
                return True
        return False

    def time(self, target):
        """Returns its traceparent, and the least and most milliseconds that it can have taken."""
        parent = f"00-{secrets.token_hex(16)}-{secrets.token_hex(8)}-01"
        request = self._request(target, parent)
        before = time.time_ns()
        self.socket.sendall(request)
        after = time.time_ns()
        while not self._has_reply():
            data, notes, _, _ = self.socket.recvmsg(65536, 64)
            assert data, "the server has closed"
            self._unread += data
        seconds, nanoseconds = struct.unpack("qq", notes[0][2]) if notes else (0, time.time_ns())
        answered = seconds * 10**9 + nanoseconds
        return parent, (answered - after) / 1e6, (answered - before) / 1e6


class Accounts(Case):
    def stopwatch(self, server, http2):
        client = Stopwatch(server.port, http2)
        self.addCleanup(client.socket.close)
        return client

    def recorded(self, server, query):
        def find():
            # A request is recorded after its reply has left, and until then its id is unknown.
            reply = admin(server, "GET", f"/debug/requests?{query}")
            return reply.status != 404 and json.loads(reply.text)["requests"]

        request = wait_until(find, query)[0]
        self.assertAlmostEqual(sum(request["account_ms"].values()), request["total_ms"], 6)
        return request

    def test_the_total_is_what_the_client_measures(self):
        for mode in ("off", "cooperative", "go", "demand"):
            server = self.start("--procs", 1, "--preempt", mode)
            hogs = [server.connect() for _ in range(2)]
            misses = []
            for http2 in (False, True) * 4:
                client = None
                for connection in ("new", "kept"):
                    for hog in hogs:
                        hog.ask("/cpu?ms=25&kind=calls")
                    time.sleep(0.003)  # for them to start, or else there is less to account for
                    client = client or self.stopwatch(server, http2)
                    parent, least, most = client.time("/delay/5ms")
                    request = self.recorded(server, f"traceparent={parent}")
                    slack = max(0.5, most / 20)
                    if not least - slack <= request["total_ms"] <= most + slack:
                        misses.append((http2, connection, least, most, request))
                    for hog in hogs:
                        hog.reply()
            # The server reads the clock and then writes, and the kernel may stop it in between.
            self.assertLessEqual(len(misses), 1, (mode, misses))

    def test_a_wait_names_what_ran_instead(self):
        for http2 in (False, True):
            server = self.start("--procs", 1, "--preempt", "go")
            hogs = [server.start_hog() for _ in range(3)]
            client = self.stopwatch(server, http2)
            for target in ("/get", "/headers"):
                request = self.recorded(server, f"traceparent={client.time(target)[0]}")
                self.assertRegex(request["summary"],
                                 r"aited [\d.]+ m?s.* behind [23] requests to /cpu")
                self.assertEqual(request["ran_instead"][0]["route"], "/cpu")
                self.assertEqual("accept" in request["account_ms"], target == "/get", request)
            around = self.recorded(server, f"id={request['id']}")["around"]
            self.assertIn("/cpu", {runs["route"] for runs in around})
            for hog in hogs:
                hog.reset()

    def test_server_timing_has_the_wait_to_be_accepted(self):
        server = self.start("--procs", 1, "--preempt", "off")
        hog = server.start_hog()
        client = server.connect().ask("/echo?timing=1")
        server.await_cpu(0.05)
        hog.reset()
        timing = client.reply().headers["Server-Timing"]
        parts = dict(part.split(";") for part in timing.split(", "))
        request = self.recorded(server, "id=" + parts.pop("id").removeprefix("desc="))
        times = {name: float(value.removeprefix("dur=")) for name, value in parts.items()}
        self.assertAlmostEqual(times.pop("total"), sum(times.values()), delta=0.01)
        self.assertGreater(times["accept"], 30)
        self.assertAlmostEqual(times["accept"], request["account_ms"]["accept"], delta=0.002)
        self.assertRegex(request["summary"], "to be accepted, behind 1 request to /cpu")

    def test_a_thread_that_blocks_unannounced_counts_as_blocked_from_the_start(self):
        server = self.start("--procs", 1, "--preempt", "go")
        server.start_hog()  # or nobody would want its P
        server.get("/block?ms=100&announce=0")
        account = self.recorded(server, "path=/block")["account_ms"]
        self.assertGreater(account.get("blocked", 0) + account.get("off_cpu", 0), 99, account)
        self.assertIn("blocked", account)

    def test_the_quota_is_blamed_whether_the_kernel_or_the_scheduler_holds_a_request_back(self):
        group = cgroups.make(self, "cpu")
        if (group / "cpu.max").exists():
            (group / "cpu.max").write_text("5000 100000")
        else:
            (group / "cpu.cfs_quota_us").write_text("5000")
        for mode in ("go", "demand"):
            server = self.start("--preempt", mode, prefix=cgroups.entering(group))
            server.get("/cpu?ms=30")
            request = self.recorded(server, "path=/cpu")
            self.assertIn("by the cgroup's CPU quota", request["summary"], request)

    def test_passwords_in_paths_are_not_kept(self):
        server = self.start("--procs", 1, "--preempt", "off")
        hog = server.start_hog()
        targets = "/basic-auth/me/hush", "/digest-auth/auth/me/hush", "/basic-auth/me/hush/more"
        clients = [server.connect().ask(target) for target in targets]
        server.await_cpu(0.02)
        hog.reset()
        for client in clients:
            client.reply()
        for route in ("/basic-auth/{user}/{password}", "/digest-auth/{qop}/{user}/{password}",
                      "/basic-auth/"):
            self.recorded(server, f"path={route}")
        self.assertNotIn("hush", admin(server, "GET", "/debug/requests").text)
