"""Delimited text, in whatever dialect it was saved."""

import csv
import itertools
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import pandas as pd

from gadsim.checks import listed
from gadsim.io.cells import Column, Sheet, Source, parsed_sheet
from gadsim.io.formats.headers import (
    HEAD_ROWS,
    Header,
    Rows,
    header_by_shape,
    header_naming,
    n_filled,
)
from gadsim.io.formats.unpacking import Text
from gadsim.io.limits import check_size
from gadsim.io.notation import decimal_mark, is_numeral, plain
from gadsim.io.request import Request

_SEPARATORS = (",", ";", "\t", "|", " ")
_HEAD_CHARACTERS, _LONGEST_LINE = 2**18, 2**23
_LEAST_HEAD_LINES = 12
_PADDED = re.compile(r"0\d+")
# Older versions of pandas round numbers correctly only when asked to, and cut a row that is too
# long in silence if it starts a chunk.
_IS_RECENT = tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)
_EXACT: dict[str, Any] = {} if _IS_RECENT else {"float_precision": "round_trip"}


class _Layout(NamedTuple):
    separator: str
    names: list[str]
    n_above: int  # rows before the data, the header included
    decimal: str
    padded: set[int]  # the columns in which some whole number starts with a zero


def read_delimited(name: str, text: Text, request: Request) -> Sheet:
    """Read the text that the user knows as `name`."""
    try:
        layout = _layout(_head(text.path), request)
        check_size(text.n_lines - layout.n_above, len(layout.names))
        return _sheet(name, text, layout)
    except (csv.Error, pd.errors.ParserError, pd.errors.ParserWarning) as error:
        if "out of memory" in str(error):
            raise MemoryError from error
        raise ValueError(f"the file must be well-formed delimited text ({error})") from error


def _opened(path: Path) -> IO[str]:
    return path.open(encoding="utf-8-sig", errors="replace")


def _head(path: Path) -> list[str]:
    """The first lines: fewer if they are long, as they are split once for each separator."""
    lines: list[str] = []
    size = 0
    with _opened(path) as text:
        while len(lines) < HEAD_ROWS and (
            size < _HEAD_CHARACTERS or len(lines) < _LEAST_HEAD_LINES
        ):
            if not (line := text.readline(_LONGEST_LINE)):
                break
            if len(line) == _LONGEST_LINE:
                raise ValueError(f"a line must have fewer than {_LONGEST_LINE:,} characters")
            # NumPy's savetxt writes the header as a comment.
            lines.append(re.sub(r"^# (?=\w)", "", line))
            size += len(line)
    if not any(line.strip() for line in lines):
        raise ValueError("the file must hold a table, got one that is empty")
    return lines


def _records(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _readings(lines: list[str]) -> dict[str, Rows]:
    """The lines as each separator would split them."""
    readings: dict[str, Rows] = {}
    for separator in (one for one in _SEPARATORS if any(one in line for line in lines)):
        try:
            readings[separator] = list(_records(lines, separator))
        except csv.Error:  # under the wrong separator, a long line is one field past csv's limit
            continue
    return readings


def _layout(lines: list[str], request: Request) -> _Layout:
    readings = _readings(lines)
    known = request.long[-1] if request.long else request.target
    found = _best({one: header_naming(rows, known) for one, rows in readings.items()}, readings)
    if not found and request.is_self_contained and not request.long:
        heads = (row for one, rows in readings.items() if one != " " for row in rows[:20])
        widest = max(heads, key=n_filled, default=lines[:1])
        raise ValueError(
            f"--target must name a column in a header with at least one expert, got {known!r}; "
            f"the file has {listed(repr(cell.strip()[:40]) for cell in widest)}. If the true "
            "values are in another file, give --truth"
        )
    if not found and plain(lines[0]).strip('"') != plain(known):
        found = _best({one: _by_shape(rows, one) for one, rows in readings.items()}, readings)
    if not found:  # a single column
        readings["\t"] = list(_records(lines, "\t"))
        found = "\t", header_by_shape(readings["\t"]) or Header([""], 0)
    separator, (names, n_above) = found
    body = [row for row in readings[separator][n_above:] if n_filled(row)]

    # R's write.table gives its row names no header. A decimal comma must not pass for that.
    is_one_wider = bool(body) and all(
        len(row) == len(names) + 1 and row[-1].strip() for row in body
    )
    is_quoted = all(line.startswith('"') for line in lines[n_above:] if line.strip())
    if (
        is_one_wider
        and (separator != "," or is_quoted)
        and len({row[0] for row in body}) == len(body)
    ):
        names = ["", *names]
    cells = itertools.chain.from_iterable(body)
    decimal = request.decimal or decimal_mark(cells, separator == ";")
    padded = {at for row in body for at, cell in enumerate(row) if _PADDED.fullmatch(cell)}
    return _Layout(separator, names, n_above, decimal, padded)


def _by_shape(rows: Rows, separator: str) -> Header | None:
    """A header, unless the separator seems to split one column of numbers or of phrases."""
    header = header_by_shape(rows)
    if header is None:
        return None
    first = next(row for row in rows if n_filled(row))
    last = next(row for row in reversed(rows) if n_filled(row))
    if separator == ",":
        is_split = len(first) == 1 and len(last) == 2 and all(map(is_numeral, header.names))
        return None if is_split and any(header.names[0]) else header
    return None if separator == " " and not any(map(is_numeral, last)) else header


def _best(
    headers: dict[str, Header | None], readings: dict[str, Rows]
) -> tuple[str, Header] | None:
    """The separator under which most rows are about as wide as the header."""

    def fit(choice: tuple[str, Header]) -> int:
        separator, (names, n_above) = choice
        rows = readings[separator][max(0, n_above - 1) :]
        least, most = n_filled(names), len(names) + 1
        return sum(least <= len(row) <= most for row in rows)

    choices = [(one, header) for one, header in headers.items() if header and len(header.names) > 1]
    return max(choices, key=fit, default=None)


def _sheet(name: str, text: Text, layout: _Layout) -> Sheet:
    path, width = text.path, len(layout.names)
    parse = partial(
        pd.read_csv,
        path,
        sep=layout.separator,
        header=None,
        names=range(width + 1),  # one more catches whatever lies beyond the header
        skiprows=layout.n_above,
        index_col=False,
        decimal=layout.decimal,
        skipinitialspace=text.has_spaces,  # which slows pandas by a tenth
        skip_blank_lines=False,  # so that rows keep their numbers
        keep_default_na=False,
        na_values=[""],
        compression=None,
        encoding_errors="replace",
        **_EXACT,
    )

    @cache
    def as_written(position: int) -> pd.Series:
        return parse(names=range(width), usecols=[position], dtype=object)[position]

    try:
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            table = parse()
    except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
        if "out of memory" not in str(error):
            _check_widths(path, layout)
        raise
    source = Source(name, layout.n_above + 1, as_written)
    cells = [column for _, column in table.items()]
    *columns, overflow = parsed_sheet(source, [*layout.names, ""], cells, layout.decimal).columns
    for one in (one for one in cells if one.dtype.kind not in "iufb"):
        _check_quotes(one, layout)
    if overflow.is_filled().any() or _may_be_padded(columns) or not _IS_RECENT:
        _check_widths(path, layout)
    for at in (at for at in layout.padded if at < width and columns[at].is_whole):
        columns[at] = replace(columns[at], is_padded=True)
    return Sheet(name, columns)


def _may_be_padded(columns: list[Column]) -> bool:
    """Whether a row ends in an empty cell, as one does that pandas found short."""
    last = next((column for column in reversed(columns) if column.name), columns[-1])
    gaps = np.flatnonzero(~last.is_filled())
    return bool(gaps.size) and any(column.is_filled()[gaps].any() for column in columns)


def _check_quotes(cells: pd.Series, layout: _Layout) -> None:
    """Refuse a cell that has swallowed rows, as happens between two stray quotation marks."""
    for row, cell in enumerate(cells.tolist(), layout.n_above + 1):
        if isinstance(cell, str) and "\n" in cell:
            fields = cell.replace("\n", layout.separator).split(layout.separator)
            if len(fields) > cell.count("\n") * len(layout.names) and any(map(is_numeral, fields)):
                raise ValueError(
                    f"a quotation mark must be closed in its own cell, got one in row {row} that "
                    f"runs on over other rows: {cell[:60]!r}"
                )


def _check_widths(path: Path, layout: _Layout) -> None:
    width, names = len(layout.names), set(map(plain, layout.names)) - {""}
    least = max((position for position, name in enumerate(layout.names, 1) if name), default=1)
    with _opened(path) as text:
        for number, row in enumerate(_records(text, layout.separator), 1):
            is_misfit = n_filled(row[width:]) if len(row) >= least else n_filled(row)
            if number > layout.n_above and is_misfit:
                is_header = len(names & set(map(plain, row))) > 1
                raise ValueError(
                    f"each row must have the header's {width} fields, got {len(row)} in row "
                    f"{number}: {layout.separator.join(row)[:60]!r}"
                    + ", which looks like a second header; keep one table in a file"
                    * is_header
                )
