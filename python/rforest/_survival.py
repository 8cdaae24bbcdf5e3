"""A forest for the time until an event, with the interface that scikit-survival made usual."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._forest import Forest, Shap
from ._inputs import columns_of, is_frame
from ._targets import Column, Labels, Target, Vector, numbers_of, outputs_of


@dataclass(frozen=True, eq=False)
class Curve:
    """One row's function of time. It has the values `y` at the times `x`, and keeps the last of them."""

    x: Vector
    y: Vector
    # Its value before any event.
    start: float
    # Whether training had events only at the times `x`. If not, it moves evenly from each to the next.
    is_stepwise: bool

    def __call__(self, time: ArrayLike) -> Any:
        times, values = np.asarray(time, dtype=np.float64), np.append(self.start, self.y)
        if not (times >= 0).all():
            raise ValueError("a time must be 0 or more")
        if self.is_stepwise:
            return values[np.searchsorted(self.x, times, side="right")]
        return np.interp(times, np.append(0, self.x), values)


class RandomSurvivalForest(Forest):
    """A random survival forest. `y` has two fields or columns: whether the event was seen, and the time.

    The parameters are those of `RandomForestRegressor`, but for `min_samples_split`, which by default grows with the
    table as in `rf train --event`. `low_memory` changes nothing.
    """

    unique_times_: Vector
    oob_prediction_: Vector

    _is_stepwise: bool

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_depth: int | None = None,
        min_samples_split: float | None = None,
        min_samples_leaf: float = 3,
        min_weight_fraction_leaf: float = 0.0,
        max_features: str | float | None = "sqrt",
        max_leaf_nodes: int | None = None,
        bootstrap: bool = True,
        oob_score: bool = False,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: int = 0,
        warm_start: bool = False,
        max_samples: float | None = None,
        low_memory: bool = False,
        categorical_features: ArrayLike | None = None,
        text: ArrayLike | None = None,
        splitter: str = "fast",
        plain: bool = True,
        group: bool = False,
    ) -> None:
        self.__dict__.update({name: value for name, value in locals().items() if name != "self"})

    def predict(self, X: Any) -> Vector:
        """Each row's risk, which is its cumulative hazard summed over `unique_times_`. Higher is sooner."""
        arrays, _ = self._arrays(X)
        return self._model.predict(arrays, None, self._threads)

    def predict_survival_function(self, X: Any, return_array: bool = False) -> NDArray[Any]:
        """Each row's chance of lasting beyond a time: as a function, or as an array over `unique_times_`."""
        return self._curves(np.cumprod((1 - self._answers(X)).clip(min=0), axis=1), 1.0, return_array)

    def predict_cumulative_hazard_function(self, X: Any, return_array: bool = False) -> NDArray[Any]:
        """Each row's hazard, summed up to a time: as a function, or as an array over `unique_times_`."""
        return self._curves(np.cumsum(self._answers(X), axis=1), 0.0, return_array)

    def score(self, X: Any, y: Any) -> float:
        """Harrell's concordance: of the pairs of rows whose order is known, the share that the risks put right."""
        risks = self.predict(X)
        return _concordance(self._known_target(y, len(risks)), risks)

    def shap_values(self, X: Any) -> Shap:
        """What each column added to each row's risk."""
        return self._shap(X, 0, None)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _curves(self, values: Vector, start: float, as_array: bool) -> NDArray[Any]:
        if as_array:
            return values
        return np.array([Curve(self.unique_times_, row, start, self._is_stepwise) for row in values], dtype=object)

    def _learn_target(self, y: Any, rows: int, weights: Vector | None, settings: dict[str, Any]) -> Target:
        return Target(_time_and_event(y, rows), weights, survival=True)

    def _known_target(self, y: Any, rows: int) -> list[Vector]:
        return [column.values for column in _time_and_event(y, rows)]

    def _describe(self, schema: Mapping[str, Any]) -> None:
        grid = schema["target_kind"]["survival"]["grid"]
        self.unique_times_, self._is_stepwise = np.array(grid["times"], dtype=np.float64), grid["exact"]
        self.n_outputs_ = len(self.unique_times_)

    def _set_oob(self, rows: NDArray[np.uintp], points: Vector, answers: Vector, truth: list[Vector]) -> None:
        self.oob_prediction_ = np.full(len(truth[0]), np.nan)
        self.oob_prediction_[rows] = points
        self.oob_score_ = _concordance([values[rows] for values in truth], points)


def _time_and_event(y: Any, rows: int) -> list[Column]:
    fields = getattr(getattr(y, "dtype", None), "names", None)
    if len(fields or (columns_of(y) if is_frame(y) else ())) != 2:
        raise ValueError("y must be a structured array or a frame of two fields: the event (True or 1), then the time")
    outputs: Mapping[str, Labels] = (
        {name: outputs_of(y[name], rows)["y"] for name in fields} if fields else outputs_of(y, rows)
    )
    event, time = (Column(name, numbers_of(labels)) for name, labels in outputs.items())
    if not np.isin(event.values, (0, 1)).all():
        raise ValueError(f"the first field of y, {event.name!r}, must say whether the event was seen: True or False")
    if time.values.min() < 0:
        raise ValueError(f"the second field of y, {time.name!r}, is the time, and must not be negative")
    return [time, event]


def _concordance(truth: list[Vector], risks: Vector) -> float:
    times, events = truth
    share = _native.concordance(times.tolist(), events.tolist(), risks.tolist())
    if share is None:
        raise ValueError("concordance needs a row that had the event while another was still followed")
    return share
