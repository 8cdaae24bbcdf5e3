"""`y` and `sample_weight` as columns of numbers, and classes as their positions."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.utils import assert_all_finite, column_or_1d

from ._inputs import columns_of, is_frame

Vector = NDArray[np.float64]
Labels = NDArray[Any]


class Column(NamedTuple):
    """One target. `values` holds each row's number, or the index of its class."""

    name: str
    values: Vector
    classes: list[str] | None = None


class Target(NamedTuple):
    """What is to be predicted: one column or several; or for `survival`, a time and an event."""

    columns: list[Column]
    weights: Vector | None
    survival: bool = False


def outputs_of(y: Any, rows: int) -> dict[str, Labels]:
    """Each output of `y`, under its own name if all have one."""
    if issparse(y):
        raise ValueError("y is sparse; pass y.toarray()")
    table = y if hasattr(y, "shape") else np.asarray(y)
    if len(table.shape) == 2 and table.shape[1] > 1:
        columns = columns_of(table if is_frame(table) else np.asarray(table))
        fallback = [f"y{index}" for index in range(len(columns))]
    else:
        columns, fallback = [table], ["y"]
    names = [getattr(column, "name", None) for column in columns]
    are_usable = all(name and isinstance(name, str) for name in names) and len(set(names)) == len(names)
    labels = [column_or_1d(column, warn=True) for column in columns]
    if len(labels[0]) != rows:
        raise ValueError(f"X and y have inconsistent numbers of samples: {rows} and {len(labels[0])}")
    return dict(zip(map(str, names) if are_usable else fallback, labels, strict=True))


def weights_of(sample_weight: ArrayLike | None, rows: int) -> Vector | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, dtype=np.float64)
    weights = np.full(rows, weights) if weights.ndim == 0 else weights
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {rows} rows")
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise ValueError("sample_weight must be finite and not negative, and not every weight may be zero")
    return weights


def numbers_of(labels: Labels) -> Vector:
    values = labels.astype(np.float64)
    assert_all_finite(values, input_name="y")
    return values


def learn_classes(name: str, labels: Labels) -> tuple[Labels, Column]:
    """The distinct labels, in order, and the column of their positions."""
    assert_all_finite(labels, input_name="y")
    if labels.dtype == object:
        distinct = set(labels)
        if None in distinct:
            raise ValueError("y has missing labels; drop those rows")
        # Sorting only the distinct labels is far quicker, since each comparison is a call.
        classes = np.array(sorted(distinct, key=lambda label: (isinstance(label, str), label)), dtype=object)
        codes = positions_of(labels, classes)
    else:
        classes, inverse = np.unique(labels, return_inverse=True)
        codes = inverse.astype(np.float64)
    if any(isinstance(label, float | np.floating) and label % 1 for label in classes):
        raise ValueError("Unknown label type: continuous. For numbers, use RandomForestRegressor.")
    names = [str(label) for label in classes]
    # A model has at least two classes, so a lone one gets a partner that is never predicted.
    return classes, Column(name, codes, names if len(names) > 1 else [*names, f"not {names[0]}"])


def positions_of(labels: Labels, classes: Labels) -> Vector:
    positions = {label: index for index, label in enumerate(classes.tolist())}
    try:
        return np.array([positions[label] for label in labels.tolist()], dtype=np.float64)
    except KeyError as error:
        raise ValueError(f"y has labels that the model does not know, such as {error.args[0]!r}") from None


def labels_from(names: list[str]) -> Labels:
    """A file holds classes as text. They become numbers or booleans if that is just how Python would spell those."""
    for parse in (int, float, "True".__eq__):
        with suppress(ValueError):
            labels = [parse(name) for name in names]
            if [str(label) for label in labels] == names:
                return np.array(labels)
    return np.array(names, dtype=object)


def targets_in(schema: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """What a model file says of each of its targets. Each has its `classes`, or None."""
    kind = schema.get("target_kind")
    return list(kind["several"]) if isinstance(kind, dict) and "several" in kind else [schema]


def class_weights_setting(class_weight: Any, classes: Labels) -> object:
    """One output's `class_weight` as the library takes it."""
    if class_weight is None or _is_balanced(class_weight):
        return class_weight
    return {"named": list(zip(map(str, classes), _named_weights(class_weight, classes), strict=True))}


def with_class_weights(target: Target, class_weight: Any, classes: list[Labels]) -> Target:
    """Several outputs' class weights multiply, and become part of the rows' own."""
    if class_weight is None:
        return target
    is_balanced = _is_balanced(class_weight)
    if not is_balanced and not (isinstance(class_weight, list | tuple) and len(class_weight) == len(classes)):
        raise ValueError(f"y has {len(classes)} outputs, so class_weight must be 'balanced' or a list of as many dicts")
    weights = np.ones(len(target.columns[0].values)) if target.weights is None else target.weights.copy()
    for output, column in enumerate(target.columns):
        codes = column.values.astype(np.intp)
        if is_balanced:
            totals = np.bincount(codes, target.weights)
            weights *= totals[totals > 0].mean() / np.where(totals > 0, totals, 1)[codes]
        else:
            weights *= np.array(_named_weights(class_weight[output], classes[output]))[codes]
    if not weights.any():
        raise ValueError("class_weight leaves no row with any weight")
    return target._replace(weights=weights)


def _is_balanced(class_weight: Any) -> bool:
    return isinstance(class_weight, str) and class_weight in ("balanced", "balanced_subsample")


def _named_weights(named: Any, classes: Labels) -> list[float]:
    if not isinstance(named, Mapping):
        raise ValueError(f"class_weight is {named!r}; use 'balanced', 'balanced_subsample' or a dict")
    # A fold may lack a class, but then every class that it has is named.
    if sum(label in named for label in classes) < min(len(named), len(classes)):
        raise ValueError(f"class_weight names {list(named)}, but the classes are {classes.tolist()}")
    weights = [float(named.get(label, 1)) for label in classes]
    if not all(0 <= weight < np.inf for weight in weights):
        raise ValueError("class_weight must be finite and not negative")
    return weights
