"""A view: controls above one figure, which is redrawn in place."""

import warnings
from collections.abc import Callable, Sequence
from io import BytesIO
from typing import Any

import ipywidgets as ui
import matplotlib as mpl
import numpy as np
from IPython.display import display
from matplotlib.axes import Axes
from PIL import Image

from helpers import page
from helpers.plots.figures import create_figure
from helpers.plots.style import RC_PARAMS, VERMILION
from helpers.widgets.axis_cache import AxisCache

VIEW_DPI = 110


class View:
    """Calls `draw(axes, *values)` whenever a control changes, and shows the resulting image.

    `controls` maps each label to its widget, in the order of `values`. If `draw` raises ValueError
    or MemoryError, the message appears above the previous image. `fixed_layout` keeps the first
    image's subplot positions, which is faster. `figure_options` go to `create_figure`.
    """

    def __init__(
        self,
        caption: str,
        draw: Callable[..., None],
        controls: dict[str, Any],
        *,
        fixed_layout: bool = False,
        **figure_options: Any,
    ) -> None:
        self.caption = caption
        self.controls = controls
        self._draw = draw
        self._has_fixed_layout = fixed_layout
        with create_figure(**figure_options) as (figure, axes):
            figure.set_dpi(VIEW_DPI)
            figure.add_artist(AxisCache(figure))
        self.figure = figure
        self._axes = axes

        for label, control in controls.items():
            control.description = label.replace("_", " ")
            control.style.description_width = "90px"
            control.observe(self._handle_change, "value")
        self._control_box = ui.HBox(list(controls.values()), layout={"flex_flow": "row wrap"})
        self.message = ui.Label(layout={"height": "auto"}, style={"text_color": VERMILION})
        width = f"{page.CSS_PIXELS_PER_INCH * figure.get_figwidth():.0f}px"
        self.image = ui.Image(layout={"width": width, "max_width": "100%", "object_fit": "contain"})
        self.widget = ui.VBox([self._control_box, self.message, self.image])
        self._update_image(update_layout=True)

    def _handle_change(self, change: dict[str, Any]) -> None:
        control = change["owner"]
        # Updating the layout is slow, and would move the subplots during a drag.
        is_slider = isinstance(control, ui.IntSlider | ui.SelectionSlider)
        is_dragged = is_slider and control.continuous_update
        with warnings.catch_warnings(record=True) as caught_warnings:
            warnings.simplefilter("always", UserWarning)
            try:
                self._update_image(update_layout=not (is_dragged or self._has_fixed_layout))
            except (ValueError, MemoryError) as error:
                self.message.value = str(error)
            else:
                self.message.value = str(caught_warnings[0].message) if caught_warnings else ""

    def _get_values(self) -> list[Any]:
        return [control.value for control in self.controls.values()]

    def _update_image(self, update_layout: bool) -> None:
        image = self._render_image(self._get_values(), update_layout)
        buffer = BytesIO()
        image.save(buffer, "png", compress_level=1)
        self.image.value = buffer.getvalue()

    def _render_image(self, values: Sequence, update_layout: bool) -> Image.Image:
        canvas: Any = self.figure.canvas
        with mpl.rc_context(RC_PARAMS):
            for ax in self.figure.axes:
                _clear_artists(ax)
                ax.set_title("", y=1)  # an explicit y disables the slow automatic positioning
            self._draw(self._axes, *values)
            self.figure.set_layout_engine("constrained" if update_layout else "none")
            canvas.draw()
        return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")

    def _ipython_display_(self) -> None:
        """Display the widget, with a static image for reports and saved notebooks."""
        with mpl.rc_context(RC_PARAMS):
            data, metadata = page.build_mime_bundle(self.figure)
        display(self.widget._repr_mimebundle_() | data, metadata=metadata, raw=True)
        page.show_caption(self.caption)


def _clear_artists(ax: Axes) -> None:
    """Remove what was plotted. Unlike `ax.clear()`, keep the ticks, which are slow to create."""
    for artist in [*ax.lines, *ax.collections, *ax.patches, *ax.images, *ax.texts]:
        artist.remove()
    ax.containers.clear()
    legend = ax.get_legend()
    if legend is not None:
        legend.remove()
    ax.relim()
    ax.set_autoscale_on(True)
