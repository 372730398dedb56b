"""`python -m gadsim`."""

from gadsim.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
