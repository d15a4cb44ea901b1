"""Find the objects of `helpers` that a notebook's code refers to, without executing it."""

import ast
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Any

from IPython.core.inputtransformer2 import TransformerManager
from nbformat import NotebookNode

import helpers
from helpers.cells import list_code_cells

PYTHON_MAGICS = {"capture", "prun", "time", "timeit"}  # their argument or body is Python code


def find_used_objects(notebook: NotebookNode) -> list[Any]:
    """The objects imported from `helpers` that the code cells refer to, in no particular order."""
    nodes = [node for cell in list_code_cells(notebook) for node in _walk_source(cell.source)]
    bindings = _collect_imports(nodes)
    objects = [_resolve_expression(node, bindings) for node in nodes]
    return [value for value in objects if value is not None]


def _walk_source(source: str) -> Iterator[ast.AST]:
    """Every syntax node of IPython `source`, including the code in `PYTHON_MAGICS`."""
    try:
        tree = ast.parse(TransformerManager().transform_cell(source))
    except SyntaxError:
        return
    for node in ast.walk(tree):
        yield node
        match node:
            case ast.Call(
                func=ast.Attribute(attr="run_line_magic" | "run_cell_magic"),
                args=[ast.Constant(str(magic)), *arguments],
            ) if magic in PYTHON_MAGICS:
                for argument in arguments:
                    if isinstance(argument, ast.Constant):
                        yield from _walk_magic_argument(str(argument.value))


def _walk_magic_argument(text: str) -> list[ast.AST]:
    """The nodes of the longest suffix that parses, which skips options such as `-n 3`."""
    while text:
        nodes = list(_walk_source(text))
        if nodes:
            return nodes
        text = text.partition(" ")[2]
    return []


def _collect_imports(nodes: Iterable[ast.AST]) -> dict[str, Any]:
    """Map each name that an import from `helpers` binds to its object."""
    bindings: dict[str, Any] = {}
    for node in nodes:
        if isinstance(node, ast.Import):
            for alias in node.names:
                # `import a.b` binds `a`, whereas `import a.b as c` binds `a.b`.
                dotted_name = alias.name if alias.asname else alias.name.partition(".")[0]
                bindings |= _bind_name(alias.asname or dotted_name, dotted_name)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                names = _list_exports(str(node.module)) if alias.name == "*" else [alias.name]
                for name in names:
                    bindings |= _bind_name(alias.asname or name, f"{node.module}.{name}")
    return bindings


def _bind_name(name: str, dotted_name: str) -> dict[str, Any]:
    value = _resolve_dotted_name(dotted_name)
    return {} if value is None else {name: value}


def _list_exports(module_name: str) -> list[str]:
    """The names that `from module_name import *` binds."""
    module = _resolve_dotted_name(module_name)
    if module is None:
        return []
    return getattr(module, "__all__", dir(module))


def _resolve_dotted_name(dotted_name: str) -> Any:
    """The object at a name such as `helpers.metrics.purity`, or None. This imports nothing."""
    package, _, attribute_path = dotted_name.partition(".")
    if package != helpers.__name__:
        return None
    try:
        return attrgetter(attribute_path)(helpers) if attribute_path else helpers
    except AttributeError:
        return None


def _resolve_expression(node: ast.AST, bindings: dict[str, Any]) -> Any:
    """The object that a name or an attribute chain refers to, or None."""
    match node:
        case ast.Name(id=name, ctx=ast.Load()):
            return bindings.get(name)
        case ast.Attribute(value=parent_node, attr=attribute):
            parent = _resolve_expression(parent_node, bindings)
            return None if parent is None else getattr(parent, attribute, None)
    return None
