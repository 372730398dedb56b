"""Giving all experts the same classes or quantiles, in one order, and coding the truth by them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from gadsim.checks import listed
from gadsim.io.aligned import Member, Table, matrix, sampled_rows
from gadsim.io.cells import Column
from gadsim.io.meaning.targets import (
    Labels,
    as_binary,
    label_of,
    labels_in,
    positive_class,
    recoded,
)
from gadsim.io.naming import distinctive, places_among
from gadsim.io.request import Findings, Request

_MUCH_BETTER = 1.25
_FEWEST_PER_CLASS = 10


def places_of_classes(levels: Sequence[str], labels: Labels) -> dict[str, int]:
    """The position of each class among the levels: by name, or by number in sorted order.

    The result is empty unless every class has a place.
    """
    if len(places := places_among(levels, labels.classes)) == len(labels.classes):
        return places
    for start in (0, 1)[: 2 * (len(levels) == len(labels.classes))]:
        numbered = places_among(levels, map(str, range(start, start + len(levels))))
        if len(numbered) == len(levels):
            return dict(zip(labels.classes, numbered.values(), strict=True))
    return {}


def on_one_axis(table: Table, request: Request, findings: Findings) -> Table:
    """The table with the same classes for every expert, or with one column for each.

    With classes, the truth comes back as positions among them.
    """
    labels = labels_in(table.truth)
    if table.truth and not labels:
        raise ValueError(
            f"column {table.truth.name!r} must hold classes to go with a prediction for each of "
            f"{listed(map(repr, table.members[0].columns), 5)}, got other numbers; quantile levels "
            "must lie between 0 and 1, in a long table's --level"
        )
    sets = [_by_class(one, labels, findings) for one in table.members if one.has_levels]
    sets = [_in_order_of(sets[0], member) for member in sets]
    axis = list(sets[0].columns)
    lone = [member for member in table.members if not member.has_levels]
    if len(axis) == 2 and (lone or request.positive is not None):
        return _as_two_classes(table, sets, request)
    for member in lone:
        findings.left_out[member.name] = "one number, where other experts have one for each class"
    if lone:
        findings.doubts.append(
            f"{listed(repr(member.name) for member in lone)} cannot be combined with the experts "
            f"that have a column for each of {len(axis)} classes; --ignore leaves out such a column"
        )
    if request.positive is not None:
        raise ValueError(f"--positive applies only to two classes, got {listed(map(repr, axis))}")
    truth = table.truth
    if truth:
        labels = Labels.of(truth, also=frozenset(axis))
        truth = recoded(truth, labels, [float(axis.index(label)) for label in labels.classes])
    return replace(table, members=sets, truth=truth)


def _by_class(member: Member, labels: Labels | None, findings: Findings) -> Member:
    """The member with its columns under the truth's classes, and under their own words if extra."""
    if labels is None:
        return member
    levels, columns = list(member.columns), list(member.columns.values())
    if not (places := places_of_classes(levels, labels)):
        unknown = set(labels.classes) - set(places_among(levels, labels.classes))
        raise ValueError(
            f"expert {member.name!r} must have a prediction for every class, got "
            f"{listed(map(repr, levels))} and none for {listed(map(repr, sorted(unknown)), 5)}"
        )
    _doubt_order(member.name, [columns[places[one]] for one in labels.classes], labels, findings)
    classes = dict(enumerate(distinctive(levels))) | {at: label for label, at in places.items()}
    return Member(member.name, {classes[at]: column for at, column in enumerate(columns)})


def _doubt_order(name: str, columns: list[Column], labels: Labels, findings: Findings) -> None:
    """Warn if the columns would be right far more often under other classes."""
    C, rows = len(columns), sampled_rows(len(labels.codes), len(columns))
    values, codes = matrix(columns, rows), labels.codes[rows]
    is_known = (codes >= 0) & ~np.isnan(values).any(axis=0)
    if (n := is_known.sum()) < _FEWEST_PER_CLASS * C:
        return
    values, codes = values[:, is_known], codes[is_known]
    # From its own mean, so that a rare class is not judged by how seldom it leads.
    chosen = (values - values.mean(axis=1, keepdims=True)).argmax(axis=0)
    counts = np.bincount(codes * C + chosen, minlength=C * C).reshape(C, C)
    best = counts[linear_sum_assignment(counts, maximize=True)].sum()
    if best > _MUCH_BETTER * counts.trace() + 2 * np.sqrt(n * (C - 1)):
        findings.doubts.append(
            f"the columns of expert {name!r} are taken as the classes "
            f"{listed(map(repr, labels.classes))}, but fit the truth far better in another order; "
            "name each column after its class"
        )


def _in_order_of(first: Member, member: Member) -> Member:
    if set(member.columns) == set(first.columns):
        return Member(member.name, {level: member.columns[level] for level in first.columns})
    wanted, own = distinctive(list(first.columns)), distinctive(list(member.columns))
    if sorted(wanted) != sorted(own) or len(set(own)) < len(own):
        raise ValueError(
            f"every expert must have the same classes, got {listed(map(repr, first.columns))} for "
            f"{first.name!r} and {listed(map(repr, member.columns))} for {member.name!r}"
        )
    columns = dict(zip(own, member.columns.values(), strict=True))
    return Member(
        member.name, {one: columns[word] for one, word in zip(first.columns, wanted, strict=True)}
    )


def _as_two_classes(table: Table, sets: Sequence[Member], request: Request) -> Table:
    """Each expert's probability of the positive class, or the difference of its two logits."""
    axis, truth = list(sets[0].columns), table.truth
    if truth and (request.positive is not None or not truth.holds_numbers):
        truth, wanted = as_binary(truth, request.positive), positive_class(axis, request.positive)
    elif request.positive is None:
        named = places_among(axis, ("1", "true", "yes"))
        wanted = axis[next(iter(named.values()), 1)]
    else:
        named = places_among(axis, [label_of(request.positive)])
        wanted = axis[named.popitem()[1]] if named else positive_class(axis, request.positive)
    members, queue = [], iter(sets)
    for member in table.members:
        if member.has_levels:
            columns = dict(next(queue).columns)
            column, (other,) = columns.pop(wanted or axis[1]), columns.values()
            if any(((one.numbers < 0) | (one.numbers > 1)).any() for one in (column, other)):
                column = replace(column, numbers=column.numbers - other.numbers)
            member = Member(member.name, {"": column})
        members.append(member)
    return replace(table, members=members, truth=truth)
