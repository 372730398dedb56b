"""Splitting a simulation's table by setting, and naming the settings."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from gadsim.checks import listed
from gadsim.plots.style import literal

SETTINGS = ["loss", "K", "sigma2", "epsilon", "rho", "distribution", "y", "weights"]
_RUN = ["n_samples", "seed"]
MAX_PANELS = 36

_SYMBOLS = {"K": "K", "sigma2": r"\sigma^2", "epsilon": r"\varepsilon", "rho": r"\rho", "y": "Y"}
_LOSS_TITLES = {
    "squared": "Squared error",
    "abs-atan": "Smooth absolute error (atan)",
    "abs-sqrt": "Smooth absolute error (sqrt)",
    "logistic": "Logistic loss",
    "exponential": "Exponential loss",
    "hinge": "Smooth hinge loss",
}


def checked_table(table: Any, quantities: Sequence[str]) -> pd.DataFrame:
    """The rows of these quantities, from a table that `simulate` returned."""
    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"table must be a DataFrame from simulate, got {type(table).__name__}")
    needed = [*SETTINGS, *_RUN, "mu", "quantity", "median", "ci_low", "ci_high"]
    if missing := [column for column in needed if column not in table]:
        raise ValueError(f"table must have simulate's columns, got one without {listed(missing)}")
    if missing := sorted(set(quantities) - set(table["quantity"].unique())):
        raise ValueError(f"table must have rows for {listed(missing)}, got none")
    rows = table[table["quantity"].isin(quantities)]
    return rows.drop_duplicates([*SETTINGS, *_RUN, "mu", "quantity"])


def varying(table: pd.DataFrame) -> list[str]:
    """The settings that take more than one value."""
    return [name for name in SETTINGS + _RUN if table[name].nunique(dropna=False) > 1]


def facets(table: pd.DataFrame, by: Sequence[str] = (*SETTINGS, *_RUN)) -> list[pd.DataFrame]:
    """The table's parts, in the order in which they appear."""
    numbers = table.groupby(list(by), dropna=False, sort=False).ngroup().to_numpy()
    return [part for _, part in table.groupby(numbers, sort=False)]


def panels(table: pd.DataFrame, by: Sequence[str] = (*SETTINGS, *_RUN)) -> list[pd.DataFrame]:
    """The facets, if a figure can hold them."""
    parts = facets(table, by)
    if len(parts) > MAX_PANELS:
        raise ValueError(
            f"table must hold at most {MAX_PANELS} panels' worth of settings, got {len(parts)}; "
            "select some of its rows"
        )
    return parts


def grid_shape(table: pd.DataFrame, n_panels: int) -> tuple[int, int]:
    """Rows and columns for the panels; a row runs along the last setting that varies, if it can."""
    along = [table[name].nunique() for name in varying(table)][-1:]
    fits = n_panels > 3 and along and 2 <= along[0] <= 6 and n_panels <= 6 * along[0]
    columns = along[0] if fits else min(n_panels, max(3, math.ceil(math.sqrt(n_panels))))
    return math.ceil(n_panels / columns), columns


def describe(table: pd.DataFrame, names: Sequence[str]) -> str:
    """The first row's values of these settings, in words and symbols."""
    row = table.iloc[0]
    return ", ".join(_describe(name, row[name]) for name in names if not pd.isna(row[name]))


def _describe(name: str, value: Any) -> str:
    if name in _SYMBOLS:
        return f"${_SYMBOLS[name]}$ = {value:.4g}".replace("= -", "= −")
    match name:
        case "loss":
            return _LOSS_TITLES.get(value) or literal(value)
        case "distribution":
            return f"{literal(value).capitalize()} experts"
        case "weights":
            return f"$w$ = ({listed((f'{float(w):.2g}' for w in str(value).split()), most=5)})"
        case "n_samples":
            return f"{value:,} samples"
    return f"{name} {value}"


def heading(table: pd.DataFrame) -> str:
    """What all panels share, leaving out what goes without saying."""
    plain = {"rho": 0, "distribution": "gaussian", "y": 1}
    shared = [
        name
        for name in SETTINGS
        if name not in varying(table) and table[name].iloc[0] != plain.get(name)
    ]
    # Two lines if need be, so that the title fits over a single panel.
    shared = [name for name in shared if table[name].notna().all()]
    lines = (shared[:1], shared[1:]) if len(shared) > 4 else (shared,)
    return "\n".join(describe(table, names) for names in lines)
