"""Running out of memory is a MemoryError, after which the interpreter goes on."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on addresses")

SCRIPT = """
import resource
import numpy as np, psutil
from rforest import RandomForestRegressor as Forest

X = np.random.default_rng(0).random((40_000, 4))
wide = np.zeros((40_000, 4000), np.float32)
stumps = Forest(5000, max_depth=1, n_jobs=2).fit(X[:50], X[:50, 0])
cap = psutil.Process().memory_info().vms + 60_000_000
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
try:
    {call}
except MemoryError as error:
    print(error)
assert Forest(5, n_jobs=2).fit(X[:500], X[:500, 0]).score(X[:500], X[:500, 0]) > 0.99
assert stumps.predict(X[:3]).shape == (3,)
"""


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("Forest(600, max_features=1, n_jobs=2).fit(X, X[:, 0])", "out of memory"),
        ("Forest(2, n_jobs=2).fit(wide, X[:, 0])", "out of memory"),
        ("stumps.apply(X)", "out of memory"),
        ("Forest(1_000_000, n_jobs=2).fit(X, X[:, 0])", "GB, but this process is limited to"),
        ("Forest(2, n_jobs=500).fit(X, X[:, 0])", "cannot start 500 threads"),
    ],
)
def test_the_interpreter_outlives_a_call_that_does_not_fit(call, words):
    done = subprocess.run([sys.executable, "-c", SCRIPT.format(call=call)], capture_output=True, text=True)
    assert done.returncode == 0 and words in done.stdout, done.stdout + done.stderr
