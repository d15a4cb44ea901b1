"""Matrices of counts or scores, drawn as heat maps."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import Normalize, PowerNorm
from matplotlib.patches import Rectangle
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from helpers.plots.colorbars import add_colorbar
from helpers.plots.style import SMALL_FONT_SIZE, VERMILION
from helpers.validation import Array

MAX_LABELED_CELLS = 12  # along an axis; a larger matrix gets no numbers and fewer ticks
MAX_TICK_LABEL_LENGTH = 16  # characters
CHARACTER_WIDTH = 6  # display pixels, in a tick label
SCORE_FORMAT = "%.2f"
DIGIT_WIDTH = 0.66  # of the font size, with some space between cells
MAX_COLORBAR_INTERVALS = 5
DARK_CELL_THRESHOLD = 0.6  # of the colour scale; darker cells get white text


def heat_map(
    ax: Axes,
    values: ArrayLike,
    rows: Sequence,
    columns: Sequence,
    ylabel: str,
    xlabel: str,
    *,
    marks: Sequence[tuple[int, int]] = (),
    numbers: bool = True,
    limits: tuple[float, float] | None = None,
    colorbar: bool = True,
    colorbar_label: str | None = None,
    title: str = "",
) -> None:
    """Draw integer counts or float scores, darker where higher. `rows` and `columns` name them.

    The (row, column) cells in `marks` are outlined. `numbers` prints the values in the cells of a
    small matrix. `limits` are the ends of the colour scale, so that subplots can share one bar.
    """
    values = np.asarray(values)
    is_counts = np.issubdtype(values.dtype, np.integer)
    has_numbers = numbers and max(values.shape) <= MAX_LABELED_CELLS
    if has_numbers and not is_counts:
        values = np.char.mod(SCORE_FORMAT, values).astype(float)  # one colour a printed number
        values += 0  # -0.0 becomes 0.0
    low, high = _compute_limits(values, include_zero=is_counts) if limits is None else limits
    # A square-root scale keeps small counts visible.
    norm = PowerNorm(0.5, low, high) if is_counts else Normalize(low, high)
    image = ax.imshow(values, cmap="Blues", norm=norm, aspect="auto", interpolation="nearest")
    if has_numbers:
        _annotate_cells(ax, values, norm, is_counts)
    if colorbar:
        if colorbar_label is None:
            colorbar_label = "samples" if is_counts else "score"
        ticks = MaxNLocator(MAX_COLORBAR_INTERVALS, steps=[1, 2, 5, 10], integer=is_counts)
        add_colorbar(ax, image, colorbar_label, ticks=ticks)
    for row, column in marks:
        corner = (column - 0.5, row - 0.5)
        ax.add_patch(Rectangle(corner, 1, 1, fill=False, edgecolor=VERMILION, linewidth=1.8))

    set_tick_labels(ax.yaxis, rows)
    set_tick_labels(ax.xaxis, columns)
    ax.tick_params(labelsize=SMALL_FONT_SIZE)
    ax.tick_params(axis="x", labelrotation=90 if _x_labels_overlap(ax) else 0)
    ax.set(xlabel=xlabel, ylabel=ylabel, title=title)


def _x_labels_overlap(ax: Axes) -> bool:
    """Whether the longest x tick label is too wide for its cell. One character always fits."""
    labels = ax.get_xticklabels()  # none on an inner subplot with a shared axis
    max_length = max((len(label.get_text()) for label in labels), default=0)
    required_width = len(labels) * (max_length + 1) * CHARACTER_WIDTH
    return max_length > 1 and required_width > ax.bbox.width


def _compute_limits(values: Array, include_zero: bool) -> tuple[float, float]:
    """The range of the finite `values`. A range without width is extended to 0, or is (0, 1)."""
    finite_values = values[np.isfinite(values)].astype(float)
    if not finite_values.any():
        return 0, 1
    if include_zero or np.ptp(finite_values) == 0:
        finite_values = np.append(finite_values, 0)
    return finite_values.min(), finite_values.max()


class CellText(Text):
    """A cell's number. Its font is sized when it is drawn, after the layout has sized the cell."""

    def __init__(self, x: int, y: int, text: str, color: str, max_length: int) -> None:
        super().__init__(x, y, text, color=color, ha="center", va="center", in_layout=False)
        self._max_length = max_length  # of the matrix's numbers, which all get one size

    def draw(self, renderer: Any) -> None:
        """Draw at the largest size that fits the cell's width, up to `SMALL_FONT_SIZE`."""
        (left, _), (right, _) = self.get_transform().transform([(0, 0), (1, 0)])
        cell_width = abs(right - left) / renderer.points_to_pixels(1)
        self.set_fontsize(min(SMALL_FONT_SIZE, cell_width / (DIGIT_WIDTH * self._max_length)))
        super().draw(renderer)


def _annotate_cells(ax: Axes, values: Array, norm: Normalize, is_counts: bool) -> None:
    format_value = _format_count if is_counts else _format_score
    max_length = max(1, *(len(format_value(value)) for value in values.flat))
    for (row, column), value in np.ndenumerate(values):
        color = "white" if norm(value) > DARK_CELL_THRESHOLD else "black"
        ax.add_artist(CellText(column, row, format_value(value), color, max_length))


def _format_count(count: int) -> str:
    return "" if count == 0 else str(count)


def _format_score(score: float) -> str:
    return "–" if np.isnan(score) else SCORE_FORMAT % score


def set_tick_labels(axis: Axis, names: Sequence) -> None:
    """Name the positions 0, 1, … of `axis`: all of them, or evenly spaced ones of many."""
    labels = [str(name)[:MAX_TICK_LABEL_LENGTH] for name in names]
    step = math.ceil(len(labels) / MAX_LABELED_CELLS)
    axis.set_ticks(range(0, len(labels), step), labels[::step])


def confusion_matrix(ax: Axes, counts: ArrayLike, names: Sequence, **heat_map_options: Any) -> None:
    """Draw the counts from `metrics.confusion`, whose optional extra column is named "none"."""
    n_columns = np.shape(counts)[1]
    column_names = [*names, "none"][:n_columns]
    heat_map(ax, counts, names, column_names, "true label", "predicted label", **heat_map_options)


def search_map(ax: Axes, search: Any, title: str = "", **heat_map_options: Any) -> None:
    """Draw a fitted `SVMSearch`'s validation accuracies, and outline the best setting.

    There is a column for each C, and a row for each combination of the other varying parameters.
    """
    parameters = {
        key.removeprefix("param_"): values.tolist()
        for key, values in search.cv_results_.items()
        if key.startswith("param_")
    }
    c_values = parameters.pop("C")
    varying = {name: values for name, values in parameters.items() if len(set(values)) > 1}
    row_keys = [tuple(values[i] for values in varying.values()) for i in range(len(c_values))]
    rows = sorted(set(row_keys))
    columns = sorted(set(c_values))
    row_indices = [rows.index(key) for key in row_keys]
    column_indices = [columns.index(C) for C in c_values]

    scores = np.full((len(rows), len(columns)), np.nan)
    scores[row_indices, column_indices] = search.cv_results_["mean_test_score"]
    best_cell = (row_indices[search.best_index_], column_indices[search.best_index_])
    row_names = [", ".join(f"{value:.3g}" for value in key) for key in rows]
    column_names = [_format_c_value(C) for C in columns]
    ylabel = ", ".join(varying)
    options: Any = {"title": title, "colorbar_label": "validation accuracy", **heat_map_options}
    heat_map(ax, scores, row_names, column_names, ylabel, "C", marks=[best_cell], **options)


def _format_c_value(C: float) -> str:
    """A short tick label: 0.316, 3162 or 1e4."""
    if 999 < C < 9999:
        return f"{C:.0f}"
    return f"{C:.3g}".replace("e+0", "e")
