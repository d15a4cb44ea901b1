"""Generate the exercise edition of a notebook from its lesson edition."""

import ast
import re
from copy import deepcopy

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from helpers.cells import list_code_cells, list_tagged_cells, remove_answer
from helpers.exercises import EXERCISES

SAMPLE_SIZE = 3000  # a dense n × n eigenproblem takes a few seconds
SAMPLE_PARAMETER = re.compile(r"^sample = None", re.MULTILINE)
SOURCE_LISTING = re.compile(r"show_source\((\w+)\)")
CHECKER_IMPORT = "from helpers.exercises import check_solution"
INSTRUCTIONS = """\
**This is the exercise edition.** You write {names}, and the rest of the notebook runs on your code.

1. Run the cells in order, until you reach a function whose body is `raise NotImplementedError`.
2. Write the function, and run its cell and the `check_solution` below it. If it is wrong, you see a
   small input on which it fails, and the likely mistake. A view needs the functions that it names.
3. Answer each **Discussion** in its own cell: double-click it, and write below the question.
4. Save. In a terminal, `eigenlab check FILE.ipynb` lists the exercises that pass, and
   `eigenlab report FILE.ipynb` writes the PDF."""


def build_exercise_edition(notebook: NotebookNode) -> NotebookNode:
    """A copy with stubs for the method functions, and without outputs or discussion answers."""
    edition = deepcopy(notebook)
    for cell in list_code_cells(edition):
        cell.outputs = []
        cell.execution_count = None
    for cell in list_tagged_cells(edition, "discussion"):
        remove_answer(cell)
    for cell in list_tagged_cells(edition, "parameters"):
        cell.source = SAMPLE_PARAMETER.sub(f"sample = {SAMPLE_SIZE}", cell.source)

    names = []
    cells = []
    for cell in edition.cells:
        listing = SOURCE_LISTING.fullmatch(cell.source)
        if listing and listing[1] in EXERCISES:
            names.append(listing[1])
            cells += _create_exercise_cells(listing[1])
        else:
            cells.append(cell)
    edition.cells = [cells[0], _create_instructions(names), *cells[1:]]

    # Otherwise, running the set-up again would replace the student's functions with ours.
    setup_cells = list_tagged_cells(edition, "setup")
    for cell in setup_cells:
        cell.source = _remove_imports(cell.source, names)
    setup_cells[0].source = _append_import(setup_cells[0].source, CHECKER_IMPORT)
    return edition


def _create_exercise_cells(name: str) -> list[NotebookNode]:
    """The stub of the function `name`, and its check."""
    metadata = {"tags": ["exercise", f"exercise-{name}"]}
    return [
        new_code_cell(EXERCISES[name].stub.strip(), id=f"exercise-{name}", metadata=metadata),
        new_code_cell(f"check_solution({name})", id=f"check-{name}"),
    ]


def _create_instructions(names: list[str]) -> NotebookNode:
    source = INSTRUCTIONS.format(names=", ".join(f"`{name}`" for name in names))
    return new_markdown_cell(source, id="instructions", metadata={"tags": ["live"]})


def _remove_imports(source: str, names: list[str]) -> str:
    """`source` without the `from ... import` of any of `names`."""
    lines = source.splitlines()
    for node in reversed(_list_imports(source)):  # keeps earlier line numbers valid
        kept_aliases = [alias for alias in node.names if alias.name not in names]
        if kept_aliases != node.names:
            node.names = kept_aliases
            lines[node.lineno - 1 : node.end_lineno] = [ast.unparse(node)] if kept_aliases else []
    return "\n".join(lines)


def _append_import(source: str, statement: str) -> str:
    """`source` with `statement` after its last `from ... import`."""
    lines = source.splitlines()
    lines.insert(_list_imports(source)[-1].end_lineno or 0, statement)
    return "\n".join(lines)


def _list_imports(source: str) -> list[ast.ImportFrom]:
    return [node for node in ast.parse(source).body if isinstance(node, ast.ImportFrom)]
