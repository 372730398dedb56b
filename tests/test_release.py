"""What commit 2b9bd45 released. Later releases may add to it, and may change none of it."""

import inspect
import json

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble

import gadsim
from tests.support import REFERENCE_FILES, ROOT, command

RELEASED = REFERENCE_FILES / "released"
SIGNATURES = {
    "Loss": "value, slope, curvature, peak=None, *, name='custom', margin=False",
    "analyze": "y, predictions, loss=None, *, epsilon=0.5, weights=None, "
    "sample_weight=None, smoothing=0.0",
    "analyze_model": "model, X, y, loss=None, *, epsilon=0.5, sample_weight=None, "
    "smoothing=0.0, out_of_bag=False",
    "bias_variance": "y, predictions, loss='squared', *, weights=None, smoothing=0.0",
    "bias_variance_model": "model, X_train, y_train, X_test, y_test, loss=None, *, n_trials=50, "
    "parameter=None, values=None, smoothing=0.0, seed=0, n_jobs=None, "
    "progress=None",
    "decompose": "y, predictions, loss='hinge', epsilon=0.5, weights=None",
    "diversity_measures": "y, labels",
    "extract_experts": "model, X",
    "majority_vote": "K=21, error=0.3, rho=0.0, *, n_samples=100000, seed=0, n_jobs=None, "
    "progress=None",
    "pairwise_diversity": "y, predictions, loss='hinge', epsilon=0.5, weights=None",
    "pairwise_measures": "y, labels",
    "plot_bias_variance": "table, ax=None, *, fig=None",
    "plot_boosting": "table, ax=None, *, fig=None",
    "plot_curves": "table, ax=None, *, fig=None",
    "plot_errors": "table, ax=None, *, fig=None, tight=False",
    "plot_sweep": "table, ax=None, *, fig=None",
    "select_weights": "y, predictions, loss='squared', max_experts=None, *, epsilon=0.5, "
    "sample_weight=None, smoothing=0.0, n_folds=5, seed=0",
    "simulate": "loss='hinge', K=7, mu=None, sigma2=2.0, epsilon=0.5, rho=0.0, "
    "distribution='gaussian', y=1.0, weights=None, n_samples=1000, seed=0, "
    "n_jobs=None, progress=None, cache=None",
}
FLAGS = {
    "curves": "--loss --K --mu --sigma2 --epsilon --rho --distribution --y --weights "
    "--n-samples --cache --seed --n-jobs --scheduler --progress --no-progress --out "
    "--format",
    "errors": "--tight --loss --K --mu --sigma2 --epsilon --rho --distribution --y --weights "
    "--n-samples --cache --seed --n-jobs --scheduler --progress --no-progress --out "
    "--format",
    "boosting": "--loss --K --mu --sigma2 --epsilon --rho --distribution --y --weights "
    "--n-samples --cache --seed --n-jobs --scheduler --progress --no-progress --out "
    "--format",
    "figures": "--n-samples --cache --seed --n-jobs --scheduler --progress --no-progress --out "
    "--format",
    "sweep": "--loss --K --mu --sigma2 --epsilon --rho --distribution --y --weights "
    "--n-samples --cache --seed --n-jobs --scheduler --progress --no-progress --out "
    "--format",
    "study": "--seed --n-jobs --scheduler --progress --no-progress --out --format",
    "tables": "--data-dir --n-seeds --seed --n-jobs --scheduler --progress --no-progress --out "
    "--format",
    "analyze": "--target --loss --epsilon --smoothing --experts --sample-weight --positive "
    "--decimal --sheet --drop-missing --json --out --format --weights",
    "select": "--target --loss --epsilon --smoothing --experts --sample-weight --positive "
    "--decimal --sheet --drop-missing --json --out --max-experts --n-folds --seed",
}
SCRIPTS = (
    "benchmark",
    "fig_boosting",
    "fig_curves",
    "fig_errors",
    "make_figures",
    "make_tables",
    "sweep",
)
READING_KEYS = {"loss", "target", "used", "left_out", "n_instances", "n_dropped"}
JSON_KEYS = {
    "analyze": {"summary", "standard_errors", "best_expert", "beats_best_expert", "experts"},
    "select": {"weights", "comparison", "helps", "verdict"},
}
LOSSES = ["squared", "abs-atan", "abs-sqrt", "logistic", "exponential", "hinge"]

random = np.random.default_rng(0)
X = random.normal(size=(12, 3))
VALUES, LABELS = X @ [1, 2, 3], (X[:, 0] > 0).astype(int)
SCORES = VALUES[:, None] + random.normal(size=(12, 3))
SHARES = random.dirichlet(np.ones(3), size=(2, 12, 3))
CLASSES = np.arange(12) % 3


def fields(result, names):
    return {name: getattr(result, name) for name in names.split()}


def analysis(result):
    found = fields(result, "summary standard_errors experts loss best_expert beats_best_expert")
    return found | {"instances": result.instances[:2], "notes": type(result.notes).__name__}


def selection(result):
    return fields(result, "weights comparison loss helps") | {"verdict": bool(result.verdict)}


def stumps():
    """Any version of scikit-learn fits these alike, which is not so of a bootstrap."""
    return ensemble.GradientBoostingRegressor(n_estimators=3, max_depth=1, random_state=0)


def pseudo_huber():
    return gadsim.Loss(
        lambda y, z: np.hypot(z - y, 1) - 1,
        lambda y, z: (z - y) / np.hypot(z - y, 1),
        lambda y, z: np.hypot(z - y, 1) ** -3,
    )


def refitted():
    from sklearn.linear_model import Ridge

    return gadsim.bias_variance_model(Ridge(), X, VALUES, X[:3], VALUES[:3], n_trials=3, n_jobs=1)


CALLS = {
    "simulate": lambda: gadsim.simulate(LOSSES, mu=0.7, n_samples=5001, seed=3),
    "simulate laws": lambda: gadsim.simulate(
        "hinge", 3, -1, 0.5, 0.2, 0.3, ["laplace", "uniform", "student-t:4"], -1, [3, 2, 1], 100
    ),
    "majority_vote": lambda: gadsim.majority_vote([4, 5], 0.3, 0.2, n_samples=999, seed=1),
    "decompose": lambda: {
        loss: gadsim.decompose(LABELS[:2], SCORES[:2], loss, 0.3, [1, 2, 3]) for loss in LOSSES
    },
    "Loss": lambda: gadsim.decompose(VALUES[:2], SCORES[:2], pseudo_huber()),
    "pairwise_diversity": lambda: gadsim.pairwise_diversity(LABELS, SCORES),
    "analyze values": lambda: analysis(gadsim.analyze(VALUES, SCORES, sample_weight=CLASSES)),
    "analyze scores": lambda: analysis(gadsim.analyze(LABELS, SCORES, weights=[0, 1, 2])),
    "analyze classes": lambda: analysis(gadsim.analyze(CLASSES, SHARES[0])),
    "analyze smoothed": lambda: analysis(
        gadsim.analyze(CLASSES, SHARES[0], "cross-entropy", smoothing=0.1)
    ),
    "analyze counts": lambda: analysis(gadsim.analyze(CLASSES, np.abs(SCORES), "poisson")),
    "analyze_model": lambda: analysis(gadsim.analyze_model(stumps().fit(X, VALUES), X, VALUES)),
    "extract_experts": lambda: fields(
        gadsim.extract_experts(stumps().fit(X, VALUES), X[:2]),
        "predictions weights names kind classes",
    ),
    "bias_variance": lambda: {
        "squared": gadsim.bias_variance(VALUES, SHARES[..., 0])[:2],
        "poisson": gadsim.bias_variance(CLASSES, SHARES[..., 0], "poisson")[:2],
        "logistic": gadsim.bias_variance(LABELS, SHARES[..., 0] - 0.4, "logistic")[:2],
        "cross-entropy": gadsim.bias_variance(CLASSES, SHARES, "cross-entropy")[:2],
        "zero-one": gadsim.bias_variance(CLASSES, SHARES.argmax(axis=3), "zero-one"),
    },
    "bias_variance_model": refitted,
    "diversity_measures": lambda: gadsim.diversity_measures(CLASSES, SHARES[0].argmax(axis=2)),
    "pairwise_measures": lambda: gadsim.pairwise_measures(CLASSES, SHARES[0].argmax(axis=2)),
    "select_weights": lambda: selection(gadsim.select_weights(VALUES, SCORES, seed=2)),
    "select_weights few": lambda: selection(gadsim.select_weights(LABELS, SCORES, "hinge", 2)),
}


def plain(value):
    """Nested dicts and lists, as in results.json."""
    if isinstance(value, pd.DataFrame):
        return {str(name): plain(column) for name, column in value.items()}
    if isinstance(value, pd.Series) and isinstance(value.index, pd.RangeIndex):
        return plain(value.to_numpy())
    if isinstance(value, dict | pd.Series):
        return {str(key): plain(item) for key, item in value.items()}
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def assert_holds(found, pinned, place):
    if isinstance(pinned, dict):
        assert [key for key in found if key in pinned] == list(pinned), place
        for key in pinned:
            assert_holds(found[key], pinned[key], f"{place}/{key}")
    elif isinstance(pinned, list):
        for one, other in zip(found, pinned, strict=True):
            assert_holds(one, other, place)
    elif not isinstance(pinned, float):
        assert found == pinned, place
    else:
        # Weights are found by iteration, to fewer digits than a formula gives.
        share = 1e-6 if place.startswith("select") else 1e-9
        assert found == pytest.approx(pinned, rel=share, abs=1e-12, nan_ok=True), place


@pytest.mark.parametrize("name", SIGNATURES)
def test_arguments_keep_their_names_places_and_defaults(name):
    assert name in gadsim.__all__
    old = inspect.signature(eval(f"lambda {SIGNATURES[name]}: None")).parameters
    new = inspect.signature(getattr(gadsim, name)).parameters
    kept = [one.replace(annotation=one.empty) for one in new.values() if one.name in old]
    for now, then in zip(kept, old.values(), strict=True):
        # A default may become None, to tell that it was not given; CALLS pins its effect.
        assert now == then or (then.default is not then.empty and now == then.replace(default=None))
    for added in (one for one in new.values() if one.name not in old):
        assert added.kind is added.KEYWORD_ONLY
        assert added.default is not added.empty


@pytest.mark.parametrize("name", CALLS)
def test_results_keep_their_fields_and_numbers(name):
    pinned = json.loads((RELEASED / "results.json").read_text())
    assert_holds(plain(CALLS[name]()), pinned[name], name)


@pytest.mark.parametrize("name", FLAGS)
def test_commands_keep_their_flags(name, capsys):
    with pytest.raises(SystemExit):
        command(capsys, name, "--help")
    words = capsys.readouterr().out.replace(",", " ").split()
    assert set(FLAGS[name].split()) <= set(words)


def test_scripts_keep_their_names():
    assert set(SCRIPTS) <= {path.stem for path in ROOT.glob("scripts/*.py")}


@pytest.mark.parametrize(
    ("name", "tables"),
    [("analyze", ["summary", "experts", "instances"]), ("select", ["weights", "comparison"])],
)
def test_commands_keep_their_json_and_their_files(name, tables, capsys, tmp_path):
    printed = command(capsys, name, RELEASED / "predictions.csv", "--json", "--out", tmp_path)
    pinned = json.loads((RELEASED / f"{name}.json").read_text())
    assert set(pinned) == READING_KEYS | JSON_KEYS[name]
    pinned.pop("verdict", None)
    assert_holds(json.loads(printed), pinned, name)
    for table in tables:
        then = pd.read_csv(RELEASED / f"{table}.csv")
        now = pd.read_csv(tmp_path / f"{table}.csv")[: len(then)]
        assert_holds(plain(now), plain(then), name)


def test_a_sweep_keeps_its_table(capsys, tmp_path):
    command(capsys, "sweep", "--mu", 0, 1, "--sigma2", 2, "--epsilon", 0.5, "--out", tmp_path)
    now, then = (pd.read_csv(folder / "sweep.csv") for folder in (tmp_path, RELEASED))
    pd.testing.assert_frame_equal(now, then, rtol=1e-9)
    assert {"sweep_curves.png", "sweep_heatmap.png"} <= {path.name for path in tmp_path.iterdir()}


@pytest.mark.parametrize("plot", ["plot_curves", "plot_errors", "plot_boosting", "plot_sweep"])
def test_a_stored_sweep_is_still_drawn(plot):
    assert getattr(gadsim, plot)(pd.read_csv(RELEASED / "sweep.csv")).axes[0].has_data()
