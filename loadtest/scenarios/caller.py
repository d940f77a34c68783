"""One keep-alive connection that makes one request at a time."""

from __future__ import annotations

import json
import re
import socket
import time
from dataclasses import dataclass

from .machine import MeasurementError
from .servers import HOST, Server

_PATIENCE_SECONDS = 30
_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)


@dataclass(frozen=True)
class Call:
    caller: int
    sent: float
    done: float
    body: bytes

    def field(self, name: str) -> float | None:
        value = json.loads(self.body).get(name)
        return None if value is None else float(value)


@dataclass
class Caller:
    number: int
    socket: socket.socket
    sent: float = 0.0
    received: bytes = b""

    @staticmethod
    def connect(server: Server, number: int = 0) -> Caller:
        return Caller(number, socket.create_connection((HOST, server.port), _PATIENCE_SECONDS))

    def greet(self) -> None:
        """Returns once the server has accepted the connection, and has a thread or G on it."""
        self.send("/healthz")
        self.wait()

    def send(self, target: str) -> None:
        self.sent = time.monotonic()
        self.received = b""
        self.socket.sendall(f"GET {target} HTTP/1.1\r\nHost: {HOST}\r\n\r\n".encode())

    def wait(self) -> Call:
        while (call := self.receive()) is None:
            pass
        return call

    def receive(self) -> Call | None:
        """Reads once, and returns the call if that ended it."""
        data = self.socket.recv(65536)
        if not data:
            raise MeasurementError("the server closed a connection in the middle of a call")
        self.received += data
        head, blank, body = self.received.partition(b"\r\n\r\n")
        if not blank:
            return None
        length = _LENGTH.search(head)
        if not head.startswith(b"HTTP/1.1 200") or length is None:
            status = head.splitlines()[0].decode()
            raise MeasurementError(f"expected 200 and a length, but got {status}: {body!r}")
        if len(body) < int(length[1]):
            return None
        return Call(self.number, self.sent, time.monotonic(), body)
