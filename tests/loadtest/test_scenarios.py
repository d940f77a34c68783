"""A short pass of every scenario: that it works and counts rightly, not how fast anything is."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from scenarios import servers, settings, wrk
from scenarios.bench import Bench
from scenarios.machine import Cores, MeasurementError

BIN = Path(os.environ["BIN_DIR"])
COSTS = ("echo", "pipeline", "bodies", "connect", "crowd", "files")
SHORT = ("--no-pin --duration 0.3 --repeats 1 --rate 100 --timeout 60 --drain 60 --connections 2 "
         "--body-sizes 64k --file-sizes 4k --crowds 2,50 --idle 200 --settle 0 --job-ms 5 "
         "--block-ms 10 --opened 4").split()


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
             "--scratch", self.folder, *SHORT, *arguments], capture_output=True, text=True)
        self.text = run.stdout + run.stderr
        self.assertEqual(run.returncode, status, self.text)
        return json.loads(output.read_text()) if output.exists() else None

    def rows(self, scenario, *arguments):
        report = self.run_harness(scenario, *arguments)
        return {(row["case"], row["server"]): row for row in report["scenarios"][scenario]["rows"]}

    def check_costs(self, family, *arguments):
        report = self.run_harness(*COSTS, "--servers", family, "--duration", "0.2", *arguments)
        for table in report["scenarios"].values():
            for row in table["rows"]:
                self.assertGreater(row["cpu_us"], 0, table["title"])
                self.assertEqual(row["errors"], 0, table["title"])
        return set(report["scenarios"])


class Peers(Harness):
    def test_floor(self):
        self.assertEqual(self.check_costs("floor"), {"echo", "pipeline", "connect", "crowd"})

    def check_file_server(self, family):
        if not (BIN / f"{family}-peer").exists():
            self.skipTest(f"loadtest/run.sh has not fetched {family}")
        report = self.run_harness("echo", "files", "memory", "--servers", family, "--bin", BIN)
        rows = {name: table["rows"][0] for name, table in report["scenarios"].items()}
        self.assertGreater(min(rows["echo"]["cpu_us"], rows["files"]["cpu_us"]), 0)
        self.assertGreater(rows["memory"]["total_kib"], 0)

    def test_nginx(self):
        self.check_file_server("nginx")

    def test_h2o(self):
        self.check_file_server("h2o")

    def test_rounds_are_interleaved_and_a_missing_peer_is_named(self):
        report = self.run_harness("pipeline", "--servers", "floor,h2o", "--depths", "2,3",
                                  "--repeats", "2", "--duration", "0.2")
        self.assertRegex(self.text, r"(?s)1/4\] floor: 2 .*2/4\] floor: 3 .*3/4\] floor: 2 ")
        for row in report["scenarios"]["pipeline"]["rows"]:
            self.assertAlmostEqual(row["cpu_us"], sum(r["cpu_us"] for r in row["rounds"]) / 2)
        self.assertEqual(list(report["skipped"]), ["h2o"])
        self.assertIn("skipped h2o", self.text)
        self.assertIn("<dt>h2o</dt><dd>skipped", (self.folder / "report.html").read_text())

    def test_a_bad_option_is_named(self):
        for option, value in (("--kinds", "lop"), ("--body-sizes", "1g"), ("--output", "a.html")):
            self.assertIsNone(self.run_harness(option, value, status=2))
            self.assertIn(f"argument {option}: '{value}'", self.text)


class Gort(Harness):
    def test_costs(self):
        self.assertEqual(self.check_costs("gort"), set(COSTS))

    def test_memory(self):
        (row,) = self.rows("memory").values()
        self.assertGreater(row["resident_kib"], 1)  # a page of stack, at least
        self.assertAlmostEqual(row["total_kib"], row["resident_kib"] + row["page_table_kib"])

    def test_hogs(self):
        rows = self.rows("hogs", "--hogs", "2", "--preempt", "demand")
        row = rows["2 x loop 5 ms", "gort --preempt demand"]
        self.assertEqual(row["rounds"][0]["answered"], 30)
        for key in ("p99_us", "over_idle", "hog_share", "hog_evenness", "peak_threads"):
            self.assertGreater(row[key], 0, key)
        plot = ElementTree.parse(self.folder / "report-hogs.svg")
        self.assertEqual(len(plot.find("{*}polyline").get("points").split()), 2)
        page = (self.folder / "report.html").read_text()
        self.assertEqual(page.count("<svg"), 2)
        self.assertNotRegex(page, r'src=|href="[^#]|url\(|@import')

    def test_flood(self):
        (row,) = self.rows("flood", "--hogs", "1", "--preempt", "demand").values()
        self.assertGreater(row["flood_share"], 0)
        self.assertGreater(row["hog_share"], 0)

    def test_blocking(self):
        rows = self.rows("blocking", "--no-baseline")
        self.assertEqual(len(rows), 6)
        self.assertGreater(rows["/block?ms=10", "gort"]["handoffs"], 0)
        self.assertEqual(rows["/block?ms=10", "gort --handoff off"]["handoffs"], 0)
        self.assertGreater(rows["/block?ms=10&announce=0", "gort"]["calls_per_s"], 0)

    def test_first(self):
        (row,) = self.rows("first", "--calls", "block", "--handoff", "on").values()
        self.assertGreater(min(row["first_us"], row["next_us"], row["no_call_us"]), 0)

    def test_abandon(self):
        (row,) = self.rows("abandon", "--hogs", "2", "--duration", "0.5").values()
        self.assertGreaterEqual(row["quiet_within_us"], 50_000)  # one step

    def test_tracing(self):
        (row,) = self.rows("tracing", "--duration", "0.4").values()
        self.assertGreater(min(row["plain_us"], row["traced_us"], row["traced_over_plain"]), 0)

    def test_handshakes(self):
        rows = self.rows("handshakes", "--duration", "0.5")
        self.assertEqual(rows["idle", "gort"]["handshakes_per_s"], 0)
        self.assertGreater(rows["P-256", "gort"]["handshakes_per_s"], 0)

    def test_a_server_that_will_not_start_is_quoted_and_the_rest_go_on(self):
        report = self.run_harness("echo", "--gort-flags=--no-such-flag", status=1)
        (failure,) = report["failures"]
        self.assertRegex(failure, "(?s)the server ended with status .*--no-such-flag")
        self.assertGreater(report["scenarios"]["echo"]["rows"][1]["cpu_us"], 0)


class Meter(unittest.TestCase):
    def load(self, family, load):
        """Returns wrk's count of sends, and its summary."""
        cores = sorted(os.sched_getaffinity(0))
        chosen = settings.parse(["--bin", str(BIN), "--procs", "2"], {})
        bench = Bench(chosen, Cores(cores, cores), [family])
        with servers.serving(servers.Contender(family), chosen, bench.cores) as server:
            with wrk.running(bench, server, load, 1) as running:
                running.settle()
                running.stop()
                running.output.seek(0)
                with memoryview(running.counters).cast("Q") as words:
                    return sum(words), json.loads(running.output.read().splitlines()[-1])

    def test_the_count_agrees_with_wrk_s_own(self):
        sends, total = self.load("floor", wrk.Load(4, script="pipeline.lua", argument=8, depth=8))
        # A batch may be in flight on each connection, and wrk asks for one to learn the depth.
        self.assertIn(sends * 8 - total["replies"], range(5 * 8 + 1))

    def test_short_replies_void_a_trial(self):
        with self.assertRaisesRegex(MeasurementError, "shorter than 4,096 bytes"):
            self.load("floor", wrk.Load(2, reply_bytes=4096))

    def test_refusals_void_a_trial(self):
        with self.assertRaisesRegex(MeasurementError, "status of 400 or more"):
            self.load("gort", wrk.Load(2, "/files/absent"))
