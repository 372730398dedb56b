import numpy as np
import pytest

import gadsim
from gadsim.simulation import passes, runner, scan
from gadsim.simulation.quantities import QUANTITIES
from tests.oracle import LOSSES

SAMPLERS = ["random", "sobol"]


def by_hand(loss, experts, y=-1):
    terms = gadsim.decompose(y, experts, loss)
    squares = (experts - y) ** 2
    return terms.assign(
        **{f"rel_err_{x}": terms[f"err_{x}"] / terms.true_loss for x in ("gad", "wgt", "gb")},
        max_bound=terms.bound * squares.max(axis=1) / squares.mean(axis=1),
        gad_beats_wgt=terms.err_gad < terms.err_wgt,
        gad_beats_gb=terms.err_gad < terms.err_gb,
        bound_holds=terms.err_gad <= terms.bound + 1e-12,
    ).astype(float)


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("loss", LOSSES)
def test_every_summary_is_that_of_decompose_on_the_cells_draws(loss, sampler):
    cell = {"K": 3, "offsets": [1, 0, -0.5], "n_samples": 5003, "seed": 4, "sampler": sampler}
    terms = by_hand(loss, gadsim.sample_experts(mu=0.4, **cell))
    summaries = {"mean": terms.mean(), "median": terms.median(), "q0.97": terms.quantile(0.97)}
    for name, expected in summaries.items():
        table = gadsim.simulate(
            loss, mu=[3, 0.4], y=-1, statistic=name, quantities=list(terms), **cell
        ).query("mu == 0.4")
        assert list(table.quantity) == list(QUANTITIES)
        np.testing.assert_allclose(table[name], expected, rtol=1e-9, atol=1e-14)
        assert (table.ci_low <= table[name]).all()
        assert (table[name] <= table.ci_high).all()


def test_the_bound_can_fail():
    table = gadsim.simulate(
        "hinge", 3, 0, 0, 10, offsets=[7.69, -1.07, 7.66], quantities="bound_holds"
    )
    assert table["median"][0] == 0


def test_an_error_of_zero_is_no_relative_error_even_where_the_loss_is_zero():
    table = gadsim.simulate("squared", mu=1, sigma2=0, quantities=["true_loss", "rel_err_gad"])
    assert table["median"].tolist() == [0, 0]


@pytest.mark.parametrize("loss", LOSSES)
def test_a_quantity_alone_has_the_bits_that_it_has_among_all(loss):
    cell = {"loss": loss, "mu": [-2, 0.5], "n_samples": 300, "statistic": "mean"}
    together = gadsim.simulate(**cell, quantities=QUANTITIES).set_index("quantity")
    for name in QUANTITIES:
        alone = gadsim.simulate(**cell, quantities=name).set_index("quantity")
        assert alone.equals(together.loc[[name]]), name


def test_a_term_that_mu_does_not_change_is_sifted_once(monkeypatch):
    widths, real = [], scan._scan
    monkeypatch.setattr(
        scan, "_scan", lambda streams, *rest: (widths.append(len(streams.mu)), real(streams, *rest))
    )
    table = gadsim.simulate("squared", mu=range(5), quantities=["diversity", "wgt"], n_jobs=1)
    assert widths == [1 + 5]
    assert table.groupby("quantity")["median"].nunique().to_dict() == {"diversity": 1, "wgt": 5}


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("statistic", ["mean", 0.8])
def test_the_bits_do_not_depend_on_the_grid_or_the_cut(monkeypatch, statistic, sampler):
    cell = {"loss": "abs", "K": 300, "mu": 0.5, "rho": 0.1, "n_samples": 13_001}
    cell |= {"statistic": statistic, "sampler": sampler, "quantities": QUANTITIES}
    alone = gadsim.simulate(**cell, n_jobs=1)
    grid = cell | {"K": [2, 300], "mu": [3, 0.5]}
    table = gadsim.simulate(**grid, n_jobs=3)
    assert table.tail(len(alone)).reset_index(drop=True).equals(alone)

    monkeypatch.setattr(runner, "_TASK_WORK", 3_000_000)
    monkeypatch.setattr(runner, "_SMALL_TASK_WORK", 0)
    monkeypatch.setattr(passes, "_FEW_KEPT", 0)
    monkeypatch.setattr(passes, "_MOST_PARTS", 3)
    assert gadsim.simulate(**grid, n_jobs=3).equals(table)


@pytest.mark.parametrize(
    ("statistic", "column"), [("mean", "mean"), (0.9, "q0.9"), ("0.25", "q0.25"), (0.5, "q0.5")]
)
def test_the_value_column_takes_the_statistics_name(statistic, column):
    usual = gadsim.simulate(mu=0)
    table = gadsim.simulate(mu=0, statistic=statistic)
    assert list(table) == list(usual.rename(columns={"median": column}))
    assert table[column].equals(usual["median"]) == (statistic == 0.5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"statistic": "average"}, "statistic must be 'median', 'mean' or a quantile.* 'average'"),
        ({"statistic": 90}, "between 0 and 1, such as 0.9, got 90"),
        ({"statistic": 0}, "between 0 and 1"),
        ({"statistic": np.nan}, "statistic must be finite"),
        ({"statistic": [0.1, 0.9]}, r"statistic must be .* got \[0.1, 0.9\]"),
        ({"quantities": ["gad", "bound_hold"]}, "did you mean 'bound_holds'"),
        ({"quantities": []}, "quantities must hold from 1"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises((ValueError, TypeError), match=message):
        gadsim.simulate(**change)
