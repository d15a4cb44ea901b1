"""Three ways to choose the k initial centers of k-means for the rows of `data.X`."""

from collections.abc import Callable

import numpy as np

from helpers._accelerated.kmeans import KMeansData
from helpers._accelerated.kmeans_seeding import SeedingCosts, sample_indices
from helpers.validation import Array


def choose_random_rows(data: KMeansData, k: int, rng: np.random.Generator) -> Array:
    """k different rows."""
    return data.X[rng.choice(len(data.X), k, replace=False)]


def choose_uniform_positions(data: KMeansData, k: int, rng: np.random.Generator) -> Array:
    """k positions in the bounding box of the rows."""
    X = data.X
    return rng.uniform(X.min(axis=0), X.max(axis=0), (k, X.shape[1]))


def choose_kmeans_plus_plus(data: KMeansData, k: int, rng: np.random.Generator) -> Array:
    """Greedy k-means++ (Arthur and Vassilvitskii, 2007).

    A row's cost is its distance to the nearest center so far, squared if Euclidean. Each step
    samples a few rows in proportion to their cost, and keeps the one that lowers the total most.
    """
    candidate_count = 2 + int(np.log(k))
    seeding = SeedingCosts(data)  # each row's cost, for the centers added so far
    candidates = rng.integers(len(data.X), size=1)
    for _ in range(k):
        totals = seeding.compute_totals(candidates)  # the total cost if each row became a center
        seeding.add_center(candidates[totals.argmin()])
        candidates = sample_indices(seeding.costs, candidate_count, rng)  # rng.choice, p ∝ costs
    return data.X[seeding.center_indices]


SEEDINGS: dict[str, Callable[[KMeansData, int, np.random.Generator], Array]] = {
    "k-means++": choose_kmeans_plus_plus,
    "random": choose_random_rows,
    "uniform": choose_uniform_positions,
}
