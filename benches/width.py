"""Times every option, size and command against a plain run, on synthetic tables, to show what each one costs."""

import argparse
import json
import os
import shutil
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from tables import CACHE, RF, Usage, print_header, print_row, run
from workloads import synthetic

ROWS = 200_000
MODEL = CACHE / "width.json"


def saved(name: str, make: Callable[[], pl.DataFrame]) -> Path:
    path = CACHE / f"width-{name}.csv"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        make().write_csv(path)
    return path


def numbers(rows: int, classes: bool = True) -> pl.DataFrame:
    x, y, _, _ = synthetic(rows, classes)
    return pl.DataFrame(x, orient="row").with_columns(y=y.astype(np.int8) if classes else np.exp(y / 4).round(3))


def changed(change: Callable[[pl.Expr], pl.Expr], columns: range) -> pl.DataFrame:
    return numbers(ROWS).with_columns(change(pl.nth(column)).alias(f"column_{column}") for column in columns)


def wide(columns: int) -> pl.DataFrame:
    x = np.random.default_rng(0).standard_normal((200, columns)).round(3)
    return pl.DataFrame(x, orient="row").with_columns(y=(x[:, :50].sum(axis=1) > 0).astype(np.int8))


def train(table: Path, *flags: object, repeats: int = 3) -> tuple[float, Usage]:
    """The best time to fit, and the whole command's time and memory."""
    command = [RF, "train", table, "--target", "y", "--plain", *flags, "-o", MODEL, "--json", "--quiet"]
    return min(
        (json.loads(output)["seconds"]["fit"], usage) for output, usage in (run(command) for _ in range(repeats))
    )


def in_turn(jobs: dict[str, Callable[[], float]], rounds: int = 5) -> dict[str, float]:
    """The least time of each job. They take turns, so that a slow spell of the machine falls on all alike."""
    times = [{name: job() for name, job in jobs.items()} for _ in range(rounds)]
    return {name: min(each[name] for each in times) for name in jobs}


def fit_seconds(table: Path, *flags: object) -> float:
    return train(table, *flags, repeats=1)[0]


def command_seconds(table: Path, *flags: object) -> float:
    return train(table, *flags, repeats=1)[1].seconds


def options() -> None:
    plain, amounts = saved("plain", lambda: numbers(ROWS)), saved("amounts", lambda: numbers(ROWS, classes=False))
    blanks = saved("blanks", lambda: changed(lambda x: pl.when(x.hash() % 10 > 0).then(x), range(28)))
    levels = saved("levels", lambda: changed(lambda x: "L" + (x * 3).round().hash().cast(pl.String), range(0, 28, 2)))
    many = saved("many", lambda: changed(lambda x: "L" + (x * 600).round().hash().cast(pl.String), range(0, 28, 7)))
    dates = saved("dates", lambda: changed(lambda x: (x * 300 + 19_000).cast(pl.Int32).cast(pl.Date), range(2)))
    weights = saved("weights", lambda: numbers(ROWS).with_columns(w=np.random.default_rng(0).uniform(0.1, 3, ROWS)))
    classes = saved(
        "classes", lambda: numbers(ROWS, classes=False).with_columns(pl.col("y").rank("ordinal") * 100 // (ROWS + 1))
    )
    cases: list[tuple[str, Path, Path, list[str]]] = [
        ("`--criterion entropy`", plain, plain, ["--criterion", "entropy"]),
        ("`--splitter exact`", plain, plain, ["--splitter", "exact"]),
        ("`--splitter random`", plain, plain, ["--splitter", "random"]),
        ("`--min-leaf 5`", plain, plain, ["--min-leaf", "5"]),
        ("`--weight`", plain, weights, ["--weight", "w"]),
        ("a tenth of the cells blank", plain, blanks, []),
        ("half the columns categories", plain, levels, []),
        ("four categories of 3,700 levels", plain, many, []),
        ("two date columns", plain, dates, []),
        ("100 classes", plain, classes, ["--task", "classification"]),
        ("`--criterion poisson`, against `mse`", amounts, amounts, ["--criterion", "poisson"]),
        ("`--criterion mae`, against `mse`", amounts, amounts, ["--criterion", "mae"]),
    ]
    print_header(f"{ROWS:,} × 28, 32 trees", "Fit, s", "Times the plain fit")
    runs = [("plain", plain, plain, ["--no-oob"]), ("regression", amounts, amounts, ["--no-oob"])]
    runs += [("OOB", plain, plain, []), ("OOB, regression", amounts, amounts, [])]
    runs += [(name, against, table, ["--no-oob", *flags]) for name, against, table, flags in cases]
    best = in_turn({name: partial(fit_seconds, table, "--trees", 32, *flags) for name, _, table, flags in runs}, 4)
    for name, against, _, _ in runs:
        print_row(name, f"{best[name]:.2f}", f"{best[name] / best['plain' if against == plain else 'regression']:.2f}")


def machine() -> None:
    plain, threads = saved("plain", lambda: numbers(ROWS)), len(os.sched_getaffinity(0))
    one_tree = ["--trees", 1, "--sampling", "none", "--max-features", "all"]
    print_header("Threads", "1 thread, s", f"{threads} threads, s", "Ratio")
    jobs: dict[str, tuple[Path, list[object]]] = {
        "`rf train`, 200,000 × 28, whole command": (plain, []),
        "one tree, 1,000,000 × 28, fit": (saved("1m", lambda: numbers(1_000_000)), one_tree),
    }
    for name, (table, flags) in jobs.items():
        timer = fit_seconds if flags else command_seconds
        counts = {"one": 1, "every": threads}
        one, every = in_turn({key: partial(timer, table, *flags, "--threads", n) for key, n in counts.items()}).values()
        print_row(name, f"{one:.2f}", f"{every:.2f}", f"{one / every:.2f}")

    def fit_at(level: str) -> float:
        os.environ["RF_SIMD"] = level
        return fit_seconds(plain, "--trees", 32, "--no-oob")

    print_header("`RF_SIMD`", "Fit of 32 trees, s")
    for level, seconds in in_turn({level: partial(fit_at, level) for level in ["baseline", "avx2", ""]}).items():
        print_row(level or "unset", f"{seconds:.2f}")


def serial() -> None:
    """Samples every thread with perf, and counts the samples near which no other thread was running."""
    if not shutil.which("perf"):
        print("Skipping the serial share: it needs perf.")
        return
    samples, rate = CACHE / "width.perf", 5000
    print_header("`rf train`, whole command", "CPU time with one thread running")
    for name, table in {
        "two classes": saved("plain", lambda: numbers(ROWS)),
        "regression": saved("amounts", lambda: numbers(ROWS, classes=False)),
    }.items():
        run(
            [
                "perf",
                "record",
                "--quiet",
                "--freq",
                rate,
                "-o",
                samples,
                RF,
                "train",
                table,
                "-t",
                "y",
                "-o",
                MODEL,
                "-q",
            ]
        )
        listing = subprocess.check_output(["perf", "script", "-i", samples, "--fields", "tid,time"], text=True)
        threads, times = np.loadtxt(listing.replace(":", "").splitlines()).T
        others = np.zeros(len(times), bool)
        for thread in np.unique(threads):
            own = np.sort(times[threads == thread])
            is_near = own.searchsorted(times + 1.25 / rate) > own.searchsorted(times - 1.25 / rate)
            others |= is_near & (threads != thread)
        print_row(f"{ROWS:,} × 28, {name}", f"{1 - others.mean():.1%}")


def sizes() -> None:
    print_header("`rf train`, whole command", "Seconds", "Peak MB")
    tables = {
        f"{rows:,} × 28, 100 trees": (saved(f"{rows}", partial(numbers, rows)), 100) for rows in (10**5, 10**6, 10**7)
    }
    tables |= {
        f"200 × {columns:,}, 500 trees": (saved(f"wide{columns}", partial(wide, columns)), 500)
        for columns in (20_000, 200_000)
    }
    for name, (table, trees) in tables.items():
        usage = train(table, "--trees", trees, repeats=1 if table.stat().st_size > 1e9 else 3)[1]
        print_row(name, f"{usage.seconds:.2f}", f"{usage.megabytes:,.0f}")


def commands() -> None:
    tables = [saved("small", lambda: numbers(2000)), saved("plain", lambda: numbers(ROWS))]
    row, compact, scratch = saved("row", lambda: numbers(1)), CACHE / "width.rf", CACHE / "width.out"
    times: dict[str, list[str]] = {}
    for table in tables:
        job = [table, "--target", "y"]
        for seed in (1, 2):
            run([RF, "train", *job, "--seed", seed, "-o", f"{MODEL}.{seed}.rf"])
        lines: dict[str, list[object]] = {
            "train": ["train", *job, "-o", MODEL],
            "export to .rf": ["export", MODEL, "-o", compact],
            "export to .onnx": ["export", compact, "-o", CACHE / "width.onnx"],
            "predict one row, from JSON": ["predict", MODEL, row],
            "predict one row, from .rf": ["predict", compact, row],
            "predict every row": ["predict", compact, table, "-o", scratch],
            "explain one row": ["explain", compact, row],
            "importance": ["importance", compact, table],
            "report": ["report", compact, table, "-o", scratch],
            "merge two forests, with OOB": [
                "merge",
                f"{MODEL}.1.rf",
                f"{MODEL}.2.rf",
                "--data",
                table,
                "-o",
                CACHE / "merged.rf",
            ],
            "cv": ["cv", *job],
            "tune": ["tune", *job, "-o", CACHE / "tuned.rf"],
        }
        for name, line in lines.items():
            times.setdefault(name, []).append(f"{run([RF, *line])[1].seconds:.3f}")
    print_header("Seconds, at defaults", "2,000 × 28", f"{ROWS:,} × 28")
    for name, seconds in times.items():
        print_row(name, *seconds)


def main() -> None:
    parts = {part.__name__: part for part in (options, machine, serial, sizes, commands)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; default all")
    for name in parser.parse_args().parts or parts:
        parts[name]()


if __name__ == "__main__":
    main()
