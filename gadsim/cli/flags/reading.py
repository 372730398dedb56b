"""The flags that say how to read predictions."""

import argparse

from gadsim.cli.flags.common import LOSSES, option
from gadsim.cli.values import scalar


def add_prediction_file(parser: argparse.ArgumentParser) -> None:
    """Add the file, the loss and the flags for reading."""
    losses = f"brier, cross-entropy, poisson, {LOSSES} (default: one that fits)"
    parser.add_argument(
        "file", metavar="FILE", help="delimited text, Parquet, xlsx, or - for stdin"
    )
    option(parser, "--target", "y", "the column of true values", metavar="NAME")
    option(parser, "--loss", None, losses, metavar="NAME")
    option(parser, "--epsilon", 0.5, "the loss's smoothing", type=scalar, metavar="X")
    option(
        parser, "--smoothing", 0, "of probabilities, for cross-entropy", type=scalar, metavar="X"
    )
    reading = parser.add_argument_group("reading the file")
    option(
        reading, "--experts", None, "their columns; * matches anything", nargs="+", metavar="NAME"
    )
    option(reading, "--sample-weight", None, "the column of the rows' weights", metavar="NAME")
    option(reading, "--positive", None, "the label of the positive class", metavar="LABEL")
    option(
        reading,
        "--decimal",
        None,
        "the decimal mark, if it is in doubt",
        choices=["point", "comma"],
    )
    option(reading, "--sheet", None, "the sheet of a workbook", metavar="NAME")
    reading.add_argument("--drop-missing", action="store_true", help="drop rows that lack a number")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    option(parser, "--out", None, "a folder to write the results to", metavar="DIR")
