"""Each claim in the discussions of notebook 2, over several seeds; and its views' models."""

import numpy as np
import pandas as pd
import pytest
from notebook_utils import DISCUSSION_SEEDS, compute_results, is_setup_cell, read_notebook
from scipy.spatial.distance import cdist

from helpers import KMeans, metrics
from helpers.cells import has_tag, list_code_cells
from helpers.report.parameters import apply_settings

pytestmark = [pytest.mark.integration, pytest.mark.slow]

NAME = "02_mnist"
BY_IMAGE = "test, nearest image"
BY_CENTER = "test, nearest centre"
SAME_LABEL = "neighbours with the test image's label"
PUBLISHED_SPC_ACCURACY = 0.992
LEADING_COMPONENTS = 20


@pytest.fixture(scope="module", params=DISCUSSION_SEEDS)
def results(real, request):
    real("mnist")
    return compute_results(NAME, seed=request.param)


def list_runs(results):
    return [run for fold_runs in results.runs.values() for run in fold_runs]


def count_labels_by_cluster(run):
    counts, _, _ = metrics.contingency(run.y_train, run.clusters)
    return counts


def find_clusters_of_ones(run):
    return np.flatnonzero(count_labels_by_cluster(run).argmax(axis=0) == 1)


def normalize_rows(counts):
    return counts / counts.sum(axis=1, keepdims=True)


def list_test_confusions(results):
    folds = [fold for matrices in results.fold_confusions.values() for fold in matrices]
    return [fold["test"] for fold in folds]


def compute_slant(image):
    """The regression slope of the ink's column on its row; negative if it leans to the right."""
    covariance = np.cov(np.indices(image.shape).reshape(2, -1), aweights=image.ravel())
    return covariance[0, 1] / covariance[0, 0]


def compute_greedy_accuracy(X, y, seed):
    clusters = KMeans(10, random_state=seed).fit_predict(X)
    return np.mean(metrics.named(clusters, metrics.greedy_labels(y, clusters)) == y)


def get_step_accuracies(results):
    """K-means; spectral on components, on descriptors, on straightened descriptors; the search."""
    return [step["accuracy"] for step in results.step_scores]


# Part I


def test_pca_mnist_keeps_most_variance_in_few_dimensions(results):
    assert results.kept < results.X.shape[1] / 10
    assert results.retained_variance[results.kept - 1] > 0.8


def test_pixels_adjacent_are_correlated(results):
    images = results.data.images[:5000]
    correlation = np.corrcoef(images[:, :, :-1].ravel(), images[:, :, 1:].ravel())[0, 1]
    assert correlation > 0.7


def test_pca_uncorrelated_pixels_need_several_times_the_components(results):
    weights = np.sort(results.X.var(axis=0))[::-1]  # the eigenvalues of a diagonal covariance
    count = np.searchsorted(weights.cumsum() / weights.sum(), 0.8) + 1
    assert count > 4 * results.required_counts["80%"]


def test_mean_image_border_is_blank(results):
    image = results.mean.reshape(results.shape)
    assert max(image[[0, -1]].max(), image[:, [0, -1]].max()) < 1  # of 255


def test_variance_curve_last_step_costs_more_components(results):
    first_step, last_step = np.diff(list(results.required_counts.values()))
    assert last_step > first_step


def test_first_vector_class_means_put_zeros_and_ones_at_the_ends(results):
    class_means = metrics.group_means(results.X_reduced, results.y)[:, 0]
    assert {class_means.argmin(), class_means.argmax()} == {0, 1}


def test_vectors_of_higher_rank_hold_finer_detail(results):
    images = results.vectors[:150].reshape(-1, *results.shape)
    roughness = (np.diff(images, axis=1) ** 2).sum(axis=(1, 2))
    assert roughness[:10].mean() < roughness[10:50].mean() < roughness[50:].mean()


def test_reconstructions_are_ambiguous_at_two_components_but_not_at_kept(results):
    accuracies = {}
    for m in 2, results.kept:
        run = results.runs_by_count[m]["L2"]  # distances between scores and reconstructions agree
        accuracies[m] = np.mean(run.y_train[run.neighbors] == run.y_test)
    assert accuracies[2] < 0.5
    assert accuracies[results.kept] > 0.95


# The clusters and their names


def test_naming_assignment_example_gives_its_labels(results):
    naming = results.example_naming
    named = {cluster + 1: label for cluster, label in naming.items() if label is not None}
    assert named == {8: 1, 7: 2, 4: 0, 10: 3}


def test_ones_in_every_run_fill_an_upright_and_a_slanted_cluster(results):
    ones = results.y == 1
    for fold_runs in results.runs.values():
        for run, (train, _) in zip(fold_runs, results.splits, strict=True):
            images = results.data.images[train[ones[train]]]
            clusters = run.clusters[ones[train]]
            means = [images[clusters == j].mean(axis=0) for j in find_clusters_of_ones(run)]
            upright, slanted = sorted(means, key=lambda image: abs(compute_slant(image)))
            assert abs(compute_slant(upright)) < 0.15
            assert abs(compute_slant(slanted)) > 0.3
            assert np.minimum(upright, slanted).sum() < 0.5 * np.maximum(upright, slanted).sum()


def test_fours_sevens_and_nines_in_every_run_share_clusters(results):
    for run in list_runs(results):
        counts = count_labels_by_cluster(run)
        shares = counts / counts.sum(axis=0)
        for digit in 4, 7, 9:
            cluster = counts[digit].argmax()
            assert np.sort(shares[[4, 7, 9], cluster])[-2] > 0.15


def test_second_cluster_of_ones_takes_a_leftover_label(results):
    leftover_labels = set()
    for run in list_runs(results):
        counts = count_labels_by_cluster(run)
        cluster_by_label = {run.naming[j]: j for j in find_clusters_of_ones(run)}
        del cluster_by_label[1]
        [(label, cluster)] = cluster_by_label.items()
        assert counts[label, cluster] < 0.2 * counts[:, cluster].sum()
        leftover_labels.add(label)
    assert leftover_labels == {5, 9}


# Confusion matrices


def test_confusions_of_test_images_resemble_those_of_training(results):
    for matrices in results.fold_confusions.values():
        for fold in matrices:
            difference = normalize_rows(fold["test"]) - normalize_rows(fold["training"])
            assert np.abs(difference).max() < 0.1


def test_confusions_in_every_run_have_reliable_predictions_of_zero(results):
    for counts in list_test_confusions(results):
        assert counts[0, 0] > 0.75 * counts[:, 0].sum()


def test_confusions_in_every_run_mix_fours_sevens_and_nines(results):
    for counts in list_test_confusions(results):
        block = normalize_rows(counts)[np.ix_([4, 7, 9], [4, 7, 9])]
        assert (block.sum(axis=1) - block.diagonal()).min() > 0.2


def test_confusions_in_every_run_take_fives_and_eights_for_threes(results):
    for counts in list_test_confusions(results):
        assert normalize_rows(counts)[[5, 8], 3].min() > 0.1


def test_confusions_of_ones_are_in_the_column_of_their_second_cluster(results):
    for run, counts in zip(list_runs(results), list_test_confusions(results), strict=True):
        large_columns = np.flatnonzero(normalize_rows(counts)[1] > 0.25)
        assert set(large_columns) == {run.naming[j] for j in find_clusters_of_ones(run)}


# The number of components


def test_accuracy_up_to_twenty_components_rises(results):
    accuracies = results.accuracy_by_count
    assert (accuracies.loc[LEADING_COMPONENTS] > accuracies.loc[[2, 5, 10]].max()).all()


def test_accuracy_beyond_twenty_components_changes_little_under_l2_and_cosine(results):
    accuracies = results.accuracy_by_count.loc[LEADING_COMPONENTS:, ["L2", "cosine"]]
    assert np.ptp(accuracies.to_numpy(), axis=0).max() < 0.03


def test_accuracy_beyond_twenty_components_falls_under_l1(results):
    accuracies = results.accuracy_by_count["L1"]
    assert accuracies.iloc[-1] < accuracies[LEADING_COMPONENTS] - 0.01


def test_later_components_outweigh_the_leading_ones_only_under_l1(results):
    scores = results.first_scores
    later_scores = scores[:, LEADING_COMPONENTS:]
    assert (later_scores**2).sum() < 0.5 * (scores**2).sum()
    assert np.abs(later_scores).sum() > 0.5 * np.abs(scores).sum()


def test_l2_with_the_weighting_of_l1_loses_accuracy_to_later_components(results):
    scores = results.first_scores[results.first_train]
    rescaled = scores / np.sqrt(scores.std(axis=0))  # each variance becomes its square root
    y = results.y[results.first_train]
    leading_accuracy = compute_greedy_accuracy(rescaled[:, :LEADING_COMPONENTS], y, results.seed)
    assert compute_greedy_accuracy(rescaled, y, results.seed) < leading_accuracy - 0.01


# Conclusions


def test_cosine_in_every_fold_is_best(results):
    accuracies = results.accuracies[BY_IMAGE].unstack("distance")
    assert set(accuracies.idxmax(axis=1)) == {"cosine"}


def test_distances_by_mean_accuracy_rank_cosine_l2_l1(results):
    means = results.mean_accuracies[BY_IMAGE]
    assert 0.6 > means["cosine"] > means["L2"] > means["L1"] > 0.5


def test_training_accuracy_matches_test_by_the_nearest_center(results):
    means = results.mean_accuracies
    assert (means["training"] - means[BY_CENTER]).abs().max() < 0.003


def test_training_accuracy_is_slightly_below_test_by_the_nearest_image(results):
    means = results.mean_accuracies
    assert (means[BY_IMAGE] - means["training"]).between(0.002, 0.02).all()


def test_neighbors_nearly_always_have_the_test_label(results):
    assert results.neighbor_shares.loc[SAME_LABEL].min() > 0.97


def test_neighbors_are_correct_more_often_than_training_images(results):
    shares = results.neighbor_shares
    overall_shares = shares.loc["all training images predicted correctly"]
    assert (shares.loc["neighbours predicted correctly"] > overall_shares + 0.005).all()


def test_neighbors_lie_farther_from_the_borders_where_errors_are_frequent(results):
    scores = results.first_scores[results.first_train, : results.kept]
    for distance, metric in ("L2", "euclidean"), ("L1", "cityblock"), ("cosine", "cosine"):
        run = results.first_runs[distance]
        points = scores / np.linalg.norm(scores, axis=1)[:, None] if metric == "cosine" else scores
        groups = pd.DataFrame(points).groupby(run.clusters)
        centers = groups.median() if distance == "L1" else groups.mean()
        center_distances = np.sort(cdist(scores, centers, metric), axis=1)
        margins = center_distances[:, 1] - center_distances[:, 0]
        is_near_border = margins < np.median(margins)
        is_error = run.train_predictions != run.y_train
        assert margins[run.neighbors].mean() > margins.mean()
        assert is_error[is_near_border].mean() > is_error[~is_near_border].mean() + 0.1


def test_majority_naming_leaves_most_errors(results):
    for run in list_runs(results):
        greedy_error = np.mean(run.train_predictions != run.y_train)
        assert 1 - metrics.purity(run.y_train, run.clusters) > 0.75 * greedy_error


# Beyond the assignment


def test_spectral_clustering_on_components_beats_kmeans(results):
    kmeans, spectral, *_ = get_step_accuracies(results)
    assert spectral > kmeans + 0.1


def test_edge_directions_remove_most_remaining_errors(results):
    _, on_components, on_edges, *_ = get_step_accuracies(results)
    assert 1 - on_edges < 0.5 * (1 - on_components)


def test_straightening_alone_changes_little(results):
    _, _, on_edges, on_straightened, _ = get_step_accuracies(results)
    assert on_straightened == pytest.approx(on_edges, abs=0.01)


def test_search_is_best_and_level_with_spc(results):
    *earlier_steps, search = get_step_accuracies(results)
    assert search > max(earlier_steps)
    assert search == pytest.approx(PUBLISHED_SPC_ACCURACY, abs=0.001)


def test_search_errors_are_mostly_far_from_their_class_mean(results):
    descriptors = results.feature_sets["edge directions, straightened"]
    class_means = metrics.group_means(descriptors, results.y)
    distances = np.linalg.norm(descriptors - class_means[results.y], axis=1)
    assert np.mean(distances[results.error_rows] > np.quantile(distances, 0.8)) > 0.5


# The views


def test_views_after_setup_alone_show_the_first_fold():
    parameters = {"sample": 1500, "seed": 1, "extras": False}
    notebook = apply_settings(read_notebook(NAME), parameters)
    variables = {}
    for cell in list_code_cells(notebook):
        if is_setup_cell(cell) or has_tag(cell, "view"):
            exec(cell.source, variables)

    first_runs = compute_results(NAME, **parameters).first_runs
    assert variables["view_labels"] == first_runs["L2"].test_predictions.tolist()
    for distance, run in first_runs.items():
        assert np.array_equal(variables["player_models"][distance].labels_, run.clusters)
