"""Fits one peer on one workload, and prints the seconds and the test loss as JSON.

Each run has a process of its own, so that peak memory is its alone. Conversions to a peer's input type are not timed.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from tables import Array, loss
from workloads import Workload

THREADS = len(os.sched_getaffinity(0))

# Given a workload and its training data: the call to time, and a predictor for what that call returns.
Prepared = tuple[Callable[[], Any], Callable[[Any, Array], Array]]


def estimator_class(module: str, workload: Workload) -> Any:
    return getattr(import_module(module), "RandomForestClassifier" if workload.classes else "RandomForestRegressor")


def like_scikit_learn(module: str, workload: Workload, x: Array, y: Array, **extra: object) -> Prepared:
    settings = {"n_estimators": workload.trees, "max_features": workload.max_features, "n_jobs": THREADS, **extra}
    if module == "snapml":
        # It has no minimum split size. Leaves of two rows are the nearest it comes to splits of five.
        settings["min_samples_leaf"] = workload.min_split // 2
    else:
        settings["min_samples_split"] = workload.min_split
    model = estimator_class(module, workload)(random_state=1, **settings)

    def predict(model: Any, test: Array) -> Array:
        assert module != "sklearnex.ensemble" or hasattr(model, "_onedal_estimator"), "oneDAL fell back to scikit-learn"
        return np.asarray(model.predict_proba(test) if workload.classes else model.predict(test))

    return partial(model.fit, x, y), predict


def fru(workload: Workload, x: Array, y: Array) -> Prepared:
    import polars as pl

    model = estimator_class("pyfru", workload)(
        trees=workload.trees, tries=workload.max_features, seed=1, threads=THREADS
    )
    labels = pl.Enum([str(label) for label in range(int(y.max()) + 1)]) if workload.classes else None
    target = pl.Series(y).cast(pl.String).cast(labels) if labels else pl.Series(y.astype(np.float64))

    def frame(matrix: Array) -> pl.DataFrame:
        return pl.DataFrame(matrix.astype(np.float64), orient="row")

    def predict(_: Any, test: Array) -> Array:
        return np.asarray(
            model.predict(frame(test), votes=True) / workload.trees if labels else model.predict(frame(test))
        )

    return partial(model.fit, frame(x), target), predict


def yggdrasil(workload: Workload, x: Array, y: Array) -> Prepared:
    ydf = import_module("ydf")
    ydf.verbose(0)
    learner = ydf.RandomForestLearner(
        label="y",
        task=ydf.Task.CLASSIFICATION if workload.classes else ydf.Task.REGRESSION,
        num_trees=workload.trees,
        num_candidate_attributes=workload.max_features,
        min_examples=workload.min_split // 2,
        max_depth=-1,
        winner_take_all=False,
        compute_oob_performances=False,
        num_threads=THREADS,
    )

    def predict(model: Any, test: Array) -> Array:
        predicted = np.asarray(model.predict({"x": test}))
        if not workload.classes:
            return predicted
        shares = np.column_stack([1 - predicted, predicted]) if predicted.ndim == 1 else predicted
        return shares[:, np.argsort([int(label) for label in model.label_classes()])]

    return partial(learner.train, {"x": x, "y": y}), predict


PEERS: dict[str, Callable[[Workload, Array, Array], Prepared]] = {
    "oneDAL": partial(like_scikit_learn, "sklearnex.ensemble"),
    "scikit-learn": partial(like_scikit_learn, "sklearn.ensemble"),
    "scikit-learn-mae": partial(like_scikit_learn, "sklearn.ensemble", criterion="absolute_error"),
    "SnapML": partial(like_scikit_learn, "snapml"),
    "fru": fru,
    "YDF": yggdrasil,
}


def main() -> None:
    workload = Workload(**json.loads(sys.argv[2]))
    fit, predict = PEERS[sys.argv[1]](workload, *workload.load("train"))
    start = time.perf_counter()
    model = fit()
    seconds = time.perf_counter() - start
    test, actual = workload.load("test")
    print(json.dumps({"seconds": seconds, "loss": loss(predict(model, test), actual)}))


if __name__ == "__main__":
    main()
