"""The command `analyze`."""

from argparse import Namespace

import pandas as pd

from gadsim.analysis.explanation import analyze
from gadsim.cli.predictions import Job


def analyze_file(options: Namespace) -> None:
    """Run `analyze`."""
    job = Job(options)
    del job.arguments["groups"]
    result = analyze(**job.arguments, weights=options.weights)
    fields = ("loss", "summary", "standard_errors", "best_expert", "beats_best_expert", "experts")
    summary = pd.DataFrame({"value": result.summary, "standard_error": result.standard_errors})
    tables = {
        "summary": summary.reset_index(names="quantity"),
        "experts": result.experts.reset_index(),
        "instances": result.instances.reset_index(),
    }
    details = {name: getattr(result, name) for name in fields}
    job.finish(result, details, tables, {"analysis": result.plot})
