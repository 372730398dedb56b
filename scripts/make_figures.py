"""Regenerate Figures 1–10. The same as `gadsim figures`; see --help."""

import sys

from gadsim.cli import main

if __name__ == "__main__":
    sys.exit(main(["figures", *sys.argv[1:]]))
