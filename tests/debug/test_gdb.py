"""deploy/gdb/goroutines.py finds every goroutine's stack, and leaves the program as it was."""

from __future__ import annotations

import os
import subprocess
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "deploy/gdb/goroutines.py"
COMMANDS = {
    "too early": "info goroutines",
    "run": "run",
    "before": "backtrace",
    "list": "info goroutines",
    **{str(number): f"goroutine {number}" for number in range(1, 6)},
    "absent": "goroutine 9999",
    "local": "goroutine 2 frame apply all -s print secret",
    "full": "goroutine 2 bt full",
    "all": "goroutine all",
    "usage": "goroutine two",
    "after": "backtrace",
    "continue": "continue",
}


class GdbTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        command = ["gdb", "-batch", "-nx", "-iex", "set debuginfod enabled off", "-x", SCRIPT]
        for each in COMMANDS.values():
            command += ["-ex", "echo @@@", "-ex", each]
        text = subprocess.run([*command, os.environ["GORT_DEBUGGEE"]], stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, text=True, timeout=240).stdout
        print(text)
        cls.said = dict(zip(COMMANDS, text.split("@@@")[1:]))

    def test_the_list_has_each_state_and_the_users_frame(self) -> None:
        rows = self.said["list"].splitlines()[1:]
        expected = [r"1  running +\d+ .*trap", r"2  waiting: ChanRecv  .*receive",
                    r"3  runnable ", r"4  held +\d+ .*spin", r"5  blocking +\d+ ",
                    r"6  blocked, unannounced +\d+ .*blockUnannounced"]
        self.assertEqual(7, len(rows))
        for row, pattern in zip(rows, expected):
            self.assertRegex(row, pattern + r".* at debuggee\.cc:\d+$")
        self.assertRegex(rows[6], "runnable +not started")

    def test_each_backtrace_is_whole(self) -> None:
        for number, step in enumerate(["trap", "receive", "spinPurely", "spin", "block"], 1):
            with self.subTest(step):
                text = self.said[str(number)]
                self.assertRegex(text, rf"(?s)\b{step} ?\(.*\bouter ?\(.*goroutineMain[^#]*$")
                self.assertNotIn("Backtrace stopped", text)
                self.assertEqual(number == 1, "trap" in text)
                self.assertIn(text, self.said["all"])
        self.assertIn("not started", self.said["all"])

    def test_a_parked_goroutines_local_can_be_read(self) -> None:
        self.assertIn("= 4242", self.said["local"])
        self.assertIn("secret = 4242", self.said["full"])

    def test_mistakes_get_a_message(self) -> None:
        self.assertIn("gort::run is not running", self.said["too early"])
        self.assertIn("no goroutine 9999", self.said["absent"])
        self.assertIn("Usage", self.said["usage"])
        self.assertNotIn("Python Exception", "".join(self.said.values()))

    def test_the_program_goes_on_unharmed(self) -> None:
        self.assertEqual(self.said["before"], self.said["after"])
        self.assertIn("exited normally", self.said["continue"])
