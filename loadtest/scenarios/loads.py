"""The two loads on /echo: gort-load for latency, wrk for throughput."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path

from . import machine
from .bench import Bench, Trial
from .servers import Contender, Server
from .table import Column, Figures, Row, duration_us, median_of, percent, ratio, times, whole

HEAD_START_SECONDS = 0.5
_SLACK_SECONDS = 60
_IDLE = "idle"

LATENCY_COLUMNS = (
    Column("p50_us", "p50", duration_us),
    Column("p99_us", "p99", duration_us),
    Column("p999_us", "p99.9", duration_us),
    Column("max_us", "max", duration_us, max),
    Column("unanswered", "unanswered", whole, sum),
    Column("errors", "errors", whole, sum),
    Column("late_p99_us", "late", duration_us),
    Column("p99_spread", "spread", percent),
    Column("over_idle", "/ idle", times),
    Column("go_over", "Go /", times),
)
LATENCY_LEGEND = ("late: the p99 of gort-load's own lateness, which the latencies include. "
                  "/ idle: p99 over the same server's idle p99. Go /: Go's p99 over this one.")


def probe_command(bench: Bench, server: Server, seconds: float) -> list[str]:
    settings = bench.settings
    return [str(settings.bin / "gort-load"), "--json", "--quiet", "--body-size", "64",
            "--rate", str(settings.rate), "--duration", str(seconds),
            "--timeout", str(settings.timeout), *settings.load_flags, server.url("/echo")]


def probe(bench: Bench, server: Server, seconds: float) -> Figures:
    """Open-loop echoes, as figures for LATENCY_COLUMNS."""
    limit = seconds + bench.settings.timeout + _SLACK_SECONDS
    report = json.loads(machine.output_of(probe_command(bench, server, seconds), limit))
    figures: Figures = {f"{name}_us": value for name, value in report["latency_us"].items()}
    figures.update({name: report[name] for name in ("answered", "unanswered", "errors")})
    figures.update(late_p99_us=report["lateness_us"]["p99"], held_back=report["held_back"])
    return figures


def warm_up(bench: Bench, server: Server) -> None:
    """Keeps a new process's page faults out of the figures."""
    probe(bench, server, 0.2)


def idle_trial(bench: Bench, contender: Contender) -> Trial:
    def measure(server: Server) -> Figures:
        warm_up(bench, server)
        return probe(bench, server, bench.settings.duration)

    return Trial(contender, _IDLE, measure)


def compare_latencies(rows: list[Row], in_go: dict[str, str] | None = None) -> None:
    """Fills in the ratios. `in_go` names the stand-in for each case that Go does not have."""
    for row in rows:
        p99 = row.median("p99_us")
        go_p99 = median_of(rows, "go", (in_go or {}).get(row.case, row.case), "p99_us")
        row.derived.update(p99_spread=row.spread("p99_us"), go_over=ratio(go_p99, p99),
                           over_idle=ratio(p99, median_of(rows, row.server, _IDLE, "p99_us")))


@dataclass(frozen=True)
class Flood:
    requests: int
    seconds: float
    errors: int

    @property
    def rate(self) -> float:
        return self.requests / self.seconds


def flood_command(bench: Bench, server: Server, seconds: int) -> list[str]:
    connections = bench.settings.connections
    threads = min(len(bench.cores.load), bench.settings.procs, connections)
    return ["wrk", f"-t{threads}", f"-c{connections}", f"-d{seconds}s", "--timeout", "30s",
            "-s", str(Path(__file__).with_name("summary.lua")), server.url("/echo")]


def flood(bench: Bench, server: Server, seconds: int) -> Flood:
    """Closed-loop echoes with no body, as fast as they are answered."""
    output = machine.output_of(flood_command(bench, server, seconds), seconds + _SLACK_SECONDS)
    return Flood(**json.loads(output.splitlines()[-1]))
