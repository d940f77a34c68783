"""--drain-delay and --drain-timeout, and what a stop says of the connections that it cuts."""

import signal
import socket
import time

from harness import FOREVER, Case, wait_until


class Delay(Case):
    def test_it_is_not_ready_but_serves_until_the_delay_is_over(self):
        server = self.start("--drain-delay", "1h", "--drain-timeout", "0")
        old = server.connect()
        self.assertIsNone(old.ask("/echo").reply().getheader("Connection"))
        server.process.terminate()
        wait_until(lambda: server.get("/readyz").status == 503, "the drain")
        for client in (old, server.connect()):
            reply = client.ask("/healthz").reply()
            self.assertEqual((reply.status, reply.getheader("Connection")), (200, "close"))

        server.start_hog()
        server.process.send_signal(signal.SIGINT)
        self.assertEqual(server.exit_status(), 1)

    def test_it_exits_by_itself_afterwards(self):
        server = self.start("--drain-delay", "50ms", "--drain-timeout", "1h")
        server.connect().ask("/echo").reply()
        server.process.terminate()
        self.assertEqual(server.exit_status(), 0)

    def test_the_port_then_closes_while_a_handler_goes_on(self):
        server = self.start("--drain-delay", "50ms", "--drain-timeout", "1h")
        idle = server.connect()
        idle.ask("/echo").reply()
        hog = server.start_hog()
        server.process.terminate()
        self.assertEqual(idle.socket.recv(1), b"")

        def refused():
            try:
                server.connect().close()
            except (ConnectionRefusedError, ConnectionResetError):
                return True
            return False

        wait_until(refused, "the port to close")
        server.await_cpu(0.05)
        hog.reset()
        self.assertEqual(server.exit_status(), 0)

    def test_the_timeout_follows_it_and_cuts_a_blocked_thread(self):
        server = self.start("--drain-delay", "200ms", "--drain-timeout", "200ms")
        blocked = server.connect()
        blocked.ask("/echo").reply()  # the start, which blocks too, is over
        blocked.ask(f"/block?ms={FOREVER}")
        wait_until(lambda: server.sched()["states"]["blocked"] == 1, "the handler")
        signalled = time.monotonic()
        server.process.terminate()
        self.assertEqual(server.exit_status(), 1)
        self.assertGreaterEqual(time.monotonic() - signalled, 0.4)
        self.assertIn("--drain-timeout is over: exiting; connections cut: 1", server.log())
        self.assertEqual(blocked.socket.recv(1), b"")


class Cuts(Case):
    def start(self, *flags):
        self.access = self.folder() / "access"
        return super().start("--access-log", self.access, *flags)

    def assert_cut(self, server, *requests):
        server.process.terminate()
        self.assertEqual(server.exit_status(), 1)
        self.assertIn(f"connections cut: {len(requests)}", server.log())
        lines = [line for line in self.access.read_text().splitlines() if line.endswith(" cut")]
        self.assertCountEqual([line.split('"')[1] for line in lines], requests)

    def test_a_starved_server_logs_what_runs_and_what_waits(self):
        server = self.start("--procs", 1, "--preempt", "off", "--drain-timeout", "50ms")
        idle, unread = server.connect(), server.connect()
        for client in (idle, unread):
            client.ask("/echo").reply()
            client.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        server.start_hog()
        unread.ask("/echo")
        server.connect().ask("/echo")  # in the listen queue
        self.assert_cut(server, f"GET /cpu?ms={FOREVER}&kind=loop -", "- - -", "- - -")

    def test_a_reply_that_is_never_taken_from_the_kernel(self):
        for flags in (("--drain-timeout", "50ms"), ("--io-timeout", "1s", "--drain-timeout", "1h")):
            with self.subTest(flags):
                server = self.start(*flags)
                server.connect().ask("/bytes/512k")
                wait_until(self.access.read_text, "the reply's own line")
                self.assert_cut(server, "GET /bytes/512k -")
