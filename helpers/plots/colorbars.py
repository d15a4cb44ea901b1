"""A colour bar beside a subplot."""

from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.transforms import Bbox

from helpers.plots.style import SMALL_FONT_SIZE

BAR_GAP = 0.06  # inches, from the subplot
BAR_WIDTH = 0.08  # inches
MIN_BAR_HEIGHT = 0.7  # inches
TICK_FONT_SIZE = 7  # points


def add_colorbar(ax: Axes, scale: ScalarMappable, label: str, **colorbar_options: Any) -> None:
    """Draw `scale` as the one colour bar of `ax`, in an inset to its right.

    A view redraws on the same axes, and a bar is slow to create, so an identical one is kept.
    """
    scale_id = f"{label}: {scale.get_cmap().name} {scale.get_clim()}"
    for previous_ax in get_colorbar_axes(ax):
        if previous_ax.get_gid() == scale_id:
            return
        previous_ax.remove()
    bar_ax = ax.inset_axes((1, 0, 1, 1), label="colorbar", gid=scale_id)
    bar_ax.set_axes_locator(partial(_locate_bar, ax))
    colorbar = Colorbar(bar_ax, scale, **colorbar_options)
    colorbar.set_label(label, size=SMALL_FONT_SIZE, labelpad=2)
    colorbar.minorticks_off()
    bar_ax.spines["outline"].set_linewidth(0.5)
    bar_ax.tick_params(labelsize=TICK_FONT_SIZE, length=2, pad=1.5)


def get_colorbar_axes(ax: Any) -> list[Axes]:
    """The axes of the bar that `add_colorbar` gave `ax`, or an empty list."""
    return [child for child in ax.child_axes if child.get_label() == "colorbar"]


def _locate_bar(ax: Any, bar_ax: Axes, renderer: Any) -> Bbox:
    """The bar's position in figure coordinates: centred on the right edge of `ax`."""
    inches_to_pixels = ax.figure.dpi_scale_trans
    subplot = ax.bbox.transformed(inches_to_pixels.inverted())
    height = max(subplot.height, MIN_BAR_HEIGHT)
    bottom = subplot.y0 + (subplot.height - height) / 2
    bar = Bbox.from_bounds(subplot.x1 + BAR_GAP, bottom, BAR_WIDTH, height)
    return bar.transformed(inches_to_pixels - ax.figure.transSubfigure)
