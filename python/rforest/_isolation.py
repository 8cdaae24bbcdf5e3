"""The isolation forest, with the parameters and methods of scikit-learn's."""

import json
from collections.abc import Mapping
from numbers import Real
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import OutlierMixin

from . import _native
from ._forest import Forest, Shap
from ._parameters import plain, seed_of
from ._targets import Target, Vector

_USUAL_ROWS = 256
# Minus the score of a row whose path is as long as is usual.
_USUAL_OFFSET = -0.5


class IsolationForest(OutlierMixin, Forest):
    """Finds strange rows without a target: those that few random splits set apart.

    `X` may hold blanks, and a frame also categories and dates. `reasons` and `shap_values` explain the anomaly score,
    which is `-score_samples(X)` and what `rf predict` gives.
    """

    offset_: float
    max_samples_: int
    # No row can be scored out of bag without a target.
    oob_score = False

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        max_samples: int | float | str = "auto",
        contamination: float | str = "auto",
        max_features: int | float = 1.0,
        bootstrap: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        warm_start: bool = False,
        categorical_features: Any = None,
        text: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_samples = max_samples
        self.contamination = contamination
        self.max_features = max_features
        self.bootstrap = bootstrap
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
        self.warm_start = warm_start
        self.categorical_features = categorical_features
        self.text = text

    def fit(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> "IsolationForest":
        """Grows the forest. `y` is ignored, and a row is drawn as if it occurred as often as its weight says."""
        share = self.contamination
        if not (share == "auto" or isinstance(share, Real) and 0 < share <= 0.5):
            raise ValueError(f"contamination must be 'auto', or above 0 and at most 0.5; got {share!r}")
        super().fit(X, (), sample_weight)
        self._count_samples(json.loads(self._model.header()))
        self.offset_ = _USUAL_OFFSET if share == "auto" else float(np.quantile(self.score_samples(X), float(share)))
        return self

    def score_samples(self, X: Any) -> Vector:
        """Minus each row's anomaly score: from -1 for the strangest to 0."""
        arrays, _ = self._arrays(X)
        return -self._model.predict(arrays, None, self._threads)

    def decision_function(self, X: Any) -> Vector:
        """The same less `offset_`, so that it is negative for an outlier."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> NDArray[np.int_]:
        """-1 for an outlier, and 1 for any other row."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def shap_values(self, X: Any) -> Shap:
        """What each column adds to each row's anomaly score."""
        return self._shap(X, 0, None)

    @property
    def estimators_samples_(self) -> NoReturn:
        raise AttributeError("an isolation forest does not keep its samples")

    def _learn_target(self, y: Any, rows: int, weights: Vector | None, settings: dict[str, Any]) -> Target:
        return Target([], weights)

    def _known_target(self, y: Any, rows: int) -> list[Vector]:
        raise ValueError("an isolation forest has no target to be judged by")

    def _settings(self, parameters: Mapping[str, Any], rows: int, names: list[str]) -> dict[str, Any]:
        size = plain(self.max_samples)
        if size == "auto":
            size = _USUAL_ROWS
        elif isinstance(size, float) and 0 < size <= 1:
            size = max(1, int(size * rows))
        return {
            "trees": plain(self.n_estimators),
            "tree_rows": size,
            "tree_features": str(self.max_features),
            "sampling": "bootstrap" if self.bootstrap else "subsample",
            "seed": seed_of(self.random_state),
            "oob": False,
        }

    def _adopt(self, model: _native.Model, header: dict[str, Any]) -> None:
        """A file has no `contamination`, so the offset is the usual one."""
        super()._adopt(model, header)
        settings, count = header["settings"], header["settings"]["tree_features"]
        self.max_samples, self.bootstrap = settings["tree_rows"], settings["sampling"] == "bootstrap"
        self.max_features = json.loads(count) if count[0].isdigit() else 1.0
        self.offset_ = _USUAL_OFFSET
        self._count_samples(header)

    def _count_samples(self, header: Mapping[str, Any]) -> None:
        self.max_samples_ = min(header["settings"]["tree_rows"], header["training"]["rows"])
