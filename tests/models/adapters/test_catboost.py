import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss

import gadsim
from tests.support import library

catboost = library("catboost")
SMALL = {"iterations": 3, "depth": 2, "thread_count": 1, "verbose": 0, "allow_writing_files": False}


def test_a_regressor_by_stage_and_in_a_list(data):
    X, y = data()
    model = catboost.CatBoostRegressor(**SMALL).fit(X, y)
    steps = np.diff([np.full(120, y.mean()), *model.staged_predict(X)], axis=0)
    experts = gadsim.extract_experts(model, catboost.Pool(X))
    np.testing.assert_allclose(experts.predictions.T, y.mean() + 3 * steps, atol=1e-4)
    pool = gadsim.extract_experts([model, Ridge().fit(X, y)], X)
    np.testing.assert_array_equal(pool.predictions[:, 0], model.predict(X))
    with pytest.raises(ValueError, match="Poisson objective"):
        gadsim.extract_experts(
            catboost.CatBoostRegressor(**SMALL, objective="Poisson").fit(X, abs(y) / 100), X
        )


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_classifier_with_its_classes_in_an_order_of_its_own(n_classes, data, brier):
    X, y = data(n_classes)
    order = ["yes", "no", "maybe"][:n_classes]
    objective = "Logloss" if n_classes == 2 else "MultiClass"
    model = catboost.CatBoost(SMALL | {"class_names": order, "objective": objective}).fit(X, y)
    chances = model.predict(X, prediction_type="Probability")
    result = gadsim.analyze_model(model, X, y)
    assert result.summary.true_loss == pytest.approx(log_loss(y, chances[:, np.argsort(order)]))
    pool = gadsim.analyze_model([model, LogisticRegression().fit(X, y)], X, y)
    assert pool.experts.loss.iloc[0] == pytest.approx(brier(y, chances, order).mean())
