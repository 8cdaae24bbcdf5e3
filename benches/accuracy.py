"""Compares default forests with published errors, and with the peers' losses in the folder's peer-losses.csv."""

import argparse
import csv
from pathlib import Path
from statistics import fmean

from tables import CACHE, Table, geometric_mean, loss_of, print_header, print_row, read_index, rf

MODEL = CACHE / "model.json"
SEEDS = range(5)


def published_errors(tables: list[Table]) -> None:
    print_header("Table", "OOB error, %", "Breiman's, %")
    gaps = []
    for table in tables:
        assert table.published_error_percent
        runs = [rf("train", table.train, "--target", table.target, "--seed", seed, "-o", MODEL) for seed in SEEDS]
        error = 100 * fmean(run["oob"]["error"] for run in runs)
        gaps.append(error - table.published_error_percent)
        print_row(table.name, f"{error:.1f}", table.published_error_percent)
    print(f"\nOn average {fmean(gaps):+.2f} points.")


def test_losses(tables: list[Table], folder: Path, command: str) -> None:
    with (folder / "peer-losses.csv").open() as file:
        peers = {row.pop("name"): row for row in csv.DictReader(file)}
    print_header("Table", "Test loss", "Best peer's", "Ratio")
    ratios = []
    for table in tables:
        rf(command, table.train, "--target", table.target, "-o", MODEL)
        ours = loss_of(rf("eval", MODEL, table.test)["test"])
        best, peer = min((float(loss), peer) for peer, loss in peers[table.name].items())
        ratios.append(ours / best)
        print_row(table.name, f"{ours:.5g}", f"{best:.5g} {peer}", f"{ratios[-1]:.3f}")
    print(f"\nGeometric mean {geometric_mean(ratios):.3f}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, help="a folder of tables")
    parser.add_argument("--only", nargs="+", default=[], metavar="TABLE")
    parser.add_argument("--command", choices=["train", "tune"], default="train")
    arguments = parser.parse_args()

    CACHE.mkdir(parents=True, exist_ok=True)
    tables = [table for name, table in read_index(arguments.tables).items() if name in (arguments.only or [name])]
    if published := [table for table in tables if table.published_error_percent and arguments.command == "train"]:
        published_errors(published)
    if split := [table for table in tables if table.test]:
        test_losses(split, arguments.tables, arguments.command)


if __name__ == "__main__":
    main()
