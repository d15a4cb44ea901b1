"""The half differences, the image descriptors, and their blockwise evaluation."""

import numpy as np
import pytest
from scipy import ndimage

from helpers import SpectralClustering, datasets, metrics, nearest_neighbors
from helpers.features import DigitFeatures, FaceFeatures, half_differences


@pytest.fixture(scope="module")
def digits():
    return datasets.load_mnist().sample(600)


def compute_descriptors(images, descriptor_class=DigitFeatures):
    return descriptor_class(images.shape[1:]).fit_transform(images.reshape(len(images), -1))


def find_nearest_indices(references, queries):
    _, indices = nearest_neighbors(references, queries)
    return indices[:, 0]


def test_half_differences_odd_sides_assign_middle_to_second_half():
    image = np.arange(15).reshape(1, 3, 5)
    assert half_differences(image).tolist() == [[33 - 72, 10 - 95]]


def test_half_differences_flat_images_raise_value_error():
    with pytest.raises(ValueError, match=r"shape \(n, height, width\); got \(2, 9\)"):
        half_differences(np.ones((2, 9)))


@pytest.mark.integration
def test_digit_features_inverted_and_rescaled_intensity_gives_same_descriptors(digits):
    inverted = 0.9 - digits.images / 400
    assert np.allclose(compute_descriptors(digits.images), compute_descriptors(inverted), atol=1e-6)


def translate_images(images):
    return np.pad(images, ((0, 0), (9, 0), (0, 30)))


def upscale_images(images):
    return ndimage.zoom(images, (1, 3, 3), order=1)


def shear_images(images):
    padded = np.pad(images, ((0, 0), (0, 0), (0, 12)))
    return ndimage.affine_transform(padded, [[1, 0, 0], [0, 1, 0], [0, -0.3, 1]], order=1)


def add_noise(images):
    return images + np.random.default_rng(0).normal(0, 10, images.shape)


@pytest.mark.integration
@pytest.mark.parametrize("distort", [translate_images, upscale_images, shear_images, add_noise])
def test_digit_features_distorted_image_is_nearest_to_original(digits, distort):
    original = compute_descriptors(digits.images)
    distorted = compute_descriptors(distort(digits.images.astype(float)))
    assert np.mean(find_nearest_indices(original, distorted) == np.arange(len(digits))) > 0.85


@pytest.mark.integration
def test_digit_features_small_sample_clusters_with_high_nmi(digits):
    labels = SpectralClustering(10, random_state=0).fit_predict(compute_descriptors(digits.images))
    assert metrics.nmi(digits.y, labels) > 0.85


@pytest.mark.parametrize("size", [20, 32, 96])
def test_face_features_opposite_illumination_matches_same_face(size):
    scale = size / 32
    noise = np.random.default_rng(0).random((30, size, size))
    faces = np.exp(5 * scale * ndimage.gaussian_filter(noise, (0, scale, scale)))
    lit_from_left = compute_descriptors(faces * np.linspace(1, 0.1, size), FaceFeatures)
    lit_from_right = compute_descriptors(faces * np.linspace(0.2, 3, size), FaceFeatures)
    assert np.array_equal(find_nearest_indices(lit_from_left, lit_from_right), np.arange(30))


@pytest.mark.parametrize("descriptor_class", [DigitFeatures, FaceFeatures])
@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (2, 2), (9, 130)])
def test_descriptors_any_shape_have_unit_norm_or_zero_if_constant(descriptor_class, shape):
    images = np.random.default_rng(0).random((4, *shape))
    images[0] = 0.7
    norms = np.linalg.norm(compute_descriptors(images, descriptor_class), axis=1)
    assert np.allclose(norms, np.ptp(images, axis=(1, 2)) > 0)


def test_descriptors_mismatched_image_shape_raises_value_error():
    with pytest.raises(ValueError, match="3 × 4 image has 12 pixels, but X has 10"):
        DigitFeatures((3, 4)).fit(np.ones((2, 10)))
