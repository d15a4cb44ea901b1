"""Scores of a clustering against known labels, and three ways to map clusters to labels.

Labels and clusters may be numbers or strings, and their counts may differ.
"""

from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.metrics import normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

from helpers._accelerated.scatter import compute_group_means
from helpers.validation import Array, check_memory, validate_labels

LabelMapping = dict[Hashable, Any]  # cluster → label; None for an unmatched cluster


def purity(y: ArrayLike, clusters: ArrayLike) -> float:
    """Return the fraction of samples that have their cluster's most frequent label."""
    counts, _, _ = contingency(y, clusters)  # counts[i, j]: samples of label i in cluster j
    return float(counts.max(axis=0).sum() / counts.sum())


def greedy_labels(y: ArrayLike, clusters: ArrayLike) -> LabelMapping:
    """Map clusters to labels one to one: from the largest count down, match each unmatched pair.

    Ties go to the lowest cluster, then the lowest label. Unmatched clusters map to None.
    """
    counts, labels, cluster_ids = contingency(y, clusters)
    mapping: LabelMapping = dict.fromkeys(cluster_ids)
    remaining = counts.T.copy()  # remaining[j, i]: samples of label i in cluster j
    for _ in range(min(remaining.shape)):
        cluster_index, label_index = np.unravel_index(remaining.argmax(), remaining.shape)
        mapping[cluster_ids[cluster_index]] = labels[label_index]
        remaining[cluster_index, :] = -1  # neither can be matched again
        remaining[:, label_index] = -1
    return mapping


def majority_labels(y: ArrayLike, clusters: ArrayLike) -> LabelMapping:
    """Map each cluster to its most frequent label, which several clusters may share."""
    counts, labels, cluster_ids = contingency(y, clusters)
    majorities = [labels[label_index] for label_index in counts.argmax(axis=0)]
    return dict(zip(cluster_ids, majorities, strict=True))


def hungarian_labels(y: ArrayLike, clusters: ArrayLike) -> LabelMapping:
    """Map clusters to labels one to one, maximizing accuracy. Unmatched clusters map to None."""
    counts, labels, cluster_ids = contingency(y, clusters)
    mapping: LabelMapping = dict.fromkeys(cluster_ids)
    label_indices, cluster_indices = linear_sum_assignment(counts, maximize=True)
    for label_index, cluster_index in zip(label_indices, cluster_indices, strict=True):
        mapping[cluster_ids[cluster_index]] = labels[label_index]
    return mapping


def named(clusters: ArrayLike, names: LabelMapping) -> Array:
    """Return `names[cluster]` for each sample; None if its cluster is not a key of `names`."""
    cluster_ids, cluster_indices = _encode_labels(clusters, "clusters")
    labels = np.array([names.get(cluster) for cluster in cluster_ids], dtype=object)
    return labels[cluster_indices]


def clustering_accuracy(y: ArrayLike, clusters: ArrayLike) -> float:
    """Return the accuracy under the best one-to-one mapping of clusters to labels."""
    counts, _, _ = contingency(y, clusters)
    label_indices, cluster_indices = linear_sum_assignment(counts, maximize=True)
    return float(counts[label_indices, cluster_indices].sum() / counts.sum())


def nmi(y: ArrayLike, clusters: ArrayLike) -> float:
    """Return the mutual information divided by the geometric mean of the two entropies."""
    _, label_indices = _encode_labels(y, "y")
    _, cluster_indices = _encode_labels(clusters, "clusters", len(label_indices))
    score = normalized_mutual_info_score(label_indices, cluster_indices, average_method="geometric")
    return float(score)


def scores(y: ArrayLike, clusters: ArrayLike) -> dict[str, float]:
    """Return `clustering_accuracy` and `nmi` under the keys "accuracy" and "NMI"."""
    return {"accuracy": clustering_accuracy(y, clusters), "NMI": nmi(y, clusters)}


def contingency(y: ArrayLike, clusters: ArrayLike) -> tuple[Array, list, list]:
    """Return counts[label, cluster], the sorted labels and the sorted clusters."""
    labels, label_indices = _encode_labels(y, "y")
    cluster_ids, cluster_indices = _encode_labels(clusters, "clusters", len(label_indices))
    n_bytes = np.dtype(np.int64).itemsize * len(labels) * len(cluster_ids)
    check_memory(n_bytes, f"A table of {len(labels):,} labels by {len(cluster_ids):,} clusters")
    return contingency_matrix(label_indices, cluster_indices), labels, cluster_ids


def confusion(y: ArrayLike, predicted: ArrayLike, labels: ArrayLike) -> Array:
    """Return counts[true, predicted] over `labels`; other predictions add a last column."""
    label_list = validate_labels(labels, "labels").tolist()
    label_indices = {label: index for index, label in enumerate(label_list)}
    if len(label_indices) < len(label_list):
        raise ValueError(f"labels contains duplicates: {label_list}.")
    y_pred = np.ravel(predicted).tolist()
    y_true = validate_labels(y, length=len(y_pred)).tolist()
    unknown_labels = set(y_true) - label_indices.keys()
    if unknown_labels:
        raise ValueError(f"y contains {unknown_labels.pop()!r}, which is not in labels.")

    other_column = len(label_indices)
    rows = [label_indices[label] for label in y_true]
    columns = [label_indices.get(label, other_column) for label in y_pred]
    counts = np.zeros((len(label_indices), other_column + 1), int)
    np.add.at(counts, (rows, columns), 1)
    return counts if counts[:, other_column].any() else counts[:, :other_column]


def group_means(X: ArrayLike, groups: ArrayLike) -> Array:
    """Return the mean row of each group (g, d), in the groups' sorted order."""
    X = np.asarray(X)
    _, group_indices = _encode_labels(groups, "groups", len(X))
    return compute_group_means(X, group_indices)  # X[groups == g].mean(axis=0) for each g


def argsort_by_typicality(X: ArrayLike) -> Array:
    """Return the row indices of X (n, d), by increasing Euclidean distance from the mean row."""
    X = np.asarray(X)
    if len(X) == 0:
        return np.empty(0, int)
    distances = cdist(X, [X.mean(axis=0)]).ravel()
    return distances.argsort(kind="stable")


def _encode_labels(labels: ArrayLike, name: str, length: int | None = None) -> tuple[list, Array]:
    """Return the sorted distinct labels, and each sample's index into them."""
    distinct_labels, indices = np.unique(validate_labels(labels, name, length), return_inverse=True)
    return distinct_labels.tolist(), indices
