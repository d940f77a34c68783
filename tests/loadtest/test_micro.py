"""The microbenchmarks run to the end, and their table says what was measured."""

from __future__ import annotations

import os
import subprocess
import sys
import unittest
from pathlib import Path

from micro import compare

BIN = Path(os.environ["BIN_DIR"])


class MicroTest(unittest.TestCase):
    def test_every_case_gives_a_figure(self) -> None:
        done = subprocess.run(
            [sys.executable, compare.__file__, "--bin", str(BIN), "--seconds", "0.01",
             "--rounds", "1", "--parked", "2000", "--peers", "gort", "fiber"],
            stdout=subprocess.PIPE, text=True, check=True)
        rows = [[cell.strip() for cell in line.split("|")[1:-1]]
                for line in done.stdout.splitlines() if line.startswith("|")][2:]
        for label in [*compare.TIMED.values(), *compare.SLEEPS.values(), *compare.CALLS.values()]:
            self.assertEqual({"1", "2"}, {row[1] for row in rows if label in row[0]}, label)
        for row in rows:
            self.assertRegex(row[2], r"^\d", row)
        # A parked goroutine or fiber has touched a page of its stack.
        memory = next(row for row in rows if row[0].startswith("memory"))
        for cell in memory[2], memory[4]:
            self.assertGreater(float(cell.removesuffix(" KiB")), 3.5)

    def test_ratios_are_of_medians(self) -> None:
        results: compare.Results = {
            ("fanout", 1, "gort"): {"real_time": [900e6, 30e6, 20e6]},
            ("fanout", 2, "gort"): {"real_time": [15e6]},
            ("fanout", 1, "go"): {"real_time": [60e6]},
            ("fanout", 2, "go"): {"real_time": [60e6]},
        }
        self.assertEqual([["fan-out", "1", "30.0 ms", "60.0 ms", "", "0.500", ""],
                          ["fan-out", "2", "15.0 ms", "60.0 ms", "", "0.250", ""],
                          ["  speed-up over 1 P", "2", "2.00×", "1.00×", "", "2.00", ""]],
                         list(compare.rows(results, ["fanout"], [1, 2])))
