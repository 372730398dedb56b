"""Writing blended predictions beside their keys."""

from pathlib import Path

import pandas as pd

from gadsim.checks import listed, warn
from gadsim.io.output import atomically

# Narrower than for gadsim's own tables, since whoever scores the file must find each key as it
# was. A key such as -122.4 or @name calls nothing.
_FORMULA = r"(?s)\s*(?:=|[-+@].*[(|!])"


def write_submission(keys: pd.DataFrame, blend: pd.DataFrame, path: Path) -> None:
    """Write the keys and the blend as CSV, changing only text that a spreadsheet would run."""
    if len(shared := keys.columns.intersection(blend.columns.map(str))):
        raise ValueError(f"the keys and the blend must have different names, got {listed(shared)}")
    table = pd.concat([keys.reset_index(drop=True), blend], axis=1)
    table.columns = _inert(pd.Series(table.columns, dtype=object))
    for position, dtype in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            table.isetitem(position, _inert(table.iloc[:, position]))
    with atomically(path) as temporary:
        table.to_csv(temporary, index=False, lineterminator="\n")


def _inert(cells: pd.Series) -> pd.Series:
    texts = cells.astype(str)
    if not (is_formula := texts.str.match(_FORMULA)).any():
        return cells
    examples = listed(map(repr, texts[is_formula].unique()), 3)
    warn(f"an apostrophe is put before {examples}, which a spreadsheet would run as a formula")
    return texts.mask(is_formula, "'" + texts)
