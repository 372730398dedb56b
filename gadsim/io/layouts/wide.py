"""Tables with a row for each instance: one for all the experts, or a file for each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gadsim.checks import listed
from gadsim.io import roles
from gadsim.io.cells import Column, Sheet
from gadsim.io.layouts.folds import with_folds_stacked
from gadsim.io.layouts.joining import check_one_order, joined, looked_up, merged, without_repeated
from gadsim.io.layouts.long_signs import check_not_long
from gadsim.io.meaning.class_columns import members_among
from gadsim.io.meaning.quantile_columns import quantile_members
from gadsim.io.meaning.targets import Labels, labels_in, may_identify
from gadsim.io.naming import names_of_files
from gadsim.io.notation import plain
from gadsim.io.request import Findings, Request
from gadsim.io.table import Member, Part, Table


def wide_table(
    sheets: Sequence[Sheet], truth: Part | None, request: Request, findings: Findings
) -> Table:
    """The experts of all the sheets, beside their truth."""
    sheets = with_folds_stacked(sheets, request.target)
    target = truth.truth.name if truth and truth.truth else request.target
    held = [roles.column_named(target, sheet.columns) for sheet in sheets]
    known = truth.truth if truth else next(filter(None, held), None)
    if request.needs_truth and known is None:
        titles = listed(repr(column.title) for column in sheets[0].columns)
        raise ValueError(
            f"--target must name a column, got {target!r}; {sheets[0].path!r} has {titles}. If the "
            "true values are in another file, give --truth"
        )
    labels = labels_in(known) if request.needs_truth else None
    parts = [
        _part(sheet, column, labels, request, findings)
        for sheet, column in zip(sheets, held, strict=True)
    ]
    _check_for_experts(parts, findings)
    if len(parts) == 1 and not request.experts:
        check_not_long(parts[0], truth, findings)

    parts, key = joined(parts, request, findings)
    are_named = any(roles.matching(request.experts, sheet.columns) for sheet in sheets)
    if len(parts) > 1 and not are_named:
        parts = without_repeated(parts, [], "the same in each file", findings)
    whole = merged(parts)
    if truth:
        truth, found = looked_up(whole, truth, request, findings)
        if not (found or whole.truth):
            check_one_order(parts, truth)
        if not are_named:
            parts = without_repeated(parts, truth.columns, "also in the truth's file", findings)
        whole, key = merged([*parts, truth]), key or found
        whole = replace(whole, truth=truth.truth)
    context = [*whole.labels, *whole.others]
    members = _members([one for one in parts if one.experts], whole.truth, request, findings)
    # Patterns that match no column name experts, such as a file's or a set of classes.
    if are_named:
        roles.chosen(
            "--experts", request.experts, [one.title for part in parts for one in part.experts]
        )
    names = [member.name for member in members]
    kept = roles.wanted(names, () if are_named else request.experts, request.ignore, findings)
    keys = [column for column in context if column.key in key]
    return Table([members[at] for at in kept], whole.truth, context, keys)


def _part(
    sheet: Sheet, truth: Column | None, labels: Labels | None, request: Request, findings: Findings
) -> Part:
    """Sort a sheet's columns by their roles."""
    if sheet.axes:
        return Part(sheet.path, sheet.columns, [], axes=sheet.axes)
    reserved = {plain(name): "a key" for name in request.keys}
    reserved |= {plain(name): "in --where" for name, _ in request.where}
    reserved |= {plain(name): "" for name in (*request.further, request.sample_weight) if name}
    ignored = set(roles.matching(request.ignore, sheet.columns))
    columns = [column for column in sheet.columns if column is not truth]
    free = [one for one in columns if one.key not in reserved and one not in ignored]
    reasons = {column: roles.reason_to_leave_out(column, truth) for column in free}
    votes = _votes(free, labels, request)
    if experts := roles.matching(request.experts, free):
        reasons = dict.fromkeys(free, "not in --experts")
    else:
        experts = [column for column in free if reasons[column] is None] or votes
    if truth and (request.truth or not request.needs_truth):
        # Alone under the target's name, as in a submission, stand predictions.
        if not experts or roles.matching(request.experts, [truth]):
            experts, truth = [truth], None
        elif not request.needs_truth:
            findings.left_out[truth.title], truth = "the target", None

    used = set(experts)
    rest = [column for column in columns if column not in used]
    for column in (one for one in rest if one.name or one.is_filled().any()):
        reason = (
            "in --ignore" if column in ignored else reserved.get(column.key, reasons.get(column))
        )
        if reason:
            findings.left_out[column.title] = reason
    rest = [column for column in rest if column not in ignored or column.key in reserved]
    keys = [one for one in rest if one not in votes and may_identify(one, truth)]
    return Part(sheet.path, experts, keys, [one for one in rest if one not in keys], truth)


def _votes(columns: Sequence[Column], labels: Labels | None, request: Request) -> list[Column]:
    """The columns of text that name classes."""
    texts = [one for one in columns if not one.holds_numbers and one.has_word.any()]
    if not request.needs_truth and texts and texts[-1] is columns[-1] is not columns[0]:
        labels = Labels.of(texts[-1]) if texts[-1].n_distinct < len(texts[-1].numbers) else None
    if not (labels and labels.are_words):
        return []
    classes = set(labels.classes)
    return [
        column
        for column in texts
        if np.mean([plain(word) in classes for word in column.words()[:1000]]) > 0.5
    ]


def _check_for_experts(parts: Sequence[Part], findings: Findings) -> None:
    for part in parts:
        if not part.experts and not (part.truth and any(other.experts for other in parts)):
            found = listed(f"{name!r} ({reason})" for name, reason in findings.left_out.items())
            raise ValueError(
                f"{part.path!r} must have a column of numbers for each expert, got "
                f"{found or 'no other column'}"
                + "; if its target's column holds predictions, give --truth"
                * (len(parts) > 1)
            )
        for name, count in Counter(column.name for column in part.experts).items():
            if count > 1:
                raise ValueError(f"{part.path!r} is ambiguous: several columns are called {name!r}")


def _members(
    parts: Sequence[Part], truth: Column | None, request: Request, findings: Findings
) -> list[Member]:
    labels = labels_in(truth)
    found = [_members_of(part, labels, len(parts) > 1, request, findings) for part in parts]
    if len(parts) == 1:
        return found[0]
    names = names_of_files([part.path for part in parts])
    counts = Counter(member.name for own in found for member in own)
    members = []
    for name, own in zip(names, found, strict=True):
        if len(own) == 1:
            members.append(replace(own[0], name=name))
        elif any(counts[member.name] > 1 for member in own):
            members += [replace(member, name=f"{name}_{member.name}") for member in own]
        else:
            members += own
    repeated = [
        one.name for one in found[0] if len(found[0]) > 1 and counts[one.name] == len(parts)
    ]
    if repeated and not request.experts:
        findings.doubts.append(
            f"each file has the columns {listed(map(repr, repeated))}, and all are taken as "
            "experts; if only one holds the predictions, name it with --experts"
        )
    return members


def _members_of(
    part: Part, labels: Labels | None, is_one_of_many: bool, request: Request, findings: Findings
) -> list[Member]:
    columns = part.experts
    if len(part.axes) == 2:
        K, C = part.axes
        return [Member(str(k), {str(c): columns[k * C + c] for c in range(C)}) for k in range(K)]
    if quantiles := quantile_members(columns, are_wanted=request.needs_quantiles):
        used = {column for member in quantiles for column in member.columns.values()}
        # Beside other experts' point forecasts, it is not for us to say which are meant.
        if (
            request.needs_quantiles
            or len(used) == len(columns)
            or (is_one_of_many and request.needs_truth)
        ):
            findings.left_out |= {one.title: "no quantile" for one in columns if one not in used}
            return quantiles
    if len(columns) == 1 or not all(column.holds_numbers for column in columns):
        return [Member(column.name, {"": column}) for column in columns]
    members = members_among(columns, labels, request.needs_truth, findings)
    if not is_one_of_many:
        return members
    if len(sets := [member for member in members if member.has_levels]) == 1:
        reason = "beside a model's columns of classes"
        findings.left_out |= {one.name: reason for one in members if not one.has_levels}
        return sets
    # Without a truth, a model's columns are blended one by one, whatever they are.
    is_class_axis = part.axes and labels and len(labels.classes) <= len(columns)
    if not sets and (is_class_axis or not request.needs_truth):
        return [Member(part.path, {column.name: column for column in columns})]
    varied = [one for one in members if one.has_levels or one.first.n_distinct > 1]
    if request.experts or len(varied) != 1:
        return members
    reason = "a setting, the same throughout a model's file"
    findings.left_out |= {member.name: reason for member in members if member not in varied}
    return varied
