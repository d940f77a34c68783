"""Clients that trickle or never read are held back while others are served, and then time out."""

import select
import socket
import time
from pathlib import Path

import traffic
from fault_case import FaultCase
from harness import Client, wait_until
from traffic import BINARY, FIN, expect, frame, get, noise, post

# More than the kernel will take for a client that does not read.
TOO_MUCH = int(Path("/proc/sys/net/ipv4/tcp_wmem").read_text().split()[2]) + (2 << 20)
HEAD = b"POST /echo HTTP/1.1\r\nHost: h\r\n"
LONG_CLIENT_HELLO = b"\x16\x03\x01\x30\x00" + bytes(10_000)  # the start of a record


def all_parked(server):
    sched = server.sched()
    return sched["states"]["waiting"] == sched["goroutines"]


def await_connections(server, count):
    wait_until(lambda: server.metric("gort_http_open_connections") == count, f"{count} connections")


class SlowClients(FaultCase):
    def ask_for_too_much(self, server):
        """Returns clients that have yet to read, each with the bodies that it is owed."""
        big = noise(TOO_MUCH)
        (server.root / "big").write_bytes(big)
        count = TOO_MUCH // traffic.FILE_SIZES["medium"]
        return [
            (self.connect(server).send(post(big)), [big]),
            (self.connect(server).send(get("/files/big")), [big]),
            (self.connect(server).send(get("/files/medium") * count),
             [noise(traffic.FILE_SIZES["medium"])] * count),
        ]

    def test_tricklers_cost_no_thread_and_get_their_echoes(self):
        for secure, count in ((False, 150), (True, 6)):
            server = self.serve("--procs", 1, secure=secure)
            crowd = []
            for number in range(count):
                body, client = b"%010d" % number, self.connect(server)
                if number % 3 == 0:
                    client.upgrade()
                    crowd.append((client, frame(FIN | BINARY, body), client.message, body))
                else:
                    request = post(body) if number % 3 == 1 else traffic.post_chunks([body])
                    crowd.append((client, request, client.body, body))
            for left in range(max(len(request) for _, request, _, _ in crowd), 0, -1):
                for client, request, _, _ in crowd:
                    client.send(request[-left:][:1] if left <= len(request) else b"")
                if left in (60, 8):  # within the heads, and within the bodies
                    self.assert_serves(server)
                    wait_until(lambda: all_parked(server), "the readers to park")
                    self.assertLess(server.status("Threads"), 50)
            for _, _, receive, body in crowd:
                expect(receive(), body)

    def test_clients_that_do_not_read_are_held_back_and_lose_nothing(self):
        for secure in (False, True):
            server = self.serve("--procs", 1, secure=secure)
            deaf = self.ask_for_too_much(server)
            talker = self.connect(server).upgrade().send(frame(FIN | BINARY, noise(TOO_MUCH)))
            for client in (talker, *(client for client, _ in deaf)):
                self.assertTrue(client.incoming.peek(1))
            wait_until(lambda: all_parked(server), "the writers to park")
            self.assert_serves(server)
            expect(talker.message(), noise(TOO_MUCH))
            for client, bodies in deaf:
                for body in bodies:
                    expect(client.body(), body)

    def test_a_flood_that_is_never_read_stops_in_the_kernel(self):
        server = self.serve("--procs", 1)
        body = noise(2000)
        for client, request, receive in (
            (self.connect(server), post(body), traffic.Connection.body),
            (self.connect(server).upgrade(), frame(FIN | BINARY, body), traffic.Connection.message),
        ):
            before, sent, batch = server.status("RssAnon"), 0, request * 100

            def is_held_back():
                nonlocal sent
                while select.select([], [client.socket], [], 0.02)[1]:
                    sent += client.socket.send(batch[sent % len(request):])
                    self.assertLess(sent, 1 << 30)
                return all_parked(server) and not select.select([], [client.socket], [], 0)[1]

            wait_until(is_held_back, "the server to stop reading")
            self.assertLess(server.status("RssAnon") - before, 2 << 10)
            self.assert_serves(server)
            for _ in range(sent // len(request)):
                expect(receive(client), body)
            client.close()

    def test_stalled_bodies_and_unread_replies_time_out(self):
        for secure in (False, True):
            server = self.serve("--io-timeout", "200ms", secure=secure)
            (server.root / "big").write_bytes(bytes(TOO_MUCH))
            bystander = self.connect(server)
            stalled = [self.connect(server).send(HEAD + rest) for rest in (
                b"Content-Length: 9\r\n\r\nhalf", b"Transfer-Encoding: chunked\r\n\r\n4\r\nhalf\r")]
            deaf = [self.connect(server).send(request) for request in (
                get("/files/big"), get(f"/bytes/{TOO_MUCH}"), get("/bytes/64k") * (TOO_MUCH >> 16))]
            for client in stalled:
                expect(client.body(408), b"timed out waiting for the request's body\n")
                client.close()
            await_connections(server, 1)
            expect(bystander.send(post(b"still here")).body(), b"still here")
            for client in deaf:
                with self.assertRaises(traffic.CUT):
                    while True:
                        client.body()

    def test_a_head_or_a_handshake_times_out_however_steadily_it_trickles(self):
        for secure, start, line in (
            (False, HEAD + b"X-Slow: " + b"z" * 10_000, "timed out waiting for the request's head"),
            (True, LONG_CLIENT_HELLO, "the TLS handshake .* timed out"),
        ):
            server = self.serve("--header-timeout", "500ms", secure=secure)
            crowd = [Client(server.port) for _ in range(20)]
            for client in crowd:
                self.addCleanup(client.close)
                client.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                client.socket.sendall(start[:1])
            for byte in start[1:]:
                crowd = [client for client in crowd if self.takes(client, byte)]
                if not crowd:
                    break
                time.sleep(0.005)
            self.assertEqual(crowd, [])
            server.await_log(line)

    @staticmethod
    def takes(client, byte):
        try:
            return not client.answered() and client.socket.send(bytes([byte]))
        except ConnectionError:
            return False
