"""The search for EM's best local optimum: several starts, then split-and-merge moves.

The moves follow Ueda, Nakano, Ghahramani and Hinton (2000): merge two components that overlap,
split one cluster, and keep the result if EM then reaches a higher likelihood.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from helpers._accelerated.distances import normalize_rows
from helpers.algorithms.kmeans import KMeans
from helpers.algorithms.mixture import Mixture, estimate_from_labels, has_converged, run_em
from helpers.validation import Array

SCREENING_TOL = 1e-3  # per sample: runs are compared at this tolerance before one is completed
MAX_MOVES = 20  # accepted in a row
MAX_MERGES = 3  # tried from one mixture
MAX_SPLITS = 3  # tried with each merge
TAIL_FRACTION = 0.1  # of a cluster's rows
MIN_GAIN = 0.5  # in total log-likelihood, for a move to be accepted
MIN_ROWS_PER_DIMENSION = 3  # a component with fewer is degenerate
DEGENERATE_VARIANCE = 1.01  # times the variance floor; a component with less is degenerate


Run = list[Mixture]  # each EM iteration's weights, means, covariances and log_likelihood


class MixtureSearch:
    """Compares EM runs on X (n, d). No variance falls below the floor `min_variances` (d,)."""

    def __init__(
        self, X: Array, n_components: int, min_variances: Array, tol: float, max_iter: int
    ) -> None:
        self.X = X
        self.n_components = n_components
        self.min_variances = min_variances
        self.min_deviations = np.sqrt(min_variances)
        self.tol = tol
        self.max_iter = max_iter

    def screen_labels(self, labels: Array) -> Run:
        """Run EM from the clusters in `labels` (n,), until the loose `SCREENING_TOL`."""
        start = estimate_from_labels(self.X, labels, self.n_components, self.min_variances)
        tol = max(self.tol, SCREENING_TOL)
        return run_em(self.X, start, self.min_variances, tol, self.max_iter)

    def complete_run(self, run: Run) -> Run:
        """Continue EM until `tol`, up to `max_iter` iterations in total."""
        if has_converged(run, self.tol * len(self.X)):
            return run
        *previous, last = run
        start = (last.weights, last.means, last.covariances)
        remaining_iterations = self.max_iter - len(previous)
        return previous + run_em(self.X, start, self.min_variances, self.tol, remaining_iterations)

    def find_best_run(self, starts: list[KMeans], try_moves: bool) -> tuple[KMeans, Run]:
        """Return the best of the fitted k-means `starts`, and its EM run.

        A run is completed if it has the lowest k-means objective so far, since its small clusters
        are then real. Any other run must have the highest likelihood after screening, and no more
        degeneracy. No step depends on a later start, so more starts never lower the result.
        """
        best_start = starts[0]
        best_run = None
        best_screening_score = -np.inf
        inertias: list[float] = []
        for start in starts:
            if start.inertia_ in inertias:  # the same partition again
                continue
            inertias.append(start.inertia_)

            run = self.screen_labels(start.labels_)
            screening_score = run[-1].log_likelihood
            if best_run is not None and start.inertia_ > min(inertias):
                is_less_likely = screening_score <= best_screening_score
                if is_less_likely or self.is_more_degenerate(run, best_run):
                    continue
            best_screening_score = max(best_screening_score, screening_score)

            run = self.complete_run(run)
            if best_run is None or compute_gain(run, best_run) > self.tol * len(self.X):
                best_start = start
                best_run = self.apply_moves(run) if try_moves else run
        assert best_run is not None
        return best_start, best_run

    def apply_moves(self, run: Run) -> Run:
        """Apply split-and-merge moves until none raises the likelihood."""
        for _ in range(MAX_MOVES):
            better_run = self.find_better_run(run)
            if better_run is None:
                break
            run = better_run
        return run

    def find_better_run(self, run: Run) -> Run | None:
        """Return the completed run of the first move that improves on `run`, if there is one."""
        _, responsibilities = run[-1].compute_posterior(self.X)
        for labels in propose_moves(self.X / self.min_deviations, responsibilities):
            candidate = self.screen_labels(labels)
            if compute_gain(candidate, run) < MIN_GAIN or self.is_more_degenerate(candidate, run):
                continue
            candidate = self.complete_run(candidate)
            if not self.is_more_degenerate(candidate, run):
                return candidate
        return None

    def is_more_degenerate(self, run: Run, baseline: Run) -> bool:
        """Return whether `run` has more of either kind of degeneracy than `baseline`.

        The likelihood is unbounded as a component collapses, so such a gain is spurious.
        """
        return bool(np.any(self.count_degeneracies(run) > self.count_degeneracies(baseline)))

    def count_degeneracies(self, run: Run) -> Array:
        """Return the number of variances at the floor, and of components with too few rows."""
        n_samples, n_features = self.X.shape
        floor = np.outer(self.min_deviations, self.min_deviations)
        variances = np.linalg.eigvalsh(run[-1].covariances / floor)
        is_floored = variances < DEGENERATE_VARIANCE
        is_small = run[-1].weights * n_samples < MIN_ROWS_PER_DIMENSION * (n_features + 1)
        return np.array([is_floored.sum(), is_small.sum()])


def compute_gain(run: Run, baseline: Run) -> float:
    """Return the log-likelihood of `run` minus that of `baseline`."""
    return run[-1].log_likelihood - baseline[-1].log_likelihood


def propose_moves(X: Array, responsibilities: Array) -> Iterator[Array]:
    """Yield labels with two clusters merged and one split, the most promising first.

    Here and below, X (n, d) is in units in which the variance floor is 1.
    """
    labels = responsibilities.argmax(axis=1)
    for kept_label, freed_label in rank_merges(responsibilities)[:MAX_MERGES]:
        merged_labels = np.where(labels == freed_label, kept_label, labels)
        for split_indices in rank_splits(X, merged_labels)[:MAX_SPLITS]:
            new_labels = merged_labels.copy()
            new_labels[split_indices] = freed_label
            yield new_labels


def rank_merges(responsibilities: Array) -> list[tuple[int, int]]:
    """Return the pairs of components, by decreasing cosine of their responsibilities."""
    directions = normalize_rows(responsibilities.T)  # a row per component, at unit length
    cosines = directions @ directions.T
    pairs = combinations(range(len(cosines)), 2)
    return sorted(pairs, key=lambda pair: cosines[pair], reverse=True)


def rank_splits(X: Array, labels: Array) -> list[Array]:
    """Return the row indices that each proposed split separates, by decreasing gain per sample."""
    splits = []
    for label in np.unique(labels):
        indices = np.flatnonzero(labels == label)
        cluster = X[indices]
        for mask in propose_splits(cluster):
            if min(mask.sum(), (~mask).sum()) <= X.shape[1]:  # too few rows for a covariance
                continue
            split_cost = compute_cost(cluster[mask]) + compute_cost(cluster[~mask])
            gain = (compute_cost(cluster) - split_cost) / len(cluster)
            splits.append((gain, indices[mask]))
    splits.sort(key=lambda split: split[0], reverse=True)
    return [split_indices for _, split_indices in splits]


def propose_splits(cluster: Array) -> tuple[Array, Array]:
    """Return two row masks: a half along the longest axis, and the tail on the skewed side."""
    variances, axes = decompose_covariance(cluster)
    whitened = (cluster - cluster.mean(axis=0)) @ axes / np.sqrt(variances)
    squared_norms = (whitened**2).sum(axis=1)
    skew_direction = whitened.T @ squared_norms  # Σᵢ |zᵢ|² zᵢ points toward the longer tail
    # The skew orients the longest axis, whose sign is arbitrary.
    is_in_half = whitened[:, -1] * np.sign(skew_direction[-1]) > 0
    skew_scores = whitened @ skew_direction
    is_in_tail = skew_scores > np.quantile(skew_scores, 1 - TAIL_FRACTION)
    return is_in_half, is_in_tail


def compute_cost(cluster: Array) -> float:
    """Return minus the log-likelihood of a cluster as one component, up to a constant per row."""
    variances, _ = decompose_covariance(cluster)
    log_determinant = np.log(variances).sum()
    log_weight = np.log(len(cluster))  # the weight is proportional to the size
    return len(cluster) * (log_determinant / 2 - log_weight)


def decompose_covariance(cluster: Array) -> tuple[Array, Array]:
    """Return a cluster's principal variances, increasing and floored, and its axes in columns."""
    centered = cluster - cluster.mean(axis=0)
    variances, axes = np.linalg.eigh(centered.T @ centered / len(cluster))
    return np.maximum(variances, 1), axes
