"""Bodies without a limit, and several kinds of listener."""

import json
import os
import re
import socket

import certificates
from harness import BINARY, PATIENCE, Case, run
from resting import is_sanitized

SIZE = 1 << 30 if os.environ.get("LONG_CHECKS") else 200 << 20


class Streams(Case):
    def test_a_huge_body_passes_through_in_little_memory(self):
        server = self.start()
        source = f"head -c {SIZE} /dev/zero | curl -sS -T -"
        counted = run("bash", "-c", f"{source} {server.url('/upload')}")
        self.assertEqual(json.loads(counted.stdout)["bytes_received"], SIZE)
        echoed = run("bash", "-c", f"{source} '{server.url('/echo?duplex=true')}' | wc -c")
        self.assertEqual((int(echoed.stdout), echoed.stderr), (SIZE, b""))
        if not is_sanitized(server):
            self.assertLess(server.status("VmHWM"), 50 << 10)
        refused = run("bash", "-c", f"{source} {server.url('/echo')}")
        self.assertEqual(refused.stdout, b"the body is over the limit of 67108864 bytes\n")

    def test_a_client_that_does_not_read_is_slowed_down(self):
        server = self.start()
        client = server.connect().socket
        client.sendall(b"PUT /echo?duplex=1 HTTP/1.1\r\nHost: h\r\n"
                       b"Content-Length: %d\r\n\r\n" % SIZE)
        client.settimeout(0.3)
        with self.assertRaises(socket.timeout):
            for _ in range(SIZE >> 20):
                client.sendall(bytes(1 << 20))
        self.assertLess(server.metric("gort_http_body_memory_bytes"), 256 << 10)


class Listeners(Case):
    def test_plain_tls_and_unix_together(self):
        path = self.folder() / "echo.sock"
        server = self.start("--listen", "tls://127.0.0.1:0", "--listen", f"unix:{path}",
                            *certificates.flags())
        server.await_log(f"listening on unix:{re.escape(str(path))}\n")
        secure = server.await_log(r"listening on \S+:(\d+) with TLS")[1]
        for arguments in ([f"http://127.0.0.1:{server.port}/echo"],
                          ["--cacert", certificates.root(), f"https://localhost:{secure}/echo"],
                          ["--unix-socket", path, "http://h/echo"]):
            self.assertEqual(run("curl", "-sS", "-d", "hi", *arguments).stdout, b"hi", arguments)
        server.process.terminate()
        self.assertEqual(server.process.wait(PATIENCE), 0)
        self.assertFalse(path.exists())

    def test_tls_without_a_certificate_is_named(self):
        result = run(BINARY, "--listen", "tls://127.0.0.1:0")
        self.assertEqual(result.returncode, 2)
        self.assertIn(b"tls://127.0.0.1:0 needs --tls-cert", result.stderr)
