"""Draws the ratios beside their targets, on a logarithmic axis, as SVG."""

from collections.abc import Sequence
from html import escape
from math import ceil, floor, log10

from bench.markdown import times
from bench.targets import Section

_WIDTH, _LEFT, _RIGHT, _TOP, _LINE = 860, 260, 790, 70, 19
_MET, _MISSED, _GRID = "#2166ac", "#d6604d", "#ddd"


def _text(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y}" {style}>{escape(text)}</text>'


def _box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def svg(title: str, sections: Sequence[Section]) -> str:
    ratios = [target.ratio for section in sections for target in section.targets if target.ratio]
    low, high = floor(log10(min([1, *ratios]))), ceil(log10(max([10, *ratios])))

    def x_of(ratio: float) -> float:
        return _LEFT + (_RIGHT - _LEFT) * (log10(ratio) - low) / (high - low)

    shapes = []
    y = _TOP
    for section in sections:
        bars = [(target, target.ratio) for target in section.targets if target.ratio]
        if bars:
            y += _LINE + 6
            shapes.append(_text(10, y, section.title, 'font-weight="bold"'))
        for target, ratio in bars:
            y += _LINE
            start, end = sorted((x_of(1), x_of(ratio)))
            colour = _MISSED if target.verdict == "missed" else _MET
            shapes += [
                _text(_LEFT - 10, y, target.name, 'text-anchor="end"'),
                _box(start, y - 11, end - start, 13, colour),
                _box(x_of(target.least) - 1, y - 13, 2, 17, "black"),
                _text(_WIDTH - 10, y, times(ratio), 'text-anchor="end"'),
            ]
    height = y + _LINE
    legend = "Further right is better. A black mark is the target, and a red bar misses it."
    frame = [
        _box(0, 0, _WIDTH, height, "white"),
        _text(10, 22, title, 'font-size="15" font-weight="bold"'),
        _text(10, 42, legend),
    ]
    for tick in (10.0**power for power in range(low, high + 1)):
        frame.append(_box(x_of(tick), _TOP + 5, 1, y - _TOP, _GRID))
        frame.append(_text(x_of(tick), _TOP, times(tick), 'text-anchor="middle"'))
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {height}"'
        ' font-family="sans-serif" font-size="12">'
    )
    return "\n".join([head, *frame, *shapes, "</svg>\n"])
