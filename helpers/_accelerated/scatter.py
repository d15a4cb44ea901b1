"""Means and scatter matrices, summed over blocks of rows on threads."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from helpers._accelerated.parallel import map_parallel, single_threaded_blas, split_into_slices
from helpers.validation import Array

BLOCK_VALUES = 2**17  # values in a block, so that its temporary copies stay in the cache
MIN_BLOCK_ROWS = 1024  # below this, adding up the blocks' d × d results takes a noticeable time
FLOAT32_INTEGER_LIMIT = 2**24  # float32 represents every integer up to this exactly
NEGLIGIBLE_WEIGHT = 1e-18  # relative to the largest weight, this adds nothing to a float64 sum


def compute_mean(X: Array) -> Array:
    """`X.mean(axis=0)`, but exact in a constant column and unaffected by a large offset."""
    if X.dtype == np.uint8:  # integer sums are exact already
        return _sum_blocks(lambda rows: X[rows].sum(axis=0, dtype=np.uint32), X) / len(X)
    origin = X[0].astype(float)
    total = _sum_blocks(lambda rows: (X[rows] - origin).sum(axis=0), X)
    return origin + total / len(X)


def compute_group_means(X: Array, group_indices: Array) -> Array:
    """`[X[group_indices == j].mean(axis=0) for j in range(k)]`; no group may be empty."""
    n_samples = len(X)
    membership = sparse.csc_array((np.ones(n_samples), group_indices, np.arange(n_samples + 1)))
    return membership @ X / np.bincount(group_indices)[:, None]


def compute_gram_matrix(X: Array) -> Array:
    """`X.T @ X`."""
    return _sum_blocks(lambda rows: X[rows].T @ X[rows], X)


def compute_scatter(X: Array, mean: Array) -> Array:
    """`(X - mean).T @ (X - mean)`, where `mean` is `X.mean(axis=0)`; X is not copied."""
    # uint8 values minus an integer origin can be multiplied exactly in float32. PCA of MNIST
    # then takes 0.6 s, against 1.0 s in float64.
    is_uint8 = X.dtype == np.uint8
    origin = mean.round().astype(np.float32) if is_uint8 else mean

    def compute_block_scatter(rows: slice) -> Array:
        shifted = X[rows] - origin
        scatter = shifted.T @ shifted
        # The diagonal bounds every partial sum, so it shows whether float32 has rounded any.
        if is_uint8 and scatter.diagonal().max() >= FLOAT32_INTEGER_LIMIT:
            shifted = shifted.astype(float)
            scatter = shifted.T @ shifted
        return scatter

    offset = mean - origin
    return _sum_blocks(compute_block_scatter, X) - len(X) * np.outer(offset, offset)


def compute_weighted_scatters(X: Array, weights: Array, means: Array) -> Array:
    """`[weights[:, j] * (X - means[j]).T @ (X - means[j]) for j in range(k)]`, as (k, d, d)."""
    n_components, n_features = means.shape
    thresholds = NEGLIGIBLE_WEIGHT * weights.max(axis=0)

    def compute_block_scatters(rows: slice) -> Array:
        columns = X[rows].T.copy()  # long contiguous rows vectorize even if d is 2
        scatters = np.empty((n_components, n_features, n_features))
        for j, block_weights in enumerate(weights[rows].T):
            (indices,) = (block_weights > thresholds[j]).nonzero()
            deviations = columns.take(indices, axis=1)
            deviations -= means[j, :, None]
            deviations *= np.sqrt(block_weights[indices])
            scatters[j] = deviations @ deviations.T
        return scatters

    return _sum_blocks(compute_block_scatters, X)


@single_threaded_blas
def _sum_blocks(compute_block: Callable[[slice], Array], X: Array) -> Array:
    """The sum of `compute_block(rows)` over slices that partition the rows of X."""
    blocks = split_into_slices(len(X), max(MIN_BLOCK_ROWS, BLOCK_VALUES // X.shape[1]))
    results = map_parallel(compute_block, blocks)
    total = next(results).astype(float, copy=False)
    for result in results:
        total += result
    return total
