"""ONNX Runtime predicts from an exported graph what `rf predict` does from the model."""

import json
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest

from conftest import generated, rf, rf_predict, run_rf, write_table


def assert_graph_agrees(test):
    rf("export", "model.json", "-o", "model.onnx")
    onnx.checker.check_model("model.onnx", full_check=True)
    session = onnxruntime.InferenceSession("model.onnx")
    feeds = {
        given.name: test[given.name].fillna("").to_numpy(object)
        if given.type == "tensor(string)"
        else test[given.name].to_numpy(np.float64)
        for given in session.get_inputs()
    }
    outputs = dict(zip([output.name for output in session.get_outputs()], session.run(None, feeds), strict=True))
    test.to_csv("test.csv", index=False)
    if list(outputs) == ["prediction"]:
        np.testing.assert_allclose(outputs["prediction"], rf_predict("model.json", "test.csv").prediction, rtol=1e-12)
        return
    assert list(outputs) == ["prediction", "probabilities"]
    expected = rf_predict("model.json", "test.csv", "--proba")
    classes = json.loads(session.get_modelmeta().custom_metadata_map["classes"])
    shares = expected[[f"p_{name}" for name in classes]].to_numpy()
    np.testing.assert_allclose(outputs["probabilities"], shares, atol=1e-12)
    # Sums in another order may break an exact tie the other way.
    for row in np.flatnonzero(outputs["prediction"] != expected.prediction.to_numpy()):
        assert shares[row].max() - shares[row, classes.index(outputs["prediction"][row])] < 1e-12


def awkward_rows(**shape):
    test, _ = generated(300, seed=1, **shape)
    test.loc[::7, "colour"] = "never seen"
    test.loc[::11, ["x", "side"]] = np.nan
    test.loc[::13, "gaps"], test.loc[::17, "gaps"] = np.inf, -np.inf
    return test


@pytest.mark.parametrize(
    ("target", "shape", "flags"),
    [
        ("kind", {"classes": 2}, ""),
        ("kind", {"classes": 2}, "--balance"),
        ("kind", {"classes": 40}, "--min-leaf 6"),
        ("kind", {"classes": 5}, "--calibrate --max-depth 3"),
        ("kind", {"classes": 5}, "--vote hard --min-leaf 9"),
        ("kind", {}, "--min-split 1000"),
        ("amount", {}, ""),
        ("amount", {"levels": 40}, "--trees 600 --max-depth 5"),
        ("amount", {"levels": 40}, "--trees 600 --max-depth 5 --aggregate median"),
        ("amount", {}, "--trees 7 --aggregate median --splitter random"),
        ("amount", {}, "--trees 1 --aggregate median"),
        ("amount", {}, "--na 1700000001 --na c1 --quantile-forest"),
        ("amount", {}, "--features colour --min-split 1000"),
    ],
)
def test_the_graph_agrees_on_blanks_unseen_levels_and_infinities(target, shape, flags):
    X, targets = generated(600, **shape)
    trees = [] if "--trees" in flags else ["--trees", 25]
    rf("train", write_table("train.csv", X, targets[target]), "--target", "y", *trees, *flags.split())
    assert_graph_agrees(awkward_rows(**shape))


@pytest.mark.parametrize("flags", ["", "--log-target", "--task classification"])
def test_the_graph_agrees_where_half_of_the_trees_correct_the_rest(flags):
    X, _ = generated(2000)
    X = X.assign(**{f"noise{index}": np.random.default_rng(index).random(2000) for index in range(12)})
    y = 40 * X.x if "classification" not in flags else (X.x * 12).astype(int) % 2
    rf("train", write_table("train.csv", X, y), "--target", "y", "--trees", 100, *flags.split())
    assert len(json.loads(Path("model.json").read_text())["forest"]["groups"]) == 2
    assert_graph_agrees(X.assign(x=X.x * 1.2 - 0.1))


def test_a_split_of_missing_from_present_sends_infinity_with_the_numbers():
    X = pd.DataFrame({"_Concat1": [1.0, 2.0, np.nan, np.nan] * 10, "other": "same"})
    rf("train", write_table("train.csv", X, [0.5, 0.5, 9.5, 9.5] * 10), "--target", "y", "--trees", 3)
    assert_graph_agrees(pd.DataFrame({"_Concat1": [np.inf, np.nan, -np.inf, 1.0], "other": "same"}))


def alternating(rows):
    return pd.DataFrame({"x": np.arange(rows) + 0.5}), ["a", "b"] * (rows // 2)


ONE_TREE = ["--trees", 1, "--sampling", "none", "--splitter", "exact"]


def test_the_deepest_tree_that_is_allowed_runs():
    X, y = alternating(2000)
    rf("train", write_table("train.csv", X, y), "--target", "y", *ONE_TREE)
    assert_graph_agrees(X)


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        (alternating(2100), "2099 deep"),
        ((pd.DataFrame({"prediction": [1.5, 2.5] * 5}), ["a", "b"] * 5), "outputs"),
    ],
)
def test_what_would_not_be_faithful_is_refused_with_the_reason(table, reason):
    rf("train", write_table("train.csv", *table), "--target", "y", *ONE_TREE)
    done = run_rf("export", "model.json", "-o", "model.onnx")
    assert done.returncode == 1 and reason in done.stderr
    assert not Path("model.onnx").exists()


def test_dates_go_in_as_seconds():
    random = np.random.default_rng(0)

    def rows(days):
        seconds = days * 86_400 + random.integers(0, 96, len(days)) * 900
        when = pd.Series(seconds.astype("datetime64[s]")).mask(random.random(len(days)) < 0.05)
        clock = pd.Series(random.integers(0, 86_400, len(days)))
        table = pd.DataFrame({"when": when, "clock": pd.to_datetime(clock, unit="s").dt.strftime("%H:%M:%S")})
        return table, {"when": np.where(when.isna(), np.nan, seconds), "clock": clock.to_numpy(np.float64)}

    table, feeds = rows(random.integers(-30_000, 50_000, 3000))
    when = table.when.dt
    y = (31 * when.month + 7 * when.day + 30 * when.day_of_week + 9 * when.hour).fillna(0) + feeds["clock"] / 500
    rf("train", write_table("train.csv", table, y), "--target", "y", "--trees", "20", "--plain")
    rf("export", "model.json", "-o", "model.onnx")
    onnx.checker.check_model("model.onnx", full_check=True)
    # Every day around 1900, 1970, 2000 and 2100, of which only 2000 is a leap year.
    table, feeds = rows(np.concatenate([start + np.arange(-800, 800) for start in (-25_567, 0, 10_957, 47_482)]))
    table.to_csv("test.csv", index=False)
    (answers,) = onnxruntime.InferenceSession("model.onnx").run(None, feeds)
    np.testing.assert_allclose(answers, rf_predict("model.json", "test.csv").prediction, rtol=1e-12)
