"""Why ensembles work: the Generalized Ambiguity Decomposition, simulated and applied.

The names in ``__all__`` are the public interface; the modules behind them are private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gadsim.decomposition import decompose as decompose
    from gadsim.ensembles.analysis import analyze as analyze
    from gadsim.ensembles.bias_variance import bias_variance as bias_variance
    from gadsim.ensembles.extraction import extract_experts as extract_experts
    from gadsim.ensembles.measures import diversity_measures as diversity_measures
    from gadsim.ensembles.measures import pairwise_measures as pairwise_measures
    from gadsim.ensembles.model_analysis import analyze_model as analyze_model
    from gadsim.ensembles.resampling import bias_variance_model as bias_variance_model
    from gadsim.ensembles.selection import select_weights as select_weights
    from gadsim.losses.custom import Loss as Loss
    from gadsim.pairwise import pairwise_diversity as pairwise_diversity
    from gadsim.plots.bias_variance import plot_bias_variance as plot_bias_variance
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
    "analyze": "ensembles.analysis",
    "analyze_model": "ensembles.model_analysis",
    "bias_variance": "ensembles.bias_variance",
    "bias_variance_model": "ensembles.resampling",
    "decompose": "decomposition",
    "diversity_measures": "ensembles.measures",
    "extract_experts": "ensembles.extraction",
    "majority_vote": "simulation.voting",
    "pairwise_diversity": "pairwise",
    "pairwise_measures": "ensembles.measures",
    "plot_bias_variance": "plots.bias_variance",
    "plot_boosting": "plots.curves",
    "plot_curves": "plots.curves",
    "plot_errors": "plots.curves",
    "plot_sweep": "plots.sweep",
    "select_weights": "ensembles.selection",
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
