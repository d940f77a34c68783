"""What an idle keep-alive connection holds of the server's memory."""

from __future__ import annotations

import contextlib
import time
from functools import partial

from . import machine
from .bench import Bench, Trial
from .caller import Caller
from .machine import MeasurementError
from .servers import Server
from .table import Column, Figures, Table, bars, percent, three_digits, whole

FAMILIES = ("gort", "nginx", "h2o", "go")
_RESIDENT = ("RssAnon", "RssShmem", "VmSwap")  # not RssFile, which is the program's code
_PAGE_TABLES = "VmPTE"


def _kib(value: float) -> str:
    return f"{three_digits(value)} KiB"


_TOTAL = Column("total_kib", "each", _kib)
_COLUMNS = (
    _TOTAL,
    Column("total_spread", "spread", percent),
    Column("resident_kib", "resident", _kib),
    Column("page_table_kib", "page tables", _kib),
    Column("at_first_kib", "at first", _kib),
    Column("threads", "threads", whole, max),
)
_LEGEND = ("each: the growth of the server's resident memory and page tables, over the "
           "connections. at first: the same, right after the last request. The kernel's socket "
           "memory is left out, as is what a server sets aside at start: nginx's connection table.")


def _usage(server: Server) -> tuple[int, int]:
    return (machine.status_kib(server.pids, *_RESIDENT),
            machine.status_kib(server.pids, _PAGE_TABLES))


def _measure(bench: Bench, server: Server) -> Figures:
    count = bench.settings.idle
    machine.require_descriptors(count)
    with contextlib.ExitStack() as stack:
        def add_connection() -> None:
            caller = Caller.connect(server)
            stack.enter_context(caller.socket)
            caller.send("/echo")
            caller.wait()

        add_connection()  # the first pays for whatever the server sets up once
        before = _usage(server)
        for _ in range(count):
            add_connection()
        at_first = sum(_usage(server)) - sum(before)
        time.sleep(bench.settings.settle)
        resident, tables = (now - then for now, then in zip(_usage(server), before))
        if server.connections() < count:
            raise MeasurementError("the server closed idle connections")
        threads = machine.thread_count(server.pid)
    return {"total_kib": (resident + tables) / count, "resident_kib": resident / count,
            "page_table_kib": tables / count, "at_first_kib": at_first / count, "threads": threads}


def run(bench: Bench) -> Table:
    case = f"{bench.settings.idle:,} connections"
    trials = [Trial(each, case, partial(_measure, bench)) for each in bench.contenders(FAMILIES)]
    rows = bench.run(trials, _TOTAL)
    for row in rows:
        row.derived["total_spread"] = row.spread("total_kib")
    plot = bars("Memory (less is better)", "for each connection, with page tables", rows, _TOTAL)
    return Table(f"memory: a connection that has been idle for {bench.settings.settle:g} s",
                 _COLUMNS, rows, _LEGEND, [plot])
