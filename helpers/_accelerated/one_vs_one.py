"""LIBSVM on a precomputed kernel matrix: one binary SVM for each pair of classes.

Labels are class indices from 0. Pairs are in LIBSVM's order: (0, 1), (0, 2), ..., (1, 2), ...
A pair's decision value is positive in favor of its first class.
"""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import squareform
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from helpers._accelerated.parallel import call_interruptibly, raise_if_cancelled
from helpers.validation import Array

FLOAT32_EPSILON = float(np.finfo(np.float32).eps)
MAX_KERNEL_VALUE = 1e30  # LIBSVM stores the kernel matrix in float32
MIN_ITERATION_LIMIT = 10**6
ITERATION_LIMIT_PER_SAMPLE = 2000


class OneVsOneModel(NamedTuple):
    """A fitted `SVC(kernel="precomputed")`, which predicts by matrix products.

    Its methods take the kernel matrix K (support vectors, m) of m samples.
    """

    support: Array  # the row indices of the support vectors, sorted by class
    class_offsets: Array  # (classes + 1,): where each class starts in `support`, then its length
    coefficients: Array  # (classes - 1, support vectors): one against each other class
    intercepts: Array  # (pairs,)

    @property
    def class_count(self) -> int:
        return len(self.class_offsets) - 1

    def compute_pair_decisions(self, K: Array) -> Array:
        """(pairs, m): `decision_function(...).T` with shape "ovo", negated for two classes."""
        pair_indices = _compute_pair_indices(self.class_count)
        decisions = np.empty((len(self.intercepts), K.shape[1]))
        for label, (start, stop) in enumerate(pairwise(self.class_offsets)):
            terms = self.coefficients[:, start:stop] @ K[start:stop]
            # A pair's first class initializes its row, and its second class adds to it.
            decisions[pair_indices[label, :label]] += terms[:label]
            decisions[pair_indices[label, label:]] = terms[label:]
        decisions += self.intercepts[:, None]
        return decisions

    def compute_class_scores(self, K: Array) -> Array:
        """For two classes, `SVC.decision_function` (m,); else each class's votes (m, classes)."""
        decisions = self.compute_pair_decisions(K)
        if self.class_count == 2:
            return -decisions[0]
        return _count_votes(decisions, self.class_count).T.astype(float)


@lru_cache(maxsize=1)
def _compute_pair_indices(class_count: int) -> Array:
    """(classes, classes - 1): row c has class c's pairs; c is second in the first c of them."""
    pair_count = class_count * (class_count - 1) // 2
    index_matrix = squareform(np.arange(pair_count))
    is_off_diagonal = ~np.eye(class_count, dtype=bool)
    return index_matrix[is_off_diagonal].reshape(class_count, class_count - 1)


def _count_votes(decisions: Array, class_count: int) -> Array:
    """(classes, m): the number of pairs that each class wins, from decisions (pairs, m)."""
    votes = np.zeros((class_count, decisions.shape[1]), np.int16)
    first_wins = decisions > 0
    start = 0
    for first in range(class_count - 1):
        stop = start + class_count - 1 - first  # the pairs of `first` with each later class
        votes[first] += first_wins[start:stop].sum(axis=0, dtype=np.int16)
        votes[first + 1 :] += ~first_wins[start:stop]
        start = stop
    return votes


@contextmanager
def ignore_libsvm_warnings() -> Iterator[None]:
    """Silence the warnings of each fit. Filters are process-wide, so enter it outside threads."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        yield


def fit_one_vs_one(K: Array, y: Array, C: float) -> OneVsOneModel | None:
    """`SVC(kernel="precomputed", C=C).fit(K, y)`, or None if LIBSVM does not converge."""
    diagonal = np.abs(K.diagonal())
    if not diagonal.max() < MAX_KERNEL_VALUE:  # also if it is NaN
        return None
    max_iter = max(MIN_ITERATION_LIMIT, ITERATION_LIMIT_PER_SAMPLE * len(K))
    svc = SVC(kernel="precomputed", C=C, max_iter=max_iter, random_state=0)

    def fit_unchecked(K: Array) -> None:
        with config_context(assume_finite=True, skip_parameter_validation=True):
            svc.fit(K, y)

    call_interruptibly(fit_unchecked, K, daemon=True)
    # If the float32 rounding error of one term exceeds the margin of 1, the solution is noise.
    rounding_error = FLOAT32_EPSILON * np.abs(svc.dual_coef_ * diagonal[svc.support_]).max()
    if svc.fit_status_ != 0 or rounding_error > 1:
        return None
    sign = -1 if len(svc.classes_) == 2 else 1  # scikit-learn negates a binary model
    return OneVsOneModel(
        support=svc.support_,
        class_offsets=np.concatenate([[0], svc.n_support_.cumsum()]),
        coefficients=sign * svc.dual_coef_,
        intercepts=sign * svc.intercept_,
    )


def score_regularization_path(
    K: Array, y: Array, fold: tuple[Array, Array], C_values: Sequence[float]
) -> Array:
    """`SVC(kernel="precomputed", C=C)` on one (training, validation) fold of K, for each C.

    Returns (len(C_values), 2): the validation accuracy, and the mean hinge loss of the validation
    samples in their own class's pairs. If a C does not converge, it and every larger C score NaN.

    A pair with no coefficient at the bound C has the same solution for every larger C. So C is
    visited in increasing order, and a class is no longer fitted once that holds for all its pairs.
    """
    train, validation = fold
    train = train[y[train].argsort(kind="stable")]  # LIBSVM is faster on contiguous classes
    y_train = y[train]
    training_rows = K[train]
    K_train = training_rows.take(train, axis=1)
    K_validation = training_rows.take(validation, axis=1)

    class_count = y.max() + 1
    first_classes, second_classes = np.triu_indices(class_count, 1)
    is_active_class = np.ones(class_count, bool)
    decisions = np.empty((len(first_classes), len(validation)))
    scores = np.full((len(C_values), 2), np.nan)
    order = np.argsort(C_values, kind="stable").tolist()
    for step, index in enumerate(order):
        raise_if_cancelled()
        is_active_row = is_active_class[y_train]
        if not is_active_row.all():
            y_train = y_train[is_active_row]
            K_train = K_train[is_active_row].compress(is_active_row, axis=1)
            K_validation = K_validation[is_active_row]
        C = float(C_values[index])
        model = fit_one_vs_one(K_train, y_train, C)
        if model is None:
            break
        is_active_pair = is_active_class[first_classes] & is_active_class[second_classes]
        decisions[is_active_pair] = model.compute_pair_decisions(K_validation[model.support])
        scores[index] = _score_decisions(decisions, y[validation], class_count)
        is_active_class[is_active_class] = _find_bounded_classes(model, C)
        if not is_active_class.any():
            scores[order[step:]] = scores[index]
            break
    return scores


def _score_decisions(decisions: Array, y: Array, class_count: int) -> tuple[float, float]:
    """The accuracy and mean hinge loss of the decisions (pairs, m) against the labels y (m,)."""
    y_pred = _count_votes(decisions, class_count).argmax(axis=0)
    own_pairs = _compute_pair_indices(class_count)[y].T
    own_decisions = np.take_along_axis(decisions, own_pairs, axis=0)
    is_second_class = np.arange(class_count - 1)[:, None] < y
    margins = np.where(is_second_class, -own_decisions, own_decisions)
    return float(np.mean(y_pred == y)), float(np.maximum(0, 1 - margins).mean())


def _find_bounded_classes(model: OneVsOneModel, C: float) -> Array:
    """(classes,): whether any pair of each class has a coefficient at the bound C."""
    pair_indices = _compute_pair_indices(model.class_count)
    magnitudes = np.abs(model.coefficients)
    max_magnitudes = np.maximum.reduceat(magnitudes, model.class_offsets[:-1], axis=1).T
    is_bounded_pair = np.zeros(len(model.intercepts), bool)
    is_bounded_pair[pair_indices[max_magnitudes >= C]] = True
    return is_bounded_pair[pair_indices].max(axis=1)
