"""Our trees as scikit-learn's own, for the tools that read those.

Its trees have no public constructor, and their attributes change from release to release. So one is fitted to a few
blank rows, and copies of it are given our nodes as a pickle would give them.
"""

import copy
import warnings
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import xlogy
from sklearn import tree

Nodes = Mapping[str, NDArray[Any]]

# A tree's `random_state` is its forest's seed times this, plus its number.
_NUMBERS = 10**6


class _Regrowing:
    """A tree that our engine grows, so that a clone of it grows the same again from the same rows."""

    random_state: Any

    def fit(self: Any, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None, check_input: bool = True) -> Any:
        """Grows the tree on all of these rows."""
        from ._estimators import RandomForestClassifier, RandomForestRegressor

        is_classifier = isinstance(self, tree.DecisionTreeClassifier)
        forest = (RandomForestClassifier if is_classifier else RandomForestRegressor)(1, bootstrap=False)
        own = self.get_params()
        forest.set_params(**{name: own[name] for name in own.keys() & forest.get_params().keys()})
        forest.splitter = "exact" if self.splitter == "best" else self.splitter
        if isinstance(self.random_state, Integral):
            forest.random_state, forest._first_number = divmod(int(self.random_state), _NUMBERS)
        forest.fit(X, y, sample_weight)
        self.__dict__ = vars(forest[0]) | own
        # In a forest a tree answers with positions in the forest's classes. Alone, it needs the labels.
        self.__dict__.update(
            {name: vars(forest)[name] for name in vars(forest).keys() & {"classes_", "feature_names_in_"}}
        )
        return self

    def __sklearn_tags__(self) -> Any:
        # Older releases allow blanks only with the splitters that they know.
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.allow_nan = True
        return tags


class DecisionTreeClassifier(_Regrowing, tree.DecisionTreeClassifier):
    """One of a classifier's `estimators_`."""


class DecisionTreeRegressor(_Regrowing, tree.DecisionTreeRegressor):
    """One of a regressor's `estimators_`."""


def tree_seeds(header: Mapping[str, Any]) -> list[int]:
    """The `random_state` of each of a model's trees."""
    runs = header["training"].get("runs") or [header["settings"] | {"first": 0}]
    return [run["seed"] * _NUMBERS + run["first"] + offset for run in runs for offset in range(run["trees"])]


def recast(estimator: Any, kind: type, **parameters: Any) -> Any:
    """A shallow copy of an estimator, as a related class and with other parameters."""
    other = copy.copy(estimator)
    other.__class__ = kind
    vars(other).update(parameters)
    return other


def fitted_blank(estimator: Any, columns: int, classes: Sequence[int] | None, outputs: int) -> Any:
    """`estimator`, fitted to nothing but the shape of a problem. `classes` has each output's number of them."""
    counts = np.array(classes or [1] * outputs)
    y = np.minimum.outer(np.arange(counts.max()), counts - 1).astype(np.float64)
    with warnings.catch_warnings():
        # With a class for each row, it suspects a regression.
        warnings.simplefilter("ignore")
        return estimator.fit(np.zeros((len(y), columns), np.float32), y if outputs > 1 else y[:, 0])


def structure(blank: Any, nodes: Nodes, values: NDArray[np.float64], impurity: NDArray[np.float64]) -> Any:
    """A `tree_` with these nodes, for a tree from `fitted_blank`. `values` goes by node, output and class."""
    kind, arguments, state = blank.tree_.__reduce__()
    left = nodes["left"]
    splits = np.flatnonzero(left >= 0)
    # The blank's one node is a leaf.
    table = np.repeat(state["nodes"], len(left))
    at_splits = {
        "left_child": left,
        "right_child": left + 1,
        "feature": nodes["feature"],
        "threshold": nodes["threshold"],
        "missing_go_to_left": ~nodes["missing_right"],
    }
    for name, array in at_splits.items():
        table[name][splits] = array[splits]
    if "split_kind" in state["nodes"].dtype.names:
        table["split_kind"][splits] = 0
    table["impurity"], table["n_node_samples"] = impurity, nodes["draws"]
    table["weighted_n_node_samples"] = nodes["weight"]

    # Nodes are in breadth-first order, so the last is among the deepest.
    depth, node = 0, len(left) - 1
    while node:
        depth, node = depth + 1, splits[(node - 1) // 2]
    built = kind(*arguments)
    built.__setstate__(state | {"max_depth": depth, "node_count": len(left), "nodes": table, "values": values})
    return built


def single_thresholds(nodes: Nodes, is_single: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Thresholds for a tree that rounds its inputs to float32, given the columns that are float32 already.

    A float64 that equals its threshold goes left, so the threshold must be rounded up wherever that value would be.
    """
    exact = nodes["threshold"]
    with np.errstate(over="ignore"):
        rounded = np.maximum(exact, exact.astype(np.float32))
    return np.where(is_single[nodes["feature"]] & np.isfinite(rounded), exact, rounded)


def class_impurity(shares: NDArray[np.float64], criterion: str) -> NDArray[np.float64]:
    """Each node's impurity, as a mean over the outputs."""
    terms = shares * (1 - shares) if criterion == "gini" else -xlogy(shares, shares) / np.log(2)
    return np.asarray(terms.sum(axis=2).mean(axis=1).clip(min=0) + 0.0)


def variance_between_leaves(nodes: Nodes, values: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each node, the variance of the values of the leaves below it, as a mean over the outputs."""
    left, weight, squares = nodes["left"], nodes["weight"], np.zeros(len(values))
    splits = np.flatnonzero(left >= 0)
    # From the last split back, each round takes the splits whose children are all done.
    end = len(splits)
    while end:
        start = int(np.searchsorted(left[splits[:end]], splits[end - 1], side="right"))
        parents, end = splits[start:end], start
        for child in left[parents], left[parents] + 1:
            squares[parents] += squares[child] + weight[child] * np.square(values[child] - values[parents]).mean(axis=1)
    return np.asarray(squares / weight)
