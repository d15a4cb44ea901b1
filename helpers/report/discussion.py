"""Keep a notebook's `discussion` cells out of a report on another experiment.

`stamp_discussions` stores a digest of each one's text, and the parameters that the text is about,
in cell metadata. A cell without a matching digest is the user's text.
"""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

from nbformat import NotebookNode

from helpers.cells import has_answer, list_tagged_cells, remove_answer
from helpers.provenance import LoadRecord
from helpers.report import parameters, print_warning

NEUTRAL_PARAMETERS = {"seed", "extras"}  # a discussion holds for any value of these
DIGEST_LENGTH = 16


def stamp_discussions(notebook: NotebookNode) -> None:
    """Mark the discussions as unedited, and as about the notebook's present parameters."""
    for cell in list_tagged_cells(notebook, "discussion"):
        cell.metadata["eigenlab"] = {"digest": _hash_text(cell.source)}
    for cell in list_tagged_cells(notebook, "parameters"):
        cell.metadata["eigenlab"] = {"defaults": _read_experiment_parameters(notebook)}


def remove_inapplicable_answers(notebook: NotebookNode, records: Iterable[LoadRecord]) -> None:
    """Reduce each unedited discussion to its question, if the data or a parameter differs."""
    other_data = [record["name"] for record in records if not record["is_reference"]]
    differences = _list_changed_parameters(notebook) or other_data
    cells = [cell for cell in list_tagged_cells(notebook, "discussion") if _is_unedited(cell)]
    if not differences or not cells:
        return
    for cell in cells:
        remove_answer(cell)
    print_warning(
        f"This is not the assignment's experiment ({', '.join(dict.fromkeys(differences))}), so "
        "unedited discussions show only their question. Write your answers in the notebook."
    )


def warn_about_missing_answers(notebook: NotebookNode) -> None:
    """Print the number of discussions that hold only their question, if there are any."""
    cells = list_tagged_cells(notebook, "discussion")
    count = sum(not has_answer(cell) for cell in cells)
    if count:
        print_warning(f"Discussions without an answer: {count} of {len(cells)}.")


def _list_changed_parameters(notebook: NotebookNode) -> list[str]:
    values = _read_experiment_parameters(notebook)
    defaults: dict[str, Any] = {}
    for cell in list_tagged_cells(notebook, "parameters"):
        defaults |= cell.metadata.get("eigenlab", {}).get("defaults", {})
    # A parameter whose value is computed is missing from `values`, and counts as changed.
    return [name for name in defaults if name not in values or values[name] != defaults[name]]


def _read_experiment_parameters(notebook: NotebookNode) -> dict[str, Any]:
    """The values as JSON stores them, so that a tuple equals a list."""
    values = parameters.read_values(notebook)
    relevant_values = {name: values[name] for name in values if name not in NEUTRAL_PARAMETERS}
    return json.loads(json.dumps(relevant_values, default=repr, skipkeys=True))


def _is_unedited(cell: NotebookNode) -> bool:
    return cell.metadata.get("eigenlab", {}).get("digest") == _hash_text(cell.source)


def _hash_text(text: str) -> str:
    """A digest that ignores line wrapping and line endings."""
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:DIGEST_LENGTH]
