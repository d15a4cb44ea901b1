"""Features and descriptors of images. None of them uses the labels."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin

from helpers import imaging
from helpers._accelerated.blocks import apply_in_blocks
from helpers.imaging import EPSILON
from helpers.validation import Array, check_integer, check_memory, validate_matrix, validate_samples

DIGIT_SIZE = 24  # pixels a side, after preprocessing
DIGIT_CELLS = 6  # histograms a side
DIGIT_DIRECTIONS = 12  # bins a histogram
MAX_POLARITY_SAMPLES = 1000  # images from which DigitFeatures learns `dark_ink_`
NOISE_MARGIN = 2.5  # ink exceeds the background level by this multiple of its spread
MAX_INK_THRESHOLD = 0.5  # of an image's intensity range

FACE_SIZE = 32  # a larger image is downscaled to about FACE_SIZE² pixels
LOG_OFFSET = 0.7  # times the mean intensity; keeps the logarithm from amplifying noise in shadows
ILLUMINATION_SIGMA = 1  # pixels; the width of the blur that estimates the illumination
SATURATION_CONTRAST = 2  # tanh saturates beyond this multiple of an image's contrast


def half_differences(images: ArrayLike) -> Array:
    """Two features (n, 2) of images (n, h, w): the pixel sums left - right and upper - lower.

    If a side is odd, its middle pixels belong to the right or the lower half.
    """
    images = _validate_images(images)
    _, height, width = images.shape
    left = images[:, :, : width // 2].sum(axis=(1, 2))
    right = images[:, :, width // 2 :].sum(axis=(1, 2))
    upper = images[:, : height // 2, :].sum(axis=(1, 2))
    lower = images[:, height // 2 :, :].sum(axis=(1, 2))
    return np.column_stack([left - right, upper - lower])


def _validate_images(images: ArrayLike) -> Array:
    """`images` as a finite float64 array (n, h, w)."""
    images = np.asarray(images)
    if images.ndim != 3 or not images.size:
        raise ValueError(f"images must have shape (n, height, width); got {images.shape}.")
    X = validate_matrix(images.reshape(len(images), -1), "images")
    return X.reshape(images.shape)


class _ImageDescriptor(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Maps each flat row-major image of X (n, h * w) to a unit vector, independently."""

    image_shape: tuple[int, int]

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Validate X against `image_shape`; y is ignored."""
        images = self._reshape_to_images(X, reset=True)
        self._fit_images(images)
        self._n_features_out = self._compute_features(images[:1]).shape[1]
        return self

    def transform(self, X: ArrayLike) -> Array:
        """The descriptors (n, d). A constant image gives zeros."""
        images = self._reshape_to_images(X, reset=False)
        n_bytes = 8 * len(images) * self._n_features_out
        check_memory(n_bytes, f"A table of {len(images):,} descriptors")
        values_per_image = DIGIT_DIRECTIONS * (images[0].size + DIGIT_SIZE**2)  # at most
        return apply_in_blocks(self._compute_descriptors, images, values_per_image)

    def prepare(self, X: ArrayLike) -> Array:
        """The preprocessed images (n, height, width) from which the descriptors are computed."""
        return self._preprocess_images(self._reshape_to_images(X, reset=False))

    def _reshape_to_images(self, X: ArrayLike, reset: bool) -> Array:
        X = validate_samples(self, X, reset=reset, allow_uint8=True)
        if np.shape(self.image_shape) != (2,):
            raise ValueError(f"image_shape must be (height, width); got {self.image_shape!r}.")
        height = check_integer(self.image_shape[0], "image_shape[0]")
        width = check_integer(self.image_shape[1], "image_shape[1]")
        if height * width != X.shape[1]:
            raise ValueError(
                f"A {height} × {width} image has {height * width} pixels, "
                f"but X has {X.shape[1]} feature(s)."
            )
        return X.reshape(-1, height, width)

    def _compute_descriptors(self, images: Array) -> Array:
        features = self._compute_features(images)
        return features / (np.linalg.norm(features, axis=1, keepdims=True) + EPSILON)

    def _fit_images(self, images: Array) -> None:
        """Set the fitted attributes, if the descriptor has any."""

    def _preprocess_images(self, images: Array) -> Array:
        raise NotImplementedError

    def _compute_features(self, images: Array) -> Array:
        """The descriptors (n, d) before normalisation."""
        raise NotImplementedError


class DigitFeatures(_ImageDescriptor):
    """Histograms of gradient directions on a 6 × 6 grid, for images of one character.

    `fit` learns `dark_ink_`: whether the background is light. `prepare` gives (n, 24, 24) images
    of light ink on a zero background, normalised in position, slant and size unless
    `straighten=False`.
    """

    def __init__(self, image_shape: tuple[int, int], straighten: bool = True) -> None:
        self.image_shape = image_shape
        self.straighten = straighten

    def _fit_images(self, images: Array) -> None:
        step = 1 + len(images) // MAX_POLARITY_SAMPLES
        sample = imaging.rescale_intensity(images[::step])
        # The background fills the corners and most of the other pixels.
        corners = sample[:, [0, 0, -1, -1], [0, -1, 0, -1]]
        background_level = (sample.mean() + corners.mean()) / 2
        self.dark_ink_ = bool(background_level > 0.5)

    def _preprocess_images(self, images: Array) -> Array:
        ink = imaging.rescale_intensity(images)
        if self.dark_ink_:
            ink = 1 - ink
        ink = _subtract_background(ink)
        is_constant = np.ptp(images, axis=(1, 2)) == 0
        ink[is_constant] = 0
        if not self.straighten:
            return imaging.resize_images(ink, DIGIT_SIZE, DIGIT_SIZE)
        # normalize_moments interpolates without averaging, so large images are downscaled first.
        height = min(ink.shape[1], 2 * DIGIT_SIZE)
        width = min(ink.shape[2], 2 * DIGIT_SIZE)
        return imaging.normalize_moments(imaging.resize_images(ink, height, width), DIGIT_SIZE)

    def _compute_features(self, images: Array) -> Array:
        ink = self._preprocess_images(images)
        histograms = imaging.compute_gradient_histograms(ink, DIGIT_CELLS, DIGIT_DIRECTIONS)
        # The square root keeps one strong edge from dominating the descriptor.
        return np.sqrt(histograms).reshape(len(images), -1)


def _subtract_background(ink: Array) -> Array:
    """Subtract each image's background level and noise, estimated from its border; clip at 0."""
    border = np.sort(imaging.get_border_pixels(ink), axis=1)
    n_border_pixels = border.shape[1]
    background_level = border[:, n_border_pixels // 4]  # the 25th percentile
    noise_spread = background_level - border[:, n_border_pixels // 20]  # down to the 5th
    threshold = np.minimum(background_level + NOISE_MARGIN * noise_spread, MAX_INK_THRESHOLD)
    return np.maximum(ink - threshold[:, None, None], 0)


class FaceFeatures(_ImageDescriptor):
    """The texture of aligned faces, normalised for illumination.

    Illumination is multiplicative and varies slowly, so a high-pass filter of the log-intensity
    removes it. The contrast is then normalised, and tanh compresses highlights and shadow edges.
    `prepare` gives the result as images of up to about 32 × 32 values between -1 and 1.
    """

    def __init__(self, image_shape: tuple[int, int]) -> None:
        self.image_shape = image_shape

    def _preprocess_images(self, images: Array) -> Array:
        scale = min(1, FACE_SIZE / np.sqrt(images[0].size))
        height = max(1, round(images.shape[1] * scale))
        width = max(1, round(images.shape[2] * scale))
        intensity = imaging.resize_images(imaging.rescale_intensity(images), height, width)

        offset = LOG_OFFSET * intensity.mean(axis=(1, 2), keepdims=True) + EPSILON
        log_intensity = np.log1p(intensity / offset)
        illumination = ndimage.gaussian_filter(log_intensity, ILLUMINATION_SIGMA, axes=(1, 2))
        texture = log_intensity - illumination

        # The power mean with exponent 1/2 is robust to a few extreme pixels.
        contrast = np.sqrt(np.abs(texture)).mean(axis=(1, 2), keepdims=True) ** 2
        return np.tanh(texture / (SATURATION_CONTRAST * contrast + EPSILON))

    def _compute_features(self, images: Array) -> Array:
        return self._preprocess_images(images).reshape(len(images), -1)
