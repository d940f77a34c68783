"""--access-log on the real binary."""

import json
import os
import re
import threading

from harness import BINARY, Case, run, wait_until


class AccessLog(Case):
    def test_it_is_off_unless_asked_for(self):
        for flags, lines in (((), 0), (("--access-log",), 1)):
            output = self.folder() / "output"
            server = self.start(*flags, prefix=("sh", "-c", 'exec "$@" >"$0"', output))
            server.get("/echo?mine")
            server.admin("/healthz")
            server.process.terminate()
            self.assertEqual(server.exit_status(), 0)
            self.assertEqual(len(output.read_text().splitlines()), lines)
            self.assertNotIn("mine", server.log())

    def test_json_lines_are_appended_for_replies_and_refusals(self):
        file = self.folder() / "access.log"
        file.write_text('{"status": 0}\n')
        server = self.start("--access-log", file, "--log-format", "json")
        run("curl", "-d", "abc", "-A", 'say "é"', server.url("/echo?a=%0A"))
        wait_until(lambda: file.read_text().count("\n") == 2, "the first line")
        run("curl", "-H", "Host:", server.url("/b"))
        wait_until(lambda: file.read_text().count("\n") == 3, "the second line")
        _, served, refused = map(json.loads, file.read_text().splitlines())
        expected = {"client": "127.0.0.1", "method": "POST", "target": "/echo?a=%0A", "status": 200,
                    "user_agent": 'say "é"', "bytes_in": 3, "bytes_out": 3, "cut": False}
        self.assertEqual({name: served[name] for name in expected}, expected)
        self.assertEqual((refused["target"], refused["status"]), ("/b", 400))

    def test_a_stalled_reader_stalls_nothing_and_every_line_is_accounted_for(self):
        count = 1500  # 12 MB of lines
        fifo = self.folder() / "fifo"
        os.mkfifo(fifo)
        self.assertIn(b"has no reader", run(BINARY, "--access-log", fifo).stderr)
        with open(os.open(fifo, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
            server = self.start("--access-log", fifo, "--procs", 1)
            client = server.connect()
            for _ in range(count):
                self.assertEqual(client.ask("/echo?" + "a" * 8000).reply().status, 200)
            dropped = server.metric("gort_log_dropped_lines_total")
            self.assertGreater(dropped, 0)

            os.set_blocking(reader.fileno(), True)
            lines = []
            reading = threading.Thread(target=lines.extend, args=(reader,))
            reading.start()
            try:
                wait_until(lambda: len(lines) + dropped == count, "the lines that were kept")
            finally:
                server.process.terminate()
                reading.join()
        self.assertEqual(len(lines) + dropped, count)
        whole = re.compile(rb'127.0.0.1 - - \[.*a HTTP/1.1" 200 0 ')
        self.assertTrue(all(map(whole.match, lines)))
        self.assertIn(f"dropped {dropped} lines of the access log", server.log())
