"""The arithmetic of the scenarios, and what the tables and plots make of known figures."""

import random
import re
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from scenarios import burst, cost, hog_work, latency, mix, settings, sized, sizes, svg, theme
from scenarios.bench import Bench
from scenarios.caller import Call
from scenarios.machine import Cores
from scenarios.plots import Bar, Bars, Lines, Point, Series
from scenarios.report import Report
from scenarios.table import Column, Row, Table, bars, duration_us, whole


def bench_for(*arguments):
    return Bench(settings.parse(arguments, {}), Cores([0, 1], [2]), [])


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

    def test_hogs_one_by_one_work_as_much_as_hogs_together_but_less_evenly(self):
        body = b'{"cpu_ms": 1000}'
        together = [Call(0, 10, 12, body), Call(1, 10, 12, body)]
        one_by_one = [Call(0, 10, 11, body), Call(1, 10, 12, body)]
        self.assertEqual([hog_work.throughput(c, 1000) for c in (together, one_by_one)], [1, 1])
        self.assertEqual([hog_work.evenness(c, 1000) for c in (together, one_by_one)], [1, 0.5])
        self.assertEqual([hog_work.extremes(c, 1000) for c in (together, one_by_one)],
                         [(1, 1), (1, 2)])

    def test_every_size_uses_a_twentieth_of_the_cpu_and_large_ones_get_longer(self):
        bench = bench_for("--procs", "2", "--duration", "3")
        self.assertEqual([sized.rate(bench, ms) for ms in (0.1, 20)], [1000, 5])
        self.assertEqual([sized.seconds(bench, ms) for ms in (0.1, 1, 5, 20)], [3, 3, 15, 24])

    def test_hogs_outlast_the_sizes_unless_their_length_is_given(self):
        def lengths(*arguments):
            bench = bench_for(*arguments)
            return [sizes.lasting(bench, hogs).ms for hogs in sized.chosen_hogs(bench)]

        self.assertEqual(lengths(), [1000, 1000])
        self.assertEqual(lengths("--procs", "2"), [1400, 1000])
        self.assertEqual(lengths("--procs", "2", "--job-ms", "1000"), [1000, 1000])

    def test_the_mix_asks_for_the_load_given(self):
        rates = mix.load(bench_for("--procs", "2", "--load", "0.3"), "hash", 1, 1.1).rates
        self.assertEqual({target: round(rate, 6) for target, rate in rates.items()}, {
            "/cpu?ms=0.055&kind=hash": 1000, "/cpu?ms=1.1&kind=hash": 100,
            "/cpu?ms=11&kind=hash": 15, "/cpu?ms=220&kind=hash": 1.5})

    def test_a_burst_has_requests_and_only_inside_its_window(self):
        chance = random.Random(1)
        for _ in range(100):
            moments = burst.arrivals(chance, rate=50, window=0.004)
            self.assertTrue(0 < moments[0] <= moments[-1] < 0.004)
        self.assertEqual([burst.percentile(range(200, 0, -1), p) for p in (50, 99)], [100, 198])
        self.assertEqual(burst.percentile([2, 7, 3], 99), 7)

    def test_each_peer_s_p99_is_compared_within_a_case(self):
        rows = [Row(server, case, [{"p99_us": p99}]) for server, case, p99 in (
            ("gort", "a", 2), ("go", "a", 20), ("threads", "a", 6), ("gort", "b", 1))]
        latency.compare_latencies(rows)
        self.assertEqual([(row.median("go_over"), row.median("threads_over")) for row in rows],
                         [(10, 3), (1, 0.3), (20 / 6, 1), (None, None)])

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
    LINES = Lines("a $title$", "hogs", "p99", [(1, "one"), (4, "four"), (64, "unused")],
                  [Series("gort", [Point.exact(1, 100), Point(4, 1e6, 9e5, 1e6)])], "1 P",
                  [Series("target", [Point.exact(1, 200), Point.exact(4, 800)])])

    def test_lines_are_labelled_in_real_text(self):
        root = ElementTree.fromstring(svg.draw(self.LINES))
        self.assertEqual({each.text for each in root.iterfind(".//{*}text")},
                         {"a $title$", "hogs", "p99", "one", "four", "gort", "1 P", "target",
                          "100 µs", "1 ms", "10 ms", "100 ms", "1 s"})

    def test_a_plot_is_small_repeatable_and_has_no_light_colour_in_the_dark(self):
        text = svg.draw(self.LINES)
        self.assertLess(len(text), 10_000)
        self.assertEqual(text, svg.draw(self.LINES))
        light, dark = (set(re.findall(r"#[0-9a-f]{6}\b", part)) for part in text.split("@media"))
        self.assertIn(theme.INK, light)
        self.assertEqual((len(dark), light & dark), (len(light), set()))

    def test_bars_start_at_zero_and_take_any_value(self):
        values = (("a", 10), ("a", 30), ("nothing", 0), ("less", -1))
        plot = Bars("t", "cost", whole, [Bar(case, "gort", v, v, v) for case, v in values])
        cases = svg.figure_of(plot).axes
        self.assertEqual([[bar.get_width() for bar in axes.patches] for axes in cases],
                         [[10, 30], [0], [0]])
        self.assertEqual({axes.get_xlim()[0] for axes in cases}, {0})
        self.assertIn(">-1</text>", svg.draw(plot))

    def test_percentiles_that_reach_unanswered_echoes_are_marked(self):
        row = Row("gort", "c", [{"planned": 100, "unanswered": 5, "us_at_50": 1, "us_at_99": 9}])
        plot = latency.percentile_plot("t", [row])
        self.assertEqual([(p.x, p.lower_bound) for p in plot.series[0].points],
                         [(2, False), (100, True)])
        self.assertIn("a lower bound", svg.draw(plot))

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
