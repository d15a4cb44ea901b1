"""Spectral clustering (Ng, Jordan and Weiss, 2002) on a sparse nearest-neighbor graph.

Build the affinity matrix W, form its normalized Laplacian L, take the eigenvectors of L's smallest
eigenvalues as coordinates, scale each row to unit length, and run k-means on the rows.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.base import BaseEstimator, ClusterMixin

from helpers._accelerated.distances import normalize_rows
from helpers._accelerated.eigensolver import find_smallest_eigenpairs
from helpers._accelerated.graphs import build_sparse_matrix, scale_symmetrically
from helpers._accelerated.parallel import single_threaded_blas
from helpers.algorithms.kmeans import KMeans
from helpers.algorithms.neighborhoods import RANK_NEIGHBORS, Neighborhoods, find_neighborhoods
from helpers.algorithms.neighbors import nearest_neighbors
from helpers.algorithms.pca import fix_signs
from helpers.algorithms.spectral_refinement import attach_components, refine_labels
from helpers.validation import Array, Seed, check_integer, check_positive, validate_samples

Matrix: TypeAlias = Array | sparse.sparray

MIN_LOCAL_BANDWIDTH = 1e-150  # avoids division by zero among coincident points
MAX_EXPONENT = 30  # keeps every weight above zero, so that no point loses all its edges


def build_affinity(
    X: Array, n_neighbors: int, bandwidth: float | str, neighbors: tuple[Array, Array] | None = None
) -> sparse.csr_array:
    """W (n, n): exp(-d² / (σᵢσⱼ)) to each point's nearest others, averaged with its transpose.

    σ is `bandwidth` or, if that is "local", each point's distance to its last neighbor.
    `neighbors` can supply the result of the neighbor search.
    """
    distances, indices = neighbors or nearest_neighbors(X, k=n_neighbors)
    if bandwidth == "local":
        sigma = np.maximum(distances[:, -1], MIN_LOCAL_BANDWIDTH)
    else:
        sigma = np.full(len(X), check_positive(bandwidth, "bandwidth"))
    exponents = distances / sigma[:, None] * distances / sigma[indices]
    weights = np.exp(-np.minimum(exponents, MAX_EXPONENT))
    W = build_sparse_matrix(weights, indices)  # W[i, indices[i]] = weights[i]
    return (W + W.T) / 2


def compute_laplacian(W: Matrix) -> sparse.csr_array:
    """L = I - D^-½ W D^-½, where the diagonal matrix D holds the row sums of W (n, n)."""
    degrees = np.ravel(W.sum(axis=1))
    if not degrees.all():
        raise ValueError(f"Row {degrees.argmin()} of W sums to 0; every node needs an edge.")
    normalized = scale_symmetrically(W, degrees**-0.5)  # D^-½ @ W @ D^-½
    return sparse.eye_array(len(degrees), format="csr") - normalized


def compute_embedding(
    L: Matrix, n_clusters: int, degrees: Array | None = None, return_eigenvalues: bool = False
) -> Any:
    """(n, n_clusters): the eigenvectors of L's smallest eigenvalues, with rows at unit length.

    The row sums of W, as `degrees`, speed up the eigensolver.
    """
    # The first n_clusters eigenvalues and eigenvectors of np.linalg.eigh(L).
    eigenvalues, eigenvectors = find_smallest_eigenpairs(L, n_clusters, degrees)
    eigenvectors = fix_signs(eigenvectors.T).T  # an eigenvector's sign is arbitrary
    embedding = normalize_rows(eigenvectors)  # each row over its norm; a zero row stays zero
    return (embedding, eigenvalues) if return_eigenvalues else embedding


def select_neighbor_counts(X: Array, n_clusters: int, counts: Sequence[int]) -> list[int]:
    """The `counts` at which X's neighbor graph has at most `n_clusters` connected components.

    With more components, eigenvalue 0 has more than `n_clusters` eigenvectors, so the embedding is
    not unique. If no count qualifies, the largest is doubled until it does.
    """
    check_integer(n_clusters, "n_clusters")
    counts = sorted({min(count, len(X) - 1) for count in counts})
    _, indices = nearest_neighbors(X, k=counts[-1])
    selected_counts = []
    for count in counts:
        graph = build_sparse_matrix(np.ones((len(X), count)), indices[:, :count])
        component_count, _ = connected_components(graph, directed=False)
        if component_count <= n_clusters:
            selected_counts.append(count)
    return selected_counts or select_neighbor_counts(X, n_clusters, [2 * counts[-1]])


class Partition(NamedTuple):
    """The result of each step, for the graph's nodes."""

    W: sparse.csr_array
    eigenvalues: Array
    embedding: Array
    labels: Array


def run_spectral_clustering(
    nodes: Neighborhoods,
    n_neighbors: int,
    bandwidth: float | str,
    kmeans: KMeans,
    vector_counts: Sequence[int],
    refine: bool,
) -> Iterator[Partition]:
    """Cluster `nodes.points` once for each number of eigenvectors in `vector_counts`.

    `nodes` holds the distinct rows of X and their nearest neighbors.
    """
    W = build_affinity(nodes.points, n_neighbors, bandwidth, nodes.get_nearest(n_neighbors))
    L = compute_laplacian(W)
    full_embedding, eigenvalues = compute_embedding(
        L, max(vector_counts), degrees=W.sum(axis=1), return_eigenvalues=True
    )
    voting_graph = nodes.build_rank_graph(power=1) if refine else None
    for count in vector_counts:
        embedding = normalize_rows(full_embedding[:, :count])  # compute_embedding(L, count)
        embedding = attach_components(nodes.points, W, embedding)  # replaces zero rows
        labels = kmeans.fit_predict(embedding)
        if refine:
            labels = refine_labels(voting_graph, labels)  # a weighted vote among neighbors
        yield Partition(W, eigenvalues, embedding, labels)


class SpectralClustering(ClusterMixin, BaseEstimator):
    """Spectral clustering of X (n, d). Copies of a row count once, and share its label.

    `bandwidth` is a distance in X's units, or "local". Two steps beyond the textbook's are off by
    default: `extra_vectors` more eigenvectors than clusters, and `refine`, a repeated vote among
    each point's ten nearest neighbors, in which the r-th nearest has weight 1 / r.
    """

    def __init__(
        self,
        n_clusters: int,
        n_neighbors: int = 10,
        bandwidth: float | str = "local",
        random_state: Seed = None,
        *,
        n_init: int = 10,
        extra_vectors: int = 0,
        refine: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_neighbors = n_neighbors
        self.bandwidth = bandwidth
        self.random_state = random_state
        self.n_init = n_init
        self.extra_vectors = extra_vectors
        self.refine = refine

    @single_threaded_blas
    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Cluster the rows of X; y is ignored."""
        X = validate_samples(self, X, reset=True)
        k = check_integer(self.n_clusters, "n_clusters")
        n_neighbors = check_integer(self.n_neighbors, "n_neighbors")
        vector_count = k + check_integer(self.extra_vectors, "extra_vectors", minimum=0)

        max_neighbors = max(n_neighbors, RANK_NEIGHBORS) if self.refine else n_neighbors
        nodes = find_neighborhoods(X, max_neighbors, k)
        kmeans = KMeans(k, n_init=self.n_init, random_state=self.random_state)
        [partition] = run_spectral_clustering(
            nodes, n_neighbors, self.bandwidth, kmeans, [vector_count], self.refine
        )

        self.affinity_matrix_ = nodes.expand_to_rows(partition.W)
        self.eigenvalues_ = partition.eigenvalues
        self.embedding_ = partition.embedding[nodes.node_of_row]
        self.labels_ = partition.labels[nodes.node_of_row]
        return self
