"""The two steps of Lloyd's algorithm, which reuse their work from the previous iteration."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from helpers._accelerated.distances import METRICS, compute_costs, normalize_rows
from helpers._accelerated.float32 import Float32Scaler
from helpers._accelerated.jit import compiled
from helpers._accelerated.kmeans_assignment import NearestCenterAssigner
from helpers._accelerated.kmeans_means import ClusterSums
from helpers._accelerated.kmeans_medians import MedianCursors, sort_columns
from helpers.validation import Array, check_choice, check_memory, validate_matrix

MIN_MEAN_NORM = 1e-12  # a shorter mean of unit vectors is rounding error, and has no direction
MIN_THREADED_SIZE = 3e4  # values; on less data, threads cost more than they save


class KMeansData:
    """X (n, d), preprocessed once for all starts. Under cosine, its rows have unit length."""

    def __init__(self, X: ArrayLike, metric: str) -> None:
        check_choice(metric, "metric", METRICS)
        X = validate_matrix(X)
        self.X = normalize_rows(X) if metric == "cosine" else X
        self.metric = metric
        self.scaler = Float32Scaler.fit(self.X)
        self.points = self.scaler.transform(self.X, metric == "manhattan")
        if metric == "manhattan":
            self.sorted_columns = sort_columns(X)

    def check_memory(self, k: int) -> None:
        """Raise MemoryError if the distance bounds for k clusters exceed the size limit."""
        n = len(self.X)
        check_memory(4 * n * k, f"K-means of {n:,} rows into {k:,} clusters")

    def needs_threads(self, k: int) -> bool:
        """Whether starts with k clusters are long enough to run in parallel."""
        return len(self.X) * k + self.X.size > MIN_THREADED_SIZE


class LabelHistory:
    """A list of label vectors (n,) that stores only the labels which changed."""

    def __init__(self, template: Array) -> None:
        self.last = np.zeros_like(template)
        self.changes: list[tuple[Array, Array]] = []  # row indices and their new labels

    def append(self, labels: Array) -> None:
        """`list.append(labels.copy())`."""
        indices = (labels != self.last).nonzero()[0]
        new_labels = labels[indices]
        self.last[indices] = new_labels
        self.changes.append((indices, new_labels))

    def __iter__(self) -> Iterator[Array]:
        labels = np.zeros_like(self.last)
        for indices, new_labels in self.changes:
            labels[indices] = new_labels
            yield labels.copy()

    def __getitem__(self, index: int) -> Array:
        index = range(len(self.changes))[index]
        if index == len(self.changes) - 1:
            return self.last.copy()
        return next(islice(self, index, None))


class KMeansSteps:
    """The steps of one start. `label_history` holds each result of `assign_labels`."""

    def __init__(self, data: KMeansData, centers: ArrayLike) -> None:
        n, d = data.X.shape
        centers = validate_matrix(centers, "centers")
        k = len(centers)
        if centers.shape[1] != d or k > n:
            raise ValueError(f"Cannot cluster X with shape {(n, d)} from centers {centers.shape}.")
        data.check_memory(k)
        self.data = data
        self.centers = self._convert_centers(centers)

        scaler, points = data.scaler, data.points
        if not scaler.can_transform(self.centers):
            scaler = Float32Scaler.fit(data.X, self.centers)
            points = scaler.transform(data.X, points.is_manhattan)
        self.assigner = NearestCenterAssigner(points, scaler, self.centers)
        labels = self.assigner.bounds.labels
        self.label_history = LabelHistory(labels)

        self.average_clusters: Callable[[Array, Array], Array]
        if data.metric == "manhattan":
            self.average_clusters = MedianCursors.create(
                labels, k, data.sorted_columns
            ).compute_medians
        else:
            self.average_clusters = ClusterSums.create(labels, k, scaler.origin).compute_means

    def assign_labels(self, centers: ArrayLike) -> Array:
        """`cdist(X, centers, metric).argmin(axis=1)`."""
        self.centers = self._convert_centers(centers)
        labels = self.assigner.assign_labels(self.centers)
        self.label_history.append(labels)
        return labels

    def compute_centers(self, labels: Array) -> Array:
        """`[X[labels == j].mean(axis=0) for j in range(k)]`, for clusters that are not empty.

        Under Manhattan it is the median. Under cosine it is the mean at unit length.
        """
        self.averaged_labels = labels
        centers = self.average_clusters(self.data.X, labels)
        if self.data.metric != "cosine":
            return centers
        norms = np.linalg.norm(centers, axis=1, keepdims=True)
        return np.divide(centers, norms, out=self.centers.copy(), where=norms > MIN_MEAN_NORM)

    def compute_inertia(self) -> float:
        """`compute_costs(X, centers, labels, metric).sum()`, for the last assignment."""
        X, labels = self.data.X, self.label_history.last
        if self.data.metric == "cosine":  # the rows and centers already have unit length
            return float(compute_costs(X, self.centers, labels, "euclidean").sum() / 2)
        return float(compute_costs(X, self.centers, labels, self.data.metric).sum())

    def has_converged(self) -> bool:
        """Whether the last assignment reproduced the labels that its centers were computed from."""
        return np.array_equal(self.label_history.last, self.averaged_labels)

    def _convert_centers(self, centers: ArrayLike) -> Array:
        if self.data.metric == "cosine":
            return normalize_rows(centers)
        return np.ascontiguousarray(centers, dtype=float)


def find_empty_clusters(labels: Array, k: int) -> Array:
    """`np.setdiff1d(range(k), labels)`."""
    is_empty = np.ones(k, bool)
    _clear_used_clusters(labels, is_empty)
    return is_empty.nonzero()[0]


@compiled
def _clear_used_clusters(labels: Array, is_empty: Array) -> None:
    empty_count = len(is_empty)
    for label in labels:
        if is_empty[label]:
            is_empty[label] = False
            empty_count -= 1
            if not empty_count:
                break
