"""What users of scikit-learn and pandas do without thinking gives the answer that they expect."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.metrics import f1_score

import rforest
from rforest import RandomForestClassifier, RandomForestRegressor

from conftest import generated, rf, rf_predict, write_table

X, TARGETS = generated(300)


@pytest.mark.parametrize("fitted", [bool, int])
@pytest.mark.parametrize("scored", [bool, "boolean", np.uint8, float, object])
def test_dummies_match_as_booleans_and_as_numbers(fitted, scored):
    dummies = pd.get_dummies(X[["side"]])
    forest = RandomForestClassifier(5, random_state=0).fit(dummies.astype(fitted), X.side)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert forest.score(dummies.astype(scored), X.side) == 1
        assert forest.score(pl.DataFrame(dummies.astype(int).to_dict("list")), X.side) == 1


def test_unseen_levels_give_one_warning_at_the_callers_line():
    forest = RandomForestRegressor(5).fit(X, TARGETS["amount"])
    with pytest.warns(UserWarning, match=r"never saw.*`side` \(300 rows\)") as caught:
        forest.predict(X.assign(side="middle"))
    assert [warning.filename for warning in caught] == [__file__]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        forest.predict(X)


@pytest.mark.parametrize("flags", [["--na=-999", "--na=none"], ["--na=gaps=-999", "--na=colour=none"]])
@pytest.mark.parametrize("columns", [["x", "gaps"], ["x", "gaps", "colour"]])
@pytest.mark.filterwarnings("error")
def test_a_loaded_model_takes_for_missing_what_the_program_does(flags, columns):
    table = X.fillna({"gaps": -999, "colour": "none"}).assign(x=X.x.mask(X.index < 20, -999))
    write_table("data.csv", table, np.where(X.gaps.isna(), 9, TARGETS["amount"]))
    rf("train", "data.csv", "--target", "y", "--features", ",".join(columns), "--trees", 10, *flags)
    expected, forest = rf_predict("model.json", "data.csv").prediction, rforest.load("model.json")
    for given in [table, table.astype({"gaps": str}), np.ascontiguousarray(table[columns])]:
        np.testing.assert_array_equal(forest.predict(given), expected)


def test_a_missing_number_is_recognised_in_single_precision():
    table = X[["gaps"]].fillna(-999.9)
    write_table("data.csv", table, X.gaps.isna() * 9.5)
    rf("train", "data.csv", "--target", "y", "--trees", 5, "--na=-999.9")
    np.testing.assert_array_equal(rforest.load("model.json").predict(table.astype(np.float32)), X.gaps.isna() * 9.5)


def test_a_number_written_as_text_among_numbers_is_a_number():
    numbers = X[["x", "gaps"]]
    objects = numbers.astype(object)
    objects.loc[3, "x"] = repr(float(X.x[3]))
    expected = RandomForestRegressor(5, random_state=0).fit(numbers, TARGETS["amount"]).predict(numbers / 2)
    forest = RandomForestRegressor(5, random_state=0).fit(objects, TARGETS["amount"])
    np.testing.assert_array_equal(forest.predict(numbers / 2), expected)

    codes = pd.DataFrame({"code": ["07", "7"] * 5}, dtype=object)
    assert RandomForestClassifier(1, bootstrap=False).fit(codes, [0, 1] * 5).score(codes, [0, 1] * 5) == 1


def test_a_subclass_may_have_parameters_of_its_own():
    class Stumps(RandomForestRegressor):
        def __init__(self, size=3, filler=np.nan):
            super().__init__(size, max_depth=1, random_state=0)
            self.size, self.filler = size, filler

    expected = RandomForestRegressor(4, max_depth=1, random_state=0).fit(X, TARGETS["amount"]).predict(X)
    np.testing.assert_array_equal(clone(Stumps(4)).fit(X, TARGETS["amount"]).predict(X), expected)


@pytest.mark.parametrize("rows", [300, 211])
def test_a_warm_start_takes_shares_of_any_number_of_rows(rows):
    forest = RandomForestRegressor(3, warm_start=True, max_samples=0.37, min_samples_leaf=0.02, random_state=0)
    before = forest.fit(X, TARGETS["amount"]).apply(X)
    after = forest.set_params(n_estimators=5).fit(X[:rows], TARGETS["amount"][:rows]).apply(X)
    assert after.shape == (300, 5) and (after[:, :3] == before).all()
    with pytest.raises(ValueError, match="different settings"):
        forest.set_params(n_estimators=7, max_samples=0.9).fit(X, TARGETS["amount"])


def test_an_oob_metric_takes_the_second_class_as_positive():
    labels = np.where(TARGETS["amount"] > 4, "yes", "no")
    forest = RandomForestClassifier(41, oob_score=f1_score, random_state=0).fit(X, labels)
    assert forest.oob_score_ == pytest.approx(f1_score(labels == "yes", forest.oob_decision_function_.argmax(axis=1)))
