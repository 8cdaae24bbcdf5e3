"""A forest as a sequence of scikit-learn's trees."""

import pickle

import numpy as np
import pandas as pd
import pytest
import shap
from sklearn import clone, ensemble, tree

import rforest
from rforest import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor

from conftest import generated

ALL = [RandomForestClassifier, RandomForestRegressor, ExtraTreesClassifier, ExtraTreesRegressor]


def table(forest, rows=300, seed=0, dtype=np.float64):
    """Tenths, so that many values lie on a threshold that float32 cannot hold."""
    random = np.random.default_rng(seed)
    X = (random.integers(-30, 30, (rows, 4)) / 10).astype(dtype)
    y = X[:, 0] + X[:, 1] * X[:, 2] + random.normal(size=rows)
    X[random.random(X.shape) < 0.1] = np.nan
    return X, np.array(["low", "mid", "top"])[np.digitize(y, [-1, 1])] if "Class" in forest.__name__ else y


def answers(estimator, X):
    return estimator.predict_proba(X) if hasattr(estimator, "classes_") else estimator.predict(X)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("forest", ALL)
def test_scikit_learn_walks_the_trees_as_we_do(forest, dtype):
    ours = forest(8, min_samples_leaf=2, random_state=0).fit(*table(forest, dtype=dtype))
    theirs, (X, _) = ours.to_sklearn(), table(forest, 2000, seed=1, dtype=dtype)
    assert type(theirs) is getattr(ensemble, forest.__name__) and len(ours) == len(theirs) == 8
    np.testing.assert_array_equal(theirs.apply(X), ours.apply(X))
    np.testing.assert_allclose(answers(theirs, X), answers(ours, X), atol=1e-12)
    (paths, starts), (their_paths, their_starts) = ours.decision_path(X), theirs.decision_path(X)
    assert (paths != their_paths).nnz == 0 and starts.tolist() == their_starts.tolist()
    assert b"rforest" not in pickle.dumps(theirs)


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
def test_a_tree_has_the_figures_that_scikit_learn_would_give_it(criterion):
    forest = RandomForestRegressor if criterion == "squared_error" else RandomForestClassifier
    X, y = table(forest)
    fitted = forest(3, criterion=criterion, random_state=0).fit(X, y)
    for own, bag in zip(fitted, fitted.estimators_samples_, strict=True):
        passes, nodes = own.decision_path(X[bag]).toarray().T > 0, own.tree_
        stumps = [getattr(tree, type(own).__name__)(criterion=criterion).fit(X[bag][at], y[bag][at]) for at in passes]
        np.testing.assert_allclose(nodes.impurity, [stump.tree_.impurity[0] for stump in stumps], atol=1e-6)
        assert nodes.n_node_samples.tolist() == nodes.weighted_n_node_samples.tolist() == passes.sum(axis=1).tolist()
        assert own.get_depth() == passes.sum(axis=0).max() - 1
    assert "feature_" in tree.export_text(fitted[-1])


@pytest.mark.parametrize("forest", ALL)
def test_a_clone_of_a_tree_grows_again_from_its_bag(forest):
    X, y = table(forest)
    fitted = forest(4, bootstrap=True, max_features=2, random_state=5)
    fitted.set_params(splitter=fitted.splitter.replace("fast", "exact")).fit(X, y)
    for own, bag in zip(fitted, fitted.estimators_samples_, strict=True):
        np.testing.assert_allclose(answers(clone(own).fit(X[bag], y[bag]), X), answers(own, X))


def test_the_rows_outside_the_bags_give_the_oob_predictions():
    X, y = table(RandomForestRegressor)
    weights = (np.arange(len(y)) % 5).astype(float)
    fitted = RandomForestRegressor(40, oob_score=True, random_state=0)
    with pytest.warns(UserWarning, match="no OOB prediction"):
        fitted.fit(X, y, weights)
    left_out = np.array([~np.isin(np.arange(len(y)), bag) for bag in fitted.estimators_samples_])
    assert left_out[:, weights == 0].all()
    by_hand = np.average([own.predict(X) for own in fitted], axis=0, weights=left_out)
    np.testing.assert_allclose(fitted.oob_prediction_[weights > 0], by_hand[weights > 0])


@pytest.mark.parametrize("forest", ALL)
def test_shap_explains_the_trees_as_we_do(forest):
    X, y = table(forest)
    X = pd.DataFrame(X, columns=list("abcd")).assign(flag=X[:, 0] > 0)
    fitted = forest(5, max_depth=5, random_state=0).fit(X, y)
    np.testing.assert_allclose(
        shap.TreeExplainer(fitted.to_sklearn())(X).values, fitted.shap_values(X).values, atol=1e-5
    )


@pytest.mark.parametrize("forest", ALL)
def test_trees_and_bags_follow_the_forest_through_pickles_files_and_fits(forest):
    X, y = table(forest)
    fitted = forest(4, ccp_alpha=0.001, random_state=0).fit(X, y)
    size, first = len(pickle.dumps(fitted)), fitted[0].tree_
    fitted.save("model.rf")
    assert len(pickle.dumps(fitted)) == size
    for again in pickle.loads(pickle.dumps(fitted)), rforest.load("model.rf"):
        assert type(again) is forest and again.ccp_alpha == 0.001
        np.testing.assert_array_equal(again[0].tree_.threshold, first.threshold)
        np.testing.assert_array_equal(again.estimators_samples_, fitted.estimators_samples_)
    assert fitted.set_params(max_depth=1).fit(X, y)[0].get_depth() == 1


def test_a_forest_that_scikit_learn_cannot_hold_says_why():
    X, targets = generated(300)
    fitted = RandomForestRegressor(3).fit(X, targets["amount"])
    assert len(fitted) == 3 and not hasattr(fitted, "estimators_") and fitted.decision_path(X)[0].shape[0] == 300
    with pytest.raises(ValueError, match="'colour' is a column of type category"):
        fitted.to_sklearn()
    with pytest.raises(ValueError, match="mean of its trees"):
        RandomForestRegressor(3, log_target=True).fit(X[["x"]], abs(targets["amount"])).to_sklearn()
    assert RandomForestRegressor() and not hasattr(RandomForestRegressor(), "estimators_")
