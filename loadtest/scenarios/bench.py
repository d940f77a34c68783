"""Runs trials in interleaved rounds, so that a drift in the machine's speed hits all alike."""

from __future__ import annotations

import contextlib
import itertools
import platform
import signal
import subprocess
import sys
import time
from collections import defaultdict
from dataclasses import dataclass, field, replace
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


@dataclass(frozen=True)
class Course:
    """Several cases in sequence on one server. `measure` gives the figures of each, by its name."""

    contender: Contender
    about: str
    measure: Callable[[Server], dict[str, Figures]]


@dataclass
class Bench:
    settings: Settings
    cores: Cores
    available: list[str]
    stage: str = ""  # for the progress lines
    failures: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # with the reason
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

    def on(self, procs: int, pin: bool) -> Bench:
        """The same run, with the cores divided anew."""
        return replace(self, settings=replace(self.settings, procs=procs),
                       cores=Cores.divide(self.cores.all, procs, pin))

    @property
    def procs(self) -> int:
        """The cores that a server can keep busy."""
        return min(self.settings.procs, len(self.cores.server))

    def conditions(self) -> str:
        pinning = "server and load pinned apart" if self.cores.apart else "load on the same cores"
        return f"{self.settings.procs} P{'s' * (self.settings.procs > 1)}, {pinning}, " \
            f"Linux {platform.release()}"

    def seconds(self, default: float = 2) -> float:
        return self.settings.duration or default

    def run(self, trials: Sequence[Trial], headline: Column, default_repeats: int = 1) -> list[Row]:
        """Returns a row for each trial, which is empty if the trial failed."""
        def course(trial: Trial) -> Course:
            return Course(trial.contender, trial.case, lambda on: {trial.case: trial.measure(on)})

        found = self._rounds(list(map(course, trials)), headline, default_repeats)
        return [Row(str(trial.contender), trial.case, rounds[trial.case])
                for trial, rounds in zip(trials, found)]

    def run_courses(self, courses: Sequence[Course], headline: Column) -> list[Row]:
        """Returns the rows of each case together."""
        found = self._rounds(courses, headline, default_repeats=1)
        return [Row(str(course.contender), case, rounds[case])
                for case in dict.fromkeys(itertools.chain(*found))
                for course, rounds in zip(courses, found) if case in rounds]

    def _rounds(self, courses: Sequence[Course], headline: Column,
                default_repeats: int) -> list[dict[str, list[Figures]]]:
        """Each course gets a fresh server, so none inherits another's threads or backlog."""
        found: list[dict[str, list[Figures]]] = [defaultdict(list) for _ in courses]
        steps = list(zip(courses, found)) * (self.settings.repeats or default_repeats)
        for number, (course, rounds) in enumerate(steps, start=1):
            minutes, seconds = divmod(int(time.monotonic() - self.started), 60)
            name = f"{course.contender}: {course.about}"
            print(f"{minutes}:{seconds:02} {self.stage} [{number}/{len(steps)}] {name} ... ",
                  end="", file=sys.stderr, flush=True)
            try:
                with servers.serving(course.contender, self.settings, self.cores) as server:
                    with self._profiling(course.contender, server):
                        cases = course.measure(server)
            except (MeasurementError, OSError) as error:
                self.failures.append(f"{name}: {error}")
                print(f"failed: {error}", file=sys.stderr)
                continue
            for case, figures in cases.items():
                rounds[case].append(figures)
            values = (figures.get(headline.key) for figures in cases.values())
            shown = ", ".join(headline.show(value) for value in values if value is not None)
            print(headline.title, shown or "-", file=sys.stderr)
        return found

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
