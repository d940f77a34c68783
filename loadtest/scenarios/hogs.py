"""Echo latency beside CPU-bound requests."""

from __future__ import annotations

import time
from functools import partial

from . import hog_work, loads
from .bench import Bench, Trial
from .hog_work import Hogs
from .servers import Server
from .table import Figures, Table

FAMILIES = ("gort", "go")


def _measure(bench: Bench, hogs: Hogs, server: Server) -> Figures:
    loads.warm_up(bench, server)
    solo = hog_work.solo_throughput(bench, server, hogs)
    with hogs.callers(server, gives_way=bench.cores.apart) as callers:
        time.sleep(loads.HEAD_START_SECONDS)
        latency = loads.probe(bench, server, bench.settings.duration)
        more_echoes = loads.probe_command(bench, server, bench.settings.drain)
        return {**latency, **hog_work.drain(bench, callers, hogs, solo, more_echoes)}


def run(bench: Bench) -> Table:
    contenders = bench.contenders(FAMILIES, modes=("demand", "go", "off"))
    trials = [loads.idle_trial(bench, each) for each in contenders]
    trials += [Trial(each, str(hogs), partial(_measure, bench, hogs))
               for hogs in hog_work.chosen(bench, (1, 4, 16)) for each in contenders]
    rows = bench.run(trials)
    loads.compare_latencies(rows)
    return Table(f"hogs: latency of {bench.settings.rate:,} echoes a second beside CPU hogs",
                 loads.LATENCY_COLUMNS + hog_work.COLUMNS, rows,
                 f"{loads.LATENCY_LEGEND} {hog_work.LEGEND}")
