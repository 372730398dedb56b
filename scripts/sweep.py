"""Run any grid of settings. The same as `gadsim sweep`; see --help."""

import sys

from gadsim.cli import main

if __name__ == "__main__":
    sys.exit(main(["sweep", *sys.argv[1:]]))
