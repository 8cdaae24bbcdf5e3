"""Checks that one exact tree reaches the training loss of scikit-learn's tree at the same depth.

Up to ties the two are the same tree. A tie sends them different ways below it, so deep trees may differ either way.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import mean_poisson_deviance
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from fit import matched_flags
from tables import CACHE, RF, Array, loss, print_header, print_row, rf, run
from workloads import Workload, prepare

DEPTHS = [1, 2, 4, 8]
TABLES = ["adult", "covertype", "letters", "mammography", "abalone", "bike_sharing", "california", "protein"]
MODEL, OUTPUT = CACHE / "model.json", CACHE / "predictions.csv"


def impurity(criterion: str, predicted: Array, y: Array) -> float:
    if criterion == "entropy":
        return float(-np.log(predicted[np.arange(len(y)), y]).mean())
    if criterion == "poisson":
        return float(mean_poisson_deviance(y.astype(float), predicted))
    return float(np.abs(predicted - y).mean()) if criterion == "absolute_error" else loss(predicted, y) ** 2


def loss_ratio(workload: Workload, criterion: str, depth: int) -> float:
    (x, y), table = workload.load("train"), workload.path("train.csv")
    tree = (DecisionTreeClassifier if workload.classes else DecisionTreeRegressor)(criterion=criterion, max_depth=depth)
    theirs = tree.fit(x, y).predict_proba(x) if workload.classes else tree.fit(x, y).predict(x)

    flags = ["--trees", 1, "--sampling", "none", "--max-features", "all", "--min-split", 2, "--splitter", "exact"]
    rf(
        "train",
        table,
        *matched_flags(workload)[:4],
        *flags,
        "--criterion",
        criterion,
        "--max-depth",
        depth,
        "-o",
        MODEL,
    )
    run([RF, "predict", MODEL, table, "-o", OUTPUT, *(["--proba"] if workload.classes else [])])
    ours = pl.read_csv(OUTPUT, infer_schema=False).cast(pl.Float64).to_numpy()
    return impurity(criterion, ours[:, 1:] if workload.classes else ours[:, 0], y) / impurity(criterion, theirs, y)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, help="a folder of tables")
    print_header("Our training loss over scikit-learn's", *(f"Depth {depth}" for depth in DEPTHS))
    for workload in prepare(parser.parse_args().tables, TABLES):
        for criterion in ["gini", "entropy"] if workload.classes else ["squared_error", "absolute_error", "poisson"]:
            print_row(
                f"{workload.name}, {criterion}", *(f"{loss_ratio(workload, criterion, depth):.6f}" for depth in DEPTHS)
            )


if __name__ == "__main__":
    main()
