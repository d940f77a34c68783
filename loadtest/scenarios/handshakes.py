"""Echo latency on an established TLS connection, beside a flood of handshakes."""

from __future__ import annotations

import contextlib
import socket
import ssl
import statistics
import subprocess
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Iterator

from . import certificates, latency, machine
from .bench import Bench, Trial
from .machine import MeasurementError
from .servers import HOST, Server
from .table import Column, Figures, Table, duration_us, median_of, ratio, times, whole

FAMILIES = ("gort",)
_REQUEST = b"POST /echo HTTP/1.1\r\nHost: h\r\nContent-Length: 64\r\n\r\n" + b"." * 64
_COLUMNS = (
    Column("p50_us", "p50", duration_us),
    latency.P99,
    Column("max_us", "max", duration_us, max),
    replace(latency.STOLEN, combine=max),  # to go with the column before it
    Column("over_idle", "/ idle", times),
    Column("handshakes_per_s", "handshakes/s", whole),
    Column("threads", "threads", whole, max),
)
_LEGEND = ("The echoes come from Python on one connection. One that is kept back by the one before "
           "counts from the time when it was due. ab makes the handshakes, none of them resumed.")


def _echo_us(connection: ssl.SSLSocket, rate: int, seconds: float) -> list[float]:
    taken = []
    start = time.monotonic()
    for number in range(max(int(rate * seconds), 2)):
        due = start + number / rate
        if (wait := due - time.monotonic()) > 0:
            time.sleep(wait)
            due = time.monotonic()
        connection.sendall(_REQUEST)
        if not connection.recv(4096).endswith(_REQUEST[-64:]):  # a small reply is one record
            raise MeasurementError("an echo came back wrong")
        taken.append((time.monotonic() - due) * 1e6)
    return taken


@contextlib.contextmanager
def _flooding(bench: Bench, server: Server, clients: int) -> Iterator[None]:
    """ab gives way to the echoes. The kernel weighs priorities only within our own session."""
    command = ["ab", "-q", f"-c{clients}", "-t3600", "-n1000000",
               f"https://{HOST}:{server.port}/echo"]
    with subprocess.Popen(["chrt", "--idle", "0", *command] if bench.cores.apart else command,
                          stdout=subprocess.DEVNULL) as ab:
        try:
            yield
            if ab.poll() is not None:
                raise MeasurementError("ab, of Debian's apache2-utils, is missing or has failed")
        finally:
            ab.kill()


def _measure(bench: Bench, pem: Path, flooders: int, server: Server) -> Figures:
    settings = bench.settings
    with contextlib.ExitStack() as stack:
        connection = stack.enter_context(ssl.create_default_context(cafile=pem).wrap_socket(
            socket.create_connection((HOST, server.port), settings.timeout), server_hostname=HOST))
        if flooders:
            stack.enter_context(_flooding(bench, server, flooders))
        _echo_us(connection, settings.rate, latency.HEAD_START_SECONDS)
        before = server.metric("gort_http_requests_total") or 0
        began, stolen = time.monotonic(), machine.theft_meter()
        taken = _echo_us(connection, settings.rate, bench.seconds())
        handshakes = (server.metric("gort_http_requests_total") or 0) - before - len(taken)
        seconds = time.monotonic() - began
    return {"p50_us": statistics.median(taken), "max_us": max(taken), "stolen": stolen(),
            "p99_us": statistics.quantiles(taken, n=100, method="inclusive")[-1],
            "handshakes_per_s": handshakes / seconds, "threads": machine.thread_count(server.pid)}


def run(bench: Bench) -> Table:
    flooders = bench.settings.connections
    with contextlib.ExitStack() as stack:
        pems = {key: stack.enter_context(certificates.made(key)) for key in certificates.KEYS}
        cases = [(latency.IDLE, pems["P-256"], 0), *((key, pems[key], flooders) for key in pems)]
        rows = bench.run([Trial(replace(each, pem=pem), case, partial(_measure, bench, pem, count))
                          for case, pem, count in cases for each in bench.contenders(FAMILIES)],
                         latency.P99)
    for row in rows:
        idle = median_of(rows, row.server, latency.IDLE, "p99_us")
        row.derived["over_idle"] = ratio(row.median("p99_us"), idle)
    return Table(f"handshakes: latency of {bench.settings.rate:,} TLS echoes a second beside "
                 f"{flooders} clients that keep connecting", _COLUMNS, rows, _LEGEND, [])
