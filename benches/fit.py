"""Times fitting beside the peers, on matched settings, and prints the tables of docs/performance.md."""

import argparse
import json
import shutil
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tables import CACHE, RF, geometric_mean, loss_of, print_header, print_row, rf, run
from workloads import Workload, prepare

HERE = Path(__file__).resolve().parent
EXACT_PEERS = ["scikit-learn", "SnapML", "fru", "YDF", "ranger"]
OURS = {"rf": [], "rf-exact": ["--splitter", "exact"], "rf-mae": ["--criterion", "mae"]}


@dataclass(frozen=True, order=True)
class Result:
    seconds: float
    loss: float
    megabytes: float
    tool: str


def run_measured(command: list[object]) -> tuple[Any, float]:
    """Runs a command; returns the JSON that ends its output, and its peak memory in MB."""
    output, usage = run(command)
    return json.loads(output[output.index("{") :]), usage.megabytes


def matched_flags(workload: Workload) -> list[object]:
    task = "classification" if workload.classes else "regression"
    sizes = ["--trees", workload.trees, "--max-features", workload.max_features, "--min-split", workload.min_split]
    return ["--target", "y", "--task", task, *sizes, "--plain"]


def measure(tool: str, workload: Workload) -> Result:
    train, test, model = workload.path("train.csv"), workload.path("test.csv"), CACHE / "model.json"
    if tool in OURS:
        flags = [*matched_flags(workload), *OURS[tool], "--no-oob", "--json", "--quiet"]
        result, megabytes = run_measured([RF, "train", train, *flags, "-o", model])
        return Result(result["seconds"]["fit"], loss_of(rf("eval", model, test)["test"]), megabytes, tool)
    if tool == "ranger":
        settings = [workload.trees, workload.max_features, workload.min_split, str(workload.classes).upper()]
        result, megabytes = run_measured(["Rscript", HERE / "ranger.R", train, test, *settings])
    else:
        result, megabytes = run_measured([sys.executable, HERE / "peers.py", tool, json.dumps(asdict(workload))])
    return Result(result["seconds"], result["loss"], megabytes, tool)


def best_results(tools: list[str], workload: Workload, repeats: int) -> dict[str, Result]:
    """Takes the tools in turn. An exact peer that is half as slow again as the best of them is not repeated."""
    best: dict[str, Result] = {}
    for _ in range(repeats):
        for tool in tools:
            rivals = [best[peer].seconds for peer in EXACT_PEERS if peer in best]
            if tool in EXACT_PEERS and tool in best and best[tool].seconds > 1.5 * min(rivals):
                continue
            result = measure(tool, workload)
            best[tool] = min(result, best.get(tool, result))
            print(f"{workload.name}: {result}", file=sys.stderr)
    return best


def compare(results: dict[Workload, dict[str, Result]], ours: str, peers: list[str]) -> None:
    """Prints one of our variants against the fastest of `peers` on each workload that has both."""
    rows = [
        (workload, tools[ours], min(tools[peer] for peer in peers if peer in tools))
        for workload, tools in results.items()
        if ours in tools and any(peer in tools for peer in peers)
    ]
    if not rows:
        return
    names = ["Workload (rows × features, trees)", f"{ours}, s", "Fastest peer, s", "Ratio"]
    print_header(*names, "Loss", "Peer's loss", "Peak MB", "Peer's MB")
    for workload, us, peer in rows:
        title = f"{workload.name} ({workload.shape[0]:,} × {workload.shape[1]:,}, {workload.trees})"
        times = [f"{us.seconds:.3f}", f"{peer.seconds:.3f} {peer.tool}", f"{peer.seconds / us.seconds:.1f}x"]
        print_row(title, *times, f"{us.loss:.4g}", f"{peer.loss:.4g}", f"{us.megabytes:.0f}", f"{peer.megabytes:.0f}")
    ratios = [peer.seconds / us.seconds for _, us, peer in rows]
    losses = geometric_mean(us.loss / peer.loss for _, us, peer in rows)
    print(
        f"\nGeometric mean {geometric_mean(ratios):.1f}x, worst {min(ratios):.1f}x, at {losses:.3f} of the peer's loss."
    )


def installed_peers() -> list[str]:
    checks = {
        "oneDAL": [sys.executable, "-c", "import sklearnex"],
        "scikit-learn": [sys.executable, "-c", "import sklearn"],
        "SnapML": [sys.executable, "-c", "import snapml"],
        "fru": [sys.executable, "-c", "import pyfru"],
        "YDF": [sys.executable, "-c", "import ydf"],
        "ranger": ["Rscript", "-e", "library(ranger)"],
    }
    found = [
        peer
        for peer, check in checks.items()
        if shutil.which(check[0]) and subprocess.run(check, capture_output=True, check=False).returncode == 0
    ]
    for peer in checks.keys() - found:
        print(f"Skipping {peer}: it is not installed.")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="?", help="a folder of tables; without it, synthetic ones only")
    parser.add_argument("--only", nargs="+", default=[], metavar="WORKLOAD", help="any split table, or of the suite")
    parser.add_argument("--peers", nargs="+", help="default: all that are installed")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()

    peers = arguments.peers or installed_peers()
    results = {}
    for workload in prepare(arguments.tables, arguments.only):
        results[workload] = best_results(["rf", "rf-exact", *peers], workload, arguments.repeats)
        if not workload.classes and "scikit-learn" in peers:
            results[workload] |= best_results(["rf-mae", "scikit-learn-mae"], workload, repeats=1)
    compare(results, "rf", peers)
    compare(results, "rf-exact", [peer for peer in peers if peer in EXACT_PEERS])
    compare(results, "rf-mae", ["scikit-learn-mae"])
    print_header("Seconds", *peers)
    for workload, tools in results.items():
        print_row(workload.name, *(f"{tools[peer].seconds:.2f}" for peer in peers))


if __name__ == "__main__":
    main()
