"""The machine lets the server down: its disk, its log's reader, or a SIGSTOP."""

import contextlib
import errno
import os
import signal
import time
from pathlib import Path

import traffic
from fault_case import FaultCase
from harness import FOREVER, Server, run, wait_until
from traffic import BINARY, FIN, Refused, expect, frame, get, noise, post


class MuteServer(Server):
    """Has no log to read its ports from."""

    def _await_ports(self):
        def listening():
            rows = [line.split() for line in self.proc("net/tcp").read_text().splitlines()]
            ports = {f"socket:[{row[9]}]": int(row[1][-4:], 16) for row in rows if row[3] == "0A"}
            with contextlib.suppress(FileNotFoundError):
                files = [os.readlink(file) for file in self.proc("fd").iterdir()]
                found = [ports[file] for file in files if file in ports]
                return len(found) == 2 and found

        return wait_until(listening, "both ports")


@contextlib.contextmanager
def stopped(server):
    def all_stopped():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            tasks = server.proc("task").iterdir()
            return all(") T " in (task / "stat").read_text() for task in tasks)

    server.process.send_signal(signal.SIGSTOP)
    try:
        wait_until(all_stopped, "every thread to stop")
        yield
    finally:
        server.process.send_signal(signal.SIGCONT)


class Host(FaultCase):
    def assert_disk_refused(self, server, status, cause):
        with traffic.Connection(server) as client:
            with self.assertRaises(Refused) as caught:
                client.send(get("/disk?kb=2048")).body()
            self.assertEqual(caught.exception.status, status)
            self.assertRegex(caught.exception.body.decode(), f"--scratch directory: {cause}")
            traffic.echo(client, self.rng)

    def serve_on_tmpfs(self, options):
        scratch = self.folder()
        prefix = ("unshare", "-Urm", "sh", "-c",
                  f'mount -t tmpfs -o {options} scratch "$0" && exec "$@"', scratch)
        if run(*prefix, "true").returncode != 0:
            self.skipTest("needs a mount namespace")
        server = self.serve("--scratch", scratch, prefix=prefix)
        return server, Path(f"{server.proc('root')}{scratch}")

    def test_a_full_scratch_disk(self):
        server, scratch = self.serve_on_tmpfs("size=1m")
        self.assert_disk_refused(server, 507, "No space left")
        (scratch / "filler").write_bytes(bytes(1 << 20))  # so the server has left nothing there
        self.assert_disk_refused(server, 507, "No space left")
        (scratch / "filler").unlink()
        self.assert_serves(server)

    def test_half_of_the_scratch_disk_is_left_free(self):
        server, _ = self.serve_on_tmpfs("size=3m")
        self.assert_disk_refused(server, 507, "No space left; .* half of the 3072 KiB")
        for _ in range(3):
            self.assertEqual(server.get("/disk?kb=1536").status, 200)

    def test_a_read_only_scratch_disk(self):
        self.assert_disk_refused(self.serve_on_tmpfs("ro")[0], 500, "Read-only file system")

    def test_a_limit_on_file_size(self):
        server = self.serve(prefix=("prlimit", f"--fsize={1 << 20}"))
        self.assert_disk_refused(server, 507, "File too large")
        self.assert_serves(server)

    def test_a_scratch_disk_that_breaks_or_goes(self):
        faults = {("pwrite", errno.EDQUOT): 507, ("pwrite", errno.EIO): 500,
                  ("fdatasync", errno.ENOSPC): 507, ("pread", errno.EIO): 500}
        shim, scratch = self.shim(*faults), self.folder()
        server = self.serve("--scratch", scratch, prefix=shim.prefix)
        for fault, status in faults.items():
            with shim.failing(fault):
                self.assert_disk_refused(server, status, os.strerror(fault[1]))
        scratch.rmdir()
        self.assert_disk_refused(server, 500, "No such file")
        scratch.mkdir()
        self.assert_serves(server)

    def provoke_log_lines(self, server, count):
        for _ in range(count):
            with traffic.Connection(server) as client:
                self.assertIn(b"Host", client.send(b"GET / HTTP/1.1\r\n\r\n").body(400))

    def test_standard_descriptors_that_are_closed_receive_no_socket(self):
        prefix = ("sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh")
        server = self.serve("--access-log", "-", prefix=prefix, kind=MuteServer)
        self.provoke_log_lines(server, 3)
        self.assert_serves(server)
        self.assertEqual([os.readlink(server.proc(f"fd/{n}")) for n in range(3)], ["/dev/null"] * 3)

    def test_a_log_that_nobody_takes_is_dropped(self):
        pipe = self.folder() / "pipe"
        os.mkfifo(pipe)
        for path in (pipe, "/dev/full"):
            reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
            server = self.serve(prefix=("sh", "-c", 'exec "$@" 2>"$0"', path), kind=MuteServer)
            os.close(reader)
            self.provoke_log_lines(server, 3)
            wait_until(lambda: server.metric("gort_log_dropped_lines_total") >= 3, "the count")
            self.assert_serves(server)

    def test_work_of_every_kind_goes_on_across_stops(self):
        server = self.serve()
        hogs = [self.connect(server).send(get(f"/cpu?ms={FOREVER}&kind={kind}"))
                for kind in ("loop", "calls", "hash", "alloc")]
        talker = self.connect(server).upgrade()
        for _ in range(10):
            body = traffic.payload(self.rng, 30_000)
            upload = post(body)
            delayed, blocked, download, uploader = (
                self.connect(server).send(request) for request in (
                    post(body, "/echo?delay=10ms"), get("/block?ms=10"), get("/files/large"),
                    upload[:len(upload) // 2]))
            with stopped(server):
                uploader.send(upload[len(upload) // 2:])
                talker.send(frame(FIN | BINARY, body))
                newcomer = self.connect(server).send(upload)
                self.assertFalse(newcomer.answered())
            for reply in (delayed.body, uploader.body, talker.message, newcomer.body):
                expect(reply(), body)
            expect(download.body(), noise(traffic.FILE_SIZES["large"]))
            self.assertIn(b'"ms":10', blocked.body())
        self.assertFalse(any(hog.answered() for hog in hogs))
        self.assertEqual(server.get("/readyz").status, 200)

    def test_what_came_in_time_during_a_stop_is_not_timed_out(self):
        server = self.serve("--idle-timeout", "1s", "--io-timeout", "1s")
        began = time.monotonic()
        idle, uploader, silent = (self.connect(server) for _ in range(3))
        for client in (idle, silent):
            expect(client.send(post(b"first")).body(), b"first")
        expect(uploader.send(post(b"first") + post(b"second")[:-3]).body(), b"first")
        with stopped(server):
            if time.monotonic() - began >= 1:
                self.skipTest("the timeouts ran out before the stop")
            idle.send(post(b"second"))
            uploader.send(b"ond")
            time.sleep(1.1)
        for client in (idle, uploader):
            expect(client.body(), b"second")
        self.assertRaises(EOFError, silent.body)
