"""Reading numbers and ranges from the command line."""

import argparse
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

_MOST_STEPS = 1_000_000


def scalar(text: str) -> float:
    """A number; a whole one is read exactly, however long."""
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    raise argparse.ArgumentTypeError(f"must be a number, got {text!r}")


def numbers(text: str) -> list[float]:
    """A number, or the COUNT values of START:STOP:COUNT or START:STOP:COUNT:log."""
    if ":" not in text:
        return [scalar(text)]
    is_log = text.endswith(":log")
    parts = text.removesuffix(":log").split(":")
    if len(parts) != 3:
        raise argparse.ArgumentTypeError(f"a range must be START:STOP:COUNT[:log], got {text!r}")
    start, stop, count = map(scalar, parts)
    if not (2 <= count <= _MOST_STEPS and count == int(count)):
        raise argparse.ArgumentTypeError(
            f"COUNT in a range must be a whole number from 2 to {_MOST_STEPS:,}, got {text!r}"
        )
    if is_log and not (start > 0 and stop > 0):
        raise argparse.ArgumentTypeError(f"a log range must have positive ends, got {text!r}")
    if not (abs(start) < 1e300 and abs(stop) < 1e300):
        raise argparse.ArgumentTypeError(f"a range must have finite ends, got {text!r}")
    # Decimal arithmetic and rounding make 0.1 in a range the same cell as 0.1 typed alone.
    low, high, steps = Decimal(str(start)), Decimal(str(stop)), int(count) - 1
    inner = (
        start * (stop / start) ** (n / steps) if is_log else low + (high - low) * n / steps
        for n in range(1, steps)
    )
    return [start, *(float(f"{value:.14g}") for value in inner), stop]


def counts(text: str) -> list[float]:
    """Like `numbers`, with the values inside a range rounded to whole numbers."""
    values = numbers(text)
    values[1:-1] = map(round, values[1:-1])
    return values


class Joined(argparse.Action):
    """Stores the values of several numbers and ranges as one list."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option: Any = None) -> None:
        """Flatten the lists that `numbers` returned."""
        groups: Sequence[list[float]] = values
        setattr(namespace, self.dest, [value for group in groups for value in group])
