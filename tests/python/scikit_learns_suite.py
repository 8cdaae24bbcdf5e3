"""Runs the tests of scikit-learn's forests, from wherever it is installed, with ours in their place.

    python tests/python/scikit_learns_suite.py [pytest's options]

It prints how many pass, and fails if too few of those about random forests do.
"""

import inspect
import sys
from collections import Counter

import pytest
import sklearn
from sklearn import ensemble

import rforest

SWAPPED = ["RandomForestClassifier", "RandomForestRegressor", "ExtraTreesClassifier", "ExtraTreesRegressor"]
FAMILIES = ["RandomForest", "ExtraTrees", "RandomTreesEmbedding"]
LEAST_SHARE = 0.72


def family(item):
    """The forests that a test is about: those in its parameters, or else the first that its code names."""
    parameters = getattr(getattr(item, "callspec", None), "params", {})
    for text in str(parameters), inspect.getsource(item.function):
        if found := [name for name in FAMILIES if name in text]:
            return found[0]
    return None


class Tally:
    def __init__(self):
        self.families, self.passed = {}, Counter()

    def pytest_collection_modifyitems(self, items):
        items[:] = [item for item in items if family(item) in FAMILIES[:2]]
        self.families = {item.nodeid: family(item) for item in items}

    def pytest_runtest_logreport(self, report):
        self.passed[self.families[report.nodeid]] += report.when == "call" and report.passed


def main():
    for name in SWAPPED:
        setattr(ensemble, name, getattr(rforest, name))
    tally, options = Tally(), ["-q", "--tb=no", "-W", "ignore", "-p", "no:cacheprovider", *sys.argv[1:]]
    pytest.main(["--pyargs", "sklearn.ensemble.tests.test_forest", *options], plugins=[tally])
    counts = Counter(tally.families.values())
    for name, count in counts.items():
        print(f"scikit-learn {sklearn.__version__}, {name}: {tally.passed[name]} of {count} pass")
    return 0 if tally.passed["RandomForest"] >= LEAST_SHARE * max(1, counts["RandomForest"]) else 1


if __name__ == "__main__":
    sys.exit(main())
