"""Fast random forests with scikit-learn's interface. They share their engine and their model files with `rf`."""

from importlib import import_module
from typing import TYPE_CHECKING

from ._native import __version__

__all__ = [
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "__version__",
    "load",
]

if TYPE_CHECKING:
    from ._estimators import (
        ExtraTreesClassifier,
        ExtraTreesRegressor,
        RandomForestClassifier,
        RandomForestRegressor,
        load,
    )
else:
    # Importing scikit-learn takes a second, which the `rf` command and Dask's workers should not pay.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("._estimators", __name__), name)

    def __dir__() -> list[str]:
        return __all__
