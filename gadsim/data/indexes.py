"""Row labels. Rows always pair up by position, so labels that say otherwise are reported."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from gadsim.checks import warn


def row_labels(values: Any) -> pd.Index | None:
    """The labels along the first axis of a pandas or xarray object, if it has any."""
    if isinstance(values, pd.Index):
        return None
    if isinstance(values, pd.DataFrame | pd.Series):
        return values.index
    dims = getattr(values, "dims", None)
    return values.indexes.get(dims[0]) if dims and isinstance(dims, tuple) else None


def instance_index(n: int, **arguments: Any) -> pd.Index:
    """The labels of the n rows, from the first of these arguments that has some."""
    found = {name: row_labels(values) for name, values in arguments.items()}
    index = shared_index({name: one for name, one in found.items() if _has_length(one, n)})
    return pd.RangeIndex(n) if index is None else index


def _has_length(index: pd.Index | None, n: int) -> bool:
    return index is not None and len(index) == n


def shared_index(indexes: Mapping[str, pd.Index | None]) -> pd.Index | None:
    """The first index, once the others are shown to agree with it or have been warned of."""
    labelled = [(name, index) for name, index in indexes.items() if index is not None]
    if not labelled:
        return None
    (first_name, first), doubt = labelled[0], None
    for name, index in labelled[1:]:
        if len(index) != len(first) or index.equals(first):
            continue
        # Flat, so that a MultiIndex can be compared with any other index.
        own, others = index.to_flat_index(), first.to_flat_index()
        if (is_shared := own.isin(others)).all() and others.isin(own).all():
            raise ValueError(
                f"{name} must list its rows in the order of {first_name}, got the same index in "
                f"another order; pass {name}.loc[{first_name}.index] to pair them by label or "
                f"{name}.to_numpy() to pair them by position"
            )
        doubt = doubt or (
            f"{name} and {first_name} are paired by position, but their indexes differ: they share "
            f"{is_shared.sum():,} of {len(index):,} labels; pass {name}.to_numpy() if that is "
            "meant, or else align them first"
        )
    if doubt:
        warn(doubt)
    return first
