"""A closed-loop load over HTTP/2, from h2load."""

from __future__ import annotations

import re
import subprocess
import time
from dataclasses import dataclass

from . import machine
from .bench import Bench
from .machine import MeasurementError
from .servers import Server
from .wrk import Window

_PATIENCE_SECONDS = 30


@dataclass(frozen=True)
class Streams:
    connections: int
    streams: int  # on each
    target: str = "/echo"
    reply_bytes: int = 0


def _run(bench: Bench, server: Server, load: Streams, seconds: float) -> int:
    """Returns the replies. Wrong ones void the trial: they are cheap to make."""
    threads = min(len(bench.cores.load), bench.settings.procs, load.connections)
    command = ["h2load", f"-t{threads}", f"-c{load.connections}", f"-m{load.streams}",
               f"-D{max(1, round(seconds * 1000))}ms", server.url(load.target)]
    try:
        text = subprocess.run(command, capture_output=True, text=True,
                              timeout=seconds + _PATIENCE_SECONDS).stdout
    except subprocess.TimeoutExpired:
        raise MeasurementError("h2load did not end") from None
    found = re.search(r"(\d+) succeeded, 0 failed, 0 errored.*\((\d+)\) data", text, re.DOTALL)
    if not found or int(found[2]) < int(found[1]) * load.reply_bytes:
        raise MeasurementError(f"h2load got wrong replies: {text[-600:].strip()}")
    return int(found[1])


def window(bench: Bench, server: Server, load: Streams, seconds: float) -> Window:
    _run(bench, server, load, min(seconds, 0.2))  # a new process's page faults
    start, cpu = time.monotonic(), machine.cpu_seconds(server.pids)
    replies = _run(bench, server, load, seconds)
    return Window(replies, time.monotonic() - start, machine.cpu_seconds(server.pids) - cpu)
