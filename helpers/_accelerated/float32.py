"""float32 copies of data with bounds on their rounding error.

k-means and the neighbor search compare distances in float32, and repeat a comparison in float64
if its margin is within the error bounds. Their results are therefore those of float64.
"""

from typing import NamedTuple

import numpy as np

from helpers._accelerated.jit import compiled, inlined
from helpers._accelerated.parallel import run_parallel, split_into_slices
from helpers.validation import Array

EPSILON = float(np.finfo(np.float32).eps)
VECTOR_WIDTH = 16  # rows are padded with zeros to a multiple of this many values
SCALED_NORM = 1e10  # of the whole scaled array, so that squares neither overflow nor underflow
MAX_SCALED_NORM = 1e15  # larger values could overflow when squared
UNDERFLOW_ERROR = 1e-18  # smaller differences vanish when squared
ORIGIN_SAMPLE_SIZE = 16
SLICE_SIZE = 2e6  # values


class Points(NamedTuple):
    """Rows in float64, with their shifted and scaled float32 copy.

    If two float32 rows are at distance `s`, the scaled float64 distance differs from `s` by at most
    `s * get_relative_tolerance(X_float32)` plus the `rounding_error_bound` of either row.
    """

    X: Array  # (n, d)
    X_float32: Array  # (n, padded d)
    rounding_error_bound: Array  # (n,)
    is_manhattan: bool


class Float32Scaler(NamedTuple):
    """An origin and a scale that bring data within the range and precision of float32."""

    origin: Array
    scale: float

    @classmethod
    def fit(cls, X: Array, *other_arrays: Array) -> "Float32Scaler":
        """The origin is the median of a sample of X's rows, which outliers do not move."""
        sample = np.sort(X[:: 1 + len(X) // ORIGIN_SAMPLE_SIZE], axis=0)
        norm = max(np.sqrt(np.vdot(array, array)) for array in (X, *other_arrays))
        return cls(sample[len(sample) // 2], SCALED_NORM / norm if norm else 1.0)

    def can_transform(self, X: Array) -> bool:
        """Whether distances to X's rows stay within the range of float32."""
        return bool(np.abs(X).max() * self.scale < MAX_SCALED_NORM)

    def transform(self, X: Array, is_manhattan: bool) -> Points:
        """X with `((X - origin) * scale).astype(np.float32)`, padded with zero columns."""
        n, d = X.shape
        X_float32 = _allocate_aligned(n, d + -d % VECTOR_WIDTH)
        points = Points(X, X_float32, np.empty(n, np.float32), is_manhattan)
        slices = split_into_slices(n, SLICE_SIZE / d)
        run_parallel(lambda rows: _fill_float32(points, self, rows.start, rows.stop), slices)
        return points


def _allocate_aligned(row_count: int, column_count: int) -> Array:
    """An empty float32 array that starts on a cache line, so that no vector load spans two."""
    size = row_count * column_count
    buffer = np.empty(size + VECTOR_WIDTH, np.float32)
    offset = -buffer.ctypes.data // buffer.itemsize % VECTOR_WIDTH
    return buffer[offset : offset + size].reshape(row_count, column_count)


@inlined
def get_relative_tolerance(X_float32: Array) -> float:
    """A bound on the relative error of a float32 distance between rows of this length."""
    return (X_float32.shape[-1] + 8) * EPSILON / 2


@compiled
def _fill_float32(points: Points, scaler: Float32Scaler, start: int, stop: int) -> None:
    X, X_float32, rounding_error_bound, is_manhattan = points
    for i in range(start, stop):
        total = 0.0
        for feature in range(X.shape[1]):
            value = (X[i, feature] - scaler.origin[feature]) * scaler.scale
            X_float32[i, feature] = value
            total += abs(value) if is_manhattan else value * value
        for feature in range(X.shape[1], X_float32.shape[1]):
            X_float32[i, feature] = 0
        norm = total if is_manhattan else np.sqrt(total)
        rounding_error_bound[i] = 2 * EPSILON * norm + UNDERFLOW_ERROR
