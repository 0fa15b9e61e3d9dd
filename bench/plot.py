#!/usr/bin/env python3
"""Draws time per key against filter size from the JSON of the bench's cells suite."""

import argparse
import json
import math
import statistics
from collections import defaultdict
from dataclasses import dataclass
from html import escape
from pathlib import Path

OPERATIONS = ("insert", "query")
PANEL_WIDTH, PANEL_HEIGHT, LEFT, TOP = 330, 320, 55, 35
LEGEND_LEFT = 2 * (PANEL_WIDTH + LEFT) + 25
WIDTH, HEIGHT = LEGEND_LEFT + 190, TOP + PANEL_HEIGHT + 50

# The stroke of each highlighted series. The other peers take the muted colours.
STROKES = {
    "linebloom": 'stroke="#0057b8" stroke-width="3.5"',
    "Boost": 'stroke="#d55e00" stroke-width="2"',
    "Boost on huge pages": 'stroke="#d55e00" stroke-width="2" stroke-dasharray="7 4"',
    "floor": 'stroke="#222" stroke-width="1.5" stroke-dasharray="2 3"',
}
MUTED_COLORS = ("#009e73", "#cc79a7", "#e6ab02", "#56b4e9", "#999999")

Times = dict[str, dict[str, dict[float, list[float]]]]  # operation, candidate, capacity


def read_times(paths: list[Path]) -> Times:
    times: Times = {operation: defaultdict(lambda: defaultdict(list)) for operation in OPERATIONS}
    for path in paths:
        for run in json.loads(path.read_text(encoding="utf-8"))["benchmarks"]:
            suite, scenario, operation = run["name"].split("/")[:3]
            if suite != "cells" or "fpr=" in scenario or run["run_type"] != "iteration":
                continue
            for counter, value in run.items():
                name, _, metric = counter.partition(":")
                if metric == "ns_per_key":
                    times[operation][name][run["capacity"]].append(value)
    if not all(times.values()):
        raise ValueError("no insert and query results of the cells suite at the default rate")
    return times


@dataclass
class LogAxis:
    low: float
    high: float
    start: float
    length: float

    def to_pixel(self, value: float) -> float:
        return self.start + self.length * math.log(value / self.low, self.high / self.low)


def render_text(x: float, y: float, content: str, anchor: str = "middle", extra: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {extra}>{escape(content)}</text>'


def render_line(points: list[tuple[float, float]], stroke: str = 'stroke="#e3e3e3"') -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{path}" fill="none" {stroke}/>'


def render_grid(title: str, capacities: list[float], x: LogAxis, y: LogAxis) -> list[str]:
    middle = x.start + x.length / 2
    parts = [
        render_text(middle, TOP - 15, f"Bulk {title}, ns per key", extra='font-weight="bold"'),
        render_text(middle, y.start + 40, "keys that the filter is sized for"),
    ]
    for capacity in capacities:
        digits, exponent = f"{capacity:.2e}".split("e")
        parts.append(render_line([(x.to_pixel(capacity), y.start), (x.to_pixel(capacity), TOP)]))
        parts.append(
            render_text(x.to_pixel(capacity), y.start + 18, f"{float(digits):g}e{int(exponent)}")
        )
    for ns in (step * 10.0**power for power in range(-2, 4) for step in (1, 2, 5)):
        if y.low <= ns <= y.high:
            parts.append(
                render_line([(x.start, y.to_pixel(ns)), (x.start + x.length, y.to_pixel(ns))])
            )
            parts.append(render_text(x.start - 6, y.to_pixel(ns) + 4, f"{ns:g}", "end"))
    return parts


def render_chart(times: Times) -> str:
    series = [points for operation in times.values() for points in operation.values()]
    capacities = sorted({capacity for points in series for capacity in points})
    all_ns = [statistics.median(ns) for points in series for ns in points.values()]
    names = {name for operation in times.values() for name in operation}
    strokes = {name: stroke for name, stroke in STROKES.items() if name in names}
    for i, name in enumerate(sorted(names - STROKES.keys())):
        strokes[name] = f'stroke="{MUTED_COLORS[i % len(MUTED_COLORS)]}" stroke-width="1.5"'

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" '
        'font-family="sans-serif" font-size="13">',
        "<title>Nanoseconds per key against filter size; lower is faster</title>",
        '<rect width="100%" height="100%" fill="#fff"/>',
    ]
    y = LogAxis(min(all_ns) / 1.3, max(all_ns) * 1.3, TOP + PANEL_HEIGHT, -PANEL_HEIGHT)
    for i, operation in enumerate(OPERATIONS):
        left = LEFT + i * (PANEL_WIDTH + LEFT)
        x = LogAxis(capacities[0] / 1.5, capacities[-1] * 1.5, left, PANEL_WIDTH)
        parts += render_grid(operation, capacities, x, y)
        for name, stroke in reversed(strokes.items()):
            measured = sorted(times[operation][name].items())
            points = [
                (x.to_pixel(keys), y.to_pixel(statistics.median(ns))) for keys, ns in measured
            ]
            parts.append(render_line(points, stroke))
            parts += [f'<circle cx="{a:.1f}" cy="{b:.1f}" r="1" {stroke}/>' for a, b in points]
    for i, (name, stroke) in enumerate(strokes.items()):
        height = TOP + 10 + 22 * i
        parts.append(render_line([(LEGEND_LEFT, height), (LEGEND_LEFT + 28, height)], stroke))
        parts.append(render_text(LEGEND_LEFT + 35, height + 4, name, "start"))
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", type=Path, nargs="+", help="files from --benchmark_out")
    default = Path(__file__).resolve().parent.parent / "docs" / "performance.svg"
    parser.add_argument("-o", "--output", type=Path, default=default)
    arguments = parser.parse_args()
    try:
        arguments.output.write_text(render_chart(read_times(arguments.json)), encoding="utf-8")
    except (OSError, ValueError) as error:
        parser.exit(1, f"plot.py: {error}\n")


if __name__ == "__main__":
    main()
