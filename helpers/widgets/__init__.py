"""Interactive views. Each is one call on arrays or fitted models, and also saves a static image."""

from helpers.widgets.image_views import confusions, members
from helpers.widgets.iteration_views import centers, iterations
from helpers.widgets.projection_views import components, projection, reconstruction
from helpers.widgets.spectral_view import spectral
from helpers.widgets.svm_view import svm

__all__ = [
    "centers",
    "components",
    "confusions",
    "iterations",
    "members",
    "projection",
    "reconstruction",
    "spectral",
    "svm",
]
