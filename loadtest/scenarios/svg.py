"""Draws a plot as an SVG that needs no other file, and follows the reader's light or dark theme."""

from __future__ import annotations

import itertools
import math
from typing import Callable, Iterable, Sequence
from xml.etree import ElementTree

from .plots import Bar, Bars, Lines, Plot, Point

_WIDTH = 640
_MARGIN = 16
_ROW = 20
_CHARACTER = 6.4  # a generous width at 12 px
# (light, dark). A server keeps its colour and marker from plot to plot.
_COLOURS = (("#0969da", "#58a6ff"), ("#cf4a00", "#ff9248"), ("#00848f", "#39d0d8"),
            ("#9a6700", "#e3c141"), ("#bf3989", "#ff80c8"), ("#1a7f37", "#56d364"),
            ("#8250df", "#bc8cff"), ("#6e7781", "#9da7b1"))
_USUAL = {"gort": 0, "gort --preempt demand": 0, "go": 1, "gort --preempt go": 2,
          "gort --preempt cooperative": 3, "gort --preempt off": 4, "gort --handoff off": 4,
          "nginx": 5, "h2o": 6, "floor": 7, "floor --close": 7}
_MARKERS = ("m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0z", "m-3.5-3.5h7v7h-7z", "m0-5l4.5 8h-9z",
            "m0-5l5 5l-5 5l-5-5z", "m0 5l4.5-8h-9z")


def _theme(index: int, paper: str, ink: str, grid: str) -> str:
    series = "".join(f".c{number}{{color:{pair[index]}}}" for number, pair in enumerate(_COLOURS))
    return (f".paper,.mark.open{{fill:{paper}}}.plot text{{fill:{ink}}}.grid{{stroke:{grid}}}"
            f".range{{stroke:{ink}}}{series}")


_STYLE = (".plot text{font:12px Helvetica,Arial,sans-serif}.plot .title{font-size:14px;"
          "font-weight:bold}.line{fill:none;stroke:currentColor;stroke-width:2}"
          ".mark{fill:currentColor;stroke:currentColor}"
          + _theme(0, "#fff", "#1f2328", "#d8dee4")
          + f"@media(prefers-color-scheme:dark){{{_theme(1, '#0d1117', '#e6edf3', '#30363d')}}}")


class _Canvas:
    def __init__(self, title: str, height: float) -> None:
        self.root = ElementTree.Element("svg", {
            "xmlns": "http://www.w3.org/2000/svg", "class": "plot", "role": "img",
            "width": str(_WIDTH), "height": f"{height:g}", "viewBox": f"0 0 {_WIDTH} {height:g}"})
        ElementTree.SubElement(self.root, "title").text = title
        ElementTree.SubElement(self.root, "style").text = _STYLE
        self.add("rect", "paper", width=_WIDTH, height=height, rx=6)
        self.text(_MARGIN, 20, title).set("class", "title")

    def add(self, tag: str, style: str, **attributes: float | str) -> ElementTree.Element:
        values = {name: value if isinstance(value, str) else f"{value:.1f}"
                  for name, value in attributes.items()}
        return ElementTree.SubElement(self.root, tag, {"class": style, **values})

    def line(self, style: str, x1: float, y1: float, x2: float, y2: float) -> None:
        self.add("line", style, x1=x1, y1=y1, x2=x2, y2=y2)

    def text(self, x: float, y: float, words: str, anchor: str = "start") -> ElementTree.Element:
        """`y` is the middle of the line."""
        element = self.add("text", "label", x=x, y=y + 4, **{"text-anchor": anchor})
        element.text = words
        return element

    def marker(self, x: float, y: float, look: int, is_open: bool = False) -> None:
        self.add("path", f"mark {_colour(look)}{' open' if is_open else ''}",
                 d=f"M{x:.1f} {y:.1f}{_MARKERS[look % len(_MARKERS)]}")


def _colour(look: int) -> str:
    return f"c{look % len(_COLOURS)}"


def _looks(servers: Iterable[str]) -> dict[str, int]:
    names = list(dict.fromkeys(servers))
    usual = {_USUAL[name] for name in names if name in _USUAL}
    spare = (look for look in itertools.count() if look not in usual)
    return {name: _USUAL[name] if name in _USUAL else next(spare) for name in names}


def _log_scale(low: float, high: float, start: float, end: float) -> Callable[[float], float]:
    if low == high:
        return lambda _: (start + end) / 2
    return lambda value: start + (end - start) * math.log(value / low) / math.log(high / low)


def _decade(exponent: int) -> str:
    thousands = min(exponent // 3, 2)
    return f"{10 ** (exponent - 3 * thousands)} {('µs', 'ms', 's')[thousands]}"


def _legend(canvas: _Canvas, looks: dict[str, int], columns: int) -> None:
    for number, (server, look) in enumerate(looks.items()):
        row, column = divmod(number, columns)
        x, y = _MARGIN + column * (_WIDTH - 2 * _MARGIN) / columns, 44 + row * _ROW
        canvas.line(f"line {_colour(look)}", x, y, x + 24, y)
        canvas.marker(x + 12, y, look)
        canvas.text(x + 30, y, server)


def _lines(plot: Lines) -> _Canvas:
    series = [each for each in plot.series if each.points]
    points: list[Point] = [point for each in series for point in each.points]
    looks = _looks(each.server for each in series)
    columns = max(1, int((_WIDTH - 2 * _MARGIN) / (max(map(len, looks)) * _CHARACTER + 34)))
    left, right, top = 80, _WIDTH - 2 * _MARGIN, 48 + _ROW * math.ceil(len(looks) / columns)
    bottom = top + 260
    bounded = any(point.lower_bound for point in points)
    canvas = _Canvas(plot.title, bottom + 52 + _ROW * bounded)
    _legend(canvas, looks, columns)

    first = max(0, math.floor(math.log10(min(point.low for point in points))))
    last = max(first + 1, math.ceil(math.log10(max(point.high for point in points))))
    y_of = _log_scale(10 ** first, 10 ** last, bottom, top)
    for exponent in range(first, last + 1):
        y = y_of(10 ** exponent)
        canvas.line("grid", left, y, right, y)
        canvas.text(left - 8, y, _decade(exponent), "end")
    least, most = min(point.x for point in points), max(point.x for point in points)
    x_of = _log_scale(least, most, left + _MARGIN, right - _MARGIN)
    for x, label in plot.x_ticks:
        if least * 0.999 <= x <= most * 1.001:
            canvas.line("grid", x_of(x), top, x_of(x), bottom)
            canvas.text(x_of(x), bottom + 14, label, "middle")
    canvas.text((left + right) / 2, bottom + 36, plot.x_label, "middle")
    y_label = canvas.text(-(top + bottom) / 2, _MARGIN, plot.y_label, "middle")
    y_label.set("transform", "rotate(-90)")
    if bounded:
        canvas.text(_MARGIN, bottom + 56, "Hollow: a lower bound, as echoes went unanswered.")

    for each in reversed(series):  # the first ends up on top
        look = looks[each.server]
        canvas.add("polyline", f"line {_colour(look)}",
                   points=" ".join(f"{x_of(p.x):.1f},{y_of(p.y):.1f}" for p in each.points))
        for point in each.points:
            x = x_of(point.x)
            canvas.line(f"mark {_colour(look)}", x, y_of(point.low), x, y_of(point.high))
            canvas.marker(x, y_of(point.y), look, point.lower_bound)
    return canvas


def _round_ticks(most: float) -> list[float]:
    """From zero to at least `most`, in at most four round steps."""
    decade = 10 ** math.floor(math.log10(most / 4))
    step = next(decade * factor for factor in (1, 2, 5, 10) if 4 * decade * factor >= most)
    return [step * count for count in range(math.ceil(most / step) + 1)]


def _bar_group(canvas: _Canvas, plot: Bars, bars: Sequence[Bar], left: float, top: float) -> float:
    """Each case has its own scale, as they may differ a thousandfold. Returns where it ends."""
    looks = _looks(bar.server for bar in plot.bars)
    ticks = _round_ticks(max(0, *(bar.high for bar in bars)) or 1)

    def x_of(value: float) -> float:
        return left + max(value, 0) / ticks[-1] * (_WIDTH - left - 80)

    canvas.text(left, top, bars[0].case)
    bottom = top + 12 + _ROW * len(bars)
    for tick in ticks:
        canvas.line("grid", x_of(tick), top + 10, x_of(tick), bottom)
        canvas.text(x_of(tick), bottom + 10, plot.show(tick) if tick else "0", "middle")
    for number, bar in enumerate(bars, start=1):
        y = top + 1 + number * _ROW
        canvas.text(left - 8, y, bar.server, "end")
        canvas.add("rect", f"mark {_colour(looks[bar.server])}", x=left, y=y - 6,
                   width=x_of(bar.value) - left, height=12)
        canvas.line("range", x_of(bar.low), y, x_of(bar.high), y)
        canvas.text(x_of(bar.high) + 6, y, plot.show(bar.value))
    return bottom + 34


def _bars(plot: Bars) -> _Canvas:
    groups = [list(group) for _, group in itertools.groupby(plot.bars, lambda bar: bar.case)]
    left = min(_WIDTH * 0.6, 24 + _CHARACTER * max(len(bar.server) for bar in plot.bars))
    canvas = _Canvas(plot.title, 56 + 46 * len(groups) + _ROW * len(plot.bars))
    y = 44.0
    for group in groups:
        y = _bar_group(canvas, plot, group, left, y)
    canvas.text((left + _WIDTH - 80) / 2, y - 4, plot.label, "middle")
    return canvas


def draw(plot: Plot) -> str:
    """The plot must not be empty."""
    canvas = _lines(plot) if isinstance(plot, Lines) else _bars(plot)
    ElementTree.indent(canvas.root, "")
    return ElementTree.tostring(canvas.root, encoding="unicode") + "\n"
