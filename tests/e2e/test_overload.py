"""More uploads, computing or blocking than the server has room for."""

import base64
import contextlib
import json
import random
import socket
import struct
from concurrent.futures import ThreadPoolExecutor

import cgroups
from harness import FOREVER, Case, wait_until
from resting import Resting, is_sanitized
from test_websocket import BINARY, CLOSE, FIN, handshake

MIB = 1 << 20
FORM = "application/x-www-form-urlencoded"
NOISE = random.Random(1).randbytes(16 * MIB)


def head(target, size, content_type="application/octet-stream"):
    framing = "Transfer-Encoding: chunked" if size is None else f"Content-Length: {size}"
    return (f"POST {target} HTTP/1.1\r\nHost: h\r\nContent-Type: {content_type}\r\n"
            f"{framing}\r\n\r\n").encode()


def post(server, target, body, content_type="application/octet-stream", chunked=False):
    with contextlib.closing(server.connect()) as client:
        size = f"{len(body):x}\r\n".encode()
        client.socket.sendall(head(target, None if chunked else len(body), content_type))
        for part in (size, body, b"\r\n0\r\n\r\n") if chunked else (body,):
            client.socket.sendall(part)
        return client.reply()


class OverloadCase(Case):
    def assert_told_to_retry(self, reply, cause):
        self.assertEqual((reply.status, reply.getheader("Retry-After")), (503, "1"))
        self.assertIn(cause, reply.body.decode())

    def assert_serves_others(self, server):
        self.assertEqual(server.get("/healthz").status, 200)
        self.assertEqual(post(server, "/echo", NOISE[:60_000]).body, NOISE[:60_000])


class Uploads(OverloadCase):
    def reserved(self, server):
        return server.metric("gort_http_body_memory_bytes")

    def assert_peak_within(self, server, before_kib, allowed):
        if not is_sanitized(server):
            self.assertLess((server.status("VmHWM") - before_kib) << 10, allowed)

    def flood(self, server):
        """Returns after 1 GiB has been offered, 32 uploads at a time, some of them chunked."""
        def upload(number):
            body = memoryview(NOISE)[number:][:(number % 8 + 5) * MIB]
            reply = post(server, "/echo", body, chunked=number % 3 == 0)
            if reply.status == 200:
                self.assertTrue(reply.body == body, f"upload {number} came back changed")
            else:
                self.assert_told_to_retry(reply, "memory budget")
            self.assert_serves_others(server)
            return reply.status

        # The first three are in the way of the rest, whatever the order of events.
        with contextlib.ExitStack() as stack:
            for _ in range(3):
                stack.callback((slow := server.connect()).close)
                slow.socket.sendall(head("/echo", 12 * MIB) + NOISE[:12 * MIB - 1])
            wait_until(lambda: self.reserved(server) > 35 * MIB, "the slow uploads")
            self.assertEqual(upload(7), 503)
        wait_until(lambda: self.reserved(server) == 0, "their memory to be returned")
        with ThreadPoolExecutor(32) as pool:
            self.assertIn(200, list(pool.map(upload, range(120))))

    def test_a_flood_stays_within_the_budget(self):
        server = self.start("--max-body-memory", "40MiB", "--procs", 2)
        rest = Resting(server)
        before = server.status("VmRSS")
        self.flood(server)
        self.assert_peak_within(server, before, (40 + 12) * MIB)
        rest.await_return()
        self.assertEqual(self.reserved(server), 0)

    def test_under_a_memory_cap_the_default_is_half_of_it(self):
        group = cgroups.make(self, "memory")
        limit = group / "memory.max"
        (limit if limit.exists() else group / "memory.limit_in_bytes").write_text(str(80 * MIB))
        server = self.start("--procs", 2, prefix=cgroups.entering(group))
        if is_sanitized(server):
            self.skipTest("a sanitizer needs more than the cap")
        self.assertEqual(server.metric("gort_http_body_memory_limit_bytes"), 40 * MIB)
        self.flood(server)

    def test_a_declared_length_commits_no_memory(self):
        server = self.start("--max-body-memory", "128MiB", "--procs", 2)
        rest = Resting(server)
        before = server.status("VmRSS")
        clients = [server.connect() for _ in range(200)]
        for client in clients:
            client.socket.sendall(head("/echo", 64 * MIB)[:-2] + b"Expect: 100-continue\r\n\r\n")
        for client in clients:
            self.assertEqual(client.socket.recv(100), b"HTTP/1.1 100 Continue\r\n\r\n")
        self.assertEqual(self.reserved(server), 0)
        self.assert_peak_within(server, before, len(clients) * (64 << 10))
        self.assertTrue(post(server, "/echo", NOISE).body == NOISE)
        for client in clients:
            client.reset()
        rest.await_return()

    def test_httpbin_takes_no_more_than_it_reserves(self):
        size = 2 * MIB
        part = b'--b\r\nContent-Disposition: form-data; name="%b"\r\n\r\n%b\r\n'
        multipart = "multipart/form-data; boundary=b"
        cases = [  # the body, its type, and how many times its size it may take
            (b"\x01" * size, "text/plain", 1),
            (NOISE[:size], "image/png", 1),
            (part % (b"file", NOISE[:size]) + b"--b--", multipart, 1),
            (part % (b"n" * size, b"v") + b"--b--", multipart, 5),
            (b"%" * size, FORM, 7),
            (b'"' + b"a" * size + b'"', "application/json", 9),
            (b'"' + b"a" * size, "application/json", 9),
            (b"[" + b"\n" * size + b"x", "application/json", 9),
        ]
        for body, content_type, factor in cases:
            with self.subTest(body=body[:60], type=content_type):
                server = self.start("--max-body-memory", factor * size + MIB, "--procs", 1)
                post(server, "/post", body[:100], content_type)  # loads the code
                before = server.status("VmRSS")
                self.assertEqual(post(server, "/post", body, content_type).status, 200)
                self.assert_peak_within(server, before, factor * size + MIB)

    def test_a_long_description_loses_nothing_at_its_seams(self):
        server = self.start()
        text = "".join(random.Random(2).choices('a"\\\n\x01é€😀', k=200_000))
        binary = NOISE[:200_001]
        part = b'--b\r\nContent-Disposition: form-data; name="%b"%b\r\n\r\n%b\r\n'
        body = (part % (b"t", b"", text.encode()) + part % (b"t", b"", b"2")
                + part % (b"f", b'; filename="x"', binary) + b"--b--")
        reply = post(server, "/post", body, "multipart/form-data; boundary=b")
        self.assertEqual(int(reply.getheader("Content-Length")), len(reply.body))
        described = json.loads(reply.body)
        self.assertEqual(described["form"], {"t": [text, "2"]})
        self.assertEqual(base64.b64decode(described["files"]["f"][0].partition(",")[2]), binary)
        self.assertEqual(base64.b64decode(described["data"].partition(",")[2]), body)
        self.assertEqual(reply.body.decode(),
                         json.dumps(described, indent=2, ensure_ascii=False) + "\n")

    def test_what_can_never_fit_gets_413(self):
        server = self.start("--max-body-memory", "4MiB")
        for target, body, content_type in (("/echo", NOISE[:5 * MIB], "a/b"),
                                           ("/post", b" " * MIB + b"1", "application/json"),
                                           ("/post", b"%" * MIB, FORM)):
            reply = post(server, target, body, content_type)
            self.assertEqual((reply.status, reply.body), (
                413, b"the request needs more than the memory budget of 4194304 bytes\n"))

    def test_a_websocket_message_counts_too(self):
        server = self.start("--max-body-memory", "4MiB")
        rest = Resting(server)

        def answer_to(size):
            with contextlib.closing(server.connect()) as client:
                client.socket.sendall(handshake("/ws"))
                self.assertEqual(client.reply_head().status, 101)
                with contextlib.suppress(ConnectionError):  # it may close before we are done
                    client.socket.sendall(struct.pack("!BBQI", FIN | BINARY, 0xFF, size, 0)
                                          + NOISE[:size])
                first, _, code = struct.unpack("!BBH", client.socket.recv(4, socket.MSG_WAITALL))
                return code if first == FIN | CLOSE else None

        self.assertIsNone(answer_to(MIB))
        wait_until(lambda: self.reserved(server) == 0, "the message's memory to be returned")
        slow = server.connect()
        slow.socket.sendall(head("/echo", 4 * MIB - 1000) + NOISE[:4 * MIB - 1001])
        wait_until(lambda: self.reserved(server) > 3.9 * MIB, "the slow upload")
        self.assertEqual(answer_to(MIB), 1013)
        slow.reset()
        rest.await_return()


class Work(OverloadCase):
    def test_computing_past_the_bound_is_refused(self):
        server = self.start("--max-cpu-requests", 8, "--procs", 1)
        rest = Resting(server)
        hogs = [server.connect().ask(f"/cpu?ms={FOREVER}&kind={kind}")
                for kind in ("loop", "calls", "hash", "alloc") * 3]
        wait_until(lambda: sum(hog.answered() for hog in hogs) == 4, "four refusals")
        for hog in [hog for hog in hogs if hog.answered()]:
            self.assert_told_to_retry(hog.reply(), "--max-cpu-requests is 8")
        self.assert_told_to_retry(server.get("/cpu?ms=0"), "--max-cpu-requests is 8")
        self.assert_serves_others(server)
        self.assertEqual(server.get("/block?ms=0").status, 200)
        self.assertFalse(any(hog.answered() for hog in hogs))
        for hog in hogs:
            hog.reset()
        rest.await_return()
        self.assertEqual(server.get("/cpu?ms=0").status, 200)

    def test_blocking_past_the_bound_is_refused(self):
        server = self.start("--max-blocking-requests", 100, "--procs", 1)
        rest = Resting(server)
        blockers = [server.connect().ask(f"/block?ms={FOREVER}&announce={number % 2}")
                    for number in range(120)]
        wait_until(lambda: sum(each.answered() for each in blockers) == 20, "twenty refusals")
        for target in ("/block?ms=0", "/disk?kb=1"):
            self.assert_told_to_retry(server.get(target), "--max-blocking-requests is 100")
        self.assert_serves_others(server)
        self.assertEqual(server.get("/cpu?ms=0").status, 200)
        self.assertEqual(sum(each.answered() for each in blockers), 20)
        for each in blockers:
            each.reset()  # which must free its place long before its ten minutes are over
        rest.await_return()
        self.assertEqual(server.get("/block?ms=0").status, 200)

    def test_a_request_that_fails_gives_its_place_back(self):
        client = self.start("--max-cpu-requests", 1).connect()
        self.assertEqual([client.ask(target).reply().status
                          for target in ("/cpu?ms=x", "/cpu?ms=0", "/cpu?ms=0")], [400, 200, 200])
