"""Whether long jobs still end when short requests alone ask for more CPU than there is."""

from __future__ import annotations

import time
from functools import partial

from . import gort_load, hog_work, latency, machine
from .bench import Bench, Trial
from .callers import Callers
from .gort_load import POISSON, Load
from .hog_work import Hogs, cpu_target
from .servers import Server
from .table import Column, Figures, Table, percent, times, whole

FAMILIES = ("gort", "go", "threads")
_SIZES_MS = (0.05, 1, 5)
_OFFERED = 1.5
_BACKLOG_SECONDS = 0.5
_ENDED = Column("ended", "ended", whole, min)
_COLUMNS = (
    _ENDED,
    Column("jobs", "of", whole),
    Column("least_stretch", "quickest", times),
    Column("most_stretch", "slowest", times, max),
    Column("long_share", "long jobs' CPU", percent),
    Column("short_per_s", "short/s", whole),
    Column("errors", "errors", whole, sum),
    Column("busy", "busy", percent),
)
_LEGEND = ("ended: the long jobs that did so within --duration, in the worst round. quickest, "
           "slowest: a long job's time over its work. long jobs' CPU: their share of the server's "
           "cores until the last ended. The last two need them all to end. short/s: the short "
           "requests answered. busy: how much of its cores the server used; well under 100%, the "
           "load took some of them or could not keep up.")


def _measure(bench: Bench, ms: float, jobs: Hogs, server: Server) -> Figures:
    seconds, opened = bench.seconds(4), bench.settings.opened
    latency.warm_up(bench, server)
    # Beyond these connections the backlog waits in gort-load, as it would in a proxy.
    load = Load({cpu_target(ms, jobs.kind): _OFFERED * bench.procs * 1000 / ms},
                _BACKLOG_SECONDS + seconds + 1, opened,
                {**POISSON, "--max-connections": str(opened)})
    opening = gort_load.opening_seconds([load])
    with gort_load.running(bench, server, load, opening) as flood:
        start = time.monotonic() + opening + _BACKLOG_SECONDS
        # These cannot give way: gort-load may leave them no idle time.
        with Callers(server, jobs.target, jobs.count, gives_way=False, once_at=start) as callers:
            began, cpu = time.monotonic(), machine.cpu_seconds(server.pids)
            ended = callers.finish(seconds)
            busy = (machine.cpu_seconds(server.pids) - cpu) / (time.monotonic() - began)
        short = flood.stop()
    calls = callers.calls
    stretches = [(call.done - call.sent) * 1000 / jobs.ms for call in calls]
    return {"ended": len(calls), "jobs": jobs.count, "least_stretch": min(stretches, default=None),
            "most_stretch": max(stretches) if ended else None,
            "long_share": hog_work.throughput(calls, jobs.ms) / bench.procs if ended else None,
            "short_per_s": short["answered_per_s"], "errors": short["errors"],
            "busy": busy / bench.procs}


def run(bench: Bench) -> Table:
    trials = [Trial(each, f"{jobs} under {ms:g} ms", partial(_measure, bench, ms, jobs))
              for jobs in hog_work.chosen(bench, (4,), default_ms=150)
              for ms in bench.settings.sizes or _SIZES_MS for each in bench.contenders(FAMILIES)]
    return Table(f"overload: long jobs under short requests that ask for {_OFFERED:.0%} of the CPU",
                 _COLUMNS, bench.run(trials, _ENDED), _LEGEND)
