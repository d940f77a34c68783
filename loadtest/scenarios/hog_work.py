"""How much work the hogs got done, and how evenly.

Jobs that share a core end in bunches, so counting those that end inside a window is off by up to
one for each hog. Instead the last jobs run to their end, under the same load, and all count.
"""

from __future__ import annotations

import itertools
import time
from collections import defaultdict
from dataclasses import dataclass
from typing import Sequence

from .bench import Bench
from .caller import Call
from .callers import Callers
from .machine import MeasurementError
from .servers import Server
from .table import Column, Figures, percent, whole

_SOLO_MS = 500.0

SHARE = Column("hog_share", "hog work", percent)
COLUMNS = (
    SHARE,
    Column("hog_evenness", "even", percent),
    Column("peak_threads", "threads", whole, max),
)
LEGEND = ("hog work: the hogs' throughput as a share of what the same server does with one hog for "
          "each P and no echoes, so with nothing to preempt for. even: the CPU share of the hog "
          "that got least over that of the one that got most. Both are blank if the last jobs "
          "outlast --drain.")


def cpu_target(ms: float, kind: str) -> str:
    return f"/cpu?ms={ms:g}&kind={kind}"


@dataclass(frozen=True)
class Hogs:
    count: int
    kind: str
    ms: float

    @property
    def target(self) -> str:
        return cpu_target(self.ms, self.kind)

    def callers(self, server: Server, gives_way: bool) -> Callers:
        return Callers(server, self.target, self.count, gives_way)

    def __str__(self) -> str:
        return f"{self.count} x {self.kind} {self.ms:g} ms"


def chosen(bench: Bench, default_counts: Sequence[int], default_ms: float = 100) -> list[Hogs]:
    settings = bench.settings
    cases = itertools.product(settings.kinds, settings.job_ms or [default_ms],
                              settings.hogs or default_counts)
    return [Hogs(count, kind, ms) for kind, ms, count in cases]


def span(calls: Sequence[Call]) -> float:
    return max(call.done for call in calls) - min(call.sent for call in calls)


def throughput(calls: Sequence[Call], ms: float) -> float:
    """Seconds of calibrated work for each second that passed."""
    return len(calls) * ms / 1000 / span(calls)


def _cpu_shares(calls: Sequence[Call], ms: float) -> list[float]:
    """Uses our own clock for the wall time: the server's leaves out the wait for a first turn."""
    cpu: dict[int, float] = defaultdict(float)
    wall: dict[int, float] = defaultdict(float)
    for call in calls:
        cpu[call.caller] += call.field("cpu_ms") or ms
        wall[call.caller] += call.done - call.sent
    return [cpu[caller] / wall[caller] for caller in cpu]


def evenness(calls: Sequence[Call], ms: float) -> float:
    shares = _cpu_shares(calls, ms)
    return min(shares) / max(shares)


def extremes(calls: Sequence[Call], ms: float) -> tuple[float, float]:
    """The least and the greatest CPU share of a hog, over an even share of what they all got."""
    shares = _cpu_shares(calls, ms)
    even = sum(call.field("cpu_ms") or ms for call in calls) / span(calls) / len(shares)
    return min(shares) / even, max(shares) / even


def solo_throughput(bench: Bench, server: Server, hogs: Hogs) -> float:
    """The yardstick. Each process calibrates its work anew, so it must come from the same one."""
    procs = bench.procs
    # Hogs that outnumber the Ps leave no gap between jobs; nor does one long job for each P.
    ms = _SOLO_MS if hogs.count > procs else min(hogs.ms, _SOLO_MS)
    with Hogs(min(hogs.count, procs), hogs.kind, ms).callers(server, gives_way=False) as callers:
        time.sleep(0.9 * _SOLO_MS / 1000)
        if not callers.finish(60):
            raise MeasurementError(f"a lone job of {ms:g} ms did not end within a minute")
    return throughput(callers.calls, ms)


def drain(bench: Bench, callers: Callers, hogs: Hogs, solo: float) -> Figures:
    """Lets the last jobs end, and returns figures for COLUMNS. Keep the load on meanwhile."""
    figures: Figures = {}
    # On average half of each job is left. Do not wait for what cannot end in time.
    if hogs.count * hogs.ms / 1000 / 2 / solo <= bench.settings.drain:
        if callers.finish(bench.settings.drain):
            figures["hog_share"] = throughput(callers.calls, hogs.ms) / solo
            figures["hog_evenness"] = evenness(callers.calls, hogs.ms)
    return {**figures, "peak_threads": callers.peak_threads}
