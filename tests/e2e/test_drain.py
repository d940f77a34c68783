"""--drain-delay, and how it goes with --drain-timeout."""

import signal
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
