"""The Ps and their pace under the kernel's own CPU quota, in cgroups made below the test's own."""

import os
import socket
import unittest

import cgroups
from harness import wait_until
from support import DeployCase

CORES = len(os.sched_getaffinity(0))


def set_quota(group, cpus):
    if (group / "cpu.max").exists():
        (group / "cpu.max").write_text(f"{int(cpus * 100_000) if cpus else 'max'} 100000")
    else:
        (group / "cpu.cfs_quota_us").write_text(str(int(cpus * 100_000) if cpus else -1))


class Quota(DeployCase):
    @classmethod
    def setUpClass(cls):
        if CORES < 2 or not cgroups.own("cpu"):
            raise unittest.SkipTest("needs two cores, and the right to make cgroups")

    def setUp(self):
        self.outer = cgroups.make(self, "cpu")
        self.inner = self.outer / "inner"
        self.inner.mkdir()
        self.addCleanup(self.inner.rmdir)
        if (self.outer / "cpu.max").exists():
            (self.outer / "cgroup.subtree_control").write_text("+cpu")

    def start_inside(self):
        return self.start(prefix=cgroups.entering(self.inner))

    def test_at_start(self):
        unlimited = self.start().metric("gort_procs")
        for outer, inner, procs in ((None, None, unlimited), (None, 0.5, 1), (None, 1.2, 2),
                                    (1, None, 1)):
            with self.subTest(outer=outer, inner=inner):
                set_quota(self.inner, inner)
                set_quota(self.outer, outer)
                self.assertEqual(self.start_inside().metric("gort_procs"), min(procs, unlimited))

    def test_a_change_is_followed(self):
        set_quota(self.inner, 2)
        server = self.start_inside()
        set_quota(self.inner, 1)
        wait_until(lambda: server.get("/echo") and server.metric("gort_procs") == 1, "one P")

    def test_hogs_leave_part_of_the_quota(self):
        def periods():
            stat = dict(line.split() for line in (self.inner / "cpu.stat").read_text().splitlines())
            return int(stat["nr_periods"]), int(stat["nr_throttled"])

        server = self.start_inside()
        set_quota(self.inner, 0.3)
        wait_until(lambda: server.get("/echo") and server.metric("gort_procs") == 1, "one P")
        for _ in range(4):
            hog = socket.create_connection(("127.0.0.1", server.port))
            self.addCleanup(hog.close)
            hog.sendall(b"GET /cpu?ms=5000 HTTP/1.1\r\nHost: a\r\n\r\n")
        began, throttled = periods()
        wait_until(lambda: periods()[0] >= began + 20, "twenty periods")
        self.assertLess(periods()[1] - throttled, 10)
