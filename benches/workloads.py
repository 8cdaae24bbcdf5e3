"""The speed suite. Every tool gets the same float32 matrix: text as integer codes, blanks as the median."""

import gzip
import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from tables import CACHE, Array, Table, read_index

FASHION = Path(os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))

# Features and target for training, then for testing.
Matrices = tuple[Array, Array, Array, Array]


@dataclass(frozen=True)
class Workload:
    name: str
    trees: int
    classes: bool

    def path(self, part: str) -> Path:
        return CACHE / f"{self.name}.{part}"

    def load(self, part: str) -> tuple[Array, Array]:
        return np.load(self.path(f"{part}.x.npy")), np.load(self.path(f"{part}.y.npy"))

    @property
    def shape(self) -> tuple[int, int]:
        rows, features = np.load(self.path("train.x.npy"), mmap_mode="r").shape
        return rows, features

    @property
    def max_features(self) -> int:
        return max(1, math.isqrt(self.shape[1]) if self.classes else self.shape[1] // 3)

    @property
    def min_split(self) -> int:
        return 2 if self.classes else 5

    def save(self, matrices: Matrices) -> None:
        CACHE.mkdir(parents=True, exist_ok=True)
        for part, (x, y) in {"train": matrices[:2], "test": matrices[2:]}.items():
            x, y = np.ascontiguousarray(x, np.float32), y.astype(np.int32 if self.classes else np.float32)
            np.save(self.path(f"{part}.x.npy"), x)
            np.save(self.path(f"{part}.y.npy"), y)
            frame = pl.DataFrame(x.astype(np.int32) if (x == x.astype(np.int32)).all() else x, orient="row")
            frame.with_columns(y=y).write_csv(self.path(f"{part}.csv"))


def from_table(table: Table) -> Matrices:
    assert table.test, f"{table.name} has no test file"
    parts = [pl.read_csv(path, null_values=["NA", ""], infer_schema=False) for path in (table.train, table.test)]
    rows, frame = len(parts[0]), pl.concat(parts)

    def numbers(column: pl.Series, as_codes: bool = False) -> Array:
        values = column.cast(pl.Float64, strict=False)
        if as_codes or values.null_count() > column.null_count():
            values = column.rank("dense").cast(pl.Float64) - 1
        return values.fill_null(values.median()).to_numpy()

    y = numbers(frame.drop_in_place(table.target), as_codes=table.task == "classification")
    x = np.column_stack([numbers(column) for column in frame.iter_columns()])
    return x[:rows], y[:rows], x[rows:], y[rows:]


def fashion() -> Matrices:
    def read(name: str, header: int) -> Array:
        return np.frombuffer(gzip.decompress((FASHION / f"{name}-ubyte.gz").read_bytes()), np.uint8, offset=header)

    train, test = (read(f"{part}-images-idx3", 16).reshape(-1, 784) for part in ("train", "t10k"))
    return train, read("train-labels-idx1", 8), test, read("t10k-labels-idx1", 8)


def synthetic(rows: int, classes: bool) -> Matrices:
    """28 normal features, of which 10 carry a noisy signal with interactions."""
    random = np.random.default_rng(rows)
    x = random.standard_normal((rows + 50_000, 28), np.float32)
    signal = x[:, 0] * x[:, 1] + np.sin(2 * x[:, 2]) + np.abs(x[:, 3]) - 0.8 + x[:, 4:10] @ np.linspace(0.8, 0.2, 6)
    y = signal + random.standard_normal(len(x))
    y = y > 0 if classes else y
    return x[:rows], y[:rows], x[rows:], y[rows:]


SUITE_TREES = {"covertype": 32, "flights": 16, "protein": 32, "adult": 32, "letters": 100, "leukemia": 500}


def prepare(folder: Path | None, names: list[str]) -> list[Workload]:
    """The suite, or the named workloads. Any split table in the folder may be named; it gets 64 trees."""
    makers: dict[Workload, Callable[[], Matrices]] = {}
    for name, table in (read_index(folder) if folder else {}).items():
        if name in SUITE_TREES or name in names:
            makers[Workload(name, SUITE_TREES.get(name, 64), table.task == "classification")] = partial(
                from_table, table
            )
    if FASHION.exists():
        makers[Workload("fashion", 16, classes=True)] = fashion
    else:
        print(f"Skipping Fashion-MNIST: it is not in {FASHION} (Debian: dataset-fashion-mnist).")
    makers[Workload("synthetic", 16, classes=True)] = partial(synthetic, 200_000, classes=True)
    makers[Workload("synthetic-regression", 8, classes=False)] = partial(synthetic, 200_000, classes=False)
    makers[Workload("synthetic-1m", 8, classes=True)] = partial(synthetic, 1_000_000, classes=True)

    chosen = [workload for workload in makers if not names or workload.name in names]
    if unknown := set(names) - {workload.name for workload in chosen}:
        raise SystemExit(f"No such workload: {', '.join(sorted(unknown))}")
    for workload in chosen:
        if not workload.path("test.csv").exists():
            workload.save(makers[workload]())
    return chosen
