"""What every test of a fault ends with: its server is whole, comes to rest and stops cleanly."""

import random
import re
import signal
import time

import certificates
import traffic
from harness import PATIENCE, Case, Server
from resting import Resting
from shim import Shim

PATIENT = {f"--{name}-timeout": "1h" for name in ("header", "idle", "io")}


class FaultCase(Case):
    def setUp(self):
        self.rng = random.Random(self.id())

    def defer(self, cleanup):
        # Coming to rest takes seconds, so the servers of a class do it side by side.
        self.addClassCleanup(cleanup)

    def serve(self, *flags, secure=False, prefix=(), kind=Server):
        """Only the timeouts in `flags` can be reached."""
        usual = {"--procs": 2, "--root": traffic.write_files(self.folder()),
                 "--scratch": self.folder(), **PATIENT}
        flags = [*flags, *(certificates.flags() if secure else ())]
        flags += [word for pair in usual.items() if pair[0] not in flags for word in pair]
        server = kind(self, list(map(str, flags)), prefix, "127.0.0.1:0")
        server.root = usual["--root"]
        server.rest = Resting(server, len(traffic.FILE_SIZES))
        self.defer(lambda: self._see_off(server))
        return server

    def shim(self, *faults):
        return Shim(self.folder(), faults)

    def connect(self, server):
        connection = traffic.Connection(server)
        self.addCleanup(connection.close)
        return connection

    def assert_serves(self, server):
        traffic.one_of_each(server, self.rng)

    def assert_no_spin(self, server):
        """A busy host can only make this pass."""
        before = server.cpu_seconds()
        time.sleep(0.5)
        self.assertLess(server.cpu_seconds() - before, 0.1)

    def _see_off(self, server):
        try:
            self.assertIsNone(server.process.poll())
            server.rest.await_return()
            server.process.send_signal(signal.SIGTERM)
            self.assertEqual(server.process.wait(PATIENCE), 0)
            self.assertIsNone(re.search("Sanitizer|runtime error", server.log()))
        except (AssertionError, OSError) as error:
            raise AssertionError(f"after {self.id()}:\n{server.log()[-8000:]}") from error
