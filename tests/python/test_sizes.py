"""Model files are small beside scikit-learn's pickle of a matched forest. benches/sizes.py does this on real tables."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn import ensemble

import rforest


@pytest.mark.parametrize("name", ["RandomForestClassifier", "RandomForestRegressor"])
def test_json_is_at_most_a_quarter_and_compact_a_tenth(name):
    random = np.random.default_rng(0)
    X = random.integers(200, size=(5000, 12))
    y = (X[:, :3].sum(axis=1) + random.integers(100, size=5000)) // 100
    settings = {"n_estimators": 10, "max_features": 3, "random_state": 0}
    peer = len(pickle.dumps(getattr(ensemble, name)(**settings).fit(X, y)))
    forest = getattr(rforest, name)(**settings).fit(X, y)
    for path, share in [(Path("model.json"), 0.25), (Path("model.rf"), 0.1)]:
        forest.save(path)
        assert path.stat().st_size <= share * peer
