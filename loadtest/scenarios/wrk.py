"""A closed-loop load from wrk, measured in windows once it has settled."""

from __future__ import annotations

import contextlib
import json
import math
import mmap
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Iterator

from . import machine
from .bench import Bench
from .machine import MeasurementError
from .servers import Server
from .settings import LOADTEST

_WARM_UP_SECONDS = 0.2
_PATIENCE_SECONDS = 30
_COUNTER_BYTES = 64  # STRIDE in meter.lua


@dataclass(frozen=True)
class Load:
    connections: int
    target: str = "/echo"
    script: str | None = None  # in loadtest/wrk
    argument: int | None = None
    depth: int = 1  # requests in each send
    reply_bytes: int = 0  # the least that a right reply holds
    keep_alive: bool = True
    threads: int | None = None  # else one for each P, as far as the load has cores


@dataclass(frozen=True)
class Window:
    requests: int
    seconds: float
    cpu_seconds: float

    @property
    def rate(self) -> float:
        return self.requests / self.seconds


@dataclass
class Wrk:
    load: Load
    server: Server
    process: subprocess.Popen[bytes]
    counters: mmap.mmap
    output: IO[bytes]

    def sends(self) -> int:
        if self.process.poll() is not None:
            raise MeasurementError(f"wrk ended early: {self._text()}")
        with memoryview(self.counters).cast("Q") as words:
            return sum(words)

    def settle(self) -> None:
        """Waits out the connecting, the first requests and a new process's page faults."""
        wanted = self.load.connections
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while self.sends() < 2 * wanted or (self.load.keep_alive
                                            and self.server.connections() < wanted):
            if time.monotonic() > deadline:
                raise MeasurementError(f"the server did not serve {wanted:,} connections within "
                                       f"{_PATIENCE_SECONDS} s")
            time.sleep(0.05)
        time.sleep(_WARM_UP_SECONDS)

    def window(self, seconds: float) -> Window:
        def sample() -> tuple[int, float, float]:
            return self.sends(), time.monotonic(), machine.cpu_seconds(self.server.pids)

        sends, start, cpu = sample()
        time.sleep(seconds)
        more_sends, end, more_cpu = sample()
        return Window((more_sends - sends) * self.load.depth, end - start, more_cpu - cpu)

    def stop(self) -> int:
        """Returns the socket errors. Wrong replies void the trial: they are cheap to make."""
        self.process.send_signal(signal.SIGINT)
        try:
            self.process.wait(_PATIENCE_SECONDS)
            total = json.loads(self._text().rpartition("\n")[2])
        except (subprocess.TimeoutExpired, ValueError):
            raise MeasurementError(f"wrk gave no summary: {self._text()}") from None
        if total["refused"]:
            raise MeasurementError(f"{total['refused']:,} of {total['replies']:,} replies had a "
                                   "status of 400 or more")
        if total["bytes"] < total["replies"] * self.load.reply_bytes:
            raise MeasurementError(f"replies were shorter than {self.load.reply_bytes:,} bytes")
        return int(total["errors"])

    def _text(self) -> str:
        self.output.seek(0)
        return self.output.read().decode(errors="replace").strip()


@contextlib.contextmanager
def running(bench: Bench, server: Server, load: Load, seconds: float) -> Iterator[Wrk]:
    """`seconds` is the most that the block needs: wrk ends by itself if the harness is killed."""
    machine.require_descriptors(load.connections)
    threads = min(load.threads or min(len(bench.cores.load), bench.settings.procs),
                  load.connections)
    # wrk rounds the connections down to a multiple of its threads.
    connections = math.ceil(load.connections / threads) * threads
    with tempfile.NamedTemporaryFile() as counters, tempfile.TemporaryFile() as output:
        counters.truncate(threads * _COUNTER_BYTES)
        command = ["wrk", f"-t{threads}", f"-c{connections}",
                   f"-d{math.ceil(seconds) + 2 * _PATIENCE_SECONDS}s",
                   "--timeout", f"{_PATIENCE_SECONDS}s",
                   "-s", str(Path(__file__).with_name("meter.lua")), server.url(load.target),
                   "--", counters.name]
        if load.script is not None:
            command.append(str(LOADTEST / "wrk" / load.script))
        if load.argument is not None:
            command.append(str(load.argument))
        with mmap.mmap(counters.fileno(), 0) as shared:
            with machine.running(command, bench.cores.load, output) as process:
                yield Wrk(load, server, process, shared, output)
