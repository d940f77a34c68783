"""The number of Ps under the kernel's own CPU quota, in cgroups made below the test's own."""

import os
import re
import unittest
from pathlib import Path

from harness import wait_until
from support import DeployCase

CORES = len(os.sched_getaffinity(0))


def own_cgroup():
    """Returns its folder if groups with a CPU quota can be made in it."""
    text = Path("/proc/self/cgroup").read_text()
    if v1 := re.search(r"^\d+:(?:\w+,)*cpu(?:,\w+)*:/(.*)", text, re.M):
        folder = Path("/sys/fs/cgroup/cpu", v1[1])
    else:
        folder = Path("/sys/fs/cgroup", re.search(r"^0::/(.*)", text, re.M)[1])
        control = folder / "cgroup.subtree_control"
        if not control.exists() or "cpu" not in control.read_text().split():
            return None
    return folder if os.access(folder, os.W_OK) else None


def set_quota(group, cpus):
    if (group / "cpu.max").exists():
        (group / "cpu.max").write_text(f"{int(cpus * 100_000) if cpus else 'max'} 100000")
    else:
        (group / "cpu.cfs_quota_us").write_text(str(int(cpus * 100_000) if cpus else -1))


class Quota(DeployCase):
    @classmethod
    def setUpClass(cls):
        if CORES < 2 or not own_cgroup():
            raise unittest.SkipTest("needs two cores, and the right to make cgroups")

    def setUp(self):
        self.outer = own_cgroup() / f"gort-test-{os.getpid()}"
        self.inner = self.outer / "inner"
        for group in (self.outer, self.inner):
            group.mkdir()
            self.addCleanup(group.rmdir)
        if (self.outer / "cpu.max").exists():
            (self.outer / "cgroup.subtree_control").write_text("+cpu")

    def start_inside(self):
        enter = 'echo $$ >"$0/cgroup.procs" && exec "$@"'
        return self.start(prefix=("sh", "-c", enter, self.inner))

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
