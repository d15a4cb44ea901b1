"""Costs between rows under the three metrics.

A cost is what k-means sums: the squared Euclidean, the Manhattan or the cosine distance. Between
unit vectors the cosine distance is half the squared Euclidean one, so kernels implement two costs:
the sum of absolute differences if `is_manhattan`, else the sum of squared differences.
"""

import numpy as np
from numpy.typing import ArrayLike

from helpers._accelerated.jit import compiled, inlined
from helpers.validation import Array

METRICS = ("euclidean", "manhattan", "cosine")


def normalize_rows(X: ArrayLike) -> Array:
    """`X / np.linalg.norm(X, axis=1, keepdims=True)`; a zero row stays zero."""
    X = np.asarray(X, dtype=float)
    norms = np.sqrt(np.einsum("ij,ij->i", X, X))[:, None]
    return X / np.where(norms > 0, norms, 1)


def compute_costs(X: ArrayLike, centers: ArrayLike, labels: Array, metric: str) -> Array:
    """`cdist(X, centers, metric)[range(n), labels]`, squared if the metric is Euclidean.

    Under cosine, a zero row has cost 1.
    """
    convert = normalize_rows if metric == "cosine" else np.ascontiguousarray
    X = convert(np.asarray(X, dtype=float))
    centers = convert(np.asarray(centers, dtype=float))
    costs = np.empty(len(X))
    _fill_costs(X, centers, labels, metric == "manhattan", costs)
    if metric == "cosine":
        return np.where(X.any(axis=1), costs / 2, 1)
    return costs


@compiled
def _fill_costs(X: Array, centers: Array, labels: Array, is_manhattan: bool, costs: Array) -> None:
    for i in range(len(X)):
        costs[i] = compute_cost(X, i, centers, labels[i], is_manhattan)


@inlined
def compute_cost(A: Array, i: int, B: Array, j: int, is_manhattan: bool) -> float:
    """The cost between A[i] and B[j], in the precision of the arrays."""
    total = A.dtype.type(0)
    if is_manhattan:
        for feature in range(A.shape[1]):
            total += abs(A[i, feature] - B[j, feature])
    else:
        for feature in range(A.shape[1]):
            difference = A[i, feature] - B[j, feature]
            total += difference * difference
    return total


@inlined
def compute_distance(A: Array, i: int, B: Array, j: int, is_manhattan: bool) -> float:
    """The Manhattan or Euclidean distance between A[i] and B[j]."""
    cost = compute_cost(A, i, B, j, is_manhattan)
    return cost if is_manhattan else np.sqrt(cost)
