"""Between scikit-learn's parameters and the settings of a model file. The library checks what the values may be."""

import math
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

# Parameters that are a setting under another name, or under their own.
_SETTINGS = {
    "n_estimators": "trees",
    "criterion": "criterion",
    "max_depth": "max_depth",
    "min_samples_split": "min_split",
    "min_weight_fraction_leaf": "min_leaf_weight",
    "min_samples_leaf": "min_leaf",
    "max_leaf_nodes": "max_leaves",
    "min_impurity_decrease": "min_gain",
    "ccp_alpha": "ccp_alpha",
    "splitter": "splitter",
    "balance": "balance",
    "calibrate": "calibrate",
    "quantile_forest": "quantile_forest",
    "log_target": "log_target",
    "group": "group",
    "threshold": "threshold",
    "cost": "cost",
}
# The settings that limit leaves, and the value of each that does not.
_NO_LIMITS = {
    "max_depth": None,
    "min_split": 2,
    "min_leaf": 1,
    "min_leaf_weight": 0,
    "max_leaves": None,
    "min_gain": 0,
    "ccp_alpha": 0,
}
_SIGNS = {"increasing": 1, "decreasing": -1}
_CRITERIA = {"mse": "squared_error", "mae": "absolute_error"}


def settings_of(parameters: Mapping[str, Any], rows: int, names: Sequence[str]) -> dict[str, Any]:
    """The settings that an estimator's parameters ask for, on a table with so many rows and these columns."""
    settings = {setting: plain(parameters[name]) for name, setting in _SETTINGS.items() if name in parameters}
    for setting, least in [("min_split", 2), ("min_leaf", 1)]:
        if isinstance(settings[setting], float) and 0 < settings[setting] <= 1:
            settings[setting] = max(least, math.ceil(settings[setting] * rows))
    for name, value in parameters.items():
        if isinstance(value, float) and not math.isfinite(value):
            raise ValueError(f"{name} must be a finite number")
    if settings["max_depth"] == 0:
        raise ValueError("max_depth must be at least 1, or None")

    if settings.get("cost") is not None:
        settings["calibrate"] = True

    max_features = plain(parameters["max_features"])
    if isinstance(max_features, int):
        max_features = min(max_features, len(names))
    takes_steps = not parameters["plain"]
    if takes_steps and (parameters["warm_start"] or not parameters["bootstrap"]):
        raise ValueError("plain=False judges the whole forest out of bag, so it needs bootstrap and no warm_start")
    if settings["min_split"] is None:
        # The library then goes by the size of the table.
        del settings["min_split"]
    is_free = all(settings.get(setting, free) == free for setting, free in _NO_LIMITS.items())
    return settings | {
        "steps": {"leaf_size": takes_steps and is_free, "correction": takes_steps, "calibration": takes_steps},
        "max_features": "all" if max_features is None else str(max_features),
        "seed": seed_of(parameters["random_state"]),
        "oob": bool(parameters["oob_score"] or takes_steps or settings.get("calibrate") or settings.get("balance")),
        **_sampling(parameters, rows),
        **_effects(parameters.get("monotonic_cst"), names),
    }


def parameters_of(header: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters that come nearest to a model file's settings."""
    settings = header["settings"]
    parameters = {name: settings[setting] for name, setting in _SETTINGS.items()}
    count, fraction = settings["max_features"], settings["sample_fraction"]
    named = {"all": None, "third": 1 / 3, "sqrt": "sqrt", "log2": "log2"}
    return parameters | {
        "criterion": _CRITERIA.get(settings["criterion"], settings["criterion"]),
        "max_features": named[count] if count in named else int(count) if count.isdigit() else float(count),
        "bootstrap": settings["sampling"] != "none",
        "max_samples": None if fraction == 1 else float(fraction),
        "oob_score": header["oob"] is not None,
        "monotonic_cst": _constraints(settings, header["schema"]),
        "plain": not any(settings["steps"].values()),
        "random_state": settings["seed"],
        "class_weight": settings["class_weights"] if isinstance(settings["class_weights"], str) else None,
    }


def _effects(constraints: Any, names: Sequence[str]) -> dict[str, list[str]]:
    """The increasing and the decreasing columns, from a sign for each column or for some by name."""
    if constraints is None:
        return {}
    if not isinstance(constraints, Mapping):
        if np.shape(constraints) != (len(names),):
            raise ValueError(f"monotonic_cst needs a value for each of the {len(names)} columns, or a dict by name")
        constraints = dict(zip(names, constraints, strict=True))
    if any(sign not in (-1, 0, 1) for sign in constraints.values()):
        raise ValueError("monotonic_cst takes 1 for increasing, -1 for decreasing and 0 for neither")
    return {way: [name for name, own in constraints.items() if own == sign] for way, sign in _SIGNS.items()}


def _constraints(settings: Mapping[str, Any], schema: Mapping[str, Any]) -> list[int] | None:
    """The inverse of `_effects`. A file's directions are those of the positive class, which may be the first."""
    turn = -1 if schema["classes"] and settings["positive"] == schema["classes"][0] else 1
    signs = {name: turn * sign for way, sign in _SIGNS.items() for name in settings[way]}
    return [signs.get(column["name"], 0) for column in schema["columns"]] if signs else None


def _sampling(parameters: Mapping[str, Any], rows: int) -> dict[str, Any]:
    size = plain(parameters["max_samples"])
    if not isinstance(plain(parameters["bootstrap"]), int):
        raise ValueError("bootstrap must be True or False")
    if not parameters["bootstrap"]:
        if size is not None or parameters["oob_score"]:
            raise ValueError("max_samples and oob_score are only available if bootstrap=True")
        return {"sampling": "none"}
    if size is None:
        return {}
    if not (isinstance(size, int | float) and size > 0):
        raise ValueError(f"max_samples must be a number of rows, a share of them, or None; got {size!r}")
    return {"sample_fraction": (size if isinstance(size, int) else max(1, int(size * rows))) / rows}


def plain(value: Any) -> Any:
    """Grid searches pass NumPy's scalars."""
    return value.item() if isinstance(value, np.generic) else value


def seed_of(random_state: Any) -> int:
    """A whole number as it is, or else a draw from the generator."""
    return int(random_state if isinstance(random_state, Integral) else check_random_state(random_state).randint(2**31))
