"""Distinct rows, found by hashing: `np.unique(X, axis=0)` sorts, which is much slower."""

import numpy as np

from helpers._accelerated.distances import normalize_rows
from helpers.validation import Array

DIRECTION_DECIMALS = 12  # normalization leaves rounding errors below this precision


def find_first_occurrences(X: Array) -> Array:
    """`(X[:, None] == X).all(axis=2).argmax(axis=1)`: the first index with each row's values."""
    first_indices: dict[bytes, int] = {}
    rows = X + 0.0  # converts -0.0 to 0.0
    return np.array([first_indices.setdefault(row.tobytes(), i) for i, row in enumerate(rows)])


def count_distinct_rows(X: Array, limit: int, normalize: bool = False) -> int:
    """`min(len(np.unique(X, axis=0)), limit)`; if `normalize`, of the rows at unit length."""
    seen = set()
    for row in X:
        if normalize:
            row = normalize_rows([row]).round(DIRECTION_DECIMALS)
        seen.add((row + 0.0).tobytes())
        if len(seen) == limit:
            break
    return len(seen)
