"""The process runs out of descriptors."""

import contextlib
import resource
import signal
import subprocess

import traffic
from fault_case import FaultCase
from harness import BINARY, ENVIRONMENT, Client, wait_until
from traffic import Refused, expect, get, post

NEED_NO_DESCRIPTOR = (traffic.echo, traffic.chunked, traffic.pipeline, traffic.delayed,
                      traffic.hog, traffic.block)


@contextlib.contextmanager
def no_descriptors(server):
    """Not even one that the server closes meanwhile."""
    usual = resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (3, usual[1]))
    try:
        yield
    finally:
        resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, usual)


class Descriptors(FaultCase):
    def test_a_crowd_queues_while_open_connections_go_on(self):
        server = self.serve("--max-conns", 1000, prefix=("prlimit", "--nofile=40"))
        first = self.connect(server)
        crowd = [self.connect(server).send(post(b"%d" % number)) for number in range(200)]
        server.await_log("cannot take a connection: Too many open files")
        self.assert_no_spin(server)
        for exchange in NEED_NO_DESCRIPTOR:
            exchange(first, self.rng)
        self.assertFalse(crowd[-1].answered())
        for number, client in enumerate(crowd):
            expect(client.body(), b"%d" % number)
            client.close()
        self.assert_serves(server)
        self.assertLess(server.log().count("Too many open files"), 10)

    def test_files_get_503_and_both_addresses_resume(self):
        for secure in (False, True):
            server = self.serve(secure=secure)
            first = self.connect(server)
            traffic.echo(first, self.rng)
            admin = Client(server.admin_port)
            self.addCleanup(admin.close)
            self.assertEqual(admin.ask("/healthz").reply().status, 200)
            with no_descriptors(server):
                waiting = [Client(port) for port in (server.port, server.admin_port)]
                server.await_log("(?s)(Too many open files.*){2}")
                for target in ("/files/small", "/disk"):
                    with self.assertRaises(Refused) as caught:
                        first.send(get(target)).body()
                    self.assertEqual(caught.exception.status, 503)
                    self.assertIn(b"Too many open files", caught.exception.body)
                for exchange in NEED_NO_DESCRIPTOR:
                    exchange(first, self.rng)
                self.assertEqual(admin.ask("/metrics").reply().status, 200)
            self.assertEqual(waiting[1].ask("/healthz").reply().status, 200)
            for client in waiting:
                client.close()
            self.assert_serves(server)

    def test_a_blocked_thread_loses_its_p_though_proc_cannot_be_opened(self):
        server = self.serve("--procs", 1)
        blocked, other = self.connect(server), self.connect(server)
        wait_until(lambda: server.metric("gort_http_open_connections") == 2, "both")
        handoffs = server.metric("gort_handoffs_total")
        with no_descriptors(server):
            blocked.send(get("/block?ms=1000&announce=0"))
            while not blocked.answered():
                traffic.delayed(other, self.rng)
        blocked.body()
        self.assertGreater(server.metric("gort_handoffs_total"), handoffs)

    def test_sysmon_keeps_no_descriptor_for_a_hog_that_it_leaves_alone(self):
        server = self.serve("--procs", 1)
        other = self.connect(server)
        server.start_hog("hash")
        traffic.pipeline(other, self.rng)  # sysmon has read the hog's state from /proc for this
        self.assertGreater(server.metric("gort_preemptions_total"), 0)
        wait_until(lambda: len(list(server.proc("fd").iterdir()))
                   == server.rest.before.descriptors + 2, "only the two sockets to be left")

    def test_with_too_few_to_start_it_says_so(self):
        for limit in range(4, 20):
            command = ("prlimit", f"--nofile={limit}", BINARY, "--listen", "127.0.0.1:0",
                       "--admin", "127.0.0.1:0", "--root", self.folder())
            with subprocess.Popen(command, stderr=subprocess.PIPE, env=ENVIRONMENT) as process:
                line = process.stderr.readline()
                if b"listening on" in line:
                    process.send_signal(signal.SIGTERM)
                    break
                self.assertRegex(line, b"^gort-echo: .*: Too many open files")
            self.assertEqual(process.returncode, 1)
        self.assertEqual(process.returncode, 0)
        self.assertGreater(limit, 4)
