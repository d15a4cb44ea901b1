"""The six data sets of the assignments, and `read` for a file of your own."""

from helpers.datasets.catalog import CATALOG
from helpers.datasets.dataset import LOADED, Dataset
from helpers.datasets.loaders import (
    load_letters,
    load_mnist,
    load_pie,
    load_points,
    load_usps,
    load_walking,
    read,
)
from helpers.datasets.store import fetch, origin

__all__ = [
    "CATALOG",
    "LOADED",
    "Dataset",
    "fetch",
    "load_letters",
    "load_mnist",
    "load_pie",
    "load_points",
    "load_usps",
    "load_walking",
    "origin",
    "read",
]
