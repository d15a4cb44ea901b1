"""Support vector machines: three kernels, and a cross-validated grid search for their parameters.

LIBSVM solves each SVM from its kernel matrix. With more than two classes, it fits an SVM to each
pair of classes, and they vote. In the functions below, y holds class indices from 0.
"""

import warnings
from collections import defaultdict
from functools import partial
from itertools import product
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import ParameterGrid, StratifiedKFold

from helpers._accelerated.blocks import apply_in_blocks
from helpers._accelerated.kernel_matrix import RowPairs, compute_exp, compute_power
from helpers._accelerated.one_vs_one import (
    fit_one_vs_one,
    ignore_libsvm_warnings,
    score_regularization_path,
)
from helpers._accelerated.parallel import map_parallel, run_parallel, single_threaded_blas
from helpers.algorithms.svm_grid import Params, extend_grid, make_default_grid
from helpers.validation import (
    Array,
    check_choice,
    check_integer,
    check_memory,
    check_positive,
    check_real,
    encode_classes,
    validate_samples,
)

KERNEL_PARAMETERS = {
    "linear": ["C"],
    "poly": ["C", "gamma", "degree", "coef0"],
    "rbf": ["C", "gamma"],
}
DEFAULT_PARAMS = {"C": 1, "gamma": "scale", "degree": 3, "coef0": 0, "standardize": False}
ACCURACY_DECIMALS = 12  # mean accuracies that agree to this many decimals are a tie
LOSS_DECIMALS = 3  # the same for hinge losses; a tie ends the extension of the default grid
MAX_EXTENSIONS = 8  # of the default grid
MAX_SCALE_RATIO = 3  # of two features' standard deviations; at or above it, try standardizing
MAX_OFFSET_RATIO = 10  # of the mean's norm to the data's spread; above it, "poly" is centered

Fold = tuple[Array, Array]  # the indices of the training rows and of the validation rows


class Setting(NamedTuple):
    """A value for every parameter. A kernel ignores those that its formula does not contain."""

    C: float
    gamma: float
    degree: int
    coef0: float
    standardize: bool


class Trial(NamedTuple):
    """The validation scores of one grid entry in each fold; NaN where LIBSVM did not converge."""

    params: Params  # as the grid gives them
    setting: Setting
    accuracies: Array
    hinge_losses: Array


def compute_kernel(pairs: RowPairs, kernel: str, setting: Setting) -> Array:
    """Return the kernel matrix K[i, j] = k(A[i], B[j]), where pairs = RowPairs(A, B).

    linear: a·b      poly: (gamma a·b + coef0)^degree      rbf: exp(-gamma |a - b|²)
    """
    if kernel == "linear":
        return pairs.inner_products  # A @ B.T
    if kernel == "poly":
        base = setting.gamma * pairs.inner_products + setting.coef0
        return compute_power(base, setting.degree)  # base ** degree
    squared_distances = pairs.compute_squared_distances()  # cdist(A, B, "sqeuclidean")
    return compute_exp(-setting.gamma * squared_distances)  # np.exp


def cross_validate(
    X: Array, y: Array, kernel: str, settings: list[Setting], folds: list[Fold]
) -> Array:
    """Return the validation accuracies and hinge losses, of shape (settings, folds, 2)."""
    pairs = RowPairs(X, X)
    scores = np.empty((len(settings), len(folds), 2))

    def score_fold(task: tuple[list[int], int]) -> None:
        group, fold_index = task
        K = compute_kernel(pairs, kernel, settings[group[0]])
        C_values = [settings[index].C for index in group]
        # For each C: fit SVC(kernel="precomputed", C=C) to the training rows; score the others.
        scores[group, fold_index] = score_regularization_path(K, y, folds[fold_index], C_values)

    tasks = list(product(group_by_kernel_matrix(settings), range(len(folds))))
    run_parallel(score_fold, tasks)  # for task in tasks: score_fold(task)
    return scores


def group_by_kernel_matrix(settings: list[Setting]) -> list[list[int]]:
    """Group the indices of the settings that differ only in C, and so share a kernel matrix."""
    groups = defaultdict(list)
    for index, setting in enumerate(settings):
        groups[setting.gamma, setting.degree, setting.coef0].append(index)
    return list(groups.values())


def cross_validate_standardized(
    X: Array, y: Array, kernel: str, settings: list[Setting], folds: list[Fold]
) -> Array:
    """`cross_validate`, with the features standardized by each fold's training rows alone."""

    def score_fold(fold: Fold) -> Array:
        train, _ = fold
        mean, deviation = compute_standardization(X[train])
        return cross_validate((X - mean) / deviation, y, kernel, settings, [fold])

    fold_scores = list(map_parallel(score_fold, folds))  # map(score_fold, folds)
    return np.concatenate(fold_scores, axis=1)


def compute_standardization(X: Array) -> tuple[Array, Array]:
    """Return each feature's mean and standard deviation, which is 1 for a constant feature."""
    is_constant = np.ptp(X, axis=0) == 0
    return X.mean(axis=0), np.where(is_constant, 1, X.std(axis=0))


def search_grid(
    X: Array, y: Array, kernel: str, grid: list[Params], folds: list[Fold], origin: Array
) -> list[Trial]:
    """Cross-validate each entry of `grid`, on X - origin unless the entry standardizes X."""
    variance = X.var()
    settings = [make_setting(params, X.shape[1], variance) for params in grid]
    unscaled = [setting for setting in settings if not setting.standardize]
    standardized = [setting for setting in settings if setting.standardize]
    scores: dict[Setting, Array] = {}
    if unscaled:
        results = cross_validate(X - origin, y, kernel, unscaled, folds)
        scores.update(zip(unscaled, results, strict=True))
    if standardized:
        results = cross_validate_standardized(X, y, kernel, standardized, folds)
        scores.update(zip(standardized, results, strict=True))
    trials = []
    for params, setting in zip(grid, settings, strict=True):
        accuracies, hinge_losses = scores[setting].T
        trials.append(Trial(params, setting, accuracies, hinge_losses))
    return trials


def compute_sort_key(trial: Trial) -> tuple[float, float]:
    """Order trials by the highest accuracy, then by the lowest hinge loss; failures come last."""
    if np.isnan(trial.accuracies).any():
        return np.inf, np.inf
    accuracy = round(trial.accuracies.mean(), ACCURACY_DECIMALS)
    hinge_loss = round(trial.hinge_losses.mean(), LOSS_DECIMALS)
    return -accuracy, hinge_loss


def select_best(trials: list[Trial]) -> Trial:
    """Return the best trial; of equal ones, the first."""
    return min(trials, key=compute_sort_key)


def rank_trials(trials: list[Trial]) -> list[int]:
    """Return the indices of the trials, best first."""
    return sorted(range(len(trials)), key=lambda index: compute_sort_key(trials[index]))


def search_default_grid(
    X: Array, y: Array, kernel: str, folds: list[Fold], origin: Array
) -> list[Trial]:
    """Return the trials on X - origin or, if they are better, those on standardized features."""
    search = partial(search_grid, X, y, kernel, folds=folds, origin=origin)

    def search_and_extend(grid: list[Params]) -> list[Trial]:
        trials = search(grid)
        for _ in range(MAX_EXTENSIONS):
            extension = extend_grid(grid, select_best(trials).params, kernel)
            if not extension:  # the best entry lies on no edge of the grid
                break
            grid = grid + extension
            trials += search(extension)
        return trials

    trials = search_and_extend(make_default_grid(X - origin, kernel))
    best = select_best(trials)
    if best.accuracies.mean() == 1 or not has_unequal_scales(X):
        return trials
    mean, deviation = compute_standardization(X)
    grid = make_default_grid((X - mean) / deviation, kernel)
    standardized_trials = search_and_extend([params | {"standardize": True} for params in grid])
    if is_improvement(select_best(standardized_trials), best, len(X)):
        return standardized_trials
    return trials


def is_improvement(new: Trial, old: Trial, sample_count: int) -> bool:
    """Whether `new` gains more than one standard error in accuracy, or loses none at lower loss."""
    old_accuracy = np.nan_to_num(old.accuracies.mean())  # a failed trial counts as 0
    gain = round(new.accuracies.mean() - old_accuracy, ACCURACY_DECIMALS)
    standard_error = np.sqrt(old_accuracy * (1 - old_accuracy) / sample_count)
    has_lower_loss = new.hinge_losses.mean() < old.hinge_losses.mean()
    return gain > standard_error or (gain >= 0 and has_lower_loss)


def has_unequal_scales(X: Array) -> bool:
    """Whether two non-constant features' standard deviations differ by MAX_SCALE_RATIO or more."""
    deviations = X.std(axis=0)[np.ptp(X, axis=0) > 0]
    return len(deviations) > 0 and deviations.max() >= MAX_SCALE_RATIO * deviations.min()


def has_large_offset(X: Array) -> bool:
    """Whether the mean of X lies more than MAX_OFFSET_RATIO times the data's spread from zero."""
    spread = np.sqrt(X.var(axis=0).sum())
    return np.linalg.norm(X.mean(axis=0)) > MAX_OFFSET_RATIO * spread


def make_setting(params: Params, feature_count: int, variance: float) -> Setting:
    """Validate `params` and fill in `SVC`'s defaults. `variance` is that of all entries of X."""
    for name in params:
        check_choice(name, "A parameter of grid", DEFAULT_PARAMS)
    values: Params = DEFAULT_PARAMS | params
    if values["standardize"] not in (True, False):
        raise ValueError(f"standardize must be True or False; got {values['standardize']!r}.")
    if values["gamma"] == "auto" or (values["gamma"] == "scale" and values["standardize"]):
        values["gamma"] = 1 / feature_count
    elif values["gamma"] == "scale":
        values["gamma"] = 1 / (feature_count * variance) if variance > 0 else 1
    values["gamma"] = check_positive(values["gamma"], "gamma")
    check_positive(values["C"], "C")
    check_integer(values["degree"], "degree")
    check_real(values["coef0"], "coef0")
    return Setting(**values)


class SVMSearch(ClassifierMixin, BaseEstimator):
    """The SVM with the best cross-validated accuracy on X (n, d), refitted on all of X.

    `kernel` is "linear", "poly" or "rbf". `grid` is as in `GridSearchCV`; a parameter that it
    omits takes `SVC`'s default. A setting with `standardize=True` standardizes the features
    inside each fold. The default grid is scaled to X and extended past an optimum on its edge;
    if the features' scales differ, it is also tried with `standardize=True`, and that search
    replaces the first if `is_improvement` holds.

    Ties in accuracy go to the lowest validation hinge loss. A setting that does not converge
    scores NaN and is never selected; in an explicit `grid`, it also raises a warning. `cv` is
    limited to the size of the smallest class.
    """

    def __init__(self, kernel: str, grid: dict | list[dict] | None = None, cv: int = 5) -> None:
        self.kernel = kernel
        self.grid = grid
        self.cv = cv

    @single_threaded_blas
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Search the grid, then refit the best setting."""
        X = validate_samples(self, X, reset=True)
        check_choice(self.kernel, "kernel", KERNEL_PARAMETERS)
        self.classes_, y = encode_classes(y, len(X))
        check_memory(X.itemsize * len(X) ** 2, f"The Gram matrix of {len(X):,} rows")
        folds = self._make_folds(X, y)
        self.n_splits_ = len(folds)
        origin = self._choose_origin(X)
        with ignore_libsvm_warnings():
            if self.grid is None:
                trials = search_default_grid(X, y, self.kernel, folds, origin)
            else:
                grid = list(ParameterGrid(self.grid))
                trials = search_grid(X, y, self.kernel, grid, folds, origin)
            self._refit_best(X, y, trials, origin)
        self.cv_results_ = self._tabulate_trials(trials)
        failure_count = np.isnan(self.cv_results_["mean_test_score"]).sum()
        if self.grid is not None and failure_count:
            message = f"{failure_count} of {len(trials)} settings did not converge and scored NaN."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        """Return f(x), (n,), for two classes: ±1 on the margins, and positive for `classes_[1]`.

        With more classes, return each class's votes (n, k) from the SVMs of all pairs.
        """
        X = validate_samples(self, X, reset=False)
        support_vectors = self._scale_samples(self.support_vectors_)

        def compute_scores(samples: Array) -> Array:
            pairs = RowPairs(support_vectors, self._scale_samples(samples))
            K = compute_kernel(pairs, self.kernel, self.best_setting_)
            return self.model_.compute_class_scores(K)  # each pair's f is coefficients @ K + b

        values_per_row = len(support_vectors) + len(self.classes_) ** 2
        return apply_in_blocks(compute_scores, X, values_per_row)  # compute_scores(X)

    def predict(self, X: ArrayLike) -> Array:
        """Return the class with the most votes; a tie goes to the first."""
        scores = self.decision_function(X)
        if len(self.classes_) == 2:
            return self.classes_[np.where(scores < 0, 0, 1)]
        return self.classes_[scores.argmax(axis=1)]

    def _make_folds(self, X: Array, y: Array) -> list[Fold]:
        class_sizes = np.bincount(y)
        if class_sizes.min() < 2:
            label = self.classes_[class_sizes.argmin()]
            raise ValueError(f"Class {label} has 1 sample; cross-validation needs at least 2.")
        fold_count = min(check_integer(self.cv, "cv", minimum=2), int(class_sizes.min()))
        return list(StratifiedKFold(fold_count).split(X, y))

    def _choose_origin(self, X: Array) -> Array:
        """Return the point (d,) that is subtracted from features that are not standardized.

        Centering reduces rounding errors, and changes only the polynomial SVM. That one is
        centered only for the default grid, and only if the offset would dominate its kernel.
        """
        if self.kernel != "poly" or (self.grid is None and has_large_offset(X)):
            return X.mean(axis=0)
        return np.zeros(X.shape[1])

    def _scale_samples(self, X: Array) -> Array:
        return (X - self.origin_) / self.scale_

    def _tabulate_trials(self, trials: list[Trial]) -> dict:
        """Return the columns of `cv_results_`, named as in `GridSearchCV`."""
        results: dict = {"params": [trial.params for trial in trials]}
        names = KERNEL_PARAMETERS[self.kernel]
        if any("standardize" in trial.params for trial in trials):
            names = [*names, "standardize"]
        for name in names:
            results[f"param_{name}"] = np.array([getattr(trial.setting, name) for trial in trials])
        accuracies = np.array([trial.accuracies for trial in trials])
        for fold_index, fold_accuracies in enumerate(accuracies.T):
            results[f"split{fold_index}_test_score"] = fold_accuracies
        results["mean_test_score"] = accuracies.mean(axis=1)
        results["std_test_score"] = accuracies.std(axis=1)
        results["mean_hinge_loss"] = np.array([trial.hinge_losses.mean() for trial in trials])
        results["rank_test_score"] = np.argsort(rank_trials(trials)) + 1  # the inverse permutation
        return results

    def _refit_best(self, X: Array, y: Array, trials: list[Trial], origin: Array) -> None:
        """Fit the best setting that also converges on all of X; better ones then score NaN."""
        for index in rank_trials(trials):
            if np.isnan(trials[index].accuracies).any():
                continue
            setting = trials[index].setting
            if setting.standardize:
                self.origin_, self.scale_ = compute_standardization(X)
            else:
                self.origin_ = origin
                self.scale_ = np.ones(X.shape[1])
            X_scaled = self._scale_samples(X)
            K = compute_kernel(RowPairs(X_scaled, X_scaled), self.kernel, setting)
            model = fit_one_vs_one(K, y, setting.C)  # SVC(kernel="precomputed", C=C).fit(K, y)
            if model is not None:
                break
            trials[index].accuracies[:] = np.nan
        else:
            raise ValueError(
                "LIBSVM converged for no setting of the grid. Scale the features, "
                "lower C or gamma, or pass grid=None for a grid that is scaled to the data."
            )
        self.best_index_ = index
        self.best_params_ = trials[index].params
        self.best_score_ = float(trials[index].accuracies.mean())
        self.best_setting_ = setting
        self.model_ = model
        self.support_ = model.support
        self.support_vectors_ = X[model.support]
