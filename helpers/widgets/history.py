"""The iterations of k-means or EM, from a fitted model or from plain functions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.preprocessing import normalize

from helpers import GaussianMixture, KMeans, nearest_neighbors
from helpers.algorithms.kmeans_history import Step
from helpers.algorithms.kmeans_runs import normalize_history
from helpers.algorithms.mixture import Mixture, compute_min_variances, estimate_from_labels, run_em
from helpers.validation import Array

OBJECTIVE_NAMES = {
    "euclidean": "sum of squared distances",
    "manhattan": "sum of manhattan distances",
    "cosine": "sum of cosine distances",
}


@dataclass(frozen=True)
class PlaybackHistory:
    """The sequences have one entry an iteration."""

    centers: list[Array]
    objectives: list[float]
    objective_name: str
    compute_labels: Callable[[int], Array]  # of one iteration; storing all takes too much memory
    mixtures: Sequence[Mixture] | None  # None for plain k-means

    def __len__(self) -> int:
        return len(self.centers)


@dataclass(frozen=True)
class MethodFunctions:
    """The functions that compute a history: this package's, or a student's."""

    run_kmeans: Callable
    estimate_mixture: Callable
    compute_log_likelihood: Callable

    def compute_history(self, X: Array, start: Array, method: str, metric: str) -> PlaybackHistory:
        """The iterations of k-means from `start`, or of EM after it if `method` is "em"."""
        steps = self._compute_steps(X, start, metric)
        min_variances = compute_min_variances(X, steps[-1].labels)
        estimates = [
            estimate_from_labels(X, step.labels, len(start), min_variances, self.estimate_mixture)
            for step in steps
        ]
        if method == "kmeans":
            return _build_kmeans_history(steps, X, self._score_mixtures(X, estimates))
        iterates = run_em(X, estimates[-1], min_variances, estimate_mixture=self.estimate_mixture)
        em_estimates = [mixture.parameters for mixture in iterates]
        return _build_em_history(self._score_mixtures(X, em_estimates), X)

    def _compute_steps(self, X: Array, start: Array, metric: str) -> list[Step]:
        if metric == "euclidean":  # a student's function has no `metric`
            history = self.run_kmeans(X, start)
        else:
            rows = X[X.any(axis=1)] if metric == "cosine" else X  # a zero row has no direction
            history = self.run_kmeans(rows, start, metric=metric)
        steps = []
        for centers in normalize_history(history):
            _, indices = nearest_neighbors(centers, X, metric=metric)
            steps.append(Step(centers, indices[:, 0], metric))
        return steps

    def _score_mixtures(self, X: Array, estimates: list[tuple]) -> list[Mixture]:
        mixtures = []
        for weights, means, covariances in estimates:
            log_likelihood = self.compute_log_likelihood(X, weights, means, covariances)
            mixtures.append(Mixture(weights, means, covariances, log_likelihood))
        return mixtures


def build_history(model: KMeans | GaussianMixture, X: Array) -> PlaybackHistory:
    """The iterations of `model`, which was fitted on X."""
    if isinstance(model, KMeans):
        return _build_kmeans_history(model.history_, X, mixtures=None)
    if model.method == "kmeans":
        return _build_kmeans_history(model.kmeans_.history_, X, mixtures=model.history_)
    return _build_em_history(model.history_, X)


def _build_kmeans_history(
    steps: Any, X: Array, mixtures: Sequence[Mixture] | None
) -> PlaybackHistory:
    """`steps` is a sequence of `Step`s."""
    metric = steps[-1].metric
    centers = [step.centers for step in steps]
    if metric == "cosine":  # only the directions matter; draw them at the data's scale
        mean_norm = np.linalg.norm(X, axis=1).mean()
        centers = [mean_norm * normalize(directions) for directions in centers]

    def compute_labels(iteration: int) -> Array:
        return steps[iteration].labels

    objectives = [step.inertia(X) for step in steps]
    return PlaybackHistory(centers, objectives, OBJECTIVE_NAMES[metric], compute_labels, mixtures)


def _build_em_history(mixtures: Sequence[Mixture], X: Array) -> PlaybackHistory:
    def compute_labels(iteration: int) -> Array:
        _, responsibilities = mixtures[iteration].compute_posterior(X)
        return responsibilities.argmax(axis=1)

    centers = [mixture.means for mixture in mixtures]
    objectives = [mixture.log_likelihood for mixture in mixtures]
    return PlaybackHistory(centers, objectives, "log-likelihood", compute_labels, mixtures)
