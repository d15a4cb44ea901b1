"""Seeded data: the default 2-D sample, and a stand-in for each data set that is downloaded.

`RandomState` is used because NumPy promises never to change its streams.
"""

import numpy as np
from scipy import ndimage

from helpers.datasets import originals
from helpers.datasets.arrays import USPS_LABELS
from helpers.datasets.catalogue import CATALOGUE, GENERATED
from helpers.datasets.dataset import Dataset
from helpers.paths import DATA
from helpers.validation import Array


def points() -> Dataset:
    """Three tilted Gaussians of unequal weight that overlap a little."""
    rng = np.random.RandomState(0)
    weights = np.array([0.5, 0.3, 0.2])
    means = np.array([[0.0, 0.0], [6.5, -0.5], [5.0, 3.6]])
    covariances = np.array(
        [[[3.0, 1.6], [1.6, 1.6]], [[1.0, -0.4], [-0.4, 0.9]], [[0.8, 0.25], [0.25, 0.4]]]
    )
    y = rng.choice(3, 600, p=weights)
    offsets = np.einsum("nij,nj->ni", np.linalg.cholesky(covariances)[y], rng.randn(len(y), 2))
    X = (means[y] + offsets).round(4)  # the same digits on every machine
    return Dataset(X, y=y, true_mixture=(weights, means, covariances))


def walking() -> Dataset:
    """Vigour dominates the variance but only hints at the class; a quiet direction settles it."""
    rng = np.random.RandomState(0)
    y = np.repeat([0, 1], [986, 1073])
    walker = rng.randint(21, size=len(y))
    n_factors, n_sensors, n_repeats = 80, 456, 21
    factors = 0.5 * rng.randn(21, n_factors)[walker] + 0.85 * rng.randn(len(y), n_factors)
    factors[:, 0] = 0.75 * factors[:, 0] + 0.66 * (1 - 2 * y)
    factors[:, 9] = 0.35 * factors[:, 9] + 0.94 * (1 - 2 * y)
    strengths = np.r_[0.15, 0.06 * np.arange(1, n_factors) ** -0.42]
    X = factors * strengths @ rng.randn(n_factors, n_sensors) + 0.05 * rng.randn(len(y), n_sensors)
    X = np.tanh(X + rng.uniform(-0.6, 0.2, n_sensors))
    names = [f"sensor {number}" for number in range(1, n_sensors + 1)]
    return Dataset(
        np.hstack([X, X[:, :n_repeats]]),  # repeated columns make the scatter matrix singular
        "Simulated sensor features of 21 walkers",
        y=y,
        groups=walker + 1,
        feature_names=names + [f"{name} again" for name in names[:n_repeats]],
        class_names=["down", "up"],
        credit=GENERATED,
    )


def usps() -> Dataset:
    """The first 1,100 of each MNIST digit, cropped and shrunk, in USPS's order: 1, …, 9, 0."""
    mnist = originals.mnist(DATA / "mnist")
    rows = np.concatenate([np.flatnonzero(mnist.y == d)[:1100] for d in USPS_LABELS[::1100]])
    shrink = ndimage.zoom(np.eye(28)[3:25], (16 / 22, 1), order=1)  # acts on one axis
    images = shrink @ mnist.X[rows].reshape(-1, 28, 28) @ shrink.T
    source = "MNIST digits scaled to 16 × 16"
    return _pictures(images, source, USPS_LABELS.copy(), CATALOGUE["mnist"].credit)


def pie() -> Dataset:
    """Shaded faces under 21 lamps, without and then with room light: light outweighs identity."""
    rng = np.random.RandomState(0)
    down, across = np.mgrid[-1:1:32j, -1:1:32j]

    def spot(x: float, y: float, width: float, height: float) -> Array:
        """A soft spot at (±x, y), moved and sized a little differently for each person."""
        x, y = x * rng.normal(1, 0.08), y + rng.normal(0, 0.03)
        width, height = rng.normal(1, 0.12, 2) * (width, height)
        return np.exp(-(((abs(across) - x) / width) ** 2) - ((down - y) / height) ** 2)

    turns = np.linspace(-1.2, 1.2, 21)
    lamps = np.c_[rng.uniform(-0.3, 0, 21), np.sin(turns), np.cos(turns)]
    faces = []
    for _ in range(68):
        eyes, brows = spot(0.45, -0.5, 0.17, 0.09), spot(0.47, -0.78, 0.28, 0.06)
        nose, mouth = spot(0, 0.05, 0.17, 0.33), spot(0, 0.62, 0.36, 0.07)
        marks = ndimage.gaussian_filter(rng.randn(32, 32), 1.3)
        skin = (1 - 0.75 * eyes) * (1 - 0.6 * brows) * (1 - 0.5 * mouth) * np.exp(0.75 * marks)
        depth = np.sqrt(2 - 1.3 * across**2 - 0.4 * down**2) + 0.28 * nose - 0.05 * eyes
        normals = np.dstack([*np.gradient(-depth, 2 / 31), np.ones_like(depth)])
        normals /= np.linalg.norm(normals, axis=2, keepdims=True)
        lit = np.einsum("hwc,lc->lhw", normals, lamps).clip(0)
        faces.append(rng.uniform(130, 170) * skin * np.vstack([lit + 0.06, 0.8 * lit + 0.4]))
    images = np.vstack(faces) + rng.normal(0, 2, (68 * 42, 32, 32))
    source = "Synthetic faces under moving lights"
    return _pictures(images, source, np.repeat(np.arange(1, 69), 42))


def letters() -> Dataset:
    """H, L and T in matplotlib's own bold font, with jitter and noise."""
    from matplotlib import get_data_path
    from PIL import Image, ImageDraw, ImageFont

    rng = np.random.RandomState(0)
    font = ImageFont.truetype(f"{get_data_path()}/fonts/ttf/DejaVuSans-Bold.ttf", 60)
    images = []
    for letter in rng.permutation(list("HLT" * 100)):
        glyph = Image.new("L", (80, 80))
        ImageDraw.Draw(glyph).text((40, 40), letter, fill=255, font=font, anchor="mm")
        box = np.array(glyph.getbbox()) + rng.uniform(-3, 3, 4)
        ink = np.asarray(glyph.resize((10, 10), box=tuple(box))) / 255
        images.append(rng.uniform(190, 250) - rng.uniform(130, 190) * ink + 10 * rng.randn(10, 10))
    return _pictures(np.array(images), "The letters H, L and T, drawn from a font with noise")


def _pictures(
    images: Array, source: str, y: Array | None = None, credit: str = GENERATED
) -> Dataset:
    X = images.round().clip(0, 255).astype(np.uint8).reshape(len(images), -1)
    return Dataset(X, source, y=y, image_shape=images.shape[1:], credit=credit)
