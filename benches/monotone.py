"""What monotone effects cost in test loss, beside scikit-learn's `monotonic_cst`, and whether they leave any dip.

python benches/monotone.py TABLES [NAME ...]
"""

import io
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from tables import CACHE, RF, Table, loss, loss_of, print_header, print_row, read_index, rf, run

TREES = 100
# 1 is increasing, and -1 decreasing: in the number, or in the rarer class.
EFFECTS = {
    "adult": {"capital-gain": 1},
    "california": {"median_income": 1},
    "ames": {"OverallQual": 1, "GrLivArea": 1, "YearBuilt": 1},
    "abalone": {"Shell_weight": 1, "Shucked_weight": -1},
    "bike_sharing": {"hum": -1, "windspeed": -1, "yr": 1},
    "bank_marketing": {"euribor3m": -1, "campaign": -1},
    "titanic": {"Fare": 1, "Age": -1, "Pclass": -1},
}
MODEL = CACHE / "monotone.rf"


def ours(table: Table, effects: dict[str, int], *flags: str) -> float:
    directions = [f"--{'increasing' if way > 0 else 'decreasing'}={name}" for name, way in effects.items()]
    rf(
        "train",
        table.train,
        "--target",
        table.target,
        "--task",
        table.task,
        "--trees",
        TREES,
        *directions,
        *flags,
        "-o",
        MODEL,
    )
    return loss_of(rf("eval", MODEL, table.test)["test"])


def theirs(table: Table, effects: dict[str, int]) -> float:
    """With the features of the last model, and the plain forest's settings."""
    train = pd.read_csv(table.train)
    both = pd.concat([train, pd.read_csv(str(table.test))])
    x, y = pd.get_dummies(both[rf("show", MODEL)["features"]]), both[table.target]
    x = x.fillna(x[: len(train)].median()).astype(float)
    settings = {"n_estimators": TREES, "random_state": 0, "monotonic_cst": [effects.get(name, 0) for name in x]}
    if table.task == "regression":
        forest = RandomForestRegressor(max_features=1 / 3, min_samples_split=5, **settings)
        predict = forest.predict
    else:
        forest, y = RandomForestClassifier(**settings), (y == y.value_counts().idxmin()).astype(int)
        predict = forest.predict_proba
    forest.fit(x[: len(train)], y[: len(train)])
    return loss(predict(x[len(train) :]), y[len(train) :].to_numpy())


def dips(table: Table, effects: dict[str, int]) -> int:
    """How often the last model's answer goes the wrong way, as 200 test rows move through up to 200 values."""
    test, count = pd.read_csv(str(table.test), dtype=str, keep_default_na=False), 0
    has_classes = table.task == "classification"
    answer = f"p_{test[table.target].value_counts().idxmin()}" if has_classes else "prediction"
    for name, way in effects.items():
        values = pd.to_numeric(test[name], errors="coerce").dropna().drop_duplicates()[:200].sort_values()
        rows = test[:200].drop(columns=name).merge(values.rename(name), how="cross")
        rows.to_csv(CACHE / "grid.csv", index=False)
        output = run([RF, "predict", MODEL, CACHE / "grid.csv", *["--proba"] * has_classes])[0]
        curves = pd.read_csv(io.StringIO(output), dtype=str)[answer].map(float).to_numpy()
        count += int((way * np.diff(curves.reshape(-1, len(values))) < 0).sum())
    return count


def main() -> None:
    CACHE.mkdir(parents=True, exist_ok=True)
    tables = read_index(Path(sys.argv[1]))
    print_header("Table", "Free", "Its dips", "Monotone", "Its dips", "Monotone, plain", "scikit-learn")
    for name in sys.argv[2:] or EFFECTS:
        table, effects = tables[name], EFFECTS[name]
        cells = [cell for asked in ({}, effects) for cell in (f"{ours(table, asked):.4g}", dips(table, effects))]
        print_row(name, *cells, f"{ours(table, effects, '--plain'):.4g}", f"{theirs(table, effects):.4g}")


if __name__ == "__main__":
    main()
