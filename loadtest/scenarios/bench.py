"""Runs trials in interleaved rounds, so that a drift in the machine's speed hits all alike."""

from __future__ import annotations

import contextlib
import itertools
import signal
import subprocess
import sys
import time
from dataclasses import dataclass, field
from typing import Callable, Iterator, Sequence

from . import machine, servers
from .machine import Cores, MeasurementError
from .servers import Contender, Server
from .settings import Settings
from .table import Column, Figures, Row


@dataclass(frozen=True)
class Trial:
    contender: Contender
    case: str
    measure: Callable[[Server], Figures]


@dataclass
class Bench:
    settings: Settings
    cores: Cores
    available: list[str]
    stage: str = ""  # for the progress lines
    failures: list[str] = field(default_factory=list)
    started: float = field(default_factory=time.monotonic)

    def contenders(self, families: Sequence[str], modes: Sequence[str] = ()) -> list[Contender]:
        """The available ones. gort comes once for each combination of the flags compared."""
        settings = self.settings
        choices = ([["--preempt", mode] for mode in settings.preempt or modes],
                   [["--kernel-slice", each] for each in settings.kernel_slice or ()],
                   settings.gort_flags)
        gorts = [Contender("gort", tuple(itertools.chain(*flags)))
                 for flags in itertools.product(*filter(None, choices))]
        return [contender for family in families if family in self.available
                for contender in (gorts if family == "gort" else [Contender(family)])]

    def seconds(self, default: float = 2) -> float:
        return self.settings.duration or default

    def run(self, trials: Sequence[Trial], headline: Column, default_repeats: int = 1) -> list[Row]:
        """Each trial gets a fresh server, so none inherits another's threads or backlog."""
        rows = [Row(str(trial.contender), trial.case) for trial in trials]
        steps = list(zip(trials, rows)) * (self.settings.repeats or default_repeats)
        for number, (trial, row) in enumerate(steps, start=1):
            minutes, seconds = divmod(int(time.monotonic() - self.started), 60)
            name = f"{row.server}: {row.case}"
            print(f"{minutes}:{seconds:02} {self.stage} [{number}/{len(steps)}] {name} ... ",
                  end="", file=sys.stderr, flush=True)
            try:
                with servers.serving(trial.contender, self.settings, self.cores) as server:
                    with self._profiling(trial.contender, server):
                        figures = trial.measure(server)
                row.rounds.append(figures)
                value = figures.get(headline.key)
                print(headline.title, "-" if value is None else headline.show(value),
                      file=sys.stderr)
            except (MeasurementError, OSError) as error:
                self.failures.append(f"{name}: {error}")
                print(f"failed: {error}", file=sys.stderr)
        return rows

    @contextlib.contextmanager
    def _profiling(self, contender: Contender, server: Server) -> Iterator[None]:
        if not self.settings.profile or contender.family != "gort":
            yield
            return
        command = [word.replace("{pid}", str(server.pid)) for word in self.settings.profile]
        with machine.running(command, self.cores.load, sys.stderr.fileno()) as profiler:
            yield
            profiler.send_signal(signal.SIGINT)
            with contextlib.suppress(subprocess.TimeoutExpired):
                profiler.wait(60)  # for it to write what it has
