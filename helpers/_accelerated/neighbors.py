"""Exact nearest-neighbor search.

The rows are grouped into the leaves of a k-d tree. A query skips each leaf whose bounding box is
farther than its k-th neighbor so far, and stops summing features once every row of the leaf is
too far. This filter runs in float32; the rows that pass it are compared in float64.
"""

from typing import NamedTuple

import numpy as np

from helpers._accelerated.distances import compute_cost, normalize_rows
from helpers._accelerated.float32 import Float32Scaler, Points, get_relative_tolerance
from helpers._accelerated.jit import compiled, inlined
from helpers._accelerated.kd_tree import (
    FEATURE_STRIDE,
    LEAF_SIZE,
    Leaves,
    build_leaves,
    order_rows,
    sort_features,
)
from helpers._accelerated.linalg import project_rows
from helpers._accelerated.parallel import run_parallel, split_into_slices
from helpers.validation import Array

BATCH_SIZE = 64  # queries that visit the leaves together
SLICE_OPERATIONS = 3e8
MAX_SLICE_BATCHES = 2000
MIN_LEAVES_TO_ORDER_QUERIES = 5
# Rotating to principal axes pays off with enough features, and enough rows per feature.
MIN_ROTATION_FEATURES = 33
MIN_ROTATION_ROWS_PER_FEATURE = 8
AXES_SAMPLE_ROWS_PER_FEATURE = 4
BUCKET_SHIFT = 21  # keeps a float32's exponent and first two mantissa bits
BUCKET_COUNT = 1024


class Search(NamedTuple):
    """The inputs of a search, and its results so far."""

    X: Array
    leaves: Leaves
    queries: Points
    scale: float  # of the float32 copies
    excludes_self: bool
    costs: Array  # (m, k) increasing along each row
    indices: Array  # (m, k)


class Batch(NamedTuple):
    """Work arrays for one batch of queries, in float32."""

    values: Array  # (BATCH_SIZE, features)
    max_costs: Array  # (BATCH_SIZE,) a row with a higher cost cannot be among the k nearest
    box_costs: Array  # (BATCH_SIZE, leaves) the cost to the nearest point of each leaf's box
    leaf_costs: Array  # (BATCH_SIZE, LEAF_SIZE) the cost to each row of the current leaf
    active: Array  # the positions of the queries that the current leaf can improve


def find_nearest(X: Array, queries: Array | None, k: int, metric: str) -> tuple[Array, Array]:
    """The k lowest of each row of `cdist(queries, X, metric)`, and their stable `argsort`.

    If `queries` is None they are X's rows, each excluded from its own neighbors.
    """
    excludes_self = queries is None
    queries = X if queries is None else queries
    if metric == "cosine":
        X, queries = _map_to_sphere(X, queries)
    search = _prepare_search(X, queries, k, metric == "manhattan", excludes_self)
    run_parallel(lambda rows: _search_queries(search, rows), _split_queries(search))
    if metric == "cosine":
        return search.costs / 2, search.indices
    if metric == "euclidean":
        return np.sqrt(search.costs), search.indices
    return search.costs, search.indices


def _map_to_sphere(X: Array, queries: Array) -> tuple[Array, Array]:
    """Unit rows. The zero rows of each array get a new axis, orthogonal to all other rows."""
    is_zero_row = ~X.any(axis=1)
    is_zero_query = ~queries.any(axis=1)
    X, queries = normalize_rows(X), normalize_rows(queries)
    if is_zero_row.any() or is_zero_query.any():
        X = np.column_stack([X, is_zero_row, np.zeros(len(X))])
        queries = np.column_stack([queries, np.zeros(len(queries)), is_zero_query])
    return X, queries


def _prepare_search(
    X: Array, queries: Array, k: int, is_manhattan: bool, excludes_self: bool
) -> Search:
    d = X.shape[1]
    scaler = Float32Scaler.fit(X, queries)
    has_enough_rows = min(len(X), len(queries)) > MIN_ROTATION_ROWS_PER_FEATURE * d
    axes = None
    if not is_manhattan and d >= MIN_ROTATION_FEATURES and has_enough_rows:
        axes = _estimate_principal_axes(X)

    def convert_rows(rows: Array) -> Points:
        if axes is None:
            return scaler.transform(rows, is_manhattan)
        rotated = project_rows(rows, scaler.origin, axes)
        points = scaler._replace(origin=np.zeros(d)).transform(rotated, is_manhattan)
        return points._replace(X=rows)

    points = convert_rows(X)
    query_points = points if queries is X else convert_rows(queries)
    leaves = build_leaves(points.X_float32, sort_features(points.X_float32, d))
    costs = np.full((len(queries), k), np.inf)
    indices = np.full((len(queries), k), len(X))
    return Search(X, leaves, query_points, scaler.scale, excludes_self, costs, indices)


def _estimate_principal_axes(X: Array) -> Array:
    """A rotation (d, d) that concentrates most of each Euclidean distance in a few features."""
    sample = X[:: len(X) // (AXES_SAMPLE_ROWS_PER_FEATURE * X.shape[1])]
    return np.linalg.eigh(np.cov(sample, rowvar=False)).eigenvectors.T


def _split_queries(search: Search) -> list[Array]:
    """The query indices for each task, ordered so that a batch visits similar leaves."""
    leaves, query_count = search.leaves, len(search.costs)
    if search.queries.X is search.X:
        order = leaves.members.ravel()[:query_count]
    elif len(leaves.members) >= MIN_LEAVES_TO_ORDER_QUERIES:
        order = order_rows(search.queries.X_float32, leaves.features)
    else:
        order = np.arange(query_count)
    batch_count = SLICE_OPERATIONS // (BATCH_SIZE * leaves.values.size)
    slice_size = BATCH_SIZE * max(1, min(batch_count, MAX_SLICE_BATCHES))
    return [order[rows] for rows in split_into_slices(query_count, slice_size)]


@compiled
def _search_queries(search: Search, query_indices: Array) -> None:
    """Find the neighbors of these queries, one batch at a time."""
    leaves, queries = search.leaves, search.queries
    leaf_count = len(leaves.members)
    batch = Batch(
        np.empty((BATCH_SIZE, len(leaves.features)), np.float32),
        np.empty(BATCH_SIZE, np.float32),
        np.empty((BATCH_SIZE, leaf_count), np.float32),
        np.empty((BATCH_SIZE, LEAF_SIZE), np.float32),
        np.empty(BATCH_SIZE, np.uint32),
    )
    leaf_order = np.empty(leaf_count, np.uint32)
    for start in range(0, len(query_indices), BATCH_SIZE):
        size = min(BATCH_SIZE, len(query_indices) - start)
        for q in range(size):
            batch.max_costs[q] = np.inf
            for position in range(len(leaves.features)):
                feature = leaves.features[position]
                batch.values[q, position] = queries.X_float32[query_indices[start + q], feature]
            _fill_box_costs(batch, q, leaves, queries.is_manhattan)
        _argsort_approximately(batch.box_costs[size // 2], leaf_order)

        for leaf in leaf_order:
            active_count = 0
            for q in range(size):
                batch.active[active_count] = q
                active_count += batch.box_costs[q, leaf] <= batch.max_costs[q]
            active_count = _filter_queries(batch, active_count, leaves, leaf, queries.is_manhattan)
            for position in range(active_count):
                q = batch.active[position]
                _insert_leaf_rows(search, query_indices[start + q], batch, q, leaf)


@compiled
def _argsort_approximately(costs: Array, order: Array) -> None:
    """A counting sort of non-negative float32 `costs` by their leading bits."""
    bit_patterns = costs.view(np.uint32)
    offsets = np.zeros(BUCKET_COUNT + 1, np.int32)
    for bits in bit_patterns:
        offsets[(bits >> BUCKET_SHIFT) + 1] += 1
    for bucket in range(BUCKET_COUNT):
        offsets[bucket + 1] += offsets[bucket]
    for i in range(len(costs)):
        bucket = bit_patterns[i] >> BUCKET_SHIFT
        order[offsets[bucket]] = i
        offsets[bucket] += 1


@inlined
def _fill_box_costs(batch: Batch, q: int, leaves: Leaves, is_manhattan: bool) -> None:
    box_costs, box_minima, box_maxima = batch.box_costs, leaves.box_minima, leaves.box_maxima
    for leaf in range(box_costs.shape[1]):
        box_costs[q, leaf] = 0
    for feature in range(FEATURE_STRIDE):
        x = batch.values[q, feature]
        for leaf in range(box_costs.shape[1]):
            gap = max(box_minima[feature, leaf] - x, x - box_maxima[feature, leaf], np.float32(0))
            box_costs[q, leaf] += gap if is_manhattan else gap * gap


@inlined
def _filter_queries(
    batch: Batch, active_count: int, leaves: Leaves, leaf: int, is_manhattan: bool
) -> int:
    """Fill `leaf_costs`, dropping each query once no row can improve it; count those left."""
    values, max_costs, _, leaf_costs, active = batch
    for start in range(0, values.shape[1], FEATURE_STRIDE):
        kept_count = 0
        for position in range(active_count):
            q = active[position]
            x = (  # a tuple stays in registers
                values[q, start],
                values[q, start + 1],
                values[q, start + 2],
                values[q, start + 3],
                values[q, start + 4],
                values[q, start + 5],
                values[q, start + 6],
                values[q, start + 7],
            )
            max_cost = max_costs[q]
            has_candidate = False
            for j in range(LEAF_SIZE):
                total = leaf_costs[q, j] if start else np.float32(0)
                for offset in range(FEATURE_STRIDE):
                    column = np.uint64((start + offset) * LEAF_SIZE + j)
                    difference = x[offset] - leaves.values[leaf, column]
                    total += abs(difference) if is_manhattan else difference * difference
                leaf_costs[q, j] = total
                has_candidate |= total <= max_cost
            active[kept_count] = q
            kept_count += has_candidate
        active_count = kept_count
        if not active_count:
            break
    return active_count


@inlined
def _insert_leaf_rows(search: Search, i: int, batch: Batch, q: int, leaf: int) -> None:
    """Compare query i, at position q of the batch, with the leaf's remaining rows in float64."""
    queries, queries_float32, rounding_error_bound, is_manhattan = search.queries
    tolerance_factor = 1 + 2 * get_relative_tolerance(queries_float32)
    for j in range(LEAF_SIZE):
        if batch.leaf_costs[q, j] > batch.max_costs[q]:
            continue
        row = search.leaves.members[leaf, j]
        if row < 0 or (search.excludes_self and row == i):
            continue
        cost = compute_cost(queries, i, search.X, row, is_manhattan)
        last_cost = _insert_neighbor(search, i, cost, row)
        distance = last_cost if is_manhattan else np.sqrt(last_cost)
        max_distance = distance * search.scale * tolerance_factor + 2 * rounding_error_bound[i]
        batch.max_costs[q] = max_distance if is_manhattan else max_distance * max_distance


@inlined
def _insert_neighbor(search: Search, i: int, cost: float, row: int) -> float:
    """Insert `row` into the sorted neighbors of query i; return the cost of the last one."""
    costs, indices = search.costs, search.indices
    k = costs.shape[1]
    position = k
    while position and (cost, row) < (costs[i, position - 1], indices[i, position - 1]):
        position -= 1
        if position + 1 < k:
            costs[i, position + 1] = costs[i, position]
            indices[i, position + 1] = indices[i, position]
    if position < k:
        costs[i, position] = cost
        indices[i, position] = row
    return costs[i, k - 1]
