"""The image's file system, run as a container engine would: alone, and as process 1."""

import os
import signal
import unittest
from pathlib import Path

from harness import BINARY, PATIENCE, run
from support import DEPLOY, DeployCase

UNSHARE = ("unshare", "--user", "--map-user=65532", "--map-group=65532", "--pid", "--kill-child")


@unittest.skipIf(run(*UNSHARE, "--mount-proc", "true").returncode, "there are no user namespaces")
class Image(DeployCase):
    def test_it_serves_and_stops_as_process_1(self):
        image, port = self.folder(), self.free_port()
        self.succeed(DEPLOY / "container/make_root.sh", image, BINARY)
        (image / "proc").mkdir()
        engine = self.spawn(*UNSHARE, "--mount-proc", f"--root={image}", "/usr/bin/gort-echo",
                            "--admin", "off", env={"GORT_LISTEN": str(port)})
        for target in ("/echo", "/disk?kb=4", "/cpu?ms=1&kind=hash", "/get"):
            self.assertEqual(self.await_reply(port, target).status, 200, target)

        pid = int(Path(f"/proc/{engine.pid}/task/{engine.pid}/children").read_text())
        self.assertRegex(Path(f"/proc/{pid}/status").read_text(), r"NSpid:.*\t1\n")
        os.kill(pid, signal.SIGTERM)
        self.assertEqual(engine.wait(PATIENCE), 0)
