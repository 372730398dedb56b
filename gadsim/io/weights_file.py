"""Reading the weights.csv that `gadsim select` writes, also once a spreadsheet has saved it."""

import math
import tempfile
from collections.abc import Hashable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from gadsim.arrays import Floats
from gadsim.checks import listed
from gadsim.data.validation import expert_index
from gadsim.io.formats.sheets import read_sheet
from gadsim.io.notation import as_number, plain
from gadsim.io.request import Request
from gadsim.selection.applying import by_name

_NAMES, _WEIGHTS = "expert", "weight"


def read_weights(path: str, names: Sequence[Hashable]) -> Floats:
    """Convex weights for these experts, in their order. One of weight 0 need not be among them."""
    listing = _read_listing(path)
    weights = listing.set_axis(expert_index(_as_known(listing.index.tolist(), names)))
    try:
        return by_name(weights, expert_index(names))
    except ValueError as error:
        remedy = "; --experts and --ignore say which columns are experts"
        raise ValueError(f"{path!r}: {error}{remedy * listing.index.is_unique}") from error


def _read_listing(path: str) -> pd.Series:
    """The weights under their names as written."""
    with tempfile.TemporaryDirectory() as scratch:
        sheet = read_sheet(path, Request([path], _WEIGHTS, needs_truth=False), Path(scratch))
        titles = [column.key for column in sheet.columns]
        if titles.count(_NAMES) != 1 or titles.count(_WEIGHTS) != 1:
            raise ValueError(
                f"{path!r} must have the columns {_NAMES} and {_WEIGHTS}, as the weights.csv of "
                f"`gadsim select --out` does, got {listed(one.title for one in sheet.columns)}"
            )
        experts, weights = (sheet.columns[titles.index(title)] for title in (_NAMES, _WEIGHTS))
        rows = np.flatnonzero(experts.is_filled() | weights.is_filled())
        if len(faulty := rows[~(weights.numbers[rows] >= 0)]):
            raise ValueError(
                f"a weight must be a number of at least 0, got {weights.shown(faulty[0])} in "
                f"{weights.place(faulty[0])}"
            )
        if len(nameless := rows[~experts.is_filled()[rows]]):
            raise ValueError(f"a weight must have a name, got none in {experts.place(nameless[0])}")
        if not weights.numbers[rows].any():
            raise ValueError(f"{path!r} must give some expert a weight above 0, got none")
        return pd.Series(weights.numbers[rows], experts.spelled[rows])


def _as_known(written: list[str], names: Sequence[Hashable]) -> list[Hashable]:
    """Each written name as the expert that it stands for, where there is no doubt."""
    exact, spoken_for = {str(name): name for name in names}, set(written)
    alike: dict[object, list[Hashable]] = {}
    for text, name in exact.items():
        if text not in spoken_for:
            alike.setdefault(_essence(text), []).append(name)

    def known(text: str) -> Hashable:
        candidates = alike.get(_essence(text), [])
        return exact.get(text, candidates[0] if len(candidates) == 1 else text.removeprefix("'"))

    return [known(text) for text in written]


def _essence(name: str) -> object:
    """What a spreadsheet leaves of a name: it turns 01 into 1, and may drop gadsim's apostrophe."""
    text = name.removeprefix("'").strip()
    number = as_number(text.replace(",", "."))
    return plain(text) if math.isnan(number) else number
