"""Telling a file's format from its content, and reading it into columns."""

import bz2
import gzip
import lzma
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from gadsim.checks import listed, one_of, optional_module
from gadsim.io.cells import Column, Sheet, check_size, decimal_mark, header_row
from gadsim.io.delimited import read_delimited

_COMPRESSIONS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_HEAD_ROWS = 500


def read_sheet(path: str, target: str, decimal: str | None, sheet: str | None) -> Sheet:
    """The columns of a file, or of standard input for "-", under the header that has the target."""
    try:
        with _opened(path) as (stream, size):
            start = stream.read(4)
            stream.seek(0)
            if start in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
                return _read_workbook(stream, target, decimal, sheet)
            if sheet is not None:
                raise ValueError(f"--sheet applies only to a workbook, got it with {path!r}")
            if start == b"PAR1":
                return _read_parquet(stream, decimal)
            return read_delimited(stream, size, target, decimal)
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise ValueError(
            f"cannot read {path!r}: {getattr(error, 'strerror', None) or error}"
        ) from error


@contextmanager
def _opened(path: str) -> Iterator[tuple[IO[bytes], int]]:
    """A seekable stream of the uncompressed content, and the size of what is stored."""
    with ExitStack() as stack:
        stream: IO[bytes] = (
            sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))
        )
        if path == "-" or not stream.seekable():
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(stream, copy)
            stream = copy
        size = stream.seek(0, 2)
        stream.seek(0)
        start = stream.read(8)
        stream.seek(0)
        if start.startswith(b"PK\x03\x04"):
            archive = stack.enter_context(zipfile.ZipFile(stream))
            if not _WORKBOOK_PARTS & set(archive.namelist()):
                member = _only_member(archive)
                stream, size = stack.enter_context(archive.open(member)), member.file_size
        for signature, decompress in _COMPRESSIONS.items():
            if start.startswith(signature):
                stream = stack.enter_context(decompress(stream, "rb"))
        stream.seek(0)
        yield stream, size


def _only_member(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    members = [m for m in archive.infolist() if not m.is_dir() and "__MACOSX" not in m.filename]
    if len(members) != 1 or members[0].flag_bits & 1:
        names = listed(member.filename for member in members)
        raise ValueError(f"a zip archive must hold one file, with no password, got {names}")
    return members[0]


def _sheet(names: list[str], cells: pd.DataFrame, first_row: int, decimal: str | None) -> Sheet:
    texts = (cell for cell in cells[:_HEAD_ROWS].to_numpy(object).flat if isinstance(cell, str))
    decimal = decimal or decimal_mark(texts, is_semicolon_file=False)
    columns = [
        Column.parsed(name.strip(), cells.iloc[:, n], decimal) for n, name in enumerate(names)
    ]
    return Sheet(columns, first_row + np.arange(len(cells)))


def _read_parquet(stream: IO[bytes], decimal: str | None) -> Sheet:
    parquet = optional_module("pyarrow.parquet", "files")
    try:
        stored = parquet.ParquetFile(stream)
    except ValueError as error:
        raise ValueError(f"the file must be a whole Parquet file ({error})") from error
    check_size(stored.metadata.num_rows, stored.metadata.num_columns)
    indexes = (stored.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    cells = stored.read().to_pandas(ignore_metadata=True, self_destruct=True, split_blocks=True)
    sheet = _sheet(list(cells), cells, 1, decimal)
    return Sheet(sheet.columns, sheet.rows, [name for name in indexes if isinstance(name, str)])


def _read_workbook(stream: IO[bytes], target: str, decimal: str | None, name: str | None) -> Sheet:
    calamine = optional_module("python_calamine", "files")
    try:
        book = calamine.CalamineWorkbook.from_filelike(stream)
        names = book.sheet_names if name is None else [one_of("--sheet", name, book.sheet_names)]
        tables = {}
        for one in names:
            sheet = book.get_sheet_by_name(one)
            check_size(sheet.total_height, sheet.total_width)
            tables[one] = sheet.to_python(skip_empty_area=False)
    except calamine.CalamineError as error:
        raise ValueError(f"the file must be a whole workbook with no password ({error})") from error

    heads = {
        one: [list(map(_as_name, row)) for row in rows[:_HEAD_ROWS]] for one, rows in tables.items()
    }
    found = {one: at for one, head in heads.items() if (at := header_row(head, target)) is not None}
    found = {one: at for one, at in found.items() if at + 1 < len(heads[one])} or found
    if not found:
        raise ValueError(
            f"--target must name a column, got {target!r}, which no sheet's header has"
        )
    if len(found) > 1:
        raise ValueError(
            f"the file is ambiguous: give --sheet as one of {listed(map(repr, found))}"
        )
    ((one, at),) = found.items()
    cells = pd.DataFrame(tables[one][at + 1 :], columns=range(len(heads[one][at])), dtype=object)
    return _sheet(heads[one][at], cells, at + 2, decimal)


def _as_name(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
