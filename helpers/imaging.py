"""The image operations behind the descriptors. Each takes a stack of images (n, h, w)."""

from typing import NamedTuple

import numpy as np

from helpers.validation import Array

EPSILON = 1e-20  # added to a denominator that is 0 for a constant image
PIXEL_VARIANCE = 1 / 12  # of a uniform distribution over one pixel's width
CROP_RADIUS = 2  # standard deviations from the centroid to each edge of a normalised image


def rescale_intensity(images: Array) -> Array:
    """Map each image's minimum to 0 and its maximum to 1. A constant image becomes 0."""
    shifted = images - images.min(axis=(1, 2), keepdims=True)
    intensity_range = shifted.max(axis=(1, 2), keepdims=True)
    return shifted / np.where(intensity_range > 0, intensity_range, 1)


def get_border_pixels(images: Array) -> Array:
    """The first and last row and column of each image (n, 2h + 2w)."""
    return np.hstack([images[:, 0], images[:, -1], images[:, :, 0], images[:, :, -1]])


def resize_images(images: Array, height: int, width: int) -> Array:
    """Resize to (n, height, width): by linear interpolation up, and by averaging down."""
    if images.shape[1:] == (height, width):
        return images
    row_weights = _build_resize_matrix(images.shape[1], height)
    column_weights = _build_resize_matrix(images.shape[2], width)
    return row_weights @ images @ column_weights.T


def _build_resize_matrix(old_size: int, new_size: int) -> Array:
    """The weight (new_size, old_size) of each old pixel in each new pixel."""
    positions = (np.arange(new_size) + 0.5) * old_size / new_size - 0.5
    weights = _compute_triangle_weights(positions, old_size, radius=max(1, old_size / new_size))
    return weights / weights.sum(axis=1, keepdims=True)


def _compute_triangle_weights(positions: Array, size: int, radius: float = 1) -> Array:
    """The weights (..., size) of `size` pixels at each position; radius 1 interpolates linearly."""
    distances = np.abs(positions[..., None] - np.arange(size))
    return np.maximum(0, 1 - distances / radius)


class Moments(NamedTuple):
    """The centroid and second central moments of each image's intensity, each (n, 1)."""

    center_x: Array
    center_y: Array
    variance_x: Array
    variance_y: Array
    covariance: Array


def compute_moments(images: Array) -> Moments:
    """The moments of non-negative images, each taken as a probability density."""
    _, height, width = images.shape
    density = images / (images.sum(axis=(1, 2), keepdims=True) + EPSILON)
    density_x = density.sum(axis=1)
    density_y = density.sum(axis=2)
    center_x = (density_x * np.arange(width)).sum(axis=1, keepdims=True)
    center_y = (density_y * np.arange(height)).sum(axis=1, keepdims=True)
    x = np.arange(width) - center_x
    y = np.arange(height) - center_y
    variance_x = (density_x * x**2).sum(axis=1, keepdims=True) + PIXEL_VARIANCE
    variance_y = (density_y * y**2).sum(axis=1, keepdims=True) + PIXEL_VARIANCE
    covariance = (y[:, None, :] @ density @ x[:, :, None])[:, 0]
    return Moments(center_x, center_y, variance_x, variance_y, covariance)


def normalize_moments(images: Array, size: int) -> Array:
    """Resample to (n, size, size): centred, deskewed, and cropped at two standard deviations.

    The narrower axis is scaled by the geometric mean of the two standard deviations, so that a 1
    stays narrower than a 0.
    """
    moments = compute_moments(images)
    skew = moments.covariance / moments.variance_y  # the shift in x from one row to the next
    deskewed_variance_x = moments.variance_x - skew * moments.covariance
    max_variance = np.maximum(deskewed_variance_x, moments.variance_y)
    grid = np.linspace(-CROP_RADIUS, CROP_RADIUS, size)
    offsets_x = (deskewed_variance_x * max_variance) ** 0.25 * grid
    offsets_y = (moments.variance_y * max_variance) ** 0.25 * grid

    # A skew shifts each row as a whole, so interpolate between the rows, then within each row.
    rows = _compute_triangle_weights(moments.center_y + offsets_y, images.shape[1]) @ images
    padded_rows = np.pad(rows, ((0, 0), (0, 0), (1, 2)))  # positions outside the image read 0
    row_centers = 1 + moments.center_x + skew * offsets_y  # 1 is the left padding
    return _interpolate_rows(padded_rows, row_centers[:, :, None] + offsets_x[:, None, :])


def _interpolate_rows(images: Array, positions: Array) -> Array:
    """Interpolate each row linearly at its `positions` (n, h, m), clipped to [0, w - 2]."""
    n_images, height, width = images.shape
    positions = positions.clip(0, width - 2)
    left_columns = np.floor(positions)
    fractions = positions - left_columns

    pixels = images.ravel()
    row_starts = width * np.arange(n_images * height).reshape(n_images, height, 1)
    left_indices = row_starts + left_columns.astype(int)
    left_values = pixels[left_indices]
    right_values = pixels[left_indices + 1]
    return left_values + fractions * (right_values - left_values)


def compute_gradient_histograms(images: Array, n_cells: int, n_directions: int) -> Array:
    """The gradient magnitude by grid cell and direction: (n, n_cells, n_cells, n_directions).

    The images are square. Direction 0 points right, and the others follow clockwise.
    """
    n_images, size, _ = images.shape
    gradient_x, gradient_y = _compute_sobel_gradients(images)
    pixel_histograms = _bin_gradients(gradient_x.ravel(), gradient_y.ravel(), n_directions)

    # Each cell sums the pixels under a Gaussian whose standard deviation is half a cell.
    pixel_centers = (np.arange(size) + 0.5) * n_cells / size
    cell_centers = np.arange(n_cells) + 0.5
    pooling_weights = np.exp(-2 * (pixel_centers - cell_centers[:, None]) ** 2)
    pooled_rows = pooling_weights @ pixel_histograms.reshape(n_images, size, -1)
    return pooling_weights @ pooled_rows.reshape(n_images, n_cells, size, n_directions)


def _compute_sobel_gradients(images: Array) -> tuple[Array, Array]:
    """The x and y derivatives of square images, by the Sobel filter with zero padding."""
    size = images.shape[1]
    next_pixel = np.eye(size, k=1)
    previous_pixel = np.eye(size, k=-1)
    smoothing = next_pixel + 2 * np.eye(size) + previous_pixel
    difference = next_pixel - previous_pixel
    return smoothing @ images @ difference.T, difference @ images @ smoothing


def _bin_gradients(gradient_x: Array, gradient_y: Array, n_directions: int) -> Array:
    """Split each pixel's gradient magnitude between the two nearest directions.

    The gradients are flat (pixels,), and the result is (pixels, n_directions).
    """
    magnitudes = np.sqrt(gradient_x**2 + gradient_y**2)
    bins_per_radian = n_directions / 2 / np.pi
    positions = np.arctan2(gradient_y, gradient_x) * bins_per_radian + n_directions  # all positive
    lower_bins = positions.astype(np.int32)
    fractions = positions - lower_bins

    histograms = np.zeros(len(magnitudes) * n_directions)
    pixel_starts = np.arange(len(magnitudes), dtype=np.int32) * n_directions
    histograms[pixel_starts + lower_bins % n_directions] = magnitudes * (1 - fractions)
    histograms[pixel_starts + (lower_bins + 1) % n_directions] = magnitudes * fractions
    return histograms.reshape(-1, n_directions)
