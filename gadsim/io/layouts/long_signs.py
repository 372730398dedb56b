"""Signs that a table is long, or has levels, when no flag has said so."""

import numpy as np
import pandas as pd

from gadsim.arrays import Integers
from gadsim.checks import listed
from gadsim.io import roles
from gadsim.io.aligned import Part, Table
from gadsim.io.cells import Column, flag_words
from gadsim.io.layouts.keys import combined, counted, first_rows
from gadsim.io.request import Findings, Request

_MOST_COLUMNS = 8  # of numbers, in a long table
_MOST_LEVELS = 101
_MANY_VALUES = 8


def check_not_long(part: Part, truth: Part | None, findings: Findings) -> None:
    """Say which flags would read a long table: in a refusal, if it has one column of values."""
    if len(part.experts) > _MOST_COLUMNS:
        return
    values = [one for one in part.experts if not (one.is_whole or _is_quantile(one))]
    values = values or [max(part.experts[::-1], key=lambda one: one.n_distinct)]
    columns = [one for one in part.columns if one not in values and one.n_distinct < len(part)]
    is_rich = (one in part.experts and 2 * one.n_distinct > max(4, len(part)) for one in columns)
    is_certain = len(values) == 1 and not any(is_rich)
    keys = [one for one in columns if is_certain or one not in part.experts]
    outside = {column.key for column in truth.columns} if truth else set()
    for expert in sorted(set(keys) & set(part.labels), key=_unlikeliness):
        is_possible = expert.n_distinct > 1 and expert.key not in outside
        is_plausible = is_certain or (part.truth and not any(_unlikeliness(expert)[:2]))
        if not (is_possible and is_plausible) or roles.is_fold(expert):
            continue
        rest = [one for one in keys if one is not expert and not roles.is_fold(one)]
        # A model's family, say, changes with its name.
        rest = [one for one in rest if one.n_distinct < 2 or not _follows(one, [expert.codes])]
        if _names_experts(expert, [one.key_codes for one in rest], part.truth):
            level = next((one for one in rest if _is_quantile(one)), None)
            message = (
                f"{part.path!r} looks like a long table, with a row for each instance and each of "
                f"{listed(map(repr, pd.unique(expert.spelled)), 4)}; give --long "
                f"{flag_words([expert, values[0]])}"
                + (f" --level {flag_words([level])}" if level else " (and --level, for classes)")
                + f", or else --experts {flag_words(part.experts)}"
            )
            if is_certain:
                raise ValueError(message)
            findings.doubts.append(message)
            return


def doubt_levels(table: Table, request: Request, findings: Findings) -> None:
    """Warn of a key that holds quantile levels or classes, each of which became an instance."""
    if request.level or request.keys:
        return
    values = table.members[0].first.numbers
    for key in (one for one in table.keys if 1 < one.n_distinct <= _MOST_LEVELS):
        others = [one.key_codes for one in table.keys if one is not key]
        sums = np.bincount(combined(others), np.nan_to_num(values)) if others else np.zeros(1)
        if _is_quantile(key) or np.mean(np.abs(sums - 1) < 0.02) > 0.5:
            long = "" if request.long else "--long MODEL VALUE_COLUMN "
            findings.doubts.append(
                f"each value of {key.title!r} is taken as another instance; if they are quantile "
                f"levels or classes, give {long}--level {flag_words([key])}"
            )


def _unlikeliness(column: Column) -> tuple[bool, bool, int]:
    """Experts' names are seldom numbers or dates, and tend to stand first."""
    is_date = all(word[:1].isdigit() for word in column.words()[:20])
    return column.holds_numbers, is_date, column.positions[0]


def _names_experts(expert: Column, keys: list[Integers], truth: Column | None) -> bool:
    """Whether most instances come once for each of the column's values, with one truth."""
    if truth is None:
        instances, n = counted([np.zeros_like(expert.codes), *keys])
        return counted([instances, expert.codes])[1] == len(instances) >= n / 0.7
    instances = combined([truth.codes, *keys])
    held = instances[first_rows(*counted([instances, expert.codes]))]
    is_repeated = (np.bincount(held) > 1)[held].mean() > 0.9
    if keys and _follows(truth, keys) and len(held) == len(instances):
        return bool(is_repeated and truth.n_distinct > 1)
    # Without telling keys, only a truth of many values shows that the same instances recur.
    return bool(
        is_repeated and truth.n_distinct > _MANY_VALUES and len(held) > 0.75 * len(instances)
    )


def _follows(column: Column, keys: list[Integers]) -> bool:
    return counted([column.codes, *keys])[1] == counted(keys)[1]


def _is_quantile(column: Column) -> bool:
    numbers = column.numbers[column.has_number]
    if not (numbers.size and numbers.min() > 0 and numbers.max() < 1):
        return False
    counts = np.unique(numbers, return_counts=True)[1]
    return bool(1 < len(counts) <= _MOST_LEVELS and counts.min() >= max(2, counts.max() / 2))
