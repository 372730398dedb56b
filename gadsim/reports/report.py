"""Showing a result in a terminal or a notebook."""

import html
import math
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Sequence

import pandas as pd


class Displayed(ABC):
    """A result that is shown as a run of paragraphs and tables."""

    @abstractmethod
    def _parts(self) -> Sequence[str | pd.DataFrame]: ...

    def __repr__(self) -> str:
        return "\n\n".join(
            textwrap.fill(printable(part), 96)
            if isinstance(part, str)
            else _as_text(part).to_string()
            for part in self._parts()
        )

    def _repr_html_(self) -> str:
        body = "".join(
            f"<p>{html.escape(part)}</p>"
            if isinstance(part, str)
            else _as_text(part).to_html(border=0)
            for part in self._parts()
        )
        # These classes keep MathJax from reading a name such as $x_1$.
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def printable(text: object) -> str:
    """Text without control characters, which a terminal would obey."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def short(value: object) -> str:
    """A number to four digits, and nothing for NaN."""
    if not isinstance(value, float):
        return str(value)
    if 1e4 <= abs(value) < 1e9:
        return f"{value:.0f}"
    return "" if math.isnan(value) else f"{value:.4g}"


def _as_text(table: pd.DataFrame) -> pd.DataFrame:
    return table.map(short).rename(index=printable).rename_axis(None)
