"""Select the top-level statements that a function depends on: a backward program slice."""

import builtins

from helpers.grading.statements import ANY_NAME, Statement


def find_definition(name: str, statements: list[Statement]) -> Statement | None:
    """The last definition of the function `name`, or else the last assignment to that name.

    A later `pca = PCA(2)` or `purity = purity(y, clusters)` does not hide a definition.
    """
    definitions = [statement for statement in statements if name in statement.defines]
    assignments = [statement for statement in statements if name in statement.overwrites]
    return next(reversed(definitions or assignments), None)


def select_statements(name: str, statements: list[Statement]) -> list[Statement]:
    """The definition of `name`, and the statements that it depends on, in notebook order."""
    definition = find_definition(name, statements)
    pending = [
        index
        for index, statement in enumerate(statements)
        if statement is definition or ANY_NAME in statement.writes
    ]
    call_index = _find_call_index(name, definition, statements)
    selected = set()
    while pending:
        index = pending.pop()
        if index in selected:
            continue
        selected.add(index)
        statement = statements[index]
        updated_names = statement.writes - statement.overwrites  # as in `total += 1`
        for variable in statement.reads | statement.deferred_reads | updated_names:
            pending += _find_writers(variable, statements[:index])
        for variable in statement.deferred_reads - {name}:
            pending += _find_writers_for_call(variable, call_index, statements)
    return [statements[index] for index in sorted(selected)]


def _find_call_index(name: str, definition: Statement | None, statements: list[Statement]) -> int:
    """Where the function's globals are looked up: at its last check, or after its own cell.

    The experiments below that index may reuse the names for other values.
    """
    call_index = 0
    for index, statement in enumerate(statements):
        is_in_same_cell = definition and statement.cell_number == definition.cell_number
        if is_in_same_cell or {"check_solution", name} <= statement.reads:
            call_index = index + 1
    return call_index


def _find_writers_for_call(
    variable: str, call_index: int, statements: list[Statement]
) -> list[int]:
    """The writers of `variable` above `call_index`; if there is none, those further down."""
    indices = _find_writers(variable, statements[:call_index])
    if indices or hasattr(builtins, variable):
        return indices
    return _find_writers(variable, statements)


def _find_writers(variable: str, statements: list[Statement]) -> list[int]:
    """The indices of the statements that determine the value of `variable` after `statements`."""
    indices = []
    for index, statement in reversed(list(enumerate(statements))):
        if variable in statement.writes:
            indices.append(index)
        if variable in statement.overwrites:
            break
    return indices
