"""The update step of k-means under the Manhattan distance: each cluster's median.

Each cluster has a cursor in each sorted column, and a count of its members before the cursor. When
few labels change, the new median is a few steps from the cursor. Without cursors, a full pass over
the sorted columns doubles the time of a fit on MNIST, of which notebook 2 runs about a dozen.
"""

from typing import NamedTuple

import numpy as np

from helpers._accelerated.jit import compiled, inlined
from helpers._accelerated.parallel import run_parallel, split_into_slices
from helpers.validation import Array

SLICE_SIZE = 5e5  # values


class SortedColumns(NamedTuple):
    """The sort order of each column of X (n, d)."""

    order: Array  # (d, n) row indices by increasing value
    ranks: Array  # (n, d) each row's position in `order`


def sort_columns(X: Array) -> SortedColumns:
    """`X.T.argsort(axis=1)`, and its inverse permutations."""
    n, d = X.shape
    order = np.empty((d, n), np.int32)
    ranks = np.empty((d, n), np.int32)

    def sort_slice(columns: slice) -> None:
        order[columns] = np.ascontiguousarray(X[:, columns].T).argsort(axis=1)
        np.put_along_axis(ranks[columns], order[columns], np.arange(n), axis=1)

    run_parallel(sort_slice, split_into_slices(d, SLICE_SIZE / n))
    return SortedColumns(order, np.ascontiguousarray(ranks.T))


class MedianCursors(NamedTuple):
    """The cursors for the labels of the previous update."""

    columns: SortedColumns
    labels: Array  # (n,) -1 before the first update
    sizes: Array  # (k,)
    positions: Array  # (k, d) in `columns.order`
    counts_before: Array  # (k, d)

    @classmethod
    def create(cls, labels: Array, k: int, columns: SortedColumns) -> "MedianCursors":
        """Cursors of k empty clusters, in the middle of each column, for vectors like `labels`."""
        n, d = columns.ranks.shape
        return cls(
            columns,
            labels=np.full_like(labels, -1),
            sizes=np.zeros(k, np.int32),
            positions=np.full((k, d), n // 2, np.int32),
            counts_before=np.zeros((k, d), np.int32),
        )

    def compute_medians(self, X: Array, labels: Array) -> Array:
        """`[np.median(X[labels == j], axis=0) for j in range(k)]`; no cluster may be empty."""
        medians = np.empty(self.positions.shape)
        _update_medians(self, X, labels, medians)
        return medians


@compiled
def _update_medians(cursors: MedianCursors, X: Array, labels: Array, medians: Array) -> None:
    for i in range(len(X)):
        old, new = cursors.labels[i], labels[i]
        if old == new:
            continue
        cursors.labels[i] = new
        _count_row(cursors, i, new, 1)
        if old >= 0:
            _count_row(cursors, i, old, -1)

    order = cursors.columns.order
    for feature in range(X.shape[1]):
        for j in range(len(medians)):
            lower = _move_to_lower_median(cursors, j, feature)
            upper = lower + 1 - cursors.sizes[j] % 2
            while labels[order[feature, upper]] != j:
                upper += 1
            lower_value = X[order[feature, lower], feature]
            upper_value = X[order[feature, upper], feature]
            medians[j, feature] = (lower_value + upper_value) / 2


@inlined
def _count_row(cursors: MedianCursors, i: int, cluster: int, sign: int) -> None:
    """Add row i to the counts of the cluster, or remove it if `sign` is -1."""
    columns, _, sizes, positions, counts_before = cursors
    sizes[cluster] += sign
    for feature in range(positions.shape[1]):
        is_before = columns.ranks[i, feature] < positions[cluster, feature]
        counts_before[cluster, feature] += sign * is_before


@inlined
def _move_to_lower_median(cursors: MedianCursors, cluster: int, feature: int) -> int:
    """Move a cursor to the cluster's middle member, or the lower of two; return its position."""
    columns, labels, sizes, positions, counts_before = cursors
    position = positions[cluster, feature]
    count = counts_before[cluster, feature]
    target_count = (sizes[cluster] - 1) // 2
    while count > target_count:
        position -= 1
        count -= labels[columns.order[feature, position]] == cluster
    while count < target_count or labels[columns.order[feature, position]] != cluster:
        count += labels[columns.order[feature, position]] == cluster
        position += 1
    positions[cluster, feature] = position
    counts_before[cluster, feature] = count
    return position
