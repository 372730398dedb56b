import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

import gadsim
from tests.support import peer

INPUTS, THEIRS = peer("diversity_binary")
Y, LABELS = INPUTS["y"], INPUTS["pred"].T


def test_against_ensemblebench_and_deslib():
    theirs = THEIRS["ensemblebench"] | THEIRS["mean_over_pairs"]
    theirs |= {"q_statistic": theirs["Q_statistic"], "kappa": theirs["fleiss_kappa_correctness"]}
    words = np.array(["no", "yes"])
    ours = gadsim.diversity_measures(words[Y], words[LABELS])
    assert len(ours) == 8
    assert ours.to_dict() == pytest.approx({name: theirs[name] for name in ours.index}, rel=1e-12)


def test_each_pair_against_deslib_and_scikit_learn():
    matrices, pairs = gadsim.pairwise_measures(Y, LABELS), tuple(np.transpose(THEIRS["pairs"]))
    expected = {
        "q_statistic": THEIRS["per_pair"]["Q_statistic"],
        "correlation": THEIRS["per_pair"]["correlation_coefficient"],
        "disagreement": THEIRS["per_pair"]["disagreement_measure"],
        "double_fault": THEIRS["per_pair"]["double_fault"],
        "cohen_kappa": [cohen_kappa_score(LABELS[:, i], LABELS[:, j]) for i, j in THEIRS["pairs"]],
    }
    for name, matrix in matrices.items():
        np.testing.assert_allclose(matrix.to_numpy()[pairs], expected[name], rtol=1e-12)
        np.testing.assert_allclose(matrix, matrix.T)


def test_entropy_is_one_for_an_even_split():
    assert gadsim.diversity_measures(1, [[1, 1, 0, 0], [0, 0, 1, 1]]).entropy == 1


@pytest.mark.parametrize(
    ("labels", "undefined"),
    [
        (np.c_[LABELS, Y], ["q_statistic", "correlation"]),
        (np.c_[Y, Y], ["q_statistic", "correlation", "kappa", "generalized_diversity"]),
    ],
)
def test_undefined_values_are_nan_with_one_warning(labels, undefined):
    with pytest.warns(RuntimeWarning, match="always right") as caught:
        measures = gadsim.diversity_measures(Y, labels)
    assert len(caught) == 1
    assert measures.index[measures.isna()].tolist() == undefined


@pytest.mark.parametrize(
    ("y", "labels", "message"),
    [
        (Y, LABELS[:, :1], "K must be at least 2"),
        (Y, LABELS.T, "each of the 7 instances"),
        (Y, LABELS * 0.9, "labels, not scores"),
        (Y.astype(str), LABELS, "name the classes alike"),
        (["a", None], [["a", "b"], ["a", "a"]], "no missing labels"),
    ],
)
def test_bad_input(y, labels, message):
    with pytest.raises(ValueError, match=message):
        gadsim.diversity_measures(y, labels)
