"""Model files as fitted estimators."""

import json
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from . import _native
from ._estimators import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor
from ._isolation import IsolationForest
from ._survival import RandomSurvivalForest
from ._targets import targets_in


def load(path: str | PathLike[str], n_jobs: int | None = -1) -> Any:
    """Opens a model file of either form, from `rf train` or from `save`, as a fitted estimator of its kind."""
    model = _native.Model(Path(path).read_bytes())
    header = json.loads(model.header())
    estimator = _kind_of(header)(n_jobs=n_jobs)
    estimator._adopt(model, header)
    return estimator


def _kind_of(header: Mapping[str, Any]) -> Any:
    if "tree_rows" in header["settings"]:
        return IsolationForest
    if "survival" in header["schema"].get("target_kind", ()):
        return RandomSurvivalForest
    have_classes = {target["classes"] is not None for target in targets_in(header["schema"])}
    if len(have_classes) > 1:
        raise ValueError("no estimator has both numbers and classes as its outputs; use this model with rf predict")
    if header["settings"]["splitter"] == "random":
        return ExtraTreesClassifier if True in have_classes else ExtraTreesRegressor
    return RandomForestClassifier if True in have_classes else RandomForestRegressor
