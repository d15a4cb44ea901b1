"""The exercises that compare clusters with labels."""

from collections.abc import Callable, Mapping
from itertools import product
from numbers import Real
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from helpers.exercises import stubs
from helpers.exercises.exercise import Case, Exercise, Mistake, Parts, keep_unchanged
from helpers.exercises.formatting import format_values
from helpers.exercises.parsing import FormatError, parse_array
from helpers.metrics import contingency, greedy_labels, purity
from helpers.validation import Array


def expand_counts(*rows: list[int]) -> tuple[Array, Array]:
    """Return (y, clusters) with rows[cluster][label] samples of each pair, interleaved."""
    counts = np.array(rows)
    repeats = np.arange(counts.max())[:, None, None]
    _, clusters, y = np.nonzero(counts > repeats)
    return y, clusters


def count_pairs(y: Array, clusters: Array) -> Array:
    """Return counts[cluster, label]."""
    counts, _, _ = contingency(y, clusters)
    return counts.T


def format_counts(y: Array, clusters: Array) -> str:
    title = "Its samples, counted by cluster (rows) and label (columns)"
    return format_values(title, {"counts": count_pairs(y, clusters)})


def renumber_case(y: Array, clusters: Array) -> Case:
    """Return the same partition as an edge case, with gaps in its labels and cluster numbers."""
    mistake = Mistake(
        "it assumes that labels and clusters are numbered consecutively from 0",
        "It is right for the same samples numbered from 0. Take the values from np.unique, and do "
        "not confuse a value with its index in that list.",
    )
    return Case(4 * y + 1, 3 * clusters + 2, mistake=mistake)


def simulate_purity(
    y: Array,
    clusters: Array,
    count_correct: Callable = lambda counts: counts.max(axis=1),
    total: Callable = lambda correct, sizes: correct.sum() / sizes.sum(),
) -> Any:
    counts = count_pairs(y, clusters)
    return total(count_correct(counts), counts.sum(axis=1))


PURITY_FORMULA = "Add up the count of each cluster's most frequent label, and divide by n."
SMALL_PARTITION = expand_counts([0, 1], [1, 2], [1, 0])

PURITY = Exercise(
    stub=stubs.PURITY,
    reference=purity,
    simulate=simulate_purity,
    summarize_input=format_counts,
    parse=lambda result, y, clusters: {"purity": parse_array(result, "the result", ())},
    cases=[
        Case(*expand_counts([0, 1], [1, 2])),
        Case(*SMALL_PARTITION),
        Case(*expand_counts([1, 3, 2], [3, 0, 1])),
        Case(*expand_counts([1, 2, 4], [0, 1, 3], [5, 1, 0])),
        Case(*expand_counts([6, 1, 0, 2], [3, 0, 1, 1], [0, 2, 1, 4])),
        renumber_case(*SMALL_PARTITION),
    ],
    mistakes=[
        Mistake(
            "it takes each label's largest cluster instead of each cluster's most frequent label",
            "Swap the roles of y and clusters, or the axis of the maximum.",
            count_correct=lambda counts: counts.max(axis=0),
        ),
        Mistake(
            "it compares cluster numbers with labels",
            f"A cluster's number is arbitrary. {PURITY_FORMULA}",
            count_correct=np.diagonal,
        ),
        Mistake(
            "it matches clusters to labels one to one",
            "In purity, several clusters may have the same most frequent label.",
            count_correct=lambda counts: counts[linear_sum_assignment(counts, maximize=True)],
        ),
        Mistake(
            "it adds up the most frequent labels instead of their counts",
            "argmax gives the index of the largest count, and max the count itself.",
            count_correct=lambda counts: counts.argmax(axis=1),
        ),
        Mistake(
            "it counts only the last cluster",
            f"{PURITY_FORMULA} In a loop, add with +=.",
            count_correct=lambda counts: counts[-1].max(),
        ),
        Mistake(
            "it counts only the first cluster",
            f"{PURITY_FORMULA} Check that `return` is outside the loop.",
            count_correct=lambda counts: counts[0].max(),
        ),
        Mistake(
            "it takes one maximum over all clusters",
            PURITY_FORMULA,
            count_correct=np.max,
        ),
        Mistake(
            "it averages the clusters' purities, whatever their sizes",
            f"A large cluster must count for more. {PURITY_FORMULA}",
            total=lambda correct, sizes: (correct / sizes).mean(),
        ),
        Mistake(
            "it returns a count instead of a fraction",
            PURITY_FORMULA,
            total=lambda correct, sizes: correct.sum(),
        ),
        Mistake(
            "it divides by the number of clusters",
            PURITY_FORMULA,
            total=lambda correct, sizes: correct.sum() / len(sizes),
        ),
        Mistake(
            "it returns a percentage",
            "Return a fraction from 0 to 1.",
            total=lambda correct, sizes: 100 * correct.sum() / sizes.sum(),
        ),
    ],
)


def match_pairs(
    counts: Array,
    priority: Callable = lambda count, cluster, label: -count,
    reuses_clusters: bool = False,
    reuses_labels: bool = False,
) -> dict[int, int]:
    """Match the pairs of counts[cluster, label] in increasing order of `priority`."""
    mapping: dict[int, int] = {}
    matched_labels = []
    for cluster, label in sorted(np.ndindex(counts.shape), key=lambda i: priority(counts[i], *i)):
        is_cluster_free = reuses_clusters or cluster not in mapping
        is_label_free = reuses_labels or label not in matched_labels
        if is_cluster_free and is_label_free:
            mapping[cluster] = label
            matched_labels.append(label)
    return mapping


def simulate_greedy(
    y: Array,
    clusters: Array,
    match: Callable = match_pairs,
    to_result: Callable = keep_unchanged,
) -> Any:
    return to_result(match(count_pairs(y, clusters)))


def parse_mapping(result: Any, y: Array, clusters: Array) -> Parts:
    if not isinstance(result, Mapping):
        raise FormatError(f"the result has type {type(result).__name__} but must be a dict")
    mapping = {cluster: label for cluster, label in result.items() if label is not None}
    for value in [*mapping.keys(), *mapping.values()]:
        if not isinstance(value, Real) or value % 1 != 0:
            raise FormatError(f"the dict contains a {type(value).__name__} that is not an integer")
    return {"mapping": {int(cluster): int(mapping[cluster]) for cluster in sorted(mapping)}}


def canonicalize_mapping(parts: Parts, y: Array, clusters: Array) -> Parts:
    """Drop the pairs of known clusters and labels that share no sample: these are optional."""
    optional_pairs = set(product(clusters, y)) - set(zip(clusters, y, strict=True))
    pairs = [pair for pair in parts["mapping"].items() if pair not in optional_pairs]
    is_one_to_one = len(set(parts["mapping"].values())) == len(parts["mapping"])
    return {"mapping": np.array(pairs if is_one_to_one else [*parts["mapping"].items()])}


def has_missing_pairs(actual: Parts, expected: Parts) -> bool:
    return actual["mapping"].items() < expected["mapping"].items()


GREEDY_RULE = "Each step takes the largest count among all unmatched clusters and labels."

# No step has a tie, and only the last case matches a count of 0.
GREEDY_LABELS = Exercise(
    stub=stubs.GREEDY_LABELS,
    reference=greedy_labels,
    simulate=simulate_greedy,
    summarize_input=format_counts,
    parse=parse_mapping,
    canonicalize=canonicalize_mapping,
    also_accepted="without the unmatched clusters",
    cases=[
        Case(*expand_counts([0, 1], [2, 0])),
        Case(*expand_counts([2, 1], [3, 0])),
        Case(*expand_counts([4, 3], [3, 1])),
        Case(*expand_counts([0, 1, 2], [1, 0, 3], [4, 0, 0])),
        Case(*expand_counts([1, 2, 0, 0], [0, 0, 4, 2], [0, 3, 0, 1], [2, 0, 5, 0])),
        Case(*expand_counts([2, 4, 0], [0, 3, 1], [5, 6, 3])),
        renumber_case(*expand_counts([2, 1], [3, 0])),
        Case(
            *expand_counts([1, 0], [0, 2], [3, 1]),
            mistake=Mistake(
                "it cannot handle more clusters than labels",
                "Stop when no label is left. The other clusters map to None, or are left out.",
            ),
        ),
        Case(
            *expand_counts([1, 0, 2], [0, 1, 3]),
            mistake=Mistake(
                "it cannot handle more labels than clusters",
                "Stop when every cluster has a label. The other labels stay unused.",
            ),
        ),
        Case(
            *expand_counts([1, 3], [0, 2]),
            mistake=Mistake(
                "it goes wrong when only counts of 0 are left",
                "If matched rows and columns are set to 0, argmax can pick one again. Use -1.",
            ),
        ),
    ],
    mistakes=[
        Mistake(
            "it gives each cluster its most frequent label, even if that is taken",
            "A label may be used only once. After a match, exclude its label and its cluster.",
            match=lambda counts: match_pairs(counts, reuses_labels=True),
        ),
        Mistake(
            "it matches a cluster again",
            "A later match overwrites the first. After a match, exclude its cluster and its label.",
            match=lambda counts: match_pairs(counts, reuses_clusters=True),
        ),
        Mistake(
            "it goes through the clusters in order",
            GREEDY_RULE,
            match=lambda counts: match_pairs(counts, lambda count, row, _: (row, -count)),
        ),
        Mistake(
            "it goes through the labels in order",
            GREEDY_RULE,
            match=lambda counts: match_pairs(counts, lambda count, _, column: (column, -count)),
        ),
        Mistake(
            "it starts from the smallest count",
            f"{GREEDY_RULE} Sorting puts the smallest first.",
            match=lambda counts: match_pairs(-counts),
        ),
        Mistake(
            "it compares fractions of a cluster instead of counts",
            GREEDY_RULE,
            match=lambda counts: match_pairs(counts / counts.sum(axis=1, keepdims=True)),
        ),
        Mistake(
            "it finds the optimal matching instead of the greedy one",
            f"{GREEDY_RULE} That need not give the largest total.",
            match=lambda counts: dict(zip(*linear_sum_assignment(-counts), strict=True)),
        ),
        Mistake(
            "it maps labels to clusters",
            "The keys must be the clusters, and the values their labels.",
            to_result=lambda mapping: {label: cluster for cluster, label in mapping.items()},
        ),
        Mistake(
            "it stops before all clusters are matched",
            "Its pairs are right. Repeat until no cluster or no label is left.",
            symptom=has_missing_pairs,
        ),
    ],
)
