"""Clients that reset or close at any point, beside one that goes on."""

import contextlib
import json
import ssl

import certificates
import traffic
from fault_case import FaultCase
from harness import FOREVER, Client, wait_until
from test_websocket import PING, handshake
from traffic import BINARY, CLOSE, FIN, frame, get, post

CONVERSATION = b"".join((
    post(b"sized"), traffic.post_chunks([b"in", b"chunks"]), get("/files/large"),
    handshake("/ws"), frame(BINARY, b"one"), frame(FIN | PING, b"p"), frame(FIN, b"two"),
    frame(FIN | CLOSE, b"\x03\xe8"),
))
ENDLESS = ("/files/huge", "/bytes/4g", "/stream/100000", "/drip?duration=10m&delay=0&numbytes=1m",
           "/sse?duration=10m&count=1000000")
SILENT = ("/delay/10m", "/echo?delay=10m", f"/cpu?ms={FOREVER}", f"/cpu?ms={FOREVER}&kind=alloc")
ENDINGS = (Client.reset, Client.close)


def speak_tls(client, budget):
    """Sends at most `budget` bytes of a handshake and a request, and returns how many."""
    incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
    session = certificates.client_context().wrap_bio(incoming, outgoing, False, "localhost")
    sent, shaken = 0, False
    while True:
        with contextlib.suppress(ssl.SSLWantReadError):
            session.do_handshake()
            session.write(post(bytes(300)))
            shaken = True
        flight = outgoing.read()[:budget - sent]
        client.socket.sendall(flight)
        sent += len(flight)
        if shaken or sent == budget:
            return sent
        if not incoming.write(client.socket.recv(1 << 16)):
            raise EOFError


class Resets(FaultCase):
    def assert_all_gone(self, server, bystander, count):
        wait_until(lambda: server.metric("gort_http_connections_total") == count + 1, "accepts")
        wait_until(lambda: server.metric("gort_http_open_connections") == 1, "the others to end")
        for exchange in traffic.EVERY_KIND:
            exchange(bystander, self.rng)

    def test_after_every_byte_of_a_conversation(self):
        server = self.serve()
        bystander = self.connect(server)
        for cut in range(len(CONVERSATION) + 1):
            for end in ENDINGS:
                client = Client(server.port)
                client.socket.sendall(CONVERSATION[:cut])
                if cut % 2:  # gives the server time to wait for more
                    traffic.pipeline(bystander, self.rng)
                end(client)
        self.assert_all_gone(server, bystander, len(ENDINGS) * (len(CONVERSATION) + 1))
        self.assertIn("the request's body ended early", server.log())

    def test_throughout_a_tls_handshake_and_its_first_record(self):
        server = self.serve(secure=True)
        bystander = self.connect(server)
        with contextlib.closing(Client(server.port)) as client:
            whole = speak_tls(client, 1 << 20)
        cuts = [*range(8), *range(8, whole, whole // 40)]
        for cut in cuts:
            client = Client(server.port)
            self.assertEqual(speak_tls(client, cut), cut)
            self.rng.choice(ENDINGS)(client)
        self.assert_all_gone(server, bystander, 1 + len(cuts))
        self.assertIn("the TLS handshake with", server.log())

    def test_within_a_reply_or_the_work_before_it(self):
        for secure in (False, True):
            log = self.folder() / "access"
            server = self.serve("--access-log", log, "--log-format", "json", secure=secure)
            with (server.root / "huge").open("wb") as huge:
                huge.truncate(4 << 30)
            bystander = self.connect(server)
            for end in (traffic.Connection.reset, traffic.Connection.close):
                for target in ENDLESS:
                    client = self.connect(server).send(get(target))
                    client.read(self.rng.randint(1, 200))
                    end(client)
                for target in SILENT:  # the echo's reply shows that the next has been read too
                    client = self.connect(server).send(post(b"first") + get(target))
                    traffic.expect(client.body(), b"first")
                    end(client)
                client = self.connect(server).upgrade().send(frame(FIN | BINARY, bytes(8 << 20)))
                client.read(self.rng.randint(1, 100_000))
                end(client)
            self.assert_all_gone(server, bystander, 2 * (len(ENDLESS) + len(SILENT) + 1))

            def cut_replies():
                lines = map(json.loads, log.read_text().split("\n")[:-1])
                return sorted(line["target"] for line in lines if line["cut"])

            wait_until(lambda: set(cut_replies()) >= set(ENDLESS), "each to be logged as cut")
