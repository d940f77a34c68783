"""The latency of open-loop echoes from gort-load."""

from __future__ import annotations

import json
import statistics
import time
from typing import Sequence

from . import machine
from .bench import Bench, Trial
from .plots import Lines, Point, Series
from .servers import Contender, Server
from .table import Column, Figures, Row, duration_us, median_of, percent, ratio, times, whole

HEAD_START_SECONDS = 0.5
_SLACK_SECONDS = 60
IDLE = "idle"
_AT = "us_at_"

P99 = Column("p99_us", "p99", duration_us)
COLUMNS = (
    Column("p50_us", "p50", duration_us),
    Column("p90_us", "p90", duration_us),
    P99,
    Column("p999_us", "p99.9", duration_us),
    Column("max_us", "max", duration_us, max),
    Column("unanswered", "unanswered", whole, sum),
    Column("errors", "errors", whole, sum),
    Column("late_p99_us", "late", duration_us),
    Column("stolen", "stolen", percent),
    Column("p99_spread", "spread", percent),
    Column("over_idle", "/ idle", times),
    Column("go_over", "Go /", times),
)
LEGEND = ("late: the p99 of gort-load's own lateness, which the latencies include. "
          "stolen: the time that a hypervisor took from the cores, as a share of one; from 1% on "
          "it decides the p99. "
          "/ idle: p99 over the same server's idle p99. Go /: Go's p99 over this one. "
          "Percentiles that reach unanswered echoes are lower bounds.")


def probe_command(bench: Bench, server: Server, seconds: float, *flags: str) -> list[str]:
    settings = bench.settings
    if not bench.cores.apart and "--spin" not in settings.load_flags:
        flags += ("--spin", "0")  # the kernel would make it pay for polling with a late wake-up
    return [str(settings.bin / "gort-load"), "--json", "--quiet", "--body-size", "64",
            "--rate", str(settings.rate), "--duration", str(seconds),
            "--timeout", str(settings.timeout), *flags, *settings.load_flags, server.url("/echo")]


def probe(bench: Bench, server: Server) -> Figures:
    """Waits HEAD_START_SECONDS, then sends echoes. Returns figures for COLUMNS."""
    settings = bench.settings
    # An echo that has to open its connection waits for the hogs twice: to be accepted, then read.
    flags = ["--delay", str(HEAD_START_SECONDS), "--connections", str(settings.opened)]
    command = probe_command(bench, server, bench.seconds(), *flags)
    limit = bench.seconds() + settings.timeout + _SLACK_SECONDS
    began, stolen = time.monotonic(), machine.stolen_seconds()
    report = json.loads(machine.output_of(command, limit))
    stolen = (machine.stolen_seconds() - stolen) / (time.monotonic() - began)
    figures: Figures = {f"{name}_us": value for name, value in report["latency_us"].items()}
    figures.update({name: report[name] for name in ("planned", "answered", "unanswered", "errors")})
    figures.update(late_p99_us=report["lateness_us"]["p99"], held_back=report["held_back"],
                   stolen=stolen)
    figures.update({f"{_AT}{at['percentile']:g}": at["us"] for at in report["latency_curve"]})
    return figures


def warm_up(bench: Bench, server: Server) -> None:
    """Keeps a new process's page faults out of the figures."""
    machine.output_of(probe_command(bench, server, 0.2), bench.settings.timeout + _SLACK_SECONDS)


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
                           over_idle=ratio(p99, median_of(rows, row.server, IDLE, "p99_us")))


def percentile_plot(title: str, rows: Sequence[Row]) -> Lines:
    """Each point is the median over the rounds. The x axis is 1 in how many is slower."""
    series = []
    for row in rows:
        keys = {key for figures in row.rounds for key in figures if key.startswith(_AT)}
        lost = max((ratio(each["unanswered"], each["planned"]) or 0 for each in row.rounds),
                   default=0)
        tails = sorted((100 / (100 - float(key.removeprefix(_AT))), key) for key in keys)
        series.append(Series(row.server, [point(row, key, x, lost > 1 / x) for x, key in tails]))
    ticks = {1: "0", 2: "50", 10: "90", 100: "99", 1000: "99.9", 10_000: "99.99", 100_000: "99.999"}
    return Lines(title, "percentile", "echo latency (log scale)", list(ticks.items()), series)


def point(row: Row, key: str, x: float, lower_bound: bool) -> Point:
    values = row.values(key)
    return Point(x, statistics.median(values), min(values), max(values), lower_bound)
