"""Finding the row that names the columns, under whatever title stands above it."""

import statistics
from collections.abc import Sequence
from typing import NamedTuple

from gadsim.io.notation import as_number, is_gap, is_numeral, plain

HEAD_ROWS = 500
_MOST_NOTES = 4  # lines of several numbers above a header, which may yet be settings

Rows = Sequence[Sequence[str]]


class Header(NamedTuple):
    """The columns' names, and how many rows stand before the data."""

    names: list[str]
    n_above: int


def n_filled(row: Sequence[str]) -> int:
    """The number of cells that are not blank."""
    return sum(bool(cell.strip()) for cell in row)


def header_naming(rows: Rows, name: str) -> Header | None:
    """The fullest row that has this name and others, if no rows of numbers lie above it."""
    wanted, found, width = plain(name), None, 1
    for position, row in enumerate(rows):
        # A row of data may hold the name as a label, and be fuller by an unnamed index.
        filled = n_filled(row)
        is_fuller = filled > width + 1 or (
            filled > width and (found is None or not any(map(is_numeral, row)))
        )
        if is_fuller and wanted in map(plain, row):
            if found is not None and _heads_data(rows[found:position]):
                break  # a second header, which is refused once the rows are read
            found, width = position, filled
    if found is None:
        return None
    counts = [sum(map(is_numeral, row)) for row in rows[:found]]
    if any(count >= max(2, width - 1) for count in counts):
        return None
    if sum(count >= 2 for count in counts) > _MOST_NOTES:
        raise ValueError(
            f"the file must hold one table, got rows of numbers above the header in row {found + 1}"
        )
    return Header([cell.strip() for cell in rows[found]], found + 1)


def _heads_data(rows: Rows) -> bool:
    counts = [sum(map(is_numeral, row)) for row in rows[1:] if n_filled(row) >= n_filled(rows[0])]
    return any(count >= 2 for count in counts) or sum(map(bool, counts)) > _MOST_NOTES


def header_by_shape(rows: Rows) -> Header | None:
    """The header of a table whose names are not known. Bare numbers get their positions."""
    edges = {at: _edge(row) for at, row in enumerate(rows) if n_filled(row)}
    if not edges:
        return None
    edge = statistics.median_high(edges.values())
    filled = statistics.median_high(n_filled(rows[at]) for at in edges)
    # R writes no name over its row names, so a header may be one short.
    wide = [
        at for at in edges if edges[at] >= edge - (edge > 2) and n_filled(rows[at]) >= filled - 1
    ]
    found = wide[0]
    for at in wide[1:3]:
        is_apart = at - 1 not in edges or _edge(rows[found]) < edge or _is_remark(rows[found])
        is_fuller = n_filled(rows[found]) < n_filled(rows[at]) and len(set(rows[at])) == len(
            rows[at]
        )
        if (is_apart or is_fuller) and _is_words(rows[at]) and any(map(is_numeral, rows[wide[-1]])):
            found = at
    if _is_bare(rows[found], [rows[at] for at in wide[1:]]):
        return Header([str(position) for position in range(len(rows[found]))], found)
    return Header([cell.strip() for cell in rows[found]], found + 1)


def _edge(row: Sequence[str]) -> int:
    return max(position for position, cell in enumerate(row, 1) if cell.strip())


def _is_words(row: Sequence[str]) -> bool:
    return not any(is_numeral(cell) or is_gap(cell) for cell in row[1 : _edge(row)]) and not (
        is_numeral(row[0])
    )


def _is_remark(row: Sequence[str]) -> bool:
    return row[0].startswith("#") or row[0].count(" ") > 1


def _is_bare(row: Sequence[str], below: Rows) -> bool:
    """Whether a row is data, and not the 0, 1, 2 that pandas writes over unnamed columns."""
    if not all(map(is_numeral, row)):
        return False
    counts_up = any(
        [cell.strip() for cell in row] == [str(n) for n in range(start, start + len(row))]
        for start in (0, 1)[: len(row)]
    )
    has_fractions = any(as_number(one[0].strip().replace(",", ".")) % 1 > 0 for one in below)
    return not (counts_up and (has_fractions or len(row) > 2))
