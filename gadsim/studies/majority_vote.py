"""More voters help only as far as they err independently."""

from typing import Any

import pandas as pd

from gadsim.plots.style import new_canvas, series, styled
from gadsim.simulation.voting import majority_vote

_ERROR = 0.3


def run(seed: int, n_jobs: int | None, progress: bool | None) -> pd.DataFrame:
    """The exact and the simulated error for each K and ρ."""
    sizes, rhos = (1, 3, 5, 7, 11, 15, 21, 27, 35, 43, 51), (0, 0.05, 0.2, 0.5, 0.9)
    return majority_vote(sizes, _ERROR, rhos, seed=seed, n_jobs=n_jobs, progress=progress)


def draw(table: pd.DataFrame) -> Any:
    """Exact curves through simulated points."""
    with styled():
        canvas = new_canvas((6.4, 4.2), (1, 1))
        (ax,) = canvas.exactly(1)
        for position, (rho, rows) in enumerate(table.groupby("rho")):
            style = series(position)
            ax.plot(rows["K"], rows["exact"], label=rf"$\rho$ = {rho:g}", **style)
            bars = [rows["simulated"] - rows["ci_low"], rows["ci_high"] - rows["simulated"]]
            ax.errorbar(rows["K"], rows["simulated"], bars, fmt="o", ms=3, color=style["color"])
        ax.set(xlabel="Voters $K$", ylabel="Chance that the majority is wrong", yscale="log")
        title = f"Voters who are each wrong with chance {_ERROR}: exact lines, simulated points"
        return canvas.finish(title, ax.get_legend_handles_labels()[0])
