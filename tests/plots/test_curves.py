import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import gadsim
from gadsim.io.output import write_figure
from tests.support import medians

PLOTS = [gadsim.plot_curves, gadsim.plot_errors, gadsim.plot_boosting, gadsim.plot_sweep]


@pytest.fixture(scope="module")
def table():
    return gadsim.simulate("hinge", K=[3, 7], mu=np.linspace(3, -3, 13))


def test_lines_hold_the_tables_numbers(table):
    _, axes = plt.subplots(2, 2)
    assert gadsim.plot_curves(table, axes) is axes
    expected = medians(table[table.K == 7])
    drawn = {line.get_label(): line.get_ydata() for ax in axes[:, 1] for line in ax.lines}
    for label in ("True loss", "GAD", "WGT", "Diversity"):
        np.testing.assert_array_equal(drawn[label], expected[label.lower().replace(" ", "_")])


def test_the_heat_map_holds_the_ratio_of_errors(table):
    expected = medians(table[table.K == 7])
    cells = gadsim.plot_sweep(table).axes[0].collections[0].get_array()
    np.testing.assert_allclose(cells[1], np.log10(expected.err_wgt / expected.err_gad), atol=1e-12)


def test_the_tight_bound_is_optional(table):
    for tight in (False, True):
        labels = [line.get_label() for line in gadsim.plot_errors(table, tight=tight).axes[0].lines]
        assert ("Tight bound" in labels) == tight


@pytest.mark.parametrize("plot", PLOTS)
def test_the_callers_figure_and_axes_are_used_and_global_state_is_kept(table, plot):
    before, figure, ax = dict(plt.rcParams), plt.figure(), plt.subplots()[1]
    assert plot(table, fig=figure) is figure
    assert plot(table[table.K == 3], ax=ax) is ax
    assert figure.axes
    assert ax.has_data()
    assert len(plt.get_fignums()) == 2
    assert dict(plt.rcParams) == before
    figure.canvas.draw()


@pytest.mark.parametrize("plot", PLOTS)
def test_awkward_tables_draw_after_a_trip_through_csv(plot, tmp_path):
    with pytest.warns(RuntimeWarning, match="beyond float64"):
        parts = [
            gadsim.simulate("squared", K=1, mu=0, sigma2=0, n_samples=1),
            gadsim.simulate("exponential", K=2, mu=[-900, -700, 0, 900], weights=[1, 2]),
        ]
    pd.concat(parts).to_csv(tmp_path / "table.csv")
    figure = plot(pd.read_csv(tmp_path / "table.csv"))
    assert write_figure(figure, tmp_path / "figure.png").stat().st_size > 10_000


def test_bad_input(table):
    with pytest.raises(ValueError, match="without ci_low"):
        gadsim.plot_curves(table.drop(columns="ci_low"))
    with pytest.raises(ValueError, match="rows for err_gb"):
        gadsim.plot_boosting(table[table.quantity != "err_gb"])
    with pytest.raises(ValueError, match="ax must hold 2 axes"):
        gadsim.plot_errors(table, plt.subplots()[1])
    with pytest.raises(ValueError, match="at most 36 panels"):
        gadsim.plot_errors(gadsim.simulate(K=range(1, 40), mu=0), x="mu")
