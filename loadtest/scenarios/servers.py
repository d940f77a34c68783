"""Starts and stops the servers under test."""

from __future__ import annotations

import contextlib
import http.client
import os
import re
import socket
import subprocess
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Iterator

from . import machine
from .cgroup import Cgroup
from .machine import Cores, MeasurementError
from .settings import LOADTEST, Settings

HOST = "127.0.0.1"
PROGRAMS = {"gort": "gort-echo", "go": "go-peer", "threads": "threads-peer", "nginx": "nginx-peer",
            "h2o": "h2o-peer", "floor": "floor-peer"}
_UNVERSIONED = {"threads": "a kernel thread for each connection",
                "floor": "an epoll loop that parses nothing"}
# The peers neither close a connection that is opened early nor shed load. A flag overrides these.
_GORT_ENVIRONMENT = ("GORT_HEADER_TIMEOUT=24h", "GORT_MAX_CPU_REQUESTS=100000")
_START_SECONDS = 30
QUIET_SHARE = 0.1


@dataclass(frozen=True)
class Contender:
    family: str
    flags: tuple[str, ...] = ()
    cgroup: Cgroup | None = None
    chooses_procs: bool = False  # gort and Go can, and in a cgroup always do
    pem: Path | None = None  # with one, gort and nginx speak TLS

    def with_flags(self, *flags: str) -> Contender:
        return replace(self, flags=self.flags + flags)

    def __str__(self) -> str:
        return " ".join((self.family, *self.flags))


@dataclass(frozen=True)
class Server:
    pid: int
    pids: list[int]  # with its workers
    port: int
    admin_port: int | None
    files: Path  # served under /files/
    scheme: str = "http"

    def connections(self) -> int:
        return machine.accepted_count(self.port)

    def stays_quiet(self, seconds: float) -> bool:
        before = machine.cpu_seconds(self.pids)
        time.sleep(seconds)
        return machine.cpu_seconds(self.pids) - before < QUIET_SHARE * seconds

    def url(self, target: str) -> str:
        return f"{self.scheme}://{HOST}:{self.port}{target}"

    def metric(self, name: str) -> float | None:
        """The sum over the metric's labels; None from a peer."""
        if self.admin_port is None:
            return None
        values = re.findall(rf"^{name}(?:{{.*}})? (\S+)$", _get(self.admin_port, "/metrics"),
                            re.MULTILINE)
        if not values:
            raise MeasurementError(f"/metrics has no {name}")
        return sum(map(float, values))


def version(family: str, settings: Settings) -> str:
    if family in _UNVERSIONED:
        return _UNVERSIONED[family]
    flag = "--version" if family in ("gort", "go") else "-v"
    run = subprocess.run([settings.bin / PROGRAMS[family], flag], capture_output=True, text=True)
    first_line = (run.stdout + run.stderr).strip().partition("\n")[0]
    return first_line if run.returncode == 0 else "unknown version"


@contextlib.contextmanager
def serving(contender: Contender, settings: Settings, cores: Cores) -> Iterator[Server]:
    """A fresh server, ready to answer. If it ends early, the error quotes its log."""
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="gort-loadtest-")))
        (folder / "files").mkdir()
        (folder / "empty").touch()
        port, admin_port = (stack.enter_context(_reserved_port()) for _ in range(2))
        log = stack.enter_context(open(folder / "log", "wb"))
        command = _command(contender, settings, folder, port, admin_port)
        if contender.cgroup:
            command = contender.cgroup.entering(command)
        process = stack.enter_context(machine.running(command, cores.server, log, folder))
        try:
            _await_ready(process, port)
            pids = _await_workers(process, settings.procs if contender.family == "nginx" else 0)
            admin = admin_port if contender.family == "gort" else None
            yield Server(process.pid, pids, port, admin, folder / "files",
                         "https" if contender.pem else "http")
        finally:
            if process.poll() is not None:
                tail = (folder / "log").read_text(errors="replace")[-2000:].strip()
                raise MeasurementError(f"the server ended with status {process.returncode}: {tail}")


def _command(contender: Contender, settings: Settings, folder: Path, port: int,
             admin_port: int) -> list[str]:
    program = str(settings.bin / PROGRAMS[contender.family])
    common = [program, "--listen", f"{HOST}:{port}", "--scratch", str(settings.scratch),
              "--root", str(folder / "files")]
    env = ["env", "-u", "GOMAXPROCS", "-u", "GORT_PROCS"]
    if not contender.cgroup and not contender.chooses_procs:
        env.append(f"GOMAXPROCS={settings.procs}")  # gort-echo reads it too
    if contender.family == "gort":
        tls = ["--tls-cert", str(contender.pem)] if contender.pem else []
        return [*env, *_GORT_ENVIRONMENT, *common, "--admin", f"{HOST}:{admin_port}", *tls,
                *contender.flags]
    if contender.family == "go":
        return [*env, *common]
    if contender.family == "nginx":
        _configure("nginx.conf", "user root;", settings, folder, port, contender.pem)
        return [program, "-p", str(folder), "-c", "nginx.conf", "-e", "stderr"]
    if contender.family == "h2o":
        _configure("h2o.conf", "user: root", settings, folder, port)
        return [program, "-c", "h2o.conf"]
    return [program, str(port), *contender.flags]


def _configure(name: str, stay_root: str, settings: Settings, folder: Path, port: int,
               pem: Path | None = None) -> None:
    """Under root a peer would become `nobody`, who cannot read the folder."""
    # nginx starts closing idle connections when less than a sixteenth of its table is free.
    connections = 2 * max(settings.connections * settings.procs, settings.idle, *settings.crowds,
                          512)
    values = {"USER": stay_root if os.geteuid() == 0 else "", "WORKERS": settings.procs,
              "HOST": HOST, "PORT": port, "CONNECTIONS": connections, "SSL": "ssl" if pem else "",
              "KEYS": f'ssl_certificate "{pem}"; ssl_certificate_key "{pem}";' if pem else ""}
    config = (LOADTEST / "peers" / name).read_text()
    for key, value in values.items():
        config = config.replace(f"@{key}@", str(value))
    (folder / name).write_text(config)


@contextlib.contextmanager
def _reserved_port() -> Iterator[int]:
    """Bound but not listening: a server can take it by number, and nobody gets it by chance."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind((HOST, 0))
        yield holder.getsockname()[1]


def _get(port: int, target: str) -> str:
    with contextlib.closing(http.client.HTTPConnection(HOST, port, _START_SECONDS)) as connection:
        connection.request("GET", target)
        return connection.getresponse().read().decode()


def _await_ready(process: subprocess.Popen[bytes], port: int) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(ConnectionRefusedError):
            _get(port, "/healthz")
            return
        time.sleep(0.01)
    raise MeasurementError(f"the server did not listen within {_START_SECONDS} s")


def _await_workers(process: subprocess.Popen[bytes], workers: int) -> list[int]:
    """The first worker may answer before the last is forked."""
    deadline = time.monotonic() + _START_SECONDS
    while len(pids := machine.process_group(process.pid)) <= workers:
        if process.poll() is not None or time.monotonic() > deadline:
            raise MeasurementError(f"the server did not start {workers} workers")
        time.sleep(0.01)
    return pids
