"""Makes cgroups below the test's own, under v1 or v2."""

import os
import re
from pathlib import Path


def own(controller):
    """Returns its folder if groups with that controller can be made in it."""
    text = Path("/proc/self/cgroup").read_text()
    if v1 := re.search(rf"^\d+:(?:\w+,)*{controller}(?:,\w+)*:/(.*)", text, re.M):
        folder = Path("/sys/fs/cgroup", controller, v1[1])
    else:
        folder = Path("/sys/fs/cgroup", re.search(r"^0::/(.*)", text, re.M)[1])
        control = folder / "cgroup.subtree_control"
        if not control.exists() or controller not in control.read_text().split():
            return None
    return folder if os.access(folder, os.W_OK) else None


def make(case, controller):
    """Returns a group that lasts as long as the test, or skips the test."""
    if not (parent := own(controller)):
        case.skipTest(f"needs the right to make {controller} cgroups")
    group = parent / f"gort-test-{os.getpid()}"
    group.mkdir()
    case.addCleanup(group.rmdir)
    return group


def entering(group):
    """What to put before a command so that it runs in the group."""
    return ("sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', group)
