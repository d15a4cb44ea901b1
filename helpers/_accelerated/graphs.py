"""Operations on sparse graphs that use the CSR layout directly."""

from typing import Any

import numpy as np
from scipy import sparse

from helpers.validation import Array


def build_sparse_matrix(values: Array, columns: Array) -> sparse.csr_array:
    """The (n, n) matrix with `W[i, columns[i]] = values[i]` for each row i, and 0 elsewhere."""
    n, k = values.shape
    row_starts = np.arange(n + 1, dtype=np.int32) * k
    entries = values.ravel(), columns.ravel().astype(np.int32), row_starts
    return sparse.csr_array(entries, shape=(n, n))


def scale_symmetrically(W: Any, factors: Array) -> sparse.csr_array:
    """`np.diag(factors) @ W @ np.diag(factors)`."""
    scaled = sparse.csr_array(W, dtype=float, copy=True)
    row_factors = np.repeat(factors, np.diff(scaled.indptr))
    scaled.data *= row_factors * factors[scaled.indices]
    return scaled


def sum_weights_by_label(W: sparse.csr_array, labels: Array, k: int) -> Array:
    """`W @ np.eye(k)[labels]`: each node's total edge weight to each cluster."""
    return sparse.csr_array((W.data, labels[W.indices], W.indptr), (len(labels), k)).toarray()
