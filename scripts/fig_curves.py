"""Figures 1–5 for any settings. The same as `gadsim curves`; see --help."""

import sys

from gadsim.cli import main

if __name__ == "__main__":
    sys.exit(main(["curves", *sys.argv[1:]]))
