"""The results as an SVG chart: a bar for each comparison of our time with a peer's."""

import math
from collections.abc import Iterator, Sequence
from html import escape

from bench.harness import Comparison
from bench.report import Outcome

_LABELS, _PLOT, _MARGIN, _LINE = 480, 380, 50, 20  # Pixels.
_TICKS = {0.1: "10× slower", 1: "the same", 10: "10× faster", 100: "100×"}
_LOWEST, _HIGHEST = 0.05, 500


def _x(speed: float) -> float:
    share = math.log(min(max(speed, _LOWEST), _HIGHEST) / _LOWEST) / math.log(_HIGHEST / _LOWEST)
    return round(_LABELS + _PLOT * share, 1)


def _text(x: float, y: float, text: str, anchor: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(text.replace("`", ""))}</text>'


def _bar(y: int, title: str, comparison: Comparison) -> Iterator[str]:
    left, right = sorted((_x(1), _x(comparison.speed)))
    yield _text(_LABELS - 8, y + 11, f"{title} · {comparison.peer}", "end")
    yield f'<rect x="{left}" y="{y}" width="{max(right - left, 1):.1f}" height="14" fill="#2b6cb0"/>'
    yield _text(_LABELS + _PLOT + _MARGIN - 6, y + 11, f"{comparison.speed:.3g}×", "end")


def svg(outcomes: Sequence[Outcome]) -> str:
    bars = [
        (outcome.row.title, verdict.comparison)
        for outcome in outcomes
        for verdict in outcome.verdicts
        if verdict.comparison
    ]
    width, bottom = _LABELS + _PLOT + _MARGIN, _MARGIN + _LINE * len(bars)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 10}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        _text(width / 2, 18, "Our speed as a multiple of each peer's.", "middle"),
    ]
    for speed, name in _TICKS.items():
        parts.append(f'<path d="M{_x(speed)} {_MARGIN - 4}V{bottom}" stroke="#ccc"/>')
        parts.append(_text(_x(speed), _MARGIN - 10, name, "middle"))
    for line, bar in enumerate(bars):
        parts += _bar(_MARGIN + _LINE * line, *bar)
    return "\n".join([*parts, "</svg>\n"])
