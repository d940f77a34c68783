"""The image's file system, run as a container engine would: alone, and as process 1."""

import contextlib
import os
import signal
import unittest
from pathlib import Path

from harness import BINARY, PATIENCE, Client, run, wait_until
from support import DEPLOY, DeployCase

UNSHARE = ("unshare", "--user", "--map-user=65532", "--map-group=65532", "--pid", "--kill-child")


@unittest.skipIf(run(*UNSHARE, "--mount-proc", "true").returncode, "there are no user namespaces")
class Image(DeployCase):
    def setUp(self):
        self.image = self.folder()
        self.succeed(DEPLOY / "container/make_root.sh", self.image, BINARY)
        (self.image / "proc").mkdir()

    def run_image(self, *flags):
        """Returns the engine, and the server's port and process."""
        port = self.free_port()
        engine = self.spawn(*UNSHARE, "--mount-proc", f"--root={self.image}", "/usr/bin/gort-echo",
                            "--admin", "off", *flags, env={"GORT_LISTEN": str(port)})
        self.assertEqual(self.await_reply(port).status, 200)
        pid = int(Path(f"/proc/{engine.pid}/task/{engine.pid}/children").read_text())
        self.assertRegex(Path(f"/proc/{pid}/status").read_text(), r"NSpid:.*\t1\n")
        return engine, port, pid

    def test_it_serves_and_stops_as_process_1(self):
        engine, port, pid = self.run_image()
        for target in ("/disk?kb=4", "/cpu?ms=1&kind=hash", "/get"):
            self.assertEqual(self.await_reply(port, target).status, 200, target)
        os.kill(pid, signal.SIGTERM)
        self.assertEqual(engine.wait(PATIENCE), 0)

    def test_it_can_be_made_to_stop_though_process_1_has_no_default_actions(self):
        for timeout, signals, status in (("0", [signal.SIGTERM], 1),
                                         ("1h", [signal.SIGTERM, signal.SIGINT], 1),
                                         ("1h", [signal.SIGQUIT], 2)):
            with self.subTest(signals=signals):
                engine, port, pid = self.run_image("--drain-timeout", timeout)
                busy = self.enterContext(contextlib.closing(Client(port)))
                busy.ask("/drip?delay=0&duration=10m").reply_head()
                for number in signals[:-1]:
                    os.kill(pid, number)
                    # Two that are pending together have no order.
                    status_file = Path(f"/proc/{pid}/status")
                    wait_until(lambda: "ShdPnd:\t" + "0" * 16 in status_file.read_text(), "a drain")
                os.kill(pid, signals[-1])
                self.assertEqual(engine.wait(PATIENCE), status)
