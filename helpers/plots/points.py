"""Scatter plots, and their overlays: centres, ellipses, graph edges and decision regions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import BoundaryNorm, ListedColormap, to_rgba
from numpy.typing import ArrayLike
from scipy import sparse

from helpers.plots.colorbars import add_colorbar
from helpers.plots.style import (
    BLUE,
    PALETTE,
    add_class_legend,
    encode_labels,
    get_color,
    get_rgba_colors,
)
from helpers.validation import Array

DEFAULT_AXIS_LABELS = ("x₁", "x₂")
UNLABELED_COLOR = "0.35"  # dark grey
MAX_POINTS = 5000  # a larger set is subsampled, since its markers would overlap
NARROW_AXES_WIDTH = 250  # display pixels; narrower axes get smaller markers

ELLIPSE_RADIUS = 2  # standard deviations
ELLIPSE_VERTICES = 60

# An edge has the opacity of the first level whose bound its relative weight does not exceed.
EDGE_WEIGHT_BOUNDS = (0.02, 0.25, 0.5, 0.75, 1.0)
EDGE_OPACITIES = (0.07, 0.25, 0.45, 0.7, 0.9)

GRID_SIZE = 120  # points an axis at which a decision function is evaluated
GRID_PADDING = 0.08  # of the data's range
MIN_GRID_PADDING = 1e-9  # for a constant feature
REGION_OPACITY = 0.15


def scatter(
    ax: Axes,
    X: ArrayLike,
    labels: ArrayLike | None = None,
    names: Sequence | None = None,
    axes: Sequence[str] = DEFAULT_AXIS_LABELS,
    title: str = "",
) -> None:
    """Plot points (n, 2), or (n, 3) on 3-D axes, coloured by label.

    `names` are the legend's entries, and `axes` the axis labels.
    """
    X = np.asarray(X)
    class_indices = np.zeros(len(X), int) if labels is None else encode_labels(labels, names)
    sample = np.random.default_rng(0).permutation(len(X))[:MAX_POINTS]
    marker_size = _compute_marker_size(ax, len(sample))
    for class_index in np.unique(class_indices):
        points = X[sample[class_indices[sample] == class_index]]
        color = UNLABELED_COLOR if labels is None else get_color(class_index)
        ax.plot(*points.T, "o", color=color, markersize=marker_size, markeredgewidth=0, alpha=0.65)
    axis_labels = dict(zip(("xlabel", "ylabel", "zlabel"), axes, strict=False))
    ax.set(title=title, **axis_labels)
    add_class_legend(ax, names)


def _compute_marker_size(ax: Axes, n_points: int) -> float:
    """A marker diameter in points: smaller for more markers, and on narrow axes."""
    size = np.clip(90 / max(n_points, 1) ** 0.5, 1.8, 5)
    return size * min(1, ax.bbox.width / NARROW_AXES_WIDTH) ** 0.5


def solid(ax: Any) -> Axes:
    """Replace the 2-D axes `ax` with 3-D axes, and return those."""
    figure = ax.figure
    subplot_spec = ax.get_subplotspec()
    ax.remove()
    ax_3d = figure.add_subplot(subplot_spec, projection="3d")
    ax_3d.set_box_aspect(None, zoom=0.85)
    ax_3d.tick_params(pad=-3, labelsize=7)
    for axis in (ax_3d.xaxis, ax_3d.yaxis, ax_3d.zaxis):
        axis.labelpad = -6
    return ax_3d


def clusters(
    ax: Axes, X: ArrayLike, labels: ArrayLike, centers: ArrayLike, **scatter_options: Any
) -> None:
    """Plot points by cluster, with the centres (k, 2) or their trajectories (iterations, k, 2)."""
    palette_indices = np.asarray(labels) % len(PALETTE)  # `scatter` would rank larger labels
    scatter(ax, X, palette_indices, **scatter_options)
    trajectories = np.array(centers, ndmin=3)
    if len(trajectories) > 1:
        ax.plot(trajectories[..., 0], trajectories[..., 1], "k.-", linewidth=1, markersize=3)
    x, y = trajectories[-1].T
    colors = get_rgba_colors(range(len(x)))
    ax.scatter(x, y, s=70, c=colors, marker="X", edgecolors="black", zorder=3)


def ellipses(ax: Axes, means: ArrayLike, covariances: ArrayLike, dashed: bool = False) -> None:
    """Outline each Gaussian at two standard deviations: in its colour, or `dashed` in black."""
    means = np.asarray(means)
    angles = np.linspace(0, 2 * np.pi, ELLIPSE_VERTICES)
    unit_circle = np.column_stack([np.cos(angles), np.sin(angles)])
    for index, covariance in enumerate(np.asarray(covariances)):
        variances, directions = np.linalg.eigh(covariance)
        semi_axes = ELLIPSE_RADIUS * np.sqrt(variances.clip(min=0))
        outline = means[index] + (unit_circle * semi_axes) @ directions.T
        if dashed:
            ax.plot(*outline.T, "--", color="black", linewidth=1.3)
        else:
            ax.plot(*outline.T, "-", color=get_color(index), linewidth=1.3)


def graph(ax: Axes, X: ArrayLike, W: ArrayLike | sparse.sparray, title: str = "") -> None:
    """Plot points (n, 2) and the edges of the affinity matrix W, more opaque at larger weights."""
    X = np.asarray(X)
    edges = sparse.triu(W, format="coo")
    relative_weights = edges.data / edges.data.max(initial=0)
    levels = np.searchsorted(EDGE_WEIGHT_BOUNDS, relative_weights)
    for level, opacity in enumerate(EDGE_OPACITIES):
        starts = X[edges.row[levels == level]]
        ends = X[edges.col[levels == level]]
        # One line interrupted by NaN renders much faster than a line for each edge.
        breaks = np.full(starts.shape, np.nan)
        vertices = np.stack([starts, ends, breaks], axis=1).reshape(-1, 2)
        ax.plot(*vertices.T, color=BLUE, linewidth=0.6, alpha=opacity)
    ax.plot(*X.T, ".", color="black", markersize=1.5)
    ax.set(xlabel=DEFAULT_AXIS_LABELS[0], ylabel=DEFAULT_AXIS_LABELS[1], title=title)

    colormap = ListedColormap([to_rgba(BLUE, opacity) for opacity in EDGE_OPACITIES], "edges")
    norm = BoundaryNorm([0, *EDGE_WEIGHT_BOUNDS], colormap.N)
    add_colorbar(ax, ScalarMappable(norm, colormap), "edge weight / largest", format="%g")


def boundary(
    ax: Axes,
    model: Any,
    X: ArrayLike,
    y: ArrayLike,
    *,
    names: Sequence | None = None,
    **scatter_options: Any,
) -> None:
    """Plot a fitted SVM's decision regions, the points, and a ring around each support vector.

    For two classes, the decision boundary is a solid line and the margins are dashed.
    """
    X = np.asarray(X)
    n_classes = len(model.classes_)
    # Encoded together, so that a class has the same colour as a region and as points.
    class_indices = encode_labels(np.concatenate([model.classes_, np.asarray(y)]), names)
    colormap = ListedColormap(get_rgba_colors(class_indices[:n_classes]))
    palette_indices = class_indices[n_classes:] % len(PALETTE)

    padding = GRID_PADDING * np.ptp(X, axis=0) + MIN_GRID_PADDING
    grid_x, grid_y = np.linspace(X.min(axis=0) - padding, X.max(axis=0) + padding, GRID_SIZE).T
    grid_points = np.dstack(np.meshgrid(grid_x, grid_y)).reshape(-1, 2)
    scores = model.decision_function(grid_points).reshape(GRID_SIZE, GRID_SIZE, -1)
    if n_classes == 2:
        _draw_binary_regions(ax, grid_x, grid_y, scores[..., 0], colormap)
    else:
        _draw_multiclass_regions(ax, grid_x, grid_y, scores, colormap)

    scatter(ax, X, palette_indices, names, **scatter_options)
    ring_style: Any = {"markerfacecolor": "none", "markeredgecolor": "0.2", "markeredgewidth": 0.6}
    ax.plot(*model.support_vectors_.T, "o", markersize=7, **ring_style)
    ax.set(xlim=(grid_x[0], grid_x[-1]), ylim=(grid_y[0], grid_y[-1]))


def _draw_binary_regions(
    ax: Axes, x: Array, y: Array, scores: Array, colormap: ListedColormap
) -> None:
    """Fill each side of scores = 0, and draw the contours at -1, 0 and 1."""
    bound = np.abs(scores).max() + 1
    ax.contourf(x, y, scores, [-bound, 0, bound], cmap=colormap, alpha=REGION_OPACITY)
    line_widths = [0.7, 1.4, 0.7]
    line_styles = ["dashed", "solid", "dashed"]
    ax.contour(x, y, scores, [-1, 0, 1], colors="k", linewidths=line_widths, linestyles=line_styles)


def _draw_multiclass_regions(
    ax: Axes, x: Array, y: Array, scores: Array, colormap: ListedColormap
) -> None:
    """Fill each grid cell with the colour of the class that has the highest score."""
    predicted = scores.argmax(axis=2)
    ax.pcolormesh(x, y, predicted, vmin=0, vmax=colormap.N - 1, cmap=colormap, alpha=REGION_OPACITY)
