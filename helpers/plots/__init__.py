"""Plotting functions. Each draws on the `ax` that it is given, labels it, and fits no model."""

from helpers.plots.curves import bars, curve, histograms, spectrum, variance_curve
from helpers.plots.heat_maps import confusion_matrix, heat_map, search_map
from helpers.plots.images import edges, montage
from helpers.plots.points import boundary, clusters, ellipses, graph, scatter, solid

__all__ = [
    "bars",
    "boundary",
    "clusters",
    "confusion_matrix",
    "curve",
    "edges",
    "ellipses",
    "graph",
    "heat_map",
    "histograms",
    "montage",
    "scatter",
    "search_map",
    "solid",
    "spectrum",
    "variance_curve",
]
