import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import ensemble as en
from sklearn import metrics
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.datasets import make_classification, make_regression
from sklearn.linear_model import (
    LogisticRegression,
    PoissonRegressor,
    Ridge,
    RidgeClassifier,
    SGDClassifier,
)
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import gadsim

TREE = DecisionTreeRegressor(max_depth=3)
REGRESSORS = [("ridge", Ridge()), ("gone", "drop"), ("tree", TREE)]
CLASSIFIERS = [
    ("linear", LogisticRegression()),
    ("gone", "drop"),
    ("tree", DecisionTreeClassifier(max_depth=3)),
]
MODELS = {
    "regression": [
        en.RandomForestRegressor(5),
        en.ExtraTreesRegressor(5),
        en.BaggingRegressor(n_estimators=5, max_features=0.6, bootstrap_features=True),
        en.VotingRegressor(REGRESSORS, weights=[3, 5, 1]),
        en.GradientBoostingRegressor(n_estimators=5),
        en.GradientBoostingRegressor(n_estimators=5, init=Ridge()),
        en.HistGradientBoostingRegressor(max_iter=5),
        en.StackingRegressor(REGRESSORS, cv=2),
        en.StackingRegressor(REGRESSORS, cv=2, passthrough=True),
    ],
    "classification": [
        en.RandomForestClassifier(5),
        en.ExtraTreesClassifier(5),
        en.BaggingClassifier(n_estimators=5, max_features=0.6),
        en.BaggingClassifier(LogisticRegression(), 5, max_samples=0.5),
        en.BaggingClassifier(RidgeClassifier(), 5),
        en.VotingClassifier(CLASSIFIERS, voting="soft", weights=[3, 5, 1]),
        en.VotingClassifier(CLASSIFIERS, voting="hard", weights=[1, 5, 2]),
        en.AdaBoostClassifier(n_estimators=5),
        en.AdaBoostClassifier(DecisionTreeClassifier(), n_estimators=5),  # stops early
        en.GradientBoostingClassifier(n_estimators=5),
        en.HistGradientBoostingClassifier(max_iter=5),
        en.StackingClassifier(CLASSIFIERS, cv=2),
    ],
}
CASES = [(model, 0) for model in MODELS["regression"]]
CASES += [(model, n_classes) for model in MODELS["classification"] for n_classes in (2, 3)]
CASES += [(en.GradientBoostingClassifier(n_estimators=5, loss="exponential"), 2)]


def data(n_classes=0):
    if n_classes:
        X, y = make_classification(120, 5, n_informative=3, n_classes=n_classes, random_state=0)
        y = np.array(["yes", "no", "maybe"])[y]
    else:
        X, y = make_regression(120, 5, noise=20, random_state=0)
    return pd.DataFrame(X, index=range(500, 620), columns=list("abcde")), y


def fitted(model, X, y):
    seeds = {name: 0 for name in model.get_params() if name.endswith("random_state")}
    return clone(model).set_params(**seeds).fit(X, y)


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize(
    ("model", "n_classes"), CASES, ids=lambda x: x if type(x) is int else type(x).__name__
)
def test_the_experts_average_to_the_models_output_and_loss(model, n_classes, is_sparse):
    X, y = data(n_classes)
    is_dense_only = type(model).__name__.startswith("Hist")
    X = (X.to_numpy() if is_dense_only else sparse.csr_matrix(X)) if is_sparse else X
    model = fitted(model, X[:80], y[:80])
    experts, result = gadsim.extract_experts(model, X), gadsim.analyze_model(model, X, y)
    mean = np.average(experts.predictions, axis=1, weights=experts.weights)
    assert experts.weights.sum() == pytest.approx(1)
    assert result.experts.index.tolist() == experts.names

    if not n_classes:
        np.testing.assert_allclose(
            mean, model.predict(X), atol=1e-4 if model.get_params().get("init") else 1e-10
        )
        assert result.summary.true_loss == pytest.approx(
            metrics.mean_squared_error(y, model.predict(X))
        )
    elif not hasattr(model, "predict_proba"):
        np.testing.assert_array_equal(model.classes_[mean.argmax(axis=1)], model.predict(X))
    elif experts.kind == "scores":
        np.testing.assert_allclose(mean, model.decision_function(X), atol=1e-10)
        as_log_loss = gadsim.analyze_model(model, X, y, "cross-entropy")
        assert as_log_loss.summary.true_loss == pytest.approx(
            metrics.log_loss(y, model.predict_proba(X))
        )
    else:
        np.testing.assert_allclose(mean, model.predict_proba(X), atol=1e-12)
        errors = model.predict_proba(X) - (y[:, None] == model.classes_)
        assert result.summary.true_loss == pytest.approx((errors**2).sum(axis=1).mean())
    assert result.experts.weight @ result.experts.loss == pytest.approx(result.summary.wgt)
    assert f"The {result.loss} loss was chosen" in repr(result)


def test_boosting_stages_start_from_the_models_own_start_and_say_what_they_are():
    X, y = data()
    model = en.GradientBoostingRegressor(n_estimators=4).fit(X, y)
    steps = np.transpose([tree.predict(X.to_numpy()) for tree in model.estimators_[:, 0]])
    np.testing.assert_allclose(
        gadsim.extract_experts(model, X).predictions, y.mean() + 4 * 0.1 * steps
    )
    assert "only by construction" in " ".join(gadsim.analyze_model(model, X, y).notes)


def test_a_pipeline_inside_a_search():
    X, y = data()
    columns = make_column_transformer((StandardScaler(), ["b", "e"]))
    pipeline = make_pipeline(columns, "passthrough", en.RandomForestRegressor(3))
    search = GridSearchCV(pipeline, {"randomforestregressor__max_depth": [2, 3]}, cv=2).fit(X, y)
    result = gadsim.analyze_model(search, X, y)
    np.testing.assert_allclose(result.instances.true_loss, (search.predict(X) - y) ** 2)
    assert result.instances.index.equals(X.index)


def test_several_outputs():
    X, y = data()
    y = np.c_[y, y**2]
    forest = en.RandomForestRegressor(3).fit(X, y)
    expected = ((forest.predict(X) - y) ** 2).sum(axis=1)
    np.testing.assert_allclose(
        gadsim.analyze_model(forest, X, y).instances.true_loss, expected, atol=1e-9
    )


def test_lists_of_models():
    X, y = data(3)
    some = y != "maybe"
    whole, partial = LogisticRegression().fit(X, y), LogisticRegression().fit(X[some], y[some])
    experts = gadsim.extract_experts([partial, whole], X)
    np.testing.assert_array_equal(experts.predictions[:, 0, 1:], partial.predict_proba(X))
    assert not experts.predictions[:, 0, 0].any()
    ridge = RidgeClassifier().fit(X[some], y[some])
    assert gadsim.extract_experts([partial, ridge], X).kind == "scores"
    assert gadsim.extract_experts([whole, ridge], X).kind == "votes"
    assert gadsim.extract_experts([Ridge().fit(*data())] * 2, X).predictions.shape == (120, 2)
    with pytest.raises(ValueError, match="either regressors or classifiers"):
        gadsim.extract_experts([whole, Ridge().fit(*data())], X)


def test_a_bootstrap_that_misses_a_class():
    X, y = data(3)
    y[0] = "aaa"
    model = fitted(en.BaggingClassifier(make_pipeline(LogisticRegression()), 8), X, y)
    assert any(len(member.classes_) == 3 for member in model.estimators_)
    np.testing.assert_allclose(
        gadsim.extract_experts(model, X).predictions.mean(axis=1), model.predict_proba(X)
    )


class Shifted(en.RandomForestRegressor):
    def predict(self, X):
        return super().predict(X) + 1e-3


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (en.AdaBoostRegressor(n_estimators=3), "weighted median"),
        (en.VotingRegressor(REGRESSORS, weights=[3, 1, -1]), "negative voting weights"),
        (TransformedTargetRegressor(en.RandomForestRegressor(2)), "inverts the transformation"),
        (en.StackingRegressor(REGRESSORS, TREE, cv=2), "not linear"),
        (en.StackingRegressor(REGRESSORS, PoissonRegressor(), cv=2), "output differs"),
        (en.HistGradientBoostingRegressor(loss="poisson", max_iter=2), "exponential"),
        (Shifted(2), "output differs"),
        (Ridge(), "got Ridge"),
    ],
)
def test_what_is_no_convex_mean_is_refused(model, reason):
    X, y = data()
    with pytest.raises((ValueError, TypeError), match=reason):
        gadsim.extract_experts(clone(model).fit(X, abs(y) / 100), X)


def test_mistakes():
    X, y = data(2)
    forest = en.RandomForestClassifier(2)
    with pytest.raises(ValueError, match="not fitted"):
        gadsim.extract_experts(forest, X)
    forest.fit(X, y)
    with pytest.raises(ValueError, match="feature names"):
        gadsim.extract_experts(forest, X[list("edcba")])
    with pytest.raises(ValueError, match="only the classes 'no', 'yes', got 'maybe'"):
        gadsim.analyze_model(forest, X, data(3)[1])
    with pytest.raises(ValueError, match="must be one of brier, cross-entropy"):
        gadsim.analyze_model(forest, X, y, "hinge")
    with pytest.raises(ValueError, match="did you mean 'cross-entropy'"):
        gadsim.analyze_model(forest, X, y, "crossentropy")


def test_cross_entropy_is_that_of_the_forests_own_average():
    X, y = data(3)
    forest = fitted(en.RandomForestClassifier(30), X, y)
    with pytest.warns(RuntimeWarning, match="set smoothing") as caught:
        result = gadsim.analyze_model(forest, X, y, "cross-entropy")
    assert len(caught) == 1
    assert result.summary.true_loss == pytest.approx(metrics.log_loss(y, forest.predict_proba(X)))
    assert result.summary.wgt == np.inf
    result.plot().canvas.draw()
    assert gadsim.analyze_model(forest, X, y, "cross-entropy", smoothing=1e-3).summary.wgt < 2


@pytest.mark.parametrize(
    "model", [en.RandomForestRegressor, en.BaggingRegressor, en.RandomForestClassifier]
)
def test_out_of_bag_is_scikit_learns(model):
    X, y = data(3 * (model is en.RandomForestClassifier))
    model = model(n_estimators=40, oob_score=True, random_state=0).fit(X, y)
    result = gadsim.analyze_model(model, X, y, out_of_bag=True)
    if hasattr(model, "classes_"):
        expected = ((model.oob_decision_function_ - (y[:, None] == model.classes_)) ** 2).sum(
            axis=1
        )
    else:
        expected = (model.oob_prediction_ - y) ** 2
    np.testing.assert_allclose(result.instances.true_loss, expected, atol=1e-12)
    assert result.experts.weight @ result.experts.loss == pytest.approx(result.summary.wgt)
    with pytest.raises(ValueError, match="saw 120 rows, got 50"):
        gadsim.analyze_model(model, X[:50], y[:50], out_of_bag=True)
    with pytest.raises(ValueError, match="model's own estimates"):
        gadsim.analyze_model(model, X[::-1], y[::-1], out_of_bag=True)


def test_out_of_bag_with_few_or_no_unseen_rows():
    X, y = data()
    with pytest.warns(UserWarning, match="never out of bag"):
        result = gadsim.analyze_model(
            fitted(en.RandomForestRegressor(2), X, y), X, y, out_of_bag=True
        )
    assert 50 < len(result.instances) < 90
    with pytest.raises(ValueError, match="bootstrap=True"):
        gadsim.analyze_model(en.ExtraTreesRegressor(2).fit(X, y), X, y, out_of_bag=True)


@pytest.mark.parametrize(
    "model", [en.RandomForestRegressor(30), en.BaggingRegressor(n_estimators=30, max_features=2)]
)
def test_out_of_bag_notices_reordered_rows_by_the_trees_leaves(model):
    X, y = data()
    model.set_params(random_state=0).fit(X, y, sample_weight=np.arange(len(y)) % 5 > 0)
    assert len(gadsim.analyze_model(model, X, y, out_of_bag=True).instances) == len(y)
    with pytest.raises(ValueError, match="in its order"):
        gadsim.analyze_model(model, X[::-1], y[::-1], out_of_bag=True)


def test_out_of_bag_says_when_it_cannot_check_the_order():
    X, y = data()
    model = en.BaggingRegressor(Ridge(), 30, random_state=0).fit(X, y)
    assert "oob_score=True" in gadsim.analyze_model(model, X, y, out_of_bag=True).notes[-1]


def test_a_softmax_that_is_not_the_models_probability_gets_a_warning():
    X, y = data(2)
    final = SGDClassifier(loss="modified_huber", random_state=0)
    model = en.StackingClassifier([("a", LogisticRegression())], final).fit(X, y)
    with pytest.warns(UserWarning, match="not predict_proba"):
        gadsim.analyze_model(model, X, y, "cross-entropy")


def test_models_keep_the_names_that_they_are_given():
    X, y = data()
    models = {"weak": Ridge(100).fit(X, y), "strong": Ridge().fit(X, y)}
    for given in (models, list(models.items())):
        assert gadsim.analyze_model(given, X, y).best_expert == "strong"
    with pytest.raises(TypeError, match="only fitted models"):
        gadsim.extract_experts(list(models), X)
