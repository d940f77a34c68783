"""The server's CPU time for a keep-alive request, under wrk."""

from __future__ import annotations

from functools import partial

from . import loads, machine
from .bench import Bench, Trial
from .servers import Server
from .table import Column, Figures, Table, duration_us, median_of, percent, ratio, times, whole

FAMILIES = ("gort", "floor", "nginx", "go")
_COLUMNS = (
    Column("cpu_us", "CPU/request", duration_us),
    Column("cpu_spread", "spread", percent),
    Column("over_floor", "/ floor", times),
    Column("over_nginx", "/ nginx", times),
    Column("requests_per_s", "requests/s", whole),
    Column("busy", "busy", percent),
    Column("errors", "errors", whole, sum),
)
_LEGEND = ("Medians. wrk may saturate before the server does, so compare CPU time, not rates. "
           "spread: the range of the rounds over their median. busy: the server's use of one core.")


def _measure(bench: Bench, server: Server) -> Figures:
    loads.flood(bench, server, 1)  # to warm up
    before = machine.cpu_seconds(server.pid)
    flood = loads.flood(bench, server, bench.settings.duration)
    cpu = machine.cpu_seconds(server.pid) - before
    return {"cpu_us": ratio(cpu * 1e6, flood.requests), "requests_per_s": flood.rate,
            "busy": cpu / flood.seconds, "errors": flood.errors}


def run(bench: Bench) -> Table:
    case = f"wrk -c{bench.settings.connections}"
    trials = [Trial(each, case, partial(_measure, bench)) for each in bench.contenders(FAMILIES)]
    rows = bench.run(trials, default_repeats=5)
    for row in rows:
        row.derived["cpu_spread"] = row.spread("cpu_us")
        for peer in ("floor", "nginx"):
            theirs = median_of(rows, peer, case, "cpu_us")
            row.derived[f"over_{peer}"] = ratio(row.median("cpu_us"), theirs)
    return Table("echo: the cost of a keep-alive request", _COLUMNS, rows, _LEGEND)
