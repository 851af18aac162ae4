"""A bar chart of speed ratios, as SVG that reads on light and dark pages."""

from __future__ import annotations

import math
from html import escape

LEFT, TOP, WIDTH, BAR, GAP = 110, 52, 520, 14, 12
INK, COLOURS = "#6e7781", ["#2f81f7", "#d18616", "#3fb950", "#a371f7"]


def text(x: float, y: float, words: str, anchor: str = "start", colour: str = INK) -> str:
    place = f'x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"'
    return f'<text {place} fill="{colour}">{escape(words)}</text>'


def ratios(title: str, series: list[str], rows: dict[str, list[float]]) -> str:
    """Each row has a ratio for each series. A line marks 1."""
    largest = max(1.0, *(value for values in rows.values() for value in values))
    scale = WIDTH / (math.ceil(2 * largest) / 2)
    parts = [text(LEFT, 18, title)]
    parts += [
        text(LEFT + 110 * i, 38, f"■ {s}", colour=COLOURS[i % 4]) for i, s in enumerate(series)
    ]
    y = TOP
    for name, values in rows.items():
        parts.append(text(LEFT - 8, y + BAR * len(values) / 2 + 4, name, "end"))
        for i, value in enumerate(values):
            size = f'width="{value * scale:.0f}" height="{BAR - 2}"'
            parts.append(f'<rect x="{LEFT}" y="{y}" {size} fill="{COLOURS[i % 4]}"/>')
            parts.append(text(LEFT + value * scale + 6, y + BAR - 4, f"{value:.2f}"))
            y += BAR
        y += GAP
    line = f"M{LEFT + scale:.0f} {TOP - 4}V{y - GAP + 4}"
    parts.append(f'<path d="{line}" stroke="{INK}" stroke-dasharray="3"/>')
    parts.append(text(LEFT + scale, y + 6, "1", "middle"))
    box = f'viewBox="0 0 {LEFT + WIDTH + 50} {y + 14}" font-family="sans-serif" font-size="12"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {box}>', *parts, "</svg>\n"])
