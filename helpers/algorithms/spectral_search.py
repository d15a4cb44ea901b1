"""Model selection for spectral clustering, without labels: try each setting, keep the best.

A good partition gives a random walk on the neighbor graph a short description (the map equation),
and cuts little edge weight. The score adds the two: bits + ln(weighted cut) / 3.
"""

from collections.abc import Sequence
from functools import partial
from itertools import product
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_random_state

from helpers._accelerated.parallel import map_parallel, single_threaded_blas
from helpers.algorithms.kmeans import KMeans
from helpers.algorithms.neighborhoods import RANK_NEIGHBORS, Neighborhoods, find_neighborhoods
from helpers.algorithms.partition_scores import CUT_NEIGHBORS, PartitionScorer, has_outlier_cluster
from helpers.algorithms.spectral import run_spectral_clustering
from helpers.progress import progress
from helpers.validation import Array, Seed, check_integer, check_positive, validate_samples

SCORE_DECIMALS = 9  # scores that differ only by rounding tie, and the first is selected
MIN_EXTRA_VECTORS = 2
CLUSTERS_PER_EXTRA_VECTOR = 4

Setting = tuple[int, Any]  # an entry of `neighbors` and an entry of `bandwidths`


class Candidate(NamedTuple):
    """The result of one setting."""

    params: dict[str, Any]  # for `SpectralClustering`, with the bandwidth in X's units
    width: float | str  # the entry of `bandwidths`
    labels: Array
    eigenvalues: Array
    bits: float  # the map equation: the description length of a random walk, per step
    cut: float  # the fraction of the walk's steps that leave their cluster
    score: float  # `bits` plus the term for the cut weight; lower is better


def select_candidate(candidates: Sequence[Candidate]) -> int:
    """The index of the lowest score. Cutting edges to separate a few outliers ranks last."""
    sort_keys = []
    for candidate in candidates:
        separates_outliers = candidate.cut > 0 and has_outlier_cluster(candidate.labels)
        sort_keys.append((separates_outliers, round(candidate.score, SCORE_DECIMALS)))
    return sort_keys.index(min(sort_keys))


class SpectralSearch(ClusterMixin, BaseEstimator):
    """Spectral clustering of X (n, d) with the setting whose partition has the lowest score.

    It tries each of `neighbors` with each of `bandwidths`: "local", or a multiple of the median
    distance to the last neighbor. With `extra_steps`, it also tries a few more eigenvectors than
    clusters, and refines each partition by a weighted vote among neighbors.
    """

    def __init__(
        self,
        n_clusters: int,
        random_state: Seed = None,
        *,
        neighbors: Sequence[int] = (3, 5, 10, 20),
        bandwidths: Sequence[float | str] = ("local", 0.5, 1.0),
        extra_steps: bool = True,
        n_init: int = 10,
    ) -> None:
        self.n_clusters = n_clusters
        self.random_state = random_state
        self.neighbors = neighbors
        self.bandwidths = bandwidths
        self.extra_steps = extra_steps
        self.n_init = n_init

    @single_threaded_blas
    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Try every setting, with one neighbor search for all of them; y is ignored."""
        X = validate_samples(self, X, reset=True)
        k = check_integer(self.n_clusters, "n_clusters")
        settings = self._list_settings()
        seed: Any = self.random_state
        if not isinstance(seed, Integral):  # one seed for all settings, in any order of threads
            seed = check_random_state(seed).randint(np.iinfo(np.int32).max)

        all_candidates = []
        with progress(None, "Graphs", total=len(settings)) as progress_bar:
            nodes = find_neighborhoods(X, max(RANK_NEIGHBORS, CUT_NEIGHBORS, *self.neighbors), k)
            scorer = PartitionScorer(nodes)
            try_setting = partial(self._try_setting, nodes=nodes, scorer=scorer, seed=seed)
            for candidates in map_parallel(try_setting, settings):  # map(try_setting, settings)
                all_candidates += candidates
                progress_bar.update()
        self.candidates_ = all_candidates
        self.best_index_ = select_candidate(self.candidates_)
        self.best_params_ = self.candidates_[self.best_index_].params
        self.labels_ = self.candidates_[self.best_index_].labels
        return self

    def _try_setting(
        self, setting: Setting, nodes: Neighborhoods, scorer: PartitionScorer, seed: Seed
    ) -> list[Candidate]:
        """One graph's candidates: one for each number of eigenvectors."""
        k = self.n_clusters
        n_neighbors, relative_bandwidth = setting
        bandwidth = relative_bandwidth
        if bandwidth != "local":
            bandwidth *= nodes.compute_median_distance(n_neighbors)
        vector_counts = [k]
        if self.extra_steps:
            max_extra_vectors = max(MIN_EXTRA_VECTORS, k // CLUSTERS_PER_EXTRA_VECTOR)
            vector_counts += [k + max_extra_vectors // 2, k + max_extra_vectors]
        kmeans = KMeans(k, n_init=self.n_init, random_state=seed)
        partitions = run_spectral_clustering(
            nodes, n_neighbors, bandwidth, kmeans, vector_counts, refine=self.extra_steps
        )

        candidates = []
        for vector_count, partition in zip(vector_counts, partitions, strict=True):
            params = {"n_neighbors": n_neighbors, "bandwidth": bandwidth}
            if self.extra_steps:
                params |= {"extra_vectors": int(vector_count - k), "refine": True}
            labels = partition.labels[nodes.node_of_row]
            scores = scorer.compute_scores(partition.labels)
            eigenvalues = partition.eigenvalues
            candidates.append(Candidate(params, relative_bandwidth, labels, eigenvalues, *scores))
        return candidates

    def _list_settings(self) -> list[Setting]:
        for name, values in ("neighbors", self.neighbors), ("bandwidths", self.bandwidths):
            if np.ndim(values) != 1 or not len(values):
                raise ValueError(f"{name} must be a list of values to try; got {values!r}.")
        neighbor_counts = [check_integer(count, "Each of neighbors") for count in self.neighbors]
        relative_bandwidths = [
            value if value == "local" else check_positive(value, "Each number in bandwidths")
            for value in self.bandwidths
        ]
        return list(product(neighbor_counts, relative_bandwidths))
