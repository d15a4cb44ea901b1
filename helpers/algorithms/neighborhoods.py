"""The nodes of spectral clustering's graph, and their nearest neighbors.

Copies of a row would be each other's nearest neighbors and disconnect from the other rows, so all
copies share one node.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from helpers._accelerated.distinct import find_first_occurrences
from helpers._accelerated.graphs import build_sparse_matrix
from helpers.algorithms.neighbors import nearest_neighbors
from helpers.validation import Array, check_memory

RANK_NEIGHBORS = 10


class Neighborhoods(NamedTuple):
    """The distinct rows of X (n, d), each with its nearest other ones, nearest first."""

    points: Array  # (nodes, d)
    distances: Array  # (nodes, neighbors)
    indices: Array  # (nodes, neighbors)
    node_of_row: Array  # (n,)
    row_of_node: Array  # (nodes,) the first copy in X

    def get_nearest(self, n_neighbors: int) -> tuple[Array, Array]:
        """The distances and indices of each node's first `n_neighbors` neighbors."""
        return self.distances[:, :n_neighbors], self.indices[:, :n_neighbors]

    def compute_median_distance(self, n_neighbors: int) -> float:
        """The median distance to the last of `n_neighbors` neighbors."""
        distances, _ = self.get_nearest(n_neighbors)
        return float(np.median(distances[:, -1]))

    def build_rank_graph(self, power: float) -> sparse.csr_array:
        """A symmetric graph without a bandwidth: the r-th nearest neighbor weighs 1 / r^power."""
        _, indices = self.get_nearest(RANK_NEIGHBORS)
        ranks = np.broadcast_to(1.0 + np.arange(indices.shape[1]), indices.shape)  # 1, 2, 3, ...
        W = build_sparse_matrix(ranks**-power, indices)  # W[i, indices[i]] = ranks[i] ** -power
        return (W + W.T) / 2

    def expand_to_rows(self, W: sparse.csr_array) -> sparse.csr_array:
        """The graph W over the nodes as an (n, n) matrix, where only a first copy has edges."""
        n = len(self.node_of_row)
        edges = W.tocoo()
        edge_indices = self.row_of_node[edges.row], self.row_of_node[edges.col]
        return sparse.csr_array((edges.data, edge_indices), shape=(n, n))


def find_neighborhoods(X: Array, n_neighbors: int, n_clusters: int) -> Neighborhoods:
    """Up to `n_neighbors` neighbors of each distinct row; raise if too few for `n_clusters`."""
    check_memory(
        X.itemsize * len(X) * max(n_neighbors, n_clusters),
        f"Spectral clustering of {len(X):,} rows with {n_clusters=:,} and {n_neighbors=:,}",
    )
    first_copies = find_first_occurrences(X)  # (X[:, None] == X).all(axis=2).argmax(axis=1)
    row_of_node, node_of_row = np.unique(first_copies, return_inverse=True)
    node_count = len(row_of_node)
    if node_count < max(n_clusters, 2):
        raise ValueError(
            f"Cannot make a graph with {n_clusters} clusters from {node_count} distinct points "
            f"(n_samples={len(X)})."
        )
    points = X if node_count == len(X) else X[row_of_node]
    distances, indices = nearest_neighbors(points, k=min(n_neighbors, node_count - 1))
    return Neighborhoods(points, distances, indices, node_of_row, row_of_node)
