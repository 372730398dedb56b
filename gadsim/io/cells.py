"""Columns as they were found in a file: numbers where there are numbers, and text elsewhere."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gadsim.arrays import Array, Floats, Integers
from gadsim.checks import MAX_EXPERTS

MAX_FILE_CELLS = 10**9
_MISSING = ("", "na", "n/a", "#n/a", "nan", "-nan", "<na>", "null", "none", "?", "-", ".")

_NUMBER = r"[+-]?(?:[0-9]+{0}?[0-9]*|{0}[0-9]+)(?:[eE][+-]?[0-9]+)?"
_NUMBERS = {".": _NUMBER.format(r"\."), ",": _NUMBER.format(",")}
_THOUSANDS = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"
# A number to a person, such as 1,234.5 or (3) or 12%; but not a date such as 31.12.2020.
_NUMERAL = re.compile(
    r"(?!\d\d?\.\d\d?\.\d+$|\d{4}\.\d\d\.\d\d$)[(+\-$€£\s]*[.,]?\d[\d.,'’\s]*([eE][+-]?\d+)?[\s%)$€£-]*"
)


@dataclass(frozen=True, eq=False)
class Column:
    """A name, the finite numbers (NaN elsewhere), and any other content by position."""

    name: str
    numbers: Floats
    text: pd.Series

    @classmethod
    def parsed(cls, name: str, cells: pd.Series, decimal: str) -> "Column":
        """Read cells of any type; only text is subject to the decimal mark."""
        cells = cells.reset_index(drop=True)
        if pd.api.types.is_any_real_numeric_dtype(cells):
            numbers = np.array(cells.to_numpy(float, na_value=np.nan))
            text = pd.Series(numbers[np.isinf(numbers)], np.flatnonzero(np.isinf(numbers))).astype(
                str
            )
        else:
            cells, numbers = cells.astype(object).dropna(), np.full(len(cells), np.nan)
            is_number = cells.map(type).isin([int, float])
            numbers[cells.index[is_number]] = cells[is_number].astype(float)
            text = cells.map(str).astype("string").str.strip()
            typed = text[~is_number].str.replace("−", "-")
            typed = typed[typed.str.fullmatch(_NUMBERS[decimal])]
            numbers[typed.index] = typed.str.replace(",", ".").to_numpy(object).astype(float)
            text = text[~np.isfinite(numbers[text.index]) & (text != "")]
        numbers[np.isinf(numbers)] = np.nan
        return cls(name, numbers, text.astype("string"))

    @classmethod
    def joined(cls, parts: Sequence["Column"]) -> "Column":
        """Consecutive parts of one column."""
        starts = np.cumsum([0, *(len(part.numbers) for part in parts)])
        texts = [
            part.text.set_axis(part.text.index + at)
            for part, at in zip(parts, starts, strict=False)
        ]
        return cls(
            parts[0].name, np.concatenate([part.numbers for part in parts]), pd.concat(texts)
        )

    def is_filled(self) -> Array:
        """Which cells hold anything at all."""
        filled = ~np.isnan(self.numbers)
        filled[self.text.index] = True
        return filled

    def words(self) -> pd.Series:
        """The text that does not just stand for a missing value."""
        return self.text[~self.text.str.lower().isin(_MISSING)]

    def holds_numbers(self) -> bool:
        """Whether it is at least half numbers, in whatever notation, and so no text column."""
        counts = self.words().value_counts()
        n_text = sum(n for word, n in counts.items() if not is_numeral(word))
        n_numbers = np.count_nonzero(~np.isnan(self.numbers)) + counts.sum() - n_text
        return bool(n_numbers >= max(1, n_text))


@dataclass(frozen=True, eq=False)
class Sheet:
    """The columns of a file, and the number by which a person would find each row in it."""

    columns: list[Column]
    rows: Integers
    index_names: Sequence[str] = ()  # of the columns that the format itself marks as an index


def is_numeral(text: str) -> bool:
    """Whether a person would read the text as a number."""
    return bool(_NUMERAL.fullmatch(text.strip().replace("−", "-")))


def plain(name: str) -> str:
    """A name or label without the differences of case and spacing that people overlook."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def check_size(n_rows: float, n_columns: int) -> None:
    """Refuse a table too large to hold in memory."""
    if n_columns > MAX_EXPERTS or n_rows * n_columns > MAX_FILE_CELLS:
        raise ValueError(
            f"the file must have at most {MAX_EXPERTS:,} columns and {MAX_FILE_CELLS:,} cells, "
            f"got {n_columns:,} columns and about {n_rows * n_columns:,.0f} cells"
        )


def header_row(rows: Sequence[Sequence[str]], target: str) -> int | None:
    """The position of the row that names the target and other columns; titles may lie above."""
    wanted, found, width = plain(target), None, 1
    for position, row in enumerate(rows):
        # A row of data may hold the target's name as a label, and be fuller by an unnamed index.
        is_fuller = n_filled(row) > width + (found is not None and any(map(is_numeral, row)))
        if is_fuller and wanted in map(plain, row):
            found, width = position, n_filled(row)
    if found is None:
        return None
    # Rows of numbers above it would be lost, so that is no header.
    is_data = (sum(map(is_numeral, row)) >= max(2, width - 1) for row in rows[:found])
    return None if any(is_data) else found


def n_filled(row: Sequence[str]) -> int:
    """The number of cells that are not blank."""
    return sum(bool(cell.strip()) for cell in row)


def decimal_mark(cells: Iterable[str], is_semicolon_file: bool) -> str:
    """The mark that most of these cells use. If it could as well group thousands, refuse."""
    texts = [cell.strip().replace("−", "-") for cell in cells]
    using = {
        mark: [text for text in texts if mark in text and re.fullmatch(pattern, text)]
        for mark, pattern in _NUMBERS.items()
    }
    certain = {
        mark: sum(not re.fullmatch(_THOUSANDS, text) for text in using[mark]) for mark in using
    }
    if any(certain.values()):
        return max(certain, key=certain.__getitem__)
    usual, unusual = ",." if is_semicolon_file else ".,"
    if using[unusual]:
        raise ValueError(
            f"the file is ambiguous: the mark in {using[unusual][0]!r} could be a decimal mark or "
            "group thousands; give --decimal point or comma, or save the numbers without grouping"
        )
    return usual if using[usual] else "."
