"""The estimators say what flatters their OOB score, and keep repeats together only when asked."""

import numpy as np
import pandas as pd

from rforest import RandomForestClassifier, RandomForestRegressor


def test_copies_are_named_and_grouped_only_when_asked() -> None:
    random = np.random.default_rng(0)
    X, y = np.tile(random.random((300, 3)), (2, 1)), np.tile(random.integers(0, 2, 300), 2)
    for group in [False, True]:
        forest = RandomForestClassifier(40, oob_score=True, group=group, random_state=0).fit(X, y)
        assert forest.cautions_ == [{"kind": "copies", "columns": [], "grouped": group}]
        assert (forest.oob_score_ < 0.65) == group


def test_a_trend_gets_a_forward_score() -> None:
    random = np.random.default_rng(0)
    X = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=800), "x": random.random(800)})
    y = np.arange(800) + 400 * X["x"] + random.normal(0, 40, 800)
    forest = RandomForestRegressor(40, oob_score=True, random_state=0).fit(X, y)
    assert [caution["kind"] for caution in forest.cautions_] == ["time"]
    assert forest.forward_scores_ is not None
    assert forest.forward_scores_["rows"] == 160


def test_shuffled_training_rows_are_judged_out_of_bag() -> None:
    random = np.random.default_rng(0)
    X, y = random.random((600, 3)), random.random(600)
    rows = random.permutation(600)[:300]
    forest = RandomForestRegressor(40, random_state=0).fit(X, y)
    assert forest.permutation_importance(X[rows], y[rows]).values.max() < 0.015
