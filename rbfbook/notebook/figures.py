"""Plots that only the book uses."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.lines import Line2D
from matplotlib.patches import Circle
from matplotlib.ticker import NullLocator

from ..core.types import Array
from ..network import RBFNetwork
from ..pefsfa import Individual
from ..replication.verdicts import EQUIVALENCE_MARGIN, READINGS
from ..studies.effects import Effect, paired_effect
from .style import PAGE_WIDTH, set_plain_log_labels

MIN_LINE_WIDTH = 0.1  # points: dashes scale with the width, so thinner lines take too long to draw
# (colour, marker, line style)
METHOD_STYLES = {
    "paper's GA": ("C3", "v", "-"),
    "redundancy GA": ("C0", "^", "-"),
    "OLS, period": ("C1", "D", "-"),
    "OLS, tuned": ("C1", "D", "-"),
    "OLS, no overlap": ("C1", "", ":"),
    "OLS, refined": ("C6", "o", "-"),
    "k-means, period": ("C2", "s", "-"),
    "k-means, tuned": ("C2", "s", "-"),
    "k-means, no overlap": ("C2", "", ":"),
}
# (colour, marker, vertical offset)
READING_STYLES = {"literal": ("C3", "v", -0.16), "ours": ("C0", "o", 0.16)}
EFFECT_RANGE = (0.25, 3.0)  # an effect outside it is drawn as an arrow
COLOUR_MAP_RANGE = (0.2, 5.0)
WHITE_TEXT_THRESHOLD = 0.35  # the cell of a smaller ratio is too dark for black text


def plot_error_by_size(study: pd.DataFrame, methods: Sequence[str], ax: Axes | None = None) -> Axes:
    """Plot each method's test error against the number of units, as in Whitehead's Figure 1.

    Each line is the geometric mean over the seeds, with its 95% confidence interval.

    Parameters
    ----------
    study : DataFrame
        The results of :mod:`rbfbook.replication.whitehead`.
    methods : sequence of str
        Keys of ``METHOD_STYLES``.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    ax = ax or plt.subplots(figsize=(5.8, 4.4))[1]
    for method in methods:
        colour, marker, line_style = METHOD_STYLES[method]
        runs = study[(study["method"] == method) & (study["control"] == "none")]
        errors_by_size = runs.groupby("n_units")["test"]
        sizes = list(errors_by_size.groups)
        # The effect relative to a constant 1 is the geometric mean itself.
        means = [paired_effect(errors, np.ones(len(errors))) for _, errors in errors_by_size]
        mean, low, high = np.transpose(means)
        ax.plot(sizes, mean, color=colour, marker=marker, ls=line_style, ms=5, label=method)
        ax.fill_between(sizes, low, high, fc=colour, alpha=0.15)
    ax.set(xlabel="units", ylabel="test NRMSE", yscale="log", xticks=sizes)
    set_plain_log_labels(ax.yaxis)
    ax.figure.legend(loc="outside upper center", ncols=min(len(methods), 2))
    return ax


def plot_effect_intervals(
    effects: Mapping[str, Mapping[str, Effect] | None], axis_label: str = "ratio"
) -> Axes:
    """Draw a forest plot: one row per comparison, with each reading's effect and its interval.

    Parameters
    ----------
    effects : mapping
        ``{row label: {reading: Effect}}``. A value of None makes its row a heading.
    axis_label : str

    Returns
    -------
    Axes
    """
    figure, ax = plt.subplots(figsize=(5.8, 1.1 + 0.3 * len(effects)))
    min_ratio, max_ratio = EFFECT_RANGE
    for row, by_reading in enumerate(effects.values()):
        for reading, effect in (by_reading or {}).items():
            colour, marker, offset = READING_STYLES[reading]
            ratio, low, high = np.clip(effect, min_ratio, max_ratio)
            marker = {min_ratio: "<", max_ratio: ">"}.get(ratio, marker)
            ax.plot([low, high], [row + offset] * 2, color=colour)
            ax.plot(ratio, row + offset, marker, color=colour, ms=5, clip_on=False)
    ax.axvspan(EQUIVALENCE_MARGIN, 1, color="0.9", lw=0)
    ax.axvline(1, color="grey", lw=1)
    ax.set(xscale="log", xlim=EFFECT_RANGE, ylim=(len(effects) - 0.5, -0.5), xlabel=axis_label)
    ax.set_xticks([0.25, 0.5, 1, 2], ["¼", "½", "1", "2"])
    ax.xaxis.set_minor_locator(NullLocator())
    ax.set_yticks(range(len(effects)), effects)
    ax.grid(axis="y", alpha=0.2)
    for tick_label, by_reading in zip(ax.get_yticklabels(), effects.values(), strict=True):
        tick_label.set_fontweight("normal" if by_reading else "bold")
    handles = [
        Line2D([], [], color=colour, marker=marker, label=READINGS[reading])
        for reading, (colour, marker, _) in READING_STYLES.items()
    ]
    figure.legend(handles=handles, loc="outside upper right", ncols=2)
    return ax


def plot_effect_grids(grids: Mapping[str, pd.DataFrame]) -> None:
    """Plot each table of effects as a heat map: blue below 1, and bold if the interval excludes 1.

    Parameters
    ----------
    grids : mapping
        ``{panel title: DataFrame of Effect}``.
    """
    n_rows = max(len(grid) for grid in grids.values())
    figsize = PAGE_WIDTH, 1.3 + 0.3 * n_rows
    _, axes = plt.subplots(1, len(grids), figsize=figsize, sharey=True)
    for ax, (title, grid) in zip(axes, grids.items(), strict=True):
        ratios = grid.map(lambda effect: effect.ratio).to_numpy()
        ax.imshow(ratios, cmap="RdBu_r", norm=LogNorm(*COLOUR_MAP_RANGE), aspect="auto")
        for (row, column), (ratio, low, high) in np.ndenumerate(grid.to_numpy()):
            is_significant = high < 1 or low > 1
            style = {
                "color": "white" if ratio < WHITE_TEXT_THRESHOLD else "black",
                "weight": "bold" if is_significant else "normal",
                "alpha": 1 if is_significant else 0.6,
            }
            ax.text(column, row, f"{ratio:.2f}", ha="center", va="center", **style)
        ax.set_xticks(range(grid.shape[1]), grid.columns, rotation=30, ha="right")
        ax.set_yticks(range(len(grid)), grid.index)
        ax.set_title(title)


def plot_centres_on_attractor(ax: Axes, X: Array, network: RBFNetwork, title: str) -> None:
    """Plot a network's centres on the Mackey-Glass attractor, in the plane of x(t) and x(t-18).

    Parameters
    ----------
    ax : Axes
    X : array of shape (n_samples, 4)
        Consecutive samples of the delay embedding.
    network : RBFNetwork
    title : str
    """
    ax.plot(X[:, 0], X[:, 3], color="0.75", lw=0.6)
    ax.plot(network.centres[:, 0], network.centres[:, 3], "o", ms=5, mec="white", mew=0.5)
    ax.set(xlabel="$x(t)$", ylabel="$x(t-18)$", title=title, xlim=(0.1, 1.6), ylim=(0.1, 1.6))


def plot_credit_flow(shares: Array) -> None:
    """Draw a line from each niche to each unit, with a width proportional to the credit assigned.

    Parameters
    ----------
    shares : array of shape (n_units, n_niches)
        The credit of each unit in each niche. A negative value gets a dashed line.
    """
    _, ax = plt.subplots()
    for (unit, niche), credit in np.ndenumerate(shares):
        colour, line_style = ("C0", "-") if credit > 0 else ("C1", "--")
        width = 22 * abs(credit) / np.abs(shares).sum(axis=0).max()
        if width > MIN_LINE_WIDTH:
            ax.plot([niche, unit], [1, 0], color=colour, ls=line_style, lw=width, alpha=0.55)
    box_style = {"boxstyle": "round", "fc": "white", "ec": "grey"}
    for y, name, totals in ((1, "niche", shares.sum(axis=0)), (0, "unit", shares.sum(axis=1))):
        for index, total in enumerate(totals):
            label = f"{name} {index + 1}\n{total:.1f}"
            ax.text(index, y, label, ha="center", va="center", bbox=box_style)
    ax.set(xlim=(-0.5, len(shares) - 0.5), ylim=(-0.15, 1.15))
    ax.axis("off")


def plot_parents_and_children(
    cases: Mapping[str, tuple[Individual, Individual]], donor: Individual | None = None
) -> None:
    """Plot each parent's neurons in grey, dotted if removed, and its child's new ones in orange.

    Parameters
    ----------
    cases : mapping
        ``{panel title: (parent, child)}``, for individuals on features 4 and 6.
    donor : Individual, optional
        The other parent of a crossover, which is drawn in blue.
    """
    shape = (2, 2) if len(cases) == 4 else (1, len(cases))
    figsize = (5, 5) if len(cases) == 4 else (PAGE_WIDTH, 2.6)
    figure, axes = plt.subplots(*shape, figsize=figsize, sharex=True, sharey=True)
    for ax, (title, (parent, child)) in zip(axes.flat, cases.items(), strict=True):
        is_equal = (child.neurons[:, None] == parent.neurons).all(axis=2)
        is_kept = is_equal.any(axis=0)
        is_new = ~is_equal.any(axis=1)
        if donor is not None:
            _draw_neurons(ax, donor.neurons, color="C0", lw=1)
        _draw_neurons(ax, parent.neurons[is_kept], color="0.4")
        _draw_neurons(ax, parent.neurons[~is_kept], color="0.4", ls=":")
        _draw_neurons(ax, child.neurons[is_new], color="C1", lw=2.5)
        ax.set(title=title, xlim=(-0.2, 1.2), ylim=(-0.2, 1.2), aspect=1)
    figure.supxlabel("input 4", size="medium")
    figure.supylabel("input 6", size="medium")


def plot_feature_masks(individuals: Mapping[str, Individual], n_features: int = 10) -> None:
    """Plot one row of squares per individual, filled for each feature that it uses.

    Parameters
    ----------
    individuals : mapping
        ``{row label: Individual}``.
    n_features : int
        The length of a mask.
    """
    _, ax = plt.subplots(figsize=(5.8, 0.8 + 0.35 * len(individuals)))
    features = range(n_features)
    for row, individual in enumerate(individuals.values()):
        colours = ["C0" if j in individual.inputs else "white" for j in features]
        ax.scatter(features, [row] * n_features, 220, colours, marker="s", edgecolors="grey")
    ax.set_yticks(range(len(individuals)), individuals)
    ax.set(xlabel="input", xticks=features, ylim=(len(individuals) - 0.4, -0.6))


def plot_strips(
    runs: pd.DataFrame,
    group_column: str,
    value_column: str = "test",
    axis_label: str = "test NRMSE",
    ax: Axes | None = None,
) -> Axes:
    """Draw a strip plot: one row per group, with a dot for each run and a bar at the median.

    Parameters
    ----------
    runs : DataFrame
    group_column : str
    value_column : str
        Its values must be positive, since the axis is logarithmic.
    axis_label : str
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    groups = dict(list(runs.groupby(group_column, sort=False)[value_column]))
    ax = ax or plt.subplots(figsize=(5.8, 0.9 + 0.3 * len(groups)))[1]
    for row, values in enumerate(groups.values()):
        ax.plot(values, row + np.linspace(-0.2, 0.2, len(values)), ".", color="C0", alpha=0.7)
        ax.plot(values.median(), row, "|", color="C1", ms=14, mew=2.5)
    ax.set_yticks(range(len(groups)), groups)
    ax.set(xlabel=axis_label, xscale="log", ylim=(len(groups) - 0.4, -0.6))
    ax.grid(axis="y", alpha=0.3)
    if runs[value_column].max() < 100 * runs[value_column].min():
        set_plain_log_labels(ax.xaxis)
    return ax


def _draw_neurons(ax: Axes, neurons: Array, **style: Any) -> None:
    """Draw each (x, y, radius) in ``neurons`` as a circle with a cross at its centre."""
    for x, y, radius in neurons:
        ax.add_patch(Circle((x, y), radius, fill=False, **style))
        ax.plot(x, y, "+", color=style["color"])
