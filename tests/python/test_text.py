"""Columns of free text in a frame give the program's own model."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from rforest import IsolationForest, RandomForestClassifier, RandomSurvivalForest

from conftest import rf, rf_predict

TICKETS = Path(__file__).resolve().parents[2] / "data/tickets.csv"


@pytest.mark.parametrize("frame", [pd.read_csv, pl.read_csv])
def test_text_gives_what_the_programs_flag_does(frame):
    table = pd.read_csv(TICKETS)
    table.loc[::9, "message"] = None
    table.to_csv("train.csv", index=False)
    X, y = frame("train.csv")[["plan", "seats", "message"]], table.urgent
    forest = RandomForestClassifier(20, text=["message"], random_state=3).fit(X, y)
    flags = "--target urgent --text message --trees 20 --plain --no-group --seed 3"
    rf("train", "train.csv", *flags.split())
    expected = rf_predict("model.json", "train.csv", "--proba")[["p_no", "p_yes"]]
    np.testing.assert_array_equal(forest.predict_proba(X), expected)
    assert forest.feature_importances_.shape == (3,) and forest.feature_importances_.argmax() == 2
    with pytest.raises(ValueError, match="text has 'massage'"):
        RandomForestClassifier(text="massage").fit(X, y)


def test_the_other_kinds_take_text_too():
    table = pd.read_csv(TICKETS)
    X, urgent = table[["plan", "message"]], table.urgent == "yes"
    odd = X.head(2).assign(message=[X.message[0], " ".join(X.message[:40])])
    usual, strange = IsolationForest(text=["message"], random_state=0).fit(X).score_samples(odd)
    assert strange < usual
    y = np.rec.fromarrays([np.full(len(X), True), table.seats + 100.0 * ~urgent])
    assert RandomSurvivalForest(20, text=[1], random_state=0).fit(X, y).score(X, y) > 0.68
