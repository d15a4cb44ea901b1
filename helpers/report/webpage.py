"""Render a report as one self-contained HTML file, with embedded images and MathML formulas."""

from html import escape
from pathlib import Path

from bs4 import BeautifulSoup

from helpers.report.cover import Cover
from helpers.report.pandoc import run_pandoc

PANDOC_OPTIONS = ["--mathml", "--embed-resources", "--toc", "--toc-depth=2", "--quiet"]


def render_webpage(document: BeautifulSoup, cover: Cover, build_directory: Path) -> str:
    """The content of the HTML file. `build_directory` holds the document's images."""
    fields = [("date", cover.date), ("warning", cover.warning)]
    fields += [("person", "\n".join(person)) for person in cover.people]
    variables = [f"--variable={name}:{escape(text)}" for name, text in fields if text]
    return run_pandoc(document, "html", build_directory, *PANDOC_OPTIONS, *variables)
