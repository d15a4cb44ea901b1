"""Grids of images, and an image's edge histograms."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from numpy.typing import ArrayLike

from helpers.plots.colorbars import add_colorbar
from helpers.plots.style import MAX_LABEL_LENGTH, SMALL_FONT_SIZE
from helpers.validation import Array

LABEL_MARGIN = 30.4  # display pixels above a labelled image, before the layout widens the axes
STRIP_HEIGHT = 16  # copies of an image of one row, such as a row of a table
STRIP_ASPECT = 3  # its displayed width / height
MAX_SEGMENT_LENGTH = 0.6  # of the largest histogram bin, in cells


def montage(
    ax: Axes,
    images: ArrayLike,
    shape: Sequence[int] | None = None,
    columns: int = 10,
    *,
    rows: int = 1,
    labels: Sequence = (),
    row_labels: Sequence = (),
    signed: bool = False,
    limits: tuple[float, float] | None = None,
    colorbar: bool = True,
    colorbar_label: str = "value",
    title: str = "",
) -> None:
    """Draw images (n, h, w), or flat ones of this `shape`, in at least `rows` rows of `columns`.

    Each is scaled from black to white, unless `limits` gives those two values for all. `signed`
    images are red above zero and blue below, on one symmetric scale that covers `limits`, or else
    all their values. Only they get a `colorbar`.
    """
    images = np.asarray(images, dtype=float)
    if shape is not None:
        images = images.reshape(-1, *shape)
    pixel_aspect = 1.0  # height / width
    if images.shape[1] == 1:
        images = images.repeat(STRIP_HEIGHT, axis=1)
        pixel_aspect = images.shape[2] / (STRIP_ASPECT * STRIP_HEIGHT)
    n_images, height, width = images.shape
    rows = max(rows, math.ceil(n_images / columns))

    # A cell is an image with a gap on its right and a margin above, all in image pixels.
    min_gap = 1 if width <= 8 else 2
    gap = max(min_gap, round(width / 16))
    margin = gap
    if len(labels):
        margin = max(gap, round(LABEL_MARGIN * width * columns / ax.bbox.width))
    margin = math.ceil(margin / pixel_aspect)
    cell_height = margin + height
    cell_width = width + gap

    if signed:
        scale = _create_signed_scale(images if limits is None else limits)
        rgba_images = scale.get_cmap()(scale.norm(images), bytes=True)
        if colorbar:
            add_colorbar(ax, scale, colorbar_label)
    else:
        rgba_images = _convert_to_gray(images, limits)

    grid = np.zeros((rows * cell_height, columns * cell_width, 4), np.uint8)  # transparent
    for index, rgba_image in enumerate(rgba_images):
        row, column = divmod(index, columns)
        top = row * cell_height + margin
        left = column * cell_width
        grid[top : top + height, left : left + width] = rgba_image
    ax.imshow(grid, aspect=pixel_aspect, interpolation="nearest", interpolation_stage="rgba")

    # Pixel centres have integer coordinates, so pixel edges lie at -0.5, 0.5, and so on.
    for index, label in enumerate(labels):
        row, column = divmod(index, columns)
        x = column * cell_width + width / 2 - 0.5
        y = row * cell_height + margin - 0.5
        ax.text(x, y, str(label)[:MAX_LABEL_LENGTH], ha="center", va="bottom", size=SMALL_FONT_SIZE)
    for row, label in enumerate(row_labels):
        y = row * cell_height + margin + height / 2
        ax.text(-1.5, y, str(label), ha="right", va="center", size=SMALL_FONT_SIZE)
    ax.set_axis_off()
    ax.set(title=title, xlim=(-0.5, grid.shape[1] - 0.5), ylim=(grid.shape[0] - 0.5, -0.5))


def _create_signed_scale(values: ArrayLike) -> ScalarMappable:
    """A scale from blue to red that covers the finite `values`, and is white at zero."""
    bound = np.abs(values).max(initial=0, where=np.isfinite(values)) or 1
    return ScalarMappable(Normalize(-bound, bound), "RdBu_r")


def _convert_to_gray(images: Array, limits: tuple[float, float] | None) -> Array:
    """The images (n, h, w) as RGBA bytes (n, h, w, 4)."""
    if limits is None:
        low = images.min(axis=(1, 2), keepdims=True)
        high = images.max(axis=(1, 2), keepdims=True)
    else:
        low, high = limits
    normalized = (images - low) / np.where(high > low, high - low, 1)
    return colormaps["gray"](normalized.clip(0, 1), bytes=True)


def edges(ax: Axes, image: ArrayLike, histograms: ArrayLike, title: str = "") -> None:
    """Draw edge histograms (cells, cells, directions) over a faint `image`.

    Each bin is a line segment from its cell's centre, as long as the bin is large.
    """
    histograms = np.asarray(histograms)
    n_cells, _, n_directions = histograms.shape
    rows, columns, directions = np.indices(histograms.shape).reshape(3, -1)
    angles = 2 * np.pi * directions / n_directions
    lengths = MAX_SEGMENT_LENGTH * histograms.reshape(-1, 1)
    if histograms.max() > 0:
        lengths /= histograms.max()
    starts = np.column_stack([columns, rows]) + 0.5
    ends = starts + lengths * np.column_stack([np.cos(angles), np.sin(angles)])
    segments = list(np.stack([starts, ends], axis=1))

    ax.imshow(np.asarray(image), cmap="gray_r", alpha=0.25, extent=(0, n_cells, n_cells, 0))
    ax.add_collection(LineCollection(segments, linewidth=0.7), autolim=False)
    ax.set(xticks=[], yticks=[], title=title, frame_on=False)
