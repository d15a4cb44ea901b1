"""Convert what a solution returns to arrays, or explain what is wrong with its type or shape."""

from typing import Any

import numpy as np
from scipy import sparse

from helpers.validation import Array


class FormatError(Exception):
    """A result has the wrong type or shape. The message is a clause of the verdict."""


def unpack_tuple(result: Any, *names: str) -> Any:
    """Return `result` if it is a tuple or a list with one value for each of `names`."""
    is_sequence = isinstance(result, tuple | list)
    if is_sequence and len(result) == len(names):
        return result
    actual = f"{len(result)} values" if is_sequence else f"one {type(result).__name__}"
    raise FormatError(f"it returns {actual} instead of the tuple ({', '.join(names)})")


def check_real_array(value: Any, name: str) -> None:
    """Raise FormatError unless a notebook can compute with `value` as it is."""
    if isinstance(value, list | tuple):
        raise FormatError(f"{name} is a {type(value).__name__}; return np.array({name})")
    if np.iscomplexobj(value):
        raise FormatError(f"{name} has a complex dtype; return {name}.real")


def convert_to_array(value: Any, name: str) -> Array:
    """Return a dense float copy of `value`."""
    try:
        array = np.array(value.toarray() if sparse.issparse(value) else value)
    except ValueError:
        raise FormatError(f"the entries of {name} differ in shape") from None
    if array.dtype.kind not in "biufc":
        raise FormatError(f"{name} has type {type(value).__name__} and is not numeric")
    return array.real.astype(float)  # eig may return real values with a complex dtype


def parse_array(value: Any, name: str, shape: tuple[int, ...]) -> Array:
    """Return a dense float copy of `value`, which must have the given shape."""
    array = convert_to_array(value, name)
    if array.shape == shape:
        return array
    actual = f"has shape {array.shape}" if array.ndim else "is one number"
    expected = f"have shape {shape}" if shape else "be one number"
    raise FormatError(f"{name} {actual} but must {expected}")
