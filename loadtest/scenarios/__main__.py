"""Runs the chosen scenarios, prints their tables, and writes the reports."""

from __future__ import annotations

import os
import shlex
import signal
import sys
import textwrap
import time
from typing import Callable, NamedTuple, Sequence

from . import (abandon, blocking, burst, cost, first, flood, handshakes, hogs, machine, memory, mix,
               overload, procs, quota, servers, sharing, sizes, sweep, tracing)
from .bench import Bench
from .machine import Cores
from .report import READING, Report
from .settings import Settings, parse
from .table import Table


class Scenario(NamedTuple):
    about: str
    families: Sequence[str]
    run: Callable[[Bench], Table]


SCENARIOS = {
    "default": Scenario("the cost of a request with default flags and nothing pinned",
                        cost.EVERYONE, procs.run_default),
    **{each.name: Scenario(each.about, each.families, each.run) for each in cost.SCENARIOS},
    "procs": Scenario("the cost and the rate at each number of Ps", procs.SCALING_FAMILIES,
                      procs.run_scaling),
    "sharing": Scenario("the writes and locks that Ps share", sharing.FAMILIES, sharing.run),
    "memory": Scenario("what an idle connection holds", memory.FAMILIES, memory.run),
    "hogs": Scenario("echo latency beside CPU-bound requests", hogs.FAMILIES, hogs.run),
    "sizes": Scenario("latency against request size, beside hogs", sizes.FAMILIES, sizes.run),
    "burst": Scenario("the same, just after the hogs begin", burst.FAMILIES, burst.run),
    "mix": Scenario("latency in a mix of four request sizes", mix.FAMILIES, mix.run),
    "sweep": Scenario("that mix's highest rate at a given slowdown", sweep.FAMILIES, sweep.run),
    "overload": Scenario("long jobs under too many short ones", overload.FAMILIES, overload.run),
    "quota": Scenario("echo latency beside hogs under a CPU quota", quota.FAMILIES, quota.run),
    "flood": Scenario("how hogs and a flood of echoes share a P", flood.FAMILIES, flood.run),
    "blocking": Scenario("echo latency beside blocking calls", blocking.FAMILIES, blocking.run),
    "first": Scenario("the first blocking call after a quiet spell", first.FAMILIES, first.run),
    "abandon": Scenario("how soon hogs stop when their client does", abandon.FAMILIES, abandon.run),
    "handshakes": Scenario("TLS echo latency beside a flood of handshakes", handshakes.FAMILIES,
                           handshakes.run),
    "tracing": Scenario("what a trace adds to an echo", tracing.FAMILIES, tracing.run),
}
_ON_REQUEST = ("sweep", "sharing")  # too slow for every run


def needed_servers(settings: Settings) -> list[str]:
    return [family for family in settings.servers
            if any(family in SCENARIOS[name].families for name in settings.scenarios)]


def finish(report: Report, settings: Settings) -> None:
    written = report.write(settings.output)
    for table in report.tables.values():
        print(f"\n{table.render()}")
    print(f"\n{textwrap.fill(READING, 100)}\n")
    for name, why in report.skipped.items():
        print(f"skipped {name}: {why}")
    for failure in report.failures:
        print(f"failed: {failure}")
    for path in written:
        print(f"wrote {path}")


def measure(settings: Settings) -> int:
    programs = {each: settings.bin / servers.PROGRAMS[each] for each in needed_servers(settings)}
    skipped = {each: f"there is no {path}" for each, path in programs.items() if not path.exists()}
    available = [each for each in programs if each not in skipped]
    if not available:
        sys.exit("; ".join(["loadtest: none of the chosen servers can run the chosen scenarios",
                            *skipped.values()]))

    cores = Cores.divide(sorted(os.sched_getaffinity(0)), settings.procs, settings.pin)
    os.sched_setaffinity(0, cores.load)
    machine.raise_descriptor_limit()
    bench = Bench(settings, cores, available, skipped=skipped)
    report = Report(shlex.join(["loadtest/run.sh", *sys.argv[1:]]),
                    time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime()), machine.describe(), cores,
                    settings.procs, {each: servers.version(each, settings) for each in available},
                    skipped, bench.failures)
    print(f"{report.machine}; {cores}; --procs {settings.procs}")
    for family in programs:
        print(f"{family}: {report.versions.get(family, 'skipped')}", flush=True)

    settings.output.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(settings.output if settings.output.exists() else settings.output.parent,
                     os.W_OK) or settings.output.is_dir():  # a bad path should not cost a run
        raise PermissionError(f"cannot write {settings.output}")
    ended = 0
    try:
        for number, name in enumerate(settings.scenarios, start=1):
            bench.stage = f"{name} ({number} of {len(settings.scenarios)})"
            if (table := SCENARIOS[name].run(bench)).rows:
                report.tables[name] = table
            ended = number
    finally:  # after Ctrl-C too, for the scenarios that ended
        if ended:
            finish(report, settings)
        else:
            print(f"\nno scenario has ended, so {settings.output} stays as it was")
    return 1 if bench.failures else 0


def main() -> int:
    settings = parse(sys.argv[1:], {name: each.about for name, each in SCENARIOS.items()},
                     _ON_REQUEST)
    if settings.list_needs:
        builds = [sharing.FOLDER] if "sharing" in settings.scenarios else []
        print("needs:", *([] if settings.prebuilt else needed_servers(settings) + builds))
        return 0
    for stop in (signal.SIGTERM, signal.SIGHUP):  # unwind, so that no server is left behind
        signal.signal(stop, signal.default_int_handler)
    try:
        return measure(settings)
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        sys.exit(f"loadtest: {error}")


if __name__ == "__main__":
    sys.exit(main())
