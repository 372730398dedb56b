import numpy as np
import pytest
from scipy import stats


@pytest.fixture(scope="session")
def exact():
    """A statistic of three terms of squared error, at K = 7, μ = 1.5, σ² = 2 and y = 1."""
    laws = {
        "diversity": stats.chi2(6, scale=2 / 7),
        "true_loss": stats.ncx2(1, 0.5**2 * 7 / 2, scale=2 / 7),
        "wgt": stats.ncx2(7, 0.5**2 * 7 / 2, scale=2 / 7),
    }

    def of(statistic):
        level = 0.5 if statistic == "median" else statistic
        return {
            name: law.mean() if statistic == "mean" else law.ppf(level)
            for name, law in laws.items()
        }

    return of


@pytest.fixture(scope="session")
def covariance():
    """Four experts of unequal variance, two of them nearly alike and one opposed."""
    loadings = np.array([[1, 0.2, 0, 0], [0.9, 0.3, 0.1, 0], [-0.5, 0, 1.5, 0], [0, 0.1, 0.2, 0.4]])
    return loadings @ loadings.T
