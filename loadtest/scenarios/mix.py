"""Latency for each size of request in an open-loop mix, with no hogs."""

from __future__ import annotations

from functools import partial
from typing import Sequence

from . import gort_load, hog_work, latency, machine
from .bench import Bench, Course
from .gort_load import POISSON, Load
from .hog_work import Hogs, cpu_target
from .plots import Lines, Point, Series
from .servers import Server
from .table import Column, Figures, Row, Table, duration_us, median_of, ratio, times

FAMILIES = ("gort", "go", "threads")
_RATES = {0.05: 1000, 1: 100, 10: 15, 200: 1.5}  # by size in ms: requests a second for each P
_LOAD = sum(ms * rate for ms, rate in _RATES.items()) / 1000
_COLUMNS = (
    latency.P50,
    latency.P99,
    latency.SAMPLES,
    Column("base_us", "base", duration_us),
    Column("p99_slowdown", "p99 slowdown", times),
    Column("over_threads", "/ threads", times),
    *latency.FAULTS,
)
_LEGEND = ("base: the request's latency on the same process while idle. slowdown: latency over "
           f"that. / threads: p99 over the threads peer's. {latency.FAULTS_LEGEND}")


def speed(bench: Bench, kind: str, server: Server) -> float:
    """The milliseconds to ask of this process for one of CPU time. Its own calibration is brief,
    and an error of a tenth in the load would decide the tails."""
    alone = Hogs(bench.procs, kind, 1000)
    return hog_work.solo_throughput(bench, server, alone) / bench.procs


def load(bench: Bench, kind: str, seconds: float, ms_for_one: float) -> Load:
    scale = bench.procs * bench.settings.load / _LOAD
    rates = {cpu_target(ms * ms_for_one, kind): rate * scale for ms, rate in _RATES.items()}
    return Load(rates, seconds, bench.settings.opened, POISSON)


def _case(ms: float, kind: str) -> str:
    return f"{kind} {ms:g} ms"


def _measure(bench: Bench, kind: str, server: Server) -> dict[str, Figures]:
    latency.warm_up(bench, server)
    requests = load(bench, kind, bench.seconds(5), speed(bench, kind, server))
    stolen = machine.theft_meter()
    with gort_load.running(bench, server, requests, gort_load.opening_seconds([requests])) as run:
        report = run.report()
    return {_case(ms, kind): {**gort_load.figures(report, url), "base_us": url["base_us"],
                              "p99_slowdown": url["slowdown"]["p99"], "stolen": stolen()}
            for ms, url in zip(_RATES, report["urls"])}


def _plot(bench: Bench, kind: str, rows: Sequence[Row]) -> Lines:
    return Lines(f"p99 latency in a mix of sizes, at {bench.settings.load:.0%} load",
                 f"CPU time of the request, of kind {kind}", "p99 latency (log scale)",
                 [(ms, f"{ms:g} ms") for ms in _RATES],
                 latency.p99_series(rows, {_case(ms, kind): ms for ms in _RATES}),
                 bench.conditions(),
                 [Series("the work alone", [Point.exact(ms, ms * 1000) for ms in _RATES])])


def run(bench: Bench) -> Table:
    kinds = bench.settings.kinds
    rows = bench.run_courses([Course(each, kind, partial(_measure, bench, kind))
                              for kind in kinds for each in bench.contenders(FAMILIES)],
                             latency.P99)
    for row in rows:
        threads = median_of(rows, "threads", row.case, "p99_us")
        row.derived.update(over_threads=ratio(row.median("p99_us"), threads),
                           p99_spread=row.spread("p99_us"))
    return Table(f"mix: Poisson arrivals of four sizes, using {bench.settings.load:.0%} of the CPU",
                 _COLUMNS, rows, _LEGEND, [_plot(bench, kind, rows) for kind in kinds])
