"""Notebook 1: its answers, and every claim that its discussion cells make on the walking data."""

import inspect

import numpy as np
import pytest
from notebook_utils import DISCUSSION_SEEDS, compute_results
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import roc_curve
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from helpers import PCA, metrics, widgets
from helpers.algorithms.lda import compute_lda_directions

pytestmark = pytest.mark.integration

NAME = "01_walking"
RIDGE = 1e-6  # as the lesson states


@pytest.fixture(scope="module", params=DISCUSSION_SEEDS)
def results(real, request):
    real("walking")
    return compute_results(NAME, seed=request.param)


@pytest.fixture(scope="module")
def components_view(results):
    return widgets.components(results.X, results.y, results.seed)


def compute_absolute_cosine(u, v):
    return abs(u @ v) / (np.linalg.norm(u) * np.linalg.norm(v))


def compute_threshold_accuracy(values, y):
    """The highest accuracy of any threshold on `values`, for two classes."""
    false_positive_rates, true_positive_rates, _ = roc_curve(y, values)
    accuracies = true_positive_rates * y.mean() + (1 - false_positive_rates) * (1 - y.mean())
    return max(accuracies.max(), 1 - accuracies.min())


def compute_scatter_and_difference(results):
    """The assignment's S and m₁ - m₂."""
    residuals = results.subtract_means(results.X, results.y)
    class_means = metrics.group_means(results.X, results.y)
    return residuals.T @ residuals, class_means[0] - class_means[1]


def test_answers_walking_data_match_reference(results):
    answers = [answer for item, _, answer in results.answers if item < 5]
    assert answers == ["0.8256", "27", "57", "0.7984", "0.8252", "0.8252", "1.0000"]
    errors = [sse for _, sse, _, _ in results.reduction_scores]
    assert errors == pytest.approx([6562.27, 11821.99, 14331.17, 43114.20], abs=0.005)
    assert results.lda_accuracies.mean() == pytest.approx(0.984, abs=0.003)


# 1. K-means on all the features


def test_full_clusters_best_start_have_distinct_majorities_and_large_minorities(results):
    counts, _, _ = metrics.contingency(results.y, results.full_clusters)
    assert sorted(counts.argmax(axis=0)) == [0, 1]
    assert counts.min() > 100


def test_full_purity_best_start_is_far_above_one_cluster(results):
    purities = {name: purity for name, _, purity in results.partition_scores}
    assert purities["best start"] > purities["one cluster"] + 0.25


def test_sse_best_and_worst_start_are_close_and_below_the_classes(results):
    errors = {name: sse for name, sse, _ in results.partition_scores}
    assert errors["best start"] <= errors["worst start"] < 1.001 * errors["best start"]
    assert errors["the classes"] > 1.05 * errors["worst start"]


# 2. The principal components


def test_weights_first_component_holds_a_third_and_first_half_nearly_all(results):
    retained_variance = results.weights.cumsum() / results.weights.sum()
    assert retained_variance[0] == pytest.approx(1 / 3, abs=0.02)
    assert retained_variance[results.d // 2] > 0.99


def test_feature_counts_same_variance_are_several_times_the_component_counts(results):
    assert (np.divide(results.feature_counts, results.component_counts) > 4).all()


def test_features_walking_data_mostly_have_a_near_duplicate(results):
    correlations = np.abs(np.corrcoef(results.X.T))
    np.fill_diagonal(correlations, 0)
    assert np.median(correlations.max(axis=0)) > 0.9


# 3. K-means on a few components


def test_pca_purities_two_components_match_all_features(results):
    purities = results.pca_purities
    assert 0.01 < results.full_purity - purities[1] < 0.05
    assert purities[2] == pytest.approx(results.full_purity, abs=0.003)
    assert purities[3] == purities[2]


def test_pca_clusters_two_components_agree_with_all_features(results):
    assert metrics.purity(results.full_clusters, results.pca_clusters[2]) > 0.99


def test_center_difference_all_features_lies_in_the_first_two_components(results):
    centers = metrics.group_means(results.Z, results.full_clusters)
    squared_differences = (centers[0] - centers[1]) ** 2
    assert squared_differences[:2].sum() > 0.98 * squared_differences.sum()


@pytest.mark.parametrize("n_components", [1, 2, 3])
def test_classes_few_components_overlap(results, n_components):
    scores = results.Z[:, :n_components]
    assert LinearDiscriminantAnalysis().fit(scores, results.y).score(scores, results.y) < 0.92


def test_components_view_table_dimensions_shows_the_table_purities(results, components_view):
    expected_purities = results.pca_purities | {results.d: results.full_purity}
    for n_components, expected_purity in expected_purities.items():
        components_view.controls["components"].value = n_components
        titles = [ax.get_title() for ax in components_view.figure.axes]
        assert f"purity {expected_purity:.4f}" in titles


def test_components_view_further_components_leave_the_purity_flat(components_view):
    _, purity_ax, _ = components_view.figure.axes
    counts, purities = purity_ax.lines[0].get_data()
    assert np.ptp(purities[np.asarray(counts) >= 2]) < 0.005


# 4. Linear discriminant analysis


def test_fisher_ratio_first_two_components_peaks_at_twice_the_first(results):
    plane = results.Z[:, :2]
    [direction] = compute_lda_directions(plane, results.y)
    scores = np.column_stack([plane[:, 0], plane @ direction])
    ratios = scores.var(axis=0) / results.subtract_means(scores, results.y).var(axis=0) - 1
    assert ratios[1] / ratios[0] == pytest.approx(2, abs=0.3)
    assert np.abs(direction).min() > 0.5 * np.abs(direction).max()


def test_scatter_rank_duplicates_explain_part_of_the_deficit(results):
    assert 0 < results.n_duplicates < results.d - results.rank


def test_scatter_rank_equals_the_number_of_independent_columns(results):
    assert np.linalg.matrix_rank(np.corrcoef(results.X.T), hermitian=True) == results.rank


def test_inverse_scatter_permuted_columns_raises_or_changes_direction(results):
    scatter, difference = compute_scatter_and_difference(results)
    rng = np.random.default_rng(results.seed)
    cosines = []
    try:
        direction = np.linalg.inv(scatter) @ difference
        for order in [rng.permutation(results.d) for _ in range(20)]:
            permuted_direction = np.linalg.inv(scatter[np.ix_(order, order)]) @ difference[order]
            cosines.append(compute_absolute_cosine(direction[order], permuted_direction))
    except np.linalg.LinAlgError:
        is_reproducible = False
    else:
        is_reproducible = min(cosines) > 0.999  # rounding noise can agree for a few orders
    assert not is_reproducible


def test_discriminant_stated_ridge_matches_the_lesson_formula(results):
    scatter, difference = compute_scatter_and_difference(results)
    covariance = scatter / (results.n - results.k) + RIDGE * np.diag(results.X.var(axis=0))
    expected = np.linalg.solve(covariance, difference)
    assert compute_absolute_cosine(results.discriminants[0], expected) == pytest.approx(1)
    assert inspect.signature(compute_lda_directions).parameters["ridge"].default == RIDGE


def test_lda_purity_separated_classes_exceeds_every_other_purity(results):
    assert compute_threshold_accuracy(results.Z_lda[:, 0], results.y) == pytest.approx(1)
    assert results.lda_purity > max(results.full_purity, *results.pca_purities.values()) + 0.1


def test_splits_walking_data_hold_out_whole_people(results):
    people = results.data.groups
    assert len(results.splits) == 5
    for train, test in results.splits:
        assert set(people[train]).isdisjoint(people[test])


def test_lda_accuracy_held_out_people_falls_slightly(results):
    assert 0 < results.lda_training_accuracy - results.lda_accuracies.mean() < 0.03


def test_lda_accuracy_shuffled_labels_overfits_without_separating(results):
    assert 0.65 < results.shuffled_training_accuracy < 0.76
    assert results.shuffled_accuracies.mean() == pytest.approx(0.5, abs=0.05)
    assert results.n > 4 * results.d


def test_correlations_leading_features_measure_the_size_of_the_acceleration(results):
    assert results.correlations.max() < 0.8
    for name in results.feature_names[np.argsort(-results.correlations)[:8]]:
        assert "Acc" in name
        assert any(statistic in name for statistic in ["max(", "std(", "mad(", "Mag-"])


def test_threshold_accuracy_any_single_feature_is_below_held_out_lda(results):
    accuracies = [compute_threshold_accuracy(column, results.y) for column in results.X.T]
    assert max(accuracies) < results.lda_accuracies.mean() - 0.03


# 5. PCA or LDA?


def test_lda_accuracy_same_classifier_exceeds_pca_most_in_the_worst_fold(results):
    for accuracies in results.pca_accuracies.values():
        mean_margin = results.lda_accuracies.mean() - np.mean(accuracies)
        assert min(results.lda_accuracies) - min(accuracies) > mean_margin > 0.02


def test_lda_accuracy_full_covariance_classifier_still_exceeds_pca(results):
    """The notebook's classifier ignores correlations among scores; that does not decide it."""
    model = make_pipeline(PCA(max(results.pca_accuracies)), LinearDiscriminantAnalysis())
    accuracies = cross_val_score(model, results.X, results.y, cv=results.splits)
    assert accuracies.mean() < results.lda_accuracies.mean() - 0.01


def test_pca_accuracy_more_components_keeps_rising(results):
    means = {m: np.mean(accuracies) for m, accuracies in results.pca_accuracies.items()}
    assert results.pca_purities[3] < means[3] < means[10] < means[30] < means[100]


def test_first_component_has_large_variance_mostly_within_classes(results):
    variance_share, between_share = results.direction_shares["component 1"]
    assert variance_share > 0.3
    assert between_share < 0.5


def test_first_discriminant_has_negligible_variance_mostly_between_classes(results):
    variance_share, between_share = results.direction_shares["discriminant 1"]
    assert variance_share < 1e-4
    assert between_share > 0.95


def test_discriminant_larger_ridge_has_larger_but_small_variance_share(results):
    [direction] = compute_lda_directions(results.X, results.y, ridge=0.1)
    variance_share, _ = results.measure_direction(direction)
    assert results.direction_shares["discriminant 1"][0] < variance_share < 0.01


def test_compute_accuracy_rescaled_and_negated_directions_is_unchanged(results):
    train, test = results.splits[0]
    samples = results.X[train], results.y[train], results.X[test], results.y[test]
    directions = results.vectors[:3]
    factors = np.array([[-1e-9], [1], [1e6]])
    expected = results.compute_accuracy(directions, *samples)
    assert results.compute_accuracy(factors * directions, *samples) == expected
