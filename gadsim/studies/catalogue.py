"""The studies by name. Each is a module with `run(seed, n_jobs, progress)` and `draw(table)`."""

from importlib import import_module
from types import ModuleType

from gadsim.checks import one_of

STUDIES = {
    "majority-vote": "the error of a majority against K, for correlated voters",
    "correlation": "what correlation does to the ensemble's variance and to diversity",
    "ensemble-size": "the gain over a single expert, against K",
    "validity": "which of GAD, WGT and GB is closest to the true loss",
}


def load_study(name: str) -> ModuleType:
    """The module of this study."""
    return import_module(f"gadsim.studies.{one_of('study', name, STUDIES).replace('-', '_')}")
