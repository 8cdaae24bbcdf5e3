"""The estimators for classes and for numbers. Their parameters are scikit-learn's, followed by a few of our own."""

from collections.abc import Callable, Mapping, Sequence
from functools import partialmethod
from itertools import accumulate
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import r2_score

from . import _native
from ._ensemble import Ensemble
from ._forest import Shap
from ._targets import (
    Column,
    Labels,
    Target,
    Vector,
    class_weights_setting,
    labels_from,
    learn_classes,
    numbers_of,
    outputs_of,
    positions_of,
    targets_in,
    with_class_weights,
)

Metric = Callable[[NDArray[Any], NDArray[Any]], float]
ClassWeight = Mapping[Any, float] | Sequence[Mapping[Any, float]] | Literal["balanced", "balanced_subsample"]
Splitter = Literal["fast", "exact", "random"]


class RandomForestClassifier(ClassifierMixin, Ensemble):
    """A random forest for classes, with the parameters of `sklearn.ensemble.RandomForestClassifier`.

    Beyond those: `splitter` says which thresholds are tried; `balance` gives each tree as many rows of every class as
    the rarest has; `calibrate` fits the probabilities to the out-of-bag predictions; and `plain=False` takes the steps
    that `rf train` does, which is more accurate. `group` keeps copies of rows and repeated subjects together.

    Of two classes, `positive` (by default the rarer) is the label from probability `threshold` up. `cost` sets that
    threshold from what a miss costs in false alarms, and implies `calibrate`.
    """

    # With several outputs, these two are lists.
    classes_: Any
    n_classes_: Any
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
        class_weight: ClassWeight | None = None,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: ArrayLike | Mapping[str, int] | None = None,
        categorical_features: ArrayLike | None = None,
        text: ArrayLike | None = None,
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
        self._check_fitted()
        if self.n_outputs_ == 1 or threshold is not None:
            positions = self._model.predict(self._arrays(X)[0], threshold, self._threads)
            return np.asarray(self.classes_[positions.astype(np.intp)])
        pairs = zip(self.classes_, self.predict_proba(X), strict=True)
        labels = [classes[shares.argmax(axis=1)] for classes, shares in pairs]
        are_alike = len({own.dtype.kind for own in labels}) == 1
        return np.stack(labels, axis=1, dtype=None if are_alike else object)

    def predict_proba(self, X: Any) -> Any:
        """Each row's probability of each of `classes_`; with several outputs, a list of those."""
        return self._one_or_all(self._by_output(self._answers(X)))

    def predict_log_proba(self, X: Any) -> Any:
        """The logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return self._one_or_all([np.log(shares) for shares in self._by_output(self._answers(X))])

    def predict_set(self, X: Any, level: float = 0.9) -> NDArray[np.bool_]:
        """For each row, a mask over `classes_` that holds the truth that often. It needs `oob_score=True`."""
        return self._by_output(self._intervals(X, level))[0] > 0

    def shap_values(self, X: Any) -> Any:
        """What each column added to each class's probability; with several outputs, a list of those."""
        self._check_fitted()
        return self._one_or_all([self._shap(X, output, len(own)) for output, own in enumerate(self._all_classes)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = tags.classifier_tags.multi_label = True
        return tags

    @property
    def _all_classes(self) -> list[Labels]:
        return self.classes_ if isinstance(self.classes_, list) else [self.classes_]

    def _set_classes(self, classes: list[Labels]) -> None:
        self.classes_, self.n_classes_ = self._one_or_all(classes), self._one_or_all([len(own) for own in classes])

    @staticmethod
    def _one_or_all(items: list[Any]) -> Any:
        return items if len(items) > 1 else items[0]

    def _by_output(self, answers: Vector) -> list[Vector]:
        """Each output's probabilities, without the partner of a lone class."""
        starts = accumulate((max(len(own), 2) for own in self._all_classes), initial=0)
        return [answers[:, start : start + len(own)] for start, own in zip(starts, self._all_classes, strict=False)]

    def _node_values(self, answers: Vector) -> Vector:
        return _side_by_side(self._by_output(answers), 0).transpose(0, 2, 1).copy()

    def _learn_target(self, y: Any, rows: int, weights: Vector | None, settings: dict[str, Any]) -> Target:
        learned = [learn_classes(name, labels) for name, labels in outputs_of(y, rows).items()]
        classes, target = [own for own, _ in learned], Target([column for _, column in learned], weights)
        if self.__sklearn_is_fitted__() and [*map(list, classes)] != [*map(list, self._all_classes)]:
            raise ValueError("warm_start needs the same classes as the earlier fit")
        self._set_classes(classes)
        if self.positive is not None:
            if self.positive not in classes[0].tolist():
                raise ValueError(f"positive is {self.positive!r}, but the classes are {classes[0].tolist()}")
            settings["positive"] = str(classes[0][classes[0].tolist().index(self.positive)])
        if len(classes) > 1:
            return with_class_weights(target, self.class_weight, classes)
        settings["class_weights"] = class_weights_setting(self.class_weight, classes[0])
        return target

    def _known_target(self, y: Any, rows: int) -> list[Vector]:
        outputs = self._fitted_outputs(y, rows)
        return [positions_of(labels, classes) for labels, classes in zip(outputs, self._all_classes, strict=True)]

    def _adopt(self, model: _native.Model, header: dict[str, Any]) -> None:
        super()._adopt(model, header)
        names = [target["classes"] for target in targets_in(header["schema"])]
        self._set_classes([labels_from(own) for own in names])
        self.positive = dict(zip(names[0], self._all_classes[0].tolist(), strict=True)).get(
            header["settings"]["positive"]
        )

    def _set_oob(self, rows: NDArray[np.uintp], points: Vector, answers: Vector, truth: list[Vector]) -> None:
        shares = self._by_output(answers)
        self.oob_decision_function_ = _for_all_rows(_side_by_side(shares, np.nan), rows, len(truth[0]))
        if len(shares) > 1:
            points = np.column_stack([own.argmax(axis=1) for own in shares])
        # As in scikit-learn, a metric sees positions in `classes_`, so that the second class is the positive one.
        actual = np.column_stack(truth)[rows].reshape(points.shape)
        metric = self.oob_score if callable(self.oob_score) else _share_right
        self.oob_score_ = metric(actual.astype(np.intp), points.astype(np.intp))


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
        text: ArrayLike | None = None,
        splitter: Splitter = "fast",
        quantile_forest: bool = False,
        log_target: bool = False,
        plain: bool = True,
        group: bool = False,
    ) -> None:
        self.__dict__.update({name: value for name, value in locals().items() if name != "self"})

    def predict(self, X: Any) -> Vector:
        """Each row's number, or one for each output."""
        answers = self._answers(X)
        return answers if self.n_outputs_ > 1 else answers[:, 0]

    def predict_interval(self, X: Any, level: float = 0.9) -> Vector:
        """For each row, a lower and an upper end that hold the truth that often. It needs `oob_score=True`."""
        return self._intervals(X, level)

    def predict_quantiles(self, X: Any, quantiles: Sequence[float]) -> Vector:
        """The given quantiles of each row's target. It needs `quantile_forest=True`."""
        arrays, rows = self._arrays(X)
        return self._model.quantiles(arrays, list(quantiles), self._threads).reshape(rows, len(quantiles))

    def shap_values(self, X: Any) -> Shap:
        """What each column added to each row's prediction; with several outputs, those are the last axis."""
        self._check_fitted()
        each = [self._shap(X, output, None) for output in range(self.n_outputs_)]
        return each[0] if len(each) == 1 else Shap(*(np.stack(part, axis=-1) for part in zip(*each, strict=True)))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _node_values(self, answers: Vector) -> Vector:
        return answers[:, :, np.newaxis]

    def _learn_target(self, y: Any, rows: int, weights: Vector | None, settings: dict[str, Any]) -> Target:
        return Target([Column(name, numbers_of(labels)) for name, labels in outputs_of(y, rows).items()], weights)

    def _known_target(self, y: Any, rows: int) -> list[Vector]:
        return [numbers_of(labels) for labels in self._fitted_outputs(y, rows)]

    def _set_oob(self, rows: NDArray[np.uintp], points: Vector, answers: Vector, truth: list[Vector]) -> None:
        predicted = answers if len(truth) > 1 else points[:, np.newaxis]
        self.oob_prediction_ = _for_all_rows(predicted, rows, len(truth[0]))
        predicted = self.oob_prediction_[rows]
        metric = self.oob_score if callable(self.oob_score) else r2_score
        self.oob_score_ = metric(np.column_stack(truth)[rows].reshape(predicted.shape), predicted)


class ExtraTreesClassifier(RandomForestClassifier):
    """Extremely randomised trees for classes: by default, each tree has every row and draws its thresholds."""

    _twin = "ExtraTreesClassifier"
    __init__ = partialmethod(RandomForestClassifier.__init__, bootstrap=False, splitter="random")


class ExtraTreesRegressor(RandomForestRegressor):
    """Extremely randomised trees for numbers: by default, each tree has every row and draws its thresholds."""

    _twin = "ExtraTreesRegressor"
    __init__ = partialmethod(RandomForestRegressor.__init__, bootstrap=False, splitter="random")


def _side_by_side(shares: list[Vector], fill: float) -> Vector:
    """Each output's probabilities, by row, class and output. An output of fewer classes is filled up."""
    most = max(own.shape[1] for own in shares)
    return np.stack([np.pad(own, [(0, 0), (0, most - own.shape[1])], constant_values=fill) for own in shares], axis=-1)


def _for_all_rows(values: Vector, rows: NDArray[np.uintp], count: int) -> Vector:
    """The values of `rows`, with NaN for the others. The last axis is the output's, and goes if there is one."""
    whole = np.full((count, *values.shape[1:]), np.nan)
    whole[rows] = values
    return whole if whole.shape[-1] > 1 else whole[..., 0]


def _share_right(actual: NDArray[Any], predicted: NDArray[Any]) -> float:
    """The share of the rows that are right in every output."""
    return float((actual == predicted).reshape(len(actual), -1).all(axis=1).mean())
