"""Times reading against polars, and checks that time and memory grow no faster than the table.

The time of `rf` is `seconds.read` of `rf train`: from the file to a typed dataset with its fingerprint. The time of
polars is that of `read_csv`. Each is the best of several fresh processes, taken in turn.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

POLARS = """
import sys, time, polars
start = time.perf_counter()
polars.read_csv(sys.argv[1])
print(time.perf_counter() - start)
"""

# A child's peak memory starts from its parent's, so it is measured from a process that holds no table.
MEASURE = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak, file=sys.stderr)
sys.exit(status != 0)
"""


@dataclass(frozen=True)
class Cost:
    """The seconds that are compared, and the processor seconds and peak memory of the whole process."""

    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.3f} s, {self.megabytes:.0f} MB (CPU {self.cpu_seconds:.2f} s)"


def run(command: list[str | Path], seconds_in: Callable[[str], float] | None = None) -> Cost:
    """Runs a command, which is timed whole unless `seconds_in` finds the time in its output."""
    done = subprocess.run([sys.executable, "-S", "-c", MEASURE, *command], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stderr)
    seconds, cpu_seconds, peak = map(float, done.stderr.splitlines()[-1].split())
    return Cost(seconds_in(done.stdout) if seconds_in else seconds, cpu_seconds, peak / 1e6)


@dataclass(frozen=True)
class Bench:
    """The program under test, and where its tables are kept."""

    rf: Path
    folder: Path
    repeats: int

    def table(self, kind: str, rows: int, columns: int) -> Path:
        """Writes a table of random numbers with a target `y`, unless it is there already."""
        path = self.folder / f"{kind}-{rows}x{columns}.csv"
        if not path.exists():
            random = np.random.default_rng(0)
            normal = random.standard_normal((rows, columns))
            fractions = normal.round(5) if kind == "short" else normal
            values = np.abs(normal * 100).astype(np.int32) if kind == "whole" else fractions
            frame = pl.from_numpy(values, schema=[f"x{column}" for column in range(columns)], orient="row")
            frame.with_columns(y=random.integers(0, 2, rows)).write_csv(path)
        return path

    def read(self, table: Path) -> Cost:
        """Trains the smallest possible forest, which leaves the model that `predict` uses."""
        forest = ["--trees", "1", "--max-depth", "1", "--no-oob", "--json", "-o", str(self.folder / "model.json")]
        return run([self.rf, "train", table, "--target", "y", *forest], lambda out: json.loads(out)["seconds"]["read"])

    def read_with_polars(self, table: Path) -> Cost:
        return run([sys.executable, "-c", POLARS, table], float)

    def predict(self, table: Path) -> Cost:
        return run([self.rf, "predict", self.folder / "model.json", table, "-o", self.folder / "predictions.csv"])

    def best(self, *trials: tuple[Callable[[Path], Cost], Path]) -> list[Cost]:
        """The fastest run of each trial. They take turns, so that a busy spell hits them alike."""
        rounds = [[measure(table) for measure, table in trials] for _ in range(self.repeats)]
        return [min(costs, key=lambda cost: cost.seconds) for costs in zip(*rounds, strict=True)]


def compare(bench: Bench) -> None:
    print("| Table | MB | rf | polars | Speed against polars |\n|---|--:|--:|--:|--:|")
    for name, kind, rows, columns in [
        ("whole numbers", "whole", 1_000_000, 28),
        ("five decimals", "short", 1_000_000, 28),
        ("all 17 digits", "full", 500_000, 28),
        ("whole numbers", "whole", 60_000, 784),
        ("five decimals", "short", 200, 20_000),
    ]:
        table = bench.table(kind, rows, columns)
        ours, theirs = bench.best((bench.read, table), (bench.read_with_polars, table))
        size, ratio = table.stat().st_size / 1e6, theirs.seconds / ours.seconds
        print(f"| {name}, {rows:,} x {columns:,} | {size:.0f} | {ours} | {theirs} | {ratio:.2f}x |", flush=True)


def scale(bench: Bench) -> None:
    print("\n| Ten times the | From | To | Time | Memory |\n|---|--:|--:|--:|--:|")
    for name, measure, small, large in [
        ("columns, 200 x 200,000", bench.read, (200, 20_000), (200, 200_000)),
        ("rows, 5,000,000 x 28", bench.read, (500_000, 28), (5_000_000, 28)),
        ("rows to predict, 5,000,000 x 28", bench.predict, (500_000, 28), (5_000_000, 28)),
    ]:
        before, after = bench.best((measure, bench.table("short", *small)), (measure, bench.table("short", *large)))
        time, memory = after.seconds / before.seconds, after.megabytes / before.megabytes
        print(f"| {name} | {before} | {after} | {time:.1f}x | {memory:.1f}x |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rf", type=Path, default=Path(__file__).parent.parent / "target/release/rf")
    parser.add_argument("--folder", type=Path, help="keep the tables (2.5 GB) here for the next run")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.rf.resolve(), arguments.folder or Path(scratch), arguments.repeats)
        bench.folder.mkdir(parents=True, exist_ok=True)
        compare(bench)
        scale(bench)


if __name__ == "__main__":
    main()
