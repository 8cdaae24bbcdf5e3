"""Fast random forests with scikit-learn's interface. They share their engine and their model files with `rf`."""

from importlib import import_module
from typing import TYPE_CHECKING

from ._native import __version__

__all__ = [
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "IsolationForest",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "RandomSurvivalForest",
    "__version__",
    "load",
]

if TYPE_CHECKING:
    from ._estimators import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor
    from ._isolation import IsolationForest
    from ._loading import load
    from ._survival import RandomSurvivalForest
else:
    # Importing scikit-learn takes a second, which the `rf` command and Dask's workers should not pay.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        # Loading needs every estimator, so that module has them all.
        return getattr(import_module("._loading", __name__), name)

    def __dir__() -> list[str]:
        return __all__
