"""Finding the columns that together are one expert's quantiles."""

import re
from collections.abc import Sequence

import numpy as np

from gadsim.checks import listed
from gadsim.io.aligned import Member, Table, matrix, sampled_rows
from gadsim.io.cells import Column
from gadsim.io.notation import as_number, as_text

# As in 0.1, gbm_q0.1, gbm_quantile_0.1, gbm_q10 and gbm-p10.
_LEVEL = re.compile(r"(.*?)[\s_.:-]*(?:(?<![a-z])(?:quantile|q)[\s_]?)?(?<![\d.])(0\.\d+)", re.I)
_PERCENT = re.compile(r"(.*?)[\s_.:-]*(?<![a-z])[qp](\d\d?(?:\.\d+)?)", re.I)
_FEWEST_ROWS = 8


def quantile_members(columns: Sequence[Column], *, are_wanted: bool) -> list[Member]:
    """Sets of columns that are named by their levels. Unless wanted, they must rise with them."""
    sets: dict[str, dict[float, Column]] = {}
    for column in columns:
        for pattern, scale in ((_LEVEL, 1), (_PERCENT, 100)):
            if (found := pattern.fullmatch(column.name)) and float(found[2]):
                sets.setdefault(found[1], {})[round(float(found[2]) / scale, 12)] = column
                break
    members = [
        Member(name or "quantiles", {as_text(level): own[level] for level in sorted(own)})
        for name, own in sets.items()
    ]
    return [member for member in members if are_wanted or _rises(list(member.columns.values()))]


def _rises(columns: Sequence[Column]) -> bool:
    """Nearly always, which ridge_0.1 and ridge_0.5 do not. Fitted quantiles may cross at times."""
    values = matrix(columns, sampled_rows(len(columns[0].numbers), len(columns)))
    values = values[:, ~np.isnan(values).any(axis=0)]
    if len(values) < 2 or values.shape[1] < _FEWEST_ROWS:
        return False
    is_ordered = (np.diff(values, axis=0) >= 0).mean() > 0.8
    return bool(is_ordered and (values[-1] >= values[0]).mean() >= 0.98 and np.ptp(values, 0).any())


def levels_of(member: Member) -> list[float] | None:
    """A member's quantile levels, if that is what its columns are."""
    levels = [as_number(level) for level in member.columns]
    return levels if all(0 < level < 1 for level in levels) else None


def check_same_levels(table: Table) -> None:
    """Require the first expert's levels of every other."""
    first = table.members[0]
    for member in (one for one in table.members if list(one.columns) != list(first.columns)):
        raise ValueError(
            f"every expert must have the same quantile levels, got {listed(first.columns)} for "
            f"{first.name!r} and {listed(member.columns) or 'none'} for {member.name!r}; choose "
            "columns with --experts or --ignore"
        )
