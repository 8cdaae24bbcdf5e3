"""Writes machines.csv: made-up inspections of machines, of which about one in twenty is followed by a failure."""

import math
import random
from datetime import date, timedelta
from pathlib import Path

draw = random.Random(1)
lines = ["machine,inspected,kind,age_years,temperature,vibration,failure"]
machines = [(f"M{number:03}", draw.choice(["fan", "press", "pump"]), draw.randint(1, 15)) for number in range(150)]
for week in range(20):
    for number, (name, kind, age) in enumerate(machines):
        day = date(2026, 1, 5) + timedelta(weeks=week, days=number % 5)
        heat, shake = draw.gauss(0, 1), draw.gauss(0, 1)
        log_odds = -7.3 + 2 * max(heat, 0) + 1.8 * shake + 0.1 * age + (kind == "pump")
        failure = "yes" if draw.random() < 1 / (1 + math.exp(-log_odds)) else "no"
        vibration = "" if draw.random() < 0.03 else f"{4 + shake:.2f}"
        lines.append(f"{name},{day},{kind},{age},{60 + 8 * heat:.1f},{vibration},{failure}")
Path(__file__).with_name("machines.csv").write_text("\n".join(lines) + "\n")
