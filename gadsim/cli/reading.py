"""Reading the files that a command's flags describe."""

from argparse import Namespace
from collections.abc import Sequence

import numpy as np
import pandas as pd

from gadsim.data.experts import Experts
from gadsim.io.predictions import read_predictions
from gadsim.io.reading import Reading


def read(options: Namespace, *, columns: Sequence[str] = (), truth: bool = True) -> Reading:
    """The experts, their truth unless none is wanted, and the further columns named."""
    data = read_predictions(
        options.file,
        options.target,
        experts=options.experts,
        sample_weight=getattr(options, "sample_weight", None),
        positive=options.positive,
        decimal={"point": ".", "comma": ","}.get(options.decimal),
        sheet=options.sheet,
        drop_missing=options.drop_missing,
    )
    K, none = data.experts.shape[1], pd.DataFrame(index=data.experts.index)
    experts = Experts(data.experts.to_numpy(), np.full(K, 1 / K), list(data.experts), "values")
    y = data.y if truth else None
    return Reading(
        experts, y, data.target, data.sample_weight, none, none, data.left_out, data.n_dropped, []
    )
