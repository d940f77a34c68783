"""Connections that each repeat one slow request: the hogs, and the blocking calls.

Not wrk, which cannot say which connection got a reply, nor let its last requests finish.
"""

from __future__ import annotations

import os
import selectors
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait

from . import machine
from .caller import Call, Caller
from .servers import Server

_TICK_SECONDS = 0.05


class Callers:
    """Calls from entry to exit. With `gives_way`, they never take a core from gort-load.

    With `once_at`, entry lasts until that moment, and each then makes a single call.
    """

    def __init__(self, server: Server, target: str, count: int, gives_way: bool,
                 once_at: float | None = None) -> None:
        self.calls: list[Call] = []
        self.peak_threads = 0
        self._server = server
        self._target = target
        self._count = count
        self._gives_way = gives_way
        self._callers: list[Caller] = []
        self._once_at = once_at
        self._repeating = once_at is None
        self._stopped = False
        self._started = threading.Event()
        self._pool = ThreadPoolExecutor(1)

    def __enter__(self) -> Callers:
        self._work = self._pool.submit(self._run)
        self._work.add_done_callback(lambda _: self._started.set())
        self._started.wait()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped = True
        self._pool.shutdown()
        for caller in self._callers:
            caller.socket.close()
        self._work.result()

    def finish(self, seconds: float) -> bool:
        """Starts no more calls, and says whether those under way ended in time."""
        self._repeating = False
        ended = bool(wait([self._work], seconds).done)
        if ended:
            self._work.result()
        return ended

    def _run(self) -> None:
        with selectors.DefaultSelector() as selector:
            for number in range(self._count):
                caller = Caller.connect(self._server, number)
                self._callers.append(caller)
                caller.greet()
                caller.socket.settimeout(None)
                selector.register(caller.socket, selectors.EVENT_READ, caller)
            machine.sleep_until(self._once_at or 0)
            for caller in self._callers:
                caller.send(self._target)
            self._started.set()
            if self._gives_way:
                os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))  # this thread only
            self._serve(selector)

    def _serve(self, selector: selectors.BaseSelector) -> None:
        next_sample = 0.0
        while selector.get_map() and not self._stopped:
            for key, _ in selector.select(_TICK_SECONDS):
                if (call := key.data.receive()) is None:
                    continue
                if self._repeating:
                    key.data.send(self._target)
                else:
                    selector.unregister(key.fileobj)
                self.calls.append(call)
            if time.monotonic() >= next_sample:
                next_sample = time.monotonic() + _TICK_SECONDS
                self.peak_threads = max(self.peak_threads, machine.thread_count(self._server.pid))
