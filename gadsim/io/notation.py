"""How people write numbers, gaps and names."""

import re
import unicodedata
from collections.abc import Iterable

_MISSING = {"", "na", "n/a", "#n/a", "nan", "-nan", "<na>", "null", "none", "?", "-", "."}
_NUMBER = r"[+-]?(?:[0-9]+{0}?[0-9]*|{0}[0-9]+)(?:[eE][+-]?[0-9]+)?"
_NUMBERS = {".": re.compile(_NUMBER.format(r"\.")), ",": re.compile(_NUMBER.format(","))}
_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
# A number to a person, such as 1,234.5 or (3) or 12%; but not a date such as 31.12.2020.
_NUMERAL = re.compile(
    r"(?!\d\d?\.\d\d?\.\d+$|\d{4}\.\d\d\.\d\d$)[(+\-$€£\s]*[.,]?\d[\d.,'’\s]*([eE][+-]?\d+)?[\s%)$€£-]*"
)
_LONGEST_NUMBER = 400


def as_number(text: str, decimal: str = ".") -> float:
    """The plain number that the text spells, or NaN."""
    text = text.replace("−", "-")
    is_number = len(text) <= _LONGEST_NUMBER and _NUMBERS[decimal].fullmatch(text)
    return float(text.replace(",", ".") if is_number else "nan")


def is_numeral(text: str) -> bool:
    """Whether a person would read the text as a number."""
    text = text.strip().replace("−", "-")
    return len(text) <= _LONGEST_NUMBER and bool(_NUMERAL.fullmatch(text))


def is_gap(text: str) -> bool:
    """Whether the text just stands for a missing value."""
    return text.strip().lower() in _MISSING


def plain(name: str) -> str:
    """A name or label without the differences of case and spacing that people overlook."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def as_text(cell: object) -> str:
    """A typed cell as it would be shown: a whole number has no point, and a day has no hour."""
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell).removesuffix(" 00:00:00")


def decimal_mark(cells: Iterable[str], is_semicolon_file: bool) -> str:
    """The mark that most of these cells use. If it could as well group thousands, refuse."""
    texts = [cell.strip().replace("−", "-") for cell in cells if len(cell) <= _LONGEST_NUMBER]
    using = {
        mark: [text for text in texts if mark in text and pattern.fullmatch(text)]
        for mark, pattern in _NUMBERS.items()
    }
    certain = {mark: sum(not _THOUSANDS.fullmatch(text) for text in using[mark]) for mark in using}
    if any(certain.values()):
        return max(certain, key=certain.__getitem__)
    usual, unusual = ",." if is_semicolon_file else ".,"
    if using[unusual]:
        raise ValueError(
            f"the file is ambiguous: the mark in {using[unusual][0]!r} could be a decimal mark or "
            "group thousands; give --decimal point or comma, or save the numbers without grouping"
        )
    return usual if using[usual] else "."
