"""The update step of k-means: each cluster's mean, from running sums."""

from typing import NamedTuple

import numpy as np

from helpers._accelerated.jit import compiled, inlined
from helpers.validation import Array

MAX_CANCELLATION = 10  # removed magnitude over remaining magnitude


class ClusterSums(NamedTuple):
    """The sums of each cluster's rows, for the labels of the previous update."""

    labels: Array  # (n,) -1 before the first update
    origin: Array  # (d,) subtracted from each row, to preserve precision
    sums: Array  # (k, d)
    magnitudes: Array  # (k,) sums of absolute values
    sizes: Array  # (k,)

    @classmethod
    def create(cls, labels: Array, k: int, origin: Array) -> "ClusterSums":
        """Empty sums of k clusters, for label vectors like `labels`."""
        labels = np.full_like(labels, -1)
        return cls(labels, origin, np.zeros((k, len(origin))), np.zeros(k), np.zeros(k))

    def compute_means(self, X: Array, labels: Array) -> Array:
        """`[X[labels == j].mean(axis=0) for j in range(k)]`, reading only the relabeled rows."""
        changed_indices = (labels != self.labels).nonzero()[0]
        _update_sums(self, X, labels, changed_indices)
        means = self.sums / self.sizes[:, None]
        means += self.origin
        return means


@compiled
def _update_sums(state: ClusterSums, X: Array, labels: Array, changed_indices: Array) -> None:
    previous_labels, _, sums, magnitudes, sizes = state
    removed_magnitudes = np.zeros(len(sums))
    for i in changed_indices:
        old, new = previous_labels[i], labels[i]
        previous_labels[i] = new
        _add_row(state, X, i, new, 1.0)
        if old >= 0:
            removed_magnitudes[old] += _add_row(state, X, i, old, -1.0)

    # Recompute sums[j] after catastrophic cancellation, as when an outlier leaves cluster j.
    for j in range(len(sums)):
        if removed_magnitudes[j] > MAX_CANCELLATION * magnitudes[j]:
            magnitudes[j] = 0
            sizes[j] = 0
            for feature in range(X.shape[1]):
                sums[j, feature] = 0
            for i in range(len(X)):
                if labels[i] == j:
                    _add_row(state, X, i, j, 1.0)


@inlined
def _add_row(state: ClusterSums, X: Array, i: int, cluster: int, sign: float) -> float:
    """Add `sign` times row i to the cluster; return the row's magnitude."""
    magnitude = 0.0
    for feature in range(X.shape[1]):
        value = X[i, feature] - state.origin[feature]
        state.sums[cluster, feature] += sign * value
        magnitude += abs(value)
    state.magnitudes[cluster] += sign * magnitude
    state.sizes[cluster] += sign
    return magnitude
