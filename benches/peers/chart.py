"""Draws ratios as bars on a log scale, in colours that suit a light page and a dark one."""

from __future__ import annotations

import math
from html import escape

from tables import times

_WIDTH, _ROW, _TOP = 720, 24, 44
_LABELS_END = 250
# Where a ratio of 1 stands, and how far a factor of ten reaches.
_CENTRE, _DECADE = 440, 140
_TEXT, _AHEAD, _BEHIND = "#808080", "#3b8fd6", "#d9822b"


def svg(title: str, ratios: list[tuple[str, float]]) -> str:
    bottom = _TOP + _ROW * len(ratios)
    parts = [_text(_WIDTH / 2, 20, "middle", title)]
    for tick in (0.1, 1, 10):
        line = f'x1="{_x(tick):.0f}" x2="{_x(tick):.0f}" y1="{_TOP - 8}" y2="{bottom}"'
        parts.append(f'<line {line} stroke="{_TEXT}" opacity="{1 if tick == 1 else 0.3}"/>')
        parts.append(_text(_x(tick), bottom + 18, "middle", f"{tick}×"))
    for row, (label, ratio) in enumerate(ratios):
        top, end = _TOP + _ROW * row, _x(ratio)
        box = f'x="{min(end, _CENTRE):.0f}" y="{top}" width="{abs(end - _CENTRE):.0f}" height="16"'
        parts.append(f'<rect {box} fill="{_AHEAD if ratio >= 1 else _BEHIND}"/>')
        parts.append(_text(_LABELS_END, top + 13, "end", label))
        parts.append(_text(max(end, _CENTRE) + 6, top + 13, "start", times(ratio)))
    size = f'width="{_WIDTH}" height="{bottom + 28}"'
    font = f'font-family="sans-serif" font-size="13" fill="{_TEXT}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>'
    return "\n".join([opening, *parts, "</svg>\n"])


def _x(ratio: float) -> float:
    return _CENTRE + _DECADE * math.log10(ratio)


def _text(x: float, y: int, anchor: str, text: str) -> str:
    return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}">{escape(text)}</text>'
