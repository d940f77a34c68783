"""How soon hogs stop computing once their client has gone."""

from __future__ import annotations

import time
from functools import partial

from . import machine, wrk
from .bench import Bench, Trial
from .machine import MeasurementError
from .servers import Server
from .table import Column, Figures, Table, duration_us

FAMILIES = ("gort", "go")
_JOB_MS = 60_000  # so that no job ends by itself
_STEP_SECONDS = 0.05
_QUIET_SHARE = 0.1
_LIMIT_SECONDS = 10
_QUIET = Column("quiet_within_us", "quiet within", duration_us, max)
_LEGEND = (f"quiet within: from the end of wrk to the end of the first {_STEP_SECONDS * 1000:g} ms "
           f"in which the server uses under {_QUIET_SHARE:.0%} of a core; the worst round.")


def _is_quiet(server: Server) -> bool:
    before = machine.cpu_seconds(server.pids)
    time.sleep(_STEP_SECONDS)
    return machine.cpu_seconds(server.pids) - before < _QUIET_SHARE * _STEP_SECONDS


def _measure(bench: Bench, load: wrk.Load, server: Server) -> Figures:
    seconds = bench.seconds(1)
    with wrk.running(bench, server, load, seconds) as hogs:
        if hogs.window(seconds).cpu_seconds < _QUIET_SHARE * seconds:
            raise MeasurementError("the hogs did not keep the server busy")
    gone = time.monotonic()
    while time.monotonic() - gone < _LIMIT_SECONDS:
        if _is_quiet(server):
            return {"quiet_within_us": (time.monotonic() - gone) * 1e6}
    raise MeasurementError(f"the hogs still ran {_LIMIT_SECONDS} s after their client had gone")


def run(bench: Bench) -> Table:
    trials = [Trial(each, f"{count} x {kind}",
                    partial(_measure, bench, wrk.Load(count, f"/cpu?ms={_JOB_MS}&kind={kind}")))
              for kind in bench.settings.kinds for count in bench.settings.hogs or (4,)
              for each in bench.contenders(FAMILIES)]
    return Table("abandon: how soon the hogs stop after wrk does", (_QUIET,),
                 bench.run(trials, _QUIET), _LEGEND)
