"""The flags of `select`."""

from typing import Any

from gadsim.cli.flags.common import add_command, option
from gadsim.cli.flags.reading import add_prediction_file
from gadsim.cli.values import scalar


def add_commands(commands: Any) -> None:
    """Add these commands to the parser."""
    select = add_command(
        commands,
        "select",
        "selection:select_from_file",
        "Find the best weights for the experts in a file, and cross-validate them.",
        "predictions.csv --target y --max-experts 5",
    )
    add_prediction_file(select)
    option(select, "--max-experts", None, "the most to keep", type=scalar, metavar="N")
    option(select, "--n-folds", 5, "of the cross-validation", type=scalar, metavar="N")
    option(select, "--seed", 0, "the seed of the folds", type=scalar, metavar="N")
