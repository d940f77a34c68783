#!/usr/bin/env python3
"""Runs a command while the cores stall at random, as under a busy hypervisor.

A process that merely competes for a core gets it at a tick or a wake-up. A real-time one gets it
at any instruction, and so finds the tests that take two lines of code for one moment.
"""

import argparse
import math
import multiprocessing
import os
import random
import subprocess
import sys
import time

SHORTEST_MS = 0.05


def stall(core: int, start: float, seed: int, longest_ms: float) -> None:
    """All cores follow one timetable, or a thread would only move to the next. Each skips some."""
    os.sched_setaffinity(0, {core})
    timetable, own = random.Random(seed), random.Random(seed + 1 + core)
    parent, begins = os.getppid(), start
    while os.getppid() == parent:
        ms = math.exp(timetable.uniform(math.log(SHORTEST_MS), math.log(longest_ms)))
        ends = begins + ms / 1000
        if own.random() < 0.75:
            time.sleep(max(begins - time.monotonic(), 0))
            while time.monotonic() < ends:
                pass
        begins = ends + timetable.expovariate(1 / (ms / 1000 + 0.0005))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--longest-ms", type=float, default=10, help="of a stall (default 10)")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    if not arguments.command:
        parser.error("give a command to run")
    if not SHORTEST_MS <= arguments.longest_ms <= 500:
        parser.error(f"--longest-ms must be from {SHORTEST_MS} to 500")
    terms = (time.monotonic(), random.getrandbits(32), arguments.longest_ms)
    for core in os.sched_getaffinity(0):
        process = multiprocessing.get_context("fork").Process(
            target=stall, args=(core, *terms), daemon=True)
        process.start()
        try:
            os.sched_setscheduler(process.pid or 0, os.SCHED_FIFO, os.sched_param(1))
        except PermissionError:
            parser.error("real-time priority needs root, or `ulimit -r 1`")
    return subprocess.call(arguments.command)


if __name__ == "__main__":
    sys.exit(main())
