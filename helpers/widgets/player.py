"""A view with a slider and playback buttons for the iterations of an algorithm."""

from collections.abc import Callable, Sized
from functools import lru_cache
from os import PathLike
from typing import Any

import ipywidgets as ui

from helpers.widgets.view import View

MAX_CACHED_HISTORIES = 8
PLAYBACK_INTERVAL_MS = 300
LAST_GIF_FRAME_MS = 2000


class Player(View):
    """Calls `compute_history(*values)` once for each setting of `controls`, and plays the result.

    `draw(axes, history, iteration)` draws one of its `len(history)` iterations. A new history is
    shown at its last iteration.
    """

    def __init__(
        self,
        caption: str,
        compute_history: Callable[..., Sized],
        draw: Callable[[Any, Any, int], None],
        controls: dict[str, Any],
        **figure_options: Any,
    ) -> None:
        self._get_history = lru_cache(MAX_CACHED_HISTORIES)(compute_history)
        self._draw_iteration = draw
        self._history: Sized | None = None
        self._is_resetting_slider = False
        self._slider = ui.IntSlider()
        all_controls = controls | {"iteration": self._slider}
        super().__init__(caption, self._draw_history, all_controls, **figure_options)

        play_button = ui.Play(interval=PLAYBACK_INTERVAL_MS, show_repeat=False)
        ui.link((self._slider, "max"), (play_button, "max"))
        ui.link((self._slider, "value"), (play_button, "value"))
        back_button = self._create_step_button("step-backward", -1)
        forward_button = self._create_step_button("step-forward", 1)
        playback_box = ui.HBox([self._slider, play_button, back_button, forward_button])
        self._control_box.children = [*controls.values(), playback_box]

    def _create_step_button(self, icon: str, step: int) -> ui.Button:
        def move_slider(_: ui.Button) -> None:
            self._slider.value += step

        button = ui.Button(icon=icon, tooltip=icon.replace("-", " "), layout={"width": "40px"})
        button.on_click(move_slider)
        return button

    def _draw_history(self, axes: Any, *values: Any) -> None:
        *settings, iteration = values
        history = self._get_history(*settings)
        if history is not self._history:
            self._history = history
            iteration = len(history) - 1
            self._reset_slider(iteration)
        self._draw_iteration(axes, history, iteration)

    def _reset_slider(self, last_iteration: int) -> None:
        """Set the slider's maximum and value, without triggering a redraw."""
        self._is_resetting_slider = True
        self._slider.max = last_iteration
        self._slider.value = last_iteration
        self._is_resetting_slider = False

    def _handle_change(self, change: dict[str, Any]) -> None:
        if not self._is_resetting_slider:
            super()._handle_change(change)

    def save_gif(self, path: str | PathLike, seconds_per_frame: float = 0.3) -> None:
        """Write the current history as a looping GIF that pauses on its last frame."""
        *settings, _ = self._get_values()
        frames = [
            self._render_image([*settings, iteration], update_layout=False)
            for iteration in range(self._slider.max + 1)
        ]
        durations = [1000 * seconds_per_frame] * (len(frames) - 1) + [LAST_GIF_FRAME_MS]
        frames[0].save(
            path, "gif", save_all=True, append_images=frames[1:], duration=durations, loop=0
        )
        self._update_image(update_layout=False)  # returns the figure to the slider's iteration
