"""The installed `rf` command, and generated tables to give it."""

import json
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

RF = Path(sysconfig.get_path("scripts"), "rf")


def run_rf(*arguments):
    return subprocess.run([RF, *map(str, arguments)], capture_output=True, text=True)


def rf(*arguments):
    done = run_rf(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def rf_predict(model, data, *flags):
    return pd.DataFrame(map(json.loads, rf("predict", model, data, "--json", *flags).splitlines()))


def generated(rows, seed=0, classes=3, levels=6):
    """Numbers and categories with blanks, and a target of either task that follows them."""
    random = np.random.default_rng(seed)
    level, x = random.integers(levels, size=rows), random.random(rows)
    amount = 3 * x + level * 7 % 5 + random.normal(scale=0.4, size=rows)

    def with_blanks(values):
        return pd.Series(values).mask(random.random(rows) < 0.15)

    columns = {
        "x": x,
        "gaps": with_blanks(amount + random.normal(scale=2, size=rows)),
        "epoch": 1.7e9 + random.integers(40, size=rows) / 8,
        "colour": with_blanks([f"c{code}" for code in level]),
        "side": random.choice(["left", "right"], size=rows),
    }
    kind = np.clip(amount / 7 * classes, 0, classes - 1).astype(int)
    return pd.DataFrame(columns), {"amount": amount, "kind": np.array([f"k{code:02}" for code in kind])}


def write_table(path, X, y):
    X.assign(y=y).to_csv(path, index=False)
    return path


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
