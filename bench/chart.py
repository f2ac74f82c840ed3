"""Draw the ratios in a results.json of compare.py as an SVG bar chart, on standard output.

usage: chart.py RESULTS [NAME_TO_LEAVE_OUT...]
"""

import json
import math
import statistics
import sys
from collections.abc import Iterator
from html import escape
from pathlib import Path

WIDTH, LEFT, RIGHT, TOP, BOTTOM = 720, 180, 110, 58, 10
ROW, BAR = 16, 11
TICKS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500)
# Each has a contrast of over 4 both with white and with a dark page.
INK, WIN, LOSS = "#747c86", "#2f7fd1", "#d1541f"


def read_ratios(path: Path) -> dict[str, tuple[float, str]]:
    """For each workload, the fastest correct peer's time over Weft's, and that peer."""
    times: dict[str, dict[str, float]] = {}
    for row in json.loads(path.read_text()):
        if row.get("correct"):
            times.setdefault(row["workload"], {})[row["peer"]] = row["median_us"]
    ratios = {}
    for name, peers in times.items():
        if (weft := peers.pop("weft", None)) and peers:
            ratios[name] = min((time / weft, peer) for peer, time in peers.items())
    return ratios


def text(x: float, y: float, words: str, anchor: str = "start", more: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}"{more}>{escape(words)}</text>'


def draw(ratios: dict[str, tuple[float, str]]) -> Iterator[str]:
    values = [ratio for ratio, _ in ratios.values()]
    low, high = min(*values, 0.5), max(*values, 2)
    height = TOP + ROW * len(values) + BOTTOM

    def x_of(ratio: float) -> float:
        return LEFT + (WIDTH - LEFT - RIGHT) * math.log(ratio / low) / math.log(high / low)

    mean = statistics.geometric_mean(values)
    title = f"Weft's speed over the fastest peer's: {mean:.2f}x in the geometric mean"
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        f'viewBox="0 0 {WIDTH} {height}" role="img" font-family="sans-serif" font-size="12" '
        f'fill="{INK}">'
    )
    yield f"<title>{escape(title)}</title>"
    yield text(WIDTH / 2, 20, title, "middle", ' font-size="15" font-weight="bold"')
    for tick in (tick for tick in TICKS if low <= tick <= high):
        line = f"M{x_of(tick):.1f} {TOP - 6}V{height - BOTTOM}"
        yield f'<path d="{line}" stroke="{INK}" opacity="{1 if tick == 1 else 0.2}"/>'
        yield text(x_of(tick), TOP - 12, f"{tick}x", "middle")
    for index, name in enumerate(sorted(ratios, key=lambda name: ratios[name], reverse=True)):
        ratio, peer = ratios[name]
        start, end = sorted((x_of(1), x_of(ratio)))
        y, colour = TOP + ROW * index, WIN if ratio >= 1 else LOSS
        size = f'width="{max(end - start, 1):.1f}" height="{BAR}"'
        figure = f"{ratio:.{1 if ratio >= 10 else 2}f}x {peer}"
        yield text(LEFT - 10, y + BAR - 1, name, "end")
        yield f'<rect x="{start:.1f}" y="{y}" {size} fill="{colour}"/>'
        yield text(end + 5, y + BAR - 1, figure, more="" if ratio >= 1 else f' fill="{LOSS}"')
    yield "</svg>"


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    ratios = read_ratios(Path(sys.argv[1]))
    ratios = {name: ratio for name, ratio in ratios.items() if name not in sys.argv[2:]}
    if not ratios:
        sys.exit(f"{sys.argv[1]} has no workload that both Weft and a peer got right")
    print(*draw(ratios), sep="\n")


if __name__ == "__main__":
    main()
