"""The example programs, as their comments and the manual say to run them."""

import random
import socket
import subprocess
import threading
from pathlib import Path

from harness import ENVIRONMENT, PATIENCE, PROGRAMS, Case, Client, run

ROOT = Path(__file__).parents[2]


class Examples(Case):
    def launch(self, name, *arguments):
        """Returns the port that the program got."""
        program = subprocess.Popen(
            (PROGRAMS / name, "127.0.0.1:0", *arguments), stdout=subprocess.PIPE, env=ENVIRONMENT
        )
        self.addCleanup(program.communicate)
        self.addCleanup(program.kill)
        return int(program.stdout.readline().rpartition(b":")[2])

    def connect(self, port):
        client = Client(port)
        self.addCleanup(client.close)
        return client

    def test_tcp_echo_serves_one_client_while_others_are_silent(self):
        port = self.launch("example-tcp-echo")
        silent = [self.connect(port).socket for _ in range(100)]
        busy = self.connect(port).socket
        data = random.Random(1).randbytes(8 << 20)

        def send():
            busy.sendall(data)
            busy.shutdown(socket.SHUT_WR)

        threading.Thread(target=send, daemon=True).start()
        with busy.makefile("rb") as echoed:
            self.assertTrue(echoed.read() == data)
        for number, client in enumerate(silent):
            client.sendall(bytes([number]))
            self.assertEqual(client.recv(2), bytes([number]))

    def test_hello_greets_and_relays_by_host_name(self):
        port = self.launch("example-hello", f"localhost:{self.launch('example-tcp-echo')}")
        base = f"http://127.0.0.1:{port}"
        result = run("curl", "-sS", f"{base}/hello?name=you", f"{base}/relay?say=a+b")
        self.assertEqual(result.stdout, b"hello, you\na b", result.stderr)

    def test_the_relay_passes_on_each_part_before_the_next_exists(self):
        with socket.create_server(("127.0.0.1", 0)) as upstream:
            upstream.settimeout(PATIENCE)
            port = self.launch("example-hello", f"localhost:{upstream.getsockname()[1]}")
            client = self.connect(port).ask("/relay")
            with upstream.accept()[0] as source:
                source.sendall(b"first")
                reply = client.reply_head()
                self.assertEqual(reply.read(5), b"first")
                source.sendall(b"second")
            self.assertEqual(reply.read(), b"second")

    def test_the_relay_names_an_upstream_that_refuses(self):
        with socket.socket() as reserved:
            reserved.bind(("127.0.0.1", 0))  # and does not listen
            upstream = f"127.0.0.1:{reserved.getsockname()[1]}"
            reply = self.connect(self.launch("example-hello", upstream)).ask("/relay").reply()
        self.assertEqual(reply.status, 502)
        self.assertEqual(reply.body.decode(), f"{upstream}: Connection refused\n")

    def test_a_taken_port_is_named(self):
        with socket.create_server(("127.0.0.1", 0)) as taken:
            for name in ("example-hello", "example-tcp-echo"):
                result = run(PROGRAMS / name, f"127.0.0.1:{taken.getsockname()[1]}")
                self.assertEqual(result.returncode, 1)
                self.assertIn(b"in use", result.stderr)

    def test_the_manual_quotes_the_example_whole(self):
        program = (ROOT / "server/examples/hello.cc").read_text()
        self.assertIn(f"```cpp\n{program}```", (ROOT / "docs/http-library.md").read_text())
