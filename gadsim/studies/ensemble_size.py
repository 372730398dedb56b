"""What each further expert buys."""

from typing import Any

import pandas as pd

from gadsim.plots.facets import describe
from gadsim.plots.style import new_canvas, series, styled
from gadsim.simulation.api import simulate

_SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)


def run(seed: int, n_jobs: int | None, progress: bool | None) -> pd.DataFrame:
    """The median ambiguity for each K, and `gain`, its ratio to the median weighted loss."""
    table = simulate(
        ["squared", "logistic", "hinge"],
        _SIZES,
        mu=1,
        rho=[0, 0.2, 0.5],
        n_samples=50_000,
        seed=seed,
        n_jobs=n_jobs,
        progress=progress,
    )
    table = table[table["quantity"] == "err_wgt"].merge(
        table.loc[table["quantity"] == "wgt", ["loss", "K", "rho", "median"]],
        on=["loss", "K", "rho"],
        suffixes=("", "_wgt"),
    )
    return table.assign(gain=table["median"] / table["median_wgt"]).drop(columns="median_wgt")


def draw(table: pd.DataFrame) -> Any:
    """The gain against K, for each loss and ρ."""
    with styled():
        canvas = new_canvas((7.6, 3.4), (1, 3), sharey=True)
        axes = canvas.exactly(3)
        for ax, (_, part) in zip(axes, table.groupby("loss", sort=False), strict=True):
            for position, (rho, rows) in enumerate(part.groupby("rho")):
                label = rf"$\rho$ = {rho:g}"
                ax.plot(rows["K"], rows["gain"], marker="o", ms=3, label=label, **series(position))
            ax.set(xscale="log", xlabel="Experts $K$", title=describe(part, ["loss"]), ylim=(0, 1))
            ax.set_xticks([1, 4, 16, 64], ["1", "4", "16", "64"])
            ax.minorticks_off()
        axes[0].set_ylabel("Gain: ambiguity / WGT (medians)")
        title = r"The share of the experts' loss that averaging removes ($\mu$ = 1, $\sigma^2$ = 2)"
        return canvas.finish(title, ax.get_legend_handles_labels()[0])
