"""Settings for the tests and for the examples in docstrings."""

from collections.abc import Iterator

import matplotlib
import pytest
from hypothesis import settings

matplotlib.use("agg")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _close_figures() -> Iterator[None]:
    yield
    from matplotlib.pyplot import close

    close("all")
