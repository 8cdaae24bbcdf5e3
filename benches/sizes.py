"""Compares the size of our model files with scikit-learn's uncompressed pickle of a matched forest.

python benches/sizes.py TABLES [NAME ...]
"""

import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fit import matched_flags
from peers import PEERS
from tables import RF, print_header, print_row, rf
from workloads import Workload, prepare


def seconds_to_open(model: Path) -> float:
    """The whole process of `rf eval`, which does little else. Best of five."""
    times = []
    for _ in range(5):
        start = time.perf_counter()
        subprocess.run([RF, "eval", model, "--quiet"], stdout=subprocess.DEVNULL, check=True)
        times.append(time.perf_counter() - start)
    return min(times)


def measure(workload: Workload, folder: Path) -> None:
    fit, _ = PEERS["scikit-learn"](workload, *workload.load("train"))
    peer = len(pickle.dumps(fit()))
    json, compact = folder / "model.json", folder / "model.rf"
    nodes = rf("train", workload.path("train.csv"), *matched_flags(workload), "-o", json)["nodes"]
    rf("export", json, "-o", compact)
    sizes = [f"{path.stat().st_size / 1e6:.1f} ({path.stat().st_size / peer:.3f})" for path in (json, compact)]
    times = [f"{seconds_to_open(path) * 1000:.0f}" for path in (json, compact)]
    print_row(workload.name, workload.trees, f"{nodes:,}", f"{peer / 1e6:.1f}", *sizes, *times)


def main() -> None:
    workloads = prepare(Path(sys.argv[1]), sys.argv[2:] or ["letters", "covertype", "flights"])
    sizes = ["Pickle, MB", "JSON, MB (share)", "Compact, MB (share)"]
    print_header("Table", "Trees", "Nodes", *sizes, "Open JSON, ms", "Open compact, ms")
    with tempfile.TemporaryDirectory() as folder:
        for workload in workloads:
            measure(workload, Path(folder))


if __name__ == "__main__":
    main()
