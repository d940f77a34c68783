"""The server's CPU time for a request, under each kind of load from wrk and h2load."""

from __future__ import annotations

import contextlib
import os
from dataclasses import dataclass, replace
from functools import partial
from typing import Callable, Mapping, Sequence

from . import certificates, h2load, wrk
from .bench import Bench, Trial
from .h2load import Streams
from .machine import MeasurementError
from .plots import Plot
from .servers import Server
from .settings import Settings
from .table import (Column, Figures, Row, Table, bars, duration_us, median_of, percent, ratio, size,
                    times, whole)
from .wrk import Load

_FILE = "data.bin"
_PEERS = ("floor", "nginx", "h2o", "go")
CPU = Column("cpu_us", "CPU/request", duration_us)
RATE = Column("requests_per_s", "requests/s", whole)
COLUMNS = (
    CPU,
    Column("cpu_spread", "spread", percent),
    *(Column(f"over_{peer}", f"/ {peer}", times) for peer in _PEERS),
    Column("growth", "growth", times),
    RATE,
    Column("busy", "busy", percent),
    Column("errors", "errors", whole, sum),
)
LEGEND = ("wrk may saturate before the server does, so compare CPU time, not rates. "
          "/ NAME: CPU time over that peer's. busy: the server's use of one core.")
GROWTH_LEGEND = "growth: CPU time over the first case's."


def measure(bench: Bench, load: Load | Streams, server: Server) -> Figures:
    if load.target.startswith("/files/"):
        (server.files / _FILE).write_bytes(os.urandom(load.reply_bytes))
    seconds = bench.seconds(1)
    if isinstance(load, Streams):
        window, errors = h2load.window(bench, server, load, seconds), 0
    else:
        with wrk.running(bench, server, load, seconds) as running:
            running.settle()
            window = running.window(seconds)
            errors = running.stop()
    if window.requests == 0:
        raise MeasurementError(f"the server answered nothing in {seconds:g} s")
    return {"cpu_us": window.cpu_seconds * 1e6 / window.requests, "requests_per_s": window.rate,
            "busy": window.cpu_seconds / window.seconds, "errors": errors}


def compare(rows: Sequence[Row], growth: bool) -> None:
    for row in rows:
        cpu = row.median("cpu_us")
        row.derived["cpu_spread"] = row.spread("cpu_us")
        for other in rows:
            family = other.server.split()[0]
            if other is not row and other.case == row.case and family in _PEERS:
                row.derived[f"over_{family}"] = ratio(cpu, other.median("cpu_us"))
        if growth and row.case != rows[0].case:
            row.derived["growth"] = ratio(cpu, median_of(rows, row.server, rows[0].case, "cpu_us"))


def plots(rows: Sequence[Row]) -> list[Plot]:
    return [bars("Cost (less is better)", "server CPU time for a request", rows, CPU),
            bars("Throughput (wrk may be the limit)", "requests a second", rows, RATE)]


@dataclass(frozen=True)
class Cost:
    name: str
    about: str
    families: Sequence[str]
    cases: Callable[[Settings], Mapping[str, Load | Streams]]
    growth: bool = False
    tls: bool = False

    def run(self, bench: Bench) -> Table:
        with certificates.made("P-256") if self.tls else contextlib.nullcontext() as pem:
            trials = []
            for case, load in self.cases(bench.settings).items():
                for each in bench.contenders(self.families):
                    if each.family == "floor" and isinstance(load, Load) and not load.keep_alive:
                        each = each.with_flags("--close")
                    trials.append(Trial(replace(each, pem=pem), case,
                                        partial(measure, bench, load)))
            rows = bench.run(trials, CPU, default_repeats=3)
        compare(rows, self.growth)
        legend = f"{LEGEND} {GROWTH_LEGEND}" if self.growth else LEGEND
        return Table(f"{self.name}: {self.about}", COLUMNS, rows, legend, plots(rows))


def _echo(settings: Settings) -> dict[str, Load]:
    return {f"{settings.connections:,} connections": Load(settings.connections)}


def _pipeline(settings: Settings) -> dict[str, Load]:
    return {f"{depth} deep": Load(settings.connections, script="pipeline.lua", argument=depth,
                                  depth=depth) for depth in settings.depths}


def _bodies(settings: Settings) -> dict[str, Load]:
    return {size(each): Load(settings.connections, script="body.lua", argument=each,
                             reply_bytes=each) for each in settings.body_sizes}


def _connect(settings: Settings) -> dict[str, Load]:
    return {f"{settings.connections:,} at once":
            Load(settings.connections, script="close.lua", keep_alive=False)}


def _crowd(settings: Settings) -> dict[str, Load]:
    return {f"{count:,} connections": Load(count) for count in settings.crowds}


def _files(settings: Settings) -> dict[str, Load]:
    return {size(each): Load(settings.connections, f"/files/{_FILE}", reply_bytes=each)
            for each in settings.file_sizes}


def _http2(settings: Settings) -> dict[str, Streams]:
    files = {f"{size(each)} file": Streams(16, 16, f"/files/{_FILE}", each)
             for each in settings.file_sizes}
    return {"echo, one stream": Streams(16, 1), "echo": Streams(16, 16), **files}


EVERYONE = ("gort", *_PEERS)
SCENARIOS = (
    Cost("echo", "the cost of a keep-alive request", EVERYONE, _echo),
    Cost("pipeline", "the cost of a pipelined request", EVERYONE, _pipeline),
    # The other peers cannot echo a body without a module or a script.
    Cost("bodies", "the cost of echoing a body", ("gort", "go"), _bodies),
    Cost("connect", "the cost of a connection for each request", EVERYONE, _connect),
    Cost("connect-tls", "the same over TLS 1.3, with a P-256 key", ("gort", "nginx"), _connect,
         tls=True),
    Cost("crowd", "how the cost grows with busy connections", EVERYONE, _crowd, growth=True),
    Cost("files", "the cost of serving a file", ("gort", "nginx", "h2o", "go"), _files),
    Cost("http2", "the cost of a request over HTTP/2, 16 connections of 16 streams",
         ("gort", "h2o", "go"), _http2),
)
