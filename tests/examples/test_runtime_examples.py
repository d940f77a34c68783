"""Each program in runtime/examples shows what its opening comment says."""

from __future__ import annotations

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

SANITIZERS = os.environ.get("GORT_SANITIZE", "")
needs_signals = unittest.skipIf("thread" in SANITIZERS, "TSan defers signals in call-free loops")


def output_of(example: str) -> list[str]:
    program = Path(os.environ["GORT_BIN"]) / f"example-{example}"
    with tempfile.TemporaryDirectory() as folder:
        return subprocess.run([program], stdout=subprocess.PIPE, text=True, check=True,
                              timeout=30, cwd=folder).stdout.splitlines()


def figures_of(example: str) -> dict[str, float]:
    return {name: float(value) for name, value in (line.split(": ") for line in output_of(example))}


class RuntimeExamplesTest(unittest.TestCase):
    def test_the_tour_runs_to_its_end(self) -> None:
        self.assertEqual([], output_of("tour"))

    @needs_signals
    def test_two_loops_share_a_p(self) -> None:
        seen = figures_of("fair-loops")
        self.assertAlmostEqual(seen["first"] / seen["second"], seen["ratio"], places=3)
        # Fifteen turns split 8 to 7. But turns are wall time, and on a busy machine the kernel may
        # take most of any of them. A loop that got only its first 200 us would be 750 times behind.
        self.assertTrue(1 / 5 < seen["ratio"] < 5, seen)
        if not SANITIZERS:  # those builds hold instead
            self.assertGreaterEqual(seen["switches"], 2)

    def test_yielding_goroutines_alternate(self) -> None:
        self.assertIn(output_of("take-turns"), (["1", "2"] * 4, ["2", "1"] * 4))

    @needs_signals
    def test_a_bare_loop_and_a_formatting_loop_both_advance(self) -> None:
        seen = figures_of("mixed-loops")
        for figure in ["steps", "strings", "holds"] + ([] if SANITIZERS else ["switches"]):
            self.assertGreater(seen[figure], 0, figure)

    @needs_signals
    def test_only_signals_get_past_a_call_free_loop(self) -> None:
        self.assertEqual(["cooperative: the neighbour ran only after the loop",
                          "cooperative: the world stopped only after the loop",
                          "go: the neighbour ran during the loop",
                          "go: the world stopped during the loop",
                          "demand: the neighbour ran during the loop",
                          "demand: the world stopped during the loop"], output_of("why-signals"))

    def test_the_manuals_snippets_print_what_they_say(self) -> None:
        docs = Path(__file__).resolve().parents[2] / "docs"
        manual = "".join((docs / page).read_text("utf-8") for page in ("library.md", "tracing.md"))
        promised = re.findall(r"// prints (.*)", manual)
        self.assertGreater(len(promised), 5)
        self.assertEqual(promised, output_of("snippets"))
