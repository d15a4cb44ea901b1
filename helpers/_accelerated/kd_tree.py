"""The leaves of a k-d tree, laid out for the vectorized scan in `neighbors`."""

import math
from typing import NamedTuple

import numpy as np

from helpers._accelerated.jit import compiled
from helpers.validation import Array

LEAF_SIZE = 128  # rows
FEATURE_STRIDE = 8  # features that are summed between two tests of the partial costs
SPLIT_FEATURE_COUNT = 16  # only the first features are used for splits
SORT_SAMPLE_SIZE = 256
SPLIT_SAMPLE_SIZE = 64


class Leaves(NamedTuple):
    """Groups of nearby rows. The last leaf is padded with copies of its last row."""

    features: Array  # the order in which `values` stores the columns
    members: Array  # (leaves, LEAF_SIZE) row indices; -1 for padding
    values: Array  # (leaves, features * LEAF_SIZE) feature by feature
    box_minima: Array  # (FEATURE_STRIDE, leaves) the bounding boxes in the first features
    box_maxima: Array


def sort_features(X: Array, d: int) -> Array:
    """X's first d columns by decreasing variance, then padding columns up to a whole stride."""
    variances = X[:: 1 + len(X) // SORT_SAMPLE_SIZE, :d].var(axis=0)
    padding = np.arange(d, d + -d % FEATURE_STRIDE)
    return np.concatenate([np.argsort(-variances), padding])


def build_leaves(X: Array, features: Array) -> Leaves:
    """Group the rows of the float32 array X into leaves."""
    order = order_rows(X, features)
    members = np.pad(order, (0, -len(X) % LEAF_SIZE), mode="edge").reshape(-1, LEAF_SIZE)
    values = np.empty((len(members), len(features) * LEAF_SIZE), np.float32)
    box_minima, box_maxima = np.empty((2, FEATURE_STRIDE, len(members)), np.float32)
    leaves = Leaves(features, members, values, box_minima, box_maxima)
    _fill_leaves(X, leaves)
    members.flat[len(X) :] = -1
    return leaves


def order_rows(X: Array, features: Array) -> Array:
    """A permutation of X's rows in which each run of `LEAF_SIZE` rows is one leaf."""
    order = np.arange(len(X))
    nodes = [order]  # views, which are partitioned in place
    while nodes:
        rows = nodes.pop()
        if len(rows) > LEAF_SIZE:
            feature = _find_split_feature(X, rows, features[:SPLIT_FEATURE_COUNT])
            middle = math.ceil(len(rows) / (2 * LEAF_SIZE)) * LEAF_SIZE
            rows[:] = rows[X[rows, feature].argpartition(middle)]
            nodes += [rows[:middle], rows[middle:]]
    return order


@compiled
def _find_split_feature(X: Array, rows: Array, features: Array) -> int:
    """The feature with the largest variance in a sample of `rows`."""
    best_feature = 0
    best_scatter = -1.0
    for feature in features:
        count = total = sum_of_squares = 0.0
        for position in range(0, len(rows), 1 + len(rows) // SPLIT_SAMPLE_SIZE):
            value = np.float64(X[rows[position], feature]) - X[rows[0], feature]
            count += 1
            total += value
            sum_of_squares += value * value
        scatter = sum_of_squares - total * total / count
        if scatter > best_scatter:
            best_feature = feature
            best_scatter = scatter
    return best_feature


@compiled
def _fill_leaves(X: Array, leaves: Leaves) -> None:
    features, members, values, box_minima, box_maxima = leaves
    for leaf in range(len(members)):
        for position in range(len(features)):
            minimum = np.float32(np.inf)
            maximum = np.float32(-np.inf)
            for j in range(LEAF_SIZE):
                value = X[members[leaf, j], features[position]]
                values[leaf, position * LEAF_SIZE + j] = value
                minimum = min(minimum, value)
                maximum = max(maximum, value)
            if position < FEATURE_STRIDE:
                box_minima[position, leaf] = minimum
                box_maxima[position, leaf] = maximum
