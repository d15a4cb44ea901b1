"""The costs and the weighted sampling of k-means++."""

from typing import NamedTuple

import numpy as np

from helpers._accelerated.distances import compute_cost
from helpers._accelerated.float32 import Points
from helpers._accelerated.jit import compiled
from helpers._accelerated.kmeans import KMeansData
from helpers._accelerated.parallel import map_parallel, split_into_slices
from helpers.validation import Array

SLICE_OPERATIONS = 1e7
MIN_PRUNING_FEATURES = 128  # on shorter rows, computing a cost is faster than testing its bound


class CostState(NamedTuple):
    """Each point's nearest center so far, and its cost with each candidate added."""

    costs: Array  # (n,)
    labels: Array  # (n,) positions in `center_indices`
    center_indices: Array  # rows of X
    candidates: Array  # rows of X
    candidate_costs: Array  # (candidates, n)


class SeedingCosts:
    """Each row's cost to its nearest center, as centers are added. Costs are scaled float32."""

    def __init__(self, data: KMeansData) -> None:
        n = len(data.X)
        self.points = data.points
        self.costs = np.full(n, np.inf, np.float32)
        self.labels = np.zeros(n, np.int32)
        self.center_indices: list[int] = []

    def compute_totals(self, candidates: Array) -> Array:
        """`np.minimum(costs, cost(X[candidates], X)).sum(axis=1)`: the total with each added."""
        n, d = self.points.X_float32.shape
        self.candidates = candidates
        self.candidate_costs = np.empty((len(candidates), n), np.float32)
        center_indices = np.array(self.center_indices, np.int64)
        state = CostState(self.costs, self.labels, center_indices, candidates, self.candidate_costs)

        def sum_slice(rows: slice) -> Array:
            totals = np.zeros(len(candidates))
            _fill_candidate_costs(self.points, state, rows.start, rows.stop, totals)
            return totals

        slices = split_into_slices(n, SLICE_OPERATIONS / (len(candidates) * d))
        return sum(map_parallel(sum_slice, slices), start=np.zeros(len(candidates)))

    def add_center(self, index: int) -> None:
        """`costs = np.minimum(costs, cost(X[index], X))`, for one of the last candidates."""
        new_costs = self.candidate_costs[self.candidates.tolist().index(index)]
        self.labels[new_costs < self.costs] = len(self.center_indices)
        self.center_indices.append(index)
        self.costs = new_costs


@compiled
def _fill_candidate_costs(
    points: Points, state: CostState, start: int, stop: int, totals: Array
) -> None:
    X = points.X_float32
    is_manhattan = points.is_manhattan
    costs, labels, center_indices, candidates, candidate_costs = state

    # A point keeps its center if it is within half the distance from there to the candidate.
    use_pruning = X.shape[1] >= MIN_PRUNING_FEATURES and len(center_indices) > 0
    halfway_costs = np.empty((len(center_indices), len(candidates)), np.float32)
    for j in range(len(center_indices)):
        for c in range(len(candidates)):
            cost = compute_cost(X, center_indices[j], X, candidates[c], is_manhattan)
            halfway_costs[j, c] = cost / (2 if is_manhattan else 4)

    for i in range(start, stop):
        cost = costs[i]
        for c in range(len(candidates)):
            new_cost = cost
            if not use_pruning or cost > halfway_costs[labels[i], c]:
                new_cost = min(cost, compute_cost(X, i, X, np.uint64(candidates[c]), is_manhattan))
            candidate_costs[c, i] = new_cost
            totals[c] += new_cost


def sample_indices(weights: Array, count: int, rng: np.random.Generator) -> Array:
    """`np.sort(rng.choice(len(weights), count, p=weights / weights.sum()))`."""
    indices = np.empty(count, np.int64)
    _search_cumulative_weights(weights, np.sort(rng.random(count)), indices)
    return indices


@compiled
def _search_cumulative_weights(weights: Array, fractions: Array, indices: Array) -> None:
    total = 0.0
    for i in range(len(weights)):
        total += weights[i]
    i = 0
    cumulative_weight = np.float64(weights[0])
    for position in range(len(fractions)):
        while cumulative_weight <= fractions[position] * total and i < len(weights) - 1:
            i += 1
            cumulative_weight += weights[i]
        indices[position] = i
