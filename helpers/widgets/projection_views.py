"""Views of PCA and LDA."""

from collections.abc import Sequence
from typing import Any

import ipywidgets as ui
import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from helpers import LDA, PCA, KMeans, metrics, plots
from helpers.metrics import group_means
from helpers.plots.points import DEFAULT_AXIS_LABELS
from helpers.plots.style import GREEN, PALETTE, PINK, encode_labels
from helpers.validation import Array, Seed, encode_classes, validate_matrix
from helpers.widgets.controls import create_slider
from helpers.widgets.inputs import PCAResult, convert_to_pca
from helpers.widgets.view import View

COMPONENT_AXIS_LABELS = ("component 1", "component 2")
MAX_COMPONENT_COUNTS = 24  # log-spaced; k-means is fitted once for each
INITIAL_CLUSTERING_COMPONENTS = 3
INITIAL_RECONSTRUCTION_COMPONENTS = 20
METHOD_COLORS = {"PCA": GREEN, "LDA": PINK}
INITIAL_ANGLE_OFFSET = 45  # degrees from LDA's direction
MIN_RELATIVE_SCATTER = 1e-12  # of the largest within-class scatter; keeps Fisher's ratio finite
MIN_SCATTER = 1e-300  # for classes with no scatter in any direction


def components(X: ArrayLike, y: ArrayLike, seed: Seed = 0) -> View:
    """The retained variance and the purity of k-means, by the number of principal components."""
    pca = PCA().fit(X)
    scores = pca.transform(X)
    n_samples, max_components = scores.shape
    classes, class_indices = encode_classes(y, n_samples)
    log_spaced = np.geomspace(1, max_components, MAX_COMPONENT_COUNTS)
    counts = np.unique(log_spaced.round().astype(int)).tolist()
    labels_by_count = {
        count: KMeans(len(classes), random_state=seed).fit_predict(scores[:, :count])
        for count in counts
    }
    purities = [metrics.purity(class_indices, labels_by_count[count]) for count in counts]
    points = scores[:, :2]
    if max_components == 1:
        points = np.column_stack([scores, np.zeros(n_samples)])

    def draw(axes: Any, count: int) -> None:
        variance_ax, purity_ax, points_ax = axes
        plots.variance_curve(variance_ax, pca.spectrum_, [count], title="variance kept")
        plots.curve(
            purity_ax, purities, "purity", "components kept", counts, cursor=count, log=True
        )
        purity_ax.set_title(f"purity {purities[counts.index(count)]:.4f}")
        labels = labels_by_count[count]
        majority_classes = metrics.named(labels, metrics.majority_labels(class_indices, labels))
        title = "clusters, by majority class"
        plots.scatter(points_ax, points, majority_classes, axes=COMPONENT_AXIS_LABELS, title=title)

    initial_count = min(INITIAL_CLUSTERING_COMPONENTS, max_components)
    controls = {"components": create_slider(counts, initial_count, continuous_update=True)}
    caption = (
        "The components kept, their share of the variance, and the purity of k-means on them. "
        "This view fits its own PCA, and its own k-means for each number of components, "
        "so a purity can differ slightly from that of another run."
    )
    return View(caption, draw, controls, columns=3)


def projection(X: ArrayLike, y: ArrayLike, names: Sequence | None = None) -> View:
    """Rotate a direction in the plane of X's two features, or of its first two components."""
    X = validate_matrix(X)
    if X.shape[1] < 2:
        raise ValueError("This view requires X with at least two features; got 1.")
    if X.shape[1] == 2:
        points = X - X.mean(axis=0)
        axis_labels = DEFAULT_AXIS_LABELS
    else:
        points = PCA(2).fit_transform(X)
        axis_labels = COMPONENT_AXIS_LABELS

    radians = np.radians(np.arange(181))
    directions = np.column_stack([np.cos(radians), np.sin(radians)])  # row i is at i degrees
    ratios = _compute_fisher_ratios(points, y, directions)
    method_angles = {
        "PCA": _compute_angle(PCA(1).fit(points).components_[0]),
        "LDA": _compute_angle(LDA(1).fit(points, y).components_[0]),
    }
    palette_indices = encode_labels(y, names) % len(PALETTE)

    def draw(axes: Any, angle: int) -> None:
        points_ax, histogram_ax, ratio_ax = axes
        plots.scatter(points_ax, points, palette_indices, axes=axis_labels, title="the plane")
        points_ax.set(aspect="equal", adjustable="datalim")
        points_ax.axline((0, 0), directions[angle], color="black", linewidth=1.5)

        positions = points @ directions[angle]
        xlabel = "position on the line"
        plots.histograms(histogram_ax, positions, y, names, xlabel, title="the projection")
        _round_limits(histogram_ax)

        xlabel = "angle (degrees)"
        title = f"Fisher's ratio {ratios[angle]:.2f}"
        plots.curve(ratio_ax, ratios, "between / within", xlabel, cursor=angle, title=title)
        for method, degrees in method_angles.items():
            color = METHOD_COLORS[method]
            points_ax.axline((0, 0), directions[degrees], color=color, ls="--", linewidth=1.2)
            ratio_ax.plot(degrees, ratios[degrees], "o", color=color, markersize=6, label=method)
        ratio_ax.legend(loc="best", handletextpad=0)

    initial_angle = (method_angles["LDA"] + INITIAL_ANGLE_OFFSET) % 180
    controls = {"angle": ui.IntSlider(initial_angle, max=180)}
    caption = (
        "A direction (black), the classes along it, and Fisher's ratio at every angle. "
        "The dashed lines are PCA's and LDA's choices within this plane."
    )
    return View(caption, draw, controls, columns=3)


def _compute_fisher_ratios(points: Array, y: ArrayLike, directions: Array) -> Array:
    """Between-class over within-class scatter of centred `points`, along each row's direction."""
    _, class_indices = encode_classes(y, len(points))
    class_means = group_means(points, class_indices)[class_indices]
    between = _compute_scatter_along(class_means, directions)
    within = _compute_scatter_along(points - class_means, directions)
    return between / np.maximum(within, MIN_RELATIVE_SCATTER * within.max() + MIN_SCATTER)


def _compute_scatter_along(deviations: Array, directions: Array) -> Array:
    """wᵀ S w for each row w of `directions`, where S is the scatter matrix of `deviations`."""
    scatter_matrix = deviations.T @ deviations
    return (directions @ scatter_matrix * directions).sum(axis=1)


def _compute_angle(direction: Array) -> int:
    """The angle of the line along `direction`, in degrees from 0 to 179."""
    x, y = direction
    return round(np.degrees(np.arctan2(y, x))) % 180


def _round_limits(ax: Axes) -> None:
    """Extend the axis limits to round numbers, so that they rarely change during a drag."""
    with mpl.rc_context({"axes.autolimit_mode": "round_numbers"}):
        ax.margins(0, tight=False)
        ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())


def reconstruction(
    X: ArrayLike, shape: Sequence[int], model: PCA | PCAResult | None = None
) -> View:
    """One of the flat images X, reconstructed from any number of principal components.

    `model` is a fitted PCA, or the result of `pca`; by default, a PCA is fitted on X.
    """
    X = validate_matrix(X, allow_uint8=True)
    pca = PCA().fit(X) if model is None else convert_to_pca(model)
    limits = (float(X.min()), float(X.max()))
    value_range = limits[1] - limits[0]

    def draw(axes: Any, image_index: int, n_components: int) -> None:
        original = X[image_index]
        vectors = pca.components_[:n_components]
        scores = vectors @ (original - pca.mean_)
        reconstructed = pca.mean_ + scores @ vectors
        residual = original - reconstructed

        images_ax, residual_ax, variance_ax = axes
        images = [original, reconstructed]
        labels = ["original", f"{n_components} components"]
        plots.montage(images_ax, images, shape, columns=2, labels=labels, limits=limits)
        plots.montage(
            residual_ax,
            residual,
            shape,
            columns=1,
            labels=["left out"],
            signed=True,
            limits=(-value_range, value_range),
            colorbar_label="difference",
        )
        plots.variance_curve(variance_ax, pca.spectrum_, [n_components])

    initial_count = min(INITIAL_RECONSTRUCTION_COMPONENTS, pca.n_components_)
    controls = {
        "image": ui.BoundedIntText(0, max=len(X) - 1, layout={"width": "180px"}),
        "components": ui.IntSlider(initial_count, min=1, max=pca.n_components_),
    }
    caption = "An image, its reconstruction, and the difference between them on a fixed scale."
    return View(caption, draw, controls, columns=3, size=(8, 2.3), width_ratios=[2, 1, 1.7])
