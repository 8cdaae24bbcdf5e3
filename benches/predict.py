"""Times predicting in memory from Python: each tool's own matched forest, on the workload's test matrix."""

import argparse
import math
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from peers import PEERS, THREADS, like_scikit_learn
from tables import Array, geometric_mean, loss, print_header, print_row
from workloads import Workload, prepare

ROUNDS = 7


def onnx_predictor(model: Any, workload: Workload, x: Array) -> Callable[[Array], Array]:
    """scikit-learn's forest in ONNX Runtime."""
    runtime = import_module("onnxruntime")
    graph = import_module("skl2onnx").to_onnx(model, x[:1], options={"zipmap": False} if workload.classes else None)
    options = runtime.SessionOptions()
    options.intra_op_num_threads = THREADS
    # Idle threads would otherwise spin through the next tool's turn.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = runtime.InferenceSession(graph.SerializeToString(), options)
    return lambda test: session.run(None, {"X": test})[-1].squeeze()


def predictors(workload: Workload) -> dict[str, Callable[[Array], Array]]:
    x, y = workload.load("train")
    tools = {"rf": partial(like_scikit_learn, "rforest")} | {
        name: PEERS[name] for name in ["oneDAL", "scikit-learn", "YDF"]
    }
    ready: dict[str, Callable[[Array], Array]] = {}
    for name, tool in tools.items():
        fit, predict = tool(workload, x, y)
        model = fit()
        ready[name] = partial(predict, model)
        if name == "scikit-learn":
            ready["ONNX Runtime"] = onnx_predictor(model, workload, x)
    return ready


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="?", help="a folder of tables; without it, synthetic ones only")
    parser.add_argument("--only", nargs="+", default=[], metavar="WORKLOAD")
    arguments = parser.parse_args()

    print_header("Workload (test rows)", "rf, ms", "Fastest peer, ms", "Ratio", "Loss", "Peer's loss")
    ratios = []
    for workload in prepare(arguments.tables, arguments.only):
        tools, (test, actual) = predictors(workload), workload.load("test")
        best = dict.fromkeys(tools, math.inf)
        for _ in range(ROUNDS):
            for name, predict in tools.items():
                start = time.perf_counter()
                predict(test)
                best[name] = min(best[name], 1000 * (time.perf_counter() - start))
        ours = best.pop("rf")
        peer = min(best, key=best.__getitem__)
        ratios.append(best[peer] / ours)
        losses = [f"{loss(tools[name](test), actual):.4g}" for name in ("rf", peer)]
        print_row(
            f"{workload.name} ({len(test):,})", f"{ours:.2f}", f"{best[peer]:.2f} {peer}", f"{ratios[-1]:.1f}x", *losses
        )
    print(f"\nGeometric mean {geometric_mean(ratios):.1f}x, worst {min(ratios):.1f}x.")


if __name__ == "__main__":
    main()
