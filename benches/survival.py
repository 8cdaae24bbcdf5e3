"""Survival forests of 500 trees against grf and randomForestSRC: test concordance, and time.

The folder holds NAME.train.csv* and NAME.test.csv* with the columns `time` and `event`. Our time is the whole command,
from the file to a saved JSON model with its OOB scores; a peer's is its fit alone, which includes OOB predictions.
"""

import json
import statistics
import sys
import time
from pathlib import Path

from tables import CACHE, geometric_mean, print_header, print_row, rf, run

PEERS = ("grf", "randomForestSRC")
MODEL = CACHE / "model.json"


def ours(train: Path, test: Path) -> dict[str, float]:
    def seconds() -> float:
        start = time.perf_counter()
        rf("train", train, "--target", "time", "--event", "event", "--trees", 500, "-o", MODEL)
        return time.perf_counter() - start

    return {"seconds": min(seconds() for _ in range(5)), "concordance": rf("eval", MODEL, test)["test"]["concordance"]}


def theirs(peer: str, train: Path, test: Path) -> dict[str, float]:
    command = ["Rscript", Path(__file__).with_suffix(".R"), peer, train, test]
    runs: list[dict[str, float]] = [json.loads(run([*command])[0]) for _ in range(3 if peer == "grf" else 1)]
    return min(runs, key=lambda result: result["seconds"])


def main() -> None:
    CACHE.mkdir(parents=True, exist_ok=True)
    print_header("Table", "rf", *PEERS, "rf, seconds", *(f"{peer}, times that" for peer in PEERS))
    concordances, ratios = [], []
    for train in sorted(Path(sys.argv[1]).glob("*.train.csv*")):
        test = train.with_name(train.name.replace(".train.", ".test."))
        results = [ours(train, test), *(theirs(peer, train, test) for peer in PEERS)]
        concordances.append([result["concordance"] for result in results])
        ratios.append([result["seconds"] / results[0]["seconds"] for result in results[1:]])
        times = f"{results[0]['seconds']:.3f}", *(f"{ratio:.1f}" for ratio in ratios[-1])
        print_row(train.name.split(".")[0], *(f"{value:.3f}" for value in concordances[-1]), *times)
    means = (f"{statistics.mean(column):.4f}" for column in zip(*concordances, strict=True))
    print_row("mean", *means, "", *(f"{geometric_mean(column):.1f}" for column in zip(*ratios, strict=True)))


if __name__ == "__main__":
    main()
