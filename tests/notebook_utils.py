"""Read the four notebooks, and compute their results without a kernel."""

import ast
from types import SimpleNamespace

import nbformat

from helpers.cells import has_tag, list_code_cells
from helpers.paths import NOTEBOOKS_DIRECTORY
from helpers.report.parameters import apply_settings

NOTEBOOK_NAMES = ["01_walking", "02_mnist", "03_usps_pie", "04_mixtures"]
DISCUSSION_SEEDS = [0, 1, 2]
DISPLAY_FUNCTIONS = {"figure", "table", "say"}  # and every function named show_*


def read_notebook(name):
    return nbformat.read(NOTEBOOKS_DIRECTORY / f"{name}.ipynb", 4)


def is_setup_cell(cell):
    return has_tag(cell, "parameters") or has_tag(cell, "setup")


def is_display_cell(cell):
    """Whether the code cell shows a view, or calls a display function outside a definition."""
    statements = [s for s in ast.parse(cell.source).body if not isinstance(s, ast.FunctionDef)]
    called_names = [
        node.func.id
        for statement in statements
        for node in ast.walk(statement)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
    ]
    displays = any(name in DISPLAY_FUNCTIONS or name.startswith("show_") for name in called_names)
    return has_tag(cell, "view") or (displays and not is_setup_cell(cell))


def compute_results(name, **parameters):
    """The notebook's variables after its set-up and computation cells ran in this process."""
    variables = {}
    for cell in list_code_cells(apply_settings(read_notebook(name), parameters)):
        if not is_display_cell(cell):
            exec(cell.source, variables)
    return SimpleNamespace(**variables)
