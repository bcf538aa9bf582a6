"""The plots show the model's own values, and draw feature names literally."""

import matplotlib
import numpy as np
import pandas as pd
import pytest

from rbfbook import PEFSFARegressor, RBFNetwork, plots

matplotlib.use("agg")
FEATURE_NAMES = ["$x$", r"$\nonsense{$"]  # valid and invalid mathtext


@pytest.fixture(autouse=True)
def figure_cleanup():
    yield
    plots.plt.close("all")


@pytest.fixture(scope="module")
def X():
    return pd.DataFrame(np.random.default_rng(0).random((100, 2)), columns=FEATURE_NAMES)


@pytest.fixture(scope="module")
def y(X):
    return np.exp(-8 * ((X - 0.5) ** 2).sum(axis=1))


@pytest.fixture(scope="module")
def model(X, y):
    return PEFSFARegressor(12, 12, 4, random_state=0).fit(X, y)


@pytest.fixture
def linear_network():
    return RBFNetwork([[0.5, 0]], [[0.2, np.inf]], [0.0], slopes=[0, 2])


def assert_literal_feature_names(labels):
    """Assert that the labels render, and show FEATURE_NAMES without mathtext parsing."""
    labels[0].figure.canvas.draw()
    assert [label.get_text() for label in labels] == FEATURE_NAMES
    assert not any(label.get_parse_math() for label in labels)


def test_plot_front_shows_the_fitness(model):
    assert (plots.plot_front(model).lines[0].get_ydata() == model.front_["fitness"]).all()


def test_plot_predictions_shows_the_predictions(model, X, y):
    assert (plots.plot_predictions(model, X, y).lines[0].get_ydata() == model.predict(X)).all()


def test_plot_effects_draws_feature_names_literally(model, X):
    assert_literal_feature_names([ax.xaxis.label for ax in plots.plot_effects(model, X)])


def test_plot_effects_shows_the_gaussian_of_a_single_unit(rng):
    network = RBFNetwork([[0.5, 0]], [[0.2, np.inf]], [3.0])
    [ax] = plots.plot_effects(network, rng.random((50, 2)))
    x, effect = ax.lines[-1].get_data()
    assert effect == pytest.approx(3 * np.exp(-(((x - 0.5) / 0.2) ** 2)))


def test_plot_effects_includes_the_linear_part(linear_network, rng):
    x, effect = plots.plot_effects(linear_network, rng.random((50, 2)))[1].lines[-1].get_data()
    assert effect == pytest.approx(2 * x)


def test_plot_units_draws_feature_names_literally(model, X):
    ax = plots.plot_units(model, X)
    assert_literal_feature_names([ax.xaxis.label, ax.yaxis.label])


def test_plot_units_draws_contours_of_the_linear_part(linear_network, rng):
    assert len(plots.plot_units(linear_network, rng.random((50, 2))).collections) == 1


@pytest.mark.parametrize("inputs", [["x0"], ["x0", "unknown"]])
def test_plot_units_rejects_invalid_inputs(linear_network, rng, inputs):
    with pytest.raises(ValueError, match=r"inputs must be two of the features \['x0', 'x1'\]"):
        plots.plot_units(linear_network, rng.random((50, 2)), inputs)


def test_plot_masks_draws_feature_names_literally(model):
    assert_literal_feature_names(plots.plot_masks(model).get_yticklabels())


def test_plot_fronts_draws_one_line_per_island(model):
    assert len(plots.plot_fronts(model, 4).lines) == 4


def test_plot_fronts_rejects_generation_out_of_range(model):
    with pytest.raises(ValueError, match="generation must be an integer from 0 to 12, got 13"):
        plots.plot_fronts(model, 13)


def test_plot_operators_shows_rates_between_zero_and_one(model):
    assert 0 < plots.plot_operators(model, 4).images[0].get_array().max() <= 1
