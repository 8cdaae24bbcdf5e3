"""Changing the import is enough."""

import inspect
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn import ensemble, tree
from sklearn.datasets import make_classification, make_regression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, parametrize_with_checks

from rforest import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor, load

BOTH = [RandomForestClassifier, RandomForestRegressor]
ALL = [*BOTH, ExtraTreesClassifier, ExtraTreesRegressor]
# scikit-learn excuses its own forests from these.
EXCUSED = {
    f"check_sample_weight_equivalence_on_{form}_data": "a bootstrap of repeated rows is not one of weighted rows"
    for form in ("dense", "sparse")
}


def data_for(forest, rows=200):
    if forest is RandomForestClassifier:
        return make_classification(rows, 6, n_informative=4, n_classes=3, random_state=0)
    return make_regression(rows, 6, noise=5, random_state=0)


@parametrize_with_checks([forest(10) for forest in ALL], expected_failed_checks=lambda _: EXCUSED)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("forest", BOTH)
def test_column_names_are_checked_as_scikit_learn_does(forest):
    check_dataframe_column_names_consistency(forest.__name__, forest(5))


@pytest.mark.parametrize("forest", ALL)
def test_every_parameter_is_there_with_its_default(forest):
    ours = inspect.signature(forest).parameters
    for name, theirs in inspect.signature(getattr(ensemble, forest.__name__)).parameters.items():
        assert (ours[name].default, ours[name].kind) == (theirs.default, theirs.kind)


@pytest.mark.parametrize(
    "limit",
    [
        {"max_depth": 3, "min_samples_leaf": 8},
        {"min_samples_leaf": 0.1},
        {"min_samples_split": 0.3},
        {"min_samples_leaf": 15, "criterion": "absolute_error", "max_depth": 1},
        {"min_weight_fraction_leaf": 0.07},
        {"min_weight_fraction_leaf": 0.5, "criterion": "absolute_error"},
        {"max_leaf_nodes": 7},
        {"min_impurity_decrease": 150.0},
    ],
)
def test_limits_mean_what_they_mean_in_scikit_learn(limit):
    X, y = data_for(RandomForestRegressor)
    ours = RandomForestRegressor(1, bootstrap=False, splitter="exact", **limit).fit(X, y)
    theirs = ensemble.RandomForestRegressor(1, bootstrap=False, **limit).fit(X, y)
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X))
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-6)


@pytest.mark.parametrize("share", [0.0005, 0.004, 0.02, 2])
@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error", "absolute_error", "poisson"])
def test_pruning_keeps_the_branches_that_scikit_learn_keeps(criterion, share):
    forest = RandomForestClassifier if criterion in ("gini", "entropy") else RandomForestRegressor
    X, y = data_for(forest, 400)
    y = y - y.min()
    # Unequal weights and one column leave no two splits equally good, but for absolute error at a few rows.
    X, weights = X[:, :1], np.random.default_rng(0).uniform(0.5, 2, len(y)).astype(np.float32)
    settings = {"bootstrap": False, "criterion": criterion, "max_depth": 2 if "absolute" in criterion else 7}
    theirs = getattr(ensemble, forest.__name__)(1, **settings).fit(X, y, weights)
    alpha = share * theirs[0].tree_.impurity[0]
    theirs.set_params(ccp_alpha=alpha).fit(X, y, weights)
    ours = forest(1, splitter="exact", ccp_alpha=alpha, **settings).fit(X, y, weights)
    assert ours[0].get_n_leaves() == theirs[0].get_n_leaves()
    answer = "predict_proba" if forest is RandomForestClassifier else "predict"
    np.testing.assert_allclose(getattr(ours, answer)(X), getattr(theirs, answer)(X), rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("cut", [None, -60, 60])
@pytest.mark.parametrize("constraints", [[1, -1, 0, 0, 0, 0], {"x0": 1, "x1": -1}])
def test_constraints_hold_for_the_number_or_the_second_class_whichever_is_rarer(cut, constraints):
    X, y = data_for(RandomForestRegressor)
    forest = RandomForestRegressor if cut is None else RandomForestClassifier
    forest(20, monotonic_cst=constraints, random_state=0).fit(X, y if cut is None else y > cut).save("model.rf")
    fitted = load("model.rf")
    answer = fitted.predict if cut is None else lambda X: fitted.predict_proba(X)[:, 1]
    assert fitted.monotonic_cst == [1, -1, 0, 0, 0, 0]
    for column, sign in enumerate([1, -1]):
        rises = sign * (answer(X + np.eye(6)[column] / 2) - answer(X))
        assert rises.min() >= 0 and (column or rises.max() > 0)


def test_each_tree_balances_the_classes_of_its_own_bag():
    X, y = data_for(RandomForestClassifier)
    y[:120] = 1
    settings = {"max_features": None, "max_depth": 2}
    forest = RandomForestClassifier(5, class_weight="balanced_subsample", splitter="exact", random_state=0, **settings)
    for ours, bag in zip(forest.fit(X, y), forest.estimators_samples_, strict=True):
        theirs = tree.DecisionTreeClassifier(class_weight="balanced", **settings).fit(X[bag], y[bag])
        np.testing.assert_allclose(ours.predict_proba(X[bag]), theirs.predict_proba(X[bag]), atol=1e-6)


@pytest.mark.parametrize("class_weight", ["balanced", "balanced_subsample", {0: 5, 2: 0.5}])
def test_weights_mean_what_they_mean_in_scikit_learn(class_weight):
    X, y = data_for(RandomForestClassifier)
    y[:50] = 1
    settings = {
        "bootstrap": False,
        "max_features": None,
        "min_weight_fraction_leaf": 0.15,
        "class_weight": class_weight,
    }
    ours = RandomForestClassifier(1, splitter="exact", **settings).fit(X, y)
    theirs = ensemble.RandomForestClassifier(1, **settings).fit(X, y)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize(
    "wrong",
    [
        {"ccp_alpha": -0.1},
        {"min_weight_fraction_leaf": 0.6},
        {"monotonic_cst": [1] * 6},
        {"monotonic_cst": [1]},
        {"monotonic_cst": [2] * 6},
        {"class_weight": "even"},
        {"class_weight": {"typo": 2}},
        {"n_estimators": 0},
        {"n_estimators": 2.5},
        {"criterion": "squared_error"},
        {"criterion": "purity"},
        {"max_features": "auto"},
        {"max_depth": -1},
        {"min_samples_split": 1},
        {"max_samples": 0},
        {"min_impurity_decrease": np.nan},
        {"oob_score": True, "bootstrap": False},
        {"categorical_features": [9]},
    ],
)
def test_a_parameter_that_is_wrong_is_an_error_that_names_it(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        RandomForestClassifier(**wrong).fit(*data_for(RandomForestClassifier))


@pytest.mark.parametrize("forest", BOTH)
def test_a_searched_pipeline_survives_pickling(forest):
    X, y = data_for(forest)
    grid = {f"{forest.__name__.lower()}__max_depth": np.array([1, 8])}
    search = GridSearchCV(make_pipeline(StandardScaler(), forest(20, random_state=0)), grid, cv=3).fit(X, y)
    assert list(search.best_params_.values()) == [8]
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(search)).predict(X), search.predict(X))


@pytest.mark.parametrize("forest", BOTH)
def test_a_warm_start_grows_the_forest_of_one_fit(forest):
    X, y = data_for(forest)
    warm = forest(25, warm_start=True, oob_score=True, random_state=3).fit(X, y).set_params(n_estimators=40).fit(X, y)
    cold = forest(40, oob_score=True, random_state=3).fit(X, y)
    np.testing.assert_array_equal(warm.apply(X), cold.apply(X))
    assert warm.oob_score_ == cold.oob_score_


def test_one_class_is_always_predicted():
    forest = RandomForestClassifier(3).fit([[0], [1]], ["only", "only"])
    assert forest.predict_proba([[5]]).tolist() == [[1.0]] and forest.predict([[5]]).tolist() == ["only"]


def test_most_of_scikit_learns_tests_of_its_own_forests_pass():
    runner = Path(__file__).with_name("scikit_learns_suite.py")
    done = subprocess.run([sys.executable, runner], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
