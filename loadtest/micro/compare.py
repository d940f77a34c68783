"""Runs the microbenchmarks of gort, Go and Boost.Fiber, and prints them side by side."""

from __future__ import annotations

import argparse
import json
import os
import platform
import statistics
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

PEERS = {"gort": "gort", "go": "Go", "fiber": "Boost.Fiber"}
TIMED = {
    "yield": "yield",
    "spawn": "spawn and finish",
    "channel": "channel round trip",
    "fanout": "fan-out",
}
SLEEPS = {
    "sleep-idle": "idle",
    "sleep-pure1": "1 pure hog",
    "sleep-pure16": "16 pure hogs",
    "sleep-ordinary1": "1 ordinary hog",
    "sleep-ordinary16": "16 ordinary hogs",
    "sleep-locking16": "16 hogs that share its mutex",
    "sleep-yielder": "1 yielder",
}
CALLS = {"eintr-nanosleep": "nanosleep", "eintr-poll": "poll", "eintr-read": "pipe read"}
MEMORY = {"memory": "memory of a parked goroutine", "memory-small": "  with a stack of 16 KiB"}
CASES = [*TIMED, *MEMORY, *SLEEPS, *CALLS]

# By case, Ps and peer: each figure's value in every round.
Results = dict[tuple[str, int, str], dict[str, list[float]]]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="loadtest/micro/run.sh", description=__doc__)
    add = parser.add_argument
    add("cases", nargs="*", metavar="CASE", help=f"a name or its start, of: {', '.join(CASES)}")
    add("--peers", nargs="+", choices=list(PEERS), default=list(PEERS))
    add("--procs", nargs="+", type=int, default=[1, 2], help="numbers of Ps (default: 1 2)")
    add("--seconds", type=float, default=0.5, help="for each measurement (default: 0.5)")
    add("--rounds", type=int, default=3, help="the table has their median (default: 3)")
    add("--parked", type=int, default=1_000_000, help="goroutines in the memory case")
    add("--unpinned", action="store_true", help="use every core, not one for each P")
    add("--bin", type=Path, default=Path(__file__).resolve().parents[2] / "build/bin",
        help="the folder of micro-gort, micro-go and micro-fiber")
    add("--check-options", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    for start in options.cases:
        if not any(case.startswith(start) for case in CASES):
            parser.error(f"no such case: {start}")
    if min(*options.procs, options.seconds, options.rounds, options.parked) <= 0:
        parser.error("--procs, --seconds, --rounds and --parked must be positive")
    options.cases = [case for case in CASES if case.startswith(tuple(options.cases or [""]))]
    return options


def measure(options: argparse.Namespace, case: str, procs: int, peer: str) -> dict[str, float]:
    command = [options.bin / f"micro-{peer}"]
    if peer == "go":
        command += [f"-procs={procs}", f"-seconds={options.seconds}", f"-parked={options.parked}"]
        command += [case]
    else:
        command += [str(procs), str(options.seconds), str(options.parked)]
        command += [f"--benchmark_filter=^{case}/", "--benchmark_format=json"]
    if not options.unpinned:
        cores = sorted(os.sched_getaffinity(0))[-procs:]
        command = ["taskset", "-c", ",".join(map(str, cores)), *command]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=True,
                          timeout=120 + 10 * options.seconds)
    (figures,) = json.loads(done.stdout)["benchmarks"]
    return {name: value for name, value in figures.items() if isinstance(value, (int, float))}


def measure_all(options: argparse.Namespace) -> tuple[Results, bool]:
    results: Results = defaultdict(lambda: defaultdict(list))
    complete = True
    for case in options.cases:
        print(f"measuring {case}", file=sys.stderr)
        # A fiber is never preempted, so beside a hog there is nothing to measure.
        peers = [p for p in options.peers if p != "fiber" or case in TIMED or case == "memory"]
        peers = [p for p in peers if p == "gort" or case != "memory-small"]
        rounds = 1 if case in MEMORY else options.rounds
        for procs, peer in [(n, p) for _ in range(rounds) for n in options.procs for p in peers]:
            try:
                for name, value in measure(options, case, procs, peer).items():
                    results[case, procs, peer][name].append(value)
            except (OSError, subprocess.SubprocessError) as error:
                print(f"{case} on {PEERS[peer]} failed: {error}", file=sys.stderr)
                complete = False
    return results, complete


def show_time(nanos: float) -> str:
    scale, unit = (1e6, "ms") if nanos >= 1e6 else (1e3, "µs") if nanos >= 1e3 else (1, "ns")
    return f"{nanos / scale:.{0 if nanos >= 100 * scale else 1}f} {unit}"


def compared(values: dict[str, float], show: Callable[[float], str]) -> list[str]:
    """A cell for each peer, then gort's ratio to each of the others."""
    cells = [show(values[peer]) if peer in values else "" for peer in PEERS]
    for other in list(PEERS)[1:]:
        known = "gort" in values and values.get(other)
        cells.append(f"{values['gort'] / values[other]:#.3g}" if known else "")
    return cells


def rows(results: Results, cases: list[str], all_procs: list[int]) -> Iterator[list[str]]:
    def figure(case: str, procs: int, name: str,
               combine: Callable[[list[float]], float] = statistics.median) -> dict[str, float]:
        return {peer: combine(results[case, procs, peer][name])
                for peer in PEERS if (case, procs, peer) in results}

    for case, procs in [(case, procs) for case in cases for procs in all_procs]:
        ps = str(procs)
        if case in TIMED:
            times = figure(case, procs, "real_time")
            yield [TIMED[case], ps, *compared(times, show_time)]
            if case == "fanout" and procs > 1 and (alone := figure(case, 1, "real_time")):
                gains = {peer: alone[peer] / times[peer] for peer in times if peer in alone}
                yield ["  speed-up over 1 P", ps, *compared(gains, "{:.2f}×".format)]
        elif case in MEMORY:
            yield [MEMORY[case], ps,
                   *compared(figure(case, procs, "bytes"), lambda n: f"{n / 1024:.2f} KiB")]
        elif case in SLEEPS:
            yield [f"200 µs sleep, {SLEEPS[case]}: median overshoot", ps,
                   *compared(figure(case, procs, "p50"), show_time)]
            yield ["  p99", ps, *compared(figure(case, procs, "p99"), show_time)]
            counts = compared(figure(case, procs, "samples"), "{:.0f}".format)
            yield ["  sleeps in a round", ps, *counts[:len(PEERS)], "", ""]
        else:
            hits, calls = (figure(case, procs, name, sum) for name in ("interrupted", "samples"))
            yield [f"EINTR in a bare {CALLS[case]}", ps,
                   *(f"{hits[p]:.0f} of {calls[p]:.0f}" if p in calls else "" for p in PEERS),
                   "", ""]


def print_table(body: list[list[str]]) -> None:
    names = list(PEERS.values())
    table = [["Case", "Ps", *names, *(f"gort ÷ {name}" for name in names[1:])], *body]
    widths = [max(map(len, column)) for column in zip(*table)]
    table.insert(1, ["-" * width for width in widths])
    for label, *cells in table:
        print("|", " | ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]), "|")


def main() -> int:
    options = parse_options()
    if options.check_options:
        return 0
    if "go" in options.peers and not (options.bin / "micro-go").exists():
        print("leaving out Go, whose program was not built", file=sys.stderr)
        options.peers.remove("go")
    results, complete = measure_all(options)
    print(f"\nLinux {platform.release()}, {len(os.sched_getaffinity(0))} cores, "
          f"{'unpinned' if options.unpinned else 'pinned to one core for each P'}; "
          f"{options.rounds} × {options.seconds:g} s\n")
    print_table(list(rows(results, options.cases, options.procs)))
    return 0 if complete else 1


if __name__ == "__main__":
    sys.exit(main())
