"""Call a solution on one case, and compare the results of two such calls."""

import io
import warnings
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from helpers.exercises.exercise import Case, Exercise, Parts
from helpers.exercises.parsing import FormatError, convert_to_array
from helpers.exercises.tracing import StepLimitError, limit_steps, locate_error


@dataclass
class Attempt:
    """One call. `problem` is any fault that shows without the expected result."""

    case: Case
    problem: str = ""  # a clause of the verdict
    advice: str = ""
    error: BaseException | None = None
    result: Any = None
    parts: Parts = field(default_factory=dict)  # empty unless the result could be parsed
    printed: str = ""


def run_attempt(exercise: Exercise, function: Callable[..., Any], case: Case) -> Attempt:
    """Call `function` on a copy of the case's arguments, silently, and parse its result."""
    attempt = Attempt(case)
    arguments = deepcopy(case.arguments)
    output = io.StringIO()
    try:
        with (
            redirect_stdout(output),
            warnings.catch_warnings(action="ignore"),
            limit_steps(function, exercise.max_steps),
        ):
            attempt.result = function(*arguments)
            _inspect_result(exercise, attempt, arguments)
    except FormatError as error:
        attempt.error = error
        attempt.problem = str(error)
    except StepLimitError as error:
        attempt.error = error
        attempt.problem = f"it does not finish within {exercise.max_steps:,} steps"
        attempt.advice = (
            "A loop seems to be endless. Check that its stopping condition can become true, and "
            "that each iteration updates the variables in that condition. NaN equals nothing: "
            "it arises as the mean of an empty cluster, or from a hard-coded number of clusters."
        )
    except (Exception, SystemExit) as error:
        attempt.error = error
        first_line = str(error).strip().partition("\n")[0].rstrip(".")
        attempt.problem = f"it raises {type(error).__name__}: {first_line}".removesuffix(": ")
        attempt.advice = locate_error(function, error)
    attempt.printed = output.getvalue()
    return attempt


def _inspect_result(exercise: Exercise, attempt: Attempt, arguments: tuple[Any, ...]) -> None:
    """Set the attempt's `parts`, or its `problem`. `arguments` are as the call left them."""
    named_arguments = zip(exercise.parameters, attempt.case.arguments, arguments, strict=True)
    for name, before, after in named_arguments:
        if not np.array_equal(convert_to_array(before, name), convert_to_array(after, name)):
            attempt.problem = f"it modifies its argument {name}"
            attempt.advice = (
                f"The caller still needs {name}. `{name} -= ...` and `{name}[i] = ...` change the "
                f"caller's array, also through another name or a slice. Work on {name}.copy()."
            )
            return
    if attempt.result is None:
        attempt.problem = "it returns None"
        attempt.advice = "End the function with a `return` statement; `print` returns nothing."
        return
    attempt.parts = exercise.parse(attempt.result, *attempt.case.arguments)
    for name, value in attempt.parts.items():
        if isinstance(value, np.ndarray) and not np.isfinite(value).all():
            attempt.problem = f"there is NaN or infinity in {name}"
            attempt.advice = (
                "Look for a division by 0, a negative power or the logarithm of 0, the root of a "
                "negative number, or the mean of no samples. `/` and `**` act on every entry of a "
                "matrix, including its zeros."
            )
            return


def find_difference(
    exercise: Exercise, actual: Attempt, expected: Attempt, unsigned_part: str = ""
) -> str | None:
    """Return the name of the first part in which two parsed results differ, or None.

    Only magnitudes are compared in the part named `unsigned_part`.
    """
    actual_parts = _canonicalize(exercise, actual)
    for name, expected_value in _canonicalize(exercise, expected).items():
        pair = actual_parts[name], expected_value
        first, second = map(np.abs if name == unsigned_part else np.asarray, pair)
        if first.shape != second.shape:
            return name
        if not np.allclose(first, second, rtol=exercise.tolerance, atol=exercise.tolerance):
            return name
    return None


def _canonicalize(exercise: Exercise, attempt: Attempt) -> Parts:
    if exercise.canonicalize is None:
        return attempt.parts
    return exercise.canonicalize(attempt.parts, *attempt.case.arguments)


def is_same_result(exercise: Exercise, first: Attempt, second: Attempt) -> bool:
    """Return whether two calls gave the same values, or the same wrong shape."""
    if first.problem or second.problem:
        return isinstance(first.error, FormatError) and first.problem == second.problem
    return find_difference(exercise, first, second, exercise.unsigned_part) is None


def adapt_cases(exercise: Exercise, function: Callable[..., Any]) -> Sequence[Case]:
    """Return the exercise's cases; with a sparse first argument if `function` requires that."""
    if not exercise.takes_sparse:
        return exercise.cases
    dense_error = run_attempt(exercise, function, exercise.cases[0]).error
    if not _is_exception(dense_error):
        return exercise.cases
    for convert in (sparse.csr_array, sparse.csr_matrix):
        cases = [Case(convert(case.arguments[0]), *case.arguments[1:]) for case in exercise.cases]
        if not _is_exception(run_attempt(exercise, function, cases[0]).error):
            return cases
    # It raises on every format, so report the error on the one that it was written for.
    missing_name = dense_error.name if isinstance(dense_error, AttributeError) else None
    return cases if hasattr(sparse.csr_matrix, missing_name or "") else exercise.cases


def _is_exception(error: BaseException | None) -> bool:
    """Return whether the solution itself raised `error`."""
    return isinstance(error, Exception) and not isinstance(error, FormatError)
