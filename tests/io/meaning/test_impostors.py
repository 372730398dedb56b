"""Columns of numbers that are no experts."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from gadsim.cli import main

random = np.random.default_rng(0)
n = 120
Y = random.normal(15, 5, n).round(1)
A, B = Y + random.normal(0, 1.5, n), Y + random.normal(0, 2, n)
WIDTH, SHARE = random.uniform(2, 4, n), random.dirichlet([2, 2, 2], n).T
LABELS = (Y > 15) * 1
P, Q = (1 / (1 + np.exp(7.5 - one / 2)) for one in (A, B))

UNDERSTOOD = {
    "residual": {"x": Y - A},
    "absolute error, rounded": {"x": np.abs(B - Y).round(1)},
    "squared error": {"x": (A - Y) ** 2},
    "percentage error": {"x": 100 * np.abs(A / Y - 1)},
    "codes": {"x": [f"{code % 20:02}" for code in range(n)]},
    "statsforecast": {"a-lo-80": A - WIDTH, "a-hi-80": A + WIDTH},
    "Prophet": {"a_lower": A - WIDTH, "a_upper": A + WIDTH[::-1]},
}
DOUBTED = {
    "constant": ({"x": 15.0}, "is constant"),
    "coordinate": ({"x": random.uniform(40, 50, n)}, "far worse"),
    "horizon": ({"x": np.arange(n) % 4}, "far worse"),
    "feature on a like scale": ({"x": random.normal(12, 7, n)}, "does not follow"),
    "standard deviation": ({"x": WIDTH / 2}, "far worse"),
    "interval": ({"x": A - WIDTH / 2, "z": A + WIDTH / 2}, "interval"),
    "one end": ({"x": A + WIDTH}, "interval"),
    "shares": ({"x": SHARE[0], "z": SHARE[1], "w": SHARE[2]}, "sum to 1"),
    "leak": ({"x": Y}, "copy of the truth"),
    "ensemble": ({"x": (A + B) / 2}, "mean of the other"),
    "the ensemble's error": ({"x": Y - (A + B) / 2}, "error of the other"),
}
DOUBTED_BESIDE_CLASSES = {
    "age": (random.integers(20, 80, n), "no probability"),
    "the other class": (1 - (P + Q) ** 2 / 4, "runs against"),
    "label": ((P > 0.5) * 1, "the class that 'a' favours"),
    "correct": (((Q > 0.5) == LABELS) * 1, "where 'b' is right"),
}


@pytest.mark.parametrize("columns", UNDERSTOOD.values(), ids=UNDERSTOOD)
def test_what_is_certain_is_left_out_and_listed(columns, file, read):
    data = read(file({"y": Y, "a": A, "b": B} | columns))
    assert (data.experts.names, data.doubts) == (["a", "b"], [])
    assert list(dict(data.left_out)) == list(columns)


@pytest.mark.parametrize(("columns", "reason"), DOUBTED.values(), ids=DOUBTED)
def test_what_is_doubtful_stays_and_is_named_with_its_flag(columns, reason, file, read):
    path = file({"y": Y, "a": A, "b": B} | columns)
    data = read(path)
    assert data.experts.names == ["a", "b", *columns]
    assert reason in data.doubts[0]
    assert all(any(repr(name) in doubt for doubt in data.doubts) for name in columns)
    assert "--ignore x" in " ".join(data.doubts)
    assert read(path, "--ignore", *columns).doubts == []


@pytest.mark.parametrize(
    ("column", "reason"), DOUBTED_BESIDE_CLASSES.values(), ids=DOUBTED_BESIDE_CLASSES
)
def test_doubts_beside_probabilities(column, reason, file, read):
    (doubt,) = read(file({"y": LABELS, "a": P, "b": Q, "x": column})).doubts
    assert doubt.startswith("'x'")
    assert reason in doubt


def test_a_horizon_beside_skewed_counts(file, read):
    y = np.exp(Y / 3)
    table = {"y": y.round(), "a": y * A / Y, "b": y + B, "ahead": np.arange(n) % 4}
    assert "--ignore ahead" in read(file(table)).doubts[0]


def test_poor_and_biased_experts_raise_no_alarm(file, read):
    noise = np.random.default_rng(1).normal(size=(3, n))
    table = {"y": Y, "a": A, "noisy": Y + 12 * noise[0], "lr_low": Y - 3 + 2 * noise[1]}
    data = read(
        file(
            table
            | {"lr_high": Y + 3 + 2 * noise[2], "ridge_0.1": B, "ridge_0.5": A + 0.1 * noise[0]}
        )
    )
    assert (len(data.experts.names), data.doubts) == (6, [])


@pytest.mark.parametrize("kind", ["smooth", "noise", "skewed", "mostly zero", "classes", "rare"])
def test_a_forests_trees_raise_no_alarm(kind, file, read):
    X = np.random.default_rng(2).normal(size=(300, 5))
    f, noise = X[:, 0] + X[:, 1] ** 2, X[:, 4]
    y = {
        "smooth": f + noise,
        "noise": noise,
        "skewed": np.exp(f / 2 + noise),
        "mostly zero": np.where(noise < 0.8, 0, np.exp(f / 2)),
        "classes": (f + noise > 1) * 1,
        "rare": (f + noise > 4) * 1,
    }[kind]
    forest = RandomForestRegressor if y.dtype == float else RandomForestClassifier
    trees = forest(40, max_features=1, random_state=0).fit(X[:200, :4], y[:200])
    table = pd.DataFrame([tree.predict(X[200:, :4]) for tree in trees]).T.add_prefix("tree_")
    data = read(file(table.assign(y=y[200:])))
    assert (len(data.experts.names), data.doubts) == (40, [])


def test_a_doubt_reaches_stderr_and_the_json(file, capsys):
    assert main(["analyze", file({"y": Y, "a": A, "b": B, "lat": SHARE[0] + 50}), "--json"]) == 0
    printed = capsys.readouterr()
    assert "--ignore lat" in printed.err
    assert "--ignore lat" in str(json.loads(printed.out))


def test_ignore_must_match_something(file, read):
    with pytest.raises(ValueError, match="did you mean 'lat'"):
        read(file({"y": Y, "a": A, "lat": B}), "--ignore", "latt")
    with pytest.raises(ValueError, match="--experts must be one of a, got 'y'"):
        read(file({"y": Y, "a": A}), "--experts", "a", "y")


@pytest.mark.parametrize("pattern", ["{}_q0.{}", "{}_0.{}", "{}-p{}0", "{} quantile 0.{}"])
def test_columns_of_quantiles(pattern, file, read):
    columns = {
        pattern.format(name, tenths): centre + (tenths - 5) * WIDTH / 4
        for name, centre in {"a": A, "b": B}.items()
        for tenths in (5, 1, 9)
    }
    for experts in (
        read(file({"y": Y} | columns)).experts,
        read(file({"y": Y, "mean": A} | columns), "--loss", "pinball").experts,
    ):
        assert (experts.names, experts.quantiles.tolist()) == (["a", "b"], [0.1, 0.5, 0.9])
        np.testing.assert_allclose(experts.predictions[:, 1].T, [B - WIDTH, B, B + WIDTH])
    with pytest.raises(ValueError, match="needs quantiles: give --long"):
        read(file({"y": Y, "a": A}), "--loss", "pinball")
