"""Progress bars that are removed when they finish."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from tqdm import tqdm

TERMINAL_OPTIONS = {"leave": False, "delay": 1, "disable": None}  # None disables it without a TTY
NOTEBOOK_OPTIONS = {"leave": False, "ncols": 80}  # with a delay, tqdm waits for the first item


class NotebookProgressBar(tqdm):
    """A tqdm bar in a display output, which is empty once the bar closes.

    `tqdm.notebook` leaves a widget in the saved cell and `tqdm.std` a stderr stream. With either,
    a notebook saved from JupyterLab fails nbval in every cell that showed a bar.
    """

    def __init__(self, items: Iterable | None, shell: Any, **options: Any) -> None:
        self._events = shell.events
        self._display_handle: Any = None
        super().__init__(items, **options)
        # After an interrupt, the traceback can keep the loop's iterator, and so the bar, open.
        self._events.register("post_run_cell", self._close_after_cell)

    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        """Show the bar; tqdm passes `msg=""` to remove it."""
        from IPython.display import display

        bundle = {} if msg == "" else {"text/plain": str(self)}
        if self._display_handle is not None:
            self._display_handle.update(bundle, raw=True)
        elif bundle:
            self._display_handle = display(bundle, raw=True, display_id=True)

    def close(self) -> None:
        """Remove the bar."""
        super().close()
        with suppress(ValueError):  # from a second call, such as that of `__del__`
            self._events.unregister("post_run_cell", self._close_after_cell)

    def _close_after_cell(self, result: Any) -> None:
        self.close()


def progress(items: Iterable | None, description: str, **options: Any) -> tqdm:
    """A `tqdm` over `items`, shown only in a terminal or an interactive notebook."""
    kernel = _get_kernel()
    if kernel is None:
        return tqdm(items, description, **TERMINAL_OPTIONS | options)
    is_interactive = kernel._allow_stdin  # nbval and nbclient execute cells without stdin
    if not is_interactive or options.get("disable"):
        return tqdm(items, description, **options | {"disable": True})
    return NotebookProgressBar(items, kernel.shell, desc=description, **NOTEBOOK_OPTIONS | options)


def _get_kernel() -> Any:
    """The Jupyter kernel that runs this code, or None. This does not import IPython."""
    if "IPython" not in sys.modules:
        return None
    shell = sys.modules["IPython"].get_ipython()
    return getattr(shell, "kernel", None)
