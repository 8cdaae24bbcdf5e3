"""Writes trial.csv: a made-up trial, in which some patients relapse and the others are followed for a while."""

import math
import random
from pathlib import Path

draw = random.Random(1)
lines = ["age,stage,treatment,marker,days,relapse"]
for _ in range(800):
    age, stage, treatment = draw.randint(35, 80), draw.choice(["I", "II", "III"]), draw.choice(["new", "usual"])
    level = draw.gauss(0, 1)
    log_hazard = 0.02 * (age - 55) + 0.7 * len(stage) - 0.6 * (treatment == "new") + 0.9 * max(level, 0)
    until_relapse = draw.weibullvariate(3500 * math.exp(-log_hazard / 1.3), 1.3)
    followed = draw.uniform(200, 1800)
    marker = "" if draw.random() < 0.05 else f"{20 * math.exp(level / 2):.1f}"
    days, relapse = math.ceil(min(until_relapse, followed)), "yes" if until_relapse < followed else "no"
    lines.append(f"{age},{stage},{treatment},{marker},{days},{relapse}")
Path(__file__).with_name("trial.csv").write_text("\n".join(lines) + "\n")
