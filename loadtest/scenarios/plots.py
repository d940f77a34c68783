"""What a plot shows. svg.py draws it."""

from __future__ import annotations

from typing import Callable, NamedTuple, Sequence, Union


class Point(NamedTuple):
    x: float
    y: float
    low: float  # the range of the rounds
    high: float
    lower_bound: bool = False

    @staticmethod
    def exact(x: float, y: float) -> Point:
        return Point(x, y, y, y)


class Series(NamedTuple):
    server: str
    points: Sequence[Point]


class Lines(NamedTuple):
    """Both axes are logarithmic, and y is in microseconds."""

    title: str
    x_label: str
    y_label: str
    x_ticks: Sequence[tuple[float, str]]
    series: Sequence[Series]
    conditions: str = ""
    guides: Sequence[Series] = ()  # dashed, to read the others against

    @property
    def empty(self) -> bool:
        return not any(each.points for each in self.series)


class Bar(NamedTuple):
    case: str
    server: str
    value: float
    low: float
    high: float


class Bars(NamedTuple):
    title: str
    label: str
    show: Callable[[float], str]
    bars: Sequence[Bar]

    @property
    def empty(self) -> bool:
        return not self.bars


Plot = Union[Lines, Bars]
