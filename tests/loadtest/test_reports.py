"""The arithmetic of the scenarios, and what the tables and plots make of known figures."""

import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from scenarios import cost, hog_work, latency, settings, svg
from scenarios.bench import Bench
from scenarios.caller import Call
from scenarios.machine import Cores
from scenarios.plots import Bar, Bars, Lines, Point, Series
from scenarios.report import Report
from scenarios.table import Column, Row, Table, bars, duration_us, whole


class Arithmetic(unittest.TestCase):
    def test_cores_are_shared_only_when_too_few_or_asked(self):
        self.assertEqual(Cores.divide([2, 3, 6], 2, pin=True), Cores([2, 3], [6]))
        self.assertFalse(Cores.divide([0, 1], 2, pin=True).apart)
        self.assertFalse(Cores.divide([0, 1], 1, pin=False).apart)

    def test_gort_runs_under_each_combination_of_the_flags_compared(self):
        chosen = settings.parse(["--preempt", "go,off", "--kernel-slice", "on,off"], {})
        bench = Bench(chosen, Cores([0], [1]), ["gort", "go"])
        self.assertEqual([str(each) for each in bench.contenders(("gort", "nginx", "go"))], [
            "gort --preempt go --kernel-slice on", "gort --preempt go --kernel-slice off",
            "gort --preempt off --kernel-slice on", "gort --preempt off --kernel-slice off", "go"])

    def test_hogs_in_turn_work_as_much_as_hogs_together_but_less_evenly(self):
        body = b'{"cpu_ms": 1000}'
        together = [Call(0, 10, 12, body), Call(1, 10, 12, body)]
        in_turn = [Call(0, 10, 11, body), Call(1, 10, 12, body)]
        self.assertEqual([hog_work.throughput(c, 1000) for c in (together, in_turn)], [1, 1])
        self.assertEqual([hog_work.evenness(c, 1000) for c in (together, in_turn)], [1, 0.5])

    def test_costs_are_compared_within_a_case_and_growth_within_a_server(self):
        rows = [Row(server, case, [{"cpu_us": cpu}]) for server, case, cpu in (
            ("gort", "few", 6), ("floor", "few", 4), ("gort", "many", 18), ("floor", "many", 9))]
        cost.compare(rows, growth=True)
        self.assertEqual([row.median("over_floor") for row in rows], [1.5, None, 2, None])
        self.assertEqual([row.median("growth") for row in rows], [None, None, 3, 2.25])

    def test_a_table_shows_medians_but_hides_no_fault(self):
        row = Row("gort", "idle", [{"us": 900, "lost": 0}, {"us": 1500, "lost": 0},
                                   {"us": 1200, "lost": 7}])
        columns = (Column("us", "p99", duration_us), Column("lost", "lost", whole, sum),
                   Column("absent", "absent", whole))
        self.assertEqual(row.spread("us"), 0.5)
        self.assertIn("case  server      p99  lost\nidle  gort    1.20 ms     7\n",
                      Table("title", columns, [row], "legend").render())


class Plots(unittest.TestCase):
    def draw(self, plot):
        self.root = ElementTree.fromstring(svg.draw(plot))
        self.labels = {each.text: each for each in self.root.findall("{*}text")}

    def test_points_lie_at_their_labels(self):
        points = [Point(1, 100, 100, 100), Point(4, 1000, 1000, 1000), Point(16, 1e6, 1e6, 1e6)]
        self.draw(Lines("t", "hogs", "p99", [(1, "1"), (4, "4"), (16, "16")],
                        [Series("gort", points)]))
        drawn = self.root.find("{*}polyline").get("points").split()
        self.assertEqual(len(drawn), 3)
        for point, x_label, y_label in zip(drawn, ("1", "4", "16"), ("100 µs", "1 ms", "1 s")):
            x, y = map(float, point.split(","))
            self.assertEqual(x, float(self.labels[x_label].get("x")))
            self.assertAlmostEqual(y + 4, float(self.labels[y_label].get("y")))
        self.assertLessEqual({"hogs", "p99", "gort"}, set(self.labels))

    def test_bars_start_at_zero_and_take_any_value(self):
        values = (("a", 10), ("a", 30), ("nothing", 0), ("less", -1))
        self.draw(Bars("t", "cost", whole, [Bar(case, "gort", v, v, v) for case, v in values]))
        _, *widths = (float(each.get("width")) for each in self.root.findall("{*}rect"))
        self.assertAlmostEqual(widths[1] / widths[0], 3, places=2)
        self.assertEqual(widths[2:], [0, 0])

    def test_percentiles_that_reach_unanswered_echoes_are_marked(self):
        row = Row("gort", "c", [{"planned": 100, "unanswered": 5, "us_at_50": 1, "us_at_99": 9}])
        plot = latency.percentile_plot("t", [row])
        self.assertEqual([(p.x, p.lower_bound) for p in plot.series[0].points],
                         [(2, False), (100, True)])
        self.assertEqual(svg.draw(plot).count(' open"'), 1)

    def test_the_page_quotes_what_it_is_given_and_survives_failed_trials(self):
        column, failed = Column("us", "cost", whole), [Row("<gort>", "a&b")]
        table = Table("title", (column,), failed, "legend",
                      [latency.percentile_plot("t", failed), bars("t", "cost", failed, column)])
        report = Report("run", "today", "cpu", Cores([0], [1]), 1, {}, {"h2o": "not built"},
                        ["<log>"], {"hogs": table})
        with tempfile.TemporaryDirectory() as folder:
            _, html = report.write(Path(folder, "report.json"))
            page = html.read_text()
        for text in ("&lt;gort&gt;", "a&amp;b", "&lt;log&gt;", "skipped: not built"):
            self.assertIn(text, page)
        self.assertNotIn("<svg", page)
