"""Several targets in one forest of 100 trees, against scikit-learn's: test loss, and time. Both have their defaults.

The loss is the root of the share of guessing's squared error that is left, averaged over the targets. Our time is the
whole command, up to a saved compact model with its OOB scores; scikit-learn's is `fit` alone, on all cores.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from tables import CACHE, geometric_mean, print_header, print_row, read_index, rf

TREES = 100
TRAIN, TEST, MODEL = CACHE / "train.csv", CACHE / "test.csv", CACHE / "model.rf"
JOBS = [
    ("abalone", "regression", ["Rings", "Shell_weight", "Height"]),
    ("bike_sharing", "regression", ["cnt", "hum", "temp"]),
    ("california", "regression", ["median_house_value", "median_income", "housing_median_age"]),
    ("protein", "regression", ["RMSD", "F3", "F8"]),
    ("adult", "classification", ["income", "sex", "marital-status", "race"]),
    ("bank_marketing", "classification", ["y", "housing", "loan", "marital"]),
]


def ours(task: str, targets: list[str]) -> tuple[float, float]:
    start = time.perf_counter()
    rf("train", TRAIN, *(f"--target={name}" for name in targets), "--task", task, "--trees", TREES, "-o", MODEL)
    seconds, scores = time.perf_counter() - start, rf("eval", MODEL, TEST)["test"]["targets"]
    left = [1 - own["r2"] if task == "regression" else own["brier"] / own["baseline_brier"] for own in scores]
    return seconds, float(np.sqrt(np.mean(left)))


def theirs(task: str, targets: list[str]) -> tuple[float, float]:
    train, test = pd.read_csv(TRAIN), pd.read_csv(TEST)
    kind = RandomForestRegressor if task == "regression" else RandomForestClassifier
    forest, start = kind(TREES, n_jobs=-1, random_state=0), time.perf_counter()
    forest.fit(train.drop(columns=targets), train[targets])
    seconds, rows = time.perf_counter() - start, test.drop(columns=targets)
    if task == "regression":
        answers, truths = forest.predict(rows).T[..., None], test[targets].to_numpy().T[..., None]
    else:
        answers = forest.predict_proba(rows)
        truths = [test[[name]].to_numpy() == classes for name, classes in zip(targets, forest.classes_, strict=True)]
    pairs = zip(answers, truths, strict=True)
    left = [((answer - truth) ** 2).mean(axis=0).sum() / truth.var(axis=0).sum() for answer, truth in pairs]
    return seconds, float(np.sqrt(np.mean(left)))


def write_as_numbers(train: Path, test: Path, targets: list[str]) -> None:
    """Both get the same matrix, with text as integer codes."""
    both = pd.concat({"train": pd.read_csv(train), "test": pd.read_csv(test)}).dropna(subset=targets)
    for name in both.select_dtypes(exclude="number"):
        both[name] = both[name].astype("category").cat.codes
    both.loc["train"].to_csv(TRAIN, index=False)
    both.loc["test"].to_csv(TEST, index=False)


def main() -> None:
    CACHE.mkdir(parents=True, exist_ok=True)
    tables, ratios = read_index(Path(sys.argv[1])), []
    print_header("Table", "Targets", "Loss", "scikit-learn's", "Seconds", "scikit-learn's")
    for name, task, targets in JOBS:
        write_as_numbers(tables[name].train, Path(str(tables[name].test)), targets)
        (seconds, loss), (their_seconds, their_loss) = (
            min(job(task, targets) for _ in range(2)) for job in (ours, theirs)
        )
        ratios.append((loss / their_loss, seconds / their_seconds))
        print_row(name, len(targets), f"{loss:.3f}", f"{their_loss:.3f}", f"{seconds:.2f}", f"{their_seconds:.2f}")
    loss, seconds = (geometric_mean(column) for column in zip(*ratios, strict=True))
    print(f"\nOver scikit-learn's, geometric mean: loss {loss:.3f}, time {seconds:.2f}")


if __name__ == "__main__":
    main()
