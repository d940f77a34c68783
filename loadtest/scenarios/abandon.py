"""How soon hogs stop computing once their client has gone."""

from __future__ import annotations

import time
from functools import partial

from . import wrk
from .bench import Bench, Trial
from .machine import MeasurementError
from .servers import QUIET_SHARE, Server
from .table import Column, Figures, Table, duration_us

FAMILIES = ("gort", "go")
_JOB_MS = 60_000  # so that no job ends by itself
_STEP_SECONDS = 0.05
_LIMIT_SECONDS = 10
_QUIET = Column("quiet_within_us", "quiet within", duration_us, max)
_LEGEND = (f"quiet within: from the end of wrk to the end of the first {_STEP_SECONDS * 1000:g} ms "
           f"in which the server uses under {QUIET_SHARE:.0%} of a core; the worst round.")


def _measure(bench: Bench, load: wrk.Load, server: Server) -> Figures:
    seconds = bench.seconds(1)
    with wrk.running(bench, server, load, seconds) as hogs:
        if hogs.window(seconds).cpu_seconds < QUIET_SHARE * seconds:
            raise MeasurementError("the hogs did not keep the server busy")
    gone = time.monotonic()
    while time.monotonic() - gone < _LIMIT_SECONDS:
        if server.stays_quiet(_STEP_SECONDS):
            return {"quiet_within_us": (time.monotonic() - gone) * 1e6}
    raise MeasurementError(f"the hogs still ran {_LIMIT_SECONDS} s after their client had gone")


def run(bench: Bench) -> Table:
    trials = [Trial(each, f"{count} x {kind}",
                    partial(_measure, bench, wrk.Load(count, f"/cpu?ms={_JOB_MS}&kind={kind}")))
              for kind in bench.settings.kinds for count in bench.settings.hogs or (4,)
              for each in bench.contenders(FAMILIES)]
    return Table("abandon: how soon the hogs stop after wrk does", (_QUIET,),
                 bench.run(trials, _QUIET), _LEGEND)
