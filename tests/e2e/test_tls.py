"""gort-echo with --tls-cert, against real clients."""

import json
import random
import signal
import socket
import ssl

import certificates
from harness import BINARY, PATIENCE, Case, Client, run, wait_until


def indented(text):
    return b"".join(b"  " + line for line in text.splitlines(keepends=True))


class Files(Case):
    def flags_for(self, cert, key):
        flags = []
        for flag, content in (("--tls-cert", cert), ("--tls-key", key)):
            if content is not None:
                flags += [flag, self.folder() / f"my {flag[-4:]}.pem"]
                flags[-1].write_bytes(content)
        return flags

    def converted(self, key, *arguments):
        return certificates.openssl("pkey", "-in", self.flags_for(None, key)[1], *arguments)

    def test_pem_as_people_save_it(self):
        cert, intermediate, key = certificates.parts()
        chain = cert + intermediate
        rsa_cert, _, rsa_key = certificates.parts(("-newkey", "rsa:2048"))
        notes = b"Bag Attributes\n    friendlyName: mine\n\n"
        parameters = certificates.openssl("ecparam", "-name", "prime256v1")
        for name, files in {
            "combined": (chain + key, None),
            "key first": (key + chain, None),
            "key between": (cert + key + intermediate, None),
            "combined, named twice": (chain + key, chain + key),
            "Windows": [b"\xef\xbb\xbf" + each.replace(b"\n", b"\r\n") for each in (chain, key)],
            "no last line end": (chain.strip(), key.strip()),
            "spaces after lines": [each.replace(b"\n", b" \n") for each in (chain, key)],
            "notes": (notes + cert + notes + intermediate + b"\n\n", notes + key),
            "indented intermediate": (cert + indented(intermediate), key),
            "all indented": (indented(chain + key), None),
            "old EC": (chain, parameters + self.converted(key, "-traditional")),
            "old RSA": (rsa_cert + intermediate, self.converted(rsa_key, "-traditional")),
        }.items():
            with self.subTest(name):
                self.assertEqual(self.start(*self.flags_for(*files)).get("/echo").status, 200)

    def test_an_expired_certificate_is_named(self):
        cert, intermediate, key = certificates.parts()
        self.assertNotIn("certificate", self.logged_for(cert + intermediate, key))
        expired = certificates.expired()
        for chain in (expired, cert + expired):
            log = self.logged_for(chain, key)
            self.assertIn("the certificate /CN=old expired on 2001-02-03 04:05:06 UTC", log)

    def logged_for(self, chain, key):
        server = self.start(*self.flags_for(chain, key))
        server.process.terminate()
        self.assertEqual(server.exit_status(), 0)
        return server.log()

    def test_a_bad_file_stops_the_start_and_is_named(self):
        cert, intermediate, key = certificates.parts()
        rsa_key = certificates.parts(("-newkey", "rsa:2048"))[2]
        other_key = certificates.issue("root")[1].read_bytes()
        secret = ("-aes128", "-passout", "pass:secret")
        for files, message in (
            ((cert, other_key), "key.pem has a key that does not belong"),
            ((cert, rsa_key), "key.pem has a key that does not belong"),
            ((intermediate + cert, key), "does not belong to the first certificate"),
            ((cert, self.converted(key, *secret)), "key.pem is encrypted"),
            ((cert, self.converted(key, *secret, "-traditional")), "key.pem is encrypted"),
            ((cert, None), "cert.pem has no private key"),
            ((cert, self.converted(key, "-outform", "DER")), "key.pem has no private key in PEM"),
            ((key, cert), "cert.pem has no usable certificate"),
            ((b"", key), "cert.pem has no usable certificate"),
            ((cert + intermediate[:200], key), "cert.pem has no usable certificate"),
            ((None, key), "--tls-key needs --tls-cert"),
        ):
            with self.subTest(message):
                result = run(BINARY, "--listen", "0", "--admin", "off", *self.flags_for(*files))
                self.assertIn(result.returncode, (1, 2))
                self.assertIn(message, result.stderr.decode())
        missing = run(BINARY, "--listen", "0", "--admin", "off", "--tls-cert", "/no/such.pem")
        self.assertIn(b"cannot read /no/such.pem: No such file", missing.stderr)


class Secure(Case):
    def start(self, *flags):
        return super().start(*certificates.flags(), *flags)

    def curl(self, *arguments, data=None):
        result = run("curl", "-sS", "--cacert", certificates.root(), *arguments, input=data)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def test_curl_gets_its_upload_back_in_each_version(self):
        url = self.start().url("/echo")
        data = random.Random(1).randbytes(3 << 20)
        for version in (("--tlsv1.3",), ("--tls-max", "1.2"), ("--http1.0",), ("--no-alpn",)):
            self.assertTrue(self.curl(*version, "--data-binary", "@-", url, data=data) == data)

    def test_the_url_a_range_and_a_computation(self):
        root = self.folder()
        content = random.Random(2).randbytes(300_000)
        (root / "a").write_bytes(content)
        server = self.start("--root", root)
        self.assertEqual(json.loads(server.get("/get").body)["url"], "https://test/get")
        self.assertTrue(self.curl("-r", "7-200006", server.url("/files/a")) == content[7:200_007])
        self.assertIn("checksum", json.loads(server.get("/cpu?ms=1").body))

    def test_a_half_close_is_answered_and_a_close_stops_the_work(self):
        server = self.start()
        client = server.connect().ask("/delay/100ms")
        socket.socket.shutdown(client.socket, socket.SHUT_WR)  # beneath TLS
        self.assertEqual(client.reply().status, 200)

        hog = server.connect()
        self.assertEqual(hog.ask("/echo").reply().status, 200)  # unread tickets would cause a reset
        hog.ask("/cpu?ms=600000")
        server.await_cpu(0.05)
        hog.close()
        wait_until(lambda: server.metric("gort_http_open_connections") == 0, "the work to stop")

    def test_a_session_is_resumed(self):
        server = self.start()
        first = server.connect()
        first.ask("/echo").reply()
        with certificates.client_context().wrap_socket(
            Client(server.port).socket, server_hostname="localhost", session=first.socket.session
        ) as second:
            self.assertTrue(second.session_reused)

    def test_each_failed_handshake_is_logged_with_its_cause(self):
        server = self.start("--header-timeout", "1h")
        Client(server.port).close()  # a probe of the port is no failure
        self.assertEqual(run("curl", server.url("/")).returncode, 60)
        server.await_log(r"handshake with 127.0.0.1:\d+ failed: .*unknown ca")

        address = f"127.0.0.1:{server.port}"
        for arguments, cause in (
            (("-alpn", "h3"), "no application protocol"),
            (("-tls1_1", "-cipher", "ALL:@SECLEVEL=0"), "unsupported protocol"),
        ):
            self.assertEqual(run("openssl", "s_client", "-connect", address, *arguments,
                                 input=b"").returncode, 1)
            server.await_log(cause)

        self.assertEqual(self.curl("-w", "%{http_code}", f"http://{address}/"),
                         b"this is not TLS, but the port speaks HTTPS\n400")
        with Client(server.port).socket as typed:
            typed.sendall(b"x")
            self.assertTrue(typed.makefile("rb").read().startswith(b"HTTP/1.1 400"))
        wait_until(lambda: server.log().count("not TLS") == 2, "both lines")
        self.assertEqual(server.log().count("handshake with"), 3)

    def test_a_stalled_handshake_times_out(self):
        server = self.start("--header-timeout", "500ms")
        with Client(server.port).socket as stalled:
            stalled.sendall(b"\x16\x03")
            self.assertEqual(stalled.recv(1), b"")
        server.await_log("handshake with .* timed out")

    def test_a_crowd_of_handshakes_needs_few_threads(self):
        count = 200
        server = self.start("--procs", 1, "--header-timeout", "1h")
        server.get("/echo")
        clients = [Client(server.port) for _ in range(count)]
        for client in clients:
            client.socket.setblocking(False)
            client.socket = certificates.client_context().wrap_socket(
                client.socket, server_hostname="localhost", do_handshake_on_connect=False)
            self.addCleanup(client.close)
        server.process.send_signal(signal.SIGSTOP)
        wait_until(lambda: "(stopped)" in server.proc("status").read_text(), "the stop")
        for client in clients:  # the server wakes to all the hellos at once
            self.assertRaises(ssl.SSLWantReadError, client.socket.do_handshake)
        server.process.send_signal(signal.SIGCONT)
        for client in clients:
            client.socket.settimeout(PATIENCE)
            client.socket.do_handshake()
            self.assertLess(server.status("Threads"), 30)
            self.assertEqual(client.ask("/echo").reply().status, 200)

    def test_an_idle_connection_keeps_neither_of_its_16_kib_buffers(self):
        count = 300
        server = self.start("--procs", 1)
        server.get("/bytes/20000")
        before = server.status("RssAnon")
        for _ in range(count):
            client = server.connect().ask("/bytes/20000?" + "a" * 20_000)
            self.assertEqual(client.reply().status, 200)
        if "san.so" not in server.proc("maps").read_text():  # a sanitizer's own memory is larger
            self.assertLess((server.status("RssAnon") - before) / count, 36)
