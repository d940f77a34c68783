"""How hogs and a saturating flood of echoes divide the server."""

from __future__ import annotations

from functools import partial

from . import hog_work, loads
from .bench import Bench, Trial
from .hog_work import Hogs
from .servers import Server
from .table import Column, Figures, Table, percent, ratio, whole

FAMILIES = ("gort", "go")
_COLUMNS = (
    Column("solo_per_s", "alone/s", whole),
    Column("requests_per_s", "with hogs/s", whole),
    Column("flood_share", "flood keeps", percent),
    Column("errors", "errors", whole, sum),
    *hog_work.COLUMNS,
)


def _measure(bench: Bench, hogs: Hogs, server: Server) -> Figures:
    seconds = bench.settings.duration
    solo = hog_work.solo_throughput(bench, server, hogs)
    alone = loads.flood(bench, server, seconds)
    # These callers cannot give way: wrk may leave them no idle time.
    with hogs.callers(server, gives_way=False) as callers:
        shared = loads.flood(bench, server, seconds)
        more_flood = loads.flood_command(bench, server, bench.settings.drain)
        work = hog_work.drain(bench, callers, hogs, solo, more_flood)
    return {"solo_per_s": alone.rate, "requests_per_s": shared.rate,
            "flood_share": ratio(shared.rate, alone.rate), "errors": alone.errors + shared.errors,
            **work}


def run(bench: Bench) -> Table:
    trials = [Trial(each, str(hogs), partial(_measure, bench, hogs))
              for hogs in hog_work.chosen(bench, (4,))
              for each in bench.contenders(FAMILIES, modes=("demand", "go"))]
    return Table(f"flood: wrk -c{bench.settings.connections} on /echo beside CPU hogs", _COLUMNS,
                 bench.run(trials), hog_work.LEGEND)
