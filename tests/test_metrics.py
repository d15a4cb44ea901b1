from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy

from helpers import metrics

labelings = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4)), min_size=1).map(np.transpose)


def expand_counts(counts):
    """Return the labels and clusters that have this contingency table."""
    return [index.ravel().repeat(np.ravel(counts)) for index in np.indices(np.shape(counts))]


def test_greedy_labels_assignment_example_matches_expected_mapping():
    table = [
        [0, 0, 100, 300, 100, 100, 0, 0, 0, 0],
        [0, 100, 0, 0, 0, 0, 0, 400, 100, 0],
        [190, 0, 0, 100, 0, 0, 310, 0, 0, 0],
        [100, 100, 100, 0, 140, 0, 0, 0, 0, 160],
    ]
    y, clusters = expand_counts(table)
    mapping = metrics.greedy_labels(y, clusters + 1)
    assert mapping == dict.fromkeys(range(1, 11)) | {8: 1, 7: 2, 4: 0, 10: 3}
    counts = metrics.confusion(y, metrics.named(clusters + 1, mapping), range(4))
    assert counts.trace() == 1170
    assert counts[:, -1].sum() == 1130  # unmatched clusters count as errors


def test_label_mappings_conflicting_majorities_differ():
    y, clusters = expand_counts([[5, 4], [4, 0]])
    assert metrics.majority_labels(y, clusters) == {0: 0, 1: 0}
    assert metrics.greedy_labels(y, clusters) == {0: 0, 1: 1}
    assert metrics.hungarian_labels(y, clusters) == {0: 1, 1: 0}
    assert metrics.purity(y, clusters) == 9 / 13


def test_greedy_labels_ties_go_to_lowest_index():
    assert metrics.greedy_labels(*expand_counts([[2, 2], [2, 2]])) == {0: 0, 1: 1}


@given(labelings)
def test_clustering_accuracy_any_labeling_is_maximum_over_permutations(labeling):
    y, clusters = labeling
    best = max(np.mean(np.array(mapping)[clusters] == y) for mapping in permutations(range(5)))
    assert metrics.clustering_accuracy(y, clusters) == pytest.approx(best)


def test_nmi_unequal_entropies_divides_by_geometric_mean():
    counts = np.array([[5, 1, 0], [2, 3, 9]])
    cluster_entropy = entropy(counts.sum(axis=0))
    label_entropy = entropy(counts.sum(axis=1))
    mutual_information = cluster_entropy + label_entropy - entropy(counts.ravel())
    expected = mutual_information / np.sqrt(cluster_entropy * label_entropy)
    assert metrics.nmi(*expand_counts(counts)) == pytest.approx(expected)


@given(labelings, st.permutations(["b", "a", "10", "9"]), st.permutations([-7, -1, 0, 50, 10**9]))
def test_scores_renamed_labels_are_unchanged(labeling, labels, cluster_ids):
    y, clusters = labeling
    for score in metrics.purity, metrics.clustering_accuracy, metrics.nmi:
        renamed = score(np.array(labels)[y, None], np.array(cluster_ids)[clusters].tolist())
        assert renamed == pytest.approx(score(y, clusters))


def test_contingency_string_labels_returns_sorted_axes():
    counts, labels, cluster_ids = metrics.contingency(["b", "a", "b"], [7, 7, -1])
    assert counts.tolist() == [[0, 1], [1, 1]]
    assert labels == ["a", "b"]
    assert cluster_ids == [-1, 7]


def test_confusion_unknown_true_label_raises():
    with pytest.raises(ValueError, match="y contains 2"):
        metrics.confusion([0, 2], [0, 1], [0, 1])


def test_confusion_duplicate_labels_raise():
    with pytest.raises(ValueError, match=r"duplicates: \[0, 0, 1\]"):
        metrics.confusion([0, 1], [0, 1], [0, 0, 1])


def test_group_means_uint8_rows_are_in_sorted_group_order():
    X = np.array([[250], [1], [254]], np.uint8)
    assert metrics.group_means(X, ["b", "a", "b"]).tolist() == [[1], [252]]


def test_argsort_by_typicality_uint8_rows_are_ordered_by_distance_from_mean():
    X = np.array([[250, 0], [0, 0], [100, 90], [110, 0], [40, 10]], np.uint8)  # mean (100, 20)
    assert metrics.argsort_by_typicality(X).tolist() == [3, 4, 2, 1, 0]


def test_argsort_by_typicality_no_rows_gives_empty_index():
    X = np.empty((0, 3))
    assert X[metrics.argsort_by_typicality(X)].shape == (0, 3)
