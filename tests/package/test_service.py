"""The example service, built against an installation and driven by curl and Python's clients."""

import http.client
import json
import os
import re
import resource
import shutil
import signal
import socket
import subprocess
import tempfile
import unittest
import urllib.error
import urllib.request
from pathlib import Path

import certificates
from harness import PATIENCE, Client, wait_until
from test_package import BUILD, CMAKE, ROOT, run

SOURCE = ROOT / "server/examples/service"
AUTH = {"Authorization": "Bearer secret"}


class Service(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp(prefix="gort-service-"))
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        run(CMAKE, "--install", BUILD, "--prefix", cls.folder / "prefix")
        run(CMAKE, "-S", SOURCE, "-B", cls.folder, f"-DCMAKE_PREFIX_PATH={cls.folder / 'prefix'}")
        run(CMAKE, "--build", cls.folder)
        (cls.folder / "pem").write_bytes(b"".join(certificates.parts()))
        _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))

    def setUp(self):
        self.backend = self.enterContext(socket.create_server(("127.0.0.1", 0), backlog=2000))
        self.backend.settimeout(PATIENCE)
        self.path = self.folder / "service.sock"
        self.process = self.enterContext(subprocess.Popen(
            [self.folder / "service", f"http://127.0.0.1:{self.backend.getsockname()[1]}/",
             "127.0.0.1:0", f"unix:{self.path}", "127.0.0.1:0"], stdout=subprocess.PIPE, text=True,
            env={"API_TOKEN": "secret", "TLS_PEM": str(self.folder / "pem")}))
        self.addCleanup(self.process.kill)
        plain, _, secure = (self.process.stdout.readline().rpartition(":")[2] for _ in range(3))
        self.port, self.secure_port = int(plain), int(secure)
        self.admin = "http://" + self.process.stdout.readline().split()[-1]
        self.url = f"http://127.0.0.1:{self.port}"

    def curl(self, *arguments):
        return run("curl", "-sS", "--noproxy", "*", "-H", "Authorization: Bearer secret",
                   *arguments)

    def test_its_admin_address_has_its_routes_and_its_counter_but_no_controls(self):
        self.curl("-XPUT", "-dname=Ada", f"{self.url}/api/users/1")
        self.assertIn("\nusers 1\n", self.curl(f"{self.admin}/metrics"))
        self.curl(f"{self.url}/api/backend/hurried")
        wait_until(lambda: '"route":"/api/backend/hurried"' in self.curl(
            f"{self.admin}/debug/requests"), "the slow request")
        self.assertIn("controls", self.curl("-dprocs=1", f"{self.admin}/debug/experiment"))

    def ask(self, target):
        client = Client(self.port)
        self.addCleanup(client.close)
        client.socket.sendall(
            f"GET {target} HTTP/1.1\r\nHost: h\r\nAuthorization: Bearer secret\r\n\r\n".encode())
        return client

    def take_call(self):
        call = self.enterContext(self.backend.accept()[0])
        self.assertTrue(call.recv(4096).startswith(b"GET / "))
        return call

    def answer(self, call):
        call.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\npong")

    def threads(self):
        return len(os.listdir(f"/proc/{self.process.pid}/task"))

    def test_it_is_short_and_the_manual_quotes_it(self):
        source = (SOURCE / "service.cc").read_text()
        self.assertLess(len(source.splitlines()), 150)
        manual = (ROOT / "docs/http-library.md").read_text()
        quotes = re.findall(r"```cpp\n(  .*?)```", manual, re.S)
        self.assertGreater(len(quotes), 5)
        for quote in quotes:
            self.assertIn(quote, source)

    def test_users_on_every_listener(self):
        self.curl("-X", "PUT", "-F", "name=Zoë", f"{self.url}/api/users/a%2Fb")
        for where in ([f"{self.url}/api/users/a%2Fb"],
                      ["--unix-socket", self.path, "http://h/api/users/a%2fb"],
                      ["--cacert", certificates.root(),
                       f"https://localhost:{self.secure_port}/api/users/a%2Fb"]):
            self.assertEqual(json.loads(self.curl("-b", "user=ann", *where)),
                             {"name": "Zoë", "asked_by": "ann"})

    def test_every_error_is_json(self):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for method, target, headers, body, status in (
            ("PUT", "/api/blobs/a", {}, bytes(20 << 20), 401),
            ("GET", "/api/users/7", AUTH, None, 404),
            ("GET", "/nothing", {}, None, 404),
            ("POST", "/api/users/7", AUTH, b"", 405),
            ("PUT", "/api/users/7", AUTH, b"x=1", 400),
            ("PUT", "/api/users/7", AUTH, bytes(5000), 413),
            ("GET", "/api/backend/hurried", AUTH, None, 503),
        ):
            with self.subTest(status), self.assertRaises(urllib.error.HTTPError) as raised:
                opener.open(urllib.request.Request(self.url + target, body, headers, method=method))
            with raised.exception as error:
                self.assertEqual((error.code, json.load(error)["status"]), (status, status))
                self.assertEqual(error.headers["WWW-Authenticate"],
                                 "Bearer" if status == 401 else None)
        self.assertEqual(self.take_call().recv(1), b"", "the timeout did not end the call")

    def test_a_refusal_spares_curl_its_upload(self):
        printed = run("curl", "-sS", "--noproxy", "*", "-T", self.folder / "service",
                      "--expect100-timeout", PATIENCE, "-w", "%{size_upload}",
                      f"{self.url}/api/blobs/a")
        self.assertEqual(printed, '{"error":"sign in first","status":401}\n0')

    def test_a_blob_streams(self):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        self.addCleanup(connection.close)
        connection.request("PUT", "/api/blobs/a/b%20c", (bytes(1 << 20) for _ in range(100)), AUTH)
        self.assertEqual(json.load(connection.getresponse()), {"path": "a/b c", "bytes": 100 << 20})

    def test_a_thousand_calls_take_no_threads_and_plain_ones_a_thread_each(self):
        for query, count, threads in (("", 1000, range(100)), ("?plain=1", 120, range(120, 400))):
            clients, calls = [], []
            for _ in range(count):
                clients.append(self.ask(f"/api/backend{query}"))
                calls.append(self.take_call())
            self.assertIn(self.threads(), threads)
            for client, call in zip(clients, calls):
                self.answer(call)
                self.assertEqual(client.reply().body, b"pong")

    def test_a_lost_client_ends_its_call(self):
        client = self.ask("/api/backend")
        call = self.take_call()
        client.close()
        self.assertEqual(call.recv(1), b"")

    def test_a_signal_drains(self):
        self.assertEqual(self.curl(f"{self.url}/readyz"), "ready\n")
        client = self.ask("/api/backend")
        call = self.take_call()
        for _ in range(2):
            self.process.terminate()
            wait_until(lambda: not self.path.exists(), "the listeners to close")
        self.answer(call)
        self.assertEqual(client.reply().body, b"pong")
        client.close()
        self.assertEqual(self.process.wait(PATIENCE), 0)

    def test_a_ctrl_c_cuts_even_a_handler_that_is_stuck(self):
        self.ask("/api/backend?plain=1")
        self.take_call()
        self.process.terminate()
        wait_until(lambda: not self.path.exists(), "the listeners to close")
        self.process.send_signal(signal.SIGINT)
        self.assertEqual(self.process.wait(PATIENCE), 1)
