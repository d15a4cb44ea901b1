"""`GaussianMixture`: start from k-means, estimate a mixture, and store the result."""

import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from helpers._accelerated.parallel import single_threaded_blas
from helpers.algorithms.kmeans import KMeans
from helpers.algorithms.mixture import (
    Mixture,
    compute_log_likelihood,
    compute_min_variances,
    estimate_from_labels,
    has_converged,
)
from helpers.algorithms.mixture_search import MixtureSearch
from helpers.validation import (
    Array,
    Seed,
    check_choice,
    check_integer,
    check_memory,
    check_real,
    validate_samples,
)

COVARIANCE_COPIES = 16  # arrays of shape (k, d, d) that a fit may hold at once


class GaussianMixture(DensityMixin, BaseEstimator):
    """A mixture of full-covariance Gaussians for X (n, d).

    Both methods start with `KMeans`, under `metric`, `init` and `n_init`. "kmeans" estimates a
    mixture from each iteration of the best k-means run. "em" compares short EM runs from all
    starts, and continues the leading ones until the log-likelihood gains less than `tol` per
    sample. Unless `init` gives the centers, it also tries split-and-merge moves.

    `kmeans_` is the selected start. `history_` holds the parameters of each iteration.
    """

    def __init__(
        self,
        n_components: int,
        method: str = "em",
        random_state: Seed = None,
        *,
        metric: str = "euclidean",
        init: str | ArrayLike = "k-means++",
        n_init: int = 10,
        max_iter: int = 1000,
        tol: float = 1e-6,
    ) -> None:
        self.n_components = n_components
        self.method = method
        self.random_state = random_state
        self.metric = metric
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol

    @single_threaded_blas
    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Estimate the mixture; y is ignored."""
        X = validate_samples(self, X, reset=True)
        check_integer(self.max_iter, "max_iter")
        check_real(self.tol, "tol", minimum=0)
        check_choice(self.method, "method", ("em", "kmeans"))
        k = check_integer(self.n_components, "n_components")
        n, d = X.shape
        covariance_bytes = X.itemsize * k * d * d * COVARIANCE_COPIES
        check_memory(covariance_bytes, f"A mixture of {k} covariances of {d:,} × {d:,}")
        check_memory(X.itemsize * n * k, f"A mixture of {k:,} components for {n:,} rows")

        if self.method == "kmeans":
            self._fit_hard_assignments(X)
        else:
            self._fit_em(X)

        mixture = self.history_[-1]
        self.weights_ = mixture.weights
        self.means_ = mixture.means
        self.covariances_ = mixture.covariances
        self.log_likelihood_ = mixture.log_likelihood
        self.n_iter_ = len(self.history_) - 1
        return self

    def _fit_hard_assignments(self, X: Array) -> None:
        self.kmeans_ = KMeans(
            self.n_components,
            metric=self.metric,
            init=self.init,
            n_init=self.n_init,
            max_iter=self.max_iter,
            random_state=self.random_state,
        ).fit(X)
        min_variances = compute_min_variances(X, self.kmeans_.labels_)  # the variance floor
        self.history_: list[Mixture] = []
        for step in self.kmeans_.history_:
            parameters = estimate_from_labels(X, step.labels, self.n_components, min_variances)
            self.history_.append(Mixture(*parameters, compute_log_likelihood(X, *parameters)))
        self.converged_ = self.kmeans_.converged_

    def _fit_em(self, X: Array) -> None:
        has_random_starts = isinstance(self.init, str)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # EM needs no converged start
            starts = self._fit_starts(X)
            # Likelihoods are comparable only under one floor, so no random start may set it.
            reference = starts[0]
            if has_random_starts:
                reference = KMeans(self.n_components, n_init=1, random_state=0).fit(X)
        min_variances = compute_min_variances(X, reference.labels_)

        # Run EM from the labels of each start, and keep the best start with its EM iterations.
        search = MixtureSearch(X, self.n_components, min_variances, self.tol, self.max_iter)
        self.kmeans_, self.history_ = search.find_best_run(starts, try_moves=has_random_starts)
        self.converged_ = has_converged(self.history_, self.tol * len(X))
        if not self.converged_:
            message = f"EM did not reach tol={self.tol} in max_iter={self.max_iter} iterations."
            warnings.warn(message, ConvergenceWarning, stacklevel=4)

    def _fit_starts(self, X: Array) -> list[KMeans]:
        """Fit one `KMeans` for each start that `init` and `n_init` specify."""
        inits: list
        if isinstance(self.init, str):
            inits = [self.init] * check_integer(self.n_init, "n_init")
        elif np.size(self.init) == 0:
            raise ValueError(f"init has shape {np.shape(self.init)}; it must contain a start.")
        else:
            inits = list(np.array(self.init, ndmin=3))
        rng = check_random_state(self.random_state)
        return [
            KMeans(self.n_components, self.metric, init, n_init=1, random_state=rng).fit(X)
            for init in inits
        ]

    def score_samples(self, X: ArrayLike) -> Array:
        """Return log p(x) for each row."""
        X = validate_samples(self, X, reset=False)
        log_densities, _ = self.history_[-1].compute_posterior(X)
        return log_densities

    def score(self, X: ArrayLike, y: object = None) -> float:
        """Return the mean log-likelihood of a row."""
        return float(self.score_samples(X).mean())

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return the responsibilities (n, k)."""
        X = validate_samples(self, X, reset=False)
        _, responsibilities = self.history_[-1].compute_posterior(X)
        return responsibilities

    def predict(self, X: ArrayLike) -> Array:
        """Return each row's most probable component."""
        return self.predict_proba(X).argmax(axis=1)

    def fit_predict(self, X: ArrayLike, y: object = None) -> Array:
        """`fit`, then `predict` on the same rows."""
        return self.fit(X).predict(X)

    def bic(self, X: ArrayLike) -> float:
        """Return the Bayesian information criterion, -2 L + parameters × log n; lower is better."""
        log_densities = self.score_samples(X)
        k, d = self.means_.shape
        n_parameters = (k - 1) + k * d + k * d * (d + 1) / 2  # weights, means, covariances
        return float(-2 * log_densities.sum() + n_parameters * np.log(len(log_densities)))
