"""Writes made-up loans for the guide: loans.csv, with two faults to find, and two months of new applications."""

import math
import random
from pathlib import Path

draw = random.Random(1)
FEATURES = "region,purpose,income,amount,months,years_in_job,late_payments"


def applicant(income_per: int = 1) -> tuple[str, float]:
    """A row's features, with the yearly income divided by `income_per`, and its chance of default."""
    region, purpose = draw.choice(["east", "north", "south", "west"]), draw.choice(["car", "home", "study", "travel"])
    income, amount = 18_000 + draw.lognormvariate(10, 0.6), draw.lognormvariate(9, 0.6)
    months, years, late = draw.choice([12, 24, 36, 60]), int(draw.expovariate(1 / 6)), int(draw.expovariate(1.1))
    log_odds = -3.9 + 5 * amount / income + 0.9 * late - 0.17 * years + 0.012 * months + 0.6 * (purpose == "travel")
    job = "" if draw.random() < 0.04 else years
    row = f"{region},{purpose},{round(income / income_per, -1):.0f},{round(amount, -2):.0f},{months},{job},{late}"
    return row, 1 / (1 + math.exp(-log_odds))


def write(name: str, lines: list[str]) -> None:
    Path(__file__).with_name(name).write_text("\n".join(lines) + "\n")


loans = []
for row, chance in (applicant() for _ in range(2000)):
    defaults = draw.random() < chance
    # Reminders are sent after a default, so nobody knows them when the loan is granted.
    loans.append(f"{row},{draw.randint(2, 6) if defaults else int(draw.random() < 0.1)},{'yes' if defaults else 'no'}")
# Some loans were exported twice.
write("loans.csv", [f"{FEATURES},reminders,default", *loans, *loans[-500:]])
for month, income_per in [("may", 1), ("june", 12)]:
    rows = [f"{month[0].upper()}{number:03},{applicant(income_per)[0]}" for number in range(1, 201)]
    write(f"loans-{month}.csv", [f"application,{FEATURES}", *rows])
