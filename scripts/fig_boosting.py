"""Figure 10 for any settings. The same as `gadsim boosting`; see --help."""

import sys

from gadsim.cli import main

if __name__ == "__main__":
    sys.exit(main(["boosting", *sys.argv[1:]]))
