"""Cores, and what the kernel knows about a running process."""

from __future__ import annotations

import contextlib
import os
import platform
import re
import resource
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Callable, Iterator, Sequence

_SPARE_DESCRIPTORS = 300  # gort-echo keeps 256 back


class MeasurementError(Exception):
    """A measurement could not be taken. The others go on."""


@dataclass(frozen=True)
class Cores:
    server: list[int]
    load: list[int]

    @staticmethod
    def divide(cores: list[int], procs: int, pin: bool) -> Cores:
        if pin and procs < len(cores):
            return Cores(cores[:procs], cores[procs:])
        return Cores(cores, cores)

    @property
    def all(self) -> list[int]:
        return sorted({*self.server, *self.load})

    @property
    def apart(self) -> bool:
        return self.server != self.load

    def __str__(self) -> str:
        if self.apart:
            return f"server on cores {self.server}, load on {self.load}"
        return f"server and load share cores {self.server}"


def describe() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    cpu = model[1] if model else platform.machine()
    return f"{cpu}, {os.cpu_count()} cores, Linux {platform.release()}"


@contextlib.contextmanager
def pinned(cores: list[int]) -> Iterator[None]:
    """Moves this thread, and so what it starts, to these cores."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def raise_descriptor_limit() -> None:
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))


def require_descriptors(connections: int) -> None:
    limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if limit < connections + _SPARE_DESCRIPTORS:
        raise MeasurementError(f"{connections:,} connections need a hard descriptor limit "
                               f"(ulimit -Hn) of {connections + _SPARE_DESCRIPTORS}, not {limit}")


@contextlib.contextmanager
def running(command: Sequence[str], cores: list[int], output: IO[bytes] | int = subprocess.DEVNULL,
            folder: Path | None = None) -> Iterator[subprocess.Popen[bytes]]:
    """Runs a command on these cores, and ends it and its children when the block does."""
    process = subprocess.Popen(["taskset", "-c", ",".join(map(str, cores)), *command],
                               stdin=subprocess.DEVNULL, stdout=output, stderr=output,
                               cwd=folder, start_new_session=True)
    try:
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def output_of(command: Sequence[str], timeout: float) -> str:
    """Runs a command on this process's own cores."""
    name = Path(command[0]).name
    try:
        run = subprocess.run(command, capture_output=True, text=True, timeout=timeout)
    except subprocess.TimeoutExpired:
        raise MeasurementError(f"{name} did not end within {timeout} s") from None
    if run.returncode != 0:
        raise MeasurementError(f"{name} failed: {(run.stderr or run.stdout).strip()}")
    return run.stdout


def process_group(leader: int) -> list[int]:
    members = []
    for pid in (int(name) for name in os.listdir("/proc") if name.isdigit()):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            if os.getpgid(pid) == leader:
                members.append(pid)
    return members


def cpu_seconds(pids: Sequence[int]) -> float:
    """Ended threads included. /proc would count only whole ticks."""
    return sum(time.clock_gettime((~pid << 3) | 2) for pid in pids)  # clock_getcpuclockid(pid)


def stolen_seconds() -> float:
    """The time that a hypervisor has kept this machine's cores waiting, in all."""
    return int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK")


def theft_meter() -> Callable[[], float]:
    """Returns a function that gives the share of one core that has been stolen since now."""
    began, stolen = time.monotonic(), stolen_seconds()
    return lambda: (stolen_seconds() - stolen) / (time.monotonic() - began)


def sleep_until(moment: float) -> None:
    time.sleep(max(0, moment - time.monotonic()))


def status_kib(pids: Sequence[int], *fields: str) -> int:
    """The sum of these lines of /proc/PID/status."""
    text = "".join(Path(f"/proc/{pid}/status").read_text() for pid in pids)
    return sum(map(int, re.findall(rf"^(?:{'|'.join(fields)}):\s*(\d+) kB", text, re.MULTILINE)))


def accepted_count(port: int) -> int:
    """The established IPv4 connections to that port. One has no inode until it is accepted."""
    with open("/proc/net/tcp") as table:
        rows = (line.split() for line in table)
        return sum(row[1].endswith(f":{port:04X}") and row[3] == "01" and row[9] != "0"
                   for row in rows)


def thread_count(pid: int) -> int:
    return os.stat(f"/proc/{pid}/task").st_nlink - 2
