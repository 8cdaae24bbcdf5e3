"""Draws docs/speed.svg from the first table of docs/performance.md."""

import re
from html import escape
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"
WIDTH, LEFT, TOP, STEP, LONGEST = 760, 300, 64, 26, 400
ROW = re.compile(r"^\| ([\w-]+ \(.*?\)) \|.*?\| ([\d.]+)x \|", re.MULTILINE)


def text(x: float, y: float, words: str, extra: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {extra}>{escape(words)}</text>'


def main() -> None:
    table = next(part for part in (DOCS / "performance.md").read_text().split("\n\n") if ROW.search(part))
    ratios = sorted(((float(ratio), name) for name, ratio in ROW.findall(table)), reverse=True)
    unit, bottom = LONGEST / ratios[0][0], TOP + STEP * len(ratios)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 34}" width="{WIDTH}"',
        ' font-family="sans-serif" font-size="13" fill="#1f2933"><rect width="100%" height="100%" fill="white"/>',
        text(16, 26, "How many times as fast rf fits as the fastest peer", 'font-size="16" font-weight="bold"'),
        text(
            16,
            46,
            "Same data, trees and settings, on two cores. In brackets: rows × features, trees.",
            'fill="#52606d"',
        ),
    ]
    for index, (ratio, name) in enumerate(ratios):
        y = TOP + STEP * index
        parts.append(text(LEFT - 10, y + 15, name, 'text-anchor="end"'))
        parts.append(f'<rect x="{LEFT}" y="{y + 1}" width="{ratio * unit:.0f}" height="19" fill="#0072b2"/>')
        parts.append(text(LEFT + ratio * unit + 6, y + 15, f"{ratio}x"))
    parts.append(f'<path d="M{LEFT + unit:.0f} {TOP - 4}V{bottom + 4}" stroke="#d55e00" stroke-width="2"/>')
    parts.append(text(LEFT + unit, bottom + 20, "the peer", 'text-anchor="middle" fill="#d55e00"'))
    (DOCS / "speed.svg").write_text("\n".join(parts) + "\n</svg>\n")


if __name__ == "__main__":
    main()
