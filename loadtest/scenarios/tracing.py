"""What /debug/trace adds to the cost of an echo, writing the JSON included.

The machine's speed drifts by more than that, so one server is alternately traced and left alone.
"""

from __future__ import annotations

import statistics
import time
from functools import partial

from . import machine, wrk
from .bench import Bench, Trial
from .machine import MeasurementError
from .servers import HOST, Server
from .table import Column, Figures, Table, duration_us, times
from .wrk import Load

FAMILIES = ("gort",)
_PAIRS = 8
_SETTLE_SECONDS = 0.1
_RATIO = Column("traced_over_plain", "traced / plain", times)
_COLUMNS = (Column("plain_us", "plain", duration_us), Column("traced_us", "traced", duration_us),
            _RATIO)


def _measure(bench: Bench, server: Server) -> Figures:
    seconds = bench.seconds(2) / _PAIRS / 2
    reader = ["curl", "-sf", f"http://{HOST}:{server.admin_port}/debug/trace?seconds=30"]
    load = Load(bench.settings.connections)
    plain, traced = [], []
    with wrk.running(bench, server, load, 2 * _PAIRS * (seconds + _SETTLE_SECONDS) + 5) as running:

        def cost() -> float:
            time.sleep(_SETTLE_SECONDS)
            window = running.window(seconds)
            return window.cpu_seconds * 1e6 / max(window.requests, 1)

        running.settle()
        for _ in range(_PAIRS):
            plain.append(cost())
            with machine.running(reader, bench.cores.load) as curl:
                traced.append(cost())
                if curl.poll() is not None:
                    raise MeasurementError(f"the trace ended early: curl gave {curl.returncode}")
        running.stop()
    return {"plain_us": statistics.median(plain), "traced_us": statistics.median(traced),
            _RATIO.key: statistics.median(on / off for on, off in zip(traced, plain))}


def run(bench: Bench) -> Table:
    case = f"{bench.settings.connections:,} connections"
    trials = [Trial(each, case, partial(_measure, bench)) for each in bench.contenders(FAMILIES)]
    return Table("tracing: the server's CPU time for an echo", _COLUMNS, bench.run(trials, _RATIO),
                 f"The median of {_PAIRS} pairs of stretches, with and without a reader on "
                 "/debug/trace.", [])
