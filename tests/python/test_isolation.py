"""`IsolationForest` stands in for scikit-learn's, and shares its models with `rf`."""

import inspect

import numpy as np
import pytest
from sklearn import ensemble
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import parametrize_with_checks
from test_onnx import assert_graph_agrees, awkward_rows

import rforest
from rforest import IsolationForest

from conftest import generated, rf, rf_predict

# scikit-learn excuses its own from these.
EXCUSED = {
    f"check_sample_weight_equivalence_on_{form}_data": "a sample of repeated rows is not one of weighted rows"
    for form in ("dense", "sparse")
}


def clusters(rows=2000, strange=60):
    random = np.random.default_rng(0)
    usual = random.normal(size=(rows - strange, 5)) + 3 * random.integers(2, size=(rows - strange, 1))
    return np.vstack([random.uniform(-3, 6, size=(strange, 5)), usual]), np.arange(rows) < strange


@parametrize_with_checks([IsolationForest(n_estimators=10)], expected_failed_checks=lambda _: EXCUSED)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_every_parameter_is_there_with_its_default():
    ours = inspect.signature(IsolationForest).parameters
    for name, theirs in inspect.signature(ensemble.IsolationForest).parameters.items():
        assert (ours[name].default, ours[name].kind) == (theirs.default, theirs.kind)


@pytest.mark.parametrize("settings", [{}, {"max_samples": 0.3, "max_features": 3}, {"bootstrap": True}])
def test_scores_are_scikit_learns(settings):
    X, is_strange = clusters()
    ours, theirs = (
        forest(n_estimators=400, random_state=0, **settings).fit(X).score_samples(X)
        for forest in (IsolationForest, ensemble.IsolationForest)
    )
    assert np.corrcoef(ours, theirs)[0, 1] > 0.98 and np.abs(ours - theirs).mean() < 0.015
    assert roc_auc_score(is_strange, -ours) > roc_auc_score(is_strange, -theirs) - 0.01


def test_contamination_is_the_share_that_is_flagged():
    X, _ = clusters()
    assert (IsolationForest(contamination=0.05).fit_predict(X) == -1).sum() == 100


def test_a_warm_start_grows_the_same_trees():
    X, _ = clusters()
    forest = IsolationForest(n_estimators=np.int64(10), warm_start=True, random_state=1).fit(X)
    whole = IsolationForest(n_estimators=25, random_state=1).fit(X)
    assert (forest.set_params(n_estimators=25).fit(X).score_samples(X) == whole.score_samples(X)).all()


@pytest.mark.parametrize(
    "wrong",
    [{"contamination": 0.9}, {"max_samples": 0}, {"max_samples": 1.5}, {"max_features": 9}, {"n_estimators": 0}],
)
def test_a_bad_parameter_is_named(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        IsolationForest(**wrong).fit(clusters()[0])


def test_frames_files_and_onnx_agree_with_the_program():
    X, _ = generated(600)
    X.to_csv("data.csv", index=False)
    forest = IsolationForest(random_state=0).fit(X)
    scores, shap = -forest.score_samples(X), forest.shap_values(X)
    np.testing.assert_allclose(shap.values.sum(axis=1) + shap.base, scores, atol=1e-6)
    assert "raises the anomaly score" in forest.reasons(X)[scores.argmax()][0]

    rf("train", "data.csv", "--task", "anomaly")
    assert (rf_predict("model.json", "data.csv").prediction == scores).all()
    loaded = rforest.load("model.json")
    assert isinstance(loaded, IsolationForest) and (loaded.predict(X) == forest.predict(X)).all()
    assert (loaded.fit(X).score_samples(X) == -scores).all()
    assert_graph_agrees(awkward_rows())
