"""SIGTERM at a random moment of a mixed load: whatever had reached the server is answered whole.

STOP_ROUNDS sets the number of stops for each of plain HTTP and TLS, and STOP_SEED the first one's
requests and pauses.
"""

import fcntl
import json
import os
import random
import signal
import termios
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import certificates
import traffic
from harness import FOREVER, Case, wait_until
from traffic import expect, get, noise, post

ROUNDS = int(os.environ.get("STOP_ROUNDS", 3))
CLIENTS = 8
HUGE = 6 << 20  # more than the kernel queues


def pick_request(rng):
    """Returns its bytes, and the body that it is owed if that is known."""
    body = traffic.payload(rng, 5000)
    name, size = rng.choice([*traffic.FILE_SIZES.items(), ("huge", HUGE)])
    return rng.choice((
        (post(body), body),
        (traffic.post_chunks([body]), body),
        (post(body, f"/echo?delay={rng.randint(1, 30)}ms"), body),
        (get(f"/files/{name}"), noise(size)),
        (get(f"/cpu?ms={rng.randint(1, 5)}"), None),
        (get(f"/block?ms={rng.randint(1, 10)}"), None),
    ))


class SlowReader(traffic.Connection):
    """Now and then stays silent for longer than a drain listens, with its replies in the kernel."""

    def __init__(self, server, rng):
        super().__init__(server)
        self.rng = rng
        self.refused = False
        self.asked = []  # the start of each request
        self.due_at_signal = self.begun = self.finished = 0  # counts of those

    def owed(self):
        return self.asked[self.finished:max(self.due_at_signal, self.begun)]

    def send(self, data):
        try:
            if not self.refused:  # OpenSSL would want the same bytes again
                super().send(data)
        except traffic.CUT:
            self.refused = True  # earlier replies can still be read

    def read(self, size):
        self.begun = self.finished + 1
        if size > 100_000 and self.rng.random() < 0.3:
            time.sleep(0.15)
            self.send(b"\r\n")  # allowed between requests, and fatal to a closed socket
        return super().read(size)

    def arrived(self):
        return not any(fcntl.ioctl(self.socket, termios.TIOCOUTQ, bytes(4)))


class Load:
    def __init__(self, server):
        self.server = server
        self.lock = threading.Lock()  # over sending, and the next two
        self.signalled = False
        self.open = set()
        self.replies = 0

    def signal(self):
        """Freezes the server until its kernel has acknowledged every request so far."""
        with self.lock:
            self.server.process.send_signal(signal.SIGSTOP)
            try:
                for connection in self.open:
                    wait_until(connection.arrived, "an acknowledgement")
                    connection.due_at_signal = len(connection.asked)
            finally:
                self.signalled = True
                self.server.process.terminate()
                self.server.process.send_signal(signal.SIGCONT)

    def converse(self, connection, rng):
        for _ in range(rng.choice((1, 3, 20))):
            batch = [pick_request(rng) for _ in range(rng.choice((1, 1, 2, 4)))]
            for request, _ in batch:
                with self.lock:
                    connection.send(request)
                    connection.asked.append(request[:30])
                time.sleep(rng.choice((0, 0, 0.002, 0.02)))
            for _, wanted in batch:
                got = connection.body()
                if wanted is None:
                    json.loads(got)
                else:
                    expect(got, wanted)
                connection.finished += 1
                self.replies += 1

    def client(self, seed):
        """Returns a line for each connection that lost a request."""
        rng, lost = random.Random(seed), []
        while not self.signalled:
            connection = None
            try:
                connection = SlowReader(self.server, rng)
                with self.lock:
                    self.open.add(connection)
                self.converse(connection, rng)
            except traffic.CUT as error:
                if not self.signalled:
                    raise
                if connection and (owed := connection.owed()):
                    lost.append(f"{owed}: {error!r}")
            finally:
                with self.lock:
                    self.open.discard(connection)
                if connection:
                    connection.close()
        return lost


class Stopping(Case):
    def stop_once(self, seed, *flags):
        rng, root = random.Random(seed), traffic.write_files(self.folder())
        (root / "huge").write_bytes(noise(HUGE))
        access = self.folder() / "access"
        server = self.start("--root", root, "--procs", rng.choice((1, 2, 8)),
                            "--access-log", access, "--drain-timeout", "1h",
                            "--header-timeout", "1h", *flags)
        hogs = [server.connect().ask(f"/cpu?ms={FOREVER}") for _ in range(rng.choice((0, 4, 16)))]
        load = Load(server)
        with ThreadPoolExecutor(CLIENTS) as pool:
            clients = [pool.submit(load.client, f"{seed} {each}") for each in range(CLIENTS)]
            try:
                wait_until(lambda: load.replies or any(each.done() for each in clients), "a reply")
                time.sleep(rng.uniform(0, 0.2))
            finally:
                load.signal()
            server.process.terminate()
            self.assertEqual([line for each in clients for line in each.result()], [])
        for hog in hogs:
            hog.reset()
        self.assertEqual(server.exit_status(), 0, server.log())
        cut = [line for line in access.read_text().splitlines() if line.endswith(" cut")]
        self.assertEqual([line for line in cut if str(FOREVER) not in line], [])

    def stop_often(self, *flags):
        first = int(os.environ.get("STOP_SEED", random.randrange(1 << 30)))
        for seed in range(first, first + ROUNDS):
            with self.subTest(STOP_SEED=seed):
                self.stop_once(seed, *flags)
            self.doCleanups()

    def test_plain(self):
        self.stop_often()

    def test_tls(self):
        self.stop_often(*certificates.flags())
