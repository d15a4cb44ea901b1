"""A raster cache of the ticks, axis labels and colour bars that do not change between redraws.

Without it, a redraw while a slider is dragged takes about 45 ms instead of 25 ms.
"""

from typing import Any

from matplotlib.artist import Artist
from matplotlib.figure import Figure

from helpers.plots.colorbars import get_colorbar_axes

AxisStates = dict[Artist, tuple]  # each axis's bounding box, limits and label; each bar's position


class AxisCache(Artist):
    """Draws every x axis, y axis and colour bar beneath all else; unchanged ones from a cache."""

    zorder = -1

    def __init__(self, figure: Figure) -> None:
        super().__init__()
        self._subplots = figure.axes
        self._canvas = figure.canvas
        self._previous_states: AxisStates = {}  # at the last redraw
        self._cached_states: AxisStates = {}  # of the axes in `_cached_pixels`
        self._cached_pixels = None
        self.set_in_layout(False)
        for ax in self._subplots:
            # A subplot does not draw its animated artists, except in `savefig`.
            ax.xaxis.set_animated(True)
            ax.yaxis.set_animated(True)

    def draw(self, renderer: Any) -> None:
        """Restore or cache the axes that are unchanged since the last redraw; draw the others."""
        if self._canvas.is_saving():
            return
        states = self._get_states()
        unchanged_states = {
            axis: state
            for axis, state in states.items()
            if state == self._previous_states.get(axis)
        }
        if unchanged_states and unchanged_states == self._cached_states:
            renderer.restore_region(self._cached_pixels)
        else:
            for axis in unchanged_states:
                axis.draw(renderer)
            self._cached_states = unchanged_states
            self._cached_pixels = renderer.copy_from_bbox(self._canvas.figure.bbox)
        for axis in states:
            if axis not in unchanged_states:
                axis.draw(renderer)
        self._previous_states = states

    def _get_states(self) -> AxisStates:
        states: AxisStates = {}
        for ax in self._subplots:
            ax.apply_aspect()  # this can change the bounding box and the limits
            for bar_ax in get_colorbar_axes(ax):
                bar_ax.set_animated(True)
                states[bar_ax] = ax.bbox.bounds
            if not ax.axison:
                continue
            for axis in (ax.xaxis, ax.yaxis):
                states[axis] = (*ax.bbox.bounds, *axis.get_view_interval(), axis.get_label_text())
        return states
