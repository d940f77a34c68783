"""The command line."""

from __future__ import annotations

import argparse
import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Sequence, TypeVar

T = TypeVar("T")

LOADTEST = Path(__file__).resolve().parent.parent
BUILD = LOADTEST.parent / "build"
SERVERS = ("gort", "go", "threads", "nginx", "h2o", "floor")
KINDS = ("loop", "calls", "hash", "alloc")
PREEMPT_MODES = ("demand", "go", "cooperative", "off")
CALLS = ("block", "bare", "disk")
_ON_OFF = ("on", "off")
_UNITS = {"": 1, "k": 1 << 10, "kib": 1 << 10, "m": 1 << 20, "mib": 1 << 20}


@dataclass(frozen=True)
class Settings:
    scenarios: list[str]
    servers: list[str]
    procs: int
    duration: float | None
    repeats: int | None
    gort_flags: list[list[str]]
    pin: bool
    realtime_load: bool
    rate: int
    opened: int
    timeout: int
    load_flags: list[str]
    connections: int
    hogs: list[int] | None
    kinds: list[str]
    job_ms: list[float] | None
    preempt: list[str] | None
    drain: int
    kernel_slice: list[str] | None
    baseline: bool
    sizes: list[float] | None
    load: float
    max_slowdown: float
    quotas: list[float]
    calls: list[str]
    block_ms: float
    disk_kb: int
    handoff: list[str]
    depths: list[int]
    body_sizes: list[int]
    file_sizes: list[int]
    crowds: list[int]
    proc_counts: list[int] | None
    idle: int
    settle: float
    profile: list[str] | None
    scratch: Path
    bin: Path
    output: Path
    prebuilt: bool
    list_needs: bool


def _number(kind: Callable[[str], float], low: float, high: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= kind(text) <= high:
            raise argparse.ArgumentTypeError(f"{text} is not from {low} to {high}")
        return kind(text)

    return number


def _size(text: str) -> int:
    match = re.fullmatch(r"(\d+)([a-z]*)", text.lower())
    size = int(match[1]) * _UNITS.get(match[2], 0) if match else 0
    if not 1 <= size <= 64 << 20:
        raise argparse.ArgumentTypeError(f"'{text}' is not a size from 1 to 64MiB, such as 4k")
    return size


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
    add("--duration", type=_number(float, 0.1, 3600), metavar="SECONDS",
        help="of each measurement (1 for a cost, 0.5 and up for a size, else 2 to 5)")
    add("--repeats", type=_number(int, 1, 100), metavar="N",
        help="interleaved rounds (3 for a cost, else 1)")
    add("--gort-flags", type=shlex.split, action="append", metavar="'FLAGS'",
        help="more flags for gort-echo; repeat it to compare several sets")
    add("--preempt", type=_list_of(_one_of(PREEMPT_MODES)), metavar="LIST",
        help="gort's modes (all four for hogs; demand,go for flood; else demand)")
    add("--kernel-slice", type=_list_of(_one_of(_ON_OFF)), metavar="LIST",
        help="gort's short kernel slice; off is as before Linux 6.12 (on)")
    add("--profile", type=shlex.split, metavar="'COMMAND'",
        help="runs beside each of gort's trials, as in 'perf record -g -p {pid}'")
    add("--no-pin", dest="pin", action="store_false", help="let server and load share every core")
    add("--realtime-load", action="store_true",
        help="on shared cores, keep gort-load from waiting for one; needs privilege")
    add("--scratch", type=Path, default=Path("/var/tmp"), metavar="DIR",
        help="where /disk works (/var/tmp)")
    add("--bin", type=Path, metavar="DIR",
        help="use the programs there, and build nothing")
    add("--output", type=Path, default=BUILD / "loadtest.json", metavar="FILE",
        help="the JSON report; the HTML and SVG go beside it (build/loadtest.json)")
    add("--list-needs", action="store_true", help=argparse.SUPPRESS)


def _add_cost_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("costs and memory").add_argument
    add("--depths", type=_list_of(_number(int, 1, 1024)), default="16", metavar="LIST",
        help="requests in a batch, for pipeline (%(default)s)")
    add("--body-sizes", type=_list_of(_size), default="1k,64k,1m", metavar="LIST",
        help="for bodies (%(default)s)")
    add("--file-sizes", type=_list_of(_size), default="4k,1m", metavar="LIST",
        help="for files (%(default)s)")
    add("--crowds", type=_list_of(_number(int, 1, 25_000)), default="1000,10000", metavar="LIST",
        help="busy connections, for crowd (%(default)s)")
    add("--proc-counts", type=_list_of(_number(int, 1, 256)), metavar="LIST",
        help="for procs (1, 2, 4 and so on, up to the machine's cores)")
    add("--idle", type=_number(int, 1, 25_000), default=10_000, metavar="N",
        help="idle connections, for memory (%(default)s)")
    add("--settle", type=_number(float, 0, 60), default=3, metavar="SECONDS",
        help="how long they idle before memory is read (%(default)s)")


def _add_blocking_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("blocking calls").add_argument
    add("--calls", type=_list_of(_one_of(CALLS)), default=",".join(CALLS), metavar="LIST",
        help="/block, /block with announce=0, and /disk (%(default)s)")
    add("--block-ms", type=_number(float, 2, 10_000), default=50, metavar="MS",
        help="the length of each /block (%(default)s)")
    add("--disk-kb", type=_number(int, 1, 65_536), default=64, metavar="KIB",
        help="the size of each /disk (%(default)s)")
    add("--handoff", type=_list_of(_one_of(_ON_OFF)), default="on,off", metavar="LIST",
        help="gort's settings to compare (%(default)s)")


def _add_size_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("requests of several sizes, and quotas").add_argument
    add("--sizes", type=_list_of(_number(float, 0.01, 1000)), metavar="LIST",
        help="CPU ms of a request (0.1,0.5,1,2,5,20; 0.05,1,5 for overload)")
    add("--load", type=_number(float, 0.01, 2), default=0.6, metavar="SHARE",
        help="of the server's CPU that mix asks for, and that sweep starts at (%(default)s)")
    add("--max-slowdown", type=_number(float, 1.1, 1e6), default=10, metavar="X",
        help="the p99 slowdown that sweep holds to (%(default)s)")
    add("--quotas", type=_list_of(_number(float, 0.01, 256)), default="0.5,1,1.5", metavar="LIST",
        help="in cores, for quota (%(default)s)")


def _add_load_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the load").add_argument
    add("--no-baseline", dest="baseline", action="store_false",
        help="leave out the latency of the idle server")
    add("--rate", type=_number(int, 1, 1_000_000), default=1000, metavar="N",
        help="echoes a second from gort-load (1000)")
    add("--opened", type=_number(int, 1, 10_000), default=1000, metavar="N",
        help="connections that gort-load opens before its first echo (1000)")
    add("--timeout", type=_number(int, 1, 3600), default=5, metavar="SECONDS",
        help="how long gort-load waits for the last echoes (5)")
    add("--load-flags", type=shlex.split, default=[], metavar="'FLAGS'",
        help="more flags for gort-load, such as '--arrivals poisson'")
    add("--connections", type=_number(int, 1, 10_000), default=64, metavar="N",
        help="of wrk, and of the blocking calls (64)")
    add("--hogs", type=_list_of(_number(int, 1, 10_000)), metavar="LIST",
        help="numbers of hogs (1,4,16 for hogs; 16,256 for sizes and burst; else 4)")
    add("--kinds", type=_list_of(_one_of(KINDS)), default=["loop"], metavar="LIST",
        help=f"of hogs, from {','.join(KINDS)} (loop)")
    add("--job-ms", type=_list_of(_number(float, 0.01, 60_000)), metavar="LIST",
        help="CPU time of a hog's request (1000 for sizes, burst and quota; "
             "150 for overload; else 100)")
    add("--drain", type=_number(int, 1, 3600), default=10, metavar="SECONDS",
        help="how long the hogs' last jobs may take; past it their throughput is unknown (10)")


def parse(argv: Sequence[str], scenarios: dict[str, str],
          on_request: Sequence[str] = ()) -> Settings:
    """Exits with a message if argv is bad. `scenarios` maps each name to its description."""
    width = max(map(len, scenarios), default=0)
    listing = "".join(f"\n  {name:{width}}  {about}" for name, about in scenarios.items())
    parser = argparse.ArgumentParser(
        prog="loadtest/run.sh", usage="%(prog)s [SCENARIO...] [OPTIONS]",
        description="Measures gort-echo beside its peers, on loopback.\n" + listing,
        formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scenarios", nargs="*", type=_one_of(list(scenarios)), metavar="SCENARIO",
                        help=f"by default, all but {', '.join(on_request)}")
    _add_general_options(parser)
    _add_load_options(parser)
    _add_size_options(parser)
    _add_blocking_options(parser)
    _add_cost_options(parser)
    values = parser.parse_intermixed_args(argv)
    usual = [name for name in scenarios if name not in on_request]
    values.scenarios = list(dict.fromkeys(values.scenarios or usual))
    values.gort_flags = values.gort_flags or [[]]
    if values.output.suffix != ".json":
        parser.error(f"argument --output: '{values.output}' does not end in .json")
    values.prebuilt = values.bin is not None
    values.bin = (values.bin or BUILD / "bin").resolve()
    values.scratch = values.scratch.resolve()
    return Settings(**vars(values))
