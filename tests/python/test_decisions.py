"""A stored decision, reasons, scores by segment and drift."""

import pickle
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from sklearn.base import clone

from rforest import RandomForestClassifier, RandomForestRegressor, load


def claims(seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    draw = np.random.default_rng(seed)
    X = pd.DataFrame({"age": draw.integers(18, 80, 800), "rate": draw.choice([0.1, 0.2, 0.7], 800)}, dtype=float)
    return X, (draw.random(800) < (X["age"].to_numpy() / 110) ** 2).astype(int)


@pytest.mark.parametrize(
    ("parameters", "positive", "threshold"),
    [
        ({"threshold": 0.2}, 1, 0.2),
        ({"cost": 4, "balance": True}, 1, 0.2),
        ({"cost": 0.25, "positive": 0, "plain": False}, 0, 0.8),
    ],
)
def test_the_decision_survives_saving_and_export(
    parameters: dict[str, Any], positive: int, threshold: float, tmp_path: Path
) -> None:
    (X, y), (new, _) = claims(0), claims(1)
    forest = RandomForestClassifier(30, random_state=0, **parameters).fit(X, y)
    chance = forest.predict_proba(new)[:, positive]
    expected = np.where(chance >= threshold, positive, 1 - positive)
    assert (expected != forest.predict_proba(new).argmax(axis=1)).any()
    forest.save(tmp_path / "model.rf")
    loaded = load(tmp_path / "model.rf")
    for same in [forest, loaded, pickle.loads(pickle.dumps(forest)), clone(loaded).fit(X, y)]:
        assert (same.predict(new) == expected).all()
    assert ((forest.predict(new, threshold=0.6) == positive) == (chance >= 0.6)).all()

    forest.save(tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    labels, chances = session.run(None, {name: new[name].to_numpy() for name in new})
    assert ((labels.astype(int) == positive) == (chances[:, positive] >= threshold)).all()
    assert (labels.astype(int) == expected)[abs(chance - threshold) > 1e-9].all()


def test_a_decision_that_cannot_be_followed_is_refused() -> None:
    for parameters, words in [({"cost": -1}, "cost must"), ({"positive": 2}, "positive is 2")]:
        with pytest.raises(ValueError, match=words):
            RandomForestClassifier(5, **parameters).fit(*claims(0))


def test_reasons_and_segments_follow_the_label() -> None:
    forest, (X, y) = RandomForestClassifier(30, threshold=0.3, random_state=0).fit(*claims(0)), claims(1)
    labels = forest.predict(X)
    for label, reasons in zip(labels, forest.reasons(X, top=2), strict=True):
        assert all(f"raises the chance that y is {label}" in text or "no value" in text for text in reasons)
    side = np.where(X["age"] > 40, "old", "young")
    for by in [side, pd.Series(side), list(side)]:
        scores = {own["value"]: own["accuracy"] for own in forest.score_by(X, y, by)}
        assert scores == pytest.approx({name: (labels == y)[side == name].mean() for name in ["old", "young"]})
    own = clone(forest).set_params(oob_score=True).fit(X, y)
    assert own.score_by(X, y, np.zeros(len(y)))[0]["accuracy"] == pytest.approx(own.oob_score_)
    assert len(forest.score_by(X, y, X["age"])) == 4


@pytest.mark.parametrize("order", ["C", "F"])
def test_other_units_drift_and_warn_but_single_precision_does_not(order: Any) -> None:
    (X, y), (new, _) = claims(0), claims(1)
    forest = RandomForestRegressor(5, random_state=0).fit(X.to_numpy(), y)
    rows = np.array(new, dtype=np.float32, order=order)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        forest.predict(rows)
    assert not any(column.drifted for column in forest.drift(rows))
    rows[:, 0] *= 12
    with pytest.warns(UserWarning, match="far outside .* `x0`"):
        forest.predict(rows)
    assert [(column.name, column.drifted) for column in forest.drift(rows)] == [("x0", True), ("x1", False)]
