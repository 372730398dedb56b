"""Delimited text, in whatever encoding and dialect it was saved."""

import codecs
import csv
import io
import itertools
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

import numpy as np
import pandas as pd

from gadsim.checks import listed
from gadsim.io.cells import (
    Column,
    Sheet,
    check_size,
    decimal_mark,
    header_row,
    is_numeral,
    n_filled,
)

_SEPARATORS = (",", ";", "\t", "|", " ")
_HEAD_LINES, _HEAD_CHARACTERS = 500, 2**22
_CELLS_PER_CHUNK = 2**21
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
# Older versions of pandas round numbers correctly only when asked to, and cut a row that is too
# long in silence if it starts a chunk.
_IS_RECENT = tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)
_EXACT: dict[str, Any] = {} if _IS_RECENT else {"float_precision": "round_trip"}


class _Layout(NamedTuple):
    separator: str
    n_above: int  # rows before the data, the header included
    names: list[str]
    decimal: str


def read_delimited(stream: IO[bytes], size: int, target: str, decimal: str | None) -> Sheet:
    """Read a seekable stream that holds `size` bytes or, if it is compressed, more."""
    try:
        try:
            return _read(stream, _encoding(stream), size, target, decimal)
        except UnicodeDecodeError:
            return _read(stream, "cp1252", size, target, decimal)
    except (UnicodeError, csv.Error) as error:
        raise ValueError(
            f"the file must be delimited text, Parquet or a workbook ({error})"
        ) from error


def _encoding(stream: IO[bytes]) -> str:
    start = stream.read(1024)
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if start.startswith(mark):
            return encoding
    if start.count(0) > len(start) / 4:
        return "utf-16-le" if start[1::2].count(0) > start[::2].count(0) else "utf-16-be"
    return "utf-8"


class _Text(io.TextIOWrapper):
    """Refuses NUL, at which pandas would silently cut a number short."""

    def read(self, size: int | None = -1, /) -> str:
        text = super().read(size)
        if "\0" in text:
            raise csv.Error("it holds a NUL character, as binary or damaged files do")
        return text


@contextmanager
def _from_start(stream: IO[bytes], encoding: str) -> Iterator[IO[str]]:
    stream.seek(0)
    text = _Text(stream, encoding)
    try:
        yield text
    finally:
        text.detach()


def _records(lines: Any, separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _read(stream: IO[bytes], encoding: str, size: int, target: str, decimal: str | None) -> Sheet:
    with _from_start(stream, encoding) as text:
        head = text.read(_HEAD_CHARACTERS)
    lines = [line + "\n" for line in head.split("\n", _HEAD_LINES)]
    lines = lines[:-1] if len(lines) > _HEAD_LINES or len(head) == _HEAD_CHARACTERS else lines
    layout = _layout(lines, target, decimal)
    line_size = len("".join(lines).encode(encoding)) / len(lines)
    check_size(size / line_size, len(layout.names))

    try:
        with _from_start(stream, encoding) as text:
            *columns, overflow = _columns(text, layout)
        # pandas pads a short row in silence, so look for one wherever its last cell is empty.
        is_suspect = overflow.is_filled().any() or not columns[-1].is_filled().all()
        failure = None
    except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
        is_suspect, failure = True, error
    if is_suspect or not _IS_RECENT:
        with _from_start(stream, encoding) as text:
            _check_widths(text, layout)
    if failure:
        raise ValueError(f"the file must be well-formed delimited text ({failure})") from failure
    return Sheet(columns, layout.n_above + 1 + np.arange(len(overflow.numbers)))


def _layout(lines: list[str], target: str, decimal: str | None) -> _Layout:
    if not any(line.strip() for line in lines):
        raise ValueError("the file must hold a table, got one that is empty or is one endless line")
    # NumPy's savetxt writes the header as a comment.
    lines = [re.sub(r"^# (?=\w)", "", line) for line in lines]
    readings = {separator: list(_records(lines, separator)) for separator in _SEPARATORS}
    headers = {separator: header_row(rows, target) for separator, rows in readings.items()}

    def fit(separator: str, header: int) -> int:
        """How many rows are about as wide as this header."""
        rows = readings[separator]
        width = n_filled(rows[header])
        return sum(width <= len(row) <= len(rows[header]) + 1 for row in rows[header:]) * (
            width > 1
        )

    fits = {separator: fit(separator, row) for separator, row in headers.items() if row is not None}
    if not fits:
        widest = max((row for s in _SEPARATORS[:-1] for row in readings[s][:20]), key=n_filled)
        raise ValueError(
            f"--target must name a column in a header with at least one expert, got {target!r}; "
            f"the file has {listed(repr(cell.strip()[:40]) for cell in widest)}"
        )
    separator = max(fits, key=fits.__getitem__)
    n_above = (headers[separator] or 0) + 1
    names = [name.strip() for name in readings[separator][n_above - 1]]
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
    return _Layout(separator, n_above, names, decimal or decimal_mark(cells, separator == ";"))


def _columns(text: IO[str], layout: _Layout) -> list[Column]:
    """The named columns, and one more that catches whatever lies beyond them."""
    for _ in itertools.islice(_records(text, layout.separator), layout.n_above):
        pass
    names = [*layout.names, ""]
    parts = [[Column.parsed(name, pd.Series(dtype=float), ".")] for name in names]
    n_rows = 0
    with (
        warnings.catch_warnings(action="error", category=pd.errors.ParserWarning),
        pd.read_csv(
            text,
            sep=layout.separator,
            names=range(len(names)),
            index_col=False,
            decimal=layout.decimal,
            skipinitialspace=True,
            skip_blank_lines=False,  # so that rows keep their numbers
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
            chunksize=max(1000, _CELLS_PER_CHUNK // len(names)),
            **_EXACT,
        ) as chunks,
    ):
        for chunk in chunks:
            n_rows += len(chunk)
            check_size(n_rows, len(layout.names))
            for position, name in enumerate(names):
                _check_quotes(chunk[position], layout)
                parts[position].append(Column.parsed(name, chunk[position], layout.decimal))
    return [Column.joined(parts.pop(0)) for _ in names]


def _check_quotes(cells: pd.Series, layout: _Layout) -> None:
    """Refuse a cell that has swallowed rows, as happens between two stray quotation marks."""
    if pd.api.types.is_numeric_dtype(cells):
        return
    for position, cell in cells[cells.astype(str).str.contains("\n", regex=False)].items():
        fields = cell.replace("\n", layout.separator).split(layout.separator)
        if len(fields) > cell.count("\n") * len(layout.names) and any(map(is_numeral, fields)):
            raise ValueError(
                f"a quotation mark must be closed in its own cell, got one in row "
                f"{layout.n_above + 1 + position} that runs on over other rows: {cell[:60]!r}"
            )


def _check_widths(text: IO[str], layout: _Layout) -> None:
    width = len(layout.names)
    least = max(position for position, name in enumerate(layout.names, 1) if name)
    for number, row in enumerate(_records(text, layout.separator), 1):
        is_misfit = n_filled(row[width:]) if len(row) >= least else n_filled(row)
        if number > layout.n_above and is_misfit:
            raise ValueError(
                f"each row must have the header's {width} fields, got {len(row)} in row {number}: "
                f"{layout.separator.join(row)[:60]!r}"
            )
