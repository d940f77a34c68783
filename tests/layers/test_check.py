"""The layer check passes a small tree, and fails once one line breaks a rule."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

GOOD = {
    "runtime/include/gort/go.h": "#include <vector>",
    "runtime/internal/gort/internal/syscall.h": "#include <unistd.h>\nlong rawSyscall();",
    "runtime/src/os/futex.h": "#include <linux/futex.h>\nlong woken = rawSyscall();",
    "runtime/src/policy/levels.h": "#include <gort/go.h>  // no rawSyscall()",
    "runtime/src/core/g.h": '#include "os/futex.h"\n#include "policy/levels.h"',
    "runtime/src/sched/park.h": '#include "core/g.h"\n// no rawSyscall()',
    "netpoll/include/gort/net.h": "#include <gort/go.h>\n#include <sys/socket.h>",
    "server/include/gort/http.h": "#include <gort/net.h>",
    "server/src/h1/burst.h": "",
    "server/src/connection.cc": '#include "h1/burst.h"',
    "handlers/src/echo.h": "#include <gort/http.h>",
    "handlers/app/config.h": '#include "../src/echo.h"',
}


def check(files):
    with tempfile.TemporaryDirectory() as root:
        for name, text in files.items():
            Path(root, name).parent.mkdir(parents=True, exist_ok=True)
            Path(root, name).write_text(text)
        done = subprocess.run([sys.executable, Path(__file__).with_name("check.py"), root],
                              capture_output=True, text=True, check=False)
    return done.returncode, done.stderr


class LayerCheck(unittest.TestCase):
    def test_downward_includes_pass(self):
        self.assertEqual(check(GOOD), (0, ""))

    def test_each_rule_can_fail(self):
        for folder, line, complaint in (
            ("runtime/src/core", '#include "sched/park.h"', "core may not include sched"),
            ("runtime/src/core", '#include "../sched/park.h"', "core may not include sched"),
            ("runtime/src/policy", '#include "os/futex.h"', "policy may not include os"),
            ("runtime/src/misc", "", "not in one of the runtime's folders"),
            ("runtime/src/core", '#include "misc/tools.h"', "is in no layer"),
            ("runtime/src/sched", "#include <sys/mman.h>", "may include <sys/mman.h>"),
            ("runtime/include/gort", "#include <pthread.h>", "may include <pthread.h>"),
            ("runtime/src/sched", "long id = rawSyscall(1);", "may call rawSyscall"),
            ("runtime/src/run", "#include <gort/net.h>", "runtime may not include netpoll"),
            ("netpoll/src", "#include <gort/http.h>", "netpoll may not include server"),
            ("server/src", '#include "h1/burst.h"', "may include h1/burst.h"),
            ("server/src", '#include "echo.h"', "server may not include handlers"),
            ("handlers/src", '#include "../app/config.h"', "handlers may not include handlers/app"),
        ):
            with self.subTest(folder=folder, line=line):
                status, output = check({**GOOD, f"{folder}/bad.cc": line})
                self.assertEqual(status, 1)
                self.assertRegex(output, rf"\A{folder}/bad\.cc:.*{complaint}.*\n\Z")

    def test_an_empty_tree_fails(self):
        self.assertRegex(check({})[1], "^no sources")
