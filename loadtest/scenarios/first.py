"""Whether the first blocking call after a quiet spell holds up an echo longer than later ones do.

A sysmon that has gone to sleep would show here and nowhere else: a steady load keeps it awake.
"""

from __future__ import annotations

import statistics
import time
from functools import partial

from . import blocking
from .bench import Bench, Trial
from .caller import Caller
from .servers import Server
from .table import Column, Figures, Table, duration_us, whole

FAMILIES = blocking.FAMILIES
_QUIET_SECONDS = 0.25
_GAP_SECONDS = 0.0002  # so that the server has begun the call when the echo comes
_FIRST = Column("first_us", "first", duration_us)
_COLUMNS = (
    Column("no_call_us", "no call", duration_us),
    _FIRST,
    Column("first_max_us", "max", duration_us, max),
    Column("next_us", "next", duration_us),
    Column("samples", "samples", whole, sum),
)
_LEGEND = (f"The median time of one echo. no call: after {_QUIET_SECONDS:g} s of quiet. first: the "
           "same, but just behind a blocking call. next: behind the call that follows at once. "
           "The client is Python, so compare these only with each other.")


def _measure(bench: Bench, target: str, server: Server) -> Figures:
    echoer, blocker = Caller.connect(server), Caller.connect(server)

    def echo_us() -> float:
        echoer.send("/echo")
        call = echoer.wait()
        return (call.done - call.sent) * 1e6

    def behind_a_call_us() -> float:
        blocker.send(target)
        time.sleep(_GAP_SECONDS)
        took = echo_us()
        blocker.wait()
        return took

    no_call, first, following = [], [], []
    with echoer.socket, blocker.socket:
        echo_us()
        end = time.monotonic() + bench.seconds()
        while time.monotonic() < end:
            time.sleep(_QUIET_SECONDS)
            first.append(behind_a_call_us())
            following.append(behind_a_call_us())
            time.sleep(_QUIET_SECONDS)
            no_call.append(echo_us())
    return {"no_call_us": statistics.median(no_call), "first_us": statistics.median(first),
            "first_max_us": max(first), "next_us": statistics.median(following),
            "samples": len(first)}


def run(bench: Bench) -> Table:
    # A /disk call may end before the echo is sent.
    targets = {call: blocking.target(bench.settings, call)
               for call in bench.settings.calls if call != "disk"}
    trials = [Trial(each, target, partial(_measure, bench, target))
              for call, target in targets.items() for each in blocking.contenders(bench, call)]
    return Table("first: an echo behind the first blocking call after a quiet spell", _COLUMNS,
                 bench.run(trials, _FIRST), _LEGEND)
