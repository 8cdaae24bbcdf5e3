"""A forest as a sequence of scikit-learn's trees. They are built when first asked for, and are never pickled."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn import tree
from sklearn.base import clone, is_classifier

from . import _trees
from ._forest import Forest
from ._parameters import parameters_of
from ._targets import Labels, outputs_of

# The levels of a category that scikit-learn's trees can take as the numbers 0 and 1.
_FLAGS = (["false", "true"], ["0", "1"], ["0.0", "1.0"])


class NoTreesError(ValueError, AttributeError):
    """The forest has no equal in scikit-learn's trees. As an `AttributeError`, it leaves `hasattr` working."""


class Ensemble(Forest):
    """A forest that scikit-learn has too."""

    # What scikit-learn calls such a forest.
    _twin: ClassVar[str]

    @property
    def estimator(self) -> Any:
        """An unfitted scikit-learn tree with this forest's parameters."""
        return self._with_parameters(self._tree_class(tree)(splitter=self._their_splitter()))

    @property
    def estimator_(self) -> Any:
        """The same as `estimator`, once the forest is fitted."""
        self._check_fitted()
        return self.estimator

    @property
    def estimators_(self) -> list[Any]:
        """Copies of the trees, as fitted scikit-learn trees. Changing one does not change the forest."""
        self._check_fitted()
        if "_built_trees" not in self.__dict__:
            self._built_trees = self._build_trees()
        return self._built_trees

    def to_sklearn(self) -> Any:
        """A fitted scikit-learn forest with these trees, for tools that ask for its classes, as `shap` does."""
        from sklearn import ensemble

        trees, header = self.estimators_, json.loads(self._model.header())
        if header["calibration"] or header["settings"]["log_target"] or header["settings"]["combine"] != "mean":
            raise ValueError("this forest does not answer with the mean of its trees; shap_values explains it as it is")
        forest = self._with_parameters(self._blank(getattr(ensemble, self._twin)(1, bootstrap=False)))
        theirs = {"splitter": self._their_splitter(), "random_state": None}
        forest.estimators_ = [_trees.recast(own, self._tree_class(tree), **theirs) for own in trees]
        forest.n_estimators = len(trees)
        for name in self.__dict__.keys() & {"classes_", "feature_names_in_"}:
            setattr(forest, name, getattr(self, name))
        return forest

    def __getitem__(self, index: Any) -> Any:
        return self.estimators_[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.estimators_)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_built_trees"}

    def _build_trees(self) -> list[Any]:
        header = json.loads(self._model.header())
        _check_expressible(header)
        settings, unfitted = header["settings"], self._tree_class(tree)(max_features=self._parameters()["max_features"])
        blank = self._with_parameters(self._blank(unfitted))
        is_single = np.isin(np.arange(self.n_features_in_), self._single_columns)
        trees = []
        for position, seed in enumerate(_trees.tree_seeds(header)):
            nodes = self._model.tree(position)
            nodes["threshold"] = _trees.single_thresholds(nodes, is_single)
            values = self._node_values(nodes["value"].reshape(len(nodes["left"]), -1))
            impurity = self._impurity(nodes, values, settings["criterion"])
            own = {"tree_": _trees.structure(blank, nodes, values, impurity), "random_state": seed}
            trees.append(_trees.recast(blank, self._tree_class(_trees), splitter=settings["splitter"], **own))
        return trees

    def _node_values(self, answers: NDArray[np.float64]) -> NDArray[np.float64]:
        """The nodes' answers by node, output and class."""
        raise NotImplementedError("each task has its own")

    def _impurity(self, nodes: _trees.Nodes, values: NDArray[np.float64], criterion: str) -> NDArray[np.float64]:
        if is_classifier(self):
            return _trees.class_impurity(values, criterion)
        return nodes["explained"] if self.n_outputs_ == 1 else _trees.variance_between_leaves(nodes, values[..., 0])

    def _fitted_outputs(self, y: Any, rows: int) -> list[Labels]:
        outputs = list(outputs_of(y, rows).values())
        if len(outputs) != self.n_outputs_:
            raise ValueError(f"y has {len(outputs)} outputs, but the model has {self.n_outputs_}")
        return outputs

    def _tree_class(self, module: Any) -> Any:
        return module.DecisionTreeClassifier if is_classifier(self) else module.DecisionTreeRegressor

    def _fitted_constraints(self) -> Any:
        """scikit-learn's trees take constraints only as a list."""
        constraints = self._parameters()["monotonic_cst"]
        if not isinstance(constraints, Mapping) or not self.__sklearn_is_fitted__():
            return constraints
        return parameters_of(json.loads(self._model.header()))["monotonic_cst"]

    def _their_splitter(self) -> str:
        return "random" if self._parameters()["splitter"] == "random" else "best"

    def _blank(self, estimator: Any) -> Any:
        classes = np.atleast_1d(vars(self)["n_classes_"]).tolist() if is_classifier(self) else None
        return _trees.fitted_blank(estimator, self.n_features_in_, classes, self.n_outputs_)

    def _with_parameters(self, estimator: Any) -> Any:
        """Gives one of scikit-learn's the parameters that mean the same to it."""
        ours = self._parameters() | {"monotonic_cst": self._fitted_constraints()}
        shared = ours.keys() & estimator.get_params(deep=False).keys()
        shared -= {"splitter", "class_weight", "categorical_features", "warm_start", "oob_score"}
        return estimator.set_params(**{name: clone(ours[name], safe=False) for name in shared})


def _check_expressible(header: dict[str, Any]) -> None:
    if len(header["forest"]["groups"]) > 1:
        raise NoTreesError("scikit-learn has no trees that correct or outweigh others; fit with plain=True")
    for column in header["schema"]["columns"]:
        levels = [level.lower() for level in column.get("levels", [])]
        if column["type"] != "number" and not (column["type"] == "category" and (len(levels) < 2 or levels in _FLAGS)):
            raise NoTreesError(
                f"scikit-learn's trees take numbers, but {column['name']!r} is a column of type {column['type']}; "
                "encode it before fitting, or use shap_values, or draw the trees of a saved model with rf show"
            )
