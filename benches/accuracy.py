"""Compares rf with published errors, with the forests in the folder's peer-losses.csv, and with three boosters."""

import argparse
import csv
import resource
from pathlib import Path
from statistics import fmean, median
from typing import Any

from boosters import BOOSTERS, measure

from tables import CACHE, Table, geometric_mean, loss_of, print_header, print_row, read_index, rf

MODEL = CACHE / "model.json"
SEEDS = range(5)
COMMANDS = {"rf train --plain": ["train", "--plain"], "rf train": ["train"], "rf tune": ["tune"]}


def published_errors(tables: list[Table]) -> None:
    print_header("Table", "OOB error, %", "With `--plain`", "Breiman's")
    rows = []
    for table in tables:
        command = ["train", table.train, "--target", table.target, "-o", MODEL]
        runs = [[rf(*command, *flags, "--seed", seed) for seed in SEEDS] for flags in ([], ["--plain"])]
        rows.append([*(100 * fmean(run["oob"]["error"] for run in own) for own in runs), table.published_error_percent])
        print_row(table.name, *(f"{error:.1f}" for error in rows[-1]))
    print_row("mean", *(f"{fmean(column):.1f}" for column in zip(*rows, strict=True)))


def run_rf(command: list[str], table: Table) -> tuple[float, float, Any]:
    """The test loss, the CPU seconds from file to model, and the summary."""

    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start, summary = used(), rf(*command, table.train, "--target", table.target, "-o", MODEL)
    seconds = used() - start
    return loss_of(rf("eval", MODEL, table.test)["test"]), seconds, summary


def test_losses(tables: list[Table], folder: Path, boosters: list[str]) -> None:
    with (folder / "peer-losses.csv").open() as file:
        best_forest = {row.pop("name"): min(map(float, row.values())) for row in csv.DictReader(file)}
    print_header("Table", "Best forest's loss", *COMMANDS, *boosters)
    # For each tool and table: its loss over the best forest's, and its CPU seconds.
    results: dict[str, dict[str, tuple[float, float]]] = {tool: {} for tool in [*COMMANDS, *boosters]}
    for table in tables:
        for tool, command in COMMANDS.items():
            loss, seconds, summary = run_rf(command, table)
            results[tool][table.name] = loss / best_forest[table.name], seconds
        for tool in boosters:
            if found := measure(tool, table, summary["features"]):
                results[tool][table.name] = found[0] / best_forest[table.name], found[1]
        ratios = (f"{own[table.name][0]:.3f}" if table.name in own else "" for own in results.values())
        print_row(table.name, f"{best_forest[table.name]:.5g}", *ratios)

    common = [table.name for table in tables if all(table.name in own for own in results.values())]
    print(f"\nOn the {len(common)} tables that every tool ran:")
    print_header("Tool", "Loss, geometric mean", "Median", "Worst", "CPU seconds, geometric mean")
    for tool, own in results.items():
        losses, seconds = zip(*(own[name] for name in common), strict=True)
        figures = (f"{pick(losses):.3f}" for pick in (geometric_mean, median, max))
        print_row(tool, *figures, f"{geometric_mean(seconds):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, help="a folder of tables")
    parser.add_argument("--only", nargs="+", default=[], metavar="TABLE")
    parser.add_argument("--boosters", nargs="*", choices=BOOSTERS, default=list(BOOSTERS))
    arguments = parser.parse_args()

    CACHE.mkdir(parents=True, exist_ok=True)
    tables = [table for name, table in read_index(arguments.tables).items() if name in (arguments.only or [name])]
    if published := [table for table in tables if table.published_error_percent]:
        published_errors(published)
    if split := [table for table in tables if table.test]:
        test_losses(split, arguments.tables, arguments.boosters)


if __name__ == "__main__":
    main()
