"""Starts the real gort-echo, from the folder $GORT_BIN, on loopback, and talks to it."""

import http.client
import json
import os
import re
import select
import socket
import struct
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import certificates

PROGRAMS = Path(os.environ["GORT_BIN"])
BINARY = PROGRAMS / "gort-echo"
PATIENCE = 60  # seconds; only a hang should reach it
FOREVER = 600_000  # milliseconds of /cpu or /block that no test waits for

# The tester's own GORT_ variables, PORT and proxies must not reach the server or curl.
ENVIRONMENT = {
    name: value for name, value in os.environ.items() if name == "PATH" or "SAN_" in name
}


def wait_until(condition, what):
    give_up = time.monotonic() + PATIENCE
    while not (result := condition()):
        if time.monotonic() > give_up:
            raise AssertionError(f"timed out waiting for {what}")
        time.sleep(0.005)
    return result


def run(*command, **options):
    options.setdefault("env", ENVIRONMENT)
    return subprocess.run(command, capture_output=True, timeout=PATIENCE, check=False, **options)


class Client:
    """One connection, on which sending and receiving are separate steps."""

    def __init__(self, port, secure=False):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=PATIENCE)
        if secure:
            context = certificates.client_context()
            self.socket = context.wrap_socket(self.socket, server_hostname="localhost")

    def ask(self, target):
        self.socket.sendall(f"GET {target} HTTP/1.1\r\nHost: test\r\n\r\n".encode())
        return self

    def answered(self):
        poller = select.poll()
        poller.register(self.socket, select.POLLIN)
        return bool(poller.poll(0))

    def reply_head(self):
        response = http.client.HTTPResponse(self.socket)
        response.begin()
        return response

    def reply(self):
        response = self.reply_head()
        response.body = response.read()
        return response

    def close(self):
        self.socket.close()

    def reset(self):
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close()


class Server:
    def __init__(self, case, flags, prefix, listen):
        self._case = case
        self.scheme = "https" if "--tls-cert" in flags else "http"
        self._log = case.folder() / "log"
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [*prefix, BINARY, "--listen", listen, "--admin", "127.0.0.1:0", *flags],
                stderr=log,
                env=ENVIRONMENT,
            )
        case.defer(self._kill)
        self.port, self.admin_port = self._await_ports()

    def _await_ports(self):
        return [int(self.await_log(rf"{name} on \S+:(\d+)")[1]) for name in ("listening", "admin")]

    def _kill(self):
        status = self.process.poll()
        self.process.kill()
        self.process.wait()
        self._case.assertIn(status, (None, 0, 1), f"the server crashed:\n{self.log()}")

    def log(self):
        return self._log.read_text()

    def await_log(self, pattern):
        def search():
            ended = self.process.poll() is not None
            match = re.search(pattern, self.log())
            if ended and not match:
                raise AssertionError(f"the server ended without {pattern}:\n{self.log()}")
            return match

        return wait_until(search, f"{pattern} in the log")

    def url(self, target):
        return f"{self.scheme}://127.0.0.1:{self.port}{target}"

    def connect(self):
        client = Client(self.port, self.scheme == "https")
        self._case.addCleanup(client.close)
        return client

    @staticmethod
    def _fetch(client, target):
        try:
            return client.ask(target).reply()
        finally:
            client.close()

    def get(self, target):
        return self._fetch(self.connect(), target)

    def admin(self, target):
        return self._fetch(Client(self.admin_port), target)

    def sched(self):
        return json.loads(self.admin("/debug/sched").body)

    def metric(self, name):
        """The sum over a metric's labels, from the admin address."""
        text = self.admin("/metrics").body.decode()
        values = re.findall(rf"^{re.escape(name)}(?:{{.*}})? (\d+)$", text, re.MULTILINE)
        self._case.assertTrue(values, f"no {name} in:\n{text}")
        return sum(map(int, values))

    def proc(self, name):
        return Path(f"/proc/{self.process.pid}/{name}")

    def status(self, field):
        return int(re.search(rf"^{field}:\s+(\d+)", self.proc("status").read_text(), re.M)[1])

    def cpu_seconds(self):
        fields = self.proc("stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def await_cpu(self, seconds):
        """Returns once the server has computed for that much longer, however loaded the host."""
        goal = self.cpu_seconds() + seconds
        # Asking the server itself would cost it CPU time; /proc does not.
        wait_until(lambda: self.cpu_seconds() >= goal, "the server to compute")

    def start_hog(self, kind="loop"):
        """Returns the client of a /cpu request that is running, and will be until it closes."""
        hog = self.connect().ask(f"/cpu?ms={FOREVER}&kind={kind}")
        self.await_cpu(0.1)
        return hog

    def exit_status(self):
        return self.process.wait(PATIENCE)


class Case(unittest.TestCase):
    def defer(self, cleanup):
        """Decides how long servers and folders last."""
        self.addCleanup(cleanup)

    def folder(self):
        folder = tempfile.TemporaryDirectory(prefix="gort-e2e-")
        self.defer(folder.cleanup)
        return Path(folder.name)

    def start(self, *flags, prefix=(), listen="127.0.0.1:0"):
        return Server(self, [str(flag) for flag in flags], prefix, listen)
