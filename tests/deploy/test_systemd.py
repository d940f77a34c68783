"""The units, socket activation and readiness."""

import json
import os
import re
import signal
import socket

from harness import BINARY, PATIENCE, wait_until
from support import DEPLOY, DeployCase

# Stands in for systemd, which keeps the socket and starts the server again whenever it ends.
RESTARTER = """while :; do sh -c 'LISTEN_PID=$$ exec "$0" --admin off' "$0" || exit; done"""


class Units(DeployCase):
    def setUp(self):
        folder = self.folder()
        for unit in (DEPLOY / "systemd/gort-echo.service", DEPLOY / "systemd/gort-echo.socket"):
            text = unit.read_text().replace("ExecStart=gort-echo", f'ExecStart="{BINARY}"')
            (folder / unit.name).write_text(text)
        self.service, self.socket = sorted(folder.iterdir())

    def test_systemd_finds_no_fault(self):
        said = self.succeed("sh", "-c", '"$@" 2>&1', "-", "systemd-analyze", "verify",
                            self.service, self.socket)
        self.assertNotIn("gort-echo", said)

    def test_it_is_restarted_after_a_dump(self):
        process = self.spawn(BINARY, "--listen", str(port := self.free_port()), "--admin", "off")
        self.await_reply(port)
        process.send_signal(signal.SIGQUIT)
        status = process.wait(PATIENCE)
        unit = self.service.read_text()
        final = re.findall(r"^(?:RestartPrevent|Success)ExitStatus=(.*)", unit, re.MULTILINE)
        self.assertIn("\nRestart=on-failure\n", unit)
        self.assertNotIn(str(status), ["0", *" ".join(final).split()])

    def test_the_service_is_hardened(self):
        self.succeed("systemd-analyze", "security", "--offline=true", "--threshold=15",
                     self.service)

    def test_nothing_forbids_the_openat2_that_files_need(self):
        table = self.succeed("systemd-analyze", "security", "--offline=true", "--json=short",
                             self.service)
        (row,) = [each for each in json.loads(table) if each["json_field"] == "RestrictSUIDSGID"]
        self.assertFalse(row["set"])


class Activation(DeployCase):
    def activate(self, *arguments, **variables):
        self.notices = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.addCleanup(self.notices.close)
        self.notices.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        self.notices.settimeout(PATIENCE)
        variables["NOTIFY_SOCKET"] = str(self.folder() / "notify")
        self.notices.bind(variables["NOTIFY_SOCKET"])
        settings = [f"--setenv={name}={value}" for name, value in variables.items()]
        self.log = self.folder() / "log"
        with self.log.open("wb") as log:
            process = self.spawn("systemd-socket-activate", *settings, *arguments, stderr=log,
                                 start_new_session=True)
        self.addCleanup(lambda: process.poll() is None and os.killpg(process.pid, signal.SIGKILL))
        return process

    def expect_notice(self, expected):
        """Returns the process that sent it."""
        text, ((_, _, credentials),), _, _ = self.notices.recvmsg(100, 100)
        self.assertEqual(text, expected)
        return int.from_bytes(credentials[:4], "little")

    def test_it_serves_the_passed_sockets_and_says_when(self):
        main, admin = self.free_port(), self.free_port()
        process = self.activate("-l", f"127.0.0.1:{admin}", "-l", f"127.0.0.1:{main}",
                                "--fdname=admin:http", BINARY)
        self.assertEqual(self.await_reply(main).status, 200)
        self.assertEqual(self.expect_notice(b"READY=1"), process.pid)
        self.assertIn(b"procs", self.await_reply(admin, "/debug/sched").body)
        process.terminate()
        self.expect_notice(b"STOPPING=1")
        self.assertEqual(process.wait(PATIENCE), 0)

    def test_a_socket_of_another_kind_is_refused(self):
        path = self.folder() / "socket"
        process = self.activate("--seqpacket", "-l", path, "--fdname=web", BINARY)
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as client:
            wait_until(lambda: client.connect_ex(str(path)) == 0, "the socket")
            self.assertEqual(process.wait(PATIENCE), 1)
        self.assertIn("socket web: it is no listening TCP or Unix", self.log.read_text())

    def restart_under(self, *wrk_flags):
        unit = (DEPLOY / "systemd/gort-echo.service").read_text()
        port = self.free_port()
        self.activate("-l", f"127.0.0.1:{port}", "sh", "-c", RESTARTER, BINARY,
                      GORT_DRAIN_DELAY=re.search(r"GORT_DRAIN_DELAY=(\S+)", unit)[1])
        self.await_reply(port)
        wrk = self.start_wrk(port, *wrk_flags)

        def served():
            text = self.await_reply(port, "/metrics").body.decode()
            return int(re.search(r'requests_total{code="2xx"} (\d+)', text)[1])

        servers = []
        for last in (False, False, True):
            servers.append(self.expect_notice(b"READY=1"))
            wait_until(lambda: served() > 500, "wrk's requests")
            if not last:
                os.kill(servers[-1], signal.SIGTERM)
                self.expect_notice(b"STOPPING=1")
        self.assertEqual(len(set(servers)), 3)
        self.assert_lost_nothing(wrk)

    def test_restarts_lose_no_keep_alive_request(self):
        self.restart_under()

    def test_restarts_lose_no_connection_attempt(self):
        self.restart_under("-H", "Connection: close")
