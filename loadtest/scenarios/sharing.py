"""What Ps write in common for each echo, counted by a build with loadtest/sharing/counter.cc."""

from __future__ import annotations

import struct
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from . import machine, wrk
from .bench import Bench, Trial
from .machine import MeasurementError
from .servers import Server
from .table import Column, Figures, Row, Table
from .wrk import Load

FAMILIES = ("gort",)
FOLDER = "sharing"  # under --bin
_RECORD = struct.Struct("=4Q")  # the totals, and then each of Counts::table
_WRITER_BITS = 16
_SITES_SHOWN = 8
_CROWD = 2000  # enough for each connection to go cold between its requests
_COLUMNS = tuple(Column(key, title, "{:.3g}".format) for key, title in (
    ("shared_writes", "shared writes"), ("shared_locks", "shared locks"), ("atomics", "atomics"),
    ("cold_lines", "cold lines"), ("cold_pages", "cold pages")))


@dataclass(frozen=True)
class Shared:
    writes: Counter[int]  # by the code address that last wrote the line
    locks: int


def shared_between(before: bytes, after: bytes) -> Shared:
    """Leaves out each line's main writer, so a line that one P has to itself counts for nothing."""
    lines: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
    for old, (key, count, locks, site) in zip(_RECORD.iter_unpack(before[_RECORD.size:]),
                                              _RECORD.iter_unpack(after[_RECORD.size:])):
        if count > old[1]:
            lines[key >> _WRITER_BITS].append((count - old[1], locks - old[2], site))
    others = [each for writers in lines.values() for each in sorted(writers)[:-1]]
    writes: Counter[int] = Counter()
    for count, _, site in others:
        writes[site] += count
    return Shared(writes, sum(locks for _, locks, _ in others))


def _show_sites(server: Server, shared: Shared, requests: int) -> None:
    program = Path(f"/proc/{server.pid}/exe").resolve()
    start = int(Path(f"/proc/{server.pid}/maps").read_text().partition("-")[0], 16)
    for site, count in shared.writes.most_common(_SITES_SHOWN):
        frames = machine.output_of(["addr2line", "-sie", str(program), hex(site - start - 1)], 60)
        print(f"\n  {count / requests:7.3f}  {' < '.join(frames.splitlines())}", end="",
              file=sys.stderr)
    print(file=sys.stderr)


def _measure(bench: Bench, load: Load, server: Server) -> Figures:
    counts = server.files.with_name("sharing.counts")
    seconds = bench.seconds(3)
    with wrk.running(bench, server, load, seconds) as running:
        running.settle()
        sends, before = running.sends(), counts.read_bytes()
        running.window(seconds)
        requests, after = running.sends() - sends, counts.read_bytes()
        running.stop()
    if requests == 0:
        raise MeasurementError(f"the server answered nothing in {seconds:g} s")
    shared = shared_between(before, after)
    _show_sites(server, shared, requests)
    lines, pages, atomics, _ = (new - old for old, new in zip(_RECORD.unpack_from(before),
                                                              _RECORD.unpack_from(after)))
    cold = (lines, pages) if bench.settings.procs == 1 else ()
    totals = (sum(shared.writes.values()), shared.locks, atomics, *cold)
    return {column.key: total / requests for column, total in zip(_COLUMNS, totals)}


def run(bench: Bench) -> Table:
    settings = bench.settings
    bench = replace(bench, settings=replace(settings, bin=settings.bin / FOLDER))
    cases = [(procs, settings.connections * procs) for procs in settings.proc_counts or (2, 8, 32)]
    rows: list[Row] = []
    for procs, connections in (*cases, (1, _CROWD)):
        step = bench.on(procs, pin=False)
        case = f"{procs} P{'s' * (procs > 1)}, {connections:,} connections"
        # With levels, a few connections would take most turns from those slowed by the counting.
        modes = ["off"] if procs == 1 else []
        rows += step.run([Trial(each, case, partial(_measure, step, Load(connections)))
                          for each in step.contenders(FAMILIES, modes)], _COLUMNS[0])
    return Table("sharing: counts for each echo, in gort's own code", _COLUMNS, rows,
                 "shared: to a cache line that belongs to no connection, by any but the P that "
                 "writes it most. cold: not touched in the last 100,000 accesses.", [])
