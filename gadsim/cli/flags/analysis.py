"""The flags of `analyze`."""

import argparse
from typing import Any

from gadsim.cli.flags.common import add_command, option
from gadsim.cli.flags.figures import add_format
from gadsim.cli.flags.reading import add_prediction_file
from gadsim.cli.values import scalar


def add_commands(commands: Any) -> None:
    """Add these commands to the parser."""
    analyze = add_command(
        commands,
        "analyze",
        "analysis:analyze_file",
        "Explain an ensemble from a file with a column for each expert.",
        "predictions.csv --target y --loss squared",
        "scores.xlsx --target label --positive spam --experts 'tree_*' --out report",
    )
    add_prediction_file(analyze)
    add_html(analyze)
    add_format(analyze)
    option(
        analyze,
        "--weights",
        None,
        "one for each expert, in the order used",
        nargs="+",
        type=scalar,
        metavar="X",
    )


def add_html(parser: argparse.ArgumentParser) -> None:
    """Add --html."""
    option(parser, "--html", None, "write the report as one self-contained page", metavar="FILE")
