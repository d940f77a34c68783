"""Echo latency beside CPU-bound requests."""

from __future__ import annotations

import itertools
from functools import partial
from typing import Sequence

from . import gort_load, hog_work, latency
from .bench import Bench, Trial
from .hog_work import Hogs
from .plots import Lines, Plot
from .servers import Server
from .settings import PREEMPT_MODES
from .table import Column, Figures, Row, Table, whole

FAMILIES = ("gort", "go", "threads")
_COLUMNS = (*latency.COLUMNS, *hog_work.COLUMNS, Column("preemptions", "preempted", whole))


def _measure(bench: Bench, hogs: Hogs, server: Server) -> Figures:
    latency.warm_up(bench, server)
    solo = hog_work.solo_throughput(bench, server, hogs)
    with latency.prepared_probe(bench, server) as probe, \
            hogs.callers(server, gives_way=bench.cores.apart) as callers:
        echoes = probe()
        with gort_load.running(bench, server, latency.echoes(bench, bench.settings.drain)):
            work = hog_work.drain(bench, callers, hogs, solo)
    return {**echoes, **work, "preemptions": server.metric("gort_preemptions_total")}


def _p99_plot(bench: Bench, cases: Sequence[Hogs], rows: Sequence[Row]) -> Lines:
    """For hogs of one kind and length. The idle server stands a step to the left of the rest."""
    places = {str(hogs): float(hogs.count) for hogs in cases}
    ticks = [(float(hogs.count), f"{hogs.count:,}") for hogs in cases]
    places[latency.IDLE] = min(places.values()) / 4
    return Lines(f"Echo p99 beside CPU hogs, at {bench.settings.rate:,} echoes a second",
                 f"hogs, each repeating {cases[0].ms:g} ms jobs of kind {cases[0].kind}",
                 "echo p99 (log scale)", [(places[latency.IDLE], "none"), *ticks],
                 latency.p99_series(rows, places), bench.conditions())


def run(bench: Bench) -> Table:
    contenders = bench.contenders(FAMILIES, modes=PREEMPT_MODES)
    cases = hog_work.chosen(bench, (1, 4, 16))
    trials = latency.idle_trials(bench, contenders)
    trials += [Trial(each, str(hogs), partial(_measure, bench, hogs))
               for hogs in cases for each in contenders]
    rows = bench.run(trials, latency.P99)
    latency.compare_latencies(rows)
    plots: list[Plot] = []
    for _, group in itertools.groupby(cases, lambda hogs: (hogs.kind, hogs.ms)):
        alike = list(group)
        most = str(max(alike, key=lambda hogs: hogs.count))
        plots += [_p99_plot(bench, alike, rows),
                  latency.percentile_plot(f"Echo latency beside {most}",
                                          [row for row in rows if row.case == most])]
    return Table(f"hogs: latency of {bench.settings.rate:,} echoes a second beside CPU hogs",
                 _COLUMNS, rows, f"{latency.LEGEND} {hog_work.LEGEND}", plots)
