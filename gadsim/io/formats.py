"""Telling a file's format from its content, and reading it into columns."""

import math
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gadsim.checks import optional_module
from gadsim.io.cells import Sheet, Source, parsed_sheet
from gadsim.io.delimited import read_delimited
from gadsim.io.headers import HEAD_ROWS
from gadsim.io.limits import check_bytes, check_cells, check_size
from gadsim.io.notation import decimal_mark
from gadsim.io.request import Request
from gadsim.io.unpacking import ZIP_SIGNATURE, as_utf8, unpacked
from gadsim.io.workbooks import read_workbook

_OLD_EXCEL_SIGNATURE = b"\xd0\xcf\x11\xe0"


def read_sheet(name: str, request: Request, scratch: Path) -> Sheet:
    """The columns of a file, or of standard input for "-". They need `scratch` while in use."""
    try:
        path = unpacked(name, scratch)
        with path.open("rb") as stream:
            start = stream.read(4)
        if start in (ZIP_SIGNATURE, _OLD_EXCEL_SIGNATURE):
            return read_workbook(name, path, request)
        if request.sheet is not None and request.is_self_contained:
            raise ValueError("--sheet applies only to a workbook")
        if start == b"PAR1":
            return _read_parquet(name, path, request.decimal)
        if start == b"\x93NUM":
            return _read_array(name, path)
        return read_delimited(name, *as_utf8(path, scratch), request)
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
        cause = getattr(error, "strerror", None) or error
        raise ValueError(f"cannot read {name!r}: {cause}") from error
    except ValueError as error:
        raise ValueError(f"{name!r}: {error}") from error


def _read_parquet(name: str, path: Path, decimal: str | None) -> Sheet:
    parquet = optional_module("pyarrow.parquet", "files")
    try:
        metadata = parquet.read_metadata(path)
    except ValueError as error:
        raise ValueError(f"the file must be a whole Parquet file ({error})") from error
    check_size(metadata.num_rows, metadata.num_columns)
    groups = [metadata.row_group(n) for n in range(metadata.num_row_groups)]
    chunks = [group.column(n) for group in groups for n in range(group.num_columns)]
    check_cells(sum(chunk.num_values for chunk in chunks))
    check_bytes(sum(chunk.total_uncompressed_size for chunk in chunks))

    # As a dictionary, a text that is repeated in every row is held once.
    texts = {chunk.path_in_schema for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"}
    with parquet.ParquetFile(path, read_dictionary=texts, pre_buffer=False) as stored:
        table = stored.read(use_threads=False)
    cells = [_parquet_cells(column) for column in table.columns]
    head = (cell for one in cells for cell in one[:HEAD_ROWS] if isinstance(cell, str))
    decimal = decimal or decimal_mark(head, is_semicolon_file=False)
    sheet = parsed_sheet(Source(name, 1, cells.__getitem__), table.column_names, cells, decimal)
    indexes = (table.schema.pandas_metadata or {}).get("index_columns", [])
    return Sheet(name, [replace(one, is_index=one.name in indexes) for one in sheet.columns])


def _parquet_cells(column: Any) -> Any:
    if column.type.num_fields:  # lists and records
        return np.where(column.is_null().to_numpy(), None, "a list")
    return column.to_pandas(integer_object_nulls=True, use_threads=False)


def _read_array(name: str, path: Path) -> Sheet:
    try:
        stored = np.load(path, mmap_mode="r", allow_pickle=False)
    except ValueError as error:
        raise ValueError(
            f"an npy file must be whole, and hold numbers or text; Python objects are never "
            f"unpickled, so save them with astype(float) or astype(str) ({error})"
        ) from error
    fields = stored.dtype.names
    is_table = bool(fields) and stored.ndim == 1 and not any(stored[one].ndim > 1 for one in fields)
    if not (is_table or (stored.dtype.kind in "biufUSM" and 1 <= stored.ndim <= 3 and stored.size)):
        raise ValueError(
            "an npy file must hold real numbers or text, of shape (n,), (n, K), (n, classes) or "
            f"(n, K, classes), got {stored.dtype} of shape {stored.shape}"
        )
    axes = stored.shape[1:] if math.prod(stored.shape[1:]) > 1 else ()
    check_size(len(stored), len(fields) if is_table else math.prod(axes))
    check_bytes(stored.nbytes)
    if is_table:
        names, cells = list(fields), [_array_cells(stored[field]) for field in fields]
    else:
        names = ["_".join(map(str, position)) or "0" for position in np.ndindex(axes)]
        cells = list(_array_cells(stored.reshape(len(stored), -1).T))
    return replace(parsed_sheet(Source(name, 1, cells.__getitem__), names, cells, "."), axes=axes)


def _array_cells(stored: Any) -> Any:
    """A copy in memory, with each column's cells side by side."""
    if stored.dtype.kind in "USM":
        return np.array(stored.astype(str), object)
    return np.array(
        stored, stored.dtype.newbyteorder("=") if stored.dtype.kind in "iu" else float, order="C"
    )
