"""A cgroup with a CPU quota, below this process's own, under v1 or v2."""

from __future__ import annotations

import contextlib
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, Sequence

PERIOD_US = 100_000
_ROOT = Path("/sys/fs/cgroup")


@dataclass(frozen=True)
class Cgroup:
    folder: Path

    def entering(self, command: Sequence[str]) -> list[str]:
        """The command, made to start inside the group."""
        return ["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', str(self.folder), *command]

    def periods(self) -> tuple[int, int]:
        """Those that were throttled, and all in which something ran."""
        stat = dict(line.split() for line in (self.folder / "cpu.stat").read_text().splitlines())
        return int(stat["nr_throttled"]), int(stat["nr_periods"])


def _own_folder() -> Path:
    text = Path("/proc/self/cgroup").read_text()
    if v1 := re.search(r"^\d+:(?:\w+,)*cpu(?:,\w+)*:/(.*)", text, re.MULTILINE):
        return _ROOT / "cpu" / v1[1]
    if v2 := re.search(r"^0::/(.*)", text, re.MULTILINE):
        if "cpu" in (_ROOT / v2[1] / "cgroup.subtree_control").read_text().split():
            return _ROOT / v2[1]
    raise OSError("the cpu controller is not enabled below this process's cgroup")


@contextlib.contextmanager
def limited_to(cores: float) -> Iterator[Cgroup]:
    """Raises OSError without the right to make one. End its processes before the block ends."""
    folder = _own_folder() / f"gort-loadtest-{os.getpid()}"
    quota_us = round(cores * PERIOD_US)
    folder.mkdir()
    try:
        if (folder / "cpu.max").exists():
            (folder / "cpu.max").write_text(f"{quota_us} {PERIOD_US}")
        else:
            (folder / "cpu.cfs_period_us").write_text(str(PERIOD_US))
            (folder / "cpu.cfs_quota_us").write_text(str(quota_us))
        yield Cgroup(folder)
    finally:
        folder.rmdir()
