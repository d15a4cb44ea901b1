"""Figures in the common style. They bypass pyplot, which would keep each one in memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import matplotlib as mpl
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from helpers.plots.style import RC_PARAMS

MAX_FIGURE_WIDTH = 8.0  # inches
MAX_ROW_HEIGHT = 3.2  # inches


@contextmanager
def create_figure(
    columns: int = 1, rows: int = 1, size: tuple[float, float] | None = None, **subplot_options: Any
) -> Iterator[tuple[Figure, Any]]:
    """Yield a figure and its axes (one Axes, or a flat array), with `RC_PARAMS` in effect.

    `size` is (width, height) in inches. `subplot_options` go to `Figure.subplots`.
    """
    if size is None:
        size = _compute_default_size(columns, rows)
    with mpl.rc_context(RC_PARAMS):
        figure = Figure(size, layout="constrained")
        FigureCanvasAgg(figure)  # attaches itself as figure.canvas
        axes = figure.subplots(rows, columns, squeeze=False, **subplot_options).ravel()
        yield figure, axes if len(axes) > 1 else axes[0]


def _compute_default_size(columns: int, rows: int) -> tuple[float, float]:
    width = min(MAX_FIGURE_WIDTH, 1.5 + 3.5 * columns)
    row_height = min(MAX_ROW_HEIGHT, 0.3 + 0.85 * width / columns)
    return width, rows * row_height


def render_png(figure: Figure, dpi: int) -> bytes:
    """The figure as PNG data, without matplotlib's version in its metadata."""
    buffer = BytesIO()
    figure.savefig(buffer, format="png", dpi=dpi, metadata={"Software": None})
    return buffer.getvalue()
