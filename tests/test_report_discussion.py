"""A report keeps an unedited discussion only for the experiment that it is about."""

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from report_utils import new_parameters_cell, read_pdf_pages

from helpers.report.discussion import (
    remove_inapplicable_answers,
    stamp_discussions,
    warn_about_missing_answers,
)
from helpers.report.make import report
from helpers.report.parameters import apply_settings

QUESTION = "**Discussion.** *Do the clusters\noverlap?*"
DISCUSSION = f"{QUESTION}\n\nOn the points, hardly.\n\nTwo of them touch."
REFERENCE_DATA = [{"name": "2-D points", "is_reference": True}]
OTHER_DATA = [*REFERENCE_DATA, {"name": "Letters stand-in", "is_reference": False}]


@pytest.fixture
def notebook():
    """A stamped notebook, as it is read from a file."""
    cells = [
        new_parameters_cell("seed = 0\nextras = True\nsizes = (1, 2)\nsample = None"),
        new_code_cell("from helpers import datasets\ndata = datasets.load_points().sample(sample)"),
        new_markdown_cell(DISCUSSION, metadata={"tags": ["discussion"]}),
    ]
    stamped = new_notebook(cells=cells)
    stamp_discussions(stamped)
    return nbformat.reads(nbformat.writes(stamped), as_version=4)


@pytest.mark.parametrize(
    ("settings", "records", "expected"),
    [
        ({}, REFERENCE_DATA, DISCUSSION),
        ({"seed": 5, "extras": False, "sizes": [1, 2]}, REFERENCE_DATA, DISCUSSION),
        ({"sizes": (1, 3)}, REFERENCE_DATA, QUESTION),
        ({"sizes": {1, 2}}, REFERENCE_DATA, QUESTION),
        ({}, OTHER_DATA, QUESTION),
    ],
)
def test_remove_answers_unedited_text_is_kept_only_for_same_experiment(
    notebook, settings, records, expected, capsys
):
    notebook = apply_settings(notebook, settings)
    remove_inapplicable_answers(notebook, records)
    assert notebook.cells[-1].source == expected
    assert ("only their question" in capsys.readouterr().err) == (expected == QUESTION)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("(1, 2)", "(2, 1)", QUESTION),
        ("(1, 2)", "range(9)", QUESTION),
        ("sample = None", "sample = None\ncolor = 'red'", DISCUSSION),
    ],
)
def test_remove_answers_edited_parameters_cell_is_compared_with_defaults(
    notebook, old, new, expected
):
    notebook.cells[0].source = notebook.cells[0].source.replace(old, new)
    remove_inapplicable_answers(notebook, REFERENCE_DATA)
    assert notebook.cells[-1].source == expected


@pytest.mark.parametrize(
    ("text", "is_kept"),
    [
        (DISCUSSION.replace("hardly", "barely"), True),
        (f"{DISCUSSION} Really.", True),
        (DISCUSSION.replace("\n", "\r\n") + "\r\n", False),
    ],
)
def test_remove_answers_edited_text_is_kept(notebook, text, is_kept):
    notebook.cells[-1].source = text
    remove_inapplicable_answers(notebook, OTHER_DATA)
    assert ("touch" in notebook.cells[-1].source) == is_kept
    assert "overlap?" in notebook.cells[-1].source


def test_remove_answers_cell_without_digest_is_kept(notebook):
    del notebook.cells[-1].metadata["eigenlab"]
    remove_inapplicable_answers(notebook, OTHER_DATA)
    assert notebook.cells[-1].source == DISCUSSION


def test_warn_about_missing_answers_counts_only_bare_questions(notebook, capsys):
    warn_about_missing_answers(notebook)
    assert not capsys.readouterr().err
    notebook.cells.append(new_markdown_cell(f"{QUESTION}\n\n", metadata={"tags": ["discussion"]}))
    warn_about_missing_answers(notebook)
    assert "without an answer: 1 of 2" in capsys.readouterr().err


@pytest.mark.integration
def test_report_of_handed_in_notebook_with_sample_shows_only_question(notebook, tmp_path):
    nbformat.write(notebook, tmp_path / "a.ipynb")
    report(tmp_path / "a.ipynb", tmp_path / "first")
    assert "hardly" in " ".join(read_pdf_pages(tmp_path / "first" / "a.pdf"))

    report(tmp_path / "first" / "a.ipynb", tmp_path / "second", {"sample": 50})
    texts = [(tmp_path / "second" / name).read_text("utf-8") for name in ("a.html", "a.ipynb")]
    texts.append(" ".join(read_pdf_pages(tmp_path / "second" / "a.pdf")))
    for text in texts:
        assert "overlap?" in text and "hardly" not in text
    assert "hardly" in (tmp_path / "first" / "a.ipynb").read_text("utf-8")
