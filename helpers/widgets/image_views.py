"""Views of the images in a confusion matrix's cell, or in a cluster."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import ipywidgets as ui
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from helpers import metrics, plots
from helpers.metrics import argsort_by_typicality, group_means
from helpers.plots.heat_maps import set_tick_labels
from helpers.plots.style import BLUE, VERMILION
from helpers.validation import Array, validate_labels, validate_matrix
from helpers.widgets.controls import create_index_dropdown
from helpers.widgets.view import View

PAGE_SIZE = 40  # images


def confusions(X: ArrayLike, shape: Sequence[int], y: ArrayLike, predicted: ArrayLike) -> View:
    """Select a cell of the confusion matrix, and see its images. X holds flat images of `shape`."""
    X = validate_matrix(X, allow_uint8=True)
    y_true = validate_labels(y, length=len(X))
    y_pred = np.ravel(predicted)
    classes = sorted({*y_true.tolist(), *y_pred.tolist()} - {None})
    counts = metrics.confusion(y_true, y_pred, classes)
    column_labels = [*classes, None][: counts.shape[1]]  # None has a column only if it occurs

    @cache
    def find_members(row: int, column: int) -> Array:
        return _find_typical_first(X, (y_true == classes[row]) & (y_pred == column_labels[column]))

    def draw(axes: Any, row: int, column: int) -> None:
        matrix_ax, images_ax = axes
        plots.confusion_matrix(matrix_ax, counts, classes, marks=[(row, column)], numbers=False)
        indices = find_members(row, column)
        title = f"true {classes[row]}, predicted {column_labels[column]}: {len(indices):,} images"
        plots.montage(images_ax, X[indices[:PAGE_SIZE]], shape, columns=8, rows=5, title=title)

    initial_row, initial_column = _find_most_frequent_error(counts)
    controls = {
        "true": create_index_dropdown(classes, initial_row),
        "predicted": create_index_dropdown(column_labels, initial_column),
    }
    caption = "A cell of the confusion matrix, and its images, from the nearest to their average."
    figure_options: Any = {"columns": 2, "size": (8, 3.3), "width_ratios": [1, 1.3]}
    return View(caption, draw, controls, fixed_layout=True, **figure_options)


def _find_typical_first(X: Array, is_member: Array) -> Array:
    """The indices at which `is_member` is true, from the row of X nearest to those rows' mean."""
    indices = np.flatnonzero(is_member)
    return indices[argsort_by_typicality(X[indices])]


def _find_most_frequent_error(counts: Array) -> tuple[int, int]:
    """The (row, column) of the largest off-diagonal count or, without errors, the largest count."""
    errors = counts.copy()
    np.fill_diagonal(errors, 0)
    candidates = errors if errors.any() else counts
    row, column = np.unravel_index(candidates.argmax(), counts.shape)
    return int(row), int(column)


def members(X: ArrayLike, shape: Sequence[int], labels: ArrayLike, *, show: bool = True) -> View:
    """Page through each cluster's images, the most typical first.

    With `show=False`, it shows only the clusters' sizes until its checkbox is ticked. That keeps
    photographs, and one person's average, out of saved notebooks and reports.
    """
    X = validate_matrix(X, allow_uint8=True)
    labels = validate_labels(labels, "labels", len(X))
    cluster_labels, sizes = np.unique(labels, return_counts=True)
    mean_images = group_means(X, labels)

    @cache
    def find_members(cluster: int) -> Array:
        return _find_typical_first(X, labels == cluster_labels[cluster])

    def draw(axes: Any, cluster: int, page_number: int, show_images: bool) -> None:
        summary_ax, main_ax = axes
        controls["page"].disabled = not show_images
        if not show_images:
            _draw_text(summary_ax, f"cluster {cluster_labels[cluster]}:\n{sizes[cluster]:,} images")
            _draw_sizes(main_ax, cluster_labels, sizes, cluster)
            return
        title = f"average of {sizes[cluster]:,}"
        plots.montage(summary_ax, mean_images[cluster], shape, columns=1, title=title)
        n_pages = math.ceil(sizes[cluster] / PAGE_SIZE)
        page_number = min(page_number, n_pages)
        start = (page_number - 1) * PAGE_SIZE
        images = X[find_members(cluster)[start : start + PAGE_SIZE]]
        title = f"page {page_number} of {n_pages}"
        plots.montage(main_ax, images, shape, columns=10, rows=4, title=title)

    controls = {
        "cluster": create_index_dropdown(cluster_labels),
        "page": ui.BoundedIntText(1, min=1, max=len(X), layout={"width": "160px"}),
        "show_images": ui.Checkbox(show),
    }
    caption = "A cluster's average, and its images, from the nearest to that average."
    if not show:
        caption = (
            "The clusters' sizes. In a running notebook, ticking “show images” replaces them "
            "with the marked cluster's average and images."
        )
    return View(caption, draw, controls, columns=2, size=(8, 2.8), width_ratios=[1, 3.5])


def _draw_text(ax: Axes, text: str) -> None:
    ax.set_axis_off()
    ax.text(0.5, 0.5, text, color=VERMILION, ha="center", va="center", transform=ax.transAxes)


def _draw_sizes(ax: Axes, cluster_labels: Array, sizes: Array, marked_index: int) -> None:
    """Draw a bar for each cluster, on axes that a montage may have used."""
    colors = [BLUE] * len(sizes)
    colors[marked_index] = VERMILION
    ax.bar(range(len(sizes)), sizes, color=colors)
    ax.set_axis_on()
    set_tick_labels(ax.xaxis, cluster_labels.tolist())
    ax.locator_params(axis="y", integer=True)
    ax.set(xlabel="cluster", ylabel="images", title="cluster sizes", aspect="auto")
    ax.set(xlim=(-1, len(sizes)), ylim=(0, sizes.max()))
