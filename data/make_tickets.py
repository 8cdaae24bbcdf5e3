"""Writes tickets.csv: made-up messages to a help desk, of which some were passed on as urgent."""

import csv
import math
import random
from pathlib import Path

draw = random.Random(1)
OPENINGS = ["", "", "Hello, ", "Hi team, ", "Good morning, ", "Sorry to bother you, but "]
THINGS = ["the login page", "our dashboard", "the mobile app", "the monthly export", "checkout", "the search box"]
# Each with what it adds to the log odds of being urgent.
TROUBLES = {"is down": 3, "crashes": 2.5, "is slow": 0.5, "looks odd": -1, "has a typo": -2, "is hard to find": -1.5}
TIMES = ["", "since Monday", "after the update", "again", "on my laptop", "this morning"]
ENDINGS = {".": 0, ". Thanks.": 0, ". No rush.": -2, ". Customers are waiting!": 2, ". Any ideas?": 0}

with Path(__file__).with_name("tickets.csv").open("w", newline="") as file:
    rows = csv.writer(file, lineterminator="\n")
    rows.writerow(["plan", "seats", "message", "urgent"])
    for _ in range(600):
        plan, seats = draw.choice(["free", "team", "business"]), draw.randint(1, 80)
        trouble, ending = draw.choice(list(TROUBLES)), draw.choice(list(ENDINGS))
        message = f"{draw.choice(OPENINGS)}{draw.choice(THINGS)} {trouble} {draw.choice(TIMES)}".strip() + ending
        log_odds = 1.5 * (TROUBLES[trouble] + ENDINGS[ending]) + 2 * (plan == "business") - 3
        urgent = "yes" if draw.random() < 1 / (1 + math.exp(-log_odds)) else "no"
        rows.writerow([plan, seats, message[0].upper() + message[1:], urgent])
