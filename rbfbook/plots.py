"""Plots of fitted models. Each draws on ``ax``, or on a new figure, and returns the axes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from .least_squares import nrmse
from .network import RBFNetwork

try:
    from matplotlib import pyplot as plt
    from matplotlib.axes import Axes
    from matplotlib.patches import Ellipse
    from matplotlib.ticker import MaxNLocator
except ImportError as error:
    raise ImportError(
        "rbfbook.plots requires matplotlib. Install it with: pip install matplotlib"
    ) from error

MAX_POINTS = 5000  # more would only overlap
LOG_SCALE_RATIO = 20  # errors that span a larger ratio get a logarithmic axis
MAX_PANELS_PER_ROW = 4
GRID_POINT_COUNT = 60  # along each partial dependence curve
MAX_AVERAGED_CURVES = 60  # one individual conditional expectation (ICE) curve per sample
DRAWN_CURVE_STRIDE = 3  # only every third of those is drawn
MAX_TICK_LABELS = 30  # feature names that fit along an axis
MAX_RELATIVE_RADIUS = 1e3  # times the feature's range: an infinite ellipse cannot be drawn
LITERAL_TEXT: dict[str, Any] = {"parse_math": False}  # a feature may be named $x$


def plot_front(model: Any, ax: Axes | None = None) -> Axes:
    """Plot the error against the number of units, and circle the selected network.

    Parameters
    ----------
    model : fitted RBFRegressor or PEFSFARegressor
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    ax = _get_or_create_axes(ax)
    front = model.front_.set_index("n_units")
    errors = front.iloc[:, 0]
    n_units = model.network_.n_units
    ax.plot(errors, ".-")
    ax.plot(n_units, errors[n_units], "o", ms=12, mfc="none", color="C1", label="chosen")
    if "nrmse_high" in front:
        intervals = front.index, front["nrmse_low"], front["nrmse_high"]
        ax.vlines(*intervals, color="C0", alpha=0.25, lw=3, label="95% interval")
    label = "estimated NRMSE" if errors.name == "nrmse" else "fitness (optimistic NRMSE)"
    use_log_scale = 0 < LOG_SCALE_RATIO * errors.min() < errors.max()
    ax.set(xlabel="units", ylabel=label, yscale="log" if use_log_scale else "linear")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.legend()
    return ax


def plot_predictions(model: Any, X: Any, y: Any, ax: Axes | None = None) -> Axes:
    """Plot the predicted against the observed target, with the NRMSE in the title.

    Parameters
    ----------
    model : object with a ``predict`` method
    X : array or data frame of shape (n_samples, n_features)
        Samples that the model was not trained on.
    y : array of shape (n_samples,)
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    ax = _get_or_create_axes(ax)
    y = np.asarray(y, float)
    predicted = model.predict(X)
    ax.set(xlabel="observed", ylabel="predicted", title=f"NRMSE {nrmse(y, predicted):.3g}")
    ax.plot(_take_subsample(y), _take_subsample(predicted), ".", alpha=0.6)
    ax.axline((y.mean(), y.mean()), slope=1, color="grey", lw=1)
    return ax


def plot_effects(model: Any, X: Any) -> list[Axes]:
    """Plot the partial dependence of the prediction on each selected feature.

    Each panel varies one feature over its range in ``X``, with the others fixed. A thin line is the
    individual conditional expectation (ICE) of one sample, and the thick line is the mean. Where
    thin lines are not parallel, features interact. A curve may pass through combinations of values
    that are not in the data.

    Parameters
    ----------
    model : fitted estimator or RBFNetwork
    X : array or data frame of shape (n_samples, n_features)

    Returns
    -------
    list of Axes
        One for each feature that the network uses.
    """
    network = _get_network(model)
    X = network.align(X)
    n_panels = len(network.features)
    n_rows = math.ceil(n_panels / MAX_PANELS_PER_ROW)
    n_columns = min(n_panels, MAX_PANELS_PER_ROW)
    figsize = 1 + 1.8 * n_columns, 2.2 * n_rows
    _, axes_grid = plt.subplots(
        n_rows, n_columns, figsize=figsize, sharey=True, squeeze=False, layout="constrained"
    )
    axes = list(axes_grid.flat)
    samples = _take_subsample(X, MAX_AVERAGED_CURVES)
    for ax, j, name in zip(axes, np.flatnonzero(network.support), network.features, strict=False):
        grid = np.linspace(X[:, j].min(), X[:, j].max(), GRID_POINT_COUNT)
        X_grid = np.tile(samples, (GRID_POINT_COUNT, 1))
        X_grid[:, j] = grid.repeat(len(samples))
        curves = network.predict(X_grid).reshape(GRID_POINT_COUNT, len(samples))
        ax.plot(grid, curves[:, ::DRAWN_CURVE_STRIDE], color="C0", lw=0.5, alpha=0.4)
        ax.plot(grid, curves.mean(axis=1), color="C1", lw=2)
        ax.set_xlabel(name, **LITERAL_TEXT)
    for ax in axes_grid[:, 0]:
        ax.set_ylabel("prediction")
    for ax in axes[n_panels:]:
        ax.remove()
    return axes[:n_panels]


def plot_units(
    model: Any, X: Any, inputs: Sequence[int | str] | None = None, ax: Axes | None = None
) -> Axes:
    """Plot the samples on two features, with an ellipse at one radius from each unit's centre.

    An ellipse is dashed if its unit's weight is negative. Dotted lines are contours of the linear
    part, if there is one.

    Parameters
    ----------
    model : fitted estimator or RBFNetwork
    X : array or data frame of shape (n_samples, n_features)
    inputs : two feature names or indices, optional
        By default, the first two that the network uses.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    network = _get_network(model)
    X = network.align(X)
    names = list(network.feature_names or (f"x{j}" for j in range(X.shape[1])))
    features = np.argsort(~network.support, kind="stable")[:2] if inputs is None else inputs
    labels = [feature if isinstance(feature, str) else names[feature] for feature in features]
    if len(labels) != 2 or not set(labels) <= set(names):
        raise ValueError(f"inputs must be two of the features {names}, got {labels}.")
    ax = _get_or_create_axes(ax)
    indices = [names.index(label) for label in labels]
    ax.plot(*_take_subsample(X)[:, indices].T, ".", color="grey", ms=2)
    ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())

    slopes = network.slopes[indices]
    if slopes.any():
        limits = ax.get_xlim(), ax.get_ylim()
        grid = np.dstack(np.meshgrid(*(np.linspace(*ends, GRID_POINT_COUNT) for ends in limits)))
        bounds = network.linear_bounds
        linear_part = (grid if bounds is None else grid.clip(*bounds[:, indices])) @ slopes
        style: dict[str, Any] = {"colors": "grey", "linestyles": ":", "linewidths": 0.8}
        ax.contour(grid[..., 0], grid[..., 1], linear_part, **style)

    centres = network.centres[:, indices]
    max_radii = MAX_RELATIVE_RADIUS * np.ptp(X[:, indices], axis=0)
    radii = np.minimum(network.radii[:, indices], max_radii)
    for centre, semi_axes, weight in zip(centres, radii, network.weights, strict=True):
        colour, line_style = ("C0", "-") if weight > 0 else ("C1", "--")
        ellipse = Ellipse(
            centre, *2 * semi_axes, fill=False, color=colour, ls=line_style, alpha=0.7
        )
        ax.add_patch(ellipse)
        ax.plot(*centre, "+", color=colour)
    ax.set_xlabel(labels[0], **LITERAL_TEXT)
    ax.set_ylabel(labels[1], **LITERAL_TEXT)
    return ax


def plot_masks(model: Any, ax: Axes | None = None) -> Axes:
    """Plot the fraction of individuals that use each feature, by generation, as a heat map.

    Parameters
    ----------
    model : fitted PEFSFARegressor
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    ax = _get_or_create_axes(ax)
    history = model.history_.query("event in ('start', 'generation')")
    island_fractions = pd.DataFrame(history["masks"].tolist(), history["generation"])
    fractions = island_fractions.groupby(level=0).mean()
    image = ax.imshow(fractions.T, aspect="auto", vmin=0, vmax=1, interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, label="share of individuals")
    if fractions.shape[1] <= MAX_TICK_LABELS:
        names = model.network_.feature_names or [f"x{j}" for j in fractions]
        ax.set_yticks(fractions.columns, names, **LITERAL_TEXT)
    ax.set(xlabel="generation", ylabel="input")
    ax.grid(False)
    return ax


def plot_fronts(model: Any, generation: int, ax: Axes | None = None) -> Axes:
    """Plot each island's Pareto front at one generation, before any migration.

    Parameters
    ----------
    model : fitted PEFSFARegressor
    generation : int
        0 is the initial population.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    history = model.history_.query("event in ('start', 'generation')")
    records = history[history["generation"] == generation]
    if records.empty:
        raise ValueError(
            f"generation must be an integer from 0 to {model.n_generations}, got {generation!r}."
        )
    ax = _get_or_create_axes(ax)
    for island, front in zip(records["island"], records["front"], strict=True):
        ax.plot(*front.T, marker="os^v"[island % 4], ms=4, label=f"island {island + 1}")
    ax.set(xlabel="units", ylabel="fitness", yscale="log", title=f"generation {generation}")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.legend(loc="lower left")
    return ax


def plot_operators(model: Any, window: int = 10, ax: Axes | None = None) -> Axes:
    """Plot the survival rate of each operator's children, by generation, as a heat map.

    Parameters
    ----------
    model : fitted PEFSFARegressor
    window : int
        The number of generations that each cell covers.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    ax = _get_or_create_axes(ax)
    history = model.history_.query("event == 'generation'")
    window_indices = (history["generation"].to_numpy() - 1) // window
    child_counts = pd.DataFrame(history["tried"].tolist()).groupby(window_indices).sum()
    survivor_counts = pd.DataFrame(history["survived"].tolist()).groupby(window_indices).sum()
    rates = survivor_counts.reindex(columns=child_counts.columns, fill_value=0) / child_counts
    extent = 0, window * len(rates), rates.shape[1] - 0.5, -0.5
    image = ax.imshow(rates.T, aspect="auto", vmin=0, vmax=1, extent=extent)
    ax.figure.colorbar(image, ax=ax, label="share of children that survive")
    ax.set_yticks(range(rates.shape[1]), rates.columns, **LITERAL_TEXT)
    ax.set(xlabel="generation", ylabel="operator")
    ax.grid(False)
    return ax


def _get_or_create_axes(ax: Axes | None) -> Axes:
    """Return ``ax``, or the axes of a new figure if it is None."""
    return ax or plt.subplots(layout="constrained")[1]


def _get_network(model: Any) -> RBFNetwork:
    """Return a fitted estimator's network, or ``model`` itself if it is a network."""
    return model if isinstance(model, RBFNetwork) else model.network_


def _take_subsample(samples: Any, max_count: int = MAX_POINTS) -> Any:
    """Return at most ``max_count`` evenly spaced samples."""
    return samples[:: math.ceil(len(samples) / max_count)]
