"""Runs trials in interleaved rounds, so that a drift in the machine's speed hits all alike."""

from __future__ import annotations

import sys
from dataclasses import dataclass, field
from typing import Callable, Sequence

from . import servers
from .machine import Cores, MeasurementError
from .servers import Contender, Server
from .settings import Settings
from .table import Figures, Row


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
    failures: list[str] = field(default_factory=list)

    def contenders(self, families: Sequence[str], modes: Sequence[str] = ()) -> list[Contender]:
        """The available ones. gort comes once for each --preempt mode and set of flags."""
        preempt = [["--preempt", mode] for mode in self.settings.preempt or modes] or [[]]
        gorts = [Contender("gort", (*mode, *flags))
                 for mode in preempt for flags in self.settings.gort_flags]
        return [contender for family in families if family in self.available
                for contender in (gorts if family == "gort" else [Contender(family)])]

    def run(self, trials: Sequence[Trial], default_repeats: int = 1) -> list[Row]:
        """Each trial gets a fresh server, so none inherits another's threads or backlog."""
        rows = [Row(str(trial.contender), trial.case) for trial in trials]
        steps = list(zip(trials, rows)) * (self.settings.repeats or default_repeats)
        for number, (trial, row) in enumerate(steps, start=1):
            name = f"{row.server}: {row.case}"
            print(f"[{number}/{len(steps)}] {name}", file=sys.stderr)
            try:
                with servers.serving(trial.contender, self.settings, self.cores) as server:
                    figures = trial.measure(server)
                row.rounds.append(figures)
            except (MeasurementError, OSError) as error:
                self.failures.append(f"{name}: {error}")
                print(f"  failed: {error}", file=sys.stderr)
        return rows
