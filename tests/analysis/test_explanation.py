import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import gadsim

RANDOM = np.random.default_rng(0)
SCORES, BINARY = RANDOM.normal(size=(60, 4)), RANDOM.integers(0, 2, 60)
PROBABILITIES, CLASSES = RANDOM.dirichlet([1, 1, 1], (60, 4)), RANDOM.integers(0, 3, 60)
WEIGHTS = np.array([0.1, 0.5, 0, 0.4])
# y, predictions, and the loss of one expert's predictions, typed out afresh
CASES = {
    "squared": (CLASSES, SCORES, lambda z: (z - CLASSES) ** 2),
    "abs-sqrt": (CLASSES, SCORES, lambda z: np.sqrt((z - CLASSES) ** 2 + 0.5) - 0.5**0.5),
    "logistic": (BINARY, SCORES, lambda z: np.log1p(np.exp(z * (1 - 2 * BINARY)))),
    "exponential": (BINARY, SCORES, lambda z: np.exp(z * (1 - 2 * BINARY))),
    "hinge": (BINARY, SCORES, lambda z: np.log1p(np.exp(2 + 2 * z * (1 - 2 * BINARY))) / 2),
    "poisson": (
        CLASSES,
        np.exp(SCORES),
        lambda z: special.xlogy(CLASSES, CLASSES / z) - CLASSES + z,
    ),
    "brier": (CLASSES, PROBABILITIES, lambda z: ((z - np.eye(3)[CLASSES]) ** 2).sum(axis=1)),
    "cross-entropy": (CLASSES, PROBABILITIES, lambda z: -np.log(z[np.arange(60), CLASSES])),
}


@pytest.mark.parametrize("loss", CASES)
def test_against_the_definitions(loss):
    y, predictions, loss_of = CASES[loss]
    result = gadsim.analyze(y, predictions, loss, weights=WEIGHTS)

    def ensemble(weights):
        return loss_of(np.average(predictions, axis=1, weights=weights))

    own = np.array([loss_of(predictions[:, k]) for k in range(4)])
    true_loss, best = ensemble(WEIGHTS), own.mean(axis=1).argmin()
    np.testing.assert_allclose(result.instances.true_loss, true_loss)
    np.testing.assert_allclose(result.instances.ambiguity, WEIGHTS @ own - true_loss, atol=1e-14)
    np.testing.assert_allclose(result.experts.loss, own.mean(axis=1))
    dropped = [ensemble(WEIGHTS * (np.arange(4) != k)).mean() - true_loss.mean() for k in range(4)]
    np.testing.assert_allclose(result.experts.drop_change, dropped, atol=1e-14)
    assert result.standard_errors.true_loss == pytest.approx(stats.sem(true_loss))
    assert result.standard_errors.gain_over_best == pytest.approx(stats.sem(own[best] - true_loss))
    assert (result.best_expert, result.beats_best_expert) == (
        best,
        true_loss.mean() < own[best].mean(),
    )
    assert ("diversity" in result.summary) == (loss not in ("poisson", "cross-entropy"))

    # An expert's part of the ambiguity is its height over the tangent at the ensemble.
    f = np.average(predictions, axis=1, weights=WEIGHTS)
    steps = [1e-6 * (predictions[:, k] - f) for k in range(4)]
    slopes = np.array([(loss_of(f + step) - loss_of(f - step)) / 2e-6 for step in steps])
    parts = WEIGHTS * (own - true_loss - slopes).mean(axis=1)
    np.testing.assert_allclose(
        result.experts.ambiguity_share * result.summary.ambiguity, parts, 1e-6
    )


def test_gads_terms_and_equation_103():
    terms, result = gadsim.decompose(BINARY, SCORES), gadsim.analyze(BINARY, SCORES, "hinge")
    assert result.instances[terms.columns].equals(terms)
    for method in ("gad", "wgt", "gb"):
        expected = abs(1 - terms[method] / terms.true_loss).median()
        assert result.summary[f"rel_err_{method}"] == pytest.approx(expected)


@pytest.mark.parametrize("loss", ["hinge", "brier", "cross-entropy"])
def test_sample_weights_act_as_repeated_rows(loss):
    (y, predictions, _), counts = CASES[loss], np.resize([0, 1, 3, 2], 60)
    weighted = gadsim.analyze(y, predictions, loss, sample_weight=counts)
    repeated = gadsim.analyze(y.repeat(counts), predictions.repeat(counts, axis=0), loss)
    pd.testing.assert_series_equal(weighted.summary, repeated.summary)
    pd.testing.assert_frame_equal(weighted.experts, repeated.experts)


def test_an_offset_changes_nothing():
    predictions = np.round(SCORES * 1024) / 1024
    near, far = (
        gadsim.analyze(CLASSES + shift, predictions + shift, weights=WEIGHTS) for shift in (0, 1e9)
    )
    pd.testing.assert_frame_equal(near.experts, far.experts, rtol=1e-12)
    assert far.summary.ambiguity == pytest.approx(near.summary.ambiguity, rel=1e-12)


def test_the_default_loss_fits_the_data():
    chances = special.expit(SCORES)
    cases = [(CLASSES, SCORES), (BINARY, SCORES), (BINARY, chances), (CLASSES, PROBABILITIES)]
    assert [gadsim.analyze(*case).loss for case in cases] == [
        "squared",
        "logistic",
        "brier",
        "brier",
    ]


@pytest.mark.parametrize("loss", ["brier", "cross-entropy"])
def test_a_single_probability_is_that_of_the_positive_class(loss):
    chances = special.expit(SCORES)
    both = gadsim.analyze(BINARY, np.stack([1 - chances, chances], axis=2), loss)
    pd.testing.assert_series_equal(
        gadsim.analyze(2 * BINARY - 1, chances, loss).summary, both.summary
    )


def test_probabilities_under_a_margin_loss_get_a_warning():
    with pytest.warns(UserWarning, match="look like probabilities"):
        gadsim.analyze(BINARY, special.expit(SCORES), "hinge")


@pytest.mark.parametrize("K", [1, 3])
def test_identical_experts_do_not_beat_themselves(K):
    result = gadsim.analyze(CLASSES, SCORES[:, :1].repeat(K, axis=1))
    assert (result.summary.ambiguity, result.beats_best_expert) == (0, False)
    assert "does not beat" in repr(result)
    assert result.plot().axes


def test_names_stay_text():
    names = [r"$\frac{$", "_hidden", "<script>x</script>", "\x1b[2J"]
    result = gadsim.analyze(CLASSES, pd.DataFrame(SCORES, columns=names))
    assert "<script>" not in result._repr_html_()
    assert "&lt;script&gt;" in result._repr_html_()
    assert "\x1b" not in repr(result)
    figure = result.plot()
    figure.canvas.draw()
    assert {r"\$\frac{\$", "_hidden"} <= {
        text.get_text() for text in figure.axes[1].get_yticklabels()
    }


def test_many_experts_stay_readable():
    result = gadsim.analyze(CLASSES, RANDOM.normal(size=(60, 500)))
    assert len(repr(result).splitlines()) < 40
    _, points, heat_map, _ = result.plot().axes
    assert len(points.texts) <= 2
    assert heat_map.images[0].get_array().shape == (500, 500)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((BINARY, SCORES, "brier"), "must be probabilities"),
        ((CLASSES, PROBABILITIES / 2), "with sums from 0.5"),
        ((CLASSES + 1, PROBABILITIES), "only the classes 0, 1, 2, got 3"),
        ((BINARY, PROBABILITIES, "hinge"), r"hinge loss must have shape \(n, K\)"),
        ((CLASSES, SCORES, "poisson"), "predictions must not be negative"),
        ((CLASSES, SCORES, "bier"), "did you mean 'brier'"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        gadsim.analyze(*arguments)


def test_bad_settings():
    with pytest.raises(ValueError, match="sample_weight must not be negative"):
        gadsim.analyze(CLASSES, SCORES, sample_weight=-BINARY)
    with pytest.raises(ValueError, match="smoothing applies only"):
        gadsim.analyze(CLASSES, SCORES, smoothing=0.1)


def test_a_float32_rounding_does_not_change_the_chosen_loss():
    assert gadsim.analyze([0, 1], [[0.1, -1e-8], [0.9, 1.0000001]]).loss == "brier"


@pytest.mark.parametrize(
    ("y", "predictions", "message"),
    [
        ([0, 1], [[10, 20], [90, 70]], "never give a negative score"),
        ([0, 1], [[0.1, -3], [0.9, 2]], "1 of the experts never"),
        ([0, 1, 2] * 2, [[0, 1], [1, 2], [1, 2]] * 2, "look like class labels"),
    ],
)
def test_a_doubtful_choice_of_loss_is_not_silent(y, predictions, message):
    with pytest.warns(UserWarning, match=message):
        gadsim.analyze(y, predictions)


@pytest.mark.parametrize(("y", "remedy"), [([1, 2], "--positive"), (["a", "b"], "as booleans")])
def test_other_codes_for_two_classes_are_refused_with_the_remedy(y, remedy):
    with pytest.raises(ValueError, match=remedy):
        gadsim.analyze(y, [[0.1, 0.2], [0.9, 0.7]])


def test_the_target_among_the_experts_gets_a_note():
    (note,) = gadsim.analyze([1.5, 2.5], [[1, 1.5], [2, 2.5]]).notes
    assert "Expert 1 is always exactly right" in note
