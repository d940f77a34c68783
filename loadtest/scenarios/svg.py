"""Draws a plot with matplotlib. theme.py makes the result follow the reader's theme."""

from __future__ import annotations

import io
import itertools
import math
from typing import Iterable, NamedTuple, Sequence

import matplotlib
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from . import theme
from .plots import Bar, Bars, Lines, Plot, Series
from .theme import COLOURS, FAINT, GRID, INK, PAPER

_WIDTH_INCHES = 6.6
_MARKERS = "osPDvX^p"
# A server keeps its colour and marker from plot to plot.
_USUAL = {"gort": 0, "gort --preempt demand": 0, "go": 1, "gort --preempt go": 2,
          "gort --preempt cooperative": 3, "gort --preempt off": 4, "gort --handoff off": 4,
          "nginx": 5, "threads": 6, "h2o": 2, "floor": 7, "floor --close": 7}
_SETTINGS: dict[str, object] = {
    "svg.fonttype": "none",  # real text
    "text.parse_math": False,
    "font.size": 9, "font.sans-serif": ["DejaVu Sans"], "axes.titlesize": 9,
    "figure.facecolor": PAPER, "axes.facecolor": PAPER, "axes.edgecolor": GRID, "grid.color": GRID,
    "text.color": INK, "axes.labelcolor": INK, "xtick.color": INK, "ytick.color": INK,
    "xtick.major.size": 0, "ytick.major.size": 0, "axes.axisbelow": True,
    "axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False,
    "lines.markersize": 5,
    "figure.constrained_layout.w_pad": 0.08, "figure.constrained_layout.h_pad": 0.08,
}


class _Style(NamedTuple):
    colour: str
    marker: str


def _styles(servers: Iterable[str]) -> dict[str, _Style]:
    names = list(dict.fromkeys(servers))
    usual = {_USUAL[name] for name in names if name in _USUAL}
    spare = (number for number in itertools.count() if number not in usual)
    numbers = {name: _USUAL[name] if name in _USUAL else next(spare) for name in names}
    return {name: _Style(COLOURS[number % len(COLOURS)], _MARKERS[number % len(_MARKERS)])
            for name, number in numbers.items()}


def _duration(us: float, _position: int) -> str:
    scale, unit = (1e6, "s") if us >= 1e6 else (1e3, "ms") if us >= 1e3 else (1, "µs")
    return f"{us / scale:g} {unit}"


def _line(axes: Axes, series: Series, style: _Style, layer: float) -> None:
    xs, ys, lows, highs, _ = zip(*series.points)
    axes.plot(xs, ys, label=series.server, color=style.colour, marker=style.marker, zorder=layer)
    if lows != highs:
        axes.vlines(xs, lows, highs, color=style.colour, linewidth=0.8, zorder=layer)
    if bounds := [(point.x, point.y) for point in series.points if point.lower_bound]:
        axes.plot(*zip(*bounds), linestyle="", color=style.colour, marker=style.marker,
                  markerfacecolor=PAPER, zorder=layer)


def _lines(figure: Figure, plot: Lines) -> None:
    series = [each for each in plot.series if each.points]
    points = [point for each in (*series, *plot.guides) for point in each.points]
    styles = _styles(each.server for each in series)
    figure.set_figheight(4)
    axes = figure.subplots()
    axes.set(xscale="log", yscale="log", xlabel=plot.x_label, ylabel=plot.y_label)
    axes.set_title(plot.conditions, loc="left", color=FAINT, fontsize=8)
    for number, each in enumerate(series):
        _line(axes, each, styles[each.server], layer=3 - number / len(series))  # the first on top
    for guide, dashes in zip(plot.guides, itertools.cycle(("--", ":"))):
        axes.plot([point.x for point in guide.points], [point.y for point in guide.points], dashes,
                  label=guide.server, color=FAINT, linewidth=1)
    if any(point.lower_bound for point in points):
        axes.plot([], [], "o", label="a lower bound:\nsome unanswered", color=FAINT,
                  markerfacecolor=PAPER)

    least, most = min(point.x for point in points), max(point.x for point in points)
    ticks = {x: label for x, label in plot.x_ticks if least * 0.999 <= x <= most * 1.001}
    axes.set_xticks(list(ticks), list(ticks.values()))
    first = math.floor(math.log10(max(1, min(point.low for point in points))))
    last = max(first + 1, math.ceil(math.log10(max(1, *(point.high for point in points)))))
    axes.set_yticks([10.0 ** exponent for exponent in range(first, last + 1)])
    axes.set_ylim(0.85 * 10 ** first, 1.15 * 10 ** last)
    axes.yaxis.set_major_formatter(_duration)
    axes.minorticks_off()
    axes.grid()
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8)


def _bar_group(axes: Axes, plot: Bars, bars: Sequence[Bar], styles: dict[str, _Style]) -> None:
    places = range(len(bars))
    axes.barh(places, [max(bar.value, 0) for bar in bars], height=0.65,
              color=[styles[bar.server].colour for bar in bars])
    for place, bar in enumerate(bars):
        if bar.low != bar.high:
            axes.hlines(place, bar.low, bar.high, color=INK, linewidth=0.8)
        axes.annotate(plot.show(bar.value), (max(bar.high, 0), place), (4, 0),
                      textcoords="offset points", va="center")
    axes.set_title(bars[0].case, loc="left")
    axes.set_yticks(places, [bar.server for bar in bars])
    axes.set(xlim=(0, 1.2 * max(0, *(bar.high for bar in bars)) or 1), ylim=(len(bars) - 0.5, -0.5))
    axes.xaxis.set_major_locator(ticker.MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(lambda value, _: plot.show(value) if value else "0")
    axes.grid(axis="x")


def _bars(figure: Figure, plot: Bars) -> None:
    """Each case has its own scale, as they may differ a thousandfold."""
    groups = [list(group) for _, group in itertools.groupby(plot.bars, lambda bar: bar.case)]
    figure.set_figheight(0.6 + 0.58 * len(groups) + 0.21 * len(plot.bars))
    column = figure.subplots(len(groups), squeeze=False,
                             gridspec_kw={"height_ratios": list(map(len, groups))})[:, 0]
    for axes, group in zip(column, groups):
        _bar_group(axes, plot, group, _styles(bar.server for bar in plot.bars))
    column[-1].set_xlabel(plot.label)


def figure_of(plot: Plot) -> Figure:
    """The plot must not be empty."""
    figure = Figure((_WIDTH_INCHES, 1), layout="constrained")
    figure.suptitle(plot.title, x=0.015, ha="left", fontsize=10.5, fontweight="bold")
    if isinstance(plot, Lines):
        _lines(figure, plot)
    else:
        _bars(figure, plot)
    return figure


def draw(plot: Plot) -> str:
    """An SVG that needs no other file."""
    text = io.StringIO()
    salt = {"svg.hashsalt": plot.title}  # in place of a random one, so that the ids repeat
    with matplotlib.rc_context(_SETTINGS), matplotlib.rc_context(salt):
        figure_of(plot).savefig(text, format="svg")
    return theme.themed(text.getvalue(), plot.title)
