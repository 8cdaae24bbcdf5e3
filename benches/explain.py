"""Times SHAP, permutation importance and the report, and measures imputation and selection.

    python benches/explain.py TABLES [shap] [permutation] [report] [impute] [select] [errors]

TABLES is a folder as tables.py describes. It needs numpy, polars, scikit-learn and shap. The program is timed as a
whole process, from files to files; the peers only for the call, on a model and rows that are already in memory.
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from tables import CACHE, RF, Array, print_header, print_row, read_index, rf
from workloads import Workload, prepare

CORES = len(os.sched_getaffinity(0))
MODEL = CACHE / "explain.json"
TIMES = ("rf (s)", "Peer (s)", "Ratio", "Ratio of CPU time")

# Seconds on the clock, and of CPU time in this process and its children.
Seconds = tuple[float, float]


def timed(job: Callable[[], object], runs: int = 1) -> Seconds:
    def once() -> Seconds:
        start, used = time.perf_counter(), sum(os.times()[:4])
        job()
        return time.perf_counter() - start, sum(os.times()[:4]) - used

    return min(once() for _ in range(runs))


def compared(ours: Seconds, theirs: Seconds) -> list[str]:
    return [f"{ours[0]:.2f}", f"{theirs[0]:.2f}", f"{theirs[0] / ours[0]:.1f}", f"{theirs[1] / ours[1]:.1f}"]


def run(*arguments: object) -> None:
    subprocess.run([str(RF), *map(str, arguments), "--quiet"], stdout=subprocess.DEVNULL, check=True)


def train(workload: Workload) -> int:
    """Saves our forest as MODEL, and returns its number of nodes."""
    task = "classification" if workload.classes else "regression"
    flags = ("--target=y", "--task", task, "--trees", workload.trees, "--plain", "-o", MODEL)
    return int(rf("train", workload.path("train.csv"), *flags)["nodes"])


def numbers(array: Any) -> Any:
    """An array of the model file, which may be a string of digits."""
    if not isinstance(array, str):
        return array
    whole, high = [], 0
    for sign in array:
        if sign.isupper():
            high = 26 * high + ord(sign) - 64
        else:
            whole.append(-1 if sign == "-" else 36 * high + int(sign, 36))
            high = 0
    return whole


def tree_for_shap(tree: dict[str, Any], outputs: int, trees: int) -> dict[str, Array]:
    """One tree of the model file in the package's own form, so that both explain the very same forest."""
    tree = {name: numbers(array) for name, array in tree.items()}
    features = np.array(tree["feature"])
    splits, leaves = np.flatnonzero(features >= 0), np.flatnonzero(features < 0)
    left, thresholds = np.full(len(features), -1), np.zeros(len(features))
    left[splits], thresholds[splits] = 2 * np.arange(len(splits)) + 1, tree["threshold"]
    sums, weights = np.zeros((len(features), outputs)), np.zeros(len(features))
    owners = np.repeat(leaves, tree.get("class_count", 1))
    sums[owners, tree.get("class", 0)] = np.multiply(tree["weight"], tree.get("value", 1))
    np.add.at(weights, owners, tree["weight"])
    for node in splits[::-1]:
        children = slice(left[node], left[node] + 2)
        sums[node], weights[node] = sums[children].sum(axis=0), weights[children].sum()
    return {
        "children_left": left,
        "children_right": np.where(left < 0, -1, left + 1),
        "children_default": left,
        "features": features,
        "thresholds": thresholds,
        "values": sums / weights[:, None] / trees,
        "node_sample_weight": weights,
    }


def shap_on_all_cores(explainer: Any, rows: Array) -> None:
    """The package uses one core, so the rows are shared among processes."""
    explain = partial(explainer.shap_values, check_additivity=False)
    fork = multiprocessing.get_context("fork")
    workers = [fork.Process(target=explain, args=(part,)) for part in np.array_split(rows, CORES)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
        assert worker.exitcode == 0


def explain_classes(path: Path, classes: int) -> None:
    """The package explains every class at once. Of two, the other's values only differ in sign."""
    for label in reversed(range(classes if classes > 2 else 1)):
        run("explain", MODEL, path, "-o", CACHE / "shap.csv", *(["--class", label] if classes > 1 else []))


def time_shap(folder: Path, rows: int = 512) -> None:
    print_header(f"SHAP, {rows} rows", "Nodes", *TIMES, "Largest difference")
    for workload in prepare(folder, ["protein", "adult", "covertype"]):
        nodes, path = train(workload), CACHE / "explain-rows.csv"
        x = pl.read_csv(workload.path("test.csv"), infer_schema_length=None).head(rows).drop("y")
        x.write_csv(path)
        outputs = int(workload.load("train")[1].max()) + 1 if workload.classes else 1
        trees = [tree_for_shap(tree, outputs, workload.trees) for tree in json.loads(MODEL.read_text())["trees"]]
        explainer = import_module("shap").TreeExplainer({"trees": trees, "input_dtype": np.float64})
        ours = timed(partial(explain_classes, path, outputs), runs=3)
        theirs = timed(partial(shap_on_all_cores, explainer, x.to_numpy()))
        expected = explainer.shap_values(x.to_numpy()[:8], check_additivity=False).reshape(8, x.width, -1)[:, :, 0]
        difference = np.abs(
            pl.read_csv(CACHE / "shap.csv", infer_schema_length=None).select("^shap_.*$").to_numpy()[:8] - expected
        ).max()
        print_row(workload.name, f"{nodes:,}", *compared(ours, theirs), f"{difference:.0e}")


def time_permutation(folder: Path) -> None:
    print_header("Permutation importance", "Rows", "Nodes, ours / theirs", *TIMES)
    for workload in prepare(folder, ["covertype"]):
        forest = (
            import_module("sklearn.ensemble")
            .RandomForestClassifier(workload.trees, n_jobs=-1, random_state=0)
            .fit(*workload.load("train"))
        )
        nodes = f"{train(workload):,} / {sum(tree.tree_.node_count for tree in forest.estimators_):,}"
        x, y = workload.load("test")
        ours = timed(partial(run, "importance", MODEL, workload.path("test.csv")), runs=3)
        theirs = timed(
            partial(import_module("sklearn.inspection").permutation_importance, forest, x, y, n_repeats=1), runs=3
        )
        print_row(workload.name, f"{len(x):,}", nodes, *compared(ours, theirs))


def time_report(folder: Path) -> None:
    print_header("Report", "Report (s)", "Training (s)", "Training runs", "In CPU time")
    table = read_index(folder)["flights"]
    training = timed(partial(run, "train", table.train, "--target", table.target, "-o", MODEL))
    report = timed(partial(run, "report", MODEL, table.train, "-o", CACHE / "report.html"))
    print_row(
        table.name,
        f"{report[0]:.1f}",
        f"{training[0]:.1f}",
        *(f"{a / b:.2f}" for a, b in zip(report, training, strict=True)),
    )


def measure_imputation(folder: Path) -> None:
    print_header("Imputation, a tenth masked", "RMSE over the median's", "Seconds")
    masked_path, filled_path = CACHE / "masked.csv", CACHE / "filled.csv"
    for table in (read_index(folder)[name] for name in ("california", "letters")):
        whole = pl.read_csv(table.train, infer_schema_length=None, null_values="NA").drop(table.target)
        masks = pl.DataFrame(np.random.default_rng(0).random(whole.shape) < 0.1, schema=whole.columns, orient="row")
        masked = whole.select(pl.when(~masks[name]).then(pl.col(name)) for name in whole.columns)
        masked.write_csv(masked_path)
        seconds, _ = timed(partial(run, "impute", masked_path, "-o", filled_path))
        filled, ratios = pl.read_csv(filled_path, infer_schema_length=None), []
        for name in (name for name, kind in whole.schema.items() if kind.is_numeric()):
            truth, guess = (frame[name].filter(masks[name]).cast(pl.Float64).to_numpy() for frame in (whole, filled))
            median = np.nanmedian(masked[name].cast(pl.Float64).to_numpy())
            ratios.append(np.sqrt(np.nanmean((guess - truth) ** 2) / np.nanmean((median - truth) ** 2)))
        print_row(table.name, f"{np.mean(ratios):.3f}", f"{seconds:.1f}")


def measure_selection(_: Path, tables: int = 10) -> None:
    """Friedman's first problem: five columns that matter, here among fifty that do not."""
    print_header(
        f"Selection, {tables} tables", "Real confirmed", "Noise confirmed", "Most in a table", "Noise with p < 0.05"
    )
    path, real = CACHE / "needles.csv", {f"column_{index}" for index in range(5)}
    for task in ("regression", "classification"):
        found, wrong, alarms = 0, [], []
        for seed in range(tables):
            random = np.random.default_rng(seed)
            x = random.random((1000, 55))
            y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4]
            y += random.standard_normal(len(x))
            pl.DataFrame(x, orient="row").with_columns(y=y if task == "regression" else y > np.median(y)).write_csv(
                path
            )
            confirmed = set(rf("select", path, "--target=y")["confirmed"])
            found += len(confirmed & real)
            wrong.append(len(confirmed - real))
            run("train", path, "--target=y", "-o", MODEL)
            corrected = rf("importance", MODEL, path, "--method=corrected")["importance"]
            alarms += [column["p_value"] < 0.05 for column in corrected if column["feature"] not in real]
        print_row(
            task, f"{found} of {5 * tables}", f"{sum(wrong)} of {50 * tables}", max(wrong), f"{np.mean(alarms):.1%}"
        )


def measure_standard_errors(_: Path, tables: int = 200) -> None:
    """A fair standard error is as large as the spread of the figure between tables."""
    print_header(f"OOB importance of noise, {tables} tables", "Mean", "Spread", "Mean standard error")
    path, found = CACHE / "flag.csv", []
    for random in map(np.random.default_rng, range(tables)):
        flag = random.random(500) < 0.5
        pl.DataFrame({"flag": flag, "noise": random.random(500), "y": flag ^ (random.random(500) < 0.25)}).write_csv(
            path
        )
        ranking = rf("train", path, "--target=y", "--trees=100", "--importance", "-o", MODEL)["importance"]
        found += [(column["value"], column["standard_error"]) for column in ranking if column["feature"] == "noise"]
    values, errors = np.array(found).T
    print_row("beside a weak flag", *(f"{figure:.4f}" for figure in (values.mean(), values.std(), errors.mean())))


PARTS: dict[str, Callable[[Path], None]] = {
    "shap": time_shap,
    "permutation": time_permutation,
    "report": time_report,
    "impute": measure_imputation,
    "select": measure_selection,
    "errors": measure_standard_errors,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", type=Path)
    parser.add_argument("parts", nargs="*", choices=PARTS)
    arguments = parser.parse_args()
    CACHE.mkdir(parents=True, exist_ok=True)
    for part in arguments.parts or PARTS:
        PARTS[part](arguments.tables)
