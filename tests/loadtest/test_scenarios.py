"""A short pass of every scenario: that it works and counts rightly, not how fast anything is."""

import json
import os
import signal
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

from scenarios import cgroup, procs, quota, servers, settings, sharing, wrk
from scenarios.bench import Bench
from scenarios.machine import Cores, MeasurementError

BIN = Path(os.environ["BIN_DIR"])
LONG = unittest.skipUnless(os.environ.get("LONG_CHECKS"), "needs LONG_CHECKS=1")
COSTS = ("echo", "pipeline", "bodies", "connect", "connect-tls", "crowd", "files", "http2")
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

    def test_ctrl_c_in_the_first_scenario_keeps_the_last_report(self):
        reports = [self.folder / "report.json", self.folder / "report.html"]
        for each in reports:
            each.write_text("the last")
        with subprocess.Popen([sys.executable, "-B", "-m", "scenarios", "echo",
                               "--servers", "floor", "--bin", self.folder, "--output", reports[0],
                               "--duration", "100"],
                              stderr=subprocess.PIPE, stdout=subprocess.DEVNULL) as run:
            self.assertIn(b"echo", run.stderr.read1())
            run.send_signal(signal.SIGTERM)  # as SIGINT, which a background job ignores
            self.assertEqual(run.wait(), 130)
        self.assertEqual([each.read_text() for each in reports], ["the last"] * 2)

    def test_a_bad_option_is_named(self):
        for option, value in (("--kinds", "lop"), ("--body-sizes", "1g"), ("--output", "a.html")):
            self.assertIsNone(self.run_harness(option, value, status=2))
            self.assertIn(f"argument {option}: '{value}'", self.text)


class Gort(Harness):
    def test_costs(self):
        self.assertEqual(self.check_costs("gort"), set(COSTS))

    def test_default(self):
        rows = self.rows("default", "--servers", "gort,floor", "--duration", "0.2")
        gort, floor = rows["2 connections", "gort"], rows["2 connections", "floor"]
        self.assertAlmostEqual(gort["over_floor"], gort["cpu_us"] / floor["cpu_us"])
        self.assertAlmostEqual(gort["rate_over_floor"],
                               gort["requests_per_s"] / floor["requests_per_s"])

    def test_procs(self):
        self.assertEqual([procs.counts(cores) for cores in (1, 2, 6, 32)],
                         [[1], [1, 2], [1, 2, 4, 6], [1, 2, 4, 8, 16, 32]])
        one, three = self.rows("procs", "--proc-counts", "1,3", "--duration", "0.2").values()
        self.assertEqual(three["case"], "3 Ps, load beside")
        self.assertAlmostEqual(three["speed_up"], three["requests_per_s"] / one["requests_per_s"])

    def test_sharing_counts_all_but_the_main_writer_of_each_line(self):
        def table(*rows):
            return b"".join(struct.pack("=4Q", *row) for row in ((0, 0, 0, 0), *rows))

        own, common = 1 << 16, 2 << 16
        before = table((own + 1, 5, 0, 7), (common + 1, 900, 0, 8), (0, 0, 0, 0), (0, 0, 0, 0))
        after = table((own + 1, 500, 50, 7), (common + 1, 910, 2, 8), (common + 2, 30, 9, 8),
                      (common + 3, 20, 4, 9))
        self.assertEqual(sharing.shared_between(before, after), sharing.Shared({8: 10, 9: 20}, 6))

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
        self.assertLessEqual({"none", "2", "gort --preempt demand"}, set(plot.getroot().itertext()))
        page = (self.folder / "report.html").read_text()
        self.assertEqual(page.count("<svg"), 2)
        self.assertNotRegex(page, r'src=|href="[^#]|url\([^#]|@import')

    @LONG
    def test_flood(self):
        (row,) = self.rows("flood", "--hogs", "1", "--preempt", "demand").values()
        self.assertGreater(row["flood_share"], 0)
        self.assertGreater(row["hog_share"], 0)

    @LONG
    def test_blocking(self):
        rows = self.rows("blocking", "--no-baseline")
        self.assertEqual(len(rows), 6)
        self.assertGreater(rows["/block?ms=10", "gort"]["handoffs"], 0)
        self.assertEqual(rows["/block?ms=10", "gort --handoff off"]["handoffs"], 0)
        self.assertGreater(rows["/block?ms=10&announce=0", "gort"]["calls_per_s"], 0)

    @LONG
    def test_first(self):
        (row,) = self.rows("first", "--calls", "block", "--handoff", "on").values()
        self.assertGreater(min(row["first_us"], row["next_us"], row["no_call_us"]), 0)

    @LONG
    def test_abandon(self):
        (row,) = self.rows("abandon", "--hogs", "2", "--duration", "0.5").values()
        self.assertGreaterEqual(row["quiet_within_us"], 50_000)  # one step

    @LONG
    def test_tracing(self):
        (row,) = self.rows("tracing", "--duration", "0.4").values()
        self.assertGreater(min(row["plain_us"], row["traced_us"], row["traced_over_plain"]), 0)

    @LONG
    def test_handshakes(self):
        rows = self.rows("handshakes", "--duration", "0.5")
        self.assertEqual(rows["idle", "gort"]["handshakes_per_s"], 0)
        self.assertGreater(rows["P-256", "gort"]["handshakes_per_s"], 0)

    def test_a_server_that_will_not_start_is_quoted_and_the_rest_go_on(self):
        report = self.run_harness("echo", "--gort-flags=--no-such-flag", status=1)
        (failure,) = report["failures"]
        self.assertRegex(failure, "(?s)the server ended with status .*--no-such-flag")
        self.assertGreater(report["scenarios"]["echo"]["rows"][1]["cpu_us"], 0)


class Sizes(Harness):
    """The scenarios that compare gort with a thread for each connection."""

    def setUp(self):
        super().setUp()
        (self.folder / "threads-peer").symlink_to(BIN / "threads-peer")

    def test_sizes(self):
        rows = self.rows("sizes", "--hogs", "2", "--sizes", "0.2,0.1", "--job-ms", "50")
        self.assertEqual(list(rows), [
            (f"{case} 2 x loop 50 ms", server)
            for case in ("0.1 ms beside", "0.2 ms beside", "the hogs,")
            for server in ("gort", "threads")])
        row, peer = (rows["0.2 ms beside 2 x loop 50 ms", each] for each in ("gort", "threads"))
        self.assertEqual((row["planned"], row["errors"]), (peer["planned"], 0))
        self.assertAlmostEqual(row["over_target"], row["p99_us"] / 1800)
        self.assertAlmostEqual(row["p50_over_idle"], row["p50_us"] / row["idle_p50_us"])
        self.assertAlmostEqual(row["threads_over"], peer["p99_us"] / row["p99_us"])
        hogs = rows["the hogs, 2 x loop 50 ms", "gort"]
        self.assertTrue(0 < hogs["hog_least"] <= hogs["hog_most"] and hogs["hog_share"] > 0)
        words = " ".join(ElementTree.parse(self.folder / "report-sizes.svg").getroot().itertext())
        for text in ("gort", "threads", "0.2 ms", "2 hogs of 0.05 s", "1 P", os.uname().release):
            self.assertIn(text, words)

    def test_hogs_that_outlast_the_drain_have_no_figures(self):
        rows = self.rows("sizes", "--servers", "threads", "--hogs", "2", "--sizes", "0.1",
                         "--job-ms", "60000", "--drain", "1", "--procs", "2", "--no-baseline")
        requests, hogs = rows.values()
        self.assertGreater(requests["p99_us"], 0)
        self.assertIsNone(hogs["hog_share"])

    @LONG
    def test_burst(self):
        rows = self.rows("burst", "--hogs", "3", "--sizes", "0.5", "--job-ms", "1000")
        self.assertEqual(len(rows), 2)
        for row in rows.values():
            self.assertTrue(row["planned"] >= row["bursts"] >= 1)
            self.assertTrue(row["p99_us"] >= row["p50_us"] > 0)

    @LONG
    def test_mix(self):
        rows = self.rows("mix", "--load", "0.3")
        self.assertEqual([case for case, server in rows if server == "gort"],
                         ["loop 0.05 ms", "loop 1 ms", "loop 10 ms", "loop 200 ms"])
        row, peer = rows["loop 1 ms", "gort"], rows["loop 1 ms", "threads"]
        self.assertEqual(row["planned"], peer["planned"])
        self.assertAlmostEqual(row["over_threads"], row["p99_us"] / peer["p99_us"])
        self.assertAlmostEqual(row["p99_slowdown"] * row["base_us"] / row["p99_us"], 1, delta=0.02)

    @LONG
    def test_sweep(self):
        (row,) = self.rows("sweep", "--servers", "threads", "--duration", "0.1",
                           "--timeout", "1").values()
        self.assertGreater(row["steps"], 0)
        self.assertAlmostEqual(row["load"], 0.6 * row["requests_per_s"] / 1116.5)

    @LONG
    def test_overload(self):
        for row in self.rows("overload", "--sizes", "1", "--duration", "60").values():
            self.assertEqual((row["ended"], row["jobs"], row["errors"]), (4, 4, 0))
            self.assertTrue(row["most_stretch"] >= row["least_stretch"] > 0)
            self.assertGreater(min(row["long_share"], row["short_per_s"]), 0)

    @LONG
    def test_long_jobs_that_do_not_end_are_counted(self):
        (row,) = self.rows("overload", "--servers", "threads", "--sizes", "1",
                           "--job-ms", "60000").values()
        self.assertEqual((row["ended"], row["long_share"]), (0, None))

    @LONG
    def test_quota(self):
        try:
            with cgroup.limited_to(1) as group:
                before = set(group.folder.parent.glob("gort-loadtest-*"))
        except OSError as error:
            self.skipTest(f"needs the right to make a cgroup: {error}")
        report = self.run_harness("quota", "--quotas", "0.1,256", "--duration", "0.5")
        for row in report["scenarios"]["quota"]["rows"]:
            self.assertTrue(0 < row["quota_used"] < 2, row)  # it would be 10 outside the group
            self.assertTrue(row["throttled"] <= row["periods"] > 0, row)
            self.assertAlmostEqual(row["over_idle"], row["p99_us"] / row["idle_p99_us"])
        self.assertIn("skipped quota 256: it needs 256 cores", self.text)
        self.assertLessEqual(set(group.folder.parent.glob("gort-loadtest-*")), before)

    def test_quota_is_skipped_where_no_cgroup_can_be_made(self):
        bench = Bench(settings.parse(["--quotas", "0.5"], {}), Cores([0], [1]), ["gort"])
        with mock.patch.object(cgroup, "_ROOT", self.folder):
            self.assertEqual(quota.run(bench).rows, [])
        self.assertIn("cannot make a cgroup", bench.skipped["quota 0.5"])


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
