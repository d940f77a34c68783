"""Writes what a run found: JSON, one self-contained HTML page, and the plots for the README."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Iterator

from . import svg
from .machine import Cores
from .table import Table

_STYLE = """
:root { color-scheme: light dark; --paper: #fff; --ink: #1f2328; --rule: #d8dee4; }
@media (prefers-color-scheme: dark) {
  :root { --paper: #0d1117; --ink: #e6edf3; --rule: #30363d; }
}
body { background: var(--paper); color: var(--ink); font: 15px/1.5 system-ui, sans-serif;
       max-width: 1400px; margin: 2em auto; padding: 0 1em; }
h2 { margin-top: 2em; border-bottom: 1px solid var(--rule); }
p { max-width: 60em; }
nav a { margin-right: .6em; }
dl { display: grid; grid-template-columns: max-content auto; gap: 0 1em; }
dt { font-weight: bold; }
dd { margin: 0; white-space: pre-wrap; overflow-wrap: anywhere; }
svg { max-width: 100%; height: auto; vertical-align: top; }
.scroll { overflow-x: auto; margin-top: .5em; }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums; }
th, td { padding: .2em .45em; text-align: right; white-space: nowrap;
         border-bottom: 1px solid var(--rule); }
th { vertical-align: bottom; }
th, tr > :nth-child(-n+2) { white-space: normal; }
tr > :nth-child(-n+2) { text-align: left; }
"""
_MOST_COLUMNS = 11  # of figures, which a laptop has room for
_PLOTTED_APART = ("hogs", "sizes")
READING = ("Figures are medians of the rounds, but faults are summed and maxima taken over all. "
           "spread: the range of the rounds over their median.")


@dataclass
class Report:
    command: str
    date: str
    machine: str
    cores: Cores
    procs: int
    versions: dict[str, str]
    skipped: dict[str, str]  # with the reason
    failures: list[str]
    tables: dict[str, Table] = field(default_factory=dict)

    def write(self, path: Path) -> list[Path]:
        """The others go beside the JSON file at `path`."""
        texts = {path: self._json(), path.with_suffix(".html"): self._html()}
        for name, table in self.tables.items():
            if name in _PLOTTED_APART and not table.plots[0].empty:
                texts[path.with_name(f"{path.stem}-{name}.svg")] = svg.draw(table.plots[0])
        for each, text in texts.items():
            each.write_text(text, encoding="utf-8")
        return list(texts)

    def _json(self) -> str:
        report = {**vars(self), "cores": vars(self.cores)}
        del report["tables"]
        report["scenarios"] = {name: table.to_json() for name, table in self.tables.items()}
        return json.dumps(report, indent=2) + "\n"

    def _html(self) -> str:
        facts = [("command", self.command), ("date", self.date),
                 ("machine", f"{self.machine}; {self.cores}; --procs {self.procs}"),
                 *self.versions.items(),
                 *((name, f"skipped: {why}") for name, why in self.skipped.items()),
                 *(("failed", failure) for failure in self.failures)]
        return "\n".join([
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>gort load test</title>\n<style>{_STYLE}</style>",
            "<h1>gort load test</h1>\n<dl>",
            *(f"<dt>{escape(name)}</dt><dd>{escape(fact)}</dd>" for name, fact in facts),
            f"</dl>\n<p>{READING} A thin line in a plot shows that range.</p>\n<nav>",
            *(f'<a href="#{name}">{name}</a>' for name in self.tables), "</nav>",
            *(_section(name, table) for name, table in self.tables.items()), "</html>\n"])


def _tables(cells: list[list[str]]) -> Iterator[str]:
    """A wide table goes on below itself, with the case and the server again."""
    def row(tag: str, line: list[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in line)}</tr>"

    figures = max(len(cells[0]) - 2, 1)
    width = math.ceil(figures / math.ceil(figures / _MOST_COLUMNS))
    for first in range(2, 2 + figures, width):
        heading, *rows = (line[:2] + line[first:first + width] for line in cells)
        heading = [title.replace(" /", "\N{NO-BREAK SPACE}/") for title in heading]
        yield from ('<div class="scroll"><table>', row("th", heading),
                    *(row("td", line) for line in rows), "</table></div>")


def _section(name: str, table: Table) -> str:
    return "\n".join([
        f'<h2 id="{name}">{escape(table.title)}</h2>',
        *(svg.draw(plot) for plot in table.plots if not plot.empty),
        *_tables(table.cells()), f"<p>{escape(table.legend)}</p>"])
