"""Read a notebook file."""

from pathlib import Path

import nbformat
from nbformat import NotebookNode

from helpers.report import ReportError


def read_notebook(path: Path) -> NotebookNode:
    """Read the Python notebook at `path`, converted to format version 4."""
    try:
        notebook = nbformat.reads(path.read_text("utf-8-sig"), as_version=4)
    except (ValueError, AttributeError, TypeError, nbformat.ValidationError) as error:
        raise ReportError(f"{path} is not a Jupyter notebook: {error}") from None
    language = notebook.metadata.get("kernelspec", {}).get("language", "python")
    if language.lower() != "python":
        raise ReportError(f"{path} is written in {language}; only Python notebooks can be run.")
    return notebook
