"""What all the estimators share: fitting, checking inputs, importance and saving."""

import inspect
import json
import sys
import warnings
from collections.abc import Mapping, Sequence
from numbers import Integral
from os import PathLike
from typing import Any, NamedTuple, TypeVar

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _native
from ._inputs import Arrays, Kind, as_table, is_frame, kinds_of, single_columns, to_arrays
from ._parameters import parameters_of, settings_of
from ._targets import Target, Vector, targets_in, weights_of

Fitted = TypeVar("Fitted", bound="Forest")

# The parameters that may be a share of the rows, and the setting that each becomes.
_SHARES = {"max_samples": "sample_fraction", "min_samples_leaf": "min_leaf", "min_samples_split": "min_split"}


class Importance(NamedTuple):
    """For each column, how much the loss rises without it, and the standard error of that."""

    values: Vector
    standard_errors: Vector


class Shap(NamedTuple):
    """SHAP values by row and column, and the base that they add to. A classifier's have a last axis for the class."""

    values: Vector
    base: Vector


class Drift(NamedTuple):
    """How far a column has moved from training's, from 0 to 1, and whether that is beyond chance and matters."""

    name: str
    shift: float
    drifted: bool


class Forest(BaseEstimator):
    """A forest for any task. Its subclasses say what a target is."""

    n_features_in_: int
    n_outputs_: int
    feature_names_in_: NDArray[np.object_]
    oob_score_: float

    _model: _native.Model
    # What each column is; None if all are numbers.
    _kinds: list[Kind] | None
    # The columns of a model from a file, which finds them by name as the program does.
    _wanted: list[str] | None
    # The parameters that were shares of the rows when the trees were grown.
    _shares: dict[str, float]
    # The rows of X that the trees could draw, unless those are all.
    _used_rows: NDArray[np.uintp] | None = None
    _single_columns: Sequence[int] = ()
    _built_trees: list[Any]
    # The number of the first tree to grow, which with the seed decides its randomness.
    _first_number = 0

    def fit(self: Fitted, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Fitted:
        """Grows the forest. `X` is an array, or a pandas or polars frame that may hold text, dates and blanks."""
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        table = as_table(X, has_text=self.categorical_features is not None or self.text is not None)
        rows, width = table.shape
        earlier = self._model if self.warm_start and self.__sklearn_is_fitted__() else None
        if earlier is None:
            self.__dict__.pop("_model", None)
        elif not _grows(len(self), self.n_estimators) and not self.oob_score:
            return self
        self.__dict__.pop("_built_trees", None)
        validate_data(self, table, skip_check_array=True, reset=earlier is None)
        names = list(getattr(self, "feature_names_in_", [f"x{index}" for index in range(width)]))
        kinds = self._with_categories(kinds_of(table), names)

        weights = weights_of(sample_weight, rows)
        parameters = self._parameters()
        settings = self._settings(parameters, rows if weights is None else int(np.count_nonzero(weights)), names)
        target = self._learn_target(y, rows, weights, settings)
        if earlier is not None:
            before = json.loads(earlier.header())["settings"]
            # A share rounds differently on another number of rows, and a forest has one set of settings.
            unchanged = _shares(parameters).items() & getattr(self, "_shares", {}).items()
            settings |= {_SHARES[name]: before[_SHARES[name]] for name, _ in unchanged}
        if self.verbose:
            print(f"Growing {settings['trees']} trees on {rows} rows, {self._threads} at a time", file=sys.stderr)
        arrays, text = to_arrays(table, kinds), json.dumps(settings, default=repr)
        self._model, oob, self._used_rows = _native.train(
            arrays, names, target, text, earlier or self._first_number, self._threads
        )
        self._kinds, self._wanted = kinds, None
        self._describe(json.loads(self._model.schema()))
        self._shares, self._single_columns = _shares(parameters), single_columns(arrays)
        self._keep_oob(oob, [column.values for column in target.columns])
        return self

    def apply(self, X: Any) -> NDArray[np.intp]:
        """The index of the leaf that each row reaches in each tree."""
        arrays, rows = self._arrays(X)
        return self._model.leaves(arrays, self._threads).astype(np.intp).reshape(rows, -1)

    def decision_path(self, X: Any) -> tuple[csr_matrix, NDArray[np.intp]]:
        """For each row, a 1 for each node that it passes; and the column at which each tree's nodes start."""
        leaves, by_tree = self.apply(X), self._model.parents()
        starts = np.cumsum([0, *map(len, by_tree)])
        parents = np.concatenate([own + start for own, start in zip(by_tree, starts, strict=False)])
        # All paths climb together, and each drops out at its root.
        steps = [(np.repeat(np.arange(len(leaves)), len(by_tree)), (leaves + starts[:-1]).ravel())]
        while len(steps[-1][0]):
            rows, nodes = steps[-1]
            goes_on = parents[nodes] != nodes
            steps.append((rows[goes_on], parents[nodes[goes_on]]))
        rows, nodes = map(np.concatenate, zip(*steps, strict=True))
        return csr_matrix((np.ones(len(rows), np.int64), (rows, nodes)), shape=(len(leaves), starts[-1])), starts

    @property
    def estimators_samples_(self) -> list[NDArray[np.int32]]:
        """For each tree, the rows that it drew, each as often as it did. The others are its out-of-bag rows."""
        self._check_fitted()
        bags = self._model.bags(self._threads)
        return bags if self._used_rows is None else [self._used_rows[bag].astype(np.int32) for bag in bags]

    @property
    def is_categorical_(self) -> NDArray[np.bool_] | None:
        """Which columns are categories; `None` if none is."""
        self._check_fitted()
        return np.array(self._kinds) == "category" if self._kinds and "category" in self._kinds else None

    @property
    def feature_importances_(self) -> Vector:
        """Each column's share of the fall in impurity. It favours columns with many values; permutation does not."""
        self._check_fitted()
        gains: Vector = np.array(self._model.impurity_importance(self._threads))
        return gains / (float(gains.sum()) or 1.0)

    @property
    def cautions_(self) -> list[dict[str, Any]]:
        """What might flatter `oob_score_`: each has a `kind`, its `columns`, and whether the rows were `grouped`."""
        self._check_fitted()
        return list(json.loads(self._model.checks())["cautions"])

    @property
    def forward_scores_(self) -> dict[str, Any] | None:
        """With OOB scores and a column of dates, the scores on the latest rows of a small forest grown on the rest."""
        self._check_fitted()
        scores: dict[str, Any] | None = json.loads(self._model.checks())["forward"]
        return scores

    def permutation_importance(self, X: Any, y: ArrayLike, random_state: int = 0) -> Importance:
        """How much shuffling each column raises the squared error or Brier score; out of bag on the training rows."""
        arrays, rows = self._arrays(X)
        targets = self._known_target(y, rows)
        figures = self._model.permutation_importance(arrays, targets, random_state, self._threads)
        return Importance(*np.array(figures, dtype=np.float64).T)

    def reasons(self, X: Any, top: int = 3, output: int = 0) -> list[list[str]]:
        """For each row, up to `top` sentences on what speaks for its answer for one output, the strongest first."""
        if top < 1:
            raise ValueError("top must be at least 1")
        arrays, _ = self._arrays(X)
        return [[text for text in row if text] for row in self._model.reasons(arrays, output, top, self._threads)]

    def drift(self, X: Any) -> list[Drift]:
        """How each column differs from the training rows', the most shifted first."""
        arrays, _ = self._arrays(X)
        return [Drift(*column) for column in self._model.drift(arrays, self._threads)]

    def score_by(self, X: Any, y: ArrayLike, by: Any) -> list[dict[str, Any]]:
        """The scores of `rf eval --by` for each level of `by`, or each quarter of it; it has a value for each row."""
        arrays, rows = self._arrays(X)
        column = as_table(by.to_frame() if hasattr(by, "to_frame") else np.asarray(by).reshape(-1, 1), has_text=True)
        kinds: list[Kind] = kinds_of(column) if is_frame(column) or column.dtype.kind in "fiu" else ["category"]
        segments = to_arrays(column, kinds), kinds == ["category"]
        text = self._model.scores_by(arrays, self._known_target(y, rows), *segments, self._threads)
        return list(json.loads(text))

    def save(self, path: str | PathLike[str]) -> None:
        """Writes a model file that `rf` opens: compact if the name ends in `.rf`, else JSON. `.onnx` exports."""
        self._check_fitted()
        self._model.save(path)

    def __len__(self) -> int:
        self._check_fitted()
        return self._model.tree_count()

    def __bool__(self) -> bool:
        # Otherwise `if forest:` would ask an unfitted one for its length.
        return True

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _parameters(self) -> dict[str, Any]:
        """Those of our own class. `get_params` lists only what a subclass's `__init__` takes."""
        ours = next(cls for cls in type(self).__mro__ if cls.__module__.startswith("rforest."))
        return {name: getattr(self, name) for name in inspect.signature(ours).parameters}

    def _settings(self, parameters: Mapping[str, Any], rows: int, names: list[str]) -> dict[str, Any]:
        return settings_of(parameters, rows, names)

    def _learn_target(self, y: Any, rows: int, weights: Vector | None, settings: dict[str, Any]) -> Target:
        """`y` as the library takes it. It adds the settings that depend on it."""
        raise NotImplementedError("each task has its own")

    def _known_target(self, y: Any, rows: int) -> list[Vector]:
        """The values of each of the fitted model's target columns."""
        raise NotImplementedError("each task has its own")

    def _describe(self, schema: Mapping[str, Any]) -> None:
        """Sets the attributes that say what a new model predicts."""
        self.n_outputs_ = len(targets_in(schema))

    def _set_oob(self, rows: NDArray[np.uintp], points: Vector, answers: Vector, truth: list[Vector]) -> None:
        """Keeps the OOB predictions of `rows`, and their score."""
        raise NotImplementedError("each task has its own")

    def _keep_oob(self, oob: tuple[NDArray[np.uintp], Vector, Vector] | None, truth: list[Vector]) -> None:
        for name in ["oob_score_", "oob_prediction_", "oob_decision_function_"]:
            self.__dict__.pop(name, None)
        if not self.oob_score:
            return
        if oob is None:
            raise ValueError("no tree left out any row, so there is no OOB score; use more trees or more rows")
        rows, points, answers = oob
        if unscored := len(truth[0]) - len(rows):
            warnings.warn(f"{unscored} rows have no OOB prediction, and do not count in oob_score_", stacklevel=3)
        self._set_oob(rows, points, answers.reshape(len(rows), -1), truth)

    def _adopt(self, model: _native.Model, header: dict[str, Any]) -> None:
        """Becomes the fitted estimator of a model from a file."""
        parameters = parameters_of(header)
        self.set_params(**{name: parameters[name] for name in parameters.keys() & self.get_params().keys()})
        self._shares = _shares(parameters)
        columns = header["schema"]["columns"]
        names, kinds = [column["name"] for column in columns], [column["type"] for column in columns]
        self._model, self._wanted, self.n_features_in_ = model, None, len(names)
        self._describe(header["schema"])
        self._kinds = None if set(kinds) == {"number"} else kinds
        if names != [f"x{index}" for index in range(len(names))]:
            self._wanted, self.feature_names_in_ = names, np.array(names, dtype=object)

    def _with_categories(self, kinds: list[Kind], names: list[str]) -> list[Kind] | None:
        marks: dict[str, Kind] = {"categorical_features": "category", "text": "text"}
        for parameter, kind in marks.items():
            chosen = getattr(self, parameter)
            if chosen is None or isinstance(chosen, str) and chosen == "from_dtype":
                continue
            chosen, positions = np.asarray(chosen), {name: index for index, name in enumerate(names)}
            if chosen.dtype == bool and chosen.shape == (len(names),):
                chosen = np.flatnonzero(chosen)
            for column in np.atleast_1d(chosen).tolist():
                index = positions.get(column, column)
                if type(index) is not int or not 0 <= index < len(names):
                    raise ValueError(f"{parameter} has {column!r}, which is no column of X")
                kinds[index] = kind
        return None if set(kinds) == {"number"} else kinds

    def _arrays(self, X: Any) -> tuple[Arrays, int]:
        """Rows to predict, and how many they are."""
        self._check_fitted()
        table = as_table(X, has_text=self._kinds is not None)
        if self._wanted is not None and is_frame(table):
            columns = {str(name).strip(): name for name in table.columns}
            if absent := [name for name in self._wanted if name not in columns]:
                raise ValueError(f"X lacks columns that the model needs: {absent}")
            table = table[[columns[name] for name in self._wanted]]
        elif table.shape[1] != self.n_features_in_ or is_frame(table) or self._names_matter():
            # Skipped for a plain array that fits, since it takes longer than predicting a row.
            validate_data(self, table, skip_check_array=True, reset=False)
        return to_arrays(table, self._kinds), table.shape[0]

    def _names_matter(self) -> bool:
        return self._wanted is None and hasattr(self, "feature_names_in_")

    def _answers(self, X: Any) -> Vector:
        arrays, rows = self._arrays(X)
        return self._model.answers(arrays, self._threads).reshape(rows, -1)

    def _shap(self, X: Any, output: int, classes: int | None) -> Shap:
        arrays, rows = self._arrays(X)
        each = [self._model.shap(arrays, output, own, self._threads).reshape(rows, -1) for own in range(classes or 1)]
        both = np.stack(each, axis=-1) if classes else each[0]
        return Shap(both[:, :-1], both[:, -1])

    def _intervals(self, X: Any, level: float) -> Vector:
        arrays, rows = self._arrays(X)
        return self._model.intervals(arrays, level, self._threads).reshape(rows, -1)

    def _check_fitted(self) -> None:
        # scikit-learn's check alone would take longer than predicting a row.
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)

    @property
    def _threads(self) -> int:
        # joblib knows what None and -1 mean here, inside a grid search too.
        return self.n_jobs if type(self.n_jobs) is int and self.n_jobs > 0 else int(effective_n_jobs(self.n_jobs))


def _shares(parameters: dict[str, Any]) -> dict[str, float]:
    return {name: float(parameters[name]) for name in _SHARES if isinstance(parameters.get(name), float | np.floating)}


def _grows(before: int, after: Any) -> bool:
    if isinstance(after, Integral) and int(after) < before:
        raise ValueError(f"n_estimators={after} must be at least the {before} trees there are when warm_start=True")
    if after == before:
        warnings.warn("Warm-start fitting without increasing n_estimators does not fit new trees.", stacklevel=3)
    return bool(after != before)
