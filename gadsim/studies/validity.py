"""Where each approximation is the one to trust."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from gadsim.plots.style import BLACK, BLUE, MU_LABEL, RED, new_canvas, styled
from gadsim.plots.sweep import cell_edges
from gadsim.simulation.api import simulate

# Areas have no line style to tell them apart, so these differ in lightness too.
_COLOURS = {"gad": RED, "wgt": BLUE, "gb": "#F0D5E4"}


def run(seed: int, n_jobs: int | None, progress: bool | None) -> pd.DataFrame:
    """The three median errors of the smooth hinge at K = 7, and which is least."""
    table = simulate(
        "hinge",
        K=7,
        mu=np.linspace(-4, 6, 41),
        sigma2=2.0 ** np.arange(-5, 4),
        epsilon=[0.1, 0.5, 2],
        n_samples=20_000,
        seed=seed,
        n_jobs=n_jobs,
        progress=progress,
    )
    errors = table.pivot(index=["epsilon", "sigma2", "mu"], columns="quantity", values="median")
    errors = errors[[f"err_{method}" for method in _COLOURS]]
    # Far from the knee the diversity vanishes, so GAD is WGT, and errors are lost in rounding.
    two_least = np.sort(errors.to_numpy(), axis=1)[:, :2]
    closest = errors.idxmin(axis=1).str.removeprefix("err_")
    true_loss = table.query("quantity == 'true_loss'").set_index(errors.index.names)["median"]
    is_clear = two_least[:, 1] - two_least[:, 0] > 1e-12 * true_loss.loc[errors.index]
    return errors.assign(closest=closest.where(is_clear, "tie")).reset_index()


def draw(table: pd.DataFrame) -> Any:
    """A map over μ and σ² for each ε."""
    colours = _COLOURS | {"tie": "#D0D0D0"}
    codes = table.assign(code=table["closest"].map(list(colours).index))
    with styled():
        canvas = new_canvas((7.6, 3.4), (1, 3), sharey=True)
        axes = canvas.exactly(3)
        for ax, (epsilon, part) in zip(axes, codes.groupby("epsilon"), strict=True):
            grid = part.pivot(index="sigma2", columns="mu", values="code")
            x, y = (
                cell_edges(grid.columns.to_numpy()),
                2 ** cell_edges(np.log2(grid.index.to_numpy())),
            )
            palette = ListedColormap(list(colours.values()))
            ax.pcolormesh(x, y, grid, cmap=palette, vmin=0, vmax=len(colours) - 1, rasterized=True)
            ax.axvline(1, color=BLACK, linewidth=0.9, linestyle=":")
            ax.set(yscale="log", xlabel=MU_LABEL, title=rf"$\varepsilon$ = {epsilon:g}")
            ax.grid(False)
        axes[0].set_ylabel(r"Experts' variance $\sigma^2$")
        legend = [
            Patch(color=colour, label="Tie" if name == "tie" else name.upper())
            for name, colour in colours.items()
        ]
        return canvas.finish("The closest approximation to the smooth hinge loss, $K$ = 7", legend)
