"""Starting, resting and stopping."""

import contextlib
import fcntl
import re
import signal
import socket
import termios
import time

from harness import BINARY, ENVIRONMENT, Case, Client, run, wait_until


class Start(Case):
    def assert_fails_in_one_line(self, flags, *words, **variables):
        result = run(BINARY, "--listen", "127.0.0.1:0", *flags, env=ENVIRONMENT | variables)
        self.assertIn(result.returncode, (1, 2))
        lines = result.stderr.decode().splitlines()
        self.assertEqual(len(lines), 1, lines)
        for word in words:
            self.assertIn(word, lines[0])

    def test_bad_flags(self):
        self.assert_fails_in_one_line(["--nope"], "--nope")
        self.assert_fails_in_one_line(["--preempt", "a\nb"], "--preempt", "demand")
        self.assert_fails_in_one_line(["--listen", "127.0.0.1:99999"], "--listen", "99999")
        self.assert_fails_in_one_line(["--root", "/no/such"], "--root", "/no/such")
        self.assert_fails_in_one_line([], "GORT_MAX_BODY", "lots", GORT_MAX_BODY="lots")

    def test_a_taken_port(self):
        with socket.create_server(("127.0.0.1", 0)) as taken:
            address = f"127.0.0.1:{taken.getsockname()[1]}"
            for flag in ("--listen", "--admin"):
                self.assert_fails_in_one_line([flag, address], flag, address, "in use")

    def test_every_address_is_served_even_with_one_connection_allowed(self):
        server = self.start("--listen", "0", "--listen", "0", "--max-conns", 1)
        ports = set(re.findall(r"listening on \S+:(\d+)", server.log()))
        self.assertEqual(len(ports), 3)
        for port in [*ports] * 2:
            with contextlib.closing(Client(int(port))) as client:
                self.assertEqual(client.ask("/healthz").reply().body, b"ok\n")
        server.process.terminate()
        self.assertEqual(server.exit_status(), 0)

    def test_a_misspelt_variable_is_named(self):
        self.start(prefix=("env", "GORT_MAXBODY=1k")).await_log('warn.* ignoring "GORT_MAXBODY"')

    def test_help_and_version(self):
        for flag, expected in (("--help", b"Examples:"), ("--version", b"gort-echo ")):
            result = run(BINARY, flag)
            self.assertEqual(result.returncode, 0)
            self.assertIn(expected, result.stdout)

    def test_the_descriptor_limit_and_table_are_raised(self):
        server = self.start(prefix=("prlimit", "--nofile=100:1000"))
        self.assertRegex(server.proc("limits").read_text(), r"open files +1000 +1000")
        self.assertGreaterEqual(server.status("FDSize"), 1000)


class Rest(Case):
    def test_a_settled_server_makes_no_context_switches(self):
        server = self.start("--procs", 2)
        for target in ("/echo", "/cpu?ms=30", "/block?ms=30", "/cpu?ms=x"):
            server.get(target)
        server.sched()
        self.assertEqual(server.connect().ask("/echo").reply().status, 200)  # stays open

        def switches():
            counts = {}
            for task in server.proc("task").iterdir():
                try:
                    text = (task / "status").read_text()
                except (FileNotFoundError, ProcessLookupError):
                    text = ""  # a thread that is retiring
                counts[task.name] = re.findall(r"ctxt_switches:\s+(\d+)", text)
            return counts

        # Threads retire and stacks are trimmed first. Then nothing may move for a whole window.
        def stays_still():
            before = switches()
            end = time.monotonic() + 5
            while time.monotonic() < end:
                time.sleep(0.1)
                if switches() != before:
                    return False
            return True

        wait_until(stays_still, "the server to stop waking up")
        self.assertEqual(server.get("/echo").status, 200)


class Stop(Case):
    def test_a_signal_ends_an_idle_server(self):
        for number in (signal.SIGTERM, signal.SIGINT):
            server = self.start("--drain-timeout", "1h")
            idle = server.connect()
            self.assertEqual(idle.ask("/echo").reply().status, 200)
            server.process.send_signal(number)
            self.assertEqual(server.exit_status(), 0)
            self.assertEqual(idle.socket.recv(1), b"")
            self.assertIn(number.name, server.log())

    def test_a_request_in_flight_finishes(self):
        server = self.start("--drain-timeout", "1h")
        self.assertEqual(server.admin("/readyz").status, 200)
        idle = server.connect()
        idle.ask("/echo").reply()
        busy = server.connect()
        busy.socket.sendall(
            b"PUT /readyz HTTP/1.1\r\nHost: h\r\nExpect: 100-continue\r\nContent-Length: 1\r\n\r\n"
        )
        wait_until(busy.answered, "100 Continue")

        server.process.terminate()
        self.assertEqual(idle.socket.recv(1), b"")
        self.assertEqual(server.admin("/readyz").status, 503)
        self.assertIsNone(server.process.poll())
        busy.socket.sendall(b"x")
        reply = busy.reply()
        self.assertEqual((reply.status, reply.getheader("Connection")), (503, "close"))
        self.assertEqual(server.exit_status(), 0)

    def test_a_request_that_has_come_but_not_been_read_is_answered(self):
        server = self.start("--procs", 1, "--preempt", "off", "--handoff", "off",
                            "--drain-timeout", "1h")
        waiting, blocker = server.connect(), server.connect()
        waiting.ask("/echo").reply()
        blocker.ask("/block?ms=500")
        wait_until(lambda: server.sched()["states"]["blocked"] or blocker.answered(), "the block")
        waiting.ask("/healthz")
        # Acknowledged, and so in the server's socket.
        wait_until(lambda: not any(fcntl.ioctl(waiting.socket, termios.TIOCOUTQ, bytes(4))), "ACK")
        server.process.terminate()
        self.assertEqual(waiting.reply().body, b"ok\n")
        self.assertEqual(server.exit_status(), 0)

    def test_the_drain_timeout_ends_a_starved_server(self):
        server = self.start("--procs", 1, "--preempt", "off", "--drain-timeout", "100ms")
        server.start_hog()
        server.process.terminate()
        self.assertEqual(server.exit_status(), 1)
        self.assertIn("--drain-timeout", server.log())

    def test_a_second_signal_ends_a_starved_server(self):
        server = self.start("--procs", 1, "--preempt", "off", "--drain-timeout", "1h")
        server.start_hog("alloc")
        server.process.terminate()
        wait_until(lambda: server.admin("/readyz").status == 503, "the drain")
        server.process.send_signal(signal.SIGINT)
        self.assertEqual(server.exit_status(), 1)

    def test_a_repeated_sigterm_cuts_nothing(self):
        server = self.start("--drain-timeout", "1h")
        busy = server.connect()
        busy.socket.sendall(b"PUT /echo HTTP/1.1\r\nHost: h\r\nContent-Length: 2\r\n\r\nx")

        def taken():
            return re.search(r"ShdPnd:\s+0+\n", server.proc("status").read_text())

        wait_until(lambda: server.metric("gort_http_open_connections") == 1, "the connection")
        for _ in range(3):
            server.process.terminate()
            wait_until(taken, "the signal to be taken")
        busy.socket.sendall(b"y")
        self.assertEqual(busy.reply().body, b"xy")
        self.assertEqual(server.exit_status(), 0)

    def test_stray_signals_do_not_stop_it(self):
        server = self.start()
        for number in (signal.SIGPIPE, signal.SIGURG, signal.SIGSTOP, signal.SIGCONT):
            server.process.send_signal(number)
        self.assertEqual(server.get("/readyz").status, 200)
        server.process.terminate()
        self.assertEqual(server.exit_status(), 0)
