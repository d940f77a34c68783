"""Latency as the tables and plots show it, and the open-loop echoes that most scenarios time."""

from __future__ import annotations

import contextlib
import statistics
import time
from collections import defaultdict
from typing import Callable, Iterator, Mapping, Sequence

from . import gort_load, machine
from .bench import Bench, Trial
from .gort_load import CURVE, Load
from .plots import Lines, Point, Series
from .servers import Contender, Server
from .table import Column, Figures, Row, duration_us, median_of, percent, ratio, times, whole

HEAD_START_SECONDS = 0.5
IDLE = "idle"

P50 = Column("p50_us", "p50", duration_us)
P99 = Column("p99_us", "p99", duration_us)
SAMPLES = Column("planned", "samples", whole, sum)
STOLEN = Column("stolen", "stolen", percent)
FAULTS = (
    Column("unanswered", "unanswered", whole, sum),
    Column("errors", "errors", whole, sum),
    Column("late_p99_us", "late", duration_us),
    STOLEN,
    Column("p99_spread", "spread", percent),
)
OVER_IDLE = Column("over_idle", "/ idle", times)
PEERS = (Column("go_over", "Go /", times), Column("threads_over", "threads /", times))
COLUMNS = (
    P50,
    Column("p90_us", "p90", duration_us),
    P99,
    Column("p999_us", "p99.9", duration_us),
    Column("max_us", "max", duration_us, max),
    *FAULTS,
    OVER_IDLE,
    *PEERS,
)
FAULTS_LEGEND = ("late: the p99 of the load's own lateness, which the latencies include. "
                 "stolen: the time that a hypervisor took from the cores, as a share of one; from "
                 "1% on it decides the p99. Percentiles that reach unanswered requests are lower "
                 "bounds.")
PEERS_LEGEND = "Go / and threads /: that peer's p99 over this one."
LEGEND = f"{FAULTS_LEGEND} / idle: p99 over the same server's idle p99. {PEERS_LEGEND}"


def echoes(bench: Bench, seconds: float, connections: int = 16) -> Load:
    return Load({"/echo": bench.settings.rate}, seconds, connections, {"--body-size": "64"})


@contextlib.contextmanager
def prepared_probe(bench: Bench, server: Server) -> Iterator[Callable[[], Figures]]:
    """Opens the connections, and returns HEAD_START_SECONDS before the first echo.

    An echo that had to connect would wait for the hogs twice: to be accepted, then to be read.
    Start them, then call what this yields, which waits for the figures for COLUMNS.
    """
    load = echoes(bench, bench.seconds(), bench.settings.opened)
    opening = gort_load.opening_seconds([load])
    with gort_load.running(bench, server, load, delay=opening + HEAD_START_SECONDS) as run:
        time.sleep(opening)
        stolen = machine.theft_meter()
        yield lambda: {**gort_load.figures(run.report()), "stolen": stolen()}


def probe(bench: Bench, server: Server) -> Figures:
    with prepared_probe(bench, server) as figures:
        return figures()


def warm_up(bench: Bench, server: Server) -> None:
    """Keeps a new process's page faults out of the figures."""
    gort_load.report(bench, server, echoes(bench, 0.2))


def idle_trials(bench: Bench, contenders: Sequence[Contender]) -> list[Trial]:
    def measure(server: Server) -> Figures:
        warm_up(bench, server)
        return probe(bench, server)

    return [Trial(each, IDLE, measure) for each in contenders if bench.settings.baseline]


def compare_latencies(rows: list[Row], in_go: dict[str, str] | None = None) -> None:
    """Fills in the ratios. `in_go` names the stand-in for each case that Go does not have."""
    for row in rows:
        p99 = row.median("p99_us")
        go_p99 = median_of(rows, "go", (in_go or {}).get(row.case, row.case), "p99_us")
        row.derived.update(p99_spread=row.spread("p99_us"), go_over=ratio(go_p99, p99),
                           threads_over=ratio(median_of(rows, "threads", row.case, "p99_us"), p99),
                           over_idle=ratio(p99, median_of(rows, row.server, IDLE, "p99_us")))


def percentile_plot(title: str, rows: Sequence[Row]) -> Lines:
    """Each point is the median over the rounds. The x axis is 1 in how many is slower."""
    series = []
    for row in rows:
        keys = {key for figures in row.rounds for key in figures if key.startswith(CURVE)}
        lost = max((ratio(each["unanswered"], each["planned"]) or 0 for each in row.rounds),
                   default=0)
        tails = sorted((100 / (100 - float(key.removeprefix(CURVE))), key) for key in keys)
        series.append(Series(row.server, [point(row, key, x, lost > 1 / x) for x, key in tails]))
    ticks = {1: "0", 2: "50", 10: "90", 100: "99", 1000: "99.9", 10_000: "99.99", 100_000: "99.999"}
    return Lines(title, "percentile", "echo latency (log scale)", list(ticks.items()), series)


def p99_series(rows: Sequence[Row], places: Mapping[str, float]) -> list[Series]:
    """A line for each server, through the cases that have a place on the x axis."""
    points: dict[str, list[Point]] = defaultdict(list)
    for row in rows:
        if row.case in places and row.values("p99_us"):
            lost = sum(row.values("unanswered")) > sum(row.values("planned")) / 100
            points[row.server].append(point(row, "p99_us", places[row.case], lost))
    return [Series(server, sorted(each)) for server, each in points.items()]


def point(row: Row, key: str, x: float, lower_bound: bool) -> Point:
    values = row.values(key)
    return Point(x, statistics.median(values), min(values), max(values), lower_bound)
