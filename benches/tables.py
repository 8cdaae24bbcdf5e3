"""Finds the tables in a folder, and scores predictions on them.

The folder holds `index.csv` (name, target, task, split) and, for each name, `NAME.train.csv.gz` with
`NAME.test.csv.gz`, or `NAME.csv.gz` alone where split is "no".
"""

import csv
import json
import math
import os
import subprocess
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parent.parent
RF = Path(os.environ.get("RF", ROOT / "target/release/rf"))
CACHE = ROOT / "target/bench"

Array = NDArray[Any]


@dataclass(frozen=True)
class Table:
    name: str
    target: str
    task: str
    train: Path
    test: Path | None
    published_error_percent: float | None


def read_index(folder: Path) -> dict[str, Table]:
    tables = {}
    with (folder / "index.csv").open() as index:
        for row in csv.DictReader(index):
            name, split, published = row["name"], row["split"] == "yes", row.get("breiman_error_percent")
            train = folder / (f"{name}.train.csv.gz" if split else f"{name}.csv.gz")
            test = folder / f"{name}.test.csv.gz" if split else None
            tables[name] = Table(name, row["target"], row["task"], train, test, float(published) if published else None)
    return tables


@dataclass(frozen=True, order=True)
class Usage:
    seconds: float
    megabytes: float


def run(command: list[object]) -> tuple[str, Usage]:
    """Runs a command; returns its output, its time and its peak memory.

    GNU time does the measuring, because a child of this process would start out with this process's peak.
    """
    start = time.perf_counter()
    done = subprocess.run(["time", "--format", "%M", *map(str, command)], capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if done.returncode:
        raise SystemExit(f"Failed: {' '.join(map(str, command))}\n{done.stderr}")
    return done.stdout, Usage(seconds, int(done.stderr.split()[-1]) / 1024)


def rf(*arguments: object) -> Any:
    """Runs the program and returns its JSON result."""
    command = [str(RF), *map(str, arguments), "--json", "--quiet"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def loss_of(evaluation: dict[str, Any]) -> float:
    """RMSE, or the root of the Brier score, from one of the program's evaluations."""
    return float(evaluation["rmse"]) if "rmse" in evaluation else math.sqrt(evaluation["brier"])


def loss(predicted: Array, actual: Array) -> float:
    """RMSE, or for probabilities the root of the Brier score."""
    if predicted.ndim == 2:
        return math.sqrt(((predicted - np.eye(predicted.shape[1])[actual]) ** 2).sum(axis=1).mean())
    return math.sqrt(((predicted - actual) ** 2).mean())


def geometric_mean(values: Iterable[float]) -> float:
    return float(np.exp(np.mean(np.log(list(values)))))


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print("|---|" + "--:|" * (len(names) - 1))
