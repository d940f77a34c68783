"""The command line."""

from __future__ import annotations

import argparse
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Sequence, TypeVar

T = TypeVar("T")

LOADTEST = Path(__file__).resolve().parent.parent
BUILD = LOADTEST.parent / "build"
SERVERS = ("gort", "go", "nginx", "floor")
KINDS = ("loop", "calls", "hash", "alloc")
PREEMPT_MODES = ("demand", "go", "cooperative", "off")


@dataclass(frozen=True)
class Settings:
    scenarios: list[str]
    servers: list[str]
    procs: int
    duration: int
    repeats: int | None
    gort_flags: list[list[str]]
    pin: bool
    rate: int
    timeout: int
    load_flags: list[str]
    connections: int
    hogs: list[int] | None
    kinds: list[str]
    job_ms: list[float]
    preempt: list[str] | None
    drain: int
    scratch: Path
    bin: Path
    output: Path
    list_needs: bool


def _number(kind: Callable[[str], float], low: float, high: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= kind(text) <= high:
            raise argparse.ArgumentTypeError(f"{text} is not from {low} to {high}")
        return kind(text)

    return number


def _one_of(choices: Sequence[str]) -> Callable[[str], str]:
    def choice(text: str) -> str:
        if text not in choices:
            raise argparse.ArgumentTypeError(f"'{text}' is not one of {', '.join(choices)}")
        return text

    return choice


def _list_of(item: Callable[[str], T]) -> Callable[[str], list[T]]:
    def comma_list(text: str) -> list[T]:
        return list(dict.fromkeys(item(part) for part in text.split(",")))

    return comma_list


def _add_general_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--servers", type=_list_of(_one_of(SERVERS)), default=list(SERVERS), metavar="LIST",
        help=f"which to measure ({','.join(SERVERS)})")
    add("--procs", type=_number(int, 1, 256), default=1, metavar="N",
        help="Ps or workers, and cores, for each server (1)")
    add("--duration", type=_number(int, 1, 3600), default=3, metavar="SECONDS",
        help="of each measurement (3)")
    add("--repeats", type=_number(int, 1, 100), metavar="N",
        help="interleaved rounds (5 for echo, else 1)")
    add("--gort-flags", type=shlex.split, action="append", metavar="'FLAGS'",
        help="more flags for gort-echo; repeat it to compare several sets")
    add("--preempt", type=_list_of(_one_of(PREEMPT_MODES)), metavar="LIST",
        help="gort's modes (demand,go,off for hogs; demand,go for flood; else demand)")
    add("--no-pin", dest="pin", action="store_false", help="let server and load share every core")
    add("--scratch", type=Path, default=Path("/var/tmp"), metavar="DIR",
        help="where /disk works (/var/tmp)")
    add("--bin", type=Path, default=BUILD / "bin", metavar="DIR",
        help="where the programs are (build/bin)")
    add("--output", type=Path, default=BUILD / "loadtest.json", metavar="FILE",
        help="the JSON report (build/loadtest.json)")
    add("--list-needs", action="store_true", help=argparse.SUPPRESS)


def _add_load_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the load").add_argument
    add("--rate", type=_number(int, 1, 1_000_000), default=1000, metavar="N",
        help="echoes a second from gort-load (1000)")
    add("--timeout", type=_number(int, 1, 3600), default=5, metavar="SECONDS",
        help="how long gort-load waits for the last echoes (5)")
    add("--load-flags", type=shlex.split, default=[], metavar="'FLAGS'",
        help="more flags for gort-load, such as '--arrivals poisson'")
    add("--connections", type=_number(int, 1, 10_000), default=64, metavar="N",
        help="of wrk, and of the blocking calls (64)")
    add("--hogs", type=_list_of(_number(int, 1, 10_000)), metavar="LIST",
        help="numbers of hogs (1,4,16 for hogs; 4 for flood)")
    add("--kinds", type=_list_of(_one_of(KINDS)), default=["loop"], metavar="LIST",
        help=f"of hogs, from {','.join(KINDS)} (loop)")
    add("--job-ms", type=_list_of(_number(float, 0.01, 60_000)), default=[100.0], metavar="LIST",
        help="CPU time of each of a hog's requests (100)")
    add("--drain", type=_number(int, 1, 3600), default=10, metavar="SECONDS",
        help="how long the hogs' last jobs may take; past it their throughput is unknown (10)")


def parse(argv: Sequence[str], scenarios: dict[str, str]) -> Settings:
    """Exits with a message if argv is bad. `scenarios` maps each name to its description."""
    listing = "".join(f"\n  {name:10}{about}" for name, about in scenarios.items())
    parser = argparse.ArgumentParser(
        prog="loadtest/run.sh", usage="%(prog)s [SCENARIO...] [OPTIONS]",
        description="Measures gort-echo beside its peers, on loopback.\n" + listing,
        formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scenarios", nargs="*", type=_one_of(list(scenarios)), metavar="SCENARIO",
                        help="all of them by default")
    _add_general_options(parser)
    _add_load_options(parser)
    values = parser.parse_intermixed_args(argv)
    values.scenarios = list(dict.fromkeys(values.scenarios or scenarios))
    values.gort_flags = values.gort_flags or [[]]
    values.bin = values.bin.resolve()
    return Settings(**vars(values))
