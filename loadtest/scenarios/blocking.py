"""Echo latency and completions beside blocking system calls."""

from __future__ import annotations

import time
from functools import partial

from . import loads
from .bench import Bench, Trial
from .callers import Callers
from .servers import Server
from .table import Column, Figures, Table, percent, ratio, whole

FAMILIES = ("gort", "go")
_BLOCK_MS = 50
_BLOCK = f"/block?ms={_BLOCK_MS}"
_BARE = f"{_BLOCK}&announce=0"
_DISK = "/disk?kb=64"
_COLUMNS = (
    *loads.LATENCY_COLUMNS,
    Column("calls_per_s", "calls/s", whole),
    Column("of_ideal", "of ideal", percent),
    Column("handoffs", "handoffs", whole),
    Column("peak_threads", "threads", whole, max),
)
_LEGEND = (f"{loads.LATENCY_LEGEND} of ideal: calls a second over what they would be if each took "
           "only its sleep. handoffs: gort_handoffs_total at the end. Go announces every call.")


def _measure(bench: Bench, target: str, server: Server) -> Figures:
    settings = bench.settings
    loads.warm_up(bench, server)
    with Callers(server, target, settings.connections, gives_way=bench.cores.apart) as callers:
        time.sleep(loads.HEAD_START_SECONDS)
        start = time.monotonic()
        latency = loads.probe(bench, server, settings.duration)
        end = time.monotonic()
    rate = sum(start <= call.done < end for call in callers.calls) / (end - start)
    ideal = settings.connections * 1000 / _BLOCK_MS if target != _DISK else None
    return {**latency, "calls_per_s": rate, "of_ideal": ratio(rate, ideal),
            "handoffs": server.metric("gort_handoffs_total"), "peak_threads": callers.peak_threads}


def run(bench: Bench) -> Table:
    everyone = bench.contenders(FAMILIES)
    gorts = bench.contenders(("gort",))
    without_handoff = [each.with_flags("--handoff", "off") for each in gorts]
    cases = {_BLOCK: everyone + without_handoff, _BARE: gorts, _DISK: everyone}
    trials = [loads.idle_trial(bench, each) for each in everyone]
    trials += [Trial(each, target, partial(_measure, bench, target))
               for target, contenders in cases.items() for each in contenders]
    rows = bench.run(trials)
    loads.compare_latencies(rows, in_go={_BARE: _BLOCK})
    title = (f"blocking: {bench.settings.rate:,} echoes a second beside "
             f"{bench.settings.connections} connections in blocking calls")
    return Table(title, _COLUMNS, rows, _LEGEND)
