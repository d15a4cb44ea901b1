"""A report's last section: its data sources, parameters and software versions."""

import platform
from collections.abc import Iterable, Mapping
from html import escape
from importlib.metadata import distributions
from typing import Any

from helpers.provenance import LoadRecord

PACKAGE_NAMES = ["eigenlab", "numpy", "scipy", "scikit-learn", "numba", "pandas", "matplotlib"]


def render_colophon(records: Iterable[LoadRecord], parameters: Mapping[str, Any]) -> str:
    """The section as HTML, with one paragraph for each distinct entry."""
    entries = [(record["name"], f"{record['source']}. {record['credit']}") for record in records]
    if parameters:
        assignments = [f"{name}={value!r}" for name, value in parameters.items()]
        entries.append(("Parameters", ", ".join(assignments)))
    entries.append(("Software", _format_versions()))
    paragraphs = [
        f"<p><b>{escape(label)}.</b> {escape(text)}.</p>" for label, text in dict.fromkeys(entries)
    ]
    return "<h2>Data, parameters and software</h2>" + "".join(paragraphs)


def _format_versions() -> str:
    versions = {"Python": platform.python_version()}
    for name in PACKAGE_NAMES:
        for distribution in distributions(name=name):  # none for eigenlab in an unzipped hand-in
            versions[name] = distribution.version
    return ", ".join(f"{name} {version}" for name, version in versions.items())
