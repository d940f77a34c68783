"""The echo on more than one core: as people start it, and at each number of Ps."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from . import cost
from .bench import Bench, Trial
from .plots import Lines, Point, Series
from .table import Column, Row, Table, bars, median_of, ratio, times
from .wrk import Load

SCALING_FAMILIES = ("gort", "nginx", "h2o", "go")
_RATE_OVER_FLOOR = Column("rate_over_floor", "rate / floor", times)
_SPEED_UP = Column("speed_up", "rate / 1 P's", times)


def run_default(bench: Bench) -> Table:
    bench = bench.on(len(bench.cores.all), pin=False)
    load = Load(bench.settings.connections, threads=2)
    case = f"{load.connections:,} connections"
    rows = bench.run([Trial(replace(each, chooses_procs=True), case,
                            partial(cost.measure, bench, load))
                      for each in bench.contenders(cost.EVERYONE)], cost.CPU, default_repeats=3)
    cost.compare(rows, growth=False)
    floor = median_of(rows, "floor", case, cost.RATE.key)
    for row in rows:
        if row.server != "floor":
            row.derived[_RATE_OVER_FLOOR.key] = ratio(row.median(cost.RATE.key), floor)
    return Table(f"default: the cost of a request under wrk -t2, with nothing pinned, on "
                 f"{bench.procs} cores", (*cost.COLUMNS, _RATE_OVER_FLOOR), rows, cost.LEGEND,
                 cost.plots(rows))


def counts(cores: int) -> list[int]:
    """The powers of two below that number, and itself."""
    return [*(1 << power for power in range((cores - 1).bit_length())), cores]


def run_scaling(bench: Bench) -> Table:
    rows: list[Row] = []
    points: dict[str, list[Point]] = {}
    steps = bench.settings.proc_counts or counts(len(bench.cores.all))
    for procs in steps:
        step = bench.on(procs, bench.settings.pin and 2 * procs <= len(bench.cores.all))
        load = Load(bench.settings.connections * procs)
        case = f"{procs} P{'s' * (procs > 1)}, load {'apart' if step.cores.apart else 'beside'}"
        found = step.run([Trial(each, case, partial(cost.measure, step, load))
                          for each in step.contenders(SCALING_FAMILIES)], cost.CPU,
                         default_repeats=3)
        rows += found
        for row in found:
            if (cpu := row.median(cost.CPU.key)) is not None:
                rounds = row.values(cost.CPU.key)
                point = Point(procs, cpu, min(rounds), max(rounds))
                points.setdefault(row.server, []).append(point)
            if steps[0] == 1 and procs > 1:
                one = median_of(rows, row.server, rows[0].case, cost.RATE.key)
                row.derived[_SPEED_UP.key] = ratio(row.median(cost.RATE.key), one)
    cost.compare(rows, growth=True)
    curve = Lines("Cost against Ps (less is better)", "Ps or workers", "CPU time for a request",
                  [(each, str(each)) for each in steps],
                  [Series(server, found) for server, found in points.items()])
    return Table(f"procs: the cost of a request, with {bench.settings.connections:,} connections "
                 "for each P", (*cost.COLUMNS, _SPEED_UP), rows,
                 f"{cost.LEGEND} {cost.GROWTH_LEGEND} apart: wrk has cores of its own, as it does "
                 "while the server needs half of them at most.",
                 [curve, bars("Throughput (wrk may be the limit)", "requests a second", rows,
                              cost.RATE)])
