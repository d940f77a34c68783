"""The system refuses memory or threads."""

import contextlib
import errno
import json

import traffic
from fault_case import FaultCase
from harness import BINARY, Client, run, wait_until
from resting import is_sanitized
from traffic import Refused, expect, get, post

OUT_OF_MEMORY = (500, 503, 1011)  # the last closes a WebSocket


class Memory(FaultCase):
    def attempt(self, server, exchange):
        """Whether it went well. If not, it was refused or cut, and no byte was wrong."""
        try:
            with traffic.Connection(server) as connection:
                exchange(connection, self.rng)
            return True
        except Refused as refusal:
            self.assertIn(refusal.status, OUT_OF_MEMORY, refusal)
        except traffic.CUT:
            pass
        return False

    def test_any_allocation_may_fail(self):
        shim = self.shim(("malloc", errno.ENOMEM))
        server = self.serve("--access-log", self.folder() / "access", prefix=shim.prefix)
        outcomes = set()
        for one_in in (1, 2, 3, 10, 30):
            with shim.failing(one_in=one_in):
                for exchange in traffic.EVERY_KIND * 10:
                    outcomes.add(self.attempt(server, exchange))
        self.assertEqual(outcomes, {False, True})
        self.assertNotIn("LOG ERROR", server.log())
        self.assert_serves(server)

    def test_any_allocation_for_the_schedulers_state_may_fail(self):
        shim = self.shim(("malloc", errno.ENOMEM))
        server = self.serve(prefix=shim.prefix)
        statuses = set()
        for one_in in (3, 10, 30, 100, 300, 3000):
            with shim.failing(one_in=one_in):
                before = shim.fired(("malloc", errno.ENOMEM))
                while shim.fired(("malloc", errno.ENOMEM)) < before + 10:
                    self.assertIsNone(server.process.poll())
                    with contextlib.suppress(*traffic.CUT):
                        reply = server.admin("/debug/sched")
                        statuses.add(reply.status)
                        if reply.status == 200:
                            self.assertIn("procs", json.loads(reply.body))
        self.assertEqual(statuses - set(OUT_OF_MEMORY), {200})

    def test_both_addresses_outlast_a_time_without_any_memory(self):
        shim = self.shim(("malloc", errno.ENOMEM), ("accept4", errno.ENOMEM))
        server = self.serve(prefix=shim.prefix)
        with shim.failing():
            waiting, admin = self.connect(server).send(post(b"patience")), Client(server.admin_port)
            self.addCleanup(admin.close)
            wait_until(lambda: shim.fired(("accept4", errno.ENOMEM)) > 10, "more tries")
        expect(waiting.body(), b"patience")
        self.assertEqual(server.admin("/healthz").status, 200)

    def test_it_stops_cleanly_without_any_memory(self):
        fault = ("malloc", errno.ENOMEM)
        shim = self.shim(fault)
        server = self.start("--schedtrace", "1ms", prefix=shim.prefix)
        server.await_log("SCHED")
        with shim.failing():
            wait_until(lambda: shim.fired(fault) > 3, "some periods")
            server.process.terminate()
            self.assertEqual(server.exit_status(), 0)

    def test_without_new_mappings_it_refuses_and_recovers(self):
        shim = self.shim(("mmap", errno.ENOMEM))
        server = self.serve(prefix=shim.prefix)
        with shim.failing():
            self.assertFalse(self.attempt(server, lambda c, _: c.send(post(bytes(1 << 20))).body()))
        self.assert_serves(server)
        with shim.failing():
            crowd = [self.connect(server) for _ in range(20)]  # more than the first stacks
            wait_until(lambda: any(client.answered() for client in crowd), "one to be dropped")
        for client in crowd:
            client.close()
        self.assert_serves(server)

    def test_a_crowd_of_forms_leaves_nothing_behind(self):
        server = self.serve()
        form = "&".join(f"k{n}=v" for n in range(10_000)).encode()
        request = (b"POST /post HTTP/1.1\r\nHost: h\r\nContent-Length: %d\r\n" % len(form) +
                   b"Content-Type: application/x-www-form-urlencoded\r\n\r\n" + form)
        crowd = [self.connect(server).send(request) for _ in range(300)]
        for client in crowd:
            self.assertEqual(len(json.loads(client.body())["form"]), 10_000)
            client.close()
        if not is_sanitized(server):
            self.assertLess(server.status("VmHWM"), 200 << 10)

    def test_without_threads_to_start_with_it_names_the_limits(self):
        shim = self.shim(("pthread_create", errno.EAGAIN))
        with shim.failing():
            result = run(*shim.prefix, BINARY, "--listen", "127.0.0.1:0", "--admin", "off")
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, b"^gort-echo: cannot start the thread .*pids.max")

    def test_without_new_threads_work_waits_for_the_old_ones(self):
        shim = self.shim(("pthread_create", errno.EAGAIN))
        server = self.serve(prefix=shim.prefix)
        with shim.failing():
            targets = ("/block?ms=10", "/block?ms=10&announce=0", "/cpu?ms=5&kind=alloc")
            crowd = [self.connect(server).send(get(target)) for target in targets * 20]
            self.assert_serves(server)
            for client in crowd:
                self.assertIn(b"wall_ms", client.body())
            server.await_log(r"out of threads at \d+, .*refuses another .*pids.max")
            admin = Client(server.admin_port)
            server.await_log("cannot take a connection: Resource temporarily unavailable")
            admin.close()
        self.assert_serves(server)
