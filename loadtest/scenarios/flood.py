"""How hogs and a saturating flood of echoes divide the server."""

from __future__ import annotations

import time
from functools import partial

from . import hog_work, latency, wrk
from .bench import Bench, Trial
from .hog_work import Hogs
from .servers import Server
from .table import Column, Figures, Table, bars, percent, ratio, whole

FAMILIES = ("gort", "go")
_SHARE = Column("flood_share", "flood keeps", percent)
_COLUMNS = (
    Column("solo_per_s", "alone/s", whole),
    Column("requests_per_s", "with hogs/s", whole),
    _SHARE,
    Column("errors", "errors", whole, sum),
    *hog_work.COLUMNS,
)


def _measure(bench: Bench, hogs: Hogs, server: Server) -> Figures:
    seconds = bench.seconds()
    solo = hog_work.solo_throughput(bench, server, hogs)
    load = wrk.Load(bench.settings.connections)
    with wrk.running(bench, server, load, 2 * seconds + bench.settings.drain) as flood:
        flood.settle()
        alone = flood.window(seconds)
        # These callers cannot give way: wrk may leave them no idle time.
        with hogs.callers(server, gives_way=False) as callers:
            time.sleep(latency.HEAD_START_SECONDS)
            shared = flood.window(seconds)
            work = hog_work.drain(bench, callers, hogs, solo)
        errors = flood.stop()
    return {"solo_per_s": alone.rate, "requests_per_s": shared.rate,
            "flood_share": ratio(shared.rate, alone.rate), "errors": errors, **work}


def run(bench: Bench) -> Table:
    trials = [Trial(each, str(hogs), partial(_measure, bench, hogs))
              for hogs in hog_work.chosen(bench, (4,))
              for each in bench.contenders(FAMILIES, modes=("demand", "go"))]
    rows = bench.run(trials, _SHARE)
    plots = [bars("What the flood keeps", "share of its rate alone", rows, _SHARE),
             bars("What the hogs keep", "share of their work alone", rows, hog_work.SHARE)]
    return Table(f"flood: wrk -c{bench.settings.connections} on /echo beside CPU hogs", _COLUMNS,
                 rows, hog_work.LEGEND, plots)
