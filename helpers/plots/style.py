"""The common style: matplotlib settings, the palette, and the colour of each class label."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.rcsetup import cycler
from numpy.typing import ArrayLike

from helpers.validation import Array

# Okabe and Ito's colours, then Tol's: distinguishable under the common kinds of colour blindness.
BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
PINK = "#CC79A7"
SKY_BLUE = "#56B4E9"
VERMILION = "#D55E00"
INDIGO = "#332288"
SAND = "#DDCC77"
WINE = "#882255"
GRAY = "#777777"
PALETTE = [BLUE, ORANGE, GREEN, PINK, SKY_BLUE, VERMILION, INDIGO, SAND, WINE, GRAY]

RC_PARAMS: Any = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=PALETTE),
    "legend.fontsize": 8,
    "legend.framealpha": 0.85,
    "legend.edgecolor": "none",
    "lines.markersize": 4,
    "figure.facecolor": "white",
    "text.parse_math": False,  # a "$" in a class name does not start a formula
}

SMALL_FONT_SIZE = 8  # points
MAX_LABEL_LENGTH = 24  # characters
MAX_LEGEND_ROWS = 5


def get_color(index: int) -> str:
    """The colour of the class or cluster `index`. The palette repeats."""
    return PALETTE[index % len(PALETTE)]


def get_rgba_colors(indices: Sequence[int] | Array) -> Array:
    """`get_color` of each index, as RGBA rows (n, 4)."""
    return to_rgba_array([get_color(index) for index in indices])


def encode_labels(labels: ArrayLike, names: Sequence | None = None) -> Array:
    """Each label's index into the palette and `names`, which does not shift if a class is absent.

    That is, in this order: an integer label's value, the label's index in `names`, or its rank.
    Without `names`, integers are ranked only if that gives them more distinct colours.
    """
    classes, ranks = np.unique(labels, return_inverse=True)
    if names is None:
        return _get_palette_indices(classes)[ranks]
    if all(label in range(len(names)) for label in classes.tolist()):
        return classes.astype(int)[ranks]
    index_by_name = {str(name): index for index, name in enumerate(names)}
    if all(str(label) in index_by_name for label in classes):
        class_indices = np.array([index_by_name[str(label)] for label in classes])
        return class_indices[ranks]
    if len(classes) != len(names):
        raise ValueError(
            f"Cannot match {len(classes)} distinct labels to {len(names)} names. "
            "Pass one name for each label, or labels that index the names."
        )
    return ranks


def _get_palette_indices(classes: Array) -> Array:
    """The values of distinct, sorted `classes`, or their ranks."""
    is_integer = all(isinstance(label, Real) and label % 1 == 0 for label in classes.tolist())
    if is_integer:
        values = classes.astype(int)
        n_colors = len(np.unique(values % len(PALETTE)))
        if n_colors == min(len(classes), len(PALETTE)):
            return values
    return np.arange(len(classes))


def add_class_legend(ax: Axes, names: Sequence | None) -> None:
    """Add a legend of the class colours, unless `names` is None or the colours would repeat."""
    if names is None or len(names) > len(PALETTE):
        return
    handles = [Line2D([], [], ls="", marker="o", color=color) for color in PALETTE[: len(names)]]
    labels = [str(name)[:MAX_LABEL_LENGTH] for name in names]
    n_columns = 1 if len(names) <= MAX_LEGEND_ROWS else 2
    ax.legend(handles, labels, ncols=n_columns, handletextpad=0, columnspacing=0.5)
