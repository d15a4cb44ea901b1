"""Follow a solution's own code, as opposed to the libraries that it calls."""

import dis
import inspect
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from numbers import Number
from types import FrameType
from typing import Any

import numpy as np


class StepLimitError(BaseException):
    """A solution ran too many lines. Its own `except Exception` does not catch this."""


def get_namespace(function: Callable[..., Any]) -> dict[str, Any]:
    """Return the globals of `function`, which all the functions of its notebook share."""
    return getattr(inspect.unwrap(function), "__globals__", {})


@contextmanager
def limit_steps(function: Callable[..., Any], max_steps: int) -> Iterator[None]:
    """Raise StepLimitError once code in the namespace of `function` has run `max_steps` lines."""
    namespace = get_namespace(function)
    step_count = 0

    def count_step(frame: FrameType, event: str, argument: Any) -> Any:
        nonlocal step_count
        if frame.f_globals is not namespace:
            return None
        step_count += 1
        if step_count > max_steps:
            raise StepLimitError
        return count_step

    previous_tracer = sys.gettrace()  # a debugger's, for example
    sys.settrace(count_step)
    try:
        yield
    finally:
        sys.settrace(previous_tracer)


def locate_error(function: Callable[..., Any], error: BaseException) -> str:
    """Quote the last line that `error` passed in the namespace of `function`; "" if none."""
    namespace = get_namespace(function)
    entries = traceback.walk_tb(error.__traceback__)
    own_entries = [(frame, line) for frame, line in entries if frame.f_globals is namespace]
    if not own_entries:
        return ""
    last = traceback.StackSummary.extract(iter(own_entries))[-1]
    return f"In {last.name}, line {last.lineno}:\n    {last.line}".rstrip()


def find_global_variables(function: Callable[..., Any]) -> list[str]:
    """Return the names of the global arrays and numbers that `function` reads."""
    function = inspect.unwrap(function)
    if not inspect.isfunction(function):
        return []
    instructions = dis.get_instructions(function)
    names = {item.argval for item in instructions if item.opname == "LOAD_GLOBAL"}
    values = function.__globals__
    return sorted(name for name in names if isinstance(values.get(name), np.ndarray | Number))
