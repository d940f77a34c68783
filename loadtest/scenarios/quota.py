"""Echo latency beside hogs when the server's cgroup has a CPU quota, as in a container."""

from __future__ import annotations

import contextlib
import math
import time
from dataclasses import replace
from functools import partial

from . import cgroup, hog_work, latency, machine
from .bench import Bench, Trial
from .cgroup import Cgroup
from .hog_work import Hogs
from .machine import Cores
from .servers import Server
from .table import Column, Figures, Row, Table, bars, duration_us, percent, ratio, whole

FAMILIES = ("gort", "go", "threads")
_COLUMNS = (
    latency.P50,
    latency.P99,
    Column("idle_p99_us", "idle p99", duration_us),
    latency.OVER_IDLE,
    Column("quota_used", "quota used", percent),
    Column("throttled", "throttled", whole, sum),
    Column("periods", "of periods", whole, sum),
    *latency.PEERS,
    *latency.FAULTS,
)
_LEGEND = ("Whatever --procs says, the server has the quota's cores, rounded up. "
           "idle p99: of the same process, before the hogs. / idle: p99 over that. throttled: the "
           f"periods of {cgroup.PERIOD_US // 1000} ms in which the kernel stopped the server. "
           f"{latency.PEERS_LEGEND} {latency.FAULTS_LEGEND}")


def _measure(bench: Bench, group: Cgroup, quota: float, hogs: Hogs, server: Server) -> Figures:
    latency.warm_up(bench, server)
    idle_p99 = latency.probe(bench, server)["p99_us"] if bench.settings.baseline else None
    with latency.prepared_probe(bench, server) as probe, \
            hogs.callers(server, gives_way=bench.cores.apart):
        time.sleep(latency.HEAD_START_SECONDS)
        began, cpu, before = time.monotonic(), machine.cpu_seconds(server.pids), group.periods()
        time.sleep(bench.seconds())
        cores = (machine.cpu_seconds(server.pids) - cpu) / (time.monotonic() - began)
        after = group.periods()
        echoes = probe()
    return {**echoes, "idle_p99_us": idle_p99, "over_idle": ratio(echoes["p99_us"], idle_p99),
            "quota_used": cores / quota, "throttled": after[0] - before[0],
            "periods": after[1] - before[1]}


def _rows(bench: Bench, quota: float) -> list[Row]:
    name, procs = f"quota {quota:g}", math.ceil(quota)
    cores = sorted({*bench.cores.server, *bench.cores.load})
    if procs > len(cores):
        bench.skipped[name] = f"it needs {procs} cores"
        return []
    bench = replace(bench, cores=Cores.divide(cores, procs, bench.settings.pin))
    with contextlib.ExitStack() as stack:
        try:
            group = stack.enter_context(cgroup.limited_to(quota))
        except OSError as error:
            bench.skipped[name] = f"cannot make a cgroup with that CPU quota: {error}"
            return []
        stack.enter_context(machine.pinned(bench.cores.load))
        rows = bench.run([Trial(replace(each, cgroup=group), f"{name}, {hogs}",
                                partial(_measure, bench, group, quota, hogs))
                          for hogs in hog_work.chosen(bench, (4,), default_ms=1000)
                          for each in bench.contenders(FAMILIES)], latency.P99)
    return rows


def run(bench: Bench) -> Table:
    rows = [row for quota in bench.settings.quotas for row in _rows(bench, quota)]
    latency.compare_latencies(rows)
    return Table(f"quota: {bench.settings.rate:,} echoes a second beside hogs, under a CPU quota "
                 "in cores", _COLUMNS, rows, _LEGEND,
                 [bars("Echo p99 under a quota (less is better)", "echo p99", rows, latency.P99)])
