"""Columns that describe the instances: their groups, their parts and their order in time."""

import re
import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format
from scipy.special import fdtrc

from gadsim.arrays import Array, Floats
from gadsim.io import roles
from gadsim.io.cells import Column, flag_words
from gadsim.io.request import Findings

_SUBJECTS = {
    *("id", "group", "site", "subject", "subj", "patient", "participant", "person", "user"),
    *("customer", "speaker"),
}
_FEWEST_GROUPS = 3
_OTHER_DATES = (
    *(mark.join(order) for mark in "/.-" for order in (("%d", "%m", "%y"), ("%m", "%d", "%y"))),
    *("%d-%b-%y", "%b-%y", "%b %Y", "%B %Y", "%m/%Y", "%b", "%B"),
)


def as_labels(column: Column) -> Array:
    """Numbers if nothing is lost by that, so that 10 follows 9; otherwise the text."""
    if column.has_number.all() and not column.is_whole:
        return column.numbers
    if column.has_number.all() and np.abs(column.numbers).max() < 2**53:
        whole = column.numbers.astype(np.int64)
        if not any(re.match(r"0\d", text) for text in pd.unique(column.spelled)):
            return whole
    return column.spelled


def as_times(column: Column, findings: Findings) -> Array:
    """Numbers or dates that sort as time runs."""
    if column.has_number.all():
        return column.numbers
    codes, texts = pd.factorize(column.spelled)
    readings = _as_dates(texts)
    if any(not np.array_equal(readings[0].argsort(), one.argsort()) for one in readings[1:]):
        raise ValueError(
            f"--time is ambiguous: column {column.title!r} has dates such as {texts[0]!r}, where "
            "the day or the month could come first; save them as year-month-day"
        )
    if readings:
        return np.asarray(readings[0].tz_localize(None).to_numpy()[codes])
    is_date = [bool(re.match(r"\d+([-/.])\d+\1\d+", text)) for text in texts]
    if any(is_date) or column.holds_numbers:
        raise ValueError(
            f"--time must hold numbers, or dates in one notation, got {texts[0]!r} and "
            f"{texts[-1 if all(is_date) else is_date.index(False)]!r} among others in column "
            f"{column.title!r}; save dates as year-month-day"
        )
    if len({re.sub(r"\d+", "0", text) for text in texts}) == 1:  # week 9, or Q3 2031
        numbers = [
            sorted(re.findall(r"\d+", text), key=lambda one: len(one) != 4) for text in texts
        ]
        return np.asarray(
            np.unique(np.array(numbers, float), axis=0, return_inverse=True)[1].ravel()[codes]
        )
    findings.doubts.append(
        f"column {column.title!r} holds neither numbers nor dates, so its values are taken to "
        "follow each other in the order in which they first appear"
    )
    return np.asarray(codes)


def _as_dates(texts: Array) -> list[pd.DatetimeIndex]:
    """The texts under each notation that fits them all."""
    with warnings.catch_warnings(action="ignore"):
        guesses = [guess_datetime_format(texts[0], dayfirst=first) for first in (False, True)]
    for formats in (["ISO8601"], filter(None, guesses), _OTHER_DATES):
        readings = (pd.to_datetime(texts, format=one, errors="coerce", utc=True) for one in formats)
        if found := [dates for dates in readings if not dates.hasnans]:
            return found
    return []


def is_named_as_subject(column: Column) -> bool:
    """Whether it is called something like patient, site or user_id."""
    return not _SUBJECTS.isdisjoint(roles.name_words(column.name.rstrip("#")))


def doubt_independence(
    columns: Sequence[Column], errors: Floats | None, findings: Findings
) -> None:
    """Warn of a column that is named like a subject and repeats, or by which the errors cluster."""
    for column in columns:
        if roles.is_fold(column) or (column.holds_numbers and not column.is_whole):
            continue
        n_rows, n_groups = len(column.numbers), column.n_distinct
        if not (_FEWEST_GROUPS <= n_groups < n_rows and column.has_value.all()):
            continue
        is_named = is_named_as_subject(column) and column.key_codes.max() + 1 < n_rows
        if is_named or (errors is not None and _cluster(errors, column.codes)):
            findings.doubts.append(
                f"the {n_rows:,} rows have only {n_groups:,} values of {column.title!r}, but "
                "standard errors and folds assume independent rows; if rows with the same value "
                f"are alike, give --groups {flag_words([column])}"
            )
            return


def _cluster(errors: Floats, codes: Array) -> bool:
    """Whether the groups' mean errors vary twice as much as chance would have it, beyond doubt."""
    sizes = np.bincount(codes)
    means = np.bincount(codes, errors) / sizes
    n, G = len(errors), len(sizes)
    with np.errstate(all="ignore"):
        between = sizes @ (means - errors.mean()) ** 2 / (G - 1)
        ratio = between / (((errors - means[codes]) ** 2).sum() / (n - G))
    return bool(G >= 5 and n >= 1.5 * G and ratio > 2 and fdtrc(G - 1, n - G, ratio) < 1e-5)
