"""Plain text for the values and paragraphs of a diagnosis."""

import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from helpers.validation import Array

LINE_WIDTH = 88
DECIMALS = 4
INDENT = "    "
MAX_LINES = 20  # of one value, or of what a solution printed


def format_values(title: str, values: Mapping[str, Any]) -> str:
    """Return `title`, then an indented `name = value` for each of `values`."""
    lines = [f"{title}:"]
    for name, value in values.items():
        prefix = f"{INDENT}{name} = "
        lines.append(prefix + _format_value(value).replace("\n", "\n" + " " * len(prefix)))
    return "\n".join(lines)


def _format_value(value: Any) -> str:
    if isinstance(value, dict):
        return str(value)
    if sparse.issparse(value):
        return f"{_format_value(value.toarray())} as a {type(value).__name__}"
    array = np.asarray(value)
    text = _format_array(array)
    return f"{text} with dtype uint8" if array.dtype == np.uint8 else text


def _format_array(array: Array, is_inline: bool = False, width: int = 0) -> str:
    """Format nested lists with each outer entry on a line, and a matrix's columns aligned."""
    if array.ndim == 0:
        return f"{round(float(array), DECIMALS):z.7g}".rjust(width)
    if array.ndim == 1 or is_inline:
        return f"[{', '.join(_format_array(entry, True, width) for entry in array)}]"
    if array.ndim == 3 and len(array) == 1:  # one image
        return "[" + _format_array(array[0]).replace("\n", "\n ") + "]"
    if array.ndim == 2:
        width = max((len(_format_array(entry)) for entry in array.ravel()), default=0)
    lines = [_format_array(entry, True, width) for entry in array[:MAX_LINES]]
    if len(array) > MAX_LINES:
        lines.append(f"... {len(array) - MAX_LINES} more")
    return "[" + ",\n ".join(lines) + "]"


def format_printed(text: str) -> str:
    """Return the first lines that a solution printed, under a title; "" if it printed nothing."""
    lines = text.splitlines()[:MAX_LINES]
    return f"\n{INDENT}".join(["It printed:", *lines]) if lines else ""


def join_paragraphs(*paragraphs: str) -> str:
    """Join the nonempty paragraphs, wrapping each that has no line breaks of its own."""
    wrapped = [text if "\n" in text else textwrap.fill(text, LINE_WIDTH) for text in paragraphs]
    return "\n\n".join(filter(None, wrapped))
