"""Results: the rounds of each row, combined for the terminal and kept whole for JSON."""

from __future__ import annotations

import statistics
import textwrap
from dataclasses import dataclass, field
from typing import Callable, Optional, Sequence

from .plots import Bar, Bars, Plot

Figures = dict[str, Optional[float]]


def whole(value: float) -> str:
    return f"{value:,.0f}"


def three_digits(value: float) -> str:
    return f"{value:,.{2 if value < 9.995 else 1 if value < 99.95 else 0}f}"


def duration_us(value: float) -> str:
    if value < 999.5:
        return f"{three_digits(value)} us"
    if value < 999_500:
        return f"{three_digits(value / 1e3)} ms"
    return f"{three_digits(value / 1e6)} s"


def size(value: float) -> str:
    for unit, scale in (("MiB", 1 << 20), ("KiB", 1 << 10)):
        if value >= scale:
            return f"{value / scale:.4g} {unit}"
    return f"{value:.0f} B"


def percent(value: float) -> str:
    return f"{value:.1%}" if 0 < value < 0.0995 else f"{value:.0%}"


def times(value: float) -> str:
    return f"{three_digits(value)}x"


def ratio(top: float | None, bottom: float | None) -> float | None:
    return top / bottom if top is not None and bottom else None


@dataclass(frozen=True)
class Column:
    key: str
    title: str
    show: Callable[[float], str]
    # Faults are summed: a median would hide the round that had them.
    combine: Callable[[list[float]], float] = statistics.median


@dataclass
class Row:
    server: str
    case: str
    rounds: list[Figures] = field(default_factory=list)
    derived: Figures = field(default_factory=dict)

    def values(self, key: str) -> list[float]:
        found = (figures.get(key) for figures in (*self.rounds, self.derived))
        return [value for value in found if value is not None]

    def median(self, key: str) -> float | None:
        values = self.values(key)
        return statistics.median(values) if values else None

    def spread(self, key: str) -> float | None:
        """The range of the rounds, as a share of their median."""
        values = self.values(key)
        return ratio(max(values) - min(values), self.median(key)) if len(values) > 1 else None

    def figure(self, column: Column) -> float | None:
        values = self.values(column.key)
        return column.combine(values) if values else None


def median_of(rows: Sequence[Row], server: str, case: str, key: str) -> float | None:
    return next((row.median(key) for row in rows if (row.server, row.case) == (server, case)), None)


def bars(title: str, axis: str, rows: Sequence[Row], column: Column) -> Bars:
    return Bars(title, axis, column.show,
                [Bar(row.case, row.server, statistics.median(values), min(values), max(values))
                 for row in rows if (values := row.values(column.key))])


@dataclass(frozen=True)
class Table:
    title: str
    columns: tuple[Column, ...]
    rows: list[Row]
    legend: str
    plots: Sequence[Plot] = ()

    def cells(self) -> list[list[str]]:
        """The heading, then the rows. Leaves out the columns that hold nothing."""
        columns = [c for c in self.columns if any(row.values(c.key) for row in self.rows)]
        lines = [["case", "server", *(column.title for column in columns)]]
        for row in self.rows:
            figures = ((column, row.figure(column)) for column in columns)
            lines.append([row.case, row.server,
                          *("-" if value is None else c.show(value) for c, value in figures)])
        return lines

    def render(self) -> str:
        lines = self.cells()
        widths = [max(map(len, cells)) for cells in zip(*lines)]
        body = ["  ".join(cell.ljust(width) if i < 2 else cell.rjust(width)
                          for i, (cell, width) in enumerate(zip(line, widths))) for line in lines]
        return "\n".join([self.title, "", *body, "", textwrap.fill(self.legend, 100)])

    def to_json(self) -> dict[str, object]:
        rows: list[dict[str, object]] = []
        for row in self.rows:
            figures: dict[str, object] = {each.key: row.figure(each) for each in self.columns}
            rows.append({"case": row.case, "server": row.server, **figures, "rounds": row.rounds})
        return {"title": self.title, "legend": self.legend, "rows": rows}
