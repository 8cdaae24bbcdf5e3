"""How well and how fast the isolation forest finds a table's rarest class, beside scikit-learn's.

python benches/anomalies.py TABLES [NAME ...]

Both grow 100 trees and score every row, on all cores. The ROC AUC is the mean over the seeds, and a time the least.
scikit-learn gets categories as one column per level. If rforest is installed, it is timed on that same matrix.
"""

import importlib.util
import io
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import ensemble
from sklearn.metrics import roc_auc_score

from tables import CACHE, RF, Array, Table, print_header, print_row, read_index, run

TABLES = ["mammography", "breast_cancer", "bank_marketing", "glass", "covertype"]
SEEDS = range(10)


def in_memory(forest: Any, x: Array) -> tuple[Array, float]:
    start = time.perf_counter()
    scores = -forest.fit(x).score_samples(x)
    return scores, time.perf_counter() - start


def by_command(path: Path, seed: int) -> tuple[Array, float]:
    output, usage = run([RF, "outliers", path, "--seed", seed])
    return pd.read_csv(io.StringIO(output))["score"].to_numpy(), usage.seconds


def measure(table: Table) -> None:
    frame, path = pd.read_csv(table.train), CACHE / "anomalies.csv"
    labels = frame.pop(table.target)
    is_rare, x = labels == labels.value_counts().idxmin(), pd.get_dummies(frame).to_numpy(np.float32)
    frame.to_csv(path, index=False)
    theirs = [in_memory(ensemble.IsolationForest(n_jobs=-1, random_state=seed), x) for seed in SEEDS]
    ours = [by_command(path, seed) for seed in SEEDS]
    areas = [f"{np.mean([roc_auc_score(is_rare, scores) for scores, _ in runs]):.3f}" for runs in (ours, theirs)]
    times = [ours, theirs]
    if importlib.util.find_spec("rforest"):
        from rforest import IsolationForest

        times.append([in_memory(IsolationForest(n_jobs=-1, random_state=seed), x) for seed in SEEDS])
    seconds = [min(seconds for _, seconds in runs) for runs in times]
    ratio = [f"{seconds[1] / seconds[2]:.1f}"] if len(seconds) > 2 else ["", ""]
    print_row(table.name, f"{len(x):,}", *areas, *(f"{own * 1e3:.1f}" for own in seconds), *ratio)


def main() -> None:
    CACHE.mkdir(parents=True, exist_ok=True)
    tables = read_index(Path(sys.argv[1]))
    times = ["Whole command, ms", "scikit-learn in memory, ms", "rforest in memory, ms", "Times as fast"]
    print_header("Table", "Rows", "ROC AUC", "scikit-learn's", *times)
    for name in sys.argv[2:] or TABLES:
        measure(tables[name])


if __name__ == "__main__":
    main()
