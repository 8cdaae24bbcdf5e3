"""The estimators for classes and for numbers. Their parameters are scikit-learn's, followed by a few of our own."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partialmethod
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import assert_all_finite

from . import _native
from ._ensemble import Ensemble
from ._forest import Shap, Vector

Metric = Callable[[NDArray[Any], NDArray[Any]], float]
Splitter = Literal["fast", "exact", "random"]


class RandomForestClassifier(ClassifierMixin, Ensemble):
    """A random forest for classes, with the parameters of `sklearn.ensemble.RandomForestClassifier`.

    Beyond those: `splitter` says which thresholds are tried; `balance` gives each tree as many rows of every class as
    the rarest has; `calibrate` fits the probabilities to the out-of-bag predictions; and `plain=False` takes the steps
    that `rf train` does, which is more accurate. `group` keeps copies of rows and repeated subjects together.

    Of two classes, `positive` (by default the rarer) is the label from probability `threshold` up. `cost` sets that
    threshold from what a miss costs in false alarms, and implies `calibrate`.
    """

    classes_: NDArray[Any]
    n_classes_: int
    oob_decision_function_: Vector

    _twin = "RandomForestClassifier"

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: str | float | None = "sqrt",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: bool | Metric = False,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: int = 0,
        warm_start: bool = False,
        class_weight: Mapping[Any, float] | Literal["balanced", "balanced_subsample"] | None = None,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: ArrayLike | Mapping[str, int] | None = None,
        categorical_features: ArrayLike | None = None,
        splitter: Splitter = "fast",
        balance: bool = False,
        calibrate: bool = False,
        positive: Any = None,
        threshold: float | None = None,
        cost: float | None = None,
        plain: bool = True,
        group: bool = False,
    ) -> None:
        self.__dict__.update({name: value for name, value in locals().items() if name != "self"})

    def predict(self, X: Any, *, threshold: float | None = None) -> NDArray[Any]:
        """Each row's class. A `threshold` for the positive class overrides the rule that the model was fitted with."""
        arrays, _ = self._arrays(X)
        return self.classes_[self._model.predict(arrays, threshold, self._threads).astype(np.intp)]

    def predict_proba(self, X: Any) -> Vector:
        """Each row's probability of each of `classes_`."""
        arrays, rows = self._arrays(X)
        return self._model.probabilities(arrays, self._threads).reshape(rows, -1)[:, : self.n_classes_]

    def predict_log_proba(self, X: Any) -> Vector:
        """The logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict_set(self, X: Any, level: float = 0.9) -> NDArray[np.bool_]:
        """For each row, a mask over `classes_` that holds the truth that often. It needs `oob_score=True`."""
        return self._intervals(X, level)[:, : self.n_classes_] > 0

    def shap_values(self, X: Any) -> Shap:
        """What each column added to each class's probability."""
        self._check_fitted()
        return self._shap(X, self.n_classes_)

    def _learn_target(
        self, labels: NDArray[Any], settings: dict[str, Any], is_warm: bool
    ) -> tuple[Vector, list[str] | None]:
        assert_all_finite(labels, input_name="y")
        if labels.dtype == object:
            distinct = set(labels)
            if None in distinct:
                raise ValueError("y has missing labels; drop those rows")
            # Sorting only the distinct labels is far quicker, since each comparison is a call.
            classes = np.array(sorted(distinct, key=lambda label: (isinstance(label, str), label)), dtype=object)
            positions = {label: index for index, label in enumerate(classes)}
            codes = np.array([positions[label] for label in labels])
        else:
            classes, codes = np.unique(labels, return_inverse=True)
        if any(isinstance(label, float | np.floating) and label % 1 for label in classes):
            raise ValueError("Unknown label type: continuous. For numbers, use RandomForestRegressor.")
        if is_warm and not np.array_equal(classes, self.classes_):
            raise ValueError("warm_start needs the same classes as the earlier fit")
        self.classes_, self.n_classes_ = classes, len(classes)
        settings["class_weights"] = self._class_weights()
        names = [str(label) for label in classes]
        if self.positive is not None:
            if self.positive not in classes.tolist():
                raise ValueError(f"positive is {self.positive!r}, but the classes are {classes.tolist()}")
            settings["positive"] = names[classes.tolist().index(self.positive)]
        # A model has at least two classes, so a lone one gets a partner that is never predicted.
        return codes.astype(np.float64), names if len(names) > 1 else [*names, f"not {names[0]}"]

    def _class_weights(self) -> object:
        weights = self.class_weight
        if weights is None or weights in ("balanced", "balanced_subsample"):
            return weights
        if not isinstance(weights, Mapping):
            raise ValueError(f"class_weight is {weights!r}; use 'balanced', 'balanced_subsample' or a dict")
        named = [(str(label), float(weights[label])) for label in self.classes_ if label in weights]
        # A fold may lack a class, but then every class that it has is named.
        if len(named) < min(len(weights), self.n_classes_):
            raise ValueError(f"class_weight names {list(weights)}, but the classes are {self.classes_.tolist()}")
        if not all(0 <= weight < np.inf for _, weight in named):
            raise ValueError("class_weight must be finite and not negative")
        return {"named": named}

    def _known_target(self, labels: NDArray[Any]) -> Vector:
        positions = {label: index for index, label in enumerate(self.classes_.tolist())}
        if unknown := set(labels.tolist()) - positions.keys():
            raise ValueError(f"y has labels that the model does not know, such as {unknown.pop()!r}")
        return np.array([positions[label] for label in labels.tolist()], dtype=np.float64)

    def _set_oob(self, rows: NDArray[np.uintp], points: Vector, values: Vector, labels: NDArray[Any]) -> None:
        self.oob_decision_function_ = np.full((len(labels), self.n_classes_), np.nan)
        self.oob_decision_function_[rows] = values.reshape(len(rows), -1)[:, : self.n_classes_]
        metric = self.oob_score if callable(self.oob_score) else accuracy_score
        # As in scikit-learn, a metric sees positions in `classes_`, so that the second class is the positive one.
        self.oob_score_ = metric(self._known_target(labels[rows]).astype(np.intp), points.astype(np.intp))


class RandomForestRegressor(RegressorMixin, Ensemble):
    """A random forest for numbers, with the parameters of `sklearn.ensemble.RandomForestRegressor`.

    Beyond those: `splitter` says which thresholds are tried; `quantile_forest` keeps the training targets for
    `predict_quantiles`; `log_target` learns log(1 + y); and `plain=False` takes the steps that `rf train` does, which
    is more accurate. `group` keeps copies of rows and repeated subjects together.
    """

    oob_prediction_: Vector

    _twin = "RandomForestRegressor"

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: str | float | None = 1.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: bool | Metric = False,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: int = 0,
        warm_start: bool = False,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: ArrayLike | Mapping[str, int] | None = None,
        categorical_features: ArrayLike | None = None,
        splitter: Splitter = "fast",
        quantile_forest: bool = False,
        log_target: bool = False,
        plain: bool = True,
        group: bool = False,
    ) -> None:
        self.__dict__.update({name: value for name, value in locals().items() if name != "self"})

    def predict(self, X: Any) -> Vector:
        """Each row's number."""
        arrays, _ = self._arrays(X)
        return self._model.predict(arrays, None, self._threads)

    def predict_interval(self, X: Any, level: float = 0.9) -> Vector:
        """For each row, a lower and an upper end that hold the truth that often. It needs `oob_score=True`."""
        return self._intervals(X, level)

    def predict_quantiles(self, X: Any, quantiles: Sequence[float]) -> Vector:
        """The given quantiles of each row's target. It needs `quantile_forest=True`."""
        arrays, rows = self._arrays(X)
        return self._model.quantiles(arrays, list(quantiles), self._threads).reshape(rows, len(quantiles))

    def shap_values(self, X: Any) -> Shap:
        """What each column added to each row's prediction."""
        values, base = self._shap(X, 1)
        return Shap(values[..., 0], base[..., 0])

    def _set_oob(self, rows: NDArray[np.uintp], points: Vector, values: Vector, labels: NDArray[Any]) -> None:
        self.oob_prediction_ = np.full(len(labels), np.nan)
        self.oob_prediction_[rows] = points
        self.oob_score_ = (self.oob_score if callable(self.oob_score) else r2_score)(labels[rows], points)


class ExtraTreesClassifier(RandomForestClassifier):
    """Extremely randomised trees for classes: by default, each tree has every row and draws its thresholds."""

    _twin = "ExtraTreesClassifier"
    __init__ = partialmethod(RandomForestClassifier.__init__, bootstrap=False, splitter="random")


class ExtraTreesRegressor(RandomForestRegressor):
    """Extremely randomised trees for numbers: by default, each tree has every row and draws its thresholds."""

    _twin = "ExtraTreesRegressor"
    __init__ = partialmethod(RandomForestRegressor.__init__, bootstrap=False, splitter="random")


def load(path: str | PathLike[str], n_jobs: int | None = -1) -> RandomForestClassifier | RandomForestRegressor:
    """Opens a model file of either form, from `rf train` or from `save`, as a fitted estimator."""
    model = _native.Model(Path(path).read_bytes())
    header = json.loads(model.header())
    classes = header["schema"]["classes"]
    is_extra = header["settings"]["splitter"] == "random"
    estimator: RandomForestClassifier | RandomForestRegressor
    if classes is None:
        estimator = (ExtraTreesRegressor if is_extra else RandomForestRegressor)(n_jobs=n_jobs)
    else:
        estimator = (ExtraTreesClassifier if is_extra else RandomForestClassifier)(n_jobs=n_jobs)
    estimator._adopt(model, header)
    if isinstance(estimator, RandomForestClassifier):
        estimator.classes_, estimator.n_classes_ = _labels_from(classes), len(classes)
        estimator.positive = dict(zip(classes, estimator.classes_.tolist(), strict=True)).get(
            header["settings"]["positive"]
        )
    return estimator


def _labels_from(names: list[str]) -> NDArray[Any]:
    """A file holds classes as text. They become numbers or booleans if that is just how Python would spell those."""
    for parse in (int, float, "True".__eq__):
        with suppress(ValueError):
            labels = [parse(name) for name in names]
            if [str(label) for label in labels] == names:
                return np.array(labels)
    return np.array(names, dtype=object)
