"""The estimators are the program's forest, whatever form the data takes."""

import _thread
import json
import multiprocessing
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import rforest
from rforest import RandomForestClassifier, RandomForestRegressor

from conftest import generated, rf, rf_predict, write_table

X, TARGETS = generated(400)
X["when"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(400) * 7 % 300, unit="h")
X["flag"] = X.x > 0.7


def in_polars(frame):
    return pl.DataFrame({name: [None if pd.isna(cell) else cell for cell in cells] for name, cells in frame.items()})


FRAMES = {
    "pandas": X,
    "pandas, nullable": X.convert_dtypes(),
    "pandas, objects": X.astype(object),
    "pandas, categorical": X.astype({"colour": "category"}),
    "polars": in_polars(X),
    "polars, categorical": in_polars(X).cast({"colour": pl.Categorical}),
}


def saved(path):
    return json.loads(Path(path).read_text())


@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
@pytest.mark.parametrize("plain", [True, False])
def test_a_frame_gives_the_trees_and_oob_of_the_program(frame, plain):
    write_table("data.csv", X, TARGETS["kind"])
    flags = ["--trees", 60, "--seed", 4, "--oob", "oob.csv", "--json", *["--plain"] * plain]
    summary = rf("train", "data.csv", "--target", "y", *flags)
    forest = RandomForestClassifier(60, random_state=4, oob_score=True, n_jobs=2, plain=plain)
    forest.fit(frame, TARGETS["kind"])
    forest.save("python.json")
    assert saved("python.json")["trees"] == saved("model.json")["trees"]
    assert forest.oob_score_ == pytest.approx(json.loads(summary)["oob"]["accuracy"])
    assert list(forest.classes_[forest.oob_decision_function_.argmax(axis=1)]) == list(
        pd.read_csv("oob.csv").prediction
    )

    expected = rf_predict("python.json", "data.csv", "--proba")
    np.testing.assert_array_equal(forest.predict_proba(frame), expected.iloc[:, 1:])
    reordered = frame[list(reversed(frame.columns))]
    assert list(rforest.load("model.json").predict(reordered)) == list(expected.prediction)


def test_every_layout_of_an_array_is_the_same_table():
    random = np.random.default_rng(0)
    whole = random.integers(100, size=(5000, 60))
    y = whole[:, 3] + whole[:, 55] + random.random(5000)

    def predicted(table):
        return RandomForestRegressor(2, max_depth=6, random_state=0).fit(table, y).predict(table)

    singles, expected = whole.astype(np.float32), predicted(whole.astype(np.float64))
    strided = np.repeat(singles, 2, axis=1)[:, ::2]
    for table in [whole, whole.astype(np.uint8), singles, np.asfortranarray(singles), strided, singles.astype(">f4")]:
        np.testing.assert_array_equal(predicted(table), expected)
    np.testing.assert_array_equal(predicted(pd.DataFrame(singles)), expected)
    np.testing.assert_array_equal(predicted(whole + 1.7e9), expected)


def test_a_large_input_is_predicted_in_pieces_as_its_rows_are_alone():
    table = np.random.default_rng(0).random((18_000, 1000), np.float32)
    forest = RandomForestRegressor(2, max_features=3).fit(table[:200], table[:200, 0])
    np.testing.assert_array_equal(forest.predict(table)[::450], forest.predict(table[::450]))


def test_chosen_columns_of_an_array_are_categories():
    codes = np.arange(600) % 30
    table, y = np.column_stack([codes, np.zeros(600)]), codes % 2
    stumps = RandomForestClassifier(5, max_depth=1, max_features=None, categorical_features=[0]).fit(table, y)
    assert stumps.score(table, y) == 1
    assert stumps.predict([[3, 0], [4, 0]]).tolist() == [1, 0]


def test_labels_and_text_are_taken_as_they_are():
    frame = pd.DataFrame(
        {"id": [f"row {row}" for row in range(39)] + ["Total"], "empty": pd.Series([None] * 40, dtype="string")}
    )
    labels = ["NA", "1", "1.0", "?"] * 10
    assert list(RandomForestClassifier(1, bootstrap=False).fit(frame, labels).predict(frame)) == labels


@pytest.mark.parametrize("labels", [[3, 10], [False, True], ["007", "7"], [1.0, 2.0]])
def test_labels_come_back_from_a_file_with_their_type(labels):
    RandomForestClassifier(1, bootstrap=False).fit([[0], [1]], labels).save("model.rf")
    assert [repr(label) for label in rforest.load("model.rf").predict([[0], [1]]).tolist()] == list(map(repr, labels))


def test_intervals_and_quantiles_are_the_programs():
    write_table("data.csv", X, TARGETS["amount"])
    forest = RandomForestRegressor(40, oob_score=True, quantile_forest=True, random_state=0).fit(X, TARGETS["amount"])
    forest.save("model.rf")
    expected = rf_predict("model.rf", "data.csv", "--interval", 0.8, "--quantiles", "0.1,0.9")
    np.testing.assert_array_equal(forest.predict_interval(X, 0.8), expected[["lower", "upper"]])
    np.testing.assert_array_equal(forest.predict_quantiles(X, [0.1, 0.9]), expected[["q_0.1", "q_0.9"]])

    classifier = RandomForestClassifier(40, oob_score=True, random_state=0).fit(X, TARGETS["kind"])
    classifier.save("model.rf")
    sets = [list(classifier.classes_[members]) for members in classifier.predict_set(X, 0.99)]
    assert sets == list(rf_predict("model.rf", "data.csv", "--interval", 0.99).classes)
    with pytest.raises(ValueError, match="oob_score=True"):
        RandomForestRegressor(2).fit(X, TARGETS["amount"]).predict_interval(X)


def test_rows_of_weight_zero_have_no_oob_and_do_not_shift_the_others():
    weights, y = np.arange(400) % 4 > 0, TARGETS["amount"]
    with pytest.warns(UserWarning, match="100 rows"):
        weighted = RandomForestRegressor(40, oob_score=True, random_state=0).fit(X[["x"]], y, weights)
    fewer = RandomForestRegressor(40, oob_score=True, random_state=0).fit(X[["x"]][weights], y[weights])
    np.testing.assert_array_equal(weighted.oob_prediction_[weights], fewer.oob_prediction_)


def test_a_log_target_is_the_forest_of_its_logarithm():
    y = np.exp(TARGETS["amount"])
    logged = RandomForestRegressor(20, random_state=0, log_target=True).fit(X, y).predict(X)
    by_hand = RandomForestRegressor(20, random_state=0).fit(X, np.log1p(y)).predict(X)
    np.testing.assert_allclose(np.log1p(logged), by_hand, atol=0.05)


@pytest.mark.parametrize("plain", [True, False])
def test_shap_values_add_up_and_importance_is_the_programs(plain):
    forest = RandomForestClassifier(60, random_state=0, plain=plain).fit(X, TARGETS["kind"])
    values, base = forest.shap_values(X)
    assert values.shape == (400, X.shape[1], 3)
    np.testing.assert_allclose(values.sum(axis=1) + base, forest.predict_proba(X), atol=1e-9)
    regressor = RandomForestRegressor(60, random_state=0, plain=plain).fit(X, TARGETS["amount"])
    values, base = regressor.shap_values(X)
    np.testing.assert_allclose(values.sum(axis=1) + base, regressor.predict(X), atol=1e-9)

    forest.save("model.json")
    ranking = json.loads(rf("importance", "model.json", write_table("data.csv", X, TARGETS["kind"]), "--json"))
    expected = {entry["feature"]: entry["value"] for entry in ranking["importance"]}
    assert dict(zip(X.columns, forest.permutation_importance(X, TARGETS["kind"]).values, strict=True)) == expected


def test_bad_files_and_tables_are_plain_errors():
    with pytest.raises(ValueError, match="missing labels"):
        RandomForestClassifier().fit([[0], [1]], ["a", None])
    forest = RandomForestRegressor(2).fit(X, TARGETS["amount"])
    with pytest.raises(FileNotFoundError):
        forest.save("no/such/folder.rf")
    forest.save("model.rf")
    with pytest.raises(ValueError, match="lacks.*colour"):
        rforest.load("model.rf").predict(X.drop(columns="colour"))
    with pytest.raises(ValueError, match="`x`.*oops"):
        forest.predict(X.assign(x="oops"))
    Path("model.rf").write_bytes(Path("model.rf").read_bytes()[:-9])
    with pytest.raises(ValueError, match="damaged"):
        rforest.load("model.rf")


def test_another_thread_runs_during_a_fit_and_can_interrupt_it():
    table = np.random.default_rng(0).random((20_000, 10))
    forest = RandomForestRegressor(1_000_000, max_depth=6)
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        forest.fit(table, table[:, 0])
    assert forest.set_params(n_estimators=2).fit(table, table[:, 0]).score(table, table[:, 0]) > 0.99


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks by default")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_can_predict():
    forest = RandomForestRegressor(2, n_jobs=2).fit([[0], [1]], [0, 1])
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(forest.predict, ([[1]],)).get(timeout=60) == forest.predict([[1]])


def test_the_command_starts_without_scikit_learn():
    script = "import sys, rforest.__main__; sys.exit('sklearn' in sys.modules or 'numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
    assert rf("--version").split() == ["rf", rforest.__version__]
