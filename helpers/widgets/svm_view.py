"""The view of an SVM's decision boundary."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from helpers import SVMSearch, plots
from helpers.widgets.controls import create_dropdown, create_slider
from helpers.widgets.inputs import validate_2d_points
from helpers.widgets.view import View

KERNELS = ("linear", "poly", "rbf")
C_VALUES = (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000)
GAMMA_VALUES = (0.03, 0.1, 0.3, 1, 3, 10, 30, 100)
DEGREES = (1, 2, 3, 4, 5)


def svm(X: ArrayLike, y: ArrayLike, names: Sequence | None = None) -> View:
    """The decision boundary by kernel, C, gamma and degree, on points (n, 2).

    The points are centred and scaled to a total variance of 1.
    """
    X = validate_2d_points(X)
    scale = np.sqrt(X.var(axis=0).sum())
    X = X - X.mean(axis=0)
    if scale > 0:
        X /= scale

    def draw(ax: Axes, kernel: str, C: float, gamma: float, degree: int) -> None:
        grid = {"C": [C]}
        if kernel != "linear":
            grid["gamma"] = [gamma]
        if kernel == "poly":
            grid["degree"] = [degree]
            grid["coef0"] = [1]
        controls["gamma"].disabled = "gamma" not in grid
        controls["degree"].disabled = "degree" not in grid
        model = SVMSearch(kernel, grid, cv=2).fit(X, y)
        title = f"{len(model.support_)} support vectors, training accuracy {model.score(X, y):.3f}"
        plots.boundary(ax, model, X, y, names=names, title=title)

    controls = {
        "kernel": create_dropdown(KERNELS, "rbf"),
        "C": create_slider(C_VALUES, 10, continuous_update=False),
        "gamma": create_slider(GAMMA_VALUES, 1, continuous_update=False),
        "degree": create_slider(DEGREES, 3, continuous_update=False),
    }
    caption = "An SVM's boundary (solid), margins (dashed) and support vectors (ringed)."
    return View(caption, draw, controls, size=(5.5, 3.8))
