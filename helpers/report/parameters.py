"""A notebook's parameters: the `name = literal` lines of the cell tagged `parameters`."""

import ast
from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

from nbformat import NotebookNode

from helpers.cells import has_tag, list_code_cells
from helpers.report import ReportError

KEYWORD_VALUES = {"true": True, "false": False, "none": None}


class Parameter(NamedTuple):
    """One assignment in a parameters cell."""

    name: str
    value: Any
    cell: NotebookNode
    value_node: ast.expr


def read_values(notebook: NotebookNode) -> dict[str, Any]:
    """The notebook's parameter values, by name."""
    return {parameter.name: parameter.value for parameter in _find_parameters(notebook)}


def parse_settings(
    assignments: Sequence[str], notebooks: Sequence[NotebookNode]
) -> list[dict[str, Any]]:
    """Parse `name=value` strings; return, for each notebook, the settings of its parameters."""
    texts = {}
    for assignment in assignments:
        name, separator, text = assignment.partition("=")
        if not separator:
            raise ReportError(f"--set takes name=value; got {assignment!r}.")
        texts[name.strip()] = text.strip()

    defaults_by_notebook = [read_values(notebook) for notebook in notebooks]
    known_names = dict.fromkeys(name for defaults in defaults_by_notebook for name in defaults)
    _check_names(texts, known_names)
    settings_by_notebook = []
    for defaults in defaults_by_notebook:
        names = [name for name in texts if name in defaults]
        settings = {name: _parse_value(name, texts[name], defaults[name]) for name in names}
        settings_by_notebook.append(settings)
    return settings_by_notebook


def apply_settings(notebook: NotebookNode, settings: Mapping[str, Any]) -> NotebookNode:
    """A copy with `settings` in the parameters cell; `extras=False` removes the `extras` cells."""
    _check_names(settings, read_values(notebook))
    notebook = deepcopy(notebook)
    for parameter in reversed(_find_parameters(notebook)):  # keeps earlier offsets valid
        if parameter.name in settings:
            literal = repr(settings[parameter.name])
            cell = parameter.cell
            cell.source = _replace_node(cell.source, parameter.value_node, literal)
    if read_values(notebook).get("extras") is False:
        notebook.cells = [cell for cell in notebook.cells if not has_tag(cell, "extras")]
    return notebook


def _parse_value(name: str, text: str, default: Any) -> Any:
    """Parse `text` as a Python literal or one of `KEYWORD_VALUES`; anything else is a string."""
    try:
        value = ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        value = KEYWORD_VALUES.get(text.lower(), text)
    if isinstance(default, bool) and not isinstance(value, bool):
        raise ReportError(f"{name} must be true or false; got {text!r}.")
    if isinstance(default, int | float) and isinstance(value, str):
        raise ReportError(f"{name} must be a number; got {text!r}.")
    return value


def _check_names(names: Iterable[str], known_names: Collection[str]) -> None:
    hint = f"Known: {', '.join(known_names)}" if known_names else 'No cell is tagged "parameters"'
    for name in names:
        if name not in known_names:
            raise ReportError(f"There is no parameter {name!r}. {hint}.")


def _replace_node(source: str, node: ast.expr, replacement: str) -> str:
    """`source` with the text of `node` replaced."""
    lines = source.encode().splitlines(keepends=True)  # column offsets count UTF-8 bytes
    start_index = node.lineno - 1
    end_index = (node.end_lineno or node.lineno) - 1
    prefix = b"".join(lines[:start_index]) + lines[start_index][: node.col_offset]
    suffix = b"".join(lines[end_index:])[node.end_col_offset :]
    return prefix.decode() + replacement + suffix.decode()


def _find_parameters(notebook: NotebookNode) -> list[Parameter]:
    parameters = []
    for cell in list_code_cells(notebook):
        if has_tag(cell, "parameters"):
            parameters += _parse_cell(cell)
    return parameters


def _parse_cell(cell: NotebookNode) -> list[Parameter]:
    try:
        statements = ast.parse(cell.source).body
    except SyntaxError as error:
        raise ReportError(f"The parameters cell is not valid Python: {error}") from None
    parameters = []
    for statement in statements:
        match statement:
            case (
                ast.Assign(targets=[ast.Name(name)], value=node)
                | ast.AnnAssign(target=ast.Name(name), value=ast.expr() as node)
            ):
                try:
                    value = ast.literal_eval(node)
                except ValueError:  # a computed value is not a parameter
                    continue
                parameters.append(Parameter(name, value, cell, node))
    return parameters
