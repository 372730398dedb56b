"""One wide file as a table, for the commands that do not yet call `gadsim.cli.reading.read`."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from gadsim.arrays import Array, Floats
from gadsim.io.reading import read_files
from gadsim.io.request import Request


@dataclass(frozen=True, eq=False)
class Predictions:
    """What was read. `experts` is indexed by the rows' numbers in the file."""

    target: str
    y: Array
    experts: pd.DataFrame
    sample_weight: Floats | None
    left_out: list[tuple[str, str]]  # a column's name, and why
    n_dropped: int


def read_predictions(path: str, target: str, experts: Any = None, **flags: Any) -> Predictions:
    """Read a file with a column for the target and one for each expert."""
    data = read_files(Request([path], target, experts=experts or (), **flags))
    table = pd.DataFrame(data.experts.predictions, data.experts.index, data.experts.names)
    assert data.y is not None
    return Predictions(target, data.y, table, data.sample_weight, data.left_out, data.n_dropped)
