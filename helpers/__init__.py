"""The methods behind eigenlab's notebooks.

`helpers.plots`, `helpers.widgets`, `helpers.page` and `helpers.report` load only when imported.
"""

from helpers import datasets, features, metrics
from helpers.algorithms.kmeans import KMeans
from helpers.algorithms.lda import LDA
from helpers.algorithms.mixture_estimator import GaussianMixture
from helpers.algorithms.neighbors import nearest_neighbors
from helpers.algorithms.pca import PCA, pca
from helpers.algorithms.spectral import SpectralClustering
from helpers.algorithms.spectral_search import SpectralSearch
from helpers.algorithms.svm import SVMSearch

__all__ = [
    "LDA",
    "PCA",
    "GaussianMixture",
    "KMeans",
    "SVMSearch",
    "SpectralClustering",
    "SpectralSearch",
    "datasets",
    "features",
    "metrics",
    "nearest_neighbors",
    "pca",
]
