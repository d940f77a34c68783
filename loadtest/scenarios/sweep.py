"""The highest rate of the mix at which a given p99 slowdown holds."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from . import gort_load, latency, mix
from .bench import Bench, Trial
from .servers import Server
from .table import Column, Figures, Table, bars, percent, whole

FAMILIES = mix.FAMILIES
_MOST_STEPS = 100  # with room for the waits between them
_LOAD = Column("load", "load", percent)
_COLUMNS = (
    Column("requests_per_s", "requests/s", whole),
    _LOAD,
    Column("steps", "steps", whole),
    Column("cut_short", "cut short", whole, sum),
)
_LEGEND = ("load: the share of the server's CPU that this rate asks for. Both are 0 if no rate "
           "held. steps: the rates that gort-load tried. cut short: the rounds that ended before "
           "the server's limit was found, as when gort-load fell behind; they are lower bounds.")


def _measure(bench: Bench, kind: str, server: Server) -> Figures:
    settings = bench.settings
    latency.warm_up(bench, server)
    load = mix.load(bench, kind, bench.seconds(5), mix.speed(bench, kind, server))
    load = replace(load, flags={**load.flags, "--max-slowdown": str(settings.max_slowdown)})
    with gort_load.running(bench, server, load, gort_load.opening_seconds([load])) as run:
        sweep = run.report(runs=_MOST_STEPS)["sweep"]
    rate = sweep["rate"] or 0
    return {"requests_per_s": rate, "load": settings.load * rate / sum(load.rates.values()),
            "steps": len(sweep["steps"]), "cut_short": int(sweep["limit"] != "server")}


def run(bench: Bench) -> Table:
    trials = [Trial(each, kind, partial(_measure, bench, kind))
              for kind in bench.settings.kinds for each in bench.contenders(FAMILIES)]
    rows = bench.run(trials, _LOAD)
    about = f"highest load with a p99 slowdown within {bench.settings.max_slowdown:g}"
    return Table(f"sweep: the mix's {about}", _COLUMNS, rows, _LEGEND,
                 [bars(f"The {about}", "share of the server's CPU", rows, _LOAD)])
