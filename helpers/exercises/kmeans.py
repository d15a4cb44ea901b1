"""The exercise on k-means."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from helpers.exercises import stubs
from helpers.exercises.exercise import Case, Exercise, Mistake, Parts, keep_unchanged, make_samples
from helpers.exercises.parsing import FormatError, convert_to_array
from helpers.validation import Array

MAX_ITERATIONS = 30  # some mistakes never converge


def simulate_kmeans(
    X: Array,
    centers: Array,
    start: Callable = lambda X, centers: centers,
    distances: Callable = cdist,
    average: Callable = lambda members, X: members.mean(axis=0),
    to_result: Callable = keep_unchanged,
) -> Any:
    centers = start(X, centers)
    history = [centers]
    labels = distances(X, centers).argmin(axis=1)
    for _ in range(MAX_ITERATIONS):
        centers = centers.copy()
        for j in np.unique(labels):
            centers[j] = average(X[labels == j], X)
        history.append(centers)
        previous_labels = labels
        labels = distances(X, centers).argmin(axis=1)
        if np.array_equal(labels, previous_labels):
            break
    return to_result(history)


def parse_kmeans(result: Any, X: Array, centers: Array) -> Parts:
    history = convert_to_array(result, "the result")
    if history.shape[1:] != centers.shape or not history.size:
        raise FormatError(
            f"the result has shape {history.shape} but must be a list of {centers.shape} arrays"
        )
    return {"history": history}


def drop_final_repeat(parts: Parts, X: Array, centers: Array) -> Parts:
    history = parts["history"]
    is_repeated = len(history) > 1 and np.allclose(history[-1], history[-2])
    return {"history": history[:-1] if is_repeated else history}


def has_equal_entries(actual: Parts, expected: Parts) -> bool:
    """The first entry may be a copy."""
    later_entries = actual["history"][1:]
    return len(later_entries) > 1 and np.allclose(later_entries, expected["history"][-1])


def has_constant_centers(actual: Parts, expected: Parts) -> bool:
    return len(actual["history"]) > 1 and np.allclose(actual["history"], expected["history"][0])


def stops_early(actual: Parts, expected: Parts) -> bool:
    history = actual["history"]
    step_count = len(np.unique(history, axis=0))
    is_shorter = step_count < len(expected["history"])
    return is_shorter and np.allclose(history[:step_count], expected["history"][:step_count])


def stops_late(actual: Parts, expected: Parts) -> bool:
    """Right entries, then the last one repeated. A fixed count may be too few for some cases."""
    last_index = len(expected["history"]) - 1
    indices = np.arange(len(actual["history"])).clip(max=last_index)
    return np.allclose(actual["history"], expected["history"][indices])


# No case has a tie or an empty cluster, and each iteration moves some center by 0.2 or more.
RUN_KMEANS = Exercise(
    stub=stubs.RUN_KMEANS,
    reference=simulate_kmeans,  # algorithms.kmeans takes seconds to compile on first use
    simulate=simulate_kmeans,
    parse=parse_kmeans,
    canonicalize=drop_final_repeat,
    also_accepted="a line for each list entry; the last may appear twice",
    max_steps=40_000,
    cases=[
        Case(make_samples([0, 2, 4, 12]), make_samples([1, 2])),
        Case(make_samples([1, 3, 6, 9, 1], [5, 4, 8, 0, 6]), make_samples([1, 3], [5, 4])),
        Case(  # labels change while the cluster sizes do not
            make_samples([2, 6, 2, 1, 4, 5, 3], [4, 0, 6, 9, 2, 2, 1]),
            make_samples([3, 5], [1, 2]),
        ),
        Case(  # 13 iterations
            make_samples([1, 6, 9, 13, 23, 28, 32, 35, 42, 46, 47, 53, 64, 72, 87, 89]),
            make_samples([1, 6, 9, 13]),
        ),
        Case(  # one center stops before the others
            make_samples(
                [6, 3, 1, 3, 1, 5, 9, 9, 4, 1],
                [1, 0, 0, 7, 1, 8, 2, 2, 1, 6],
                [3, 5, 5, 0, 2, 2, 9, 3, 2, 3],
                [7, 0, 2, 7, 8, 3, 4, 3, 7, 1],
            ),
            make_samples([6, 3, 1], [1, 0, 0], [3, 5, 5], [7, 0, 2]),
        ),
    ],
    limitations=[
        (
            Case(make_samples([0, 2, 7]), make_samples([1, 6, 50])),
            "it cannot handle an empty cluster, which could keep its center",
        )
    ],
    mistakes=[
        Mistake(
            "it starts from the first samples instead of the given centers",
            "The caller chooses the initial centers: start from the argument `centers`.",
            start=lambda X, centers: X[: len(centers)],
        ),
        Mistake(
            "it uses the Manhattan distance",
            "The Euclidean distance sums the squared differences, not their absolute values.",
            distances=lambda X, centers: cdist(X, centers, "cityblock"),
        ),
        Mistake(
            "it sums the differences before squaring them",
            "Square each feature's difference first, so that opposite signs cannot cancel.",
            distances=lambda X, centers: (X[:, None] - centers).sum(axis=2) ** 2,
        ),
        Mistake(
            "it moves each center to the median",
            "The mean is the point with the least sum of squared distances to a cluster's samples.",
            average=lambda members, X: np.median(members, axis=0),
        ),
        Mistake(
            "it averages over the features too",
            "Without an axis, mean() gives one number. Use axis=0 to get one for each feature.",
            average=lambda members, X: members.mean(),
        ),
        Mistake(
            "it divides a cluster's sum by the number of all samples",
            "Divide by the number of samples in that cluster.",
            average=lambda members, X: members.sum(axis=0) / len(X),
        ),
        Mistake(
            "it truncates the centers to integers",
            "An integer array drops the fraction of what is stored in it. Use a float array.",
            average=lambda members, X: np.trunc(members.mean(axis=0)),
        ),
        Mistake(
            "the list lacks the initial centers",
            "The first entry must be the centers that were passed in.",
            to_result=lambda history: history[1:],
        ),
        Mistake(
            "it returns only the final centers",
            "Return a list: the initial centers, then the centers after each iteration.",
            to_result=lambda history: history[-1],
        ),
        Mistake(
            "the entries of the list are the same array",
            "Appending an array does not copy it, so updating it in place changes the earlier "
            "entries too. Append a copy, or make a new array in each iteration.",
            symptom=has_equal_entries,
        ),
        Mistake(
            "the centers in the list never move",
            "After you compute the clusters' means, use them as the centers and append them.",
            symptom=has_constant_centers,
        ),
        Mistake(
            "the loop stops early",
            "The entries are right, but the last are missing. Continue until no label at all "
            "changes, compare with a copy of the previous labels, and append before you stop.",
            symptom=stops_early,
        ),
        Mistake(
            "the loop continues after the labels stop changing",
            "Leave the loop as soon as an iteration changes no label.",
            symptom=stops_late,
        ),
    ],
)
