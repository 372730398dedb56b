"""Regenerate Tables I–III. The same as `gadsim tables`; see --help."""

import sys

from gadsim.cli import main

if __name__ == "__main__":
    sys.exit(main(["tables", *sys.argv[1:]]))
