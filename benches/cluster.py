"""Trains on files sorted by class, with two workers that are too small to hold them, and compares with one machine.

python benches/cluster.py [ROWS]
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from distributed import Client

import rforest.dask

from tables import loss_of, print_header, print_row, rf
from workloads import synthetic

FILES, SAMPLE_ROWS, TREES, GROUPS = 16, 100_000, 48, 12
MEMORY_LIMIT = 400e6


def peak_memory() -> int:
    """Bytes. Unlike `getrusage`, this does not count what the parent held when it started the process."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024


def write_files(folder: Path, rows: int) -> list[Path]:
    x, y, test_x, test_y = synthetic(rows, classes=True)
    table = pl.DataFrame(x, orient="row").with_columns(y=y)
    pl.DataFrame(test_x, orient="row").with_columns(y=test_y).write_csv(folder / "test.csv")
    table.head(SAMPLE_ROWS).write_csv(folder / "sample.csv")
    files = [folder / f"part-{index}.csv" for index in range(FILES)]
    for path, chosen in zip(files, np.array_split(np.argsort(y), FILES), strict=True):
        table[chosen].write_csv(path)
    return files


def measure(folder: Path, rows: int) -> None:
    files, model = write_files(folder, rows), folder / "model.rf"
    size = sum(path.stat().st_size for path in files)
    print(f"{rows:,} rows in {size / 1e6:.0f} MB of files; each worker may use {MEMORY_LIMIT / 1e6:.0f} MB")

    def report(name: str) -> None:
        print_row(name, f"{loss_of(rf('eval', model, folder / 'test.csv')['test']):.4f}")

    with rforest.dask._local_cluster(2, memory_limit=MEMORY_LIMIT) as cluster, Client(cluster) as client:
        start = time.perf_counter()
        rforest.dask.train(files, "y", model, trees=TREES, sample_rows=SAMPLE_ROWS, tasks=GROUPS, scheduler=client)
        peak = max(client.run(peak_memory).values())
        print(f"The cluster took {time.perf_counter() - start:.0f} s, and a worker at most {peak / 1e6:.0f} MB")
    print_header("Forest", "Root of the Brier score")
    report(f"Two workers, {GROUPS} samples of {SAMPLE_ROWS:,} rows")
    train = ["train", "--target", "y", "--trees", TREES, "--no-oob", "-o", model]
    rf(*train, *files, "--sample-fraction", SAMPLE_ROWS / rows)
    report(f"One machine, {SAMPLE_ROWS:,} rows drawn for each tree")
    rf(*train, folder / "sample.csv")
    report(f"One machine, one sample of {SAMPLE_ROWS:,} rows")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        measure(Path(name), int(sys.argv[1]) if sys.argv[1:] else 4_000_000)
