"""`KMeans.history_`: the centers and labels of every iteration."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from helpers._accelerated.distances import compute_costs
from helpers._accelerated.kmeans import LabelHistory
from helpers.validation import Array, validate_matrix


@dataclass(frozen=True)
class Step:
    """One iteration: the centers (k, d), and the labels (n,) that they give."""

    centers: Array
    labels: Array
    metric: str

    def distances(self, X: ArrayLike) -> Array:
        """Each training row's distance to its center."""
        costs = self._compute_costs(X)
        return np.sqrt(costs) if self.metric == "euclidean" else costs

    def inertia(self, X: ArrayLike) -> float:
        """The objective: the sum of the distances, squared if they are Euclidean."""
        return float(self._compute_costs(X).sum())

    def _compute_costs(self, X: ArrayLike) -> Array:
        X = validate_matrix(X)
        expected_shape = (len(self.labels), self.centers.shape[1])
        if X.shape != expected_shape:
            raise ValueError(f"X has shape {X.shape}, but the training data had {expected_shape}.")
        return compute_costs(X, self.centers, self.labels, self.metric)


@dataclass
class History:
    """A sequence of `Step`s, from the initial centers to the final ones."""

    metric: str
    centers: list[Array] = field(repr=False)
    labels: LabelHistory = field(repr=False)  # like a list: the clustered rows' labels per step
    is_clustered: Array = field(repr=False)  # (n,) False for a zero row under cosine

    def __len__(self) -> int:
        return len(self.centers)

    def __iter__(self) -> Iterator[Step]:
        return map(self._make_step, self.centers, self.labels)

    def __getitem__(self, index: int | slice) -> "Step | list[Step]":
        if isinstance(index, slice):
            return list(self)[index]
        return self._make_step(self.centers[index], self.labels[index])

    def _make_step(self, centers: Array, clustered_labels: Array) -> Step:
        labels = np.zeros(len(self.is_clustered), np.int32)
        labels[self.is_clustered] = clustered_labels
        return Step(centers, labels, self.metric)
