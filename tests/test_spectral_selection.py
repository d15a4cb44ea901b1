"""`SpectralSearch`'s choice without labels, against its most accurate candidate."""

import numpy as np
import pytest
from sklearn import datasets
from sklearn.preprocessing import normalize, scale

from helpers import SpectralSearch, metrics
from helpers.features import DigitFeatures, FaceFeatures


def make_gaussians(sizes, centers, deviations=1.0, seed=0):
    return datasets.make_blobs(
        list(sizes), centers=np.array(centers), cluster_std=deviations, random_state=seed
    )


def make_separated_cases(seed):
    """Clearly separated clusters by name, at size ratios from 1:1 to 10:1."""
    cases = {}
    for sizes in (400, 400), (600, 200), (1000, 100), (200, 20):
        cases[f"2-D Gaussians {sizes}"] = make_gaussians(sizes, [[0, 0], [6, 0]], seed=seed)
        cases[f"10-D Gaussians {sizes}"] = make_gaussians(sizes, 5 * np.eye(2, 10), seed=seed)
    for sizes in (200, 200), (280, 100), (800, 80):
        cases[f"moons {sizes}"] = datasets.make_moons(sizes, noise=0.08, random_state=seed)
    for sizes in (300, 300), (600, 60), (100, 500):
        circles = datasets.make_circles(sizes, noise=0.05, factor=0.4, random_state=seed)
        cases[f"circles {sizes}"] = circles
    for sizes in (900, 300, 100), (500, 500, 50), (500, 50, 50):
        centers = np.array([[0, 0], [7, 0], [3.5, 6]])
        cases[f"three Gaussians {sizes}"] = make_gaussians(sizes, centers, seed=seed)
        unequal = make_gaussians(sizes, 1.5 * centers, [0.4, 2, 1], seed)
        cases[f"unequal densities {sizes}"] = unequal
    return cases


def subsample_classes(X, y, sizes):
    """The first `sizes[i]` rows of the i-th class."""
    pairs = zip(np.unique(y), sizes, strict=False)
    rows = np.concatenate([np.flatnonzero(y == label)[: round(size)] for label, size in pairs])
    return X[rows], y[rows]


def compute_accuracies(X, y, seed=0):
    """The accuracy of the chosen candidate, and that of the best one (an upper bound)."""
    search = SpectralSearch(len(np.unique(y)), seed).fit(X)
    accuracies = [metrics.clustering_accuracy(y, c.labels) for c in search.candidates_]
    return accuracies[search.best_index_], max(accuracies)


@pytest.mark.parametrize("name", make_separated_cases(0))
@pytest.mark.integration
def test_search_recovers_separated_clusters_at_any_size_ratio(name):
    assert compute_accuracies(*make_separated_cases(0)[name])[0] >= 0.98


def test_search_keeps_a_tiny_cluster_that_is_disconnected():
    assert compute_accuracies(*make_gaussians((1000, 25), [[0, 0], [30, 0]]))[0] == 1


@pytest.mark.parametrize("sizes", [np.linspace(1100, 110, 10), [1100] + 9 * [110]])
@pytest.mark.integration
def test_search_recovers_unequal_usps_classes(real, sizes):
    data = real("usps")
    X, y = subsample_classes(data.X, data.y, sizes)
    assert compute_accuracies(DigitFeatures(data.image_shape).fit_transform(X), y)[0] >= 0.99


@pytest.mark.slow
def test_search_mean_accuracy_loss_is_below_the_limit(real):
    tables = {}
    for name in "iris", "wine", "breast_cancer", "digits":
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        tables |= {name: (X, y), f"{name}, standardized": (scale(X), y)}
    tables["walking"] = real("walking").X, real("walking").y
    equal_images, unequal_images = {}, {}
    for name, start in ("usps", 0), ("pie", 0), ("mnist", 60_000):
        data = real(name)
        X, y = data.X[start:], data.y[start:]
        descriptor = (FaceFeatures if name == "pie" else DigitFeatures)(data.image_shape)
        largest = np.bincount(y).max()
        sizes = np.linspace(largest, largest / (3 if name == "pie" else 10), len(data.class_names))
        for kind, Z in ("pixels", normalize(X)), ("descriptors", descriptor.fit_transform(X)):
            equal_images[f"{name} {kind}"] = Z, y
            unequal_images[f"{name} {kind}, unequal"] = subsample_classes(Z, y, sizes)

    losses = {}
    for group in make_separated_cases(1), tables, equal_images, unequal_images:
        for name, (X, y) in group.items():
            chosen, best = compute_accuracies(X, y)
            losses[name] = best - chosen
            print(f"\n{name}: {chosen:.3f} of {best:.3f}", end="")
        print(f"\n{len(group)} cases: mean loss {np.mean([losses[name] for name in group]):.4f}")
    print(f"\nall {len(losses)}: mean loss {np.mean([*losses.values()]):.4f}")
    assert np.mean([*losses.values()]) <= 0.03


def test_search_rejected_refit_keeps_the_previous_candidates():
    X = np.random.default_rng(0).normal(size=(40, 2))
    search = SpectralSearch(2, 0, neighbors=(5,), bandwidths=(1.0,), extra_steps=False).fit(X)
    with pytest.raises(ValueError):
        search.fit(np.ones_like(X))
    assert np.array_equal(search.candidates_[search.best_index_].labels, search.labels_)
