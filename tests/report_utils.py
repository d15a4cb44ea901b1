"""Functions that the tests of reports share."""

import nbformat
from nbformat.v4 import new_code_cell, new_notebook
from pypdf import PdfReader


def save_notebook(path, *cells):
    path.parent.mkdir(exist_ok=True)
    nbformat.write(new_notebook(cells=list(cells)), path)
    return path


def new_parameters_cell(source):
    return new_code_cell(source, metadata={"tags": ["parameters"]})


def read_pdf_pages(file):
    """The text of each page, with whitespace normalized."""
    return [" ".join(page.extract_text().split()) for page in PdfReader(file).pages]
