"""Times whole commands, from file to file: against polars + oneDAL + pickle, and against fastforest's programs."""

import argparse
import json
import sys
from pathlib import Path

import polars as pl

from fit import matched_flags
from tables import CACHE, RF, Usage, geometric_mean, loss, print_header, print_row, run
from workloads import Workload, prepare

HERE, TOOLS = Path(__file__).resolve().parent, Path(sys.executable).parent
OUTPUT = CACHE / "predictions.csv"

# Our command, then the peer's.
Pair = tuple[list[object], list[object]]


def against_onedal(workload: Workload) -> tuple[Pair, Pair]:
    train, test = workload.path("train.csv"), workload.path("test.csv")
    ours, theirs, script = CACHE / "model.json", CACHE / "model.pickle", [sys.executable, HERE / "peer_pipeline.py"]
    settings = {"classes": workload.classes, "n_estimators": workload.trees, "max_features": workload.max_features}
    settings["min_samples_split"] = workload.min_split
    return (
        ([RF, "train", train, *matched_flags(workload), "-o", ours], [*script, "train", train, theirs, json.dumps(settings)]),
        ([RF, "predict", ours, test, "-o", OUTPUT], [*script, "predict", theirs, test, OUTPUT]),
    )


def against_fastforest(workload: Workload) -> tuple[Pair, Pair]:
    train, test = workload.path("train.csv"), workload.path("test.csv")
    ours, theirs = CACHE / "model.rf", CACHE / "model.fastforest"
    job = [train, "--target", "y", "--task", "classification" if workload.classes else "regression", "-o"]
    return (
        ([RF, "train", *job, ours], [TOOLS / "fastforest-fit", *job, theirs]),
        ([RF, "predict", ours, test, "-o", OUTPUT], [TOOLS / "fastforest-predict", theirs, test, "-o", OUTPUT]),
    )


def best_of(pair: Pair, repeats: int) -> tuple[Usage, Usage]:
    ours, theirs = zip(*([run(command)[1] for command in pair] for _ in range(repeats)), strict=True)
    return min(ours), min(theirs)


def error_of(command: list[object], workload: Workload) -> float:
    """The share of wrong labels, or the RMSE, in the file that a predict command writes."""
    run(command)
    predicted, actual = pl.read_csv(OUTPUT, infer_schema=False)[:, 0].cast(pl.Float64).to_numpy(), workload.load("test")[1]
    return float((predicted != actual).mean()) if workload.classes else loss(predicted, actual)


def compare(peer: str, workloads: list[Workload], repeats: int) -> None:
    print_header(f"Against {peer}", "Train, s", "Ratio", "Peak MB", "Predict, s", "Ratio", "Test error or RMSE")
    ratios: list[tuple[float, float, float]] = []
    for workload in workloads:
        training, predicting = (against_onedal if peer == "oneDAL" else against_fastforest)(workload)
        (train, peer_train), (predict, peer_predict) = best_of(training, repeats), best_of(predicting, repeats)
        ratios.append((peer_train.seconds / train.seconds, peer_predict.seconds / predict.seconds, peer_train.megabytes / train.megabytes))
        print_row(
            workload.name,
            f"{train.seconds:.2f} / {peer_train.seconds:.2f}",
            f"{ratios[-1][0]:.1f}x",
            f"{train.megabytes:.0f} / {peer_train.megabytes:.0f}",
            f"{predict.seconds:.3f} / {peer_predict.seconds:.3f}",
            f"{ratios[-1][1]:.1f}x",
            " / ".join(f"{error_of(command, workload):.4g}" for command in predicting),
        )
    print()
    for name, column in zip(["Train", "Predict", "The peer's peak memory over ours"], zip(*ratios, strict=True), strict=True):
        print(f"{name}: geometric mean {geometric_mean(column):.1f}x, worst {min(column):.1f}x.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="?", help="a folder of tables; without it, synthetic ones only")
    parser.add_argument("--only", nargs="+", default=[], metavar="WORKLOAD")
    parser.add_argument("--peers", nargs="+", choices=["oneDAL", "fastforest"], default=["oneDAL", "fastforest"])
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    for peer in arguments.peers:
        compare(peer, prepare(arguments.tables, arguments.only), arguments.repeats)


if __name__ == "__main__":
    main()
