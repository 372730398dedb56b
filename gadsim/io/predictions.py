"""From a file to labels and a matrix of predictions, with nothing misread in silence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gadsim.arrays import Array, Floats
from gadsim.checks import listed
from gadsim.io import roles
from gadsim.io.cells import Column, Sheet, is_numeral, plain
from gadsim.io.formats import read_sheet

_TRUTH_WORDS = (("true", "false"), ("t", "f"), ("yes", "no"), ("wahr", "falsch"), ("vrai", "faux"))
_TOTALS = re.compile(r"(grand )?(totals?|sum|summe|gesamt|mean|average):?")
_STATISTICS = re.compile(r"(count|median|std|stdev|sd|var|min|max|r?mse|mae|r2|auc|accuracy):?")
_FOOTER_ROWS = 10


@dataclass(frozen=True, eq=False)
class Predictions:
    """What was read. `experts` is indexed by the rows' numbers in the file."""

    target: str
    y: Floats
    experts: pd.DataFrame
    sample_weight: Floats | None
    left_out: list[tuple[str, str]]  # a column's name, and why
    n_dropped: int


def read_predictions(
    path: str,
    target: str,
    *,
    experts: Sequence[str] | None = None,
    sample_weight: str | None = None,
    positive: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    drop_missing: bool = False,
) -> Predictions:
    """Read a file with a column for the target and one for each expert."""
    table = read_sheet(path, target, decimal, sheet)
    is_filled = np.zeros(len(table.rows), bool)
    for column in table.columns:
        is_filled |= column.is_filled()
    if not is_filled.any():
        raise ValueError("the file must have rows of data under its header, got none")

    truth = roles.find_column("--target", target, table.columns)
    weights = (
        [roles.find_column("--sample-weight", sample_weight, table.columns)]
        if sample_weight
        else []
    )
    others = [column for column in table.columns if column not in (truth, *weights)]
    chosen, left_out = _choose_experts(others, truth, table, experts)
    if positive is not None or not truth.holds_numbers():
        truth = _as_binary(truth, positive, table)

    used = [truth, *weights, *chosen]
    _check_for_totals(table, used, np.flatnonzero(is_filled))
    is_kept = _complete_rows(table, used, is_filled, drop_missing)
    matrix = np.empty((len(chosen), is_kept.sum()))
    for row, column in zip(matrix, chosen, strict=True):
        row[:] = column.numbers[is_kept]
    index = pd.Index(table.rows[is_kept], name="row")
    return Predictions(
        truth.name,
        truth.numbers[is_kept],
        pd.DataFrame(matrix.T, index, [column.name for column in chosen], copy=False),
        weights[0].numbers[is_kept] if weights else None,
        left_out,
        int(is_filled.sum() - is_kept.sum()),
    )


def _choose_experts(
    others: list[Column], truth: Column, table: Sheet, patterns: Sequence[str] | None
) -> tuple[list[Column], list[tuple[str, str]]]:
    if patterns:
        chosen = roles.named_experts(patterns, others)
        reasons: dict[Column, str | None] = dict.fromkeys(others, "not in --experts")
        reasons |= dict.fromkeys(chosen)
    else:
        reasons = {column: roles.reason_to_leave_out(column, truth, table) for column in others}
        chosen = [column for column in others if reasons[column] is None]
    left_out = [
        (column.name or f"column {table.columns.index(column) + 1}", reason)
        for column, reason in reasons.items()
        if reason and (column.name or column.is_filled().any())
    ]
    roles.check_distinct(chosen, left_out)
    return chosen, left_out


def _as_binary(truth: Column, positive: str | None, table: Sheet) -> Column:
    """The target as 1 for the positive class and 0 for the other."""
    numbers = pd.Series(truth.numbers).dropna()
    # "None" or "-" usually marks a gap, but may be a class where there is no other.
    words = truth.words().map(plain)
    if words.nunique() + numbers.nunique() < 2:
        words = truth.text.map(plain)
    labels = pd.concat([numbers.map("{:.15g}".format), words]).sort_index()
    classes = labels.unique().tolist()
    if len(classes) > 2:
        rarest = labels.value_counts().index[-1]
        raise ValueError(
            f"column {truth.name!r} must hold numbers or two classes, got "
            f"{listed(map(repr, classes), 5)} "
            f"({rarest!r} is in row {table.rows[labels.index[labels == rarest][0]]})"
        )
    if positive is None:
        known = [pair[0] for pair in _TRUTH_WORDS if set(classes) <= set(pair)]
        if not known:
            raise ValueError(
                f"column {truth.name!r} holds {listed(map(repr, classes))}; say which class is "
                "positive with --positive"
            )
        wanted = known[0]
    else:
        wanted = plain(positive)
        wanted = f"{float(wanted):.15g}" if re.fullmatch(r"[+-]?\d+(\.\d*)?", wanted) else wanted
        if wanted not in classes:
            raise ValueError(
                f"--positive must be one of {listed(map(repr, classes))}, got {positive!r}"
            )
    binary = np.full(len(truth.numbers), np.nan)
    binary[labels.index] = labels == wanted
    return Column(truth.name, binary, truth.text.drop(words.index))


def _check_for_totals(table: Sheet, used: Sequence[Column], rows: Array) -> None:
    last = rows[-1]
    labelled = [row for column in table.columns for row in _summary_rows(column, rows)]
    with np.errstate(over="ignore", invalid="ignore"):
        is_sum = len(rows) > 4 and all(
            column.numbers[last] not in (-1, 0, 1)
            and np.isclose(
                column.numbers[last], np.nansum(column.numbers[:last]), rtol=1e-6, atol=0
            )
            for column in used
        )
    if labelled or is_sum:
        raise ValueError(
            f"row {table.rows[min(labelled, default=last)]} looks like a row of totals or "
            "statistics; remove such rows from the file"
        )


def _summary_rows(column: Column, rows: Array) -> list[int]:
    """The rows near the end that this column labels as summaries."""
    footer = column.text[column.text.index.isin(rows[-_FOOTER_ROWS:])]
    # Among other words, "Max" or "SD" is more likely to be a name.
    is_only_text = len(footer) == len(column.text) < len(rows)
    return [
        row
        for row, text in footer.items()
        if (_TOTALS.fullmatch(plain(text)) or (is_only_text and _STATISTICS.fullmatch(plain(text))))
        and (column.text == text).sum() == 1
    ]


def _complete_rows(
    table: Sheet, used: Sequence[Column], is_filled: Array, drop_missing: bool
) -> Array:
    """Which rows have a number in every used column. Any other must be blank or be dropped."""
    is_complete = is_filled.copy()
    for column in used:
        is_complete &= ~np.isnan(column.numbers)
        # Dropping these would drop just the large or the negative numbers.
        for position, text in column.words().drop_duplicates().items():
            if is_numeral(text):
                raise ValueError(
                    f"row {table.rows[position]}, column {column.name!r} holds {text!r}; "
                    "numbers must be plain, with the file's one decimal mark and no grouping, "
                    "brackets or units"
                )
    if (gaps := np.flatnonzero(is_filled & ~is_complete)).size and not (
        drop_missing and is_complete.any()
    ):
        column = next(column for column in used if np.isnan(column.numbers[gaps[0]]))
        text = column.text.get(gaps[0])
        fault = "is empty" if text is None else f"holds {text[:40]!r}, which is not a finite number"
        remedy = "no row is complete"
        if is_complete.any():
            remedy = f"--drop-missing drops such rows, of which there are {gaps.size:,}"
        raise ValueError(f"row {table.rows[gaps[0]]}, column {column.name!r} {fault}; {remedy}")
    return is_complete
