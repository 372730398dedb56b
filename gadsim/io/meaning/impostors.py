"""Telling from the data that a column of numbers is no expert, or may be none."""

import shlex
import warnings
from collections.abc import Iterator, Sequence

import numpy as np

from gadsim.arrays import Array, Floats
from gadsim.checks import listed
from gadsim.io.aligned import Member, matrix, sampled_rows
from gadsim.io.cells import Column
from gadsim.io.naming import words_of
from gadsim.io.request import Findings

_FEWEST_ROWS, _ENOUGH_ROWS = 8, 20
_MOST_TRIED = 40  # columns, as ends of intervals
_MANY = 10  # experts, as in a forest
_NEARLY_ALL = 0.98
_UPPER_WORDS = {"lo": "hi", "low": "high", "lower": "upper", "lwr": "upr"}

Verdicts = Iterator[tuple[int, str]]  # a column's position, and what was found


def without_impostors(
    members: Sequence[Member], truth: Column | None, findings: Findings
) -> list[Member]:
    """The members, less those that are plainly something else. The doubtful stay, and are named."""
    names = [member.name for member in members]
    rows = sampled_rows(len(members[0].first.numbers), len(members))
    rows = rows[truth.has_number[rows]] if truth else rows
    z = matrix([member.first for member in members], rows)
    y = truth.numbers[rows] if truth else None
    if len(rows) < 2:
        return list(members)
    with warnings.catch_warnings(action="ignore"):  # of columns that are empty in the sample
        certain = dict(_named_intervals(names, z))
        is_complete = ~np.isnan(z).any(axis=0)
        if y is not None and is_complete.sum() >= _FEWEST_ROWS:
            certain |= dict(_errors(names, z.compress(is_complete, axis=1), y[is_complete]))
        certain = certain if len(certain) < len(members) else {}
        findings.left_out |= {names[at]: reason for at, reason in sorted(certain.items())}
        kept = [at for at in range(len(members)) if at not in certain]
        members, z = [members[at] for at in kept], z[kept]
        doubted: dict[int, str] = {}
        for at, reason in _doubts(members, z, y):
            doubted.setdefault(at, reason)
    for reason in dict.fromkeys(doubted.values()):
        found = [members[at].name for at in sorted(doubted) if doubted[at] == reason]
        remedy = f"--ignore {shlex.join(found)}" if len(found) <= 12 else "--ignore"
        findings.doubts.append(
            f"{'each of ' * (len(found) > 1)}{listed(map(repr, found))} is taken as an "
            f"expert, but {reason}; give {remedy} to leave {'it' if len(found) == 1 else 'them'} "
            "out, or name the experts with --experts"
        )
    return list(members)


def _doubts(members: Sequence[Member], z: Floats, y: Floats | None) -> Verdicts:
    if y is not None and not np.ptp(y):
        return
    if z.shape[1] >= _FEWEST_ROWS:
        yield from _constants(members, z, y)
    if y is None:
        return
    is_binary = set(np.unique(y)) in ({0, 1}, {-1, 1})
    names, is_complete = [member.name for member in members], ~np.isnan(z).any(axis=0)
    if is_complete.sum() >= _FEWEST_ROWS:
        yield from _derived(names, z[:, is_complete], y[is_complete], is_binary)
        if not is_binary:
            yield from _intervals(names, z[:, is_complete], y[is_complete])
    yield from _unlike_classifiers(z, y) if is_binary else _far_off(z, y)


def _constants(members: Sequence[Member], z: Floats, y: Floats | None) -> Verdicts:
    for at in np.flatnonzero(np.nanmin(z, axis=1) == np.nanmax(z, axis=1)).tolist():
        numbers = members[at].first.numbers
        # Among many trees, some never predict anything but the commonest value.
        is_cautious = y is not None and len(z) >= _MANY and np.mean(y == np.nanmin(numbers)) > 0.5
        if np.nanmin(numbers) == np.nanmax(numbers) and not is_cautious:
            yield at, "is constant"


def _far_off(z: Floats, y: Floats) -> Verdicts:
    """Judge by the kinder of the absolute and the squared error, as trees fail by either alone."""
    errors, spread, deviation = z - y, y.std(), np.abs(y - np.median(y)).mean()
    ratio = np.fmin(
        np.sqrt(np.nanmean(errors**2, axis=1)) / spread,
        np.nanmean(np.abs(errors), axis=1) / deviation,
    )
    has_skill = ratio < 1
    # A few wild predictions do not make a column a stranger, and nor does a narrow sample.
    typical = np.nanmedian(np.abs(errors), axis=1)
    usual = np.fmin(ratio, typical / (0.8 * spread))
    is_far = (usual > 20) | ((usual > 4) & (usual > 3 * np.nanmin(usual)))
    if len(y) < _FEWEST_ROWS:
        is_far = (usual > 20) & has_skill.any() & (len(z) < _MANY)
    elif has_skill.any():
        is_far |= np.abs(np.nanmedian(errors, axis=1)) > 1.5 * spread + 3 * np.nanstd(
            errors, axis=1
        ) / np.sqrt(len(y))
    yield from _all(is_far, "is far worse than predicting a constant")
    if len(y) >= _ENOUGH_ROWS and has_skill.any():
        # Beside a skewed truth, a horizon or a coordinate is hardly worse than any constant.
        # It still stands apart, where the poorest of many trees has others close below it.
        is_apart = (ratio > 1.02) & (typical > np.median(np.abs(y - np.median(y))))
        if len(z) >= _MANY:
            ranked = np.sort(ratio)
            is_step = (ranked[1:] > 1.02) & (ranked[1:] > 2 * ranked[:-1])
            is_apart &= ratio >= ranked[1:][is_step].min(initial=np.inf)
        is_whole = np.asarray(~(z % 1 > 0).any(axis=1))
        spreads, correlations = np.nanstd(z, axis=1), _correlations(z, y)
        is_alien = (ratio > 2.5 * np.median(ratio[has_skill])) | (spreads < spread / 20)
        is_alien |= is_whole & ~is_whole[has_skill].any()
        # However noisy, an expert rises with the truth, and about as fast.
        steepest = (correlations + 2 / np.sqrt(len(y))) * spreads / spread
        is_unrelated = (correlations < 0.2 + 1.5 / np.sqrt(len(y))) & (steepest < 0.7)
        is_unrelated |= correlations + 2 / np.sqrt(len(y)) < 0.2
        reason = "is worse than predicting a constant, and does not follow the truth"
        yield from _all(is_apart & is_alien & is_unrelated, reason)


def _unlike_classifiers(z: Floats, y: Floats) -> Verdicts:
    low, high = np.nanmin(z, axis=1), np.nanmax(z, axis=1)
    is_share, is_signed = (low >= 0) & (high <= 1), (low < 0) & (high > 0)
    strength = _correlations(z, y) * np.sqrt(len(y))
    if len(y) < _FEWEST_ROWS:
        return
    yield from _all(strength < -4, "runs against the truth, as the other class's probability would")
    if is_share.any() and strength[is_share].max() > np.nanmax(strength) / 2:
        is_outside = (low < -0.25) | (high > 1.5)
        yield from _all(is_outside, "is no probability, as other columns are")
    elif is_signed.any():
        yield from _all((low >= 0) & (strength < 2), "is never negative, as other scores are")


def _errors(names: Sequence[str], z: Floats, y: Floats) -> Verdicts:
    """Columns that equal an error of a better column, in too many values for it to be chance."""
    errors = z - y
    size = np.abs(errors).mean(axis=1)
    shares = np.where(y == 0, np.nan, errors / np.abs(y))
    forms = [errors, -errors, np.abs(errors), errors**2]
    forms += [form * scale for form in (shares, -shares, np.abs(shares)) for scale in (1, 100)]
    if set(np.unique(y)) == {0, 1}:
        forms.append(-np.log(1 - np.abs(errors)))
    for form in forms:
        for at, source, gap in _equal_rows(z, form):
            is_apart = np.sqrt(np.mean((z[at] - z[source]) ** 2)) > 10 * gap
            is_rich = len(np.unique(z[at].round(9))) >= _FEWEST_ROWS - 2
            if size[source] < size[at] and is_apart and is_rich and gap <= 0.05 * z[at].std():
                yield at, f"the error of {names[source]}"


def _derived(names: Sequence[str], z: Floats, y: Floats, is_binary: bool) -> Verdicts:
    if len(np.unique(y)) >= _FEWEST_ROWS:
        yield from _all((z == y).all(axis=1), "is a copy of the truth")
    if len(z) > 2:
        others = (z.sum(axis=0) - z) / (len(z) - 1)
        distances = np.abs(z - others).max(axis=1)
        yield from _all(distances < np.median(distances) / 100, "is the mean of the other experts")
        errors = others - y
        for form in (errors, -errors, np.abs(errors), errors**2):
            is_equal = np.abs(z - form).max(axis=1) < 0.02 * z.std(axis=1)
            yield from _all(is_equal & ~is_binary, "is the error of the other experts' mean")
    if is_binary and len(z) < _MOST_TRIED:
        yield from _decisions(names, z, y)


def _decisions(names: Sequence[str], z: Floats, y: Floats) -> Verdicts:
    """Columns of 0 and 1 that follow from another column's probabilities, mistakes and all."""
    decided = (z > 0.5).astype(float)
    is_wrong = decided != (y > 0)
    is_vote = np.asarray(np.isin(z, (0, 1)).all(axis=1))
    # Good voters agree by chance, unless they share several mistakes of both kinds.
    is_telling = np.minimum(is_wrong @ (y > 0).astype(int), is_wrong @ (y <= 0).astype(int)) >= 2
    for form, reason, is_source in (
        (1.0 * ~is_wrong, "says where {} is right", is_telling),
        (1.0 * is_wrong, "says where {} is wrong", is_telling & (is_wrong.mean(axis=1) < 0.5)),
        (decided, "is just the class that {} favours", is_telling & ~is_vote),
    ):
        for at, source, gap in _equal_rows(z, np.where(is_source[:, None], form, np.nan)):
            if not gap:
                yield at, reason.format(repr(names[source]))


def _equal_rows(z: Floats, forms: Floats) -> Iterator[tuple[int, int, float]]:
    """Pairs of a varying row of z and another row of `forms` that nearly agree, and their gap."""
    is_finite = np.isfinite(forms)
    is_usable = is_finite.mean(axis=1) > 0.5
    is_known = is_finite[is_usable].all(axis=0)
    if not is_usable.any() or is_known.sum() < _FEWEST_ROWS:
        return
    # Unlike indexing, compress keeps each row contiguous for the sums along it.
    z, forms = z.compress(is_known, axis=1), forms.compress(is_known, axis=1)
    usable = np.flatnonzero(is_usable)
    # Rows that agree have the same projection, so sorting finds them without trying every pair.
    direction = np.random.default_rng(0).uniform(size=z.shape[1])
    projections = forms[usable] @ direction
    order = np.argsort(projections)
    above, spreads = np.searchsorted(projections[order], z @ direction), z.std(axis=1)
    for step in (-2, -1, 0, 1):
        sources = usable[order[np.clip(above + step, 0, len(order) - 1)]]
        differences = z - forms[sources]
        gaps = np.sqrt(np.vecdot(differences, differences) / z.shape[1])
        for at in np.flatnonzero((gaps < 0.1 * spreads) & (sources != np.arange(len(z)))).tolist():
            yield at, int(sources[at]), float(gaps[at])


def _named_intervals(names: Sequence[str], z: Floats) -> Verdicts:
    """Pairs such as ETS-lo-80 and ETS-hi-80, with another column always between them."""
    by_words = {tuple(words_of(name)): at for at, name in enumerate(names)}
    for words, low in by_words.items():
        high = by_words.get(tuple(_UPPER_WORDS.get(word, word) for word in words), low)
        if high != low and (is_known := ~np.isnan(z[low] + z[high])).sum() >= 2:
            is_between = ((z[low] <= z) & (z <= z[high]))[:, is_known].mean(axis=1) >= _NEARLY_ALL
            is_between[[low, high]] = False
            stem = set(words) - set(_UPPER_WORDS)
            is_named = any(
                set(words_of(names[at])) <= stem for at in np.flatnonzero(is_between).tolist()
            )
            if is_named or (is_between.any() and is_known.sum() >= _ENOUGH_ROWS):
                yield from dict.fromkeys((low, high), "one end of an interval").items()


def _intervals(names: Sequence[str], z: Floats, y: Floats) -> Verdicts:
    """Columns that keep to one side of the truth, and to that side of another column always."""
    errors = z - y
    above = (errors > 0).mean(axis=1) + (errors == 0).mean(axis=1) / 2
    for at in np.argsort(-np.abs(above - 0.5))[:_MOST_TRIED].tolist():
        side = np.sign(above[at] - 0.5)
        if abs(above[at] - 0.5) < 0.22:
            return
        gaps = side * (z[at] - z)
        is_inner = ((gaps >= 0).mean(axis=1) >= _NEARLY_ALL) & ((gaps > 0).mean(axis=1) > 0.5)
        is_inner &= side * (above[at] - above) >= 0.15
        if not is_inner.any():
            continue
        # A biased expert has errors of its own; an end has a mirror image, or shares the centre's.
        inner = np.flatnonzero(is_inner)
        inner = inner[np.argsort(np.abs(above[inner] - 0.5))[:_MANY]]
        widths, own = gaps[inner], errors[inner]
        mirrored = np.abs((2 * z[inner] - z[at])[:, None, :_MOST_TRIED] - z[:, :_MOST_TRIED]).max(
            axis=2
        )
        is_centre = mirrored.min(axis=1) < 0.02 * widths.mean(axis=1)
        if len(y) >= _ENOUGH_ROWS and abs(above[at] - 0.5) >= 0.3:
            is_wide = (widths.mean(axis=1) > own.std(axis=1)) & (np.abs(above[inner] - 0.5) < 0.25)
            is_tied = _correlations(own, errors[at]) > 0.5 + 1 / np.sqrt(len(y))
            is_flanked = (side * (0.5 - above[inner]) >= 0.3).any() and len(y) >= 50
            is_centre |= is_wide & (is_tied | is_flanked)
        if is_centre.any():
            other, word = names[inner[is_centre.argmax()]], "above" if side > 0 else "below"
            yield at, f"lies {word} {other!r} throughout, like one end of an interval"


def _correlations(z: Floats, y: Floats) -> Floats:
    centred = np.nan_to_num(z - np.nanmean(z, axis=1, keepdims=True))
    products = centred @ (y - y.mean())
    sizes = np.linalg.norm(centred, axis=1) * np.linalg.norm(y - y.mean())
    return np.asarray(np.nan_to_num(products / sizes))


def _all(is_found: Array, reason: str) -> Verdicts:
    return ((at, reason) for at in np.flatnonzero(is_found).tolist())
