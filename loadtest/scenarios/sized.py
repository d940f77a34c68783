"""Requests of one size at a time beside hogs: what the sizes and burst scenarios share."""

from __future__ import annotations

from typing import Sequence

from . import hog_work, latency
from .bench import Bench
from .hog_work import Hogs
from .plots import Lines, Point, Series
from .table import Row

CPU_SHARE = 0.05
_SIZES_MS = (0.1, 0.5, 1, 2, 5, 20)
_MOST_STRETCH = 8


def chosen_sizes(bench: Bench) -> list[float]:
    return sorted(bench.settings.sizes or _SIZES_MS)


def chosen_hogs(bench: Bench) -> list[Hogs]:
    return hog_work.chosen(bench, (16, 256), default_ms=1000)


def rate(bench: Bench, ms: float) -> float:
    return CPU_SHARE * bench.procs * 1000 / ms


def seconds(bench: Bench, ms: float) -> float:
    """Large requests are rare, so they get longer."""
    return bench.seconds(0.5) * min(max(ms, 1), _MOST_STRETCH)


def youth_seconds(bench: Bench, hogs: Hogs, ms: float) -> float:
    """How long hogs that share the server evenly take to get this much CPU each."""
    return max(hogs.count / bench.procs, 1) * ms / 1000


def case(ms: float, hogs: Hogs) -> str:
    return f"{ms:g} ms beside {hogs}"


def plot(bench: Bench, title: str, hogs: Hogs, rows: Sequence[Row]) -> Lines:
    sizes = chosen_sizes(bench)
    work = Series("the work alone", [Point.exact(ms, ms * 1000) for ms in sizes])
    return Lines(title, "CPU time of the request", "p99 latency (log scale)",
                 [(ms, f"{ms:g} ms") for ms in sizes],
                 latency.p99_series(rows, {case(ms, hogs): ms for ms in sizes}),
                 f"{hogs.count} hogs of {hogs.ms / 1000:g} s, kind {hogs.kind}; the requests use "
                 f"{CPU_SHARE:.0%} of the CPU\n{bench.conditions()}", [work])
