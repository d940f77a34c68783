"""Steers shim.cc, which makes a server's calls fail or come up short."""

import contextlib
import ctypes
import errno
import mmap

from harness import PROGRAMS

SHORT = 0  # in place of an error


class Rule(ctypes.Structure):
    _fields_ = (
        ("call", ctypes.c_char * 24),
        ("error", ctypes.c_int32),
        ("one_in", ctypes.c_uint32),
        ("seen", ctypes.c_uint64),
        ("fired", ctypes.c_uint64),
    )


class Shim:
    """For faults that are each a call's name and an error. All are off at first."""

    def __init__(self, folder, faults):
        path = folder / "rules"
        path.write_bytes(b"".join(bytes(Rule(call.encode(), error)) for call, error in faults))
        with path.open("r+b") as file:
            rules = (Rule * len(faults)).from_buffer(mmap.mmap(file.fileno(), 0))
        self._rules = dict(zip(faults, rules))
        self.prefix = ("env", f"LD_PRELOAD={PROGRAMS}/libfault_shim.so", f"FAULT_RULES={path}")

    def fired(self, fault):
        return self._rules[fault].fired

    @contextlib.contextmanager
    def failing(self, *faults, one_in=1):
        """Turns these faults on, or else all, and afterwards checks that each has happened."""
        before = {fault: self.fired(fault) for fault in faults or self._rules}
        for fault in before:
            self._rules[fault].one_in = one_in
        try:
            yield
        finally:
            for fault in before:
                self._rules[fault].one_in = 0
        for (call, error), count in before.items():
            if self.fired((call, error)) == count:
                raise AssertionError(f"{call} never gave {errno.errorcode.get(error, 'less')}")
