"""Times the installed Python package: fitting beside the program's own fit, and predicting in memory.

python benches/estimators.py TABLES [NAME ...]
"""

import sys
import time
import timeit
from collections.abc import Callable
from pathlib import Path

from fit import matched_flags
from peers import like_scikit_learn
from tables import print_header, print_row, rf
from workloads import Workload, prepare

ROUNDS = 5


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def measure(workload: Workload) -> None:
    x, y = workload.load("train")
    fit, predict = like_scikit_learn("rforest", workload, x, y)
    command = ["train", workload.path("train.csv"), *matched_flags(workload), "--seed", 1, "--no-oob"]
    rounds = [(rf(*command, "-o", workload.path("model.rf"))["seconds"]["fit"], seconds(fit)) for _ in range(ROUNDS)]
    program, python = map(min, zip(*rounds, strict=True))

    model = fit()
    every_row = min(seconds(lambda: predict(model, x)) for _ in range(ROUNDS))
    one_row = min(timeit.repeat(lambda: predict(model, x[:1]), number=1, repeat=200))
    fits = [f"{program:.3f}", f"{python:.3f}", f"{python / program:.2f}"]
    print_row(workload.name, *fits, f"{every_row * 1e3:.0f}", f"{one_row * 1e6:.0f}")


def main() -> None:
    workloads = prepare(Path(sys.argv[1]), sys.argv[2:])
    print_header("Workload", "Program's fit, s", "Python's, s", "Ratio", "Predict training rows, ms", "One row, µs")
    for workload in workloads:
        measure(workload)


if __name__ == "__main__":
    main()
