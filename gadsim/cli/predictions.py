"""What the commands that read predictions share."""

import json
import math
import sys
from argparse import Namespace
from typing import Any

import pandas as pd

from gadsim.checks import checked_epsilon, listed
from gadsim.cli.shared import Output, find_loss
from gadsim.io.predictions import Predictions, read_predictions
from gadsim.losses.catalogue import kinds_taken
from gadsim.reports.report import printable

_MOST_NAMED = 60


def start(options: Namespace) -> tuple[Output | None, Predictions, dict[str, Any]]:
    """Check what can be checked, read the file, and give the arguments that both commands share."""
    output = None if options.out is None else Output(options, sys.stderr if options.json else None)
    loss = options.loss and find_loss(options.loss)
    if loss:
        kinds_taken(loss)
    checked_epsilon(options.epsilon)
    data = read_predictions(
        options.file,
        options.target,
        experts=options.experts,
        sample_weight=options.sample_weight,
        positive=options.positive,
        decimal={"point": ".", "comma": ","}.get(options.decimal),
        sheet=options.sheet,
        drop_missing=options.drop_missing,
    )
    return (
        output,
        data,
        {
            "y": data.y,
            "predictions": data.experts,
            "loss": loss,
            "epsilon": options.epsilon,
            "sample_weight": data.sample_weight,
            "smoothing": options.smoothing,
        },
    )


def report(options: Namespace, data: Predictions, result: Any, details: dict[str, Any]) -> None:
    """Print what was read and the result, as text or as JSON."""
    if options.json:
        read = {
            "loss": result.loss,
            "target": data.target,
            "used": list(data.experts),
            "left_out": dict(data.left_out),
            "n_instances": len(data.y),
            "n_dropped": data.n_dropped,
        }
        print(json.dumps(_plain_data(read | details), indent=2, allow_nan=False))
        return
    lines = [f"Target: {data.target}", f"Experts: {listed(data.experts, _MOST_NAMED)}"]
    if data.left_out:
        reasons = (f"{name} ({reason})" for name, reason in data.left_out)
        lines.append(f"Left out: {listed(reasons, _MOST_NAMED)}")
    if options.drop_missing:
        lines.append(f"Dropped {data.n_dropped:,} of {data.n_dropped + len(data.y):,} rows")
    text = "\n".join([*map(printable, lines), "", repr(result)])
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding))


def _plain_data(value: Any) -> Any:
    """JSON has no NaN or infinity, so they become null and "inf"."""
    if isinstance(value, pd.DataFrame):
        value = value.to_dict("index")
    if isinstance(value, dict | pd.Series):
        return {key: _plain_data(item) for key, item in value.items()}
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value
