"""The SVM's default parameter grid: scaled to the data, and extended past an optimum on its edge.

A grid is a list of parameter combinations, such as {"C": 10, "gamma": 0.5}.
"""

from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid

from helpers.validation import Array

Params = dict[str, Any]

C_VALUES = [0.1, 1.0, 10.0, 100.0, 1000.0]
GAMMA_VALUES = [2.0**exponent for exponent in range(-4, 5)]
DEGREES = [2, 3, 4]
C_EXTENSION_FACTOR = 10
GAMMA_EXTENSION_FACTOR = 4
MAX_MEAN_TO_MEDIAN_RATIO = 10  # of the rows' squared norms


def make_default_grid(X: Array, kernel: str) -> list[Params]:
    """Return the initial grid for X (n, d), in the units of X.

    Inner products and squared distances grow with the squared norm of a row. Dividing gamma by it
    (or C, for the linear kernel) gives the same SVMs in any units.
    """
    squared_norm = estimate_squared_norm(X, kernel)
    values: dict[str, list]
    if kernel == "linear":
        values = {"C": [C / squared_norm for C in C_VALUES]}
    elif kernel == "poly":
        values = {"C": C_VALUES, "gamma": [1 / squared_norm], "degree": DEGREES, "coef0": [0, 1]}
    else:
        values = {"C": C_VALUES, "gamma": [gamma / squared_norm for gamma in GAMMA_VALUES]}
    return list(ParameterGrid(values))


def estimate_squared_norm(X: Array, kernel: str) -> float:
    """Return the rows' mean squared norm, capped by the median, which outliers do not inflate."""
    mean = float(np.vdot(X, X)) / len(X)
    if mean == 0:
        return 1.0
    # An outlier also shifts the mean on which X was centered. Only "poly" depends on the origin.
    offsets = X if kernel == "poly" else X - np.median(X, axis=0)
    median = float(np.median(np.einsum("ij,ij->i", offsets, offsets)))
    if median == 0:
        return mean
    return min(mean, MAX_MEAN_TO_MEDIAN_RATIO * median)


def extend_grid(grid: list[Params], best: Params, kernel: str) -> list[Params]:
    """Return the new combinations one step past each edge of `grid` on which `best` lies.

    A new gamma or degree is combined with every C, since a smaller gamma needs a larger C. The
    degree is never lowered: degree 1 is the linear kernel.
    """
    C_values = sorted({params["C"] for params in grid})
    changes = []
    if best["C"] == min(C_values):
        changes.append({"C": [best["C"] / C_EXTENSION_FACTOR]})
    if best["C"] == max(C_values):
        changes.append({"C": [best["C"] * C_EXTENSION_FACTOR]})
    if kernel == "rbf":
        gammas = [params["gamma"] for params in grid]
        if best["gamma"] == min(gammas):
            changes.append({"C": C_values, "gamma": [best["gamma"] / GAMMA_EXTENSION_FACTOR]})
        if best["gamma"] == max(gammas):
            changes.append({"C": C_values, "gamma": [best["gamma"] * GAMMA_EXTENSION_FACTOR]})
    if kernel == "poly":
        degrees = [params["degree"] for params in grid]
        if best["degree"] == max(degrees):
            changes.append({"C": C_values, "degree": [best["degree"] + 1]})
    return [best | change for change in ParameterGrid(changes)]
