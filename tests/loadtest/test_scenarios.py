"""That the scenarios work and count rightly, not how fast anything is."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from scenarios import hog_work
from scenarios.callers import Call
from scenarios.machine import Cores
from scenarios.table import Column, Row, Table, duration_us, whole

BIN = Path(os.environ["BIN_DIR"])


class Arithmetic(unittest.TestCase):
    def test_cores_are_shared_only_when_too_few_or_asked(self):
        self.assertEqual(Cores.divide([2, 3, 6], 2, pin=True), Cores([2, 3], [6]))
        self.assertFalse(Cores.divide([0, 1], 2, pin=True).apart)
        self.assertFalse(Cores.divide([0, 1], 1, pin=False).apart)

    def test_hogs_in_turn_work_as_much_as_hogs_together_but_less_evenly(self):
        body = b'{"cpu_ms": 1000}'
        together = [Call(0, 10, 12, body), Call(1, 10, 12, body)]
        in_turn = [Call(0, 10, 11, body), Call(1, 10, 12, body)]
        self.assertEqual([hog_work.throughput(c, 1000) for c in (together, in_turn)], [1, 1])
        self.assertEqual([hog_work.evenness(c, 1000) for c in (together, in_turn)], [1, 0.5])

    def test_a_table_shows_medians_but_hides_no_fault(self):
        row = Row("gort", "idle", [{"us": 900, "lost": 0}, {"us": 1500, "lost": 0},
                                   {"us": 1200, "lost": 7}])
        columns = (Column("us", "p99", duration_us), Column("lost", "lost", whole, sum),
                   Column("absent", "absent", whole))
        self.assertEqual(row.spread("us"), 0.5)
        self.assertIn("case  server      p99  lost\nidle  gort    1.20 ms     7\n",
                      Table("title", columns, [row], "legend").render())


class Harness(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        for program in ("gort-echo", "gort-load", "floor-peer"):
            (self.folder / program).symlink_to(BIN / program)

    def run_harness(self, *arguments, status=0):
        output = self.folder / "report.json"
        run = subprocess.run(
            [sys.executable, "-B", "-m", "scenarios", "--bin", self.folder, "--output", output,
             "--scratch", self.folder, "--no-pin", "--duration", "1", "--repeats", "1",
             "--rate", "50", "--timeout", "60", "--drain", "60", "--connections", "2", *arguments],
            capture_output=True, text=True)
        self.text = run.stdout + run.stderr
        self.assertEqual(run.returncode, status, self.text)
        return json.loads(output.read_text()) if output.exists() else None

    def rows(self, scenario, *arguments):
        report = self.run_harness(scenario, *arguments)
        return {(row["case"], row["server"]): row for row in report["scenarios"][scenario]["rows"]}

    def test_echo_measures_who_is_there_and_names_who_is_not(self):
        rows = self.rows("echo")
        self.assertEqual([server for _, server in rows], ["gort", "floor"])
        for row in rows.values():
            self.assertGreater(row["cpu_us"], 0)
            self.assertEqual(row["errors"], 0)
        self.assertIn("skipped go", self.text)
        self.assertIn("skipped nginx", self.text)

    def test_hogs(self):
        rows = self.rows("hogs", "--hogs", "2", "--job-ms", "5", "--preempt", "demand")
        row = rows["2 x loop 5 ms", "gort --preempt demand"]
        self.assertEqual(row["rounds"][0]["answered"], 50)
        for key in ("p99_us", "over_idle", "hog_share", "hog_evenness", "peak_threads"):
            self.assertGreater(row[key], 0, key)

    def test_flood(self):
        (row,) = self.rows("flood", "--hogs", "1", "--job-ms", "5", "--preempt", "demand").values()
        self.assertGreater(row["flood_share"], 0)
        self.assertGreater(row["hog_share"], 0)

    def test_blocking(self):
        rows = self.rows("blocking")
        self.assertEqual(len(rows), 5)
        self.assertGreater(rows["/block?ms=50", "gort"]["handoffs"], 0)
        self.assertEqual(rows["/block?ms=50", "gort --handoff off"]["handoffs"], 0)
        self.assertGreater(rows["/block?ms=50&announce=0", "gort"]["calls_per_s"], 0)

    def test_a_server_that_will_not_start_is_quoted_and_the_rest_go_on(self):
        report = self.run_harness("echo", "--gort-flags=--no-such-flag", status=1)
        (failure,) = report["failures"]
        self.assertRegex(failure, "(?s)the server ended with status .*--no-such-flag")
        self.assertGreater(report["scenarios"]["echo"]["rows"][1]["cpu_us"], 0)

    def test_a_bad_option_is_named(self):
        self.assertIsNone(self.run_harness("hogs", "--kinds", "loop,lop", status=2))
        self.assertIn("'lop' is not one of", self.text)
