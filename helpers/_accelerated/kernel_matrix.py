"""The array operations from which the SVM's kernel matrices are computed."""

import numpy as np

from helpers._accelerated.parallel import (
    run_parallel,
    split_into_slices,
)
from helpers.validation import Array

MIN_BLOCK_ROWS = 128  # fewer rows make a matrix product inefficient
MULTIPLICATIONS_PER_BLOCK = 1e8
MIN_EXPONENT = -80  # LIBSVM stores kernels in float32, where exp(-88) is subnormal and slow


class RowPairs:
    """All pairs of a row of A (m, d) and a row of B (n, d); `inner_products` is `A @ B.T`.

    The product is computed once, on threads, and serves every kernel matrix of a grid.
    """

    def __init__(self, A: Array, B: Array) -> None:
        self.inner_products = _compute_inner_products(A, B)
        if A is B:  # the diagonal makes each row's distance to itself exactly 0
            self._squared_norms_a = self.inner_products.diagonal().copy()
            self._squared_norms_b = self._squared_norms_a
        else:
            self._squared_norms_a = np.einsum("ij,ij->i", A, A)
            self._squared_norms_b = np.einsum("ij,ij->i", B, B)

    def compute_squared_distances(self) -> Array:
        """`cdist(A, B, "sqeuclidean")`, as |a|² - 2 a·b + |b|²; a zero may round to below 0."""
        squared_distances = -2 * self.inner_products
        squared_distances += self._squared_norms_a[:, None]
        squared_distances += self._squared_norms_b
        return squared_distances


def _compute_inner_products(A: Array, B: Array) -> Array:
    products = np.empty((len(A), len(B)))

    def multiply_block(rows: slice) -> None:
        np.matmul(A[rows], B.T, out=products[rows])

    block_size = max(MIN_BLOCK_ROWS, MULTIPLICATIONS_PER_BLOCK / B.size)
    run_parallel(multiply_block, split_into_slices(len(A), block_size))
    return products


def compute_power(base: Array, degree: int) -> Array:
    """`base ** degree` for an integer degree >= 1. It overflows to infinity without a warning."""
    power = base.copy()
    with np.errstate(over="ignore"):
        for _ in range(degree - 1):
            power *= base
    return power


def compute_exp(exponents: Array) -> Array:
    """`np.exp(exponents)` for exponents <= 0, to within exp(MIN_EXPONENT)."""
    clipped = exponents.clip(MIN_EXPONENT, 0)
    return np.exp(clipped, out=clipped)
