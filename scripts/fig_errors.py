"""Figures 6–9 for any settings. The same as `gadsim errors`; see --help."""

import sys

from gadsim.cli import main

if __name__ == "__main__":
    sys.exit(main(["errors", *sys.argv[1:]]))
