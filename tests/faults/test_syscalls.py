"""System calls that are interrupted, come up short, fail, or are missing."""

import errno
import itertools

import traffic
from fault_case import FaultCase
from harness import BINARY, run, wait_until
from shim import SHORT
from traffic import expect, get, noise, post

TRANSFERS = ("recvfrom", "sendto", "pread", "pwrite")
WAITS = ("accept4", "epoll_pwait", "epoll_pwait2", "ppoll")
MOST_ROUNDS = 2000


class Syscalls(FaultCase):
    def drive(self, server, shim, faults, one_in, may_end_in=()):
        """Runs every kind of exchange until each fault has happened a few times."""
        goals = {fault: shim.fired(fault) + 5 for fault in faults}
        failures = 0
        with shim.failing(*faults, one_in=one_in):
            for rounds in range(MOST_ROUNDS):
                if rounds >= 3 and all(shim.fired(fault) >= goal for fault, goal in goals.items()):
                    break
                try:
                    traffic.one_of_each(server, self.rng)
                except may_end_in:
                    failures += 1
        return failures

    def test_short_and_interrupted_calls_change_no_byte(self):
        for secure in (False, True):
            calls = TRANSFERS if secure else (*TRANSFERS, "sendmsg", "sendfile")
            faults = [*itertools.product(calls, (SHORT, errno.EINTR)),
                      *itertools.product(WAITS, (errno.EINTR,))]
            shim = self.shim(*faults)
            self.drive(self.serve(secure=secure, prefix=shim.prefix), shim, faults, one_in=3)

    def test_the_log_survives_short_and_interrupted_writes(self):
        shim = self.shim(*itertools.product(("write_stderr",), (SHORT, errno.EINTR, errno.EAGAIN)))
        server = self.serve(prefix=shim.prefix)
        with shim.failing(one_in=2):
            for count in range(1, 11):
                self.connect(server).send(b"GET / HTTP/1.1\r\n\r\n").body(400)
                server.await_log(rf"(\S+Z info refused \S+ with 400: the Host .*ing\n){{{count}}}")

    def test_accept_passes_over_connections_that_have_failed(self):
        errors = (errno.ECONNABORTED, errno.EPROTO, errno.ENETDOWN, errno.EHOSTUNREACH)
        shim = self.shim(*(("accept4", error) for error in errors))
        server = self.serve(prefix=shim.prefix)
        with shim.failing(one_in=4):
            for _ in range(50):
                traffic.pipeline(self.connect(server), self.rng)
        self.assertNotIn("error", server.log())

    def test_accept_pauses_while_the_system_refuses(self):
        for error in (errno.ENOMEM, errno.ENFILE, errno.EPERM):
            shim = self.shim(("accept4", error))
            server = self.serve(prefix=shim.prefix)
            first = self.connect(server)
            traffic.echo(first, self.rng)
            with shim.failing():
                waiting = self.connect(server).send(post(b"patience"))
                server.await_log("cannot take a connection: .*; will try again")
                traffic.echo(first, self.rng)
                if error == errno.ENOMEM:
                    self.assert_no_spin(server)
                self.assertFalse(waiting.answered())
            expect(waiting.body(), b"patience")

    def test_a_transfer_that_fails_ends_only_its_connection(self):
        for secure, faults in (
            (False, [("recvfrom", errno.ENOMEM), ("sendto", errno.ENOBUFS),
                     ("sendmsg", errno.ENOMEM), ("sendfile", errno.EIO)]),
            (True, [("recvfrom", errno.ENOMEM), ("sendto", errno.ENOBUFS)]),
        ):
            shim = self.shim(*faults)
            server = self.serve(secure=secure, prefix=shim.prefix)
            for fault in faults:
                self.assertGreater(self.drive(server, shim, [fault], 4, traffic.CUT), 0)
            self.assert_serves(server)

    def test_a_socket_that_epoll_refuses_is_closed_and_logged(self):
        shim = self.shim(("epoll_ctl", errno.ENOSPC))
        server = self.serve(prefix=shim.prefix)
        first = self.connect(server)
        expect(first.send(post(b"watched", "/echo?delay=1ms")).body(), b"watched")
        with shim.failing():
            self.assertRaises(traffic.CUT, self.connect(server).body)
            server.await_log("dropped a connection: .*max_user_watches")
            traffic.pipeline(first, self.rng)
        self.assert_serves(server)

    def test_it_does_without_what_old_kernels_and_seccomp_withhold(self):
        calls = ("epoll_pwait2", "guard_install", "sched_setattr", "sendfile")
        for error in (errno.ENOSYS, errno.EPERM, errno.EINVAL):
            shim = self.shim(*((call, error) for call in calls))
            with shim.failing():
                server = self.serve("--procs", 1, prefix=shim.prefix)
                idle = self.connect(server)  # its timeout is the netpoller's to wait for
                wait_until(lambda: shim.fired(("epoll_pwait2", error)), "a timed wait")
                traffic.delayed(idle, self.rng)
                hog = server.start_hog()
                self.assert_serves(server)
                large = self.connect(server).send(get("/files/large")).body()
                expect(large, noise(traffic.FILE_SIZES["large"]))
                self.assertFalse(hog.answered())
                hog.close()

    def test_without_openat2_only_root_is_refused(self):
        for error in (errno.ENOSYS, errno.EPERM):
            shim = self.shim(("openat2", error))
            with shim.failing():
                result = run(*shim.prefix, BINARY, "--listen", "127.0.0.1:0", "--admin", "off",
                             "--root", self.folder())
                self.assertEqual(result.returncode, 1)
                self.assertIn(b"--root needs openat2: Linux 5.6", result.stderr)
                server = self.start(prefix=shim.prefix)
                traffic.echo(self.connect(server), self.rng)
