"""K-means: assign each point to its nearest center, move each center to its points, and repeat.

| metric    | cost of a point  | center that minimizes a cluster's cost |
| euclidean | squared distance | mean                                   |
| manhattan | distance         | median of each feature                 |
| cosine    | 1 - cosine       | mean of the unit rows, at unit length  |
"""

import warnings
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from helpers._accelerated.distances import compute_costs, normalize_rows
from helpers._accelerated.distinct import count_distinct_rows
from helpers._accelerated.kmeans import KMeansData, KMeansSteps, LabelHistory, find_empty_clusters
from helpers._accelerated.parallel import map_parallel, single_threaded_blas
from helpers.algorithms.kmeans_history import History, Step
from helpers.algorithms.kmeans_seeding import SEEDINGS
from helpers.algorithms.neighbors import nearest_neighbors
from helpers.validation import (
    Array,
    Seed,
    check_choice,
    check_integer,
    validate_matrix,
    validate_samples,
)

TIE_TOLERANCE = 1e-11  # objectives within this relative difference tie, and the first is kept


def run_kmeans(
    X: Array,
    centers: Array,
    metric: str = "euclidean",
    max_iter: int = 300,
    steps: KMeansSteps | None = None,
) -> list[Array]:
    """Run Lloyd's algorithm on X (n, d) from centers (k, d); return each iteration's centers.

    `steps` computes the two steps quickly; the comments give their Euclidean meaning. A caller
    may pass its own, to share the preprocessing of X among starts or to read the labels afterward.
    """
    steps = steps or KMeansSteps(KMeansData(X, metric), centers)
    history = [centers]
    labels = steps.assign_labels(centers)  # cdist(X, centers).argmin(axis=1)
    for _ in range(max_iter):
        labels = fill_empty_clusters(X, centers, labels, metric)
        centers = steps.compute_centers(labels)  # X[labels == j].mean(axis=0) for each j
        history.append(centers)
        previous_labels = labels
        labels = steps.assign_labels(centers)
        if np.array_equal(labels, previous_labels):
            break
    return history


def fill_empty_clusters(X: Array, centers: Array, labels: Array, metric: str) -> Array:
    """Give each empty cluster the point that is farthest from its center; return the labels."""
    for cluster in find_empty_clusters(labels, len(centers)):  # np.setdiff1d(range(k), labels)
        costs = compute_costs(X, centers, labels, metric)  # ((X - centers[labels]) ** 2).sum(1)
        is_only_member = np.bincount(labels)[labels] == 1
        costs[is_only_member] = -np.inf
        labels = labels.copy()
        labels[costs.argmax()] = cluster
    return labels


class Run(NamedTuple):
    """The result of one start."""

    inertia: float
    centers: list[Array]
    labels: LabelHistory  # like a list: the labels of each iteration
    converged: bool


class KMeans(ClusterMixin, BaseEstimator):
    """K-means on X (n, d): the run with the lowest total cost (inertia) among `n_init` starts.

    `metric` is "euclidean", "manhattan" or "cosine". `init` is "k-means++", "random" (rows),
    "uniform" (positions in the bounding box), one start (k, d) or several (starts, k, d).

    Ties go to the lowest index. An empty cluster takes the point farthest from its center. Under
    cosine, a zero row is at distance 1 from every center, moves none, and joins cluster 0.
    """

    def __init__(
        self,
        n_clusters: int,
        metric: str = "euclidean",
        init: str | ArrayLike = "k-means++",
        n_init: int = 10,
        max_iter: int = 300,
        random_state: Seed = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.random_state = random_state

    @single_threaded_blas
    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Cluster the rows of X; y is ignored."""
        X = validate_samples(self, X, reset=True)
        check_integer(self.n_clusters, "n_clusters")
        check_integer(self.max_iter, "max_iter")
        is_clustered: Any = np.ones(len(X), bool)
        if self.metric == "cosine":  # a zero row has no direction
            is_clustered = X.any(axis=1)
            X = X[is_clustered]
        self._check_distinct_rows(X)
        data = KMeansData(X, self.metric)  # X, preprocessed once for all starts
        data.check_memory(self.n_clusters)

        best_run, inertias = self._run_starts(data)
        if not best_run.converged:
            message = f"K-means did not converge in max_iter={self.max_iter} iterations."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)

        zero_row_cost = len(is_clustered) - len(X)  # under cosine, each zero row costs 1
        self.history_ = History(self.metric, best_run.centers, best_run.labels, is_clustered)
        self.cluster_centers_ = best_run.centers[-1].copy()
        self.labels_ = np.zeros(len(is_clustered), np.int32)
        self.labels_[is_clustered] = best_run.labels[-1]
        self.inertia_ = best_run.inertia + zero_row_cost
        self.start_inertias_ = np.array(inertias) + zero_row_cost
        self.n_iter_ = len(best_run.centers) - 1
        self.converged_ = best_run.converged
        return self

    def predict(self, X: ArrayLike) -> Array:
        """The index of each row's nearest center."""
        X = validate_samples(self, X, reset=False)
        _, indices = nearest_neighbors(self.cluster_centers_, X, metric=self.metric)
        labels = indices[:, 0].astype(np.int32)
        if self.metric == "cosine":
            labels[~X.any(axis=1)] = 0
        return labels

    def score(self, X: ArrayLike, y: object = None) -> float:
        """The negative inertia on X, so that higher is better."""
        return -Step(self.cluster_centers_, self.predict(X), self.metric).inertia(X)

    def _run_starts(self, data: KMeansData) -> tuple[Run, list[float]]:
        """The best run, and the inertia of every run."""
        starts = self._draw_seeds() if isinstance(self.init, str) else self._validate_init()
        threaded = len(starts) > 1 and data.needs_threads(self.n_clusters)
        runs = map_parallel(lambda start: self._run_start(data, start), starts, threaded=threaded)
        best_run = next(runs)
        inertias = [best_run.inertia]
        for run in runs:
            inertias.append(run.inertia)
            if run.inertia < best_run.inertia * (1 - TIE_TOLERANCE):
                best_run = run
        return best_run, inertias

    def _run_start(self, data: KMeansData, start: Array | int) -> Run:
        """Run k-means from `start`: the initial centers, or the seed that chooses them."""
        if isinstance(start, int):
            choose_centers = SEEDINGS[str(self.init)]
            start = choose_centers(data, self.n_clusters, np.random.default_rng(start))
        if self.metric == "cosine":
            start = normalize_rows(start)
        steps = KMeansSteps(data, start)
        centers = run_kmeans(data.X, start, self.metric, self.max_iter, steps)
        labels = steps.label_history  # each result of steps.assign_labels
        inertia = steps.compute_inertia()  # the total cost at the last centers
        converged = steps.has_converged()  # whether the last iteration changed no label
        return Run(inertia, centers, labels, converged)

    def _draw_seeds(self) -> list:
        check_choice(self.init, "init", SEEDINGS)
        n_init = check_integer(self.n_init, "n_init")
        rng = check_random_state(self.random_state)
        return rng.randint(np.iinfo(np.int32).max, size=n_init).tolist()

    def _validate_init(self) -> list:
        """The array `init` as a list of starts (k, d)."""
        starts = np.array(self.init, dtype=float, ndmin=3)
        expected_shape = (self.n_clusters, self.n_features_in_)
        if starts.shape[1:] != expected_shape or not len(starts):
            raise ValueError(f"init has shape {np.shape(self.init)}; expected {expected_shape}.")
        if self.metric == "cosine" and not starts.any(axis=2).all():
            raise ValueError('init contains a zero center, which metric="cosine" cannot use.')
        return [validate_matrix(start, "init") for start in starts]

    def _check_distinct_rows(self, X: Array) -> None:
        is_cosine = self.metric == "cosine"
        count = count_distinct_rows(X, limit=self.n_clusters, normalize=is_cosine)
        if count < self.n_clusters:
            raise ValueError(
                f"Cannot make {self.n_clusters} clusters from {count} distinct "
                f"{'directions' if is_cosine else 'points'} (n_samples={len(X)})."
            )
