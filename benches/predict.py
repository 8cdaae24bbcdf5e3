"""Times predicting in memory from Python: each tool's own matched forest, on the workload's test matrix."""

import argparse
import math
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from peers import PEERS, THREADS, like_scikit_learn
from tables import Array, geometric_mean, loss, print_header, print_row
from workloads import Workload, prepare

ROUNDS = 7


def onnx_graph(model: Any, features: int) -> Any:
    """scikit-learn's forest as the one float32 operator that converters use. skl2onnx lags behind scikit-learn."""
    onnx, columns = import_module("onnx"), defaultdict(list)
    for number, tree in enumerate(estimator.tree_ for estimator in model.estimators_):
        is_leaf, values = tree.children_left < 0, tree.value[:, 0]
        leaves, outputs = np.nonzero(is_leaf[:, None] & (values != 0))
        for name, column in {
            "nodes_treeids": np.full(tree.node_count, number),
            "nodes_nodeids": np.arange(tree.node_count),
            "nodes_modes": np.where(is_leaf, "LEAF", "BRANCH_LEQ"),
            "nodes_featureids": tree.feature.clip(0),
            "nodes_values": tree.threshold,
            "nodes_truenodeids": tree.children_left.clip(0),
            "nodes_falsenodeids": tree.children_right.clip(0),
            "target_treeids": np.full(len(leaves), number),
            "target_nodeids": leaves,
            "target_ids": outputs,
            "target_weights": values[leaves, outputs] / len(model.estimators_),
        }.items():
            columns[name] += column.tolist()
    make, width = onnx.helper, values.shape[1]
    node = make.make_node("TreeEnsembleRegressor", ["X"], ["Y"], domain="ai.onnx.ml", n_targets=width, **columns)
    x, y = (
        make.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None, size])
        for name, size in [("X", features), ("Y", width)]
    )
    opsets = [make.make_opsetid("ai.onnx.ml", 3), make.make_opsetid("", 18)]
    return make.make_model(make.make_graph([node], "forest", [x], [y]), opset_imports=opsets, ir_version=9)


def onnx_predictor(model: Any, features: int) -> Callable[[Array], Array]:
    runtime, graph = import_module("onnxruntime"), onnx_graph(model, features)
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
            ready["ONNX Runtime"] = onnx_predictor(model, x.shape[1])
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
