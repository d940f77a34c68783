"""A project outside the checkout builds with gort and runs, by find_package and by FetchContent."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CMAKE = os.environ["CMAKE"]
BUILD = Path(os.environ["GORT_BUILD"])
EXPECTED = ["served: hello", "dump names gort: 1", "switched by signal", "held by a prologue check"]


def run(*command, **options) -> str:
    # What the user's own environment asks for is no leak of ours.
    theirs = ("CXXFLAGS", "LDFLAGS", "CMAKE_BUILD_TYPE", "GIT_", "DESTDIR")
    env = {name: value for name, value in os.environ.items() if not name.startswith(theirs)}
    done = subprocess.run([str(word) for word in command], stdout=subprocess.PIPE, env=env,
                          stderr=subprocess.STDOUT, text=True, **options)
    if done.returncode != 0:
        raise AssertionError(f"{command} failed ({done.returncode}):\n{done.stdout}")
    return done.stdout


class ConsumerCase(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="gort package "))
        self.addCleanup(shutil.rmtree, self.folder)
        self.source = shutil.copytree(ROOT / "tests/package/consumer", self.folder / "consumer")
        self.build = self.folder / "build"

    def build_and_run(self, *flags: str) -> None:
        log = run(CMAKE, "-S", self.source, "-B", self.build, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
                  *(["-GNinja"] if shutil.which("ninja") else []), *flags)
        log += run(CMAKE, "--build", self.build, "--parallel", len(os.sched_getaffinity(0)))
        self.assertNotIn("warning", log.lower())
        self.assertEqual(EXPECTED, run(self.build / "consumer", timeout=60).splitlines())

        commands = json.loads((self.build / "compile_commands.json").read_text())
        (main,) = [each for each in commands if each["file"] == str(self.source / "main.cc")]
        flags_seen = {word for word in shlex.split(main["command"]) if word.startswith("-")}
        ours = {flag for flag in flags_seen if not flag.startswith("-DBOOST_")}
        self.assertEqual({"-isystem", "-std=gnu++20", "-fstack-clash-protection", "-o", "-c"}, ours)


class InstalledTest(ConsumerCase):
    def test_a_moved_installation_serves_another_compiler(self) -> None:
        run(CMAKE, "--install", BUILD, "--prefix", self.folder / "first")
        prefix = (self.folder / "first").rename(self.folder / "moved")

        for file in prefix.rglob("*.cmake"):
            for place in (ROOT, BUILD, os.environ["GORT_LLHTTP_DIR"]):
                self.assertNotIn(f"{place}/", file.read_text(), file)
        self.assertFalse((prefix / "include/gort/internal").exists())
        self.assertTrue((prefix / "share/gort/goroutines.py").exists())
        if (BUILD / "bin/gort-echo").exists():
            self.assertIn("--listen", run(prefix / "bin/gort-echo", "--help"))
            self.assertIn("--rate", run(prefix / "bin/gort-load", "--help"))

        # It could not read bytecode that link-time optimisation left in an archive.
        other = "g++" if "clang" in run(os.environ["CXX"], "--version") else "clang++"
        self.build_and_run(f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_CXX_COMPILER={other}")

        run(CMAKE, "--build", self.build, "--target", "locks", "locks_static", "locks_sanitized")
        for command in (["locks_static"], ["locks"], ["locks", "valgrind", "--error-exitcode=1"]):
            with self.subTest(command):
                self.assertIn("one at a time", run(*command[1:], self.build / command[0]))
        with self.assertRaisesRegex(AssertionError, "built without -DGORT_SANITIZE=address"):
            run("setarch", "-R", self.build / "locks_sanitized")
        with self.assertRaisesRegex(AssertionError, "overflowed its stack"):
            run(self.build / "locks", "overflow")


class FetchedTest(ConsumerCase):
    def test_a_subproject_adds_only_its_libraries(self) -> None:
        # A repository of the files as they are now, committed or not.
        origin = self.folder / "origin"
        for part in ("deploy", "netpoll", "runtime", "server"):
            shutil.copytree(ROOT / part, origin / part)
        shutil.copy(ROOT / "CMakeLists.txt", origin)
        git = ["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@example.com",
               "-c", "commit.gpgsign=false"]
        run(*git, "init", "--initial-branch=main")
        run(*git, "add", ".")
        run(*git, "commit", "--message=gort")

        self.build_and_run(f"-DGORT_URL={origin.as_uri()}",
                           f"-DGORT_LLHTTP_DIR={os.environ['GORT_LLHTTP_DIR']}")

        self.assertIn("CMAKE_BUILD_TYPE:STRING=\n", (self.build / "CMakeCache.txt").read_text())
        self.assertNotIn("-Werror", (self.build / "compile_commands.json").read_text())
        self.assertEqual(["libgort_http.a", "libgort_netpoll.a", "libgort_runtime.a",
                          "libgort_static_libc.a", "libgort_tls.a"],
                         sorted(file.name for file in self.build.rglob("*.a")))
        ctest = Path(CMAKE).with_name("ctest")
        self.assertIn("Total Tests: 0", run(ctest, "--test-dir", self.build, "--show-only"))
        run(CMAKE, "--install", self.build, "--prefix", self.folder / "prefix")
        self.assertFalse((self.folder / "prefix").exists())
