"""Dense projections and eigendecompositions that Ctrl-C can interrupt."""

import numpy as np

from helpers._accelerated.parallel import (
    call_interruptibly,
    run_parallel,
    single_threaded_blas,
    split_into_slices,
)
from helpers._accelerated.scatter import compute_gram_matrix
from helpers.validation import Array

BLOCK_VALUES = 250_000  # values in a block, so that its centered copy stays in the cache
MIN_BLOCK_ROWS = 256  # BLAS is inefficient on fewer rows


@single_threaded_blas
def project_rows(X: Array, mean: Array | float, vectors: Array) -> Array:
    """`(X - mean) @ vectors.T`; X is not copied."""
    scores = np.empty((len(X), len(vectors)))

    def project_block(rows: slice) -> None:
        np.matmul(X[rows] - mean, vectors.T, out=scores[rows])

    block_rows = max(MIN_BLOCK_ROWS, BLOCK_VALUES // X.shape[1])
    run_parallel(project_block, split_into_slices(len(X), block_rows))
    return scores


@single_threaded_blas
def compute_eigenpairs(A: Array) -> tuple[Array, Array]:
    """`np.linalg.eigh(A)`, but with decreasing eigenvalues and one eigenvector a row."""
    eigenvalues, eigenvectors = call_interruptibly(np.linalg.eigh, A)
    return eigenvalues[::-1], eigenvectors.T[::-1]


@single_threaded_blas
def compute_generalized_eigenpairs(A: Array, B: Array) -> tuple[Array, Array]:
    """`scipy.linalg.eigh(A, B)`, but with decreasing eigenvalues and one eigenvector a row.

    Unlike SciPy's, it accepts a positive definite B that rounding has made singular.
    """
    variances, axes = compute_eigenpairs(B)
    rounding_error_bound = np.finfo(float).eps * variances[0]
    whitener = axes / np.sqrt(np.maximum(variances, rounding_error_bound))[:, None]
    whitened = call_interruptibly(lambda matrix: whitener @ matrix @ whitener.T, A)
    eigenvalues, eigenvectors = compute_eigenpairs(whitened)
    return eigenvalues, call_interruptibly(lambda rows: rows @ whitener, eigenvectors)


@single_threaded_blas
def compute_wide_eigenpairs(X: Array, n_vectors: int | None = None) -> tuple[Array, Array]:
    """The first n of `compute_eigenpairs(X.T @ X)` for X (n, d), n < d, with no d × d matrix.

    `n_vectors` limits the eigenvectors that are computed.
    """
    # If u is an eigenvector of X Xᵀ, then Xᵀu is one of XᵀX, with the same eigenvalue.
    # For 10 vectors of a 600 × 8,000 matrix this takes 0.2 s, against 1 s for an SVD.
    eigenvalues, left_vectors = compute_eigenpairs(compute_gram_matrix(X.T))

    def compute_right_vectors(X: Array) -> Array:
        # QR scales each vector to unit length, and completes those with eigenvalue 0.
        return np.linalg.qr(X.T @ left_vectors[:n_vectors].T).Q.T

    return eigenvalues, call_interruptibly(compute_right_vectors, X)
