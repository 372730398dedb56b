"""The studies by name. Each is a module with `run(seed, n_jobs, progress)` and `draw(table)`."""

from importlib import import_module
from types import ModuleType

from gadsim.checks import one_of, optional_module

STUDIES = {
    "majority-vote": "the error of a majority against K, for correlated voters",
    "correlation": "what correlation does to the ensemble's variance and to diversity",
    "ensemble-size": "the gain over a single expert, against K",
    "validity": "which of GAD, WGT and GB is closest to the true loss",
    "bagging": "variance against the number of members, and out-of-bag against test error",
    "random-forest": "features per split against the trees' correlation, diversity and loss",
    "boosting": "the true loss, GAD, WGT and GB, round by round",
}
_WITH_LEARNERS = ("bagging", "random-forest", "boosting")


def load_study(name: str) -> ModuleType:
    """The module of this study."""
    if one_of("study", name, STUDIES) in _WITH_LEARNERS:
        optional_module("sklearn", "sklearn")
    return import_module(f"gadsim.studies.{name.replace('-', '_')}")
