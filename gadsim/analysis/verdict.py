"""The comparison of an ensemble with its best expert, which was picked on the same rows."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from gadsim.analysis.evidence import Estimates, RunningMeans, stretches_if_serial
from gadsim.analysis.survey import Survey, excess, exposure
from gadsim.arrays import Array, Floats
from gadsim.data.averages import count_independent
from gadsim.data.ensemble import Ensemble
from gadsim.data.validation import slabs
from gadsim.reports.parts import counted, short


class Verdict(NamedTuple):
    """What the rows show, and what was assumed of them."""

    claim: str
    assumption: str


class Rival(NamedTuple):
    """An expert beside the ensemble, in some rows."""

    position: int
    loss: Floats
    gain: Floats  # of the ensemble over it
    weights: Floats  # how much each row counts; they sum to 1


def best_rival(
    ensemble: Ensemble, found: Survey, rows: Array, part: Any, out_of_bag: bool
) -> Rival:
    """The best expert in these rows, which are those of a part or a slice of the parts.

    Experts that chose their own rows are ranked by how they fare against the ensemble there,
    so that none is best for having skipped the hard ones.
    """
    is_alike = ensemble.experts.present is None or out_of_bag
    totals = (found.loss_by_part if is_alike else found.gain_by_part)[part].sum(axis=0)
    exposures = found.exposure_by_part[part].sum(axis=0)
    judged = np.flatnonzero(exposures)
    best = int(judged[np.argmin(totals[judged] / exposures[judged])])

    loss, weights = np.empty((2, len(rows)))
    for slab in slabs(len(rows), max(len(ensemble.weights), 8 * ensemble.targets.shape[1])):
        y = ensemble.targets[rows[slab], None].astype(float)
        z = ensemble.loss.expanded(
            y, ensemble.predictions[rows[slab], best, None], ensemble.settings
        )
        loss[slab] = ensemble.losses(*ensemble.loss.condensed(y, z))[:, 0]
        judging = exposure(ensemble, rows[slab], out_of_bag)
        weights[slab] = judging[:, best if judging.shape[1] > 1 else 0]
    return Rival(best, loss, excess(loss, found.true_loss[rows]), weights / weights.sum())


def judge(ensemble: Ensemble, found: Survey, best: Rival, out_of_bag: bool) -> Verdict:
    """Say whether the ensemble beats its best expert."""
    gains, groups = found.gains, ensemble.groups
    if groups is not None:
        count = counted(count_independent(ensemble.row_weights, groups), "group")
        assumed = f"assumes that the rows form {count}, independent of each other"
    elif (stretches := stretches_if_serial(best.gain, best.weights)) is None:
        assumed = "assumes independent rows"
    else:
        running = RunningMeans(len(ensemble.weights), stretches)
        for chunk in ensemble.chunks():
            own = ensemble.losses(chunk.y, chunk.z)
            gain = excess(own, found.true_loss[chunk.rows, None])
            running.add(chunk.rows, gain, exposure(ensemble, chunk.rows, out_of_bag))
        gains = running.finish()
        assumed = (
            f"takes {stretches.max() + 1} stretches of rows as independent, since neighbouring "
            "rows are alike (the tables' standard errors still assume independent rows, until "
            "groups are given)"
        )
    return Verdict(
        _claim(gains, ensemble.names.tolist(), best.position, ensemble.loss.name),
        f"The verdict {assumed}, and allows for the best expert being picked on the same rows.",
    )


def _claim(gains: Estimates, names: list[Hashable], best: int, loss: str) -> str:
    gain, error = float(gains.means[best]), float(gains.errors[best])
    outcome = "beats" if gain > 0 else "trails" if gain < 0 else "does not beat"
    text = f"The ensemble {outcome} its best expert, {names[best]}"
    if not (gain and np.isfinite(gain)):
        return f"{text}."
    how_sure = (
        "too few rows or groups to test" if np.isnan(error) else f"standard error {short(error)}"
    )
    text += f", by {short(abs(gain))} in {loss} loss ({how_sure})"

    is_judged = gains.n_units > 0
    with np.errstate(invalid="ignore"):
        if gain < 0:
            # The luckiest of many experts has a lead, though none of them be better.
            is_clear = -gain > gains.margins(rivals=int(is_judged.sum()))[best]
            return f"{text}." if is_clear else f"{text}, which could be chance."
        # Any expert may be the best in truth, so the ensemble must clearly beat each one.
        is_close = is_judged & ~(gains.means > gains.margins()) & (gains.means < np.inf)
    if is_close[best]:
        return f"{text}, which could be chance."
    if is_close.any():
        return f"{text}, but its lead over {names[is_close.argmax()]} could be chance."
    return f"{text}."
