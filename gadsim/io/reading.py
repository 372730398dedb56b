"""From files to experts and their truth, with nothing misread in silence."""

from dataclasses import dataclass

import pandas as pd

from gadsim.arrays import Array, Floats
from gadsim.data.experts import Experts


@dataclass(frozen=True, eq=False)
class Reading:
    """What was read. Every array and table has a row for each instance, in one order."""

    experts: Experts
    y: Array | None
    target: str  # without a truth, the name that suits a column of blended predictions
    sample_weight: Floats | None
    columns: pd.DataFrame  # the further columns that were asked for
    keys: pd.DataFrame  # without a truth, the columns that identify an instance, as text
    left_out: list[tuple[str, str]]  # a column's name, and why
    n_dropped: int
    doubts: list[str]
