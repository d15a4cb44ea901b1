"""The assignment step of k-means, skipping distances that cannot matter (after Elkan, 2003).

Each point has a lower bound on its distance to each other center. By the triangle inequality, a
distance changes by at most the center's shift. A point is rechecked once the shifts could have used
up its margin between the nearest two centers, so an unaffected point costs one comparison.
"""

from typing import Any, NamedTuple

import numpy as np

from helpers._accelerated.distances import compute_cost, compute_distance
from helpers._accelerated.float32 import EPSILON, Float32Scaler, Points, get_relative_tolerance
from helpers._accelerated.jit import compiled, inlined
from helpers._accelerated.parallel import run_parallel, split_into_slices
from helpers.validation import Array

# Points are filtered in chunks that fit the processor's cache.
MAX_CHUNK_ROWS = 2048
MAX_CHUNK_VALUES = 2**17
SLICE_OPERATIONS = 3e7
OPERATIONS_PER_BOUND = 16


class PointBounds(NamedTuple):
    """Each point's label and bounds."""

    labels: Array  # (n,)
    lower: Array  # (n, k) distance plus cumulative shift at that time; infinite for the own center
    recheck_threshold: Array  # (n,) the label holds until its cluster's bound drift reaches this


class CenterState(NamedTuple):
    """The current centers, and how far they have moved in total."""

    centers: Array  # (k, d)
    centers_float32: Array  # (k, padded d)
    cumulative_center_shift: Array  # (k,)
    cumulative_bound_drift: Array  # (k,) the sum of own shift plus largest other shift


class NearestCenterAssigner:
    """Finds each point's nearest center, for a sequence of centers that starts with `centers`."""

    def __init__(self, points: Points, scaler: Float32Scaler, centers: Array) -> None:
        n, d = points.X.shape
        k = len(centers)
        # Every iteration copies and compares the labels; small ones save a tenth of a fit on MNIST.
        label_dtype = np.int8 if k <= np.iinfo(np.int8).max else np.int32
        self.points = points
        self.scaler = scaler
        self.slices = split_into_slices(n, SLICE_OPERATIONS / (k * (d + OPERATIONS_PER_BOUND)))
        self.bounds = PointBounds(
            labels=np.zeros(n, label_dtype),
            lower=np.zeros((n, k), np.float32),
            recheck_threshold=np.zeros(n, np.float32),
        )
        self.bounds.lower[:, 0] = np.inf
        self.state = CenterState(
            centers=centers.copy(),
            centers_float32=scaler.transform(centers, points.is_manhattan).X_float32,
            cumulative_center_shift=np.zeros(k, np.float32),
            cumulative_bound_drift=np.zeros(k, np.float32),
        )

    def assign_labels(self, centers: Array) -> Array:
        """`cdist(X, centers).argmin(axis=1)`."""
        _move_centers(self.state, centers, self.scaler, self.points.is_manhattan)
        run_parallel(self._assign_slice, self.slices)
        return self.bounds.labels.copy()

    def _assign_slice(self, rows: slice) -> None:
        _update_labels(self.points, self.state, self.bounds, rows.start, rows.stop)


@compiled
def _move_centers(
    state: CenterState, new_centers: Array, scaler: Float32Scaler, is_manhattan: bool
) -> None:
    """Store `new_centers`, and add their shifts to the cumulative sums, rounding upwards."""
    centers, centers_float32, center_shift, bound_drift = state
    k, d = centers.shape
    tolerance_factor = 1 + 3 * get_relative_tolerance(centers_float32)
    shifts = np.empty(k)
    max_shift = second_shift = 0.0
    for j in range(k):
        total = 0.0
        for feature in range(d):
            centers[j, feature] = new_centers[j, feature]
            value = np.float32((new_centers[j, feature] - scaler.origin[feature]) * scaler.scale)
            difference = np.float64(value) - centers_float32[j, feature]
            total += abs(difference) if is_manhattan else difference * difference
            centers_float32[j, feature] = value
        shifts[j] = (total if is_manhattan else np.sqrt(total)) * tolerance_factor
        second_shift = max(second_shift, min(max_shift, shifts[j]))
        max_shift = max(max_shift, shifts[j])
    for j in range(k):
        center_shift[j] = (center_shift[j] + shifts[j]) * (1 + 2 * EPSILON)
        other_shift = second_shift if shifts[j] == max_shift else max_shift
        bound_drift[j] = (bound_drift[j] + shifts[j] + other_shift) * (1 + 4 * EPSILON)


@compiled
def _update_labels(
    points: Points, state: CenterState, bounds: PointBounds, start: int, stop: int
) -> None:
    """Relabel the points from `start` to `stop`. Unsigned indices avoid numba's sign checks."""
    X_float32 = points.X_float32
    labels, _, recheck_threshold = bounds
    candidate_indices = np.empty(MAX_CHUNK_ROWS, np.uint32)
    margins = np.empty(MAX_CHUNK_ROWS, np.float32)
    own_distances = np.empty(MAX_CHUNK_ROWS, np.float32)
    chunk_size = max(1, min(MAX_CHUNK_ROWS, MAX_CHUNK_VALUES // X_float32.shape[1]))

    for chunk_start in range(start, stop, chunk_size):
        # Keep the points whose recheck threshold has been reached.
        count = min(chunk_size, stop - chunk_start)
        for position in range(count):
            i = np.uint64(chunk_start + position)
            bound_drift = state.cumulative_bound_drift[np.uint32(labels[i])]
            candidate_indices[position] = i
            margins[position] = recheck_threshold[i] - bound_drift
        count = _filter_candidates(candidate_indices, margins, count)

        # A separate loop lets the processor overlap the cache misses on these rows.
        for position in range(count):
            i = candidate_indices[position]
            own_distances[position] = compute_distance(
                X_float32, i, state.centers_float32, np.uint32(labels[i]), points.is_manhattan
            )

        for position in range(count):
            i = candidate_indices[position]
            _relabel_point(points, state, bounds, i, own_distances[position])


@inlined
def _relabel_point(
    points: Points, state: CenterState, bounds: PointBounds, i: int, own_distance: Any
) -> None:
    """Compare point i with each center that its lower bounds do not exclude, and update them."""
    _, X_float32, rounding_error_bound, is_manhattan = points
    centers, centers_float32, center_shift, bound_drift = state
    labels, lower, recheck_threshold = bounds
    tolerance_factor = np.float32(1 + 3 * get_relative_tolerance(X_float32))
    absolute_tolerance = np.float32(3) * rounding_error_bound[i]

    old_label = np.uint32(labels[i])
    best = old_label
    best_distance = own_distance
    max_distance = best_distance * tolerance_factor + absolute_tolerance  # of a nearer center
    second_distance: Any = np.float32(np.inf)
    for j in range(len(centers)):
        distance = lower[i, j] - center_shift[j]
        if distance <= max_distance and j != old_label:
            other = np.uint32(j)
            distance = compute_distance(X_float32, i, centers_float32, other, is_manhattan)
            if distance <= max_distance and (
                distance * tolerance_factor + absolute_tolerance < best_distance
                or _is_nearer_in_float64(points, i, centers, other, best)
            ):
                lower[i, other] = np.inf
                best, other = other, best
                best_distance, distance = distance, best_distance
                max_distance = best_distance * tolerance_factor + absolute_tolerance
            lower[i, other] = distance + center_shift[other]
        second_distance = min(second_distance, distance)

    labels[i] = best
    recheck_threshold[i] = bound_drift[best] + (second_distance - max_distance)


@inlined
def _is_nearer_in_float64(points: Points, i: int, centers: Array, first: int, second: int) -> bool:
    """Whether point i is nearer to center `first` than to `second`; the lower index wins a tie."""
    first_cost = compute_cost(points.X, i, centers, first, points.is_manhattan)
    second_cost = compute_cost(points.X, i, centers, second, points.is_manhattan)
    return (first_cost, first) < (second_cost, second)


@inlined
def _filter_candidates(indices: Array, margins: Array, count: int) -> int:
    """Compact the first `count` indices to those with a margin <= 0; return their number."""
    kept_count = np.uint64(0)
    for position in range(count):
        indices[kept_count] = indices[position]
        kept_count += np.uint64(margins[position] <= 0)  # avoids an unpredictable branch
    return int(np.int64(kept_count))
