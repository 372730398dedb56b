import pandas as pd
import pytest

from gadsim.studies.catalogue import STUDIES
from tests.support import ROOT, command, refusal


@pytest.fixture
def run(tmp_path, capsys):
    def run_study(name):
        command(capsys, "study", name, "--out", tmp_path, "--n-jobs", 1)
        assert (tmp_path / f"study_{name}.png").stat().st_size > 10_000
        return pd.read_csv(tmp_path / f"study_{name}.csv")

    return run_study


def test_each_study_is_listed_and_in_the_gallery(capsys):
    assert [line.split()[0] for line in command(capsys, "study").splitlines()] == list(STUDIES)
    for name in STUDIES:
        assert f"figures/study_{name}.png" in (ROOT / "docs" / "gallery.md").read_text("utf-8")
    assert "did you mean 'validity'" in refusal(capsys, "study", "validty")


def test_majority_vote(run):
    errors = run("majority-vote").pivot(index="K", columns="rho", values="exact")
    assert (errors.diff().iloc[1:] < 0).all(axis=None)
    assert errors.loc[51].is_monotonic_increasing


def test_correlation(run):
    table = run("correlation")
    assert table.simulated.to_numpy() == pytest.approx(table.exact.to_numpy(), rel=0.03, abs=1e-12)


def test_ensemble_size(run):
    gain = run("ensemble-size").pivot(index="K", columns=["loss", "rho"], values="gain")
    assert not gain.loc[1].any()
    assert (gain.diff().iloc[1:] > 0).all(axis=None)
    assert gain.loc[64, ("squared", 0)] == pytest.approx(63 / 64, abs=0.002)


def test_validity(run):
    closest = run("validity").set_index(["epsilon", "sigma2", "mu"]).closest
    assert (closest[0.5, 0.125, 1], closest[0.5, 0.125, 0]) == ("gad", "gb")


@pytest.fixture
def few_trials(monkeypatch):
    monkeypatch.setattr("gadsim.studies.friedman._N_TRIALS", 8)


@pytest.mark.usefixtures("few_trials")
def test_bagging(run):
    table = run("bagging").set_index(["learner", "K"])
    fall = table.ensemble_variance.xs(1, level="K") - table.ensemble_variance.xs(64, level="K")
    assert fall["tree"] > 10 * fall["linear"] > 0
    largest = table.xs(64, level="K")
    assert largest.out_of_bag_loss.to_numpy() == pytest.approx(
        largest.true_loss.to_numpy(), rel=0.1
    )


@pytest.mark.usefixtures("few_trials")
def test_random_forest(run):
    table = run("random-forest")
    assert table.correlation.is_monotonic_increasing
    assert table.diversity.is_monotonic_decreasing
    assert table.true_loss.to_numpy() == pytest.approx((table.wgt - table.diversity).to_numpy())


def test_boosting(run):
    table = run("boosting")
    assert table.true_loss.between(table.gb, table.wgt).all()
    last = table[table["round"] == 100]
    assert last.gb.to_numpy() == pytest.approx(last.true_loss.to_numpy(), rel=0.001)
