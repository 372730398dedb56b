"""The flags of `analyze`."""

import argparse
from typing import Any

from gadsim.cli.flags.common import add_command, option
from gadsim.cli.flags.drawing import add_format
from gadsim.cli.flags.reading import add_prediction_file
from gadsim.cli.values import scalar


def add_commands(commands: Any) -> None:
    """Add these commands to the parser."""
    analyze = add_command(
        commands,
        "analyze",
        "analysis:analyze_file",
        "Explain an ensemble from its experts' predictions.",
        "predictions.csv --target y --loss squared",
        "oof_*.csv --truth train.csv --shapley --html report.html",
        "scores.xlsx --target label --positive spam --experts 'tree_*' --out report",
    )
    add_prediction_file(analyze)
    option(
        analyze,
        "--weights",
        None,
        "a number for each expert, in the order used; or the weights.csv of select",
        nargs="+",
        type=_number_or_path,
        metavar="X",
    )
    option(analyze, "--by", None, "break the summary down by this column", metavar="COLUMN")
    analyze.add_argument("--shapley", action="store_true", help="add each expert's Shapley value")
    add_html(analyze)
    add_format(analyze)


def add_html(parser: argparse.ArgumentParser) -> None:
    """Add --html."""
    option(parser, "--html", None, "write the report as one self-contained page", metavar="FILE")


def _number_or_path(text: str) -> float | str:
    try:
        return scalar(text)
    except argparse.ArgumentTypeError:
        return text
