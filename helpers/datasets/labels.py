"""Conversion of a variable or a column into a vector of labels or groups."""

import unicodedata
import warnings

import numpy as np

from helpers.datasets.errors import format_shape
from helpers.validation import Array, validate_labels

NUMERIC_KINDS = "biuf"  # the dtype kinds bool, signed, unsigned and float
MAX_EXACT_INTEGER = 2**53  # float64 cannot represent every integer above this


def is_integer_valued(values: Array) -> Array:
    """For each column of a matrix, or for a vector, whether all values are integers."""
    return np.all(np.isfinite(values) & (values == np.floor(values)), axis=0)


def convert_to_labels(values: Array, name: str) -> Array:
    """A vector of int64 where that is exact, else of floats or strings. `name` is for errors."""
    if values.ndim == 0 and values.dtype.kind == "U":  # a MATLAB char vector
        values = np.array(list(values.item()))
    values = _decode_one_hot(np.atleast_1d(values.squeeze()))
    if values.ndim != 1:
        raise ValueError(f"{name} is {format_shape(values.shape)}; expected one label per sample.")
    values = validate_labels(values, name)
    if values.dtype.kind not in NUMERIC_KINDS:
        strings = np.char.strip(values.astype(str))
        _warn_about_similar_labels(strings, name)
        return strings
    if values.dtype.kind == "f":
        is_exact = is_integer_valued(values) and np.abs(values).max() < MAX_EXACT_INTEGER
        if not is_exact:
            return values
    return values.astype(np.int64)


def _decode_one_hot(values: Array) -> Array:
    """The index of the 1 in each one-hot row or column. Any other array is returned unchanged."""
    if values.ndim == 2 and values.dtype.kind in NUMERIC_KINDS and np.isin(values, [0, 1]).all():
        for axis in (1, 0):
            if (values.sum(axis) == 1).all():
                return values.argmax(axis)
    return values


def _warn_about_similar_labels(labels: Array, name: str) -> None:
    """Warn if two labels differ only in case, Unicode normalization or a trailing period."""
    first_spellings: dict[str, str] = {}
    for label in np.unique(labels).tolist():
        if len(label) <= 1:  # "a" and "A" are plausible classes
            continue
        normalized = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        first_spelling = first_spellings.setdefault(normalized, label)
        if first_spelling != label:
            message = f"{name}: {first_spelling!r} and {label!r} are treated as two classes."
            warnings.warn(message, stacklevel=2)
