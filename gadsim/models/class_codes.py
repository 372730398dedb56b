"""Bringing classifiers that know the classes by different labels to one list of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gadsim.arrays import Array
from gadsim.checks import listed, warn
from gadsim.data.validation import rectangular


def in_one_code(own: Sequence[Array], y: Any = None) -> list[Array]:
    """Each model's labels, with positions replaced by the labels that they stand for.

    A forest's trees and XGBoost know the classes only by their sorted positions. But a model may
    also have seen only some classes, which is so if another knows them all, or if y holds them all.
    """
    own = [_plain_positions(labels) for labels in own]
    sets = {frozenset(labels.tolist()): labels for labels in own}
    union = frozenset().union(*sets)
    if union in sets or (y is not None and union <= set(pd.unique(rectangular("y", y).ravel()))):
        return own
    found = " and ".join(f"({listed(labels, 5)})" for labels in list(sets.values())[:3])
    positions = frozenset(range(len(own[0])))
    named = [labels for members, labels in sets.items() if members != positions]
    if len(named) == 1 and len(named[0]) == len(positions) and positions in sets:
        classes = np.sort(named[0])
        if classes.dtype.kind in "biuf":
            warn(
                f"the models know the classes as {found}; the numbers from 0 are taken to be "
                "positions among the others"
            )
        return [classes[one.astype(int)] if set(one) == positions else one for one in own]
    if len({isinstance(label, str) for label in union}) > 1:
        raise ValueError(f"model must hold models that name the classes alike, got {found}")
    warn(f"no model knows all the classes, so they are matched by label: {found}")
    return own


def _plain_positions(labels: Array) -> Array:
    """A forest's trees hold their positions as floats."""
    positions = np.arange(len(labels))
    return positions if labels.dtype.kind == "f" and np.array_equal(labels, positions) else labels
