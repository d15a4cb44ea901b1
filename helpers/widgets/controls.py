"""Constructors of the controls that several views use."""

from collections.abc import Iterable
from typing import Any

import ipywidgets as ui

DEFAULT_MAX_CLUSTERS = 8


def create_slider(options: Iterable, value: Any, *, continuous_update: bool) -> ui.SelectionSlider:
    """A slider over `options`. Without `continuous_update`, its value changes on release."""
    return ui.SelectionSlider(
        options=list(options), value=value, continuous_update=continuous_update
    )


def create_cluster_count_slider(n_clusters: int) -> ui.IntSlider:
    """A slider for the number of clusters, whose value changes on release."""
    maximum = max(n_clusters, DEFAULT_MAX_CLUSTERS)
    return ui.IntSlider(n_clusters, min=1, max=maximum, continuous_update=False)


def create_dropdown(options: Iterable, value: Any = None) -> ui.Dropdown:
    """A dropdown of values or (label, value) pairs, set to `value` or else to the first."""
    dropdown = ui.Dropdown(options=list(options), layout={"width": "240px"})
    if value is not None:
        dropdown.value = value
    return dropdown


def create_index_dropdown(labels: Iterable, index: int = 0) -> ui.Dropdown:
    """A dropdown of `labels`, whose value is the index of the selected one."""
    options = [(str(label), label_index) for label_index, label in enumerate(labels)]
    return create_dropdown(options, index)
