"""Spectral clustering's corrections: of zero rows in the embedding, and of the final labels."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from helpers._accelerated.graphs import sum_weights_by_label
from helpers.algorithms.neighbors import nearest_neighbors
from helpers.validation import Array

MAX_VOTING_ROUNDS = 10
OWN_LABEL_WEIGHT = 1e-3  # a tie keeps the current label


def attach_components(X: Array, W: sparse.csr_array, embedding: Array) -> Array:
    """Give each connected component with zero rows the embedding of the point nearest to it.

    Zero rows occur when the graph W has more components than the embedding has columns.
    """
    is_embedded = embedding.any(axis=1)
    if is_embedded.all():
        return embedding
    embedded_indices = np.flatnonzero(is_embedded)
    zero_row_indices = np.flatnonzero(~is_embedded)
    distances, indices = nearest_neighbors(X[embedded_indices], X[zero_row_indices])
    nearest_indices = embedded_indices[indices[:, 0]]
    _, component_labels = connected_components(W, directed=False)
    component_labels = component_labels[zero_row_indices]
    embedding = embedding.copy()
    for component in np.unique(component_labels):
        members = np.flatnonzero(component_labels == component)
        closest_member = members[distances[members].argmin()]
        embedding[zero_row_indices[members]] = embedding[nearest_indices[closest_member]]
    return embedding


def refine_labels(W: sparse.csr_array, labels: Array) -> Array:
    """Repeatedly move each node to the cluster with the most weight among its neighbors in W.

    It stops before a round that would leave a cluster empty.
    """
    k = labels.max() + 1
    for _ in range(MAX_VOTING_ROUNDS):
        votes = sum_weights_by_label(W, labels, k)  # W @ np.eye(k)[labels]
        votes[np.arange(len(labels)), labels] += OWN_LABEL_WEIGHT
        new_labels = votes.argmax(axis=1).astype(labels.dtype)
        has_empty_cluster = not np.bincount(new_labels, minlength=k).all()
        if has_empty_cluster or np.array_equal(new_labels, labels):
            break
        labels = new_labels
    return labels
