"""Runs of any `run_kmeans` function from random positions, for a notebook and its players."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from helpers.algorithms.kmeans import TIE_TOLERANCE
from helpers.validation import Array

MAX_DRAWS = 100  # of initial means; with outliers, almost every draw leaves a mean without samples


def draw_initial_means(X: Array, k: int, seed: int) -> Array:
    """Return k random positions in the bounding box of X (n, d), each the nearest to a sample."""
    rng = np.random.default_rng(seed)
    for _ in range(MAX_DRAWS):
        means = rng.uniform(X.min(axis=0), X.max(axis=0), (k, X.shape[1]))
        labels = cdist(X, means).argmin(axis=1)
        if len(np.unique(labels)) == k:
            return means
    samples = np.unique(X, axis=0)  # the fallback: a mean at a sample is the nearest to it
    if len(samples) < k:
        raise ValueError(f"Cannot make {k} clusters from {len(samples)} distinct points.")
    return rng.choice(samples, k, replace=False)


def normalize_history(history: ArrayLike) -> list[Array]:
    """`run_kmeans`'s result, with the clusters in the order of their final first coordinate.

    A repeated last entry is dropped. Raise ValueError if a centre is not finite.
    """
    centers = np.array(history, dtype=float)  # (iterations, k, d)
    is_finite = np.isfinite(centers).all(axis=(1, 2))
    if not is_finite.all():
        raise ValueError(
            f"run_kmeans returned a non-finite centre at iteration {is_finite.argmin()}. "
            "The mean of an empty cluster is NaN: keep that cluster's previous centre instead."
        )
    if len(centers) > 1 and np.array_equal(centers[-1], centers[-2]):
        centers = centers[:-1]
    cluster_order = centers[-1, :, 0].argsort(kind="stable")
    return list(centers[:, cluster_order])


def find_lowest_sse_seed(X: Array, k: int, seeds: Sequence[int], run_kmeans: Callable) -> int:
    """The first of `seeds` from whose initial means `run_kmeans` ends at the lowest SSE."""
    costs = []
    for seed in seeds:
        history = normalize_history(run_kmeans(X, draw_initial_means(X, k, seed)))
        costs.append(cdist(X, history[-1], "sqeuclidean").min(axis=1).sum())
    is_lowest = np.isclose(costs, min(costs), rtol=TIE_TOLERANCE, atol=0)
    return seeds[int(is_lowest.argmax())]
