"""The exercises on spectral clustering."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from helpers.algorithms.spectral import compute_embedding, compute_laplacian
from helpers.exercises import stubs
from helpers.exercises.exercise import Case, Exercise, Mistake, Parts, keep_unchanged, make_samples
from helpers.exercises.parsing import parse_array
from helpers.validation import Array


def simulate_affinity(
    X: Array,
    n_neighbors: int,
    bandwidth: float,
    metric: str = "euclidean",
    ranks: Callable = lambda k: slice(1, k + 1),  # rank 0 is the sample itself
    distance_power: float = 2,
    divisor: Callable = np.square,
    kernel: Callable = lambda exponents: np.exp(-exponents),
    symmetrize: Callable = lambda A: (A + A.T) / 2,
) -> Array:
    distances = cdist(X, X, metric)
    A = np.zeros_like(distances)
    for i, row in enumerate(distances):
        nearest = row.argsort()[ranks(n_neighbors)]
        A[i, nearest] = kernel(row[nearest] ** distance_power / divisor(bandwidth))
    return symmetrize(A)


def parse_square_matrix(result: Any, name: str, size: int) -> Parts:
    return {name: parse_array(result, "the result", (size, size))}


KERNEL_FORMULA = "An edge's weight is exp(-distance² / bandwidth²)."
SYMMETRY_FORMULA = "W = (A + A.T) / 2, so an edge that only one end chose has half its weight."

# No sample has a tie for its last neighbor.
BUILD_AFFINITY = Exercise(
    stub=stubs.BUILD_AFFINITY,
    reference=simulate_affinity,  # algorithms.neighbors takes seconds to compile on first use
    simulate=simulate_affinity,
    parse=lambda result, X, *options: parse_square_matrix(result, "W", len(X)),
    cases=[
        Case(make_samples([0, 1, 3], [0, 0, 0]), 1, 3.0),
        Case(make_samples([0, 2, 3, 7, 1], [0, 2, 0, 1, 6]), 2, 5.0),
        Case(
            make_samples(
                [0.1, 0.92, 0.45, -0.5, 1.37, 0.23, 0.84],
                [0.2, 0.1, 0.8, 0.6, 1, -0.7, 0.5],
                [0, 0.3, 0.1, 0.9, 0.6, 0.4, 1.5],
            ),
            3,
            0.8,
        ),
    ],
    mistakes=[
        Mistake(
            "it counts each sample as its own nearest neighbor",
            "A sample's distance to itself is 0, so it sorts first. Skip it: the diagonal of W "
            "is 0, and each sample has n_neighbors others.",
            ranks=lambda k: slice(k),
        ),
        Mistake(
            "it connects each sample to itself",
            "A sample is not its own neighbor, so the diagonal of W is 0.",
            ranks=lambda k: slice(k + 1),
        ),
        Mistake(
            "it takes one neighbor too few",
            "The sample itself sorts first and does not count; take the next n_neighbors.",
            ranks=lambda k: slice(1, k),
        ),
        Mistake(
            "it takes one neighbor too many",
            "Take exactly n_neighbors other samples.",
            ranks=lambda k: slice(1, k + 2),
        ),
        Mistake(
            "it skips the nearest neighbor",
            "Exclude the sample itself only once: by an infinite distance or by the slice.",
            ranks=lambda k: slice(2, k + 2),
        ),
        Mistake(
            "it connects all pairs of samples",
            "Keep only each sample's n_neighbors nearest others, and set the rest to 0.",
            ranks=lambda k: slice(1, None),
        ),
        Mistake(
            "it connects all pairs, and each sample to itself",
            "Keep only each sample's n_neighbors nearest others, and set the rest to 0.",
            ranks=lambda k: slice(None),
        ),
        Mistake(
            "it takes the farthest samples",
            "np.argsort puts the smallest first, and the nearest samples have the smallest "
            "distances but the largest weights.",
            ranks=lambda k: slice(-k, None),
        ),
        Mistake(
            "it uses the Manhattan distance",
            "The Euclidean distance is the root of the sum of the squared differences.",
            metric="cityblock",
        ),
        Mistake("it does not square the distance", KERNEL_FORMULA, distance_power=1),
        Mistake("it squares an already squared distance", KERNEL_FORMULA, distance_power=4),
        Mistake("it does not square the bandwidth", KERNEL_FORMULA, divisor=keep_unchanged),
        Mistake("it divides by 2 bandwidth²", KERNEL_FORMULA, divisor=lambda sigma: 2 * sigma**2),
        Mistake("it ignores the bandwidth", KERNEL_FORMULA, divisor=lambda sigma: 1),
        Mistake("the exponent lacks its minus sign", KERNEL_FORMULA, kernel=np.exp),
        Mistake("every edge has weight 1", KERNEL_FORMULA, kernel=np.ones_like),
        Mistake("it does not make W symmetric", SYMMETRY_FORMULA, symmetrize=keep_unchanged),
        Mistake("it does not halve A + A.T", SYMMETRY_FORMULA, symmetrize=lambda A: A + A.T),
        Mistake("it halves only A.T", SYMMETRY_FORMULA, symmetrize=lambda A: A + A.T / 2),
        Mistake(
            "it gives a one-sided edge its full weight",
            SYMMETRY_FORMULA,
            symmetrize=lambda A: np.maximum(A, A.T),
        ),
        Mistake(
            "it keeps only mutual neighbors",
            SYMMETRY_FORMULA,
            symmetrize=lambda A: np.minimum(A, A.T),
        ),
    ],
)


def simulate_laplacian(
    W: Array,
    degrees: Callable = lambda W: W.sum(axis=1),
    powers: tuple[float, float] = (-0.5, -0.5),
    multiply: Callable = np.matmul,
    combine: Callable = lambda identity, D, normalized: identity - normalized,
) -> Array:
    W = parse_array(W, "W", W.shape)
    left, right = (np.diag(degrees(W) ** power) for power in powers)
    normalized = multiply(multiply(left, W), right)
    return combine(np.eye(len(W)), np.diag(degrees(W)), normalized)


# Connected graphs whose degrees differ, and whose Laplacians have distinct eigenvalues.
GRAPHS = [
    make_samples([0, 1, 0], [1, 0, 3], [0, 3, 0]),
    make_samples([0, 4, 1, 0], [4, 0, 2, 0], [1, 2, 0, 0.5], [0, 0, 0.5, 0]),
    simulate_affinity(make_samples([7, 0, 14, 1, 12, 3]), 2, 5),
    simulate_affinity(make_samples([12, 0, 20, 3, 7, 23, 1, 14]), 3, 6),
]
LAPLACIAN_FORMULA = "L[i, j] is I[i, j] - W[i, j] / √(dᵢ dⱼ), where dᵢ is the sum of row i of W."

COMPUTE_LAPLACIAN = Exercise(
    stub=stubs.COMPUTE_LAPLACIAN,
    reference=compute_laplacian,
    simulate=simulate_laplacian,
    parse=lambda result, W: parse_square_matrix(result, "L", W.shape[0]),
    takes_sparse=True,
    cases=[Case(W) for W in GRAPHS[:3]],
    mistakes=[
        Mistake(
            "it returns the unnormalized Laplacian D - W",
            LAPLACIAN_FORMULA,
            powers=(0, 0),
            combine=lambda identity, D, normalized: D - normalized,
        ),
        Mistake("it does not normalize W", LAPLACIAN_FORMULA, powers=(0, 0)),
        Mistake(
            "it divides each row by its degree, as in I - D⁻¹ W",
            f"{LAPLACIAN_FORMULA} One factor must scale the rows and the other the columns.",
            powers=(-1, 0),
        ),
        Mistake(
            "it divides each column by its degree, as in I - W D⁻¹",
            f"{LAPLACIAN_FORMULA} A 1-D array scales the columns; [:, None] makes it scale the "
            "rows, whereas .T does nothing to it.",
            powers=(0, -1),
        ),
        Mistake("it scales only the rows", LAPLACIAN_FORMULA, powers=(-0.5, 0)),
        Mistake("it scales only the columns", LAPLACIAN_FORMULA, powers=(0, -0.5)),
        Mistake("it uses D^½ instead of D^-½", LAPLACIAN_FORMULA, powers=(0.5, 0.5)),
        Mistake("it uses D⁻¹ instead of D^-½", LAPLACIAN_FORMULA, powers=(-1, -1)),
        Mistake(
            "its exponent lacks parentheses",
            "`d ** -1 / 2` is (d ** -1) / 2. Write d ** -0.5.",
            degrees=lambda W: 2 * W.sum(axis=1),
            powers=(-1, -1),
        ),
        Mistake(
            "it multiplies the matrices entry by entry",
            "`*` with a diagonal matrix erases everything off the diagonal. The product is `@`.",
            multiply=np.multiply,
        ),
        Mistake(
            "its degrees count the edges",
            "A degree is the sum of the weights in a row of W.",
            degrees=lambda W: (W > 0).sum(axis=1),
        ),
        Mistake(
            "it does not subtract from the identity matrix",
            LAPLACIAN_FORMULA,
            combine=lambda identity, D, normalized: normalized,
        ),
        Mistake(
            "it subtracts from 1 instead of the identity matrix",
            "`1 - A` subtracts every entry from 1. The identity matrix is np.eye(n).",
            combine=lambda identity, D, normalized: 1 - normalized,
        ),
        Mistake(
            "it subtracts from D instead of the identity matrix",
            LAPLACIAN_FORMULA,
            combine=lambda identity, D, normalized: D - normalized,
        ),
        Mistake(
            "it subtracts in the wrong order",
            LAPLACIAN_FORMULA,
            combine=lambda identity, D, normalized: normalized - identity,
        ),
    ],
)


def simulate_embedding(
    L: Array,
    n_clusters: int,
    solve: Callable = np.linalg.eigh,
    select: Callable = lambda vectors, k: vectors[:, :k],
    divisor: Callable = lambda selected: np.linalg.norm(selected, axis=1, keepdims=True),
    orient: Callable = keep_unchanged,
) -> Array:
    _, eigenvectors = solve(parse_array(L, "L", L.shape))
    selected = select(eigenvectors, n_clusters)
    return orient(selected / divisor(selected))


def parse_embedding(result: Any, L: Array, n_clusters: int) -> Parts:
    return {"embedding": parse_array(result, "the result", (L.shape[0], n_clusters))}


def canonicalize_embedding(parts: Parts, L: Array, n_clusters: int) -> Parts:
    """Return the rows' dot products, which are the same in any orthonormal basis."""
    return {"embedding": parts["embedding"] @ parts["embedding"].T}


DIAGONAL_SHIFT = 1e-13  # eigsh(sigma=0) rejects an exactly singular L, which real data seldom gives
ROW_NORM = "Divide each row by its Euclidean norm: np.linalg.norm with axis=1 and keepdims=True."

COMPUTE_EMBEDDING = Exercise(
    stub=stubs.COMPUTE_EMBEDDING,
    reference=compute_embedding,
    simulate=simulate_embedding,
    parse=parse_embedding,
    canonicalize=canonicalize_embedding,
    also_accepted="the columns may have other signs, or be rotated",
    tolerance=1e-3,  # admits an iterative eigensolver
    unsigned_part="embedding",
    takes_sparse=True,
    cases=[
        Case(simulate_laplacian(W) + DIAGONAL_SHIFT * np.eye(len(W)), n_clusters)
        for W, n_clusters in zip(GRAPHS[1:], [2, 4, 3], strict=True)
    ],
    mistakes=[
        Mistake(
            "it takes the eigenvectors of the largest eigenvalues",
            "Unlike PCA, this needs the smallest. eigh returns them first; eigsh finds the largest "
            "unless you ask otherwise.",
            select=lambda vectors, k: vectors[:, -k:],
        ),
        Mistake(
            "it skips the first eigenvector",
            "Keep the eigenvector of the eigenvalue 0: for this Laplacian it is not constant.",
            select=lambda vectors, k: vectors[:, 1 : k + 1],
        ),
        Mistake(
            "it takes one eigenvector too many",
            "subset_by_index includes both ends: pass [0, n_clusters - 1].",
            select=lambda vectors, k: vectors[:, : k + 1],
        ),
        Mistake(
            "it takes rows of the eigenvector matrix",
            "The eigenvectors are its columns: index with [:, :n_clusters].",
            select=lambda vectors, k: vectors[:k].T,
        ),
        Mistake(
            "it does not sort the eigenvalues",
            "np.linalg.eig returns them in no particular order; np.linalg.eigh sorts them.",
            solve=np.linalg.eig,
        ),
        Mistake(
            "the columns have unit length instead of the rows",
            f"Eigenvectors have unit length already, so axis=0 changes nothing. {ROW_NORM}",
            divisor=lambda selected: 1,
        ),
        Mistake(
            "it divides by the norm of the whole matrix",
            ROW_NORM,
            divisor=lambda selected: np.linalg.norm(selected),
        ),
        Mistake(
            "it divides each row by its squared norm",
            ROW_NORM,
            divisor=lambda selected: (selected**2).sum(axis=1, keepdims=True),
        ),
        Mistake(
            "it divides each row by the sum of its absolute values",
            ROW_NORM,
            divisor=lambda selected: np.abs(selected).sum(axis=1, keepdims=True),
        ),
        Mistake(
            "the result is transposed",
            "Each sample is a row, and each eigenvector a column.",
            orient=np.transpose,
        ),
    ],
)
