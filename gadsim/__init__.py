"""Why ensembles work: the Generalized Ambiguity Decomposition, simulated and applied.

The names in ``__all__`` are the public interface; the modules behind them are private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gadsim.analysis.bias_variance import bias_variance as bias_variance
    from gadsim.analysis.decomposition import decompose as decompose
    from gadsim.analysis.explanation import analyze as analyze
    from gadsim.analysis.measures import diversity_measures as diversity_measures
    from gadsim.analysis.measures import pairwise_measures as pairwise_measures
    from gadsim.analysis.pairwise import pairwise_diversity as pairwise_diversity
    from gadsim.losses.custom.loss import Loss as Loss
    from gadsim.models.extraction import extract_experts as extract_experts
    from gadsim.models.model_analysis import analyze_model as analyze_model
    from gadsim.models.refitting import bias_variance_model as bias_variance_model
    from gadsim.plots.bias_variance import plot_bias_variance as plot_bias_variance
    from gadsim.plots.curves import plot_boosting as plot_boosting
    from gadsim.plots.curves import plot_curves as plot_curves
    from gadsim.plots.curves import plot_errors as plot_errors
    from gadsim.plots.sweep import plot_sweep as plot_sweep
    from gadsim.selection.weights import select_weights as select_weights
    from gadsim.simulation.api import simulate as simulate
    from gadsim.simulation.voting import majority_vote as majority_vote

__version__ = "0.1.0"

# Imported on first use, so that `gadsim --help` waits for neither Numba nor seaborn.
_HOMES = {
    "Loss": "losses.custom.loss",
    "analyze": "analysis.explanation",
    "analyze_model": "models.model_analysis",
    "bias_variance": "analysis.bias_variance",
    "bias_variance_model": "models.refitting",
    "decompose": "analysis.decomposition",
    "diversity_measures": "analysis.measures",
    "extract_experts": "models.extraction",
    "majority_vote": "simulation.voting",
    "pairwise_diversity": "analysis.pairwise",
    "pairwise_measures": "analysis.measures",
    "plot_bias_variance": "plots.bias_variance",
    "plot_boosting": "plots.curves",
    "plot_curves": "plots.curves",
    "plot_errors": "plots.curves",
    "plot_sweep": "plots.sweep",
    "select_weights": "selection.weights",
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
