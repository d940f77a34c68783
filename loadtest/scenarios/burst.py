"""Latency just after the hogs all begin, while they have had less CPU than the request needs.

That may last under a millisecond, so one loop here sends both the hogs' requests and the timed
ones. gort-load could not be started that precisely.
"""

from __future__ import annotations

import contextlib
import math
import random
import select
import selectors
import time
from dataclasses import dataclass, field
from functools import partial
from typing import Sequence

from . import latency, machine, sized
from .bench import Bench, Trial
from .caller import Caller
from .hog_work import Hogs, cpu_target
from .servers import Server
from .table import Column, Figures, Table, whole

FAMILIES = ("gort", "go", "threads")
_QUIET_SECONDS = 0.02
_COLUMNS = (latency.P50, latency.P99, latency.SAMPLES, Column("bursts", "bursts", whole, sum),
            *latency.PEERS, *latency.FAULTS)
_LEGEND = ("Requests arrive from the moment at which the last hog is sent until the hogs, sharing "
           "evenly, have each had as much CPU as one needs. Below 100 samples the p99 is the "
           "maximum. The client is Python, so compare these only with each other. "
           f"{latency.PEERS_LEGEND} {latency.FAULTS_LEGEND}")


@dataclass
class _Samples:
    answered: list[float] = field(default_factory=list)  # all in seconds
    unanswered: list[float] = field(default_factory=list)
    late: list[float] = field(default_factory=list)

    def figures(self) -> Figures:
        # As in gort-load, the unanswered rank behind every answer.
        slowest = max(self.answered, default=0)
        taken = self.answered + [max(waited, slowest) for waited in self.unanswered]
        return {"p50_us": percentile(taken, 50) * 1e6, "p99_us": percentile(taken, 99) * 1e6,
                "planned": len(taken), "unanswered": len(self.unanswered),
                "late_p99_us": percentile(self.late, 99) * 1e6}


def percentile(values: Sequence[float], rank: int) -> float:
    return sorted(values)[math.ceil(len(values) * rank / 100) - 1]


def arrivals(chance: random.Random, rate: float, window: float) -> list[float]:
    """Poisson, but never empty: a burst with no request in it would only cost time."""
    moments: list[float] = []
    while not moments:
        moment = 0.0
        while (moment := moment + chance.expovariate(rate)) < window:
            moments.append(moment)
    return moments


def _time_requests(callers: Sequence[Caller], target: str, due: Sequence[float], deadline: float,
                   samples: _Samples) -> None:
    with selectors.EpollSelector() as waiting:
        sent = 0
        while sent < len(due) or (waiting.get_map() and time.monotonic() < deadline):
            wake = due[sent] if sent < len(due) else deadline
            # epoll's own timeout is in whole milliseconds.
            select.select([waiting], [], [], max(0, wake - time.monotonic()))
            for key, _ in waiting.select(0):
                if call := callers[key.data].receive():
                    samples.answered.append(call.done - due[key.data])
                    waiting.unregister(key.fileobj)
            if sent < len(due) and time.monotonic() >= due[sent]:
                callers[sent].send(target)
                samples.late.append(callers[sent].sent - due[sent])
                waiting.register(callers[sent].socket, selectors.EVENT_READ, sent)
                sent += 1
        samples.unanswered += [deadline - due[key.data] for key in waiting.get_map().values()]


def _burst(bench: Bench, server: Server, hogs: Hogs, ms: float, chance: random.Random,
           samples: _Samples) -> None:
    """Hanging up at the end makes the server drop the hogs."""
    window = sized.youth_seconds(bench, hogs, ms)
    moments = arrivals(chance, sized.rate(bench, ms), window)
    with contextlib.ExitStack() as stack:
        callers = []
        for _ in range(hogs.count + len(moments)):
            callers.append(Caller.connect(server))
            stack.enter_context(callers[-1].socket)
            callers[-1].greet()
        for hog in callers[:hogs.count]:
            hog.send(hogs.target)
        start = time.monotonic()
        _time_requests(callers[hogs.count:], cpu_target(ms, hogs.kind),
                       [start + moment for moment in moments],
                       start + 2 * window + bench.settings.timeout, samples)


def _falls_quiet(server: Server, by: float) -> bool:
    while time.monotonic() < by:
        if server.stays_quiet(_QUIET_SECONDS):
            return True
    return False


def _measure(bench: Bench, hogs: Hogs, ms: float, server: Server) -> Figures:
    machine.require_descriptors(hogs.count)
    chance, samples, bursts = random.Random(1), _Samples(), 0
    end, stolen = time.monotonic() + sized.seconds(bench, ms), machine.theft_meter()
    while bursts == 0 or _falls_quiet(server, end):
        _burst(bench, server, hogs, ms, chance, samples)
        bursts += 1
    return {**samples.figures(), "bursts": bursts, "stolen": stolen()}


def run(bench: Bench) -> Table:
    cases = sized.chosen_hogs(bench)
    trials = [Trial(each, sized.case(ms, hogs), partial(_measure, bench, hogs, ms))
              for hogs in cases for ms in sized.chosen_sizes(bench)
              for each in bench.contenders(FAMILIES)]
    rows = bench.run(trials, latency.P99)
    latency.compare_latencies(rows)
    plots = [sized.plot(bench, f"p99 latency just after {hogs.count} CPU hogs begin", hogs, rows)
             for hogs in cases]
    return Table("burst: the same requests, beside hogs that have only just begun", _COLUMNS, rows,
                 _LEGEND, plots)
