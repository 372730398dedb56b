import pandas as pd
import pytest

from gadsim.studies.catalogue import STUDIES
from tests.support import ROOT, command, refusal


@pytest.fixture
def run(tmp_path, capsys):
    def run_study(name):
        command(capsys, "study", name, "--out", tmp_path)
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
