"""LightGBM, XGBoost and CatBoost at their defaults, on one thread, with text given as categories."""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from tables import Table

# CatBoost takes hours on a wider table.
CATBOOST_MOST_COLUMNS = 5000


def lightgbm(has_classes: bool, categories: list[str]) -> Any:
    from lightgbm import LGBMClassifier, LGBMRegressor

    return (LGBMClassifier if has_classes else LGBMRegressor)(n_jobs=1, verbose=-1)


def xgboost(has_classes: bool, categories: list[str]) -> Any:
    from xgboost import XGBClassifier, XGBRegressor

    return (XGBClassifier if has_classes else XGBRegressor)(n_jobs=1, enable_categorical=True)


def catboost(has_classes: bool, categories: list[str]) -> Any:
    from catboost import CatBoostClassifier, CatBoostRegressor

    kind = CatBoostClassifier if has_classes else CatBoostRegressor
    return kind(thread_count=1, verbose=False, allow_writing_files=False, cat_features=categories)


BOOSTERS: dict[str, Callable[[bool, list[str]], Any]] = {"LightGBM": lightgbm, "XGBoost": xgboost, "CatBoost": catboost}


def measure(booster: str, table: Table, columns: list[str]) -> tuple[float, float] | None:
    """The test loss from these columns, and the CPU seconds of fitting alone; nothing if it would take too long."""
    if booster == "CatBoost" and len(columns) > CATBOOST_MOST_COLUMNS:
        return None
    train, test = pd.read_csv(table.train), pd.read_csv(table.test)
    # LightGBM and XGBoost refuse some signs in names.
    both = pd.concat([train, test])[columns].set_axis([f"x{index}" for index in range(len(columns))], axis=1)
    categories = [name for name, kind in both.dtypes.items() if not pd.api.types.is_numeric_dtype(kind)]
    for name in categories:
        both[name] = both[name].fillna("").astype(str).astype("category")

    has_classes = table.task == "classification"
    y, classes = pd.factorize(train[table.target], sort=True) if has_classes else (train[table.target], None)
    model, start = BOOSTERS[booster](has_classes, categories), time.process_time()
    model.fit(both[: len(train)], y)
    seconds, rows, actual = time.process_time() - start, both[len(train) :], test[table.target].to_numpy()
    if classes is None:
        return math.sqrt(((model.predict(rows) - actual) ** 2).mean()), seconds
    truth = actual[:, None] == np.asarray(classes)
    # A class that training never saw has no column, and is missed by all of 1.
    squares = ((model.predict_proba(rows) - truth) ** 2).sum(axis=1) + ~truth.any(axis=1)
    return math.sqrt(squares.mean()), seconds
