"""The child process: define a notebook's functions, and run the checker on each."""

import faulthandler
import json
import os
import sys
from functools import wraps
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn
from unittest.mock import Mock

from helpers import datasets
from helpers.exercises import evaluate_solution
from helpers.grading.dependencies import find_definition, select_statements
from helpers.grading.results import Result, Status
from helpers.grading.statements import Statement, parse_cells

REQUEST_FILE = "request.json"
RESULTS_FILE = "results.jsonl"  # one line for each finished exercise
TIMEOUT_FILE = "timeout.txt"  # the stack at the time of a timeout
NOT_A_SOLUTION = "so it is not a student's solution"
STATUSES: dict[str, Status] = {"passed": "passed", "not started": "stub", "failed": "failed"}


def main() -> NoReturn:
    """Answer the request in the directory `sys.argv[1]`."""
    directory = Path(sys.argv.pop())
    request = json.loads((directory / REQUEST_FILE).read_text())
    sys.path.insert(0, os.getcwd())
    sys.dont_write_bytecode = True
    _disable_datasets()
    statements = parse_cells(request["sources"])

    with open(directory / RESULTS_FILE, "w") as results, open(directory / TIMEOUT_FILE, "w") as log:
        for name in request["names"]:
            # This watchdog needs neither signals nor the GIL, and works if the parent is killed.
            faulthandler.dump_traceback_later(request["timeout"], file=log, exit=True)
            print(json.dumps(check_exercise(name, statements)), file=results, flush=True)
    os._exit(0)  # without waiting for the notebook's threads or exit handlers


def check_exercise(name: str, statements: list[Statement]) -> Result:
    """Run the last definition of the function `name` with its dependencies, and check it."""
    definition = find_definition(name, statements)
    # IPython provides these two names. Magics have no effect here.
    namespace = {"__name__": "__main__", "get_ipython": Mock(), "display": print}
    errors = []
    for statement in select_statements(name, statements):
        try:
            statement.execute(namespace)
        except BaseException as error:  # the function may work without this statement
            errors.append(f"Cell {statement.cell_number} raised {_describe_error(error)}")
            if statement is definition:
                return Result(
                    "failed", f"{name} cannot be defined. {errors[-1]}", _join(errors[:-1])
                )

    result = _check_function(name, namespace.get(name))
    if result.status == "passed":
        return result
    first_error = errors[:1]  # later errors mostly follow from it
    return result._replace(details=_join([result.details, *first_error]))


def _check_function(name: str, function: Any) -> Result:
    if not callable(function):
        return Result("missing", f"The notebook does not define the function {name}.")
    if _is_helpers_module(getattr(function, "__module__", None)):
        return Result("imported", f"{name} is imported from helpers, {NOT_A_SOLUTION}.")

    calls = []

    @wraps(function)
    def solution(*arguments: Any) -> Any:
        calls.append(arguments)
        return function(*arguments)

    solution.__name__ = name  # selects the exercise, also for a lambda or an alias
    try:
        outcome = evaluate_solution(solution)
        if outcome.passed and _calls_reference(name, function, calls[0]):
            return Result("imported", f"{name} calls the {name} of helpers, {NOT_A_SOLUTION}.")
    except BaseException as error:  # such as SystemExit
        return Result("failed", f"{name} raised {_describe_error(error)}")
    return Result(STATUSES[outcome.status], outcome.verdict, outcome.details)


def _calls_reference(name: str, function: Any, arguments: tuple[Any, ...]) -> bool:
    """Whether `function(*arguments)` runs a function `name` of `helpers`."""
    module_names = set()

    def record_module(frame: FrameType, *event: Any) -> None:
        if frame.f_code.co_name == name:
            module_names.add(frame.f_globals.get("__name__"))

    sys.setprofile(record_module)
    try:
        function(*arguments)
    finally:
        sys.setprofile(None)
    return any(map(_is_helpers_module, module_names))


def _is_helpers_module(module_name: object) -> bool:
    return str(module_name).startswith("helpers.")


def _disable_datasets() -> None:
    """Make loading fail, which also stops every experiment that a function refers to."""

    def refuse_loading(*arguments: Any, **options: Any) -> NoReturn:
        raise RuntimeError("eigenlab check loads no data set: a solution must use its parameters.")

    for name in datasets.__all__:
        if name.startswith(("load_", "read", "fetch")):
            setattr(datasets, name, refuse_loading)


def _describe_error(error: BaseException) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())


def _join(paragraphs: list[str]) -> str:
    return "\n\n".join(paragraphs).strip()
