"""Line plots, histograms and bar charts."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullFormatter, StrMethodFormatter
from numpy.typing import ArrayLike

from helpers.plots.style import BLUE, SMALL_FONT_SIZE, add_class_legend, encode_labels, get_color

MAX_MARKED_POINTS = 40  # a longer series is drawn without markers
MAX_TICK_INTERVALS = 6
HISTOGRAM_BINS = 40
MAX_BAR_NAME_LENGTH = 50  # characters


def curve(
    ax: Axes,
    values: ArrayLike | Mapping[str, ArrayLike],
    ylabel: str,
    xlabel: str = "iteration",
    x: ArrayLike | None = None,
    *,
    cursor: float | None = None,
    log: bool = False,
    title: str = "",
) -> None:
    """Plot one series, or several by name, against the integers `x` (0, 1, … by default).

    `cursor` is the x of a vertical line. `log` makes the x axis logarithmic.
    """
    series_by_name = values if isinstance(values, Mapping) else {"": values}
    lines = []
    for index, series in enumerate(series_by_name.values()):
        y_values = np.asarray(series)
        x_values = np.arange(len(y_values)) if x is None else x
        marker = "o" if len(y_values) <= MAX_MARKED_POINTS else ""
        lines += ax.plot(x_values, y_values, color=get_color(index), marker=marker, markersize=3)
    if isinstance(values, Mapping):
        ax.legend(lines, list(values))
    if cursor is not None:
        ax.axvline(cursor, color="black", linewidth=1)
    if log:
        _set_log_x_axis(ax)
    else:
        ax.xaxis.set_major_locator(MaxNLocator(MAX_TICK_INTERVALS, integer=True, min_n_ticks=1))
    ax.ticklabel_format(axis="y", useOffset=False)
    ax.set(xlabel=xlabel, ylabel=ylabel, title=title)


def _set_log_x_axis(ax: Axes) -> None:
    if ax.get_xscale() == "log":  # a view redraws on the same axes, and set_xscale is slow
        return
    ax.set_xscale("log")
    ax.minorticks_off()
    ax.xaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())


def variance_curve(
    ax: Axes, weights: ArrayLike, marks: Sequence[int] = (), title: str = ""
) -> None:
    """Plot the cumulative fraction of the eigenvalues `weights`; annotate the counts in `marks`."""
    fractions = np.cumsum(weights, dtype=float)
    total_variance = np.sum(weights)
    if total_variance > 0:
        fractions /= total_variance
    counts = np.arange(1, len(fractions) + 1)
    curve(ax, fractions, "share of the variance", "components kept", counts, log=True, title=title)
    for count in marks:
        _annotate_count(ax, count, fractions[count - 1], max_count=len(fractions))
    ax.set_ylim(0, 1.08)


def _annotate_count(ax: Axes, count: int, fraction: float, max_count: int) -> None:
    """Mark the point (count, fraction), with a dotted line to each axis."""
    ax.plot([1, count, count], [fraction, fraction, 0], ":", color="0.3", linewidth=1)
    ax.plot(count, fraction, "o", color="black")
    is_in_right_half = count**2 > max_count  # of the logarithmic axis
    if is_in_right_half:
        anchor = (1, fraction)  # the text fits on the horizontal line
        offset = (2, 1.5)
    else:
        anchor = (count, fraction)
        offset = (6, -10)
    text = f"{count}: {fraction:.1%}"
    annotation = ax.annotate(text, anchor, offset, textcoords="offset points", size=SMALL_FONT_SIZE)
    annotation.set_in_layout(False)


def spectrum(ax: Axes, eigenvalues: ArrayLike, n_used: int, title: str = "") -> None:
    """Plot a Laplacian's smallest eigenvalues, the first `n_used` with filled markers."""
    eigenvalues = np.asarray(eigenvalues)
    ranks = np.arange(1, len(eigenvalues) + 1)
    ax.plot(ranks, eigenvalues, "o", color=BLUE, markerfacecolor="white", markersize=5)
    ax.plot(ranks[:n_used], eigenvalues[:n_used], "o", color=BLUE, markersize=5)
    ax.xaxis.set_major_locator(MaxNLocator(MAX_TICK_INTERVALS, integer=True))
    ax.set(xlabel="rank", ylabel="eigenvalue", title=title)


def histograms(
    ax: Axes, values: ArrayLike, y: ArrayLike, names: Sequence | None, xlabel: str, title: str = ""
) -> None:
    """Plot a histogram of `values` for each class of `y`, on shared bins."""
    values = np.ravel(values)
    class_indices = encode_labels(y, names)
    bin_edges = np.histogram_bin_edges(values, HISTOGRAM_BINS)
    for class_index in np.unique(class_indices):
        counts, _ = np.histogram(values[class_indices == class_index], bin_edges)
        color = get_color(class_index)
        ax.fill_between(bin_edges, [0, *counts], step="pre", color=color, alpha=0.6, linewidth=0)
    ax.set(xlabel=xlabel, ylabel="samples", title=title)
    add_class_legend(ax, names)


def bars(ax: Axes, names: Sequence, values: ArrayLike, xlabel: str, digits: int = 3) -> None:
    """Plot a horizontal bar for each name, the first on top, labelled with its value."""
    positions = range(len(names))
    rectangles = ax.barh(positions, values, color=BLUE)
    ax.bar_label(rectangles, fmt=f"%.{digits}f", padding=3)
    ax.set_yticks(positions, [str(name)[:MAX_BAR_NAME_LENGTH] for name in names])
    ax.set(xlabel=xlabel, xmargin=0.15, ylim=(len(names) - 0.4, -0.6))
