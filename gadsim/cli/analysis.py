"""The command `analyze`."""

from argparse import Namespace

import pandas as pd

from gadsim.analysis.explanation import analyze
from gadsim.cli.predictions import report, start


def analyze_file(options: Namespace) -> None:
    """Run `analyze`."""
    output, data, arguments = start(options)
    result = analyze(**arguments, weights=options.weights)
    details = {
        "summary": result.summary,
        "standard_errors": result.standard_errors,
        "best_expert": result.best_expert,
        "beats_best_expert": result.beats_best_expert,
        "experts": result.experts,
    }
    report(options, data, result, details)
    if output:
        summary = pd.DataFrame({"value": result.summary, "standard_error": result.standard_errors})
        output.table("summary", summary.reset_index(names="quantity"))
        output.table("experts", result.experts.reset_index())
        output.table("instances", result.instances.reset_index())
        output.figure("analysis", result.plot())
