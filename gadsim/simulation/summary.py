"""What is reported of a cell: one statistic of each of some quantities."""

import contextlib
from dataclasses import dataclass
from typing import Any

from gadsim.checks import number, one_of, several
from gadsim.kernel.block import TERMS
from gadsim.simulation.quantities import QUANTITIES

_NAMED = {"median": 0.5, "mean": None}
_RULE = "statistic must be 'median', 'mean' or a quantile between 0 and 1, such as 0.9"


@dataclass(frozen=True)
class Summary:
    """The quantile at `level` of each quantity, or its mean if `level` is None."""

    name: str  # of the table's value column
    level: float | None
    quantities: tuple[str, ...]

    @classmethod
    def checked(cls, statistic: Any, quantities: Any) -> "Summary":
        """Read the arguments of `simulate`."""
        names = TERMS if quantities is None else several("quantities", quantities, most=1000)
        chosen = tuple(dict.fromkeys(one_of("quantities", name, QUANTITIES) for name in names))
        if isinstance(statistic, str) and statistic in _NAMED:
            return cls(statistic, _NAMED[statistic], chosen)
        level = _level(statistic)
        return cls(f"q{level!r}", level, chosen)


def _level(statistic: Any) -> float:
    """A quantile's level, from a number or from its column's name."""
    if isinstance(statistic, str):
        with contextlib.suppress(ValueError):
            return _level(float(statistic.removeprefix("q")))
        raise ValueError(f"{_RULE}, got {statistic!r}")
    try:
        level = number("statistic", statistic)
    except TypeError as error:
        raise TypeError(f"{_RULE}, got {statistic!r}") from error
    if not 0 < level < 1:
        raise ValueError(f"{_RULE}, got {statistic}")
    return level
