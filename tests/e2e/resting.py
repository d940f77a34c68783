"""Checks that a server gives back what a test made it take.

    rest = Resting(server)
    ...  # load it, then close every client
    rest.await_return()
"""

import math
import time
from typing import NamedTuple

from harness import PATIENCE, wait_until

# What stays by design. docs/faults.md has the reasons.
IDLE_MS = 3  # one in the netpoller, and two spare ones
KEPT_KIB = 2 << 10
KEPT_KIB_PER_P = 4 << 10  # its buffers and stacks for reuse
KEPT_KIB_PER_THREAD = 64  # of one that has ended: its malloc arena and its signal stack
ARENAS = 512


class Level(NamedTuple):
    descriptors: int
    goroutines: int
    threads: int
    memory_kib: int


def is_sanitized(server):
    program = server.proc("exe").read_bytes()
    return b"__asan_init" in program or b"__tsan_init" in program


class Resting:
    """Make it while no client is connected.

    `kept_files` is how many files under --root the test asks for, since those may stay open.
    Under a sanitizer, which holds on to what is freed, memory is not judged.
    """

    def __init__(self, server, kept_files=0):
        self._server = server
        kept_kib = KEPT_KIB + server.metric("gort_procs") * KEPT_KIB_PER_P
        self.before, ms = wait_until(self._read_if_asleep, "the server to settle")
        self.limit = Level(
            self.before.descriptors + kept_files,
            self.before.goroutines,
            self.before.threads - ms + IDLE_MS,
            math.inf if is_sanitized(server) else self.before.memory_kib + kept_kib,
        )

    def level(self):
        """As it is now, busy or not. It may include what this call's own request takes."""
        return self._level(self._server.metric("gort_goroutines"))

    def await_return(self):
        """Returns the level, once all of it is within the limit."""
        threads = min(self._server.metric("gort_threads_started_total"), ARENAS)
        memory_kib = self.limit.memory_kib + threads * KEPT_KIB_PER_THREAD
        limit = self.limit._replace(memory_kib=memory_kib)
        give_up = time.monotonic() + PATIENCE
        while True:
            level = self.level()
            time.sleep(0.05)  # for the admin connection to go
            level = self._level(level.goroutines)
            if all(now <= most for now, most in zip(level, limit)):
                return level
            if time.monotonic() > give_up:
                raise AssertionError(f"it stays at {level}, over {limit}")

    def _level(self, goroutines):
        server = self._server
        descriptors = len(list(server.proc("fd").iterdir()))
        return Level(descriptors, goroutines, server.status("Threads"), server.status("RssAnon"))

    def _tasks(self):
        """The state of each thread, by its id; None if one ended meanwhile."""
        try:
            return {
                int(task.name): (task / "stat").read_text().rpartition(")")[2].split()[0]
                for task in self._server.proc("task").iterdir()
            }
        except (FileNotFoundError, ProcessLookupError):
            return None

    def _read_if_asleep(self):
        goroutines = self._server.metric("gort_goroutines")
        time.sleep(0.02)
        tasks = self._tasks()
        level = self._level(goroutines)
        if not tasks or tasks != self._tasks() or set(tasks.values()) != {"S"}:
            return None
        ms = sum(m["tid"] in tasks for m in self._server.sched()["threads"])
        return level._replace(threads=len(tasks)), ms
