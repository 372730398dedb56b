"""From files to experts and their truth, with nothing misread in silence."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from gadsim.arrays import Array, Floats
from gadsim.checks import listed
from gadsim.data.experts import Experts, as_experts
from gadsim.io import roles
from gadsim.io.cells import Column, Sheet, taken
from gadsim.io.formats.sheets import read_sheet
from gadsim.io.layouts.long import long_table
from gadsim.io.layouts.long_signs import doubt_levels
from gadsim.io.layouts.wide import wide_table
from gadsim.io.limits import check_cells
from gadsim.io.meaning import context
from gadsim.io.meaning.class_axis import on_one_axis
from gadsim.io.meaning.gaps import holds_labels, usable_rows
from gadsim.io.meaning.impostors import without_impostors
from gadsim.io.meaning.rows import data_rows, selected
from gadsim.io.meaning.targets import Labels, as_binary, may_identify, recoded, truth_part
from gadsim.io.notation import as_number, plain
from gadsim.io.parts import Member, Table
from gadsim.io.request import Findings, Request


@dataclass(frozen=True, eq=False)
class Reading:
    """What was read. Every array and table has a row for each instance, in one order."""

    experts: Experts  # indexed by the keys that rows were matched on, or else by row numbers
    y: Array | None
    target: str  # without a truth, the name that suits a column of blended predictions
    sample_weight: Floats | None
    columns: pd.DataFrame  # the further columns that were asked for
    keys: pd.DataFrame  # without a truth, the columns that identify an instance, as text
    left_out: list[tuple[str, str]]  # a column's name, and why
    n_dropped: int
    doubts: list[str]


def read_files(request: Request) -> Reading:
    """Read predictions in any layout."""
    if request.level and not request.long:
        raise ValueError("--level applies only to a long table; give --long too")
    paths = [*request.files, *filter(None, [request.truth])]
    for path, count in Counter(Path(path).resolve() for path in paths).items():
        if count > 1:
            raise ValueError(f"each file must be given once, got {path.name!r} {count} times")
    findings = Findings()
    try:
        with tempfile.TemporaryDirectory(prefix="gadsim-") as scratch:
            table = _table(_sheets(paths, request, Path(scratch), findings), request, findings)
            return _reading(table, request, findings)
    except MemoryError as error:
        raise MemoryError(
            f"there is not enough memory to read {listed(map(repr, paths), 3)}; save fewer rows "
            "or columns"
        ) from error


def _sheets(paths: list[str], request: Request, scratch: Path, findings: Findings) -> list[Sheet]:
    sheets, n_cells = [], 0
    for path in paths:
        sheets.append(data_rows(read_sheet(path, request, scratch), request, findings))
        check_cells(n_cells := n_cells + len(sheets[-1]) * len(sheets[-1].columns))
    return selected(sheets, request.where)


def _table(sheets: list[Sheet], request: Request, findings: Findings) -> Table:
    titles = [column.title for sheet in sheets for column in sheet.columns]
    truth = truth_part(sheets.pop(), sheets[0], request) if request.truth else None
    table = (long_table if request.long else wide_table)(sheets, truth, request, findings)
    doubt_levels(table, request, findings)
    names = [member.name for member in table.members]
    roles.chosen(
        "--ignore", request.ignore, [*titles, *names, *findings.left_out] * bool(request.ignore)
    )
    if request.long:
        return table
    # A pattern that matches no column may name an expert, such as a file's or a set of classes.
    if any(roles.matches(request.experts, titles).values() if request.experts else ()):
        roles.chosen("--experts", request.experts, titles)
        wanted = list(range(len(names)))
    else:
        wanted = roles.chosen("--experts", request.experts, names) or list(range(len(names)))
    found = roles.matches(request.ignore, names).values() if request.ignore else ()
    ignored = {at for positions in found for at in positions}
    for at in sorted(set(range(len(names))) - set(wanted) | ignored):
        findings.left_out[names[at]] = "in --ignore" if at in ignored else "not in --experts"
    if not (members := [table.members[at] for at in wanted if at not in ignored]):
        raise ValueError(f"--ignore must leave some of the experts {listed(map(repr, names))}")
    return replace(table, members=members)


def _reading(table: Table, request: Request, findings: Findings) -> Reading:
    table, classes, quantiles = _interpreted(table, request, findings)
    weight = request.sample_weight and _further("--sample-weight", request.sample_weight, table)
    further = {name: _further("--groups, --by or --time", name, table) for name in request.further}
    numeric = [column for column in (table.truth, weight) if column]
    is_kept = usable_rows(table, numeric, list(further.values()), request, findings)

    def kept(columns: Sequence[Column]) -> list[Column]:
        return list(columns) if is_kept.all() else taken(columns, np.flatnonzero(is_kept))

    index = _index(kept(table.keys), kept([table.members[0].first])[0])
    experts = as_experts(
        _predictions(table.members, is_kept, classes),
        classes=classes,
        quantiles=quantiles,
        missing=request.missing,
        names=[member.name for member in table.members],
        index=index,
    )
    y = table.truth.numbers[is_kept] if table.truth else None
    if y is not None and not request.groups:
        is_plain = experts.predictions.ndim == 2 and classes is None
        errors = experts.predictions.mean(axis=1) - y if is_plain and table.context else None
        subjects = [one for one in table.context if one.key != plain(request.time or "")]
        context.doubt_independence(kept(subjects), errors, findings)
    columns = {
        name: context.as_times(one, findings) if name == request.time else context.as_labels(one)
        for name, one in zip(further, kept(list(further.values())), strict=True)
    }
    keys = [] if table.truth else kept(_submission_keys(table))
    return Reading(
        experts,
        np.array(classes, object)[y.astype(int)] if classes and y is not None else y,
        table.truth.name if table.truth else _name_of_blend(table.members, request),
        weight.numbers[is_kept] if weight else None,
        pd.DataFrame(columns, index),
        pd.DataFrame({column.name: column.spelled for column in keys}, index),
        list(findings.left_out.items()),
        findings.n_dropped,
        list(dict.fromkeys(findings.doubts)),
    )


def _interpreted(
    table: Table, request: Request, findings: Findings
) -> tuple[Table, list[str] | None, list[float] | None]:
    """The table with its truth as numbers, and the classes or else the quantiles, if any."""
    levels = [as_number(level) for level in table.members[0].columns]
    if request.level and all(0 < level < 1 for level in levels):
        return table, None, levels
    if any(member.has_levels for member in table.members):
        table = on_one_axis(table, request, findings)
        if table.members[0].has_levels:
            return table, list(table.members[0].columns), None
    elif holds_labels(table.members):
        return _with_coded_labels(table)
    elif table.truth and (request.positive is not None or not table.truth.holds_numbers):
        table = replace(table, truth=as_binary(table.truth, request.positive))
    if not (request.experts or request.long):
        table = replace(table, members=without_impostors(table.members, table.truth, findings))
    return table, None, None


def _with_coded_labels(table: Table) -> tuple[Table, list[str] | None, None]:
    if table.truth is None:
        return table, None, None
    if table.truth.holds_numbers:
        column = next(member.first for member in table.members if member.first.has_word.any())
        position = int(column.has_word.argmax())
        raise ValueError(
            f"{column.place(position)} holds {column.shown(position)}, which is not a finite number"
        )
    truth = Labels.of(table.truth)
    predicted = (label for member in table.members for label in Labels.of(member.first).classes)
    classes = list(dict.fromkeys([*truth.classes, *predicted]))
    coded = recoded(table.truth, truth, list(map(float, range(len(truth.classes)))))
    return replace(table, truth=coded), classes, None


def _further(flag: str, name: str, table: Table) -> Column:
    columns = [*table.context, *filter(None, [table.truth])]
    return roles.find_column(flag, name, columns or [table.members[0].first])


def _predictions(members: Sequence[Member], is_kept: Array, classes: list[str] | None) -> Array:
    """An array of shape (n, K) or (n, K, levels), with NaN where an expert is absent."""
    rows = slice(None) if is_kept.all() else is_kept
    if holds_labels(members):
        spelling = np.frompyfunc(plain if classes else str, 1, 1)
        columns = (member.first for member in members)
        return np.transpose(
            [
                np.where(one.has_word | one.has_number, spelling(one.spelled), None)[rows]
                for one in columns
            ]
        )
    values = np.empty((len(members), len(members[0].columns), np.count_nonzero(is_kept)))
    for own, member in zip(values, members, strict=True):
        for level, column in zip(own, member.columns.values(), strict=True):
            level[:] = column.numbers[rows]
        if member.has_levels:
            own[:, np.isnan(own).any(axis=0)] = np.nan
    return np.moveaxis(values, 2, 0) if members[0].has_levels else values[:, 0].T


def _index(keys: Sequence[Column], first: Column) -> pd.Index:
    if keys:
        index = pd.MultiIndex.from_arrays(
            [one.spelled for one in keys], names=[one.title for one in keys]
        )
        if index.is_unique:
            return index if len(keys) > 1 else index.get_level_values(0)
    rows = first.origin.rows
    is_one_table = len(first.origin.sources) == 1 and not keys
    return pd.Index(
        rows if is_one_table or pd.Index(rows).is_unique else np.arange(1, len(rows) + 1),
        name="row",
    )


def _submission_keys(table: Table) -> list[Column]:
    """The columns that rows were matched on, or else those that say which instance a row is."""
    if table.keys:
        return table.keys
    labels = [one for one in table.context if may_identify(one, None) and not roles.is_fold(one)]
    named = [column for column in labels if not roles.is_row_numbers(column)]
    labels = named or [column for column in labels if not roles.is_counter(column)]
    return next(([one] for one in labels[:1] if one.n_distinct == len(one.numbers)), labels)


def _name_of_blend(members: Sequence[Member], request: Request) -> str:
    names = {member.first.name for member in members}
    is_shared = len(names) == 1 < len(members) and not (name := names.pop()).isdigit()
    return name if is_shared else request.target
