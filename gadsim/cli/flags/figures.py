"""The flags that say where figures go and how they look."""

import argparse

from gadsim.cli.flags.common import option


def add_output(parser: argparse.ArgumentParser, folder: str) -> None:
    """Add --out, with this default, and the figures' flags."""
    option(parser, "--out", folder, "the folder to write to", metavar="DIR")
    add_format(parser)


def add_format(parser: argparse.ArgumentParser) -> None:
    """Add the figures' flags."""
    option(parser, "--format", ["png"], "of figures", nargs="+", choices=["png", "pdf", "svg"])
