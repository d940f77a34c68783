"""Runs gort-load, and reads its report."""

from __future__ import annotations

import contextlib
import json
import signal
import subprocess
from dataclasses import dataclass, field
from typing import Any, Iterator, Mapping, Sequence

from . import machine
from .bench import Bench
from .machine import MeasurementError
from .servers import Server
from .table import Figures

Report = dict[str, Any]

CURVE = "us_at_"  # followed by a percentile
POISSON = {"--arrivals": "poisson"}  # seeded, so every server gets the same
_SLACK_SECONDS = 60


@dataclass(frozen=True)
class Load:
    rates: Mapping[str, float]  # requests a second, for each target
    seconds: float
    connections: int
    flags: Mapping[str, str] = field(default_factory=dict)
    patience: float = 0  # for the last replies, beyond --timeout


@dataclass(frozen=True)
class Run:
    process: subprocess.Popen[str]
    seconds: float  # that it may take

    def report(self, runs: int = 1) -> Report:
        """Waits for the end. A sweep is made of several `runs`."""
        limit = runs * self.seconds + _SLACK_SECONDS
        try:
            output, errors = self.process.communicate(timeout=limit)
        except subprocess.TimeoutExpired:
            raise MeasurementError(f"gort-load did not end within {limit:.0f} s") from None
        if self.process.returncode not in (0, 128 + signal.SIGINT) or not output:
            raise MeasurementError(f"gort-load failed: {errors.strip()}")
        return dict(json.loads(output))

    def stop(self) -> Report:
        self.process.send_signal(signal.SIGINT)
        return self.report()


def opening_seconds(loads: Sequence[Load]) -> float:
    """Ample time for an idle server to accept their connections."""
    return 0.2 + sum(load.connections for load in loads) / 3000


def _command(bench: Bench, server: Server, load: Load, delay: float) -> list[str]:
    settings = bench.settings
    flags = {"--rate": f"{sum(load.rates.values()):f}", "--duration": f"{load.seconds:f}",
             "--timeout": f"{settings.timeout + load.patience:f}", "--delay": f"{delay:f}",
             "--connections": str(load.connections),
             "--max-errors": "100%",  # that a server answers nothing is a result too
             **load.flags}
    if len(load.rates) > 1:
        flags["--weights"] = ",".join(f"{rate:f}" for rate in load.rates.values())
    if not bench.cores.apart:
        flags["--spin"] = "0"  # the kernel would make it pay for polling with a late wake-up
    overridden = {word.partition("=")[0] for word in settings.load_flags}
    return [*(["chrt", "--fifo", "1"] if settings.realtime_load else []),
            str(settings.bin / "gort-load"), *map(server.url, load.rates), "--json", "--quiet",
            *(word for flag in flags.items() if flag[0] not in overridden for word in flag),
            *settings.load_flags]


@contextlib.contextmanager
def running(bench: Bench, server: Server, load: Load, delay: float = 0) -> Iterator[Run]:
    """It connects at once, and sends after `delay`.

    Not machine.running(): the callers can give way only to a process of our own session.
    """
    machine.require_descriptors(load.connections)
    with subprocess.Popen(_command(bench, server, load, delay), text=True, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            yield Run(process, delay + load.seconds + bench.settings.timeout + load.patience)
        finally:
            process.kill()


def report(bench: Bench, server: Server, load: Load) -> Report:
    """Connects, sends and waits for the end."""
    with running(bench, server, load) as run:
        return run.report()


def figures(whole: Report, url: Report | None = None) -> Figures:
    """Those of the whole run, or of one of its `urls`."""
    part = url or whole
    found: Figures = {f"{name}_us": value for name, value in part["latency_us"].items()}
    found.update({name: part[name] for name in ("planned", "answered", "unanswered", "errors")})
    found.update(late_p99_us=whole["lateness_us"]["p99"], held_back=whole["held_back"])
    found.update({f"{CURVE}{at['percentile']:g}": at["us"] for at in part.get("latency_curve", ())})
    return found
