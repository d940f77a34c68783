"""Throwaway certificates for the loopback address."""

from __future__ import annotations

import contextlib
import tempfile
from pathlib import Path
from typing import Iterator

from . import machine
from .servers import HOST

KEYS = {"P-256": ("ec", "-pkeyopt", "ec_paramgen_curve:P-256"), "RSA 2048": ("rsa:2048",),
        "RSA 4096": ("rsa:4096",)}


@contextlib.contextmanager
def made(key: str) -> Iterator[Path]:
    """One file with the certificate and its key, which is one of KEYS."""
    with tempfile.TemporaryDirectory(prefix="gort-loadtest-") as folder:
        pem = Path(folder) / "server.pem"
        machine.output_of(["openssl", "req", "-x509", "-noenc", "-newkey", *KEYS[key], "-subj",
                           "/CN=gort", "-addext", f"subjectAltName=IP:{HOST}",
                           "-keyout", str(pem), "-out", str(pem)], timeout=60)
        yield pem
