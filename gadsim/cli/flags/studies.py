"""The flags of `study` and `tables`."""

from typing import Any

from gadsim.cli.flags.common import add_command, add_running, option
from gadsim.cli.flags.drawing import add_output
from gadsim.cli.values import scalar
from gadsim.studies.catalogue import STUDIES


def add_commands(commands: Any) -> None:
    """Add these commands to the parser."""
    study = add_command(
        commands, "study", "studies:study", "Run a classic study, or list them.", "", "validity"
    )
    study.add_argument("name", nargs="?", metavar="NAME", help=", ".join(STUDIES))
    add_running(study)
    add_output(study, "figures")

    tables = add_command(
        commands,
        "tables",
        "studies:tables",
        "Regenerate the paper's Tables I-III; the data sets are downloaded on first use.",
        "",
        "--data-dir uci --n-seeds 5 --out paper",
    )
    option(tables, "--data-dir", None, "read the original files from here", metavar="DIR")
    option(tables, "--n-seeds", 20, "random splits", type=scalar, metavar="N")
    add_running(tables)
    add_output(tables, "results")
