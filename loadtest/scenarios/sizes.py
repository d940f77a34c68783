"""Latency against the size of a request, beside hogs that have had more CPU than it needs.

One gort-load for each size connects while the server is idle, and waits to begin. The next size
leaves it time to close its connections, but does not wait for replies that are late.
"""

from __future__ import annotations

import contextlib
import math
import time
from dataclasses import replace
from functools import partial
from typing import Iterator, Sequence

from . import gort_load, hog_work, latency, machine, sized
from .bench import Bench, Course
from .callers import Callers
from .gort_load import POISSON, Load, Run
from .hog_work import Hogs, cpu_target
from .plots import Lines, Point, Series
from .servers import Server
from .table import Column, Figures, Row, Table, duration_us, ratio, times

FAMILIES = ("gort", "go", "threads")
# Hogs pass through a request's level one by one. That ends at up to twice the request's work, and
# they pay a quarter on top to those that are further on.
_AGE_MARGIN = 2.7
_LIFE_MARGIN = 1.2
_HOG_START_SECONDS = 0.1  # to connect and send
_FIRST_TURN_MS = 1  # a new hog has that much before the next begins, with the start of its thread
_CONNECTION_SECONDS = 500e-6  # ample to open one and to close it
_LONGEST_TURN_MS = 20  # Go's, by the time that sysmon has seen it
_MOST_CONNECTIONS = 8000
_COLUMNS = (
    latency.P50,
    latency.P99,
    latency.SAMPLES,
    Column("idle_p50_us", "idle p50", duration_us),
    Column("p50_over_idle", "p50 / idle", times),
    Column("over_target", "p99 / target", times),
    *latency.PEERS,
    *latency.FAULTS,
    hog_work.SHARE,
    Column("hog_least", "least", times),
    Column("hog_most", "most", times),
)
_LEGEND = ("idle p50: of the same process, before the hogs. target: 4 times the work, plus 1 ms. "
           f"{latency.PEERS_LEGEND} {latency.FAULTS_LEGEND} hog work: the hogs' throughput over "
           f"{1 - sized.CPU_SHARE:.0%} of what one hog for each P does alone. least, most: the CPU "
           "share of any one hog over an even share. These three are blank if the last jobs "
           "outlast --drain.")


def _target_us(ms: float) -> float:
    return (4 * ms + 1) * 1000


def _ageing_seconds(bench: Bench, hogs: Hogs) -> float:
    """Before the first size. Each later one begins when the hogs are older still."""
    ageing = later = 0.0
    for ms in sized.chosen_sizes(bench):
        youth = sized.youth_seconds(bench, hogs, max(ms, _FIRST_TURN_MS))
        ageing = max(ageing, _AGE_MARGIN * youth - later)
        later += sized.seconds(bench, ms)
    return _HOG_START_SECONDS + ageing


def lasting(bench: Bench, hogs: Hogs) -> Hogs:
    """Lengthens jobs that would end before the last size does, since the next would be young."""
    if bench.settings.job_ms:
        return hogs
    seconds = _ageing_seconds(bench, hogs) + sum(map(_slot_seconds, _loads(bench, hogs)))
    needed_ms = _LIFE_MARGIN * seconds / sized.youth_seconds(bench, hogs, 1)
    return replace(hogs, ms=max(hogs.ms, 100 * math.ceil(needed_ms / 100)))


def _load(bench: Bench, hogs: Hogs, ms: float, seconds: float) -> Load:
    """With connections for all that can be waiting when each waits a round of the hogs' turns."""
    rate = sized.rate(bench, ms)
    wait = sized.youth_seconds(bench, hogs, ms + _LONGEST_TURN_MS)
    connections = min(16 + math.ceil(1.25 * rate * min(seconds, wait)), _MOST_CONNECTIONS)
    # With one seed for all the sizes, a crowded start would raise the load of each.
    flags = {**POISSON, "--seed": str(round(ms * 1000))}
    return Load({cpu_target(ms, hogs.kind): rate}, seconds, connections, flags, patience=wait)


def _loads(bench: Bench, hogs: Hogs) -> list[Load]:
    return [_load(bench, hogs, ms, sized.seconds(bench, ms)) for ms in sized.chosen_sizes(bench)]


def _slot_seconds(load: Load) -> float:
    """It begins late by the time that its connections took to open, and closes them all at once.

    Neither may fall into the next size.
    """
    return load.seconds + load.connections * _CONNECTION_SECONDS


@contextlib.contextmanager
def _in_sequence(bench: Bench, server: Server, loads: Sequence[Load],
                 pause: float) -> Iterator[list[Run]]:
    """Returns with every connection open, `pause` before the first load begins."""
    opened = time.monotonic() + gort_load.opening_seconds(loads)
    with contextlib.ExitStack() as stack:
        runs, start = [], opened + pause
        for load in loads:
            delay = max(0, start - time.monotonic())
            runs.append(stack.enter_context(gort_load.running(bench, server, load, delay)))
            start += _slot_seconds(load)
        machine.sleep_until(opened)
        yield runs


def _idle(bench: Bench, hogs: Hogs, server: Server, ms: float) -> Figures:
    if not bench.settings.baseline:
        return {}
    load = _load(bench, replace(hogs, count=1), ms, sized.seconds(bench, ms) / 2)
    idle = gort_load.figures(gort_load.report(bench, server, load))
    return {"idle_p50_us": idle["p50_us"], "idle_p99_us": idle["p99_us"]}


def _hog_figures(callers: Callers, hogs: Hogs, solo: float) -> Figures:
    least, most = hog_work.extremes(callers.calls, hogs.ms)
    share = hog_work.throughput(callers.calls, hogs.ms) / solo / (1 - sized.CPU_SHARE)
    return {"hog_share": share, "hog_least": least, "hog_most": most}


def _measure(bench: Bench, hogs: Hogs, server: Server) -> dict[str, Figures]:
    sizes, drain = sized.chosen_sizes(bench), bench.settings.drain
    latency.warm_up(bench, server)
    solo = hog_work.solo_throughput(bench, server, hogs)
    found = [_idle(bench, hogs, server, ms) for ms in sizes]
    loads = _loads(bench, hogs)
    while_draining = _load(bench, hogs, sizes[len(sizes) // 2], drain)
    ageing = _ageing_seconds(bench, hogs)
    with _in_sequence(bench, server, [*loads, while_draining], ageing) as runs:
        began = time.monotonic()
        with hogs.callers(server, gives_way=bench.cores.apart) as callers:
            end = began + ageing
            machine.sleep_until(end)
            for load, figures in zip(loads, found):
                stolen = machine.theft_meter()
                machine.sleep_until(end := end + _slot_seconds(load))
                figures["stolen"] = stolen()
            callers.finish(0)
            for ms, run, figures in zip(sizes, runs, found):
                figures.update(gort_load.figures(run.report()))
                figures.update(p50_over_idle=ratio(figures["p50_us"], figures.get("idle_p50_us")),
                               over_target=ratio(figures["p99_us"], _target_us(ms)))
            # Do not wait for what cannot end in time.
            may_end = began + hogs.count * hogs.ms / 1000 / solo <= end + drain
            ended = callers.finish(max(0, end + drain - time.monotonic()) if may_end else 0)
    return {**{sized.case(ms, hogs): figures for ms, figures in zip(sizes, found)},
            f"the hogs, {hogs}": _hog_figures(callers, hogs, solo) if ended else {}}


def _plot(bench: Bench, hogs: Hogs, rows: Sequence[Row]) -> Lines:
    plot = sized.plot(bench, f"p99 latency against request size, beside {hogs.count} CPU hogs",
                      hogs, rows)
    target = [Point.exact(ms, _target_us(ms)) for ms in sized.chosen_sizes(bench)]
    return plot._replace(guides=[Series("4 × work + 1 ms", target), *plot.guides])


def run(bench: Bench) -> Table:
    cases = [lasting(bench, hogs) for hogs in sized.chosen_hogs(bench)]
    rows = bench.run_courses([Course(each, str(hogs), partial(_measure, bench, hogs))
                              for hogs in cases for each in bench.contenders(FAMILIES)],
                             latency.P99)
    latency.compare_latencies(rows)
    return Table(f"sizes: requests that use {sized.CPU_SHARE:.0%} of the CPU, beside older hogs",
                 _COLUMNS, rows, _LEGEND, [_plot(bench, hogs, rows) for hogs in cases])
