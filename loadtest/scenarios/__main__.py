"""Runs the chosen scenarios, prints their tables, and writes the JSON report."""

from __future__ import annotations

import json
import os
import shlex
import signal
import sys
from typing import Callable, NamedTuple, Sequence

from . import blocking, echo, flood, hogs, machine, servers
from .bench import Bench
from .machine import Cores
from .settings import Settings, parse
from .table import Table


class Scenario(NamedTuple):
    about: str
    families: Sequence[str]
    run: Callable[[Bench], Table]


SCENARIOS = {
    "echo": Scenario("CPU time for a keep-alive request, under wrk", echo.FAMILIES, echo.run),
    "hogs": Scenario("echo latency beside CPU-bound requests", hogs.FAMILIES, hogs.run),
    "flood": Scenario("how hogs and a flood of echoes share a P", flood.FAMILIES, flood.run),
    "blocking": Scenario("echo latency beside blocking calls", blocking.FAMILIES, blocking.run),
}


def needed_servers(settings: Settings) -> list[str]:
    return [family for family in settings.servers
            if any(family in SCENARIOS[name].families for name in settings.scenarios)]


def measure(settings: Settings) -> int:
    needed = needed_servers(settings)
    available = [each for each in needed if (settings.bin / servers.PROGRAMS[each]).exists()]
    skipped = [each for each in needed if each not in available]
    for family in skipped:
        print(f"skipped {family}: there is no {settings.bin / servers.PROGRAMS[family]}")
    if not available:
        sys.exit("loadtest: none of the chosen servers can run the chosen scenarios")

    cores = Cores.divide(sorted(os.sched_getaffinity(0)), settings.procs, settings.pin)
    os.sched_setaffinity(0, cores.load)
    machine.raise_descriptor_limit()
    bench = Bench(settings, cores, available)
    versions = {family: servers.version(family, settings) for family in available}
    print(f"{machine.describe()}; {cores}; --procs {settings.procs}")
    print("\n".join(f"{family}: {version}" for family, version in versions.items()), flush=True)

    tables: dict[str, object] = {}
    report = {"command": shlex.join(["loadtest/run.sh", *sys.argv[1:]]),
              "machine": machine.describe(), "cores": vars(cores), "procs": settings.procs,
              "versions": versions, "skipped": skipped, "failures": bench.failures,
              "scenarios": tables}
    settings.output.parent.mkdir(parents=True, exist_ok=True)
    settings.output.touch()  # a bad path should not cost a run
    texts = []
    try:
        for name in settings.scenarios:
            table = SCENARIOS[name].run(bench)
            tables[name] = table.to_json()
            texts.append(table.render())
    finally:  # after Ctrl-C too, for the scenarios that ended
        settings.output.write_text(json.dumps(report, indent=2) + "\n")
        print("".join(f"\n{text}\n" for text in texts))
        print("".join(f"failed: {failure}\n" for failure in bench.failures), end="")
        print(f"report: {settings.output}")
    return 1 if bench.failures else 0


def main() -> int:
    settings = parse(sys.argv[1:], {name: each.about for name, each in SCENARIOS.items()})
    if settings.list_needs:
        print("needs:", *needed_servers(settings))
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
