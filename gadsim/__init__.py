"""Why ensembles work: the Generalized Ambiguity Decomposition, simulated and applied.

The names in ``__all__`` are the public interface; the modules behind them are private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gadsim.decomposition import decompose as decompose
    from gadsim.losses.custom import Loss as Loss
    from gadsim.pairwise import pairwise_diversity as pairwise_diversity
    from gadsim.plots.curves import plot_boosting as plot_boosting
    from gadsim.plots.curves import plot_curves as plot_curves
    from gadsim.plots.curves import plot_errors as plot_errors
    from gadsim.plots.sweep import plot_sweep as plot_sweep
    from gadsim.simulation.api import simulate as simulate
    from gadsim.simulation.voting import majority_vote as majority_vote

__version__ = "0.1.0"

# Imported on first use, so that `gadsim --help` waits for neither Numba nor seaborn.
_HOMES = {
    "Loss": "losses.custom",
    "decompose": "decomposition",
    "majority_vote": "simulation.voting",
    "pairwise_diversity": "pairwise",
    "plot_boosting": "plots.curves",
    "plot_curves": "plots.curves",
    "plot_errors": "plots.curves",
    "plot_sweep": "plots.sweep",
    "simulate": "simulation.api",
}
__all__ = list(_HOMES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'gadsim' has no attribute {name!r}")
        return getattr(import_module(f"gadsim.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
