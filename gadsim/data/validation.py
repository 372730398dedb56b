"""Checks of array arguments: predictions, labels and weights. None is ever changed."""

import reprlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from gadsim.arrays import Array, Floats
from gadsim.checks import MAX_EXPERTS, listed

_VALUES_PER_SLAB = 2**19


def rectangular(name: str, values: Any) -> Array:
    """The values as an array of any type, without a copy where possible."""
    if np.ma.is_masked(values):
        raise ValueError(f"{name} must have no missing values, got a masked array with some")
    if hasattr(values, "toarray"):
        raise TypeError(f"{name} must be dense, got a sparse matrix; pass {name}.toarray()")
    if isinstance(values, pd.DataFrame) and all(map(pd.api.types.is_numeric_dtype, values.dtypes)):
        kinds = {getattr(dtype, "name", "") for dtype in values.dtypes}
        if len(kinds) > 1 and not any(kind.startswith("complex") for kind in kinds):
            return np.asarray(values.to_numpy(float, na_value=np.nan))  # not through objects
    try:
        return np.asarray(values)
    except ValueError:
        raise ValueError(
            f"{name} must have rows of equal length, got {reprlib.repr(values)}"
        ) from None


def numeric(name: str, values: Any) -> Array:
    """The values as an array of finite real numbers, in their own precision."""
    array = rectangular(name, values)
    if array.dtype == object:
        for position, value in np.ndenumerate(array):
            if isinstance(value, str | bytes | complex) or not hasattr(value, "__float__"):
                error = ValueError if value is None or value is pd.NA else TypeError
                raise error(f"{name} must hold numbers, got {value!r}{_at(values, position)}")
        array = array.astype(float)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers, got {reprlib.repr(values)}")
    # The extremes reveal any NaN or inf without a temporary array.
    if array.size and not (np.isfinite(array.min()) and np.isfinite(array.max())):
        position = np.unravel_index(np.argmin(np.isfinite(array)), array.shape)
        raise ValueError(f"{name} must be finite, got {array[position]}{_at(values, position)}")
    return array


def _at(values: Any, position: Sequence[Any]) -> str:
    if isinstance(values, pd.DataFrame):
        return f" at row {values.index[position[0]]}, column {values.columns[position[1]]!r}"
    return f" at position [{listed(position)}]" if position else ""


def check_shape(name: str, array: Array, *shapes: tuple[str, ...]) -> None:
    """Require one of the shapes, given as names of axes, with no axis empty."""
    axes = next((shape for shape in shapes if len(shape) == array.ndim), None)
    if axes is None or not array.size:
        rule = " or ".join(f"({', '.join(shape)})" for shape in shapes)
        raise ValueError(f"{name} must have shape {rule} and not be empty, got {array.shape}")
    if (K := array.shape[axes.index("K")]) > MAX_EXPERTS:
        raise ValueError(f"{name} must have at most {MAX_EXPERTS:,} experts (K), got {K:,}")


def per_instance(name: str, values: Array, n: int) -> Array:
    """One value for each of n instances, from a scalar, a vector or a single column."""
    if values.shape not in ((), (n,), (n, 1)):
        raise ValueError(
            f"{name} must be a scalar or hold one value for each of the {n} instances, "
            f"got shape {values.shape}"
        )
    return np.broadcast_to(values.reshape(-1), (n,))


def instance_index(n: int, **tables: Any) -> pd.Index:
    """The index of the first pandas argument. Rows pair up by position, so order must agree."""
    indexes = [
        (name, table.index)
        for name, table in tables.items()
        if isinstance(table, pd.DataFrame | pd.Series) and len(table) == n
    ]
    if not indexes:
        return pd.RangeIndex(n)
    first_name, first = indexes[0]
    for name, index in indexes[1:]:
        if not index.equals(first) and index.isin(first).all() and first.isin(index).all():
            raise ValueError(
                f"{name} must list its rows in the order of {first_name}, got the same index in "
                f"another order; pass {name}.loc[{first_name}.index] to pair them by label or "
                f"{name}.to_numpy() to pair them by position"
            )
    return first


def expert_names(predictions: Any, n_experts: int) -> pd.Index:
    """The columns of a DataFrame, or else the experts' positions."""
    names = predictions.columns if isinstance(predictions, pd.DataFrame) else range(n_experts)
    return expert_index(names)


def expert_index(names: Iterable[Any]) -> pd.Index:
    """The index of a table with a row for each expert."""
    return pd.Index(list(names), name="expert", tupleize_cols=False)


def margin_labels(y: Array, loss_name: str) -> Floats:
    """Labels as −1 and +1, from those or from 0/1 or booleans."""
    positive = y == 1
    if not ((positive | (y == -1)).all() or (positive | (y == 0)).all()):
        raise ValueError(
            f"y must hold labels -1/+1, 0/1 or booleans for the {loss_name} loss, "
            f"got {listed(np.unique(y), most=5)}"
        )
    return np.where(positive, 1.0, -1.0)


def check_not_negative(name: str, values: Array) -> None:
    """Refuse values below 0."""
    if values.min() < 0:
        raise ValueError(f"{name} must not be negative, got {values.min()}")


def normalised(name: str, weights: Array) -> Floats:
    """Non-negative weights scaled to sum to 1 along their last axis."""
    check_not_negative(name, weights)
    largest = weights.max(axis=-1, keepdims=True).astype(float)
    if not largest.all():
        raise ValueError(f"{name} must not be all zero, got {reprlib.repr(weights.tolist())}")
    scaled = weights / largest  # so that the sum cannot overflow
    return np.ascontiguousarray(scaled / scaled.sum(axis=-1, keepdims=True), dtype=float)


def expert_weights(weights: Any, names: pd.Index) -> Floats:
    """Convex weights in the order of `names`. A dict or a Series is matched by name."""
    if weights is None:
        return np.full(len(names), 1 / len(names))
    if is_mapping := isinstance(weights, Mapping):
        weights = pd.Series(weights)
    if isinstance(weights, pd.Series) and not weights.index.equals(names):
        if names.is_unique and len(weights) == len(names) and set(weights.index) == set(names):
            weights = weights.loc[names]
        elif is_mapping or not _pair_by_position(names, weights.index):
            raise ValueError(
                f"weights must name the experts {listed(names)}, got {listed(weights.index)}"
            )
    array = numeric("weights", weights)
    if array.shape != (len(names),):
        raise ValueError(
            f"weights must hold one value for each of the K = {len(names)} experts, "
            f"got shape {array.shape}"
        )
    return normalised("weights", array)


def _pair_by_position(names: pd.Index, labels: pd.Index) -> bool:
    """Whether one side has no names, so that a Series can only be meant in its own order."""
    is_unnamed, is_unlabelled = (pd.RangeIndex(len(side)).equals(side) for side in (names, labels))
    return bool(is_unlabelled or (is_unnamed and not pd.api.types.is_numeric_dtype(labels)))


def slabs(n: int, values_per_row: int) -> Iterator[slice]:
    """Ranges of rows small enough that temporary arrays stay small and Ctrl-C is prompt."""
    rows = max(1, _VALUES_PER_SLAB // values_per_row)
    return (slice(start, min(start + rows, n)) for start in range(0, n, rows))
