"""Split a notebook's code into top-level statements, with the names that each reads and writes."""

import __future__

import ast
import linecache
import re
import symtable
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType
from typing import Any

from IPython.core.inputtransformer2 import TransformerManager

ANY_NAME = "*"  # what `from module import *` defines
SEARCH_PATH = "sys.path"  # treated as a variable that every import reads
# These magics only wrap Python code, whose definitions remain in the notebook's namespace.
WRAPPING_MAGIC = re.compile(r"^%%(?:time|capture|prun)\b.*|^([ \t]*|.*= *)%time +", re.MULTILINE)
RUN_MAGIC = re.compile(r"^%run +(?:-\w +)*(\S+\.py) *$", re.MULTILINE)
FUNCTION_HEADER = re.compile(r"^[ \t]*def +(\w+)", re.MULTILINE)
BOUND_NAME = re.compile(r"^\w+(?= *=)|(?<= as )\w+", re.MULTILINE)
SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)


@dataclass
class Statement:
    """A top-level statement, or a whole cell that does not compile."""

    cell_number: int
    code: CodeType | Exception
    reads: set[str] = field(default_factory=set)
    deferred_reads: set[str] = field(default_factory=set)  # by its functions, when they are called
    writes: set[str] = field(default_factory=set)  # may be bound or mutated
    overwrites: set[str] = field(default_factory=set)  # of `writes`, those always bound anew
    defines: set[str] = field(default_factory=set)  # of `writes`, by def, import, lambda or alias
    calls_methods_of: set[str] = field(default_factory=set)
    imports: set[str] = field(default_factory=set)

    def execute(self, namespace: dict[str, Any]) -> None:
        """Run the statement with the globals `namespace`, or raise its cell's syntax error."""
        if isinstance(self.code, Exception):
            raise self.code
        exec(self.code, namespace)


def parse_cells(sources: list[str]) -> list[Statement]:
    """The statements of all cells, in order."""
    statements = []
    for cell_number, source in enumerate(sources, start=1):
        try:
            statements += _parse_cell(source, cell_number)
        except Exception as error:  # SyntaxError, or an error of IPython's transformer
            functions = set(FUNCTION_HEADER.findall(source))
            writes = functions | set(BOUND_NAME.findall(source))
            statements.append(Statement(cell_number, error, writes=writes, defines=functions))

    # `items.append(1)` mutates `items`, whereas `time.sleep(1)` does not mutate `time`.
    imported_names = {name for statement in statements for name in statement.imports}
    for statement in statements:
        statement.writes |= statement.calls_methods_of - imported_names
    return statements


def _parse_cell(source: str, cell_number: int) -> list[Statement]:
    source = RUN_MAGIC.sub(_read_script, WRAPPING_MAGIC.sub(r"\1", source))
    # IPython removes leading blank lines, which would shift the line numbers.
    blank_lines = "\n" * source.removesuffix(source.lstrip()).count("\n")
    source = blank_lines + TransformerManager().transform_cell(source)
    file_name = f"<cell {cell_number}>"
    linecache.cache[file_name] = (len(source), None, source.splitlines(keepends=True), file_name)

    # Annotations are not evaluated, since the import that postpones them is a separate statement.
    flags = __future__.annotations.compiler_flag | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    statements = []
    for node in _split_imports(ast.parse(source, file_name).body):
        code = compile(ast.Module([node], []), file_name, "exec", flags)
        statements.append(_analyze_statement(node, Statement(cell_number, code)))
    return statements


def _read_script(run_magic: re.Match[str]) -> str:
    """The code of `%run FILE.py`, so that its statements are selected like those of a cell."""
    path = Path(run_magic[1])
    return path.read_text("utf-8-sig", errors="replace") if path.is_file() else ""


def _split_imports(nodes: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Turn `import a, b` into two statements, so that only a required module is imported."""
    for node in nodes:
        if isinstance(node, IMPORTS):
            for alias in node.names:
                single_import = copy(node)
                single_import.names = [alias]
                yield single_import
        else:
            yield node


def _analyze_statement(node: ast.stmt, statement: Statement) -> Statement:
    """Fill the name sets of `statement` from its syntax tree `node`."""
    table = symtable.symtable(ast.unparse(node), "<statement>", "exec")
    symbols = table.get_symbols()
    statement.reads = {symbol.get_name() for symbol in symbols if symbol.is_referenced()}
    statement.deferred_reads = _collect_nested_globals(table)
    statement.writes = {symbol.get_name() for symbol in symbols if symbol.is_local()}
    if isinstance(node, (*SCOPES, ast.ImportFrom)):  # not ast.Import: `import a.b` keeps `a.c`
        statement.overwrites = set(statement.writes)
    elif isinstance(node, ast.Assign):
        statement.overwrites = _collect_target_names(node.targets)

    for child in _walk_top_level(node):
        match child:
            case ast.FunctionDef(name) | ast.ClassDef(name):
                statement.defines.add(name)
            case ast.Assign([ast.Name(name)], ast.Lambda() | ast.Name() | ast.Attribute()):
                statement.defines.add(name)
            case ast.Import(aliases) | ast.ImportFrom(names=aliases):
                names = {alias.asname or alias.name.partition(".")[0] for alias in aliases}
                statement.imports |= names
                statement.defines |= names
            case ast.Attribute(ast.Name("sys"), "path"):
                statement.writes.add(SEARCH_PATH)
            case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
                statement.writes |= _get_root_name(child)
            case ast.Expr(ast.Call(ast.Attribute() as method)):
                statement.calls_methods_of |= _get_root_name(method)
    statement.writes |= statement.defines
    if any(isinstance(child, IMPORTS) for child in ast.walk(node)):
        statement.deferred_reads.add(SEARCH_PATH)
    return statement


def _collect_target_names(targets: list[ast.expr]) -> set[str]:
    """{"a", "b"} for the targets of `a, b, c[i] = ...`."""
    names = [node for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)]
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def _collect_nested_globals(table: symtable.SymbolTable) -> set[str]:
    """The global names in the functions, classes and comprehensions within `table`."""
    names = set()
    for child in table.get_children():
        names |= {symbol.get_name() for symbol in child.get_symbols() if symbol.is_global()}
        names |= _collect_nested_globals(child)
    return names


def _walk_top_level(node: ast.AST) -> Iterator[ast.AST]:
    """Like `ast.walk`, without entering functions and classes."""
    yield node
    if not isinstance(node, SCOPES):
        for child in ast.iter_child_nodes(node):
            yield from _walk_top_level(child)


def _get_root_name(node: ast.expr) -> set[str]:
    """{"a"} for `a.b[0].c`; empty if the expression does not start with a name."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return {node.id} if isinstance(node, ast.Name) else set()
