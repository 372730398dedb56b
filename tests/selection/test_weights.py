import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special

import gadsim
from tests.support import peer

SLOPES = {
    "squared": lambda y, z, e: 2 * (z - y),
    "abs-sqrt": lambda y, z, e: (z - y) / np.sqrt((z - y) ** 2 + e),
    "abs-atan": lambda y, z, e: (
        2 / np.pi * (np.arctan((z - y) / e) + e * (z - y) / (e**2 + (z - y) ** 2))
    ),
    "logistic": lambda y, z, e: -y * special.expit(-y * z),
    "exponential": lambda y, z, e: -y * np.exp(-y * z),
    "hinge": lambda y, z, e: -y * special.expit((1 - y * z) / e),
    "poisson": lambda y, z, e: 1 - y / z,
    "cross-entropy": lambda y, z, e: -y / (z + (y < 0) * (1 - 2 * z)),
    "brier": lambda y, z, e: 4 * (z - (y > 0)),
}


def experts(seed, n, K):
    """Labels ±1, and scores of mixed quality with shared errors and one exact copy."""
    random = np.random.default_rng(seed)
    y = random.choice([-1.0, 1.0], n)
    noise = random.normal(size=(n, K)) + random.normal(size=(n, 2)) @ random.normal(size=(2, K))
    scores = y[:, None] * random.uniform(0, 1.5, K) + noise * random.uniform(0.3, 2, K)
    scores[:, -1] = scores[:, 0]
    return y, scores


@pytest.mark.parametrize("loss", SLOPES)
@settings(max_examples=15)
@given(
    seed=st.integers(0, 1000),
    n=st.sampled_from([15, 300]),
    K=st.sampled_from([3, 8, 30]),
    epsilon=st.sampled_from([0.01, 0.5]),
)
def test_the_kkt_conditions_hold(loss, seed, n, K, epsilon):
    y, predictions = experts(seed, n, K)
    if loss == "poisson":
        y, predictions = y + 1, np.exp(predictions)
    elif loss in ("cross-entropy", "brier"):
        predictions = special.expit(predictions)
    shares = np.random.default_rng(seed).dirichlet(np.ones(n))
    weights = gadsim.select_weights(
        y, predictions, loss, epsilon=epsilon, sample_weight=shares, n_folds=2
    ).weights.to_numpy()
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1, abs=1e-14)
    gradient = shares * SLOPES[loss](y, predictions @ weights, epsilon) @ predictions
    excess = gradient - gradient @ weights
    assert excess.min() > -1e-7  # no expert is worth more weight
    assert np.abs(excess * weights).max() < 1e-7  # and none that has some is worth less


def test_never_worse_than_autogluon():
    inputs, theirs = peer("autogluon_greedy_mse")
    y, predictions = inputs["y"], inputs["pred"].T
    selection = gadsim.select_weights(y, predictions)
    ours = np.mean((predictions @ selection.weights - y) ** 2)
    assert ours <= np.mean((predictions @ theirs["weights"] - y) ** 2)
    assert selection.comparison.loc["selected", "loss"] == pytest.approx(ours)


def test_a_wild_expert_an_offset_and_a_tiny_scale_do_no_harm():
    y, predictions = experts(0, 200, 6)
    predictions = predictions[:, :-1]
    expected = gadsim.select_weights(y, predictions).weights
    for scale, offset in ((1, 1e7), (1e-12, 0), (1e12, 0)):
        found = gadsim.select_weights(scale * y + offset, scale * predictions + offset).weights
        np.testing.assert_allclose(found, expected, atol=1e-6)
    # Noise that points along the residuals can only hurt; the opposite noise helps a little.
    residuals, noise = predictions @ expected - y, 1e9 * np.random.default_rng(1).normal(size=200)
    noise *= np.sign(noise @ residuals)
    hurting, helping = (gadsim.select_weights(y, np.c_[predictions, z]) for z in (noise, -noise))
    np.testing.assert_allclose(hurting.weights, [*expected, 0], atol=1e-6)
    assert hurting.weights.iloc[-1] == 0
    assert helping.comparison.loss["selected"] < np.mean(residuals**2)


def test_cross_entropy_with_classes_and_zeros():
    votes = np.eye(3)[[[0, 1], [0, 1], [0, 2], [2, 1]]]
    selection = gadsim.select_weights([0, 0, 0, 1], votes, "cross-entropy")
    np.testing.assert_allclose(selection.weights, [0.75, 0.25])
    assert not selection.helps
    with pytest.raises(ValueError, match="at row 3; set smoothing"):
        gadsim.select_weights([0, 0, 0, 0], votes, "cross-entropy")


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("size", [1, 2, 3])
def test_pruning_finds_the_best_subset_of_small_problems(seed, size):
    y, predictions = experts(seed, 200, 12)
    errors = predictions[:, :-1] - y[:, None]
    best = np.inf
    for subset in itertools.chain(*(itertools.combinations(errors.T, k + 1) for k in range(size))):
        unscaled = np.linalg.solve(np.inner(subset, subset) / 200, np.ones(len(subset)))
        best = min(best, 1 / unscaled.sum()) if unscaled.min() >= 0 else best
    selection = gadsim.select_weights(y, predictions, max_experts=size, n_folds=2)
    assert np.count_nonzero(selection.weights) <= size
    assert selection.comparison.loss["selected"] == pytest.approx(best)


def test_leave_one_out_against_a_closed_form():
    y, predictions = experts(0, 12, 3)
    a, b = (predictions[:, :2] - y[:, None]).T
    held_out = []
    for row in range(12):
        rest = np.arange(12) != row
        share = np.clip((b * (b - a))[rest].sum() / ((b - a) ** 2)[rest].sum(), 0, 1)
        held_out.append((share * a[row] + (1 - share) * b[row]) ** 2)
    comparison = gadsim.select_weights(y, predictions[:, :2], n_folds=12).comparison
    assert comparison.cv_loss["selected"] == pytest.approx(np.mean(held_out))
    assert comparison.cv_loss["equal"] == pytest.approx(np.mean((a + b) ** 2) / 4)
    assert comparison.index.tolist() == ["selected", "equal", "best_expert", "random"]


def test_the_verdict():
    noise = np.random.default_rng(0).normal(size=(100, 20))
    alike = gadsim.select_weights(0, noise, max_experts=3)
    assert not alike.helps
    assert "Selection does not help: on held-out rows it is worse" in repr(alike)
    mixed = gadsim.select_weights(0, pd.DataFrame(noise * np.arange(1, 21)).add_prefix("<m>"))
    assert mixed.helps
    assert mixed.weights.idxmax() == "<m>0"
    assert "&lt;m&gt;0" in mixed._repr_html_()
    assert "too few instances" in gadsim.select_weights(0, noise[:1]).verdict


def test_bad_input():
    with pytest.raises(ValueError, match="max_experts must be at least 1"):
        gadsim.select_weights(0, [[1, 2]], max_experts=0)
    with pytest.raises(ValueError, match="loss must be one of"):
        gadsim.select_weights(0, [[1, 2]], "zero-one")
