"""The plots' colours, and how matplotlib's SVG comes to follow a light or dark theme.

Each inline style becomes a class, with a second rule for the dark. Not CSS variables, which
only browsers understand.
"""

from __future__ import annotations

import re
import zlib
from xml.etree import ElementTree

# From light to dark.
_SERIES = {"#0969da": "#58a6ff", "#cf4a00": "#ff9248", "#00848f": "#39d0d8", "#9a6700": "#e3c141",
           "#bf3989": "#ff80c8", "#1a7f37": "#56d364", "#8250df": "#bc8cff", "#6e7781": "#9da7b1"}
PAPER, INK, FAINT, GRID = "#ffffff", "#1f2328", "#59636e", "#d8dee4"
COLOURS = tuple(_SERIES)
_DARK = {PAPER: "#0d1117", INK: "#e6edf3", FAINT: "#9198a1", GRID: "#30363d", **_SERIES}
_SVG = "http://www.w3.org/2000/svg"


def _class_of(style: str) -> str:
    """Named for its content, since the plots in a page share their rules."""
    return f"s{zlib.crc32(style.encode()):x}"


def _sheet(styles: list[str]) -> str:
    def rules(chosen: list[str]) -> str:
        return "".join(f".{_class_of(style)}{{{style}}}" for style in chosen)

    dark = re.sub(r"#[0-9a-f]{6}", lambda colour: _DARK.get(colour[0], colour[0]), rules(styles))
    return f"{rules(styles)}@media(prefers-color-scheme:dark){{{dark}}}"


def _shrink(element: ElementTree.Element, source: str) -> None:
    element.tail = None
    if not element.tag.endswith("}text"):
        element.text = None
    for name, value in list(element.items()):
        if name == "id" and f"#{value}" not in source:
            del element.attrib[name]
        elif name in ("d", "x", "y", "transform"):
            element.set(name, " ".join(re.sub(r"(\.\d\d)\d+", r"\1", value).split()))


def themed(source: str, title: str) -> str:
    root = ElementTree.fromstring(source)
    root[:] = [child for child in root if not child.tag.endswith("}metadata")]
    styles = []
    for element in root.iter():
        _shrink(element, source)
        if style := element.attrib.pop("style", ""):
            styles.append(style)
            element.set("class", _class_of(style))
    for tag, text in (("style", _sheet(list(dict.fromkeys(styles)))), ("title", title)):
        root.insert(0, ElementTree.Element(f"{{{_SVG}}}{tag}"))
        root[0].text = text
    root.set("role", "img")
    ElementTree.register_namespace("", _SVG)  # HTML knows only the usual prefixes
    ElementTree.register_namespace("xlink", "http://www.w3.org/1999/xlink")
    return ElementTree.tostring(root, encoding="unicode") + "\n"
