"""The WebSocket echo: with Node's `ws`, and frame by frame for what no real client sends."""

import struct
from pathlib import Path

from harness import ENVIRONMENT, Case, run, wait_until

MORE, TEXT, BINARY, CLOSE, PING, PONG, FIN = 0, 1, 2, 8, 9, 10, 0x80
HANDSHAKE = {
    "Connection": "keep-alive, Upgrade",
    "Upgrade": "WebSocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",  # the example of RFC 6455
}


def frame(first, payload=b""):
    mask = b"\x01\x80\x00\xff"
    size = len(payload)
    length = bytes([0x80 | size]) if size < 126 else struct.pack("!BH", 0xFE, size)
    return bytes([first]) + length + mask + bytes(b ^ mask[i % 4] for i, b in enumerate(payload))


def closing(code, reason=b""):
    return struct.pack("!H", code) + reason


def handshake(target, changes=()):
    lines = "".join(f"{k}: {v}\r\n" for k, v in {**HANDSHAKE, **dict(changes)}.items() if v)
    return f"GET {target} HTTP/1.1\r\nHost: h\r\n{lines}\r\n".encode()


class RealClient(Case):
    def test_messages_fragments_pings_closes_and_the_limit(self):
        script = Path(__file__).with_name("websocket_client.js")
        server = self.start()
        for path in ("/ws", "/websocket/echo"):
            url = server.url(path).replace("http", "ws", 1)
            result = run("node", script, url, env={**ENVIRONMENT, "NODE_PATH": "/usr/share/nodejs"})
            self.assertEqual(result.stdout, b"passed\n", result.stderr.decode())


class Frames(Case):
    def setUp(self):
        self.server = self.start("--procs", 2, "--drain-timeout", "1h")

    def open(self, target="/ws", early=b""):
        """Returns the client, and a file of what follows the handshake."""
        client = self.server.connect()
        client.socket.sendall(handshake(target) + early)
        incoming = client.socket.makefile("rb")
        self.addCleanup(incoming.close)
        head = list(iter(incoming.readline, b"\r\n"))
        self.assertEqual(head[0], b"HTTP/1.1 101 Switching Protocols\r\n")
        self.assertIn(b"Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n", head)
        return client, incoming

    @staticmethod
    def frames(incoming):
        """Up to the server's close. All of them are short."""
        return [(head[0], incoming.read(head[1])) for head in iter(lambda: incoming.read(2), b"")]

    def test_all_that_precedes_a_close_is_answered_wherever_it_is_cut(self):
        sent = b"".join((
            frame(TEXT, b"caf\xc3"), frame(FIN | PING, b"p"), frame(MORE), frame(FIN | PONG, b"x"),
            frame(FIN | MORE, b"\xa9"), frame(FIN | BINARY), frame(FIN | CLOSE, closing(1000)),
        ))
        expected = [(FIN | PONG, b"p"), (TEXT, b"ca"), (MORE, b"f\xc3"), (FIN | MORE, b"\xa9"),
                    (FIN | BINARY, b""), (FIN | CLOSE, closing(1000))]
        for cut in range(len(sent) + 1):
            client, incoming = self.open("/ws?max_fragment_size=2", sent[:cut])
            client.socket.sendall(sent[cut:])
            self.assertEqual(self.frames(incoming), expected, cut)

    def test_a_fault_closes_with_its_code(self):
        for code, fault in (
            (1002, b"\x81\x01a"),  # not masked
            (1002, frame(FIN | 0x40 | TEXT)),
            (1002, frame(FIN | 3)),
            (1002, frame(FIN | MORE)),
            (1002, frame(TEXT) + frame(TEXT)),
            (1002, frame(PING)),
            (1002, frame(FIN | PING, bytes(126))),
            (1002, frame(FIN | CLOSE, b"\x03")),
            (1002, frame(FIN | CLOSE, closing(1005))),
            (1007, frame(FIN | TEXT, b"\xff")),
            (1007, frame(FIN | TEXT, b"\xc3")),
            (1009, frame(BINARY, bytes(6)) + frame(FIN | MORE, bytes(5))),
            (1009, struct.pack("!BBQIB", FIN | BINARY, 0xFF, 2**63 - 1, 0, 0)),
        ):
            _, incoming = self.open("/ws?max_message_size=10", frame(FIN | TEXT, bytes(10)) + fault)
            echo, (first, payload) = self.frames(incoming)
            self.assertEqual(echo, (FIN | TEXT, bytes(10)))
            self.assertEqual((first, payload[:2]), (FIN | CLOSE, closing(code)), fault)

    def test_a_bad_handshake_is_told_why(self):
        for target, changes, status, cause in (
            ("/ws", {"Upgrade": None}, 426, b"Upgrade: websocket"),
            ("/ws", {"Sec-WebSocket-Version": "8"}, 426, b"Sec-WebSocket-Version: 13"),
            ("/ws", {"Sec-WebSocket-Key": None}, 400, b"Sec-WebSocket-Key must be 16 bytes"),
            ("/ws", {"Sec-WebSocket-Key": "c2hvcnQ="}, 400, b"Sec-WebSocket-Key must be 16 bytes"),
            ("/ws?max_message_size=65m", {}, 400, b"max_message_size must be .* 67108864"),
            ("/ws?max_fragment_size=0", {}, 400, b"max_fragment_size must be .* 1 to"),
            ("/ws?timeout=25h", {}, 400, b"timeout must be .* 86400s"),
        ):
            client = self.server.connect()
            client.socket.sendall(handshake(target, changes))
            reply = client.reply()
            self.assertEqual(reply.status, status)
            self.assertRegex(reply.body, cause)

    def test_silence_ends_it(self):
        self.assertEqual(self.frames(self.open("/ws?timeout=20ms")[1]),
                         [(FIN | CLOSE, closing(1001, b"silent for longer than timeout"))])

    def test_idle_sockets_cost_no_threads_and_end_with_their_clients(self):
        sockets = [self.open(early=frame(TEXT, b"unfinished")) for _ in range(300)]
        self.assertLess(self.server.status("Threads"), 100)
        for number, (client, incoming) in enumerate(sockets):
            incoming.close()
            client.reset() if number % 2 else client.close()
        wait_until(lambda: self.server.metric("gort_http_open_connections") == 0, "closes")

    def test_a_shutdown_says_goodbye(self):
        sockets = [self.open(early=early) for early in (b"", frame(FIN | TEXT, b"part")[:-1])]
        self.server.process.terminate()
        for _, incoming in sockets:
            self.assertEqual(self.frames(incoming),
                             [(FIN | CLOSE, closing(1001, b"the server is shutting down"))])
        self.assertEqual(self.server.exit_status(), 0)
