"""The survival estimator, against formulas and against the program."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV

import rforest
from rforest import RandomSurvivalForest

from conftest import generated, rf_predict


def follow_up(rows=400, decimals=3):
    X, targets = generated(rows)
    random = np.random.default_rng(1)
    lasts, followed = random.exponential(np.exp(4 - targets["amount"] / 2)), random.uniform(0, 40, rows)
    y = np.empty(rows, dtype=[("died", bool), ("days", float)])
    y["died"], y["days"] = lasts < followed, np.minimum(lasts, followed).round(decimals)
    return X, y


def concordance(y, risks):
    time, died = y["days"][:, None], y["died"][:, None]
    comparable = died & ((time < time.T) | (time == time.T) & ~died.T)
    return np.mean(np.sign(risks[:, None] - risks)[comparable] + 1) / 2


def test_a_forest_of_one_leaf_gives_the_kaplan_meier_and_nelson_aalen_curves():
    X, y = follow_up(decimals=0)
    forest = RandomSurvivalForest(1, bootstrap=False, min_samples_split=1000).fit(X, y)
    times = np.unique(y["days"][y["died"]])
    hazards = np.array([y["died"][y["days"] == time].sum() / (y["days"] >= time).sum() for time in times])
    np.testing.assert_array_equal(forest.unique_times_, times)
    (lasting,), (summed,) = forest.predict_survival_function(X[:1]), forest.predict_cumulative_hazard_function(X[:1])
    np.testing.assert_allclose(lasting(times + 0.5), np.cumprod(1 - hazards), atol=1e-3)
    np.testing.assert_allclose(summed(summed.x), np.cumsum(hazards), rtol=1e-3)
    assert forest.predict(X[:1]) == pytest.approx(summed.y.sum())


def test_scores_are_harrells_concordance():
    X, y = follow_up(decimals=0)
    forest = RandomSurvivalForest(oob_score=True, random_state=0).fit(X, y)
    assert forest.score(X, y) == pytest.approx(concordance(y, forest.predict(X)))
    assert 0.65 < forest.oob_score_ == pytest.approx(concordance(y, forest.oob_prediction_))
    search = GridSearchCV(RandomSurvivalForest(20, random_state=0), {"min_samples_split": [1000, 30]}, cv=3).fit(X, y)
    assert search.best_params_ == {"min_samples_split": 30}


@pytest.mark.parametrize("decimals", [0, 3])
def test_curves_are_the_programs_and_survive_saving(decimals):
    X, y = follow_up(decimals=decimals)
    forest = RandomSurvivalForest(20, random_state=0).fit(X, pd.DataFrame(y))
    forest.save("model.rf")
    X.to_csv("rows.csv", index=False)
    expected = rf_predict("model.rf", "rows.csv", "--times", "0,2.5,7,900")
    for again in forest, pickle.loads(pickle.dumps(forest)), rforest.load("model.rf"):
        lasting = [curve([0, 2.5, 7, 900]) for curve in again.predict_survival_function(X)]
        np.testing.assert_allclose(lasting, expected.filter(like="s_"), atol=1e-9)
        np.testing.assert_allclose(again.predict(X), expected["prediction"])
    values, base = forest.shap_values(X[:10])
    np.testing.assert_allclose(values.sum(axis=1) + base, forest.predict(X[:10]))
    assert forest.permutation_importance(X, y).values[[0, 3]].min() > 0


def test_a_target_of_another_form_is_refused():
    X, y = follow_up(50)
    frame = pd.DataFrame(y)
    for wrong, words in [
        (y["days"], "two fields"),
        (frame[["days", "died"]], "whether the event"),
        (frame.assign(days=-1), "negative"),
        (frame.assign(days=np.nan), "NaN"),
        (frame.assign(died=False), "no row has the event"),
    ]:
        with pytest.raises(ValueError, match=words):
            RandomSurvivalForest().fit(X, wrong)
