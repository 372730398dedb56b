"""The command `select`."""

from argparse import Namespace

from gadsim.cli.predictions import report, start
from gadsim.selection.weights import select_weights


def select_from_file(options: Namespace) -> None:
    """Run `select`."""
    output, data, arguments = start(options)
    result = select_weights(
        **arguments, max_experts=options.max_experts, n_folds=options.n_folds, seed=options.seed
    )
    details = {
        name: getattr(result, name) for name in ("weights", "comparison", "helps", "verdict")
    }
    report(options, data, result, details)
    if output:
        output.table("weights", result.weights.reset_index())
        output.table("comparison", result.comparison.reset_index())
