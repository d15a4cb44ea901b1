"""The smallest eigenpairs of a normalized graph Laplacian, L = I - A with A = D^-½ W D^-½.

It uses subspace iteration on a block of vectors. Lanczos' method (ARPACK) can miss a repeated
eigenvalue, and well-separated clusters produce repeated eigenvalues.
"""

import math
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, reverse_cuthill_mckee
from scipy.sparse.linalg import splu
from sklearn.exceptions import ConvergenceWarning

from helpers._accelerated.jit import compiled
from helpers._accelerated.parallel import (
    call_interruptibly,
    map_parallel,
    run_parallel,
    single_threaded_blas,
    split_into_slices,
)
from helpers.validation import Array, check_memory

MAX_ITERATIONS = 60
TOLERANCE = 1e-3  # of the residuals, relative to the first eigenvalue that is not returned
MIN_EIGENVALUE_SCALE = 1e-7
BLOCK_MULTIPLE = 16  # columns
MIN_SPARE_COLUMNS = 5
MAX_DENSE_NODES = 150
NULL_SPACE_SHIFT = 3  # moves known eigenvectors above L's spectrum, which ends at 2
MIN_GRAM_EIGENVALUE = 1e-15
WELL_CONDITIONED_GRAM_EIGENVALUE = 1e-4

# The Chebyshev filter damps the eigenvalues above a cutoff.
INITIAL_CUTOFF = 0.3
MIN_CUTOFF = 1e-5
LOG_AMPLIFICATION = 7  # of eigenvalue 0, per iteration
DEGREE_RANGE = (4, 200)
SLICE_OPERATIONS = 4e6

# A banded graph, as of points in a plane, has tiny eigenvalue gaps but is cheap to factorize.
MAX_SQUARED_BANDWIDTH_PER_NODE = 60
FACTORIZATION_CUTOFF = 0.01
SMALL_GRAPH_NODES = 1000
FACTORIZATION_SHIFT = 1e-8
MIN_THREADED_SOLVE_SIZE = 1e5


@single_threaded_blas
def find_smallest_eigenpairs(
    L: Any, count: int, degrees: Array | None = None
) -> tuple[Array, Array]:
    """The first `count` eigenvalues and eigenvectors (columns) of `np.linalg.eigh(L)`.

    The graph's `degrees` give the eigenvectors of eigenvalue 0 directly, one per connected
    component, in order of decreasing total degree.
    """
    n = L.shape[0]
    check_memory(8 * n * (count + BLOCK_MULTIPLE), f"{count:,} eigenvectors of {n:,} nodes")
    A = sparse.eye_array(n, format="csr") - sparse.csr_array(L)
    null_space = np.empty((n, 0)) if degrees is None else _build_null_space(A, degrees, count)
    null_count = null_space.shape[1]
    if null_count == count:
        return np.zeros(count), null_space

    order = reverse_cuthill_mckee(A, symmetric_mode=True)  # puts neighbors close in memory
    values, vectors = _iterate_subspace(A[order][:, order], null_space[order], count - null_count)
    values = np.concatenate([np.zeros(null_count), values.clip(0)])
    return values, np.hstack([null_space, vectors[order.argsort()]])


def _build_null_space(A: sparse.csr_array, degrees: Array, max_count: int) -> Array:
    _, component_labels = connected_components(A, connection="strong")
    volumes = np.bincount(component_labels, degrees)
    largest_components = np.argsort(-volumes, kind="stable")[:max_count]
    entries = np.sqrt(degrees / volumes[component_labels])
    return (component_labels[:, None] == largest_components) * entries[:, None]


def _iterate_subspace(A: sparse.csr_array, null_space: Array, count: int) -> tuple[Array, Array]:
    """The `count` smallest eigenpairs of I - A that are orthogonal to `null_space`."""
    n = A.shape[0]
    min_columns = count + max(MIN_SPARE_COLUMNS, count // 4)
    column_count = BLOCK_MULTIPLE * math.ceil(min_columns / BLOCK_MULTIPLE)
    if n <= max(MAX_DENSE_NODES, 3 * (column_count + null_space.shape[1])):
        shifted = np.eye(n) - A.toarray() + NULL_SPACE_SHIFT * null_space @ null_space.T
        values, vectors = np.linalg.eigh(shifted)
        return values[:count], vectors[:, :count]

    rows, columns = A.tocoo().coords
    bandwidth = int(np.abs(rows - columns).max())
    is_banded = bandwidth**2 < MAX_SQUARED_BANDWIDTH_PER_NODE * n
    solve = None
    V = np.random.default_rng(0).random((n, column_count)) - 0.5
    cutoff = INITIAL_CUTOFF
    for _ in range(MAX_ITERATIONS):
        if is_banded and not solve and (cutoff < FACTORIZATION_CUTOFF or n < SMALL_GRAPH_NODES):
            solve = _factorize_laplacian(A)
        if solve:
            V = solve(_orthonormalize(solve(V), null_space))
        else:
            V = _apply_chebyshev_filter(A, V, cutoff)
        V = _orthonormalize(V, null_space)

        # The Rayleigh-Ritz step: the best eigenvectors within the span of V.
        LV = V - A @ V
        values, rotation = np.linalg.eigh(V.T @ LV)
        V = V @ rotation
        cutoff = max(values[-1], MIN_CUTOFF)
        residuals = LV @ rotation[:, :count] - V[:, :count] * values[:count]
        max_residual = np.sqrt(np.einsum("ij,ij->j", residuals, residuals).max())
        relative_residual = max_residual / max(values[count], MIN_EIGENVALUE_SCALE)
        if relative_residual < TOLERANCE:
            break
    else:
        message = (
            f"The eigensolver did not converge in {MAX_ITERATIONS} iterations "
            f"(residual={relative_residual:.1e}, tol={TOLERANCE:g}). "
            "Increase n_neighbors or bandwidth."
        )
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return values[:count], V[:, :count]


def _orthonormalize(V: Array, null_space: Array) -> Array:
    """An orthonormal basis of V's columns, orthogonal to `null_space`."""
    for _ in range(2):  # the second pass corrects the rounding errors of the first
        V = V - null_space @ (null_space.T @ V)
        gram = V.T @ V
        norms = np.sqrt(gram.diagonal())
        values, axes = np.linalg.eigh(gram / norms / norms[:, None])
        V = V @ (axes / norms[:, None] / np.sqrt(np.maximum(values, MIN_GRAM_EIGENVALUE)))
        if values[0] > WELL_CONDITIONED_GRAM_EIGENVALUE:
            break
    return V


def _factorize_laplacian(A: sparse.csr_array) -> Callable[[Array], Array]:
    """A function that multiplies by the inverse of L, shifted so that the inverse exists."""
    shifted = sparse.csc_array((1 + FACTORIZATION_SHIFT) * sparse.eye_array(A.shape[0]) - A)
    options = {"SymmetricMode": True}
    factorize = partial(splu, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options=options)
    factors = call_interruptibly(factorize, shifted)

    def solve(V: Array) -> Array:
        parts = np.hsplit(V, 2 if V.size > MIN_THREADED_SOLVE_SIZE else 1)
        return np.hstack(list(map_parallel(factors.solve, parts)))

    return solve


class Recurrence(NamedTuple):
    """The operator `factor * (A - center * I)`, with A in CSR form."""

    indptr: Array
    indices: Array
    weights: Array
    center: float
    factor: float


def _apply_chebyshev_filter(A: sparse.csr_array, V: Array, cutoff: float) -> Array:
    """p(A) V, for the polynomial that grows fastest on L's eigenvalues below `cutoff`."""
    cutoff = min(cutoff, 1.0)
    center = -cutoff / 2  # of the damped interval of A's spectrum, [-1, 1 - cutoff]
    radius = 1 - cutoff / 2
    degree = int(np.clip(LOG_AMPLIFICATION / np.arccosh((1 - center) / radius), *DEGREE_RANGE))
    indptr, indices = A.indptr.astype(np.uint32), A.indices.astype(np.uint32)
    slices = split_into_slices(len(V), SLICE_OPERATIONS * len(V) / (A.nnz * V.shape[1]))
    previous, current = np.zeros_like(V), V.copy()

    def apply_to_slice(rows: slice) -> None:
        _apply_recurrence(recurrence, current, previous, rows.start, rows.stop)

    for step in range(degree):
        factor = (2 if step else 1) / radius
        recurrence = Recurrence(indptr, indices, A.data, center, factor)
        run_parallel(apply_to_slice, slices)
        previous, current = current, previous
    return current


@compiled
def _apply_recurrence(recurrence: Recurrence, V: Array, out: Array, start: int, stop: int) -> None:
    """`out = factor * (A @ V - center * V) - out`, for the rows from `start` to `stop`."""
    indptr, indices, weights, center, factor = recurrence
    total = np.empty(V.shape[1])
    for i in range(start, stop):
        for column in range(V.shape[1]):
            total[column] = -center * V[i, column]
        for edge in range(indptr[i], indptr[i + 1]):
            neighbor, weight = indices[edge], weights[edge]
            for column in range(V.shape[1]):
                total[column] += weight * V[neighbor, column]
        for column in range(V.shape[1]):
            out[i, column] = factor * total[column] - out[i, column]
