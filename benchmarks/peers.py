"""For each method, a function that builds its benchmark against the peer libraries on any data."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from sklearn import cluster, decomposition, discriminant_analysis, mixture, neighbors
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

import helpers
from benchmarks.runner import Benchmark
from helpers.metrics import nmi

Array = NDArray[Any]
Split = tuple[Array, Array, Array]  # X_train, y_train, X_test

PEER_JOBS = 2  # n_jobs of the peers that take it
KMEANS_STARTS = 10
KMEANS_MAX_ITER = 2000  # high enough that every start converges
ARPACK_MAX_ROWS = 20_000  # it factorizes the Laplacian, which takes many minutes on more

# The tolerances within which results agree.
SAME_STARTS_INERTIA_TOLERANCE = 1e-3  # relative
FULL_FIT_INERTIA_TOLERANCE = 0.005  # relative
DISTANCE_TOLERANCE = 1e-6
ACCURACY_TOLERANCE = 0.011
MAX_UNCONVERGED_FRACTION = 0.02  # of the SVM settings, which SVMSearch scores as NaN
NMI_TOLERANCE = 0.005
VARIANCE_TOLERANCE = 1e-4  # relative to the largest value
MIN_EQUAL_PREDICTION_FRACTION = 0.99

KMEANS_ESTIMATORS = {
    "lloyd": partial(cluster.KMeans, algorithm="lloyd"),
    "elkan": partial(cluster.KMeans, algorithm="elkan"),
}
with suppress(ImportError):  # scikit-learn-intelex is built for x86 only
    from sklearnex.cluster import KMeans as IntelKMeans

    KMEANS_ESTIMATORS["intelex"] = IntelKMeans

C_VALUES = [0.1, 1, 10, 100, 1000]
SVM_GRIDS = {
    "linear": {"C": C_VALUES},
    "poly": {"C": C_VALUES, "gamma": [1], "degree": [2, 3, 4], "coef0": [0, 1]},
    "rbf": {"C": C_VALUES, "gamma": [0.25, 0.5, 1, 2, 4, 8]},
}


def compare_kmeans_from_starts(
    name: str,
    X: Array,
    k: int,
    *,
    min_speedup: float,
    metric: str = "euclidean",
    start_count: int = KMEANS_STARTS,
) -> Benchmark:
    """k-means from the same random initial centers, each run until no label changes."""
    rng = np.random.default_rng(0)
    starts = np.array([X[rng.choice(len(X), k, replace=False)] for _ in range(start_count)])
    make_model = partial(helpers.KMeans, k, metric, max_iter=KMEANS_MAX_ITER)
    # faiss takes a fixed number of iterations, so it is given the number that each start needs.
    iteration_counts = [make_model(init=centers).fit(X).n_iter_ + 1 for centers in starts]
    is_cosine = metric == "cosine"
    X_float32 = convert_for_faiss(X, metric)

    def run_eigenlab() -> float:
        return make_model(init=starts).fit(X).inertia_

    def run_estimator(estimator_class: Any) -> float:
        make_peer = partial(estimator_class, k, n_init=1, tol=0, max_iter=KMEANS_MAX_ITER)
        return min(make_peer(init=centers).fit(X).inertia_ for centers in starts)

    def run_faiss() -> float:
        inertias = []
        for centers, iteration_count in zip(starts, iteration_counts, strict=True):
            model = make_faiss_kmeans(X, k, niter=iteration_count, spherical=is_cosine)
            model.train(X_float32, init_centroids=centers.astype(np.float32))
            # The spherical objective is the sum of the cosine similarities.
            inertias.append(len(X) - model.obj[-1] if is_cosine else model.obj[-1])
        return min(inertias)

    def run_scipy() -> float:
        return min(run_scipy_kmedians(X, centers) for centers in starts)

    if metric == "manhattan":
        peers = {"SciPy": run_scipy}
    elif is_cosine:
        peers = {"faiss": run_faiss}
    else:
        peers = bind_kmeans_estimators(run_estimator) | {"faiss": run_faiss}
    results_agree = partial(np.isclose, rtol=SAME_STARTS_INERTIA_TOLERANCE)
    return Benchmark(name, min_speedup, run_eigenlab, peers, results_agree)


def compare_kmeans_fit(
    name: str, X: Array, k: int, *, min_speedup: float, unranked_peers: tuple[str, ...] = ()
) -> Benchmark:
    """k-means with k-means++ starts. The peers keep their default `tol`, and may stop early."""
    options = {"n_init": KMEANS_STARTS, "random_state": 0}
    iteration_count = helpers.KMeans(k, **options).fit(X).n_iter_ + 1
    X_float32 = convert_for_faiss(X)

    def run_estimator(estimator_class: Any) -> float:
        return estimator_class(k, **options).fit(X).inertia_

    def run_faiss() -> float:
        init_method = faiss.ClusteringInitMethod_KMEANS_PLUS_PLUS
        model = make_faiss_kmeans(
            X, k, niter=iteration_count, nredo=KMEANS_STARTS, init_method=init_method
        )
        model.train(X_float32)
        squared_distances, _ = model.index.search(X_float32, 1)
        return squared_distances.sum(dtype=float)

    def results_agree(inertia: float, peer_inertia: float) -> bool:
        return inertia <= (1 + FULL_FIT_INERTIA_TOLERANCE) * peer_inertia

    run_eigenlab = partial(run_estimator, helpers.KMeans)
    peers = bind_kmeans_estimators(run_estimator) | {"faiss": run_faiss}
    return Benchmark(name, min_speedup, run_eigenlab, peers, results_agree, unranked_peers)


def bind_kmeans_estimators(run_estimator: Callable[[Any], float]) -> dict[str, Callable]:
    """Return `run_estimator` bound to each peer that has scikit-learn's `KMeans` interface."""
    return {name: partial(run_estimator, peer) for name, peer in KMEANS_ESTIMATORS.items()}


def convert_for_faiss(X: Array, metric: str = "euclidean") -> Array:
    """Return X in float32; for the cosine metric, with rows of unit length."""
    if metric == "cosine":
        X = normalize(X)
    return X.astype(np.float32)


def make_faiss_kmeans(X: Array, k: int, **options: Any) -> faiss.Kmeans:
    """Return an untrained faiss k-means that uses all of X instead of a subsample."""
    return faiss.Kmeans(
        X.shape[1], k, min_points_per_centroid=1, max_points_per_centroid=len(X), **options
    )


def run_scipy_kmedians(X: Array, centers: Array) -> float:
    """Run k-means with the Manhattan metric until no label changes; return the inertia."""
    previous_labels = None
    while True:
        distances = cdist(X, centers, "cityblock")
        labels = distances.argmin(axis=1)
        if np.array_equal(labels, previous_labels):
            return distances.min(axis=1).sum()
        centers = np.array([np.median(X[labels == j], axis=0) for j in range(len(centers))])
        previous_labels = labels


def compare_neighbors(
    name: str, X: Array, queries: Array, k: int, *, min_speedup: float, metric: str = "euclidean"
) -> Benchmark:
    """Exact k nearest neighbors. faiss is exact only to float32, so it is not ranked."""
    peer_model = neighbors.NearestNeighbors(n_neighbors=k, metric=metric, n_jobs=PEER_JOBS)

    def run_eigenlab() -> Array:
        distances, _ = helpers.nearest_neighbors(X, queries, k, metric)
        return distances

    def run_sklearn() -> Array:
        distances, _ = peer_model.fit(X).kneighbors(queries)
        return distances

    def run_faiss() -> None:
        faiss_metric = faiss.METRIC_L1 if metric == "manhattan" else faiss.METRIC_L2
        faiss.knn(convert_for_faiss(queries, metric), convert_for_faiss(X, metric), k, faiss_metric)

    peers = {"scikit-learn": run_sklearn, "faiss": run_faiss}
    results_agree = partial(np.allclose, atol=DISTANCE_TOLERANCE)
    return Benchmark(name, min_speedup, run_eigenlab, peers, results_agree, ("faiss",))


def compare_svm_search(name: str, splits: list[Split], *, min_speedup: float) -> Benchmark:
    """The grid search, refit and prediction, with each kernel on each split."""

    def run_searches(make_search: Callable[[str, dict], Any]) -> Array:
        accuracies = []
        for X_train, y_train, X_test in splits:
            for kernel, grid in SVM_GRIDS.items():
                search = make_search(kernel, grid).fit(X_train, y_train)
                search.predict(X_test)
                accuracies.append(search.cv_results_["mean_test_score"])
        return np.concatenate(accuracies)

    def make_sklearn_search(kernel: str, grid: dict) -> GridSearchCV:
        return GridSearchCV(SVC(kernel=kernel), grid, n_jobs=PEER_JOBS)

    def results_agree(accuracies: Array, peer_accuracies: Array) -> bool:
        if np.isnan(accuracies).mean() >= MAX_UNCONVERGED_FRACTION:
            return False
        return np.nanmax(np.abs(accuracies - peer_accuracies)) <= ACCURACY_TOLERANCE

    run_eigenlab = partial(run_searches, helpers.SVMSearch)
    peers = {"GridSearchCV": partial(run_searches, make_sklearn_search)}
    return Benchmark(name, min_speedup, run_eigenlab, peers, results_agree)


def compare_spectral(name: str, X: Array, y: Array, *, min_speedup: float) -> Benchmark:
    """Spectral clustering with one setting, and a cluster for each class of y."""
    k = len(np.unique(y))

    def results_agree(labels: Array, peer_labels: Array) -> bool:
        return nmi(y, labels) >= nmi(y, peer_labels) - NMI_TOLERANCE

    run_eigenlab = partial(helpers.SpectralClustering(k, random_state=0).fit_predict, X)
    return Benchmark(name, min_speedup, run_eigenlab, make_spectral_peers(X, k), results_agree)


def make_spectral_peers(X: Array, k: int) -> dict[str, Callable[[], Array]]:
    """Return scikit-learn's spectral clustering of the 10-NN graph, with each eigensolver."""

    def run_sklearn(solver: str) -> Array:
        model = cluster.SpectralClustering(
            k, affinity="nearest_neighbors", eigen_solver=solver, n_jobs=PEER_JOBS, random_state=0
        )
        return model.fit_predict(X)

    solvers = ["lobpcg", "amg"]
    if len(X) <= ARPACK_MAX_ROWS:
        solvers.append("arpack")
    return {solver: partial(run_sklearn, solver) for solver in solvers}


def compare_em(name: str, X: Array, k: int, *, min_speedup: float, max_iter: int = 20) -> Benchmark:
    """`max_iter` EM iterations from one mixture. Only eigenlab's time includes estimating it."""
    centers = helpers.KMeans(k, n_init=1, random_state=0).fit(X).cluster_centers_
    model = helpers.GaussianMixture(k, init=centers, max_iter=max_iter, tol=0)
    initial_mixture = model.fit(X).history_[0]
    peer_model = mixture.GaussianMixture(
        k,
        tol=0,
        reg_covar=0,
        max_iter=max_iter,
        init_params="random_from_data",  # the cheapest; the three arrays below override it
        weights_init=initial_mixture.weights,
        means_init=initial_mixture.means,
        precisions_init=np.linalg.inv(initial_mixture.covariances),
    )

    def fit_covariances(estimator: Any) -> Array:
        return estimator.fit(X).covariances_

    peers = {"scikit-learn": partial(fit_covariances, peer_model)}
    return Benchmark(name, min_speedup, partial(fit_covariances, model), peers, variances_agree)


def compare_pca(name: str, X: Array, n_components: int, *, min_speedup: float) -> Benchmark:
    """`fit_transform`, with each library's default solver."""

    def fit_variances(estimator_class: Any) -> Array:
        model = estimator_class(n_components)
        model.fit_transform(X)
        return model.explained_variance_

    peers = {"scikit-learn": partial(fit_variances, decomposition.PCA)}
    return Benchmark(name, min_speedup, partial(fit_variances, helpers.PCA), peers, variances_agree)


def variances_agree(variances: Array, peer_variances: Array) -> bool:
    tolerance = VARIANCE_TOLERANCE * np.abs(peer_variances).max()
    return np.allclose(variances, peer_variances, rtol=0, atol=tolerance)


def compare_lda(name: str, X: Array, y: Array, *, min_speedup: float) -> Benchmark:
    """`fit`, then `predict`."""

    def fit_predict(estimator: Any) -> Array:
        return estimator.fit(X, y).predict(X)

    def results_agree(y_pred: Array, peer_y_pred: Array) -> bool:
        return np.mean(y_pred == peer_y_pred) > MIN_EQUAL_PREDICTION_FRACTION

    peer_model = discriminant_analysis.LinearDiscriminantAnalysis()
    peers = {"scikit-learn": partial(fit_predict, peer_model)}
    return Benchmark(name, min_speedup, partial(fit_predict, helpers.LDA()), peers, results_agree)
