"""Several outputs, in scikit-learn's shapes."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble
from sklearn.datasets import make_multilabel_classification, make_regression

import rforest
from rforest import RandomForestClassifier, RandomForestRegressor

from conftest import generated, rf, rf_predict


def table(forest, rows=400):
    if forest is RandomForestRegressor:
        X, y = make_regression(rows, 5, n_targets=3, noise=10, random_state=0)
        return X, y + [0, 1000, -50]
    return make_multilabel_classification(rows, 10, n_classes=3, random_state=0)


def answers(estimator, X):
    return np.hstack(estimator.predict_proba(X)) if hasattr(estimator, "classes_") else estimator.predict(X)


@pytest.mark.parametrize("forest", [RandomForestClassifier, RandomForestRegressor])
def test_shapes_and_scores_are_scikit_learns(forest):
    X, y = table(forest, 1200)
    ours, theirs = (
        kind(oob_score=True, random_state=0).fit(X[:600], y[:600])
        for kind in (forest, getattr(ensemble, forest.__name__))
    )
    for name in "oob_prediction_", "oob_decision_function_", "classes_", "n_classes_", "n_outputs_":
        assert np.shape(getattr(ours, name, None)) == np.shape(getattr(theirs, name, None))
    assert (
        ours.predict(X).dtype == theirs.predict(X).dtype
        and ours[0].tree_.value.shape[1:] == theirs[0].tree_.value.shape[1:]
    )
    assert abs(ours.oob_score_ - theirs.oob_score_) < 0.05
    assert ours.score(X[600:], y[600:]) > theirs.score(X[600:], y[600:]) - 0.04


@pytest.mark.parametrize("forest", [RandomForestClassifier, RandomForestRegressor])
def test_the_answers_are_the_same_by_every_route(forest):
    X, y = table(forest)
    fitted = forest(10, random_state=0).fit(X, y)
    fitted.save("model.json")
    for other in pickle.loads(pickle.dumps(fitted)), rforest.load("model.json"), fitted.to_sklearn():
        np.testing.assert_allclose(answers(other, X), answers(fitted, X), atol=1e-6)
    warm = forest(4, warm_start=True, random_state=0).fit(X, y).set_params(n_estimators=10).fit(X, y)
    np.testing.assert_array_equal(answers(warm, X), answers(fitted, X))
    explained = fitted.shap_values(X[:20])
    parts = explained if isinstance(explained, list) else [explained]
    sums = np.hstack([part.values.sum(axis=1) + part.base for part in parts])
    np.testing.assert_allclose(sums, answers(fitted, X[:20]), atol=1e-4)
    assert len(fitted.permutation_importance(X, y).values) == X.shape[1]
    assert "y2" in fitted.reasons(X[:1], output=2)[0][0]


def test_a_full_trees_impurity_is_the_mean_variance_of_the_outputs():
    X, y = table(RandomForestRegressor, 60)
    tree = RandomForestRegressor(1, bootstrap=False).fit(X, y)[0]
    by_hand = [y[at].var(axis=0).mean() for at in tree.decision_path(X).toarray().T > 0]
    np.testing.assert_allclose(tree.tree_.impurity, by_hand, rtol=1e-4, atol=1e-6)


def test_outputs_may_differ_in_their_labels_and_the_program_knows_them_by_name():
    X, targets = generated(300)
    y = pd.DataFrame({"kind": targets["kind"], "large": targets["amount"] > 4, "only": 7})
    fitted = RandomForestClassifier(40, oob_score=True, random_state=0).fit(X, y)
    assert fitted.n_classes_ == [3, 2, 1] and (fitted.predict(X) == y.to_numpy()).mean() > 0.99
    np.testing.assert_allclose(np.nansum(fitted.oob_decision_function_, axis=1), 1)
    fitted.save("model.rf")
    X.to_csv("rows.csv", index=False)
    assert rf_predict("model.rf", "rows.csv")["prediction_kind"].tolist() == fitted.predict(X)[:, 0].tolist()


def test_the_class_weights_of_the_outputs_multiply():
    X, y = table(RandomForestClassifier)
    for class_weight in "balanced", [{0: 3, 1: 1}, {0: 1, 1: 1}, {0: 1, 1: 0.25}]:
        # Trees that cannot split hold just the weighted shares.
        ours, theirs = (
            kind(1, bootstrap=False, class_weight=class_weight).fit(0 * X, y)
            for kind in (RandomForestClassifier, ensemble.RandomForestClassifier)
        )
        np.testing.assert_allclose(answers(ours, X[:1]), answers(theirs, X[:1]), atol=1e-6)


@pytest.mark.parametrize(
    "wrong", [{"class_weight": {0: 2}}, {"criterion": "entropy"}, {"monotonic_cst": [1] * 10}, {"threshold": 0.2}]
)
def test_what_serves_one_output_is_refused(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        RandomForestClassifier(**wrong).fit(*table(RandomForestClassifier))


def test_a_model_of_numbers_and_classes_together_has_no_estimator():
    X, targets = generated(50)
    X.assign(**targets).to_csv("both.csv", index=False)
    rf("train", "both.csv", "--target", "kind", "--target", "amount", "--trees", 3)
    with pytest.raises(ValueError, match="both numbers and classes"):
        rforest.load("model.json")
