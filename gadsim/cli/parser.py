"""Every command's flags. Nothing heavy is imported here, so that --help answers at once."""

import argparse
import re
from typing import Any, NoReturn

from gadsim import __version__
from gadsim.cli.values import Joined, counts, numbers, scalar
from gadsim.studies.catalogue import STUDIES

_LOSSES = "squared, abs-sqrt (or abs), abs-atan, logistic, exponential, hinge, or MODULE:NAME"
_RANGES = (
    "Each takes one value or several. START:STOP:COUNT is a range with both ends, and\n"
    "START:STOP:COUNT:log a logarithmic one."
)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any):
        super().__init__(
            allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter, **settings
        )
        # By itself argparse takes -1e-3 and -4:6:21 for flags.
        self._negative_number_matcher = re.compile(r"-(\.?\d|inf)")

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def build_parser() -> argparse.ArgumentParser:
    """The parser of the whole command line."""
    parser = _Parser(
        prog="gadsim",
        description="Why ensembles work: the Generalized Ambiguity Decomposition.",
        epilog=_examples(
            "curves --loss hinge --K 7", "figures", "analyze predictions.csv --target y"
        ),
    )
    parser.add_argument("--version", action="version", version=f"gadsim {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", title="commands")

    def command(name: str, handler: str, summary: str, *examples: str) -> argparse.ArgumentParser:
        epilog = _examples(*(f"{name} {example}".strip() for example in examples))
        added = commands.add_parser(name, help=summary, description=summary, epilog=epilog)
        added.set_defaults(handler=handler)
        return added

    curves = command(
        "curves",
        "simulation:draw",
        "Draw the true loss, GAD, WGT and the diversity against mu (Figures 1-5).",
        "--loss hinge --K 7",
        "--loss logistic --K 4 --weights 4 3 2 1 --y -1 --mu -6:4:51",
    )
    _add_simulation(curves, K=[3, 7], sigma2=[2])

    errors = command(
        "errors",
        "simulation:draw",
        "Draw the errors of GAD and WGT, and the error bound (Figures 6-9).",
        "--loss exponential --K 7 --tight",
    )
    errors.add_argument("--tight", action="store_true", help="draw the tight bound too")
    _add_simulation(errors, K=[3, 7], sigma2=[2])

    boosting = command(
        "boosting",
        "simulation:draw",
        "Draw the errors of GAD and of gradient boosting (Figure 10).",
        "--loss exponential --n-samples 1e5",
    )
    _add_simulation(boosting, K=[3, 7], sigma2=[0.1])

    figures = command(
        "figures",
        "simulation:figures",
        "Regenerate the paper's Figures 1-10, each with its numbers.",
        "",
        "--format pdf svg --n-samples 1e5 --out paper",
    )
    _add_sampling(figures)
    _add_output(figures, "figures")

    sweep = command(
        "sweep",
        "simulation:sweep",
        "Run any grid; write sweep.csv, its curves, and a map of where GAD beats WGT.",
        "--loss hinge --K 7 --sigma2 0.5 2 --epsilon 0.1 0.5 1",
        "--epsilon 0.01:10:7:log --sigma2 2 --n-samples 1e6 --cache .gadsim-cache",
    )
    _add_simulation(sweep, K=[7], sigma2=[0.5, 2], epsilon=[0.1, 0.5, 1], out="results")

    study = command("study", "studies:study", "Run a classic study, or list them.", "", "validity")
    study.add_argument("name", nargs="?", metavar="NAME", help=", ".join(STUDIES))
    _add_running(study)
    _add_output(study, "figures")

    tables = command(
        "tables",
        "studies:tables",
        "Regenerate the paper's Tables I-III; the data sets are downloaded on first use.",
        "",
        "--data-dir uci --n-seeds 5 --out paper",
    )
    _option(tables, "--data-dir", None, "read the original files from here", metavar="DIR")
    _option(tables, "--n-seeds", 20, "random splits", type=scalar, metavar="N")
    _add_running(tables)
    _add_output(tables, "results")

    analyze = command(
        "analyze",
        "predictions:analyze_file",
        "Explain an ensemble from a file with a column for each expert.",
        "predictions.csv --target y --loss squared",
        "scores.xlsx --target label --positive spam --experts 'tree_*' --out report",
    )
    _add_prediction_file(analyze)
    _add_format(analyze)
    _option(
        analyze,
        "--weights",
        None,
        "one for each expert, in the order used",
        nargs="+",
        type=scalar,
        metavar="X",
    )

    select = command(
        "select",
        "predictions:select_from_file",
        "Find the best weights for the experts in a file, and cross-validate them.",
        "predictions.csv --target y --max-experts 5",
    )
    _add_prediction_file(select)
    _option(select, "--max-experts", None, "the most to keep", type=scalar, metavar="N")
    _option(select, "--n-folds", 5, "of the cross-validation", type=scalar, metavar="N")
    _option(select, "--seed", 0, "the seed of the folds", type=scalar, metavar="N")
    return parser


def _examples(*lines: str) -> str:
    return "examples:" + "".join(f"\n  gadsim {line}" for line in lines)


def _option(parser: Any, flag: str, default: Any, text: str, **settings: Any) -> None:
    shown = " ".join(map(str, default)) if isinstance(default, list) else default
    text = text if default is None else f"{text} (default: {shown})"
    parser.add_argument(flag, default=default, help=text, **settings)


def _add_simulation(
    parser: argparse.ArgumentParser,
    *,
    K: list[int],
    sigma2: list[float],
    epsilon: list[float] | None = None,
    out: str = "figures",
) -> None:
    grid = parser.add_argument_group("the grid", _RANGES)
    several: dict[str, Any] = {"nargs": "+", "action": Joined, "type": numbers, "metavar": "X"}
    laws = "gaussian, laplace, uniform, student-t or student-t:DF"
    _option(grid, "--loss", ["hinge"], _LOSSES, nargs="+", metavar="NAME")
    _option(grid, "--K", K, "the number of experts", **several | {"type": counts, "metavar": "N"})
    _option(grid, "--mu", None, "the experts' mean (default: -4:6:101)", **several)
    _option(grid, "--sigma2", sigma2, "each expert's variance", **several)
    _option(grid, "--epsilon", epsilon or [0.5], "the loss's smoothing", **several)
    _option(grid, "--rho", [0], "the correlation between any two experts", **several)
    _option(grid, "--distribution", ["gaussian"], laws, nargs="+", metavar="NAME")
    _option(parser, "--y", 1, "the true value", type=scalar)
    _option(parser, "--weights", None, "one for each expert (default: equal)", **several)
    _add_sampling(parser)
    _add_output(parser, out)


def _add_sampling(parser: argparse.ArgumentParser) -> None:
    _option(parser, "--n-samples", 1000, "ensembles for each point", type=scalar, metavar="N")
    _option(parser, "--cache", None, "keep finished work here, and resume from it", metavar="DIR")
    _add_running(parser)


def _add_running(parser: argparse.ArgumentParser) -> None:
    _option(parser, "--seed", 0, "the seed of all randomness", type=scalar, metavar="N")
    _option(parser, "--n-jobs", None, "workers (default: all cores)", type=scalar, metavar="N")
    _option(parser, "--scheduler", None, "run on this Dask cluster", metavar="ADDRESS")
    parser.add_argument(
        "--progress",
        action=argparse.BooleanOptionalAction,
        help="show a bar (default: on a terminal, after a second)",
    )


def _add_prediction_file(parser: argparse.ArgumentParser) -> None:
    losses = f"brier, cross-entropy, poisson, {_LOSSES} (default: one that fits)"
    parser.add_argument(
        "file", metavar="FILE", help="delimited text, Parquet, xlsx, or - for stdin"
    )
    _option(parser, "--target", "y", "the column of true values", metavar="NAME")
    _option(parser, "--loss", None, losses, metavar="NAME")
    _option(parser, "--epsilon", 0.5, "the loss's smoothing", type=scalar, metavar="X")
    _option(
        parser, "--smoothing", 0, "of probabilities, for cross-entropy", type=scalar, metavar="X"
    )
    reading = parser.add_argument_group("reading the file")
    _option(
        reading, "--experts", None, "their columns; * matches anything", nargs="+", metavar="NAME"
    )
    _option(reading, "--sample-weight", None, "the column of the rows' weights", metavar="NAME")
    _option(reading, "--positive", None, "the label of the positive class", metavar="LABEL")
    _option(
        reading,
        "--decimal",
        None,
        "the decimal mark, if it is in doubt",
        choices=["point", "comma"],
    )
    _option(reading, "--sheet", None, "the sheet of a workbook", metavar="NAME")
    reading.add_argument("--drop-missing", action="store_true", help="drop rows that lack a number")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    _option(parser, "--out", None, "a folder to write the results to", metavar="DIR")


def _add_output(parser: argparse.ArgumentParser, folder: str) -> None:
    _option(parser, "--out", folder, "the folder to write to", metavar="DIR")
    _add_format(parser)


def _add_format(parser: argparse.ArgumentParser) -> None:
    _option(parser, "--format", ["png"], "of figures", nargs="+", choices=["png", "pdf", "svg"])
