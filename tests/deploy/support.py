"""What the tests of deploy/ share."""

import contextlib
import re
import signal
import socket
import subprocess
from pathlib import Path

from harness import ENVIRONMENT, PATIENCE, Case, Client, run, wait_until

DEPLOY = Path(__file__).resolve().parents[2] / "deploy"


class DeployCase(Case):
    def free_port(self):
        """Bound but not listening: a server can take it by number, and nobody gets it by chance."""
        holder = socket.socket()
        self.addCleanup(holder.close)
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        return holder.getsockname()[1]

    def spawn(self, *command, env=None, **options):
        process = subprocess.Popen([str(word) for word in command], env=ENVIRONMENT | (env or {}),
                                   **options)
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def succeed(self, *command, **options):
        result = run(*map(str, command), text=True, **options)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def await_reply(self, port, target="/echo"):
        def ask():
            try:
                client = Client(port)
            except ConnectionRefusedError:
                return None
            with contextlib.closing(client):
                return client.ask(target).reply()

        return wait_until(ask, f"port {port}")

    def start_wrk(self, port, *flags):
        return self.spawn("wrk", "-t1", "-c16", "-d4m", "--timeout", "4m", *flags,
                          f"http://127.0.0.1:{port}/echo", stdout=subprocess.PIPE, text=True)

    def assert_lost_nothing(self, wrk):
        wrk.send_signal(signal.SIGINT)
        report = wrk.communicate(timeout=PATIENCE)[0]
        self.assertNotRegex(report, "Socket errors|Non-2xx")
        self.assertGreater(int(re.search(r"(\d+) requests in", report)[1]), 0)
