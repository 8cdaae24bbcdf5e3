"""Arrays and frames as the native module takes them: a matrix of floats, or a list of columns.

A float matrix is passed on as it is. Nothing here reads all of its values or copies it.
"""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.utils import check_array

Kind: TypeAlias = Literal["number", "category", "date", "text"]
# The distinct texts, each row's index among them, and the column's kind. The empty text is a blank.
Texts: TypeAlias = tuple[list[str], NDArray[np.uint32], Kind]
Floats: TypeAlias = NDArray[np.floating[Any]]
Arrays: TypeAlias = Floats | list[Floats | Texts]

_FLOATS = (np.dtype(np.float32), np.dtype(np.float64))
_PANDAS_KINDS: dict[str, Kind] = {
    **dict.fromkeys(["floating", "integer", "mixed-integer-float", "decimal", "empty"], "number"),
    **dict.fromkeys(["string", "categorical", "boolean", "mixed", "mixed-integer"], "category"),
    **dict.fromkeys(["datetime64", "datetime", "date"], "date"),
}


def is_frame(X: Any) -> bool:
    return hasattr(X, "iloc") and hasattr(X, "columns") or hasattr(X, "get_columns")


def as_table(X: Any, has_text: bool) -> Any:
    """A frame as it is, and anything else as a two-dimensional array. Neither is empty."""
    if (is_frame(X) or type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind in "fiub") and 0 not in X.shape:
        return X
    if has_text and isinstance(X, list):
        X = np.array(X, dtype=object)
    X = check_array(X, accept_sparse=True, dtype=None if has_text else list(_FLOATS[::-1]), ensure_all_finite=False)
    return X.toarray() if issparse(X) else X


def kinds_of(table: Any) -> list[Kind]:
    """What the types of a table's columns say that they are."""
    if not is_frame(table) or _is_pandas_matrix(table):
        return ["number" for _ in range(table.shape[1])]
    return [_kind(column) for column in columns_of(table)]


def to_arrays(table: Any, kinds: Sequence[Kind] | None) -> Arrays:
    """`kinds` says what each column is to the model; `None`, that all are numbers."""
    if kinds is None and (not is_frame(table) or _is_pandas_matrix(table)):
        return _floats(np.asarray(table))
    columns = columns_of(table)
    return [_column(column, kinds[index] if kinds else "number") for index, column in enumerate(columns)]


def single_columns(arrays: Arrays) -> Sequence[int]:
    """The columns that are float32."""
    if isinstance(arrays, np.ndarray):
        return range(arrays.shape[1] if arrays.dtype == np.float32 else 0)
    return [index for index, column in enumerate(arrays) if getattr(column, "dtype", None) == _FLOATS[0]]


def _is_pandas_matrix(frame: Any) -> bool:
    """Whether it is all of one plain type of number, and so most likely one array already."""
    types = set(frame.dtypes) if hasattr(frame, "iloc") else set()
    return len(types) == 1 and all(isinstance(only, np.dtype) and only.kind in "fiu" for only in types)


def columns_of(table: Any) -> list[Any]:
    if not is_frame(table):
        return list(table.T)
    return [column for _, column in table.items()] if hasattr(table, "iloc") else list(table.get_columns())


def _kind(column: Any) -> Kind:
    kind: Kind | None
    if hasattr(column, "iloc"):
        from pandas.api.types import infer_dtype

        inferred = infer_dtype(column)
        is_mixed = inferred in ("mixed", "mixed-integer")
        kind = "number" if is_mixed and _reads_as_numbers(column) else _PANDAS_KINDS.get(inferred)
    else:
        import polars as pl

        kinds: dict[Any, Kind] = {pl.Date: "date", pl.Datetime: "date", pl.Null: "number"}
        kinds |= dict.fromkeys([pl.String, pl.Categorical, pl.Enum, pl.Boolean], "category")
        kind = "number" if column.dtype.is_numeric() else kinds.get(column.dtype.base_type())
    if kind is None:
        raise TypeError(f"column {column.name!r} has type {column.dtype}; make it numbers, text or dates")
    return kind


def _reads_as_numbers(column: Any) -> bool:
    """Whether a column of objects has numbers, and beside them only what `float` reads, such as `"0.5"`."""
    try:
        column.to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError, OverflowError):
        return False
    return any(not isinstance(cell, str | bytes | bool | np.bool_) for cell in column.dropna())


def _column(column: Any, kind: Kind) -> Floats | Texts:
    if isinstance(column, np.ndarray):
        return _floats(column) if kind == "number" else _texts_of_array(column, kind)
    if hasattr(column, "iloc"):
        return _pandas_column(column, kind)
    return _polars_column(column, kind)


def _pandas_column(column: Any, kind: Kind) -> Floats | Texts:
    if kind == "number" and isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiub":
        return _floats(column.to_numpy())
    if kind == "number" and (column.dtype.kind == "b" or _kind(column) == "number"):
        return _floats(column.to_numpy(np.float64, na_value=np.nan))
    codes, levels = column.factorize()
    return ["", *map(str, levels)], (codes + 1).astype(np.uint32), kind


def _polars_column(column: Any, kind: Kind) -> Floats | Texts:
    import polars as pl

    if kind == "number" and (column.dtype == pl.Boolean or _kind(column) == "number"):
        return _floats((column if column.dtype == pl.Float32 else column.cast(pl.Float64)).to_numpy())
    texts = (column.fill_nan(None) if column.dtype.is_float() else column).cast(pl.String).fill_null("")
    levels = texts.unique(maintain_order=True)
    return levels.to_list(), texts.cast(pl.Enum(levels)).to_physical().to_numpy().astype(np.uint32), kind


def _texts_of_array(column: NDArray[Any], kind: Kind) -> Texts:
    if column.dtype == object:
        column = np.array(["" if cell is None or cell != cell else str(cell) for cell in column])
    levels, codes = np.unique(column, return_inverse=True)
    return ["" if level != level else str(level) for level in levels], codes.astype(np.uint32), kind


def _floats(values: NDArray[Any]) -> Floats:
    """The narrowest floats that hold the values, in one piece of memory."""
    if values.dtype not in _FLOATS:
        return values.astype(np.float32 if values.dtype.itemsize <= 2 else np.float64)
    return values if values.flags.forc and values.flags.aligned else np.array(values, order="C")
