"""Select a notebook's cells, and read the question of a discussion."""

import re

from nbformat import NotebookNode

PARAGRAPH_BREAK = re.compile(r"\n\s*\n")


def list_code_cells(notebook: NotebookNode) -> list[NotebookNode]:
    """The code cells of `notebook`, in order."""
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def list_tagged_cells(notebook: NotebookNode, tag: str) -> list[NotebookNode]:
    """The cells of `notebook` that have `tag`, in order."""
    return [cell for cell in notebook.cells if has_tag(cell, tag)]


def join_code(notebook: NotebookNode) -> str:
    """The source of all code cells as one string."""
    return "\n".join(cell.source for cell in list_code_cells(notebook))


def has_tag(cell: NotebookNode, tag: str) -> bool:
    """Whether `tag` is among the cell's tags."""
    return tag in cell.metadata.get("tags", [])


def has_answer(cell: NotebookNode) -> bool:
    """Whether a `discussion` cell has a paragraph after its question."""
    return bool(PARAGRAPH_BREAK.search(cell.source.strip()))


def remove_answer(cell: NotebookNode) -> None:
    """Reduce a `discussion` cell to its first paragraph, which is the question."""
    cell.source = PARAGRAPH_BREAK.split(cell.source.strip())[0]
    cell.metadata.pop("eigenlab", None)
