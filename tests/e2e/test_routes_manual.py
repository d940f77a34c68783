"""Runs the examples of docs/routes.md, where … stands for any text."""

import re
from pathlib import Path

from harness import ENVIRONMENT, Case, run

NODE_ENVIRONMENT = {**ENVIRONMENT, "NODE_PATH": "/usr/share/nodejs"}


class Manual(Case):
    def test_every_example_prints_what_the_manual_shows(self):
        folder = self.folder()
        (folder / "hello.txt").write_text("hello, world\n")
        server = self.start("--root", folder)
        host = f"localhost:{server.port}"
        page = (Path(__file__).parents[2] / "docs/routes.md").read_text()
        blocks = re.findall(r"^```console\n(.*?)^```", page, re.M | re.S)
        examples = [text for block in blocks for text in re.split(r"^\$ ", block, flags=re.M)[1:]]
        self.assertGreater(len(examples), 20)
        varying = r'("(?:\w+_ms|checksum|preemptions|timestamp|eintr)":)[^,}]+|(curl/)[\d.]+'
        for example in examples:
            command, _, shown = example.partition("\n")
            with self.subTest(command):
                command = command.replace("localhost:8080", host)
                result = run("bash", "-c", command, cwd=folder, env=NODE_ENVIRONMENT)
                printed = result.stdout.decode().replace(host, "localhost:8080").replace("\r", "")
                printed, shown = (re.sub(varying, r"\1\2", t).strip() for t in (printed, shown))
                pattern = ".*".join(re.escape(part.strip()) for part in shown.split("…"))
                self.assertRegex(printed, re.compile(rf"\A{pattern}\Z", re.S))
