"""Echo latency and completions beside blocking system calls."""

from __future__ import annotations

import time
from functools import partial

from . import latency
from .bench import Bench, Trial
from .callers import Callers
from .servers import Contender, Server
from .settings import Settings
from .table import Column, Figures, Table, percent, ratio, whole

FAMILIES = ("gort", "go")
_COLUMNS = (
    *latency.COLUMNS,
    Column("calls_per_s", "calls/s", whole),
    Column("of_ideal", "of ideal", percent),
    Column("handoffs", "handoffs", whole),
    Column("peak_threads", "threads", whole, max),
)
_LEGEND = (f"{latency.LEGEND} of ideal: calls a second over what they would be if each took "
           "only its sleep. handoffs: gort_handoffs_total at the end. Go announces every call.")


def target(settings: Settings, call: str) -> str:
    block = f"/block?ms={settings.block_ms:g}"
    return {"block": block, "bare": f"{block}&announce=0",
            "disk": f"/disk?kb={settings.disk_kb}"}[call]


def contenders(bench: Bench, call: str) -> list[Contender]:
    """Go has no bare call, as its syscall package announces each one."""
    gorts = [each if handoff == "on" else each.with_flags("--handoff", "off")
             for handoff in bench.settings.handoff for each in bench.contenders(("gort",))]
    return gorts if call == "bare" else gorts + bench.contenders(("go",))


def _measure(bench: Bench, call: str, server: Server) -> Figures:
    settings = bench.settings
    latency.warm_up(bench, server)
    with latency.prepared_probe(bench, server) as probe, \
            Callers(server, target(settings, call), settings.connections,
                    gives_way=bench.cores.apart) as callers:
        start = time.monotonic() + latency.HEAD_START_SECONDS
        echoes = probe()
        end = time.monotonic()
    rate = sum(start <= each.done < end for each in callers.calls) / (end - start)
    ideal = settings.connections * 1000 / settings.block_ms if call != "disk" else None
    return {**echoes, "calls_per_s": rate, "of_ideal": ratio(rate, ideal),
            "handoffs": server.metric("gort_handoffs_total"), "peak_threads": callers.peak_threads}


def run(bench: Bench) -> Table:
    settings = bench.settings
    trials = latency.idle_trials(bench, bench.contenders(FAMILIES))
    trials += [Trial(each, target(settings, call), partial(_measure, bench, call))
               for call in settings.calls for each in contenders(bench, call)]
    rows = bench.run(trials, latency.P99)
    latency.compare_latencies(rows, in_go={target(settings, "bare"): target(settings, "block")})
    plots = [latency.percentile_plot(f"Echo latency beside {case}",
                                     [row for row in rows if row.case == case])
             for case in (target(settings, call) for call in settings.calls)]
    title = (f"blocking: {settings.rate:,} echoes a second beside "
             f"{settings.connections} connections in blocking calls")
    return Table(title, _COLUMNS, rows, _LEGEND, plots)
