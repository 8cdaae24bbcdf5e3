"""Draws docs/speed.svg and docs/accuracy.svg from the tables of docs/performance.md."""

import math
import re
from html import escape
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"
WIDTH, LEFT, TOP, STEP, LONGEST = 760, 300, 64, 26, 400
ROW = re.compile(r"^\| ([\w-]+ \(.*?\)) \|.*?\| ([\d.]+)x \|", re.MULTILINE)
TOOL = re.compile(r"^\| (rf [\w -]+|LightGBM|XGBoost|CatBoost) \| ([\d.]+) \|.*\| ([\d.]+) \|$", re.MULTILINE)


def text(x: float, y: float, words: str, extra: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {extra}>{escape(words)}</text>'


def start(height: int, title: str, subtitle: str) -> list[str]:
    return [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}"',
        ' font-family="sans-serif" font-size="13" fill="#1f2933"><rect width="100%" height="100%" fill="white"/>',
        text(16, 26, title, 'font-size="16" font-weight="bold"'),
        text(16, 46, subtitle, 'fill="#52606d"'),
    ]


def accuracy(page: str) -> list[str]:
    def across(seconds: float) -> float:
        return 70 + 220 * math.log10(seconds / 0.05)

    def down(loss: float) -> float:
        return 70 + 1000 * (1.08 - loss)

    subtitle = "Geometric means over the tables, with every tool at its defaults. Lower left is better."
    parts = start(360, "Test loss, as a share of the best other forest's, against time", subtitle)
    for loss in (0.85, 0.9, 0.95, 1.0, 1.05):
        parts.append(f'<path d="M70 {down(loss):.0f}H730" stroke="{"#9aa5b1" if loss == 1 else "#e4e7eb"}"/>')
        parts.append(text(62, down(loss) + 4, f"{loss:.2f}", 'text-anchor="end" fill="#52606d"'))
    for seconds in (0.1, 1, 10):
        parts.append(f'<path d="M{across(seconds):.0f} 70V312" stroke="#e4e7eb"/>')
        parts.append(text(across(seconds), 328, f"{seconds} s", 'text-anchor="middle" fill="#52606d"'))
    parts.append(text(400, 348, "CPU time to train", 'text-anchor="middle"'))
    for tool, loss, seconds in TOOL.findall(page):
        x, y, is_ours = across(float(seconds)), down(float(loss)), tool.startswith("rf")
        parts.append(f'<circle cx="{x:.0f}" cy="{y:.0f}" r="6" fill="{"#0072b2" if is_ours else "#d55e00"}"/>')
        if is_ours:
            parts.append(text(x + 11, y + 4, tool, 'font-weight="bold"' if tool == "rf train" else ""))
        else:
            parts.append(text(x - 11, y + 4, tool, 'text-anchor="end"'))
    return parts


def speed(page: str) -> list[str]:
    table = next(part for part in page.split("\n\n") if ROW.search(part))
    ratios = sorted(((float(ratio), name) for name, ratio in ROW.findall(table)), reverse=True)
    unit, bottom = LONGEST / ratios[0][0], TOP + STEP * len(ratios)
    subtitle = "Same data, trees and settings, on two cores. In brackets: rows × features, trees."
    parts = start(bottom + 34, "How many times as fast rf fits as the fastest peer", subtitle)
    for index, (ratio, name) in enumerate(ratios):
        y = TOP + STEP * index
        parts.append(text(LEFT - 10, y + 15, name, 'text-anchor="end"'))
        parts.append(f'<rect x="{LEFT}" y="{y + 1}" width="{ratio * unit:.0f}" height="19" fill="#0072b2"/>')
        parts.append(text(LEFT + ratio * unit + 6, y + 15, f"{ratio}x"))
    parts.append(f'<path d="M{LEFT + unit:.0f} {TOP - 4}V{bottom + 4}" stroke="#d55e00" stroke-width="2"/>')
    parts.append(text(LEFT + unit, bottom + 20, "the peer", 'text-anchor="middle" fill="#d55e00"'))
    return parts


def main() -> None:
    page = (DOCS / "performance.md").read_text()
    for draw in (accuracy, speed):
        (DOCS / f"{draw.__name__}.svg").write_text("\n".join(draw(page)) + "\n</svg>\n")


if __name__ == "__main__":
    main()
