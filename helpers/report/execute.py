"""Stage 1: execute a notebook in a kernel of this interpreter."""

import asyncio
from copy import deepcopy
from pathlib import Path
from subprocess import DEVNULL
from typing import Any, NamedTuple

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbconvert.filters import strip_ansi
from nbformat import NotebookNode

from helpers import provenance
from helpers.cells import list_code_cells
from helpers.configuration import build_kernel_environment
from helpers.paths import PACKAGE_DIRECTORY
from helpers.progress import progress
from helpers.report import ReportError, print_warning
from helpers.report.notebook import read_notebook

WIDGET_MIME_TYPE = "application/vnd.jupyter.widget-view+json"
NOTEBOOK_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}
KEPT_CELL_METADATA = ("tags", "eigenlab")
PROGRESS_OPTIONS = {
    "delay": 0,
    "mininterval": 0,
    "miniters": 1,
    "bar_format": "{desc}: {bar:30} {n}/{total} cells",
}
MAX_EXCERPT_LENGTH = 60  # of a failed cell's first line, in the error message
# These lines define no name in the notebook's namespace. Its own modules take precedence.
STARTUP_LINES = [
    f"__import__('sys').path[:0] = ['', {str(PACKAGE_DIRECTORY.parent)!r}]",
    f"__import__('runpy').run_path({provenance.__file__!r})['register_hook']()",
]
KERNEL_ARGUMENTS = [
    "--InlineBackend.figure_formats=retina",
    *(f"--IPKernelApp.exec_lines={line}" for line in STARTUP_LINES),
]


class ExecutionResult(NamedTuple):
    """An executed notebook, and the entries of `datasets.LOADED` for the data that it loaded."""

    notebook: NotebookNode
    loaded: list[provenance.LoadRecord]


class KernelEventLoop(asyncio.SelectorEventLoop):
    """A selector loop, as ZeroMQ requires, on which Ctrl-C raises `KeyboardInterrupt`."""

    def add_signal_handler(self, *args: Any) -> None:  # type: ignore[override]
        """Decline nbclient's handlers, which would report a signal as a dead kernel."""
        raise NotImplementedError  # as on Windows, which nbclient supports


class ReportClient(NotebookClient):
    """Keeps the last output of a cell that loads data and ends with `clear_output(wait=True)`."""

    def output(self, outs: list[NotebookNode], msg: dict, *args: Any, **kwargs: Any) -> Any:
        if provenance.get_output_records(msg["content"]):
            self.clear_before_next_output = False
        return super().output(outs, msg, *args, **kwargs)


def execute(path: Path, notebook: NotebookNode | None = None) -> ExecutionResult:
    """Execute the notebook at `path`, or `notebook` instead, in the directory of `path`.

    Neither is modified. A failing cell raises `ReportError`.
    """
    notebook = read_notebook(path) if notebook is None else deepcopy(notebook)
    _reset_notebook(notebook)
    with asyncio.Runner(loop_factory=KernelEventLoop) as runner:
        runner.run(_execute_cells(notebook, path))
    for cell in list_code_cells(notebook):
        cleaned_outputs = [_clean_output(output) for output in cell.outputs]
        cell.outputs = [output for output in cleaned_outputs if output is not None]
    return ExecutionResult(notebook, provenance.read_records(notebook, path.parent))


def _reset_notebook(notebook: NotebookNode) -> None:
    """Remove the outputs, and all metadata except `KEPT_CELL_METADATA`."""
    notebook.metadata = nbformat.from_dict(NOTEBOOK_METADATA)
    for cell in notebook.cells:
        metadata = cell.metadata
        cell.metadata = {key: metadata[key] for key in KEPT_CELL_METADATA if metadata.get(key)}
    for cell in list_code_cells(notebook):
        cell.outputs = []
        cell.execution_count = None


async def _execute_cells(notebook: NotebookNode, path: Path) -> None:
    # Without kernel directories, the only kernel is that of the running interpreter.
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    client = ReportClient(
        notebook,
        manager,
        extra_arguments=list(KERNEL_ARGUMENTS),
        record_timing=False,
        coalesce_streams=True,
        shutdown_kernel="immediate",
    )
    environment = build_kernel_environment()
    async with client.async_setup_kernel(
        cleanup_kc=True, cwd=path.parent, env=environment, stdout=DEVNULL, stderr=DEVNULL
    ):
        with progress(range(len(notebook.cells)), path.name, **PROGRESS_OPTIONS) as indices:
            for index in indices:
                await _execute_cell(client, index, path.name)
        client.shutdown_kernel = "graceful"  # after success, let the kernel flush its open files


async def _execute_cell(client: NotebookClient, index: int, notebook_name: str) -> None:
    """Execute one cell, and forward its stderr to the terminal."""
    cell = client.nb.cells[index]
    first_line = cell.source.strip().partition("\n")[0]
    location = f"{notebook_name}, cell {index + 1} (`{first_line[:MAX_EXCERPT_LENGTH]}`)"
    try:
        await client.async_execute_cell(cell, index, client.code_cells_executed + 1)
    except CellExecutionError as error:
        raise ReportError(f"{location}: {error.ename}: {strip_ansi(error.evalue)}") from None
    except DeadKernelError:
        task = asyncio.current_task()
        if task and task.cancelling():  # nbclient converts a cancellation to DeadKernelError
            raise asyncio.CancelledError from None
        raise ReportError(f"{location}: the kernel died, possibly out of memory.") from None
    finally:
        for output in cell.get("outputs", []):
            if output.get("name") == "stderr":
                print_warning(output.text.rstrip())


def _clean_output(output: NotebookNode) -> NotebookNode | None:
    """Remove stderr, stack frames and live widgets; return None if nothing remains."""
    if output.output_type == "stream":
        return output if output.name == "stdout" else None
    if output.output_type == "error":
        output.traceback = [f"{output.ename}: {output.evalue}"]
        return output
    if WIDGET_MIME_TYPE in output.data:
        del output.data[WIDGET_MIME_TYPE]
        return output if "image/png" in output.data else None
    if output.data or provenance.get_output_records(output):
        return output
    return None
