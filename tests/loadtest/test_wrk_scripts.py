"""Each Lua script, run by plain wrk, sends what it says."""

import contextlib
import socket
import subprocess
import unittest

from scenarios.settings import LOADTEST


class Scripts(unittest.TestCase):
    def setUp(self):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.listener.settimeout(30)
        self.addCleanup(self.listener.close)
        self.port = self.listener.getsockname()[1]

    def command(self, script, *arguments):
        return ["wrk", "-t1", "-c1", "-d30s", "-s", LOADTEST / "wrk" / script,
                f"http://127.0.0.1:{self.port}/echo", "--", *arguments]

    def first_send(self, script, *arguments):
        """All that wrk sends before it has any reply."""
        with subprocess.Popen(self.command(script, *arguments), stdout=subprocess.DEVNULL) as wrk:
            with contextlib.ExitStack() as stack:
                stack.callback(wrk.kill)
                data = b""
                while not data:  # wrk first probes the address with an empty connection
                    connection = stack.enter_context(self.listener.accept()[0])
                    connection.settimeout(30)
                    data = connection.recv(1)
                wrk.kill()
                return data + stack.enter_context(connection.makefile("rb")).read()

    def test_pipeline(self):
        self.assertEqual(self.first_send("pipeline.lua").count(b"GET /echo "), 16)
        self.assertEqual(self.first_send("pipeline.lua", "3").count(b"GET /echo "), 3)

    def test_body(self):
        for arguments, size in (((), 1024), (("5",), 5), (("2KiB",), 2048)):
            head, _, body = self.first_send("body.lua", *arguments).partition(b"\r\n\r\n")
            self.assertTrue(head.startswith(b"POST /echo "))
            self.assertIn(f"Content-Length: {size}".encode(), head.split(b"\r\n"))
            self.assertEqual(len(body), size)

    def test_close(self):
        self.assertIn(b"\r\nConnection: close\r\n", self.first_send("close.lua"))

    def test_a_bad_argument_is_refused(self):
        for script, argument in (("pipeline.lua", "0"), ("pipeline.lua", "deep"),
                                 ("body.lua", "1g"), ("body.lua", "65m"), ("body.lua", "k")):
            run = subprocess.run(self.command(script, argument), capture_output=True, text=True)
            self.assertEqual(run.returncode, 2, argument)
            self.assertIn(f"{script}: the", run.stderr)
