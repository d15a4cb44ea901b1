"""Gaussian log-densities, and their normalization to probabilities.

The (n, k) results are column-major, because NumPy reduces a short contiguous axis slowly.
"""

import numpy as np

from helpers._accelerated.parallel import run_parallel, single_threaded_blas, split_into_slices
from helpers.validation import Array

BLOCK_VALUES = 100_000  # values in a block's (k, d, rows) temporary, so that it stays in the cache
MIN_BLOCK_ROWS = 512  # BLAS is inefficient on fewer rows
MIN_EXPONENT = -300  # exp() of less is negligible, and leads to slow subnormal numbers


@single_threaded_blas
def compute_log_gaussians(X: Array, means: Array, covariances: Array) -> Array:
    """Column j is `scipy.stats.multivariate_normal(means[j], covariances[j]).logpdf(X)`."""
    factors = np.linalg.cholesky(covariances)
    whiteners = np.linalg.inv(factors)
    log_normalizers = np.log(np.sqrt(2 * np.pi) * factors.diagonal(axis1=1, axis2=2)).sum(axis=1)
    log_densities = np.empty((len(means), len(X)))

    def fill_block(rows: slice) -> None:
        columns = X[rows].T.copy()  # long contiguous rows vectorize even if d is 2
        whitened = whiteners @ (columns - means[:, :, None])
        squared_distances = np.einsum("kdn,kdn->kn", whitened, whitened)
        log_densities[:, rows] = -0.5 * squared_distances - log_normalizers[:, None]

    block_rows = max(MIN_BLOCK_ROWS, BLOCK_VALUES // means.size)
    run_parallel(fill_block, split_into_slices(len(X), block_rows))
    return log_densities.T


def normalize_log_rows(A: Array) -> tuple[Array, Array]:
    """`scipy.special.logsumexp(A, axis=1), scipy.special.softmax(A, axis=1)`."""
    row_maxima = A.max(axis=1)
    probabilities = A - row_maxima[:, None]
    np.maximum(probabilities, MIN_EXPONENT, out=probabilities)
    np.exp(probabilities, out=probabilities)
    row_sums = probabilities.sum(axis=1)
    probabilities /= row_sums[:, None]
    return row_maxima + np.log(row_sums), probabilities
