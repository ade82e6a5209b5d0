"""Draws a tree as SVG, and writes it for Graphviz."""

import colorsys
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

from sqlprep.report.charts import COLOURS, INK

_FAINT, _LINE = "#52606d", "#9aa5b1"
_HEIGHT, _LEVEL, _GAP, _MARGIN = 46, 100, 14, 16
_LONGEST = 32  # characters; the whole text shows on hovering


@dataclass(eq=False)
class Box:
    title: str
    note: str
    edge: str  # the label on the line that leads here
    shares: Sequence[float]  # of the classes
    children: Sequence["Box"]
    hides_more: bool = False

    @property
    def width(self) -> float:
        return max(_width(self.title, 13), _width(self.note, 11), 30) + 20

    @property
    def colour(self) -> str:
        return _colour(max(range(len(self.shares)), key=self.shares.__getitem__, default=0))


def svg(root: Box, legend: Sequence[str] = ()) -> str:
    offsets: dict[Box, float] = {}
    outline = _lay_out(root, offsets)
    left = min(start for start, _ in outline)
    width = max(max(end for _, end in outline) - left, 200) + 2 * _MARGIN
    keys, top = _legend(legend, width)
    middle = (width - max(end for _, end in outline) - left) / 2
    height = top + (len(outline) - 1) * _LEVEL + _HEIGHT + _MARGIN
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}" '
        f'viewBox="0 0 {width:.0f} {height:.0f}" font-family="Helvetica, Arial, sans-serif" text-anchor="middle">'
    )
    paper = '<rect width="100%" height="100%" fill="white"/>'
    return "\n".join([opening, paper, *keys, *_drawn(root, middle, top, offsets), "</svg>\n"])


def dot(root: Box) -> str:
    lines = ["digraph tree {", '  node [shape=box, fontname="Helvetica"];', '  edge [fontname="Helvetica"];']
    stack, count = [(root, -1)], 0
    while stack:
        box, parent = stack.pop()
        style = "" if box.children else f', style="rounded,filled", fillcolor="{box.colour}40"'
        lines.append(f'  n{count} [label="{_quoted(box.title)}\\n{_quoted(box.note)}"{style}];')
        if parent >= 0:
            lines.append(f'  n{parent} -> n{count} [label="{_quoted(box.edge)}"];')
        stack += [(child, count) for child in reversed(box.children)]
        count += 1
    return "\n".join([*lines, "}\n"])


def _lay_out(box: Box, offsets: dict[Box, float]) -> list[tuple[float, float]]:
    """Packs the subtrees as closely as their outlines allow. Gives each level's ends, from the box's middle."""
    below: list[tuple[float, float]] = []
    for child in box.children:
        outline = _lay_out(child, offsets)
        shift = offsets[child] = max((a[1] - b[0] + _GAP for a, b in zip(below, outline, strict=False)), default=0.0)
        moved = [(start + shift, end + shift) for start, end in outline]
        below = [
            *((a[0], b[1]) for a, b in zip(below, moved, strict=False)),
            *below[len(moved) :],
            *moved[len(below) :],
        ]
    middle = offsets[box.children[-1]] / 2 if box.children else 0.0
    for child in box.children:
        offsets[child] -= middle
    half = max(box.width, _width(box.edge, 11)) / 2
    return [(-half, half), *((start - middle, end - middle) for start, end in below)]


def _drawn(box: Box, x: float, y: float, offsets: dict[Box, float]) -> Iterator[str]:
    fork, left = y + _HEIGHT + 14, x - box.width / 2
    for child in box.children:
        at = x + offsets[child]
        yield f'<path d="M{x:.1f} {y + _HEIGHT}V{fork}H{at:.1f}V{y + _LEVEL}" fill="none" stroke="{_LINE}"/>'
        yield f'<rect x="{at - 3:.1f}" y="{fork + 12}" width="6" height="16" fill="white"/>'
        yield _text(child.edge, at, fork + 24, 11, INK)
        yield from _drawn(child, at, y + _LEVEL, offsets)
    look = f'fill="white" stroke="{_FAINT}"'
    if not box.children:
        look = (
            f'fill="{box.colour}" fill-opacity="0.16" stroke="{box.colour}"'
            + ' stroke-dasharray="4 3"' * box.hides_more
        )
    yield f'<rect x="{left:.1f}" y="{y}" width="{box.width:.1f}" height="{_HEIGHT}" rx="5" {look}/>'
    lower = 0 if box.shares else 3
    yield _text(box.title, x, y + 17 + lower, 13, INK, ' font-weight="bold"')
    yield _text(box.note, x, y + 31 + lower, 11, _FAINT)
    start = left + 6
    for index, share in enumerate(box.shares):
        if (length := share * (box.width - 12)) >= 0.1:
            yield f'<rect x="{start:.1f}" y="{y + 36}" width="{length:.1f}" height="5" fill="{_colour(index)}"/>'
        start += length


def _legend(names: Sequence[str], width: float) -> tuple[list[str], int]:
    """The keys, and where the tree can start."""
    parts, x, y = [], float(_MARGIN), _MARGIN
    for index, name in enumerate(names):
        room = _width(name, 11) + 28
        if x > _MARGIN and x + room > width:
            x, y = _MARGIN, y + 18
        parts.append(f'<rect x="{x:.1f}" y="{y}" width="10" height="10" fill="{_colour(index)}"/>')
        parts.append(_text(name, x + 14, y + 9, 11, _FAINT, ' text-anchor="start"'))
        x += room
    return parts, y + 26 if names else y


def _text(text: str, x: float, y: float, size: int, colour: str, more: str = "") -> str:
    hover = f"<title>{escape(text)}</title>" if len(text) > _LONGEST else ""
    return f'<text x="{x:.1f}" y="{y}" font-size="{size}" fill="{colour}"{more}>{escape(_cut(text))}{hover}</text>'


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…"


def _width(text: str, size: int) -> float:
    """A generous guess, as the font is the viewer's."""
    wide = sum(unicodedata.east_asian_width(char) in "WF" or char in "MWmw@" for char in _cut(text))
    return size * (0.62 * len(_cut(text)) + 0.4 * wide)


def _colour(index: int) -> str:
    if index < len(COLOURS):
        return COLOURS[index]
    red, green, blue = colorsys.hls_to_rgb(index * 0.381966 % 1, 0.35 + index % 3 * 0.12, 0.55)
    return f"#{int(red * 255):02x}{int(green * 255):02x}{int(blue * 255):02x}"


def _quoted(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
