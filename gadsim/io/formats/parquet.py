"""Parquet files, which may be tiny and yet hold more text than fits in memory."""

import hashlib
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gadsim.checks import optional_module
from gadsim.io import limits
from gadsim.io.cells import UNREAD, Sheet, Source, parsed_sheet
from gadsim.io.formats.headers import HEAD_ROWS
from gadsim.io.notation import decimal_mark

_LONGEST_TEXT = 1000


def read_parquet(name: str, path: Path, decimal: str | None) -> Sheet:
    """The file's columns. Lists, and text past the limit, are left unread: they are no experts."""
    parquet = optional_module("pyarrow.parquet", "files")
    try:
        stored = parquet.ParquetFile(path, pre_buffer=False)
    except ValueError as error:
        raise ValueError(f"the file must be a whole Parquet file ({error})") from error
    with stored:
        schema, n_rows = stored.schema_arrow, stored.metadata.num_rows
        limits.check_size(n_rows, len(schema))
        for title, count in Counter(schema.names).items():
            if count > 1:
                raise ValueError(f"the file is ambiguous: {count} columns are called {title!r}")
        texts = _text_chunks(stored)
        others = [one.name for one in schema if not (one.name in texts or one.type.num_fields)]
        found = dict(zip(others, stored.read(others, use_threads=False).columns, strict=True))
    cells = {
        title: column.to_pandas(integer_object_nulls=True, use_threads=False)
        for title, column in found.items()
    }
    allowance = limits.MAX_PARQUET_TEXT // max(1, len(texts))
    for title, chunks in texts.items():
        if (text := _text(path, title, chunks, allowance)) is not None:
            cells[title] = text
    unread = pd.Categorical.from_codes(np.zeros(n_rows, np.int8), [UNREAD])
    columns = [cells.get(title, unread) for title in schema.names]
    head = (cell for title in texts for cell in cells.get(title, ())[:HEAD_ROWS])
    decimal = decimal or decimal_mark(
        (cell for cell in head if isinstance(cell, str)), is_semicolon_file=False
    )
    sheet = parsed_sheet(Source(name, 1, columns.__getitem__), schema.names, columns, decimal)
    indexes = (schema.pandas_metadata or {}).get("index_columns", [])
    return Sheet(name, [replace(one, is_index=one.name in indexes) for one in sheet.columns])


def _text_chunks(stored: Any) -> dict[str, list[Any]]:
    """The metadata of each column of text, for each group of rows."""
    groups = [stored.metadata.row_group(n) for n in range(stored.metadata.num_row_groups)]
    flat = {field.name for field in stored.schema_arrow if not field.type.num_fields}
    return {
        column.path: [group.column(position) for group in groups]
        for position, column in enumerate(map(stored.schema.column, range(len(stored.schema))))
        if column.path in flat and (column.physical_type == "BYTE_ARRAY" or column.length > 32)
    }


def _text(path: Path, title: str, chunks: list[Any], allowance: int) -> pd.Series | None:
    """A column of text, or None if it would take more bytes than are allowed."""
    parquet = optional_module("pyarrow.parquet", "files")
    sizes = [chunk.total_uncompressed_size for chunk in chunks]
    if sum(sizes) > allowance:
        return None
    cells: list[Any] = []
    is_delta = any("DELTA" in encoding for chunk in chunks for encoding in chunk.encodings)
    if not is_delta and all(chunk.physical_type == "BYTE_ARRAY" for chunk in chunks):
        # As a dictionary, a text that is repeated in every row is held once.
        with parquet.ParquetFile(path, read_dictionary=[title], pre_buffer=False) as stored:
            parts = stored.read([title], use_threads=False).column(0).chunks
        for part in parts:
            distinct = np.array([*map(_short, part.dictionary.to_pylist()), None], object)
            cells += distinct[part.indices.fill_null(len(distinct) - 1).to_numpy()].tolist()
        return pd.Series(cells, dtype=object)
    # No cell is longer than its chunk, so a batch of this many rows is within the allowance.
    n_rows = allowance // max(sizes, default=1)
    with parquet.ParquetFile(path, pre_buffer=False) as stored:
        for batch in stored.iter_batches(n_rows, columns=[title], use_threads=False):
            if (allowance := allowance - batch.nbytes) < 0:
                return None
            cells += map(_short, batch.column(0).to_pylist())
    return pd.Series(cells, dtype=object)


def _short(cell: Any) -> Any:
    """A long text cut to a length that is quick to compare, but still unlike any other."""
    if isinstance(cell, str | bytes) and len(cell) > _LONGEST_TEXT:
        digest = hashlib.sha256(cell.encode() if isinstance(cell, str) else cell).hexdigest()
        return f"{cell[:_LONGEST_TEXT]!s}... {digest}"
    return cell
