"""--drain-delay."""

import signal

from harness import Case, wait_until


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
