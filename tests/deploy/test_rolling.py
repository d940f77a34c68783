"""Two replicas behind HAProxy, which tries no request twice, are restarted one by one."""

import csv
import unittest

from harness import PROGRAMS, wait_until
from support import DEPLOY, DeployCase

HAPROXY = PROGRAMS / "haproxy-peer"


@unittest.skipUnless(HAPROXY.exists(), "tests/run.sh could not get HAProxy")
class RollingRestart(DeployCase):
    def test_no_request_fails(self):
        ports = {name: self.free_port() for name in ("FRONT", "FIRST", "SECOND", "STATS")}
        addresses = {name: f"127.0.0.1:{port}" for name, port in ports.items()}

        def start(name):
            return self.start("--drain-delay", "2s", "--procs", 1, listen=addresses[name])

        def row(name):
            lines = self.await_reply(ports["STATS"], "/;csv").body.decode().splitlines()
            return next(each for each in csv.DictReader(lines) if each["svname"] == name.lower())

        def await_traffic(name):
            before = int(row(name)["hrsp_2xx"])
            wait_until(lambda: int(row(name)["hrsp_2xx"]) > before + 200, f"traffic on {name}")

        replicas = {name: start(name) for name in ("FIRST", "SECOND")}
        self.spawn(HAPROXY, "-q", "-f", DEPLOY / "haproxy.cfg", env=addresses)
        self.await_reply(ports["FRONT"])
        wrk = self.start_wrk(ports["FRONT"])
        for name, old in replicas.items():
            await_traffic(name)
            old.process.terminate()
            self.assertEqual(old.exit_status(), 0)
            self.assertEqual(row(name)["status"], "DOWN")
            start(name)
            await_traffic(name)
        self.assert_lost_nothing(wrk)
