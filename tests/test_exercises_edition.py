"""The exercise edition, as generated and as filled in with plain NumPy solutions."""

import inspect
import json

import nbformat
import pytest
import solutions
from notebook_utils import NOTEBOOK_NAMES, read_notebook
from report_utils import read_pdf_pages

from helpers.cells import has_tag, join_code, list_code_cells, list_tagged_cells
from helpers.exercises import EXERCISES
from helpers.exercises.edition import build_exercise_edition
from helpers.report import ReportError
from helpers.report.make import report
from helpers.report.parameters import read_values

EXERCISES_BY_NOTEBOOK = {
    "01_walking": {"run_kmeans", "purity", "pca", "compute_lda_directions"},
    "02_mnist": {"pca", "greedy_labels"},
    "03_usps_pie": {"build_affinity", "compute_laplacian", "compute_embedding"},
    "04_mixtures": {"run_kmeans", "estimate_mixture", "compute_log_likelihood", "half_differences"},
}
WALKING_SSES = ["43,114.20", "6,562.27", "11,821.99", "14,331.17"]
WALKING_SCORES = ["0.8256", "0.7984", "0.8252", "purity 1.0000", "after LDA | 0.984"]
REFERENCE_ANSWERS = {
    "01_walking": ("walking", [*WALKING_SSES, *WALKING_SCORES, "| 27 |", "| 57 |"]),
    "04_mixtures": ("letters", ["332,423,517", "883.43", "-5,078.39"]),
}
STUDENT_ANSWER = "My own answer."


def list_exercise_names(edition):
    tags = [cell.metadata.tags[1] for cell in list_tagged_cells(edition, "exercise")]
    return [tag.removeprefix("exercise-") for tag in tags]


def fill_edition(name):
    edition = build_exercise_edition(read_notebook(name))
    for exercise in list_exercise_names(edition):
        [cell] = list_tagged_cells(edition, f"exercise-{exercise}")
        cell.source = inspect.getsource(getattr(solutions, exercise))
    for cell in list_tagged_cells(edition, "discussion"):
        cell.source += f"\n\n{STUDENT_ANSWER}"
    return edition


def list_answers(notebook):
    """The rows of the notebook's last table, except one that depends on the size of the ridge."""
    outputs = [output for cell in list_code_cells(notebook) for output in cell.outputs]
    texts = [output.get("data", {}).get("text/markdown", "") for output in outputs]
    rows = [text for text in texts if text.startswith("|")][-1].splitlines()
    return [row for row in rows if "Held-out accuracy after LDA" not in row]


def test_editions_together_hold_every_exercise():
    assert set().union(*EXERCISES_BY_NOTEBOOK.values()) == set(EXERCISES)


@pytest.mark.parametrize("name", NOTEBOOK_NAMES)
def test_edition_has_stub_and_check_for_each_method_function(name):
    lesson = read_notebook(name)
    edition = build_exercise_edition(lesson)
    nbformat.validate(edition)
    assert lesson == read_notebook(name)
    assert sorted(list_exercise_names(edition)) == sorted(EXERCISES_BY_NOTEBOOK[name])
    sources = [cell.source for cell in edition.cells]
    for exercise in EXERCISES_BY_NOTEBOOK[name]:
        index = sources.index(EXERCISES[exercise].stub.strip())
        assert sources[index + 1] == f"check_solution({exercise})"
        assert f"show_source({exercise})" not in join_code(edition)


@pytest.mark.parametrize("name", NOTEBOOK_NAMES)
def test_edition_holds_no_saved_answer(name):
    lesson = read_notebook(name)
    edition = build_exercise_edition(lesson)
    assert not any(cell.outputs or cell.execution_count for cell in list_code_cells(edition))
    questions = list_tagged_cells(edition, "discussion")
    for question, cell in zip(questions, list_tagged_cells(lesson, "discussion"), strict=True):
        assert question.source == cell.source.partition("\n\n")[0] != cell.source
    assert read_values(edition).get("sample", 3000) == 3000


@pytest.mark.integration
@pytest.mark.parametrize("name", NOTEBOOK_NAMES)
def test_edition_setup_defines_no_exercise(name):
    variables = {}
    for cell in build_exercise_edition(read_notebook(name)).cells:
        if has_tag(cell, "parameters") or has_tag(cell, "setup"):
            exec(cell.source, variables)
    assert "check_solution" in variables
    assert variables.keys().isdisjoint(EXERCISES_BY_NOTEBOOK[name])


@pytest.mark.integration
def test_report_of_unfilled_edition_names_first_stub(tmp_path):
    nbformat.write(build_exercise_edition(read_notebook("04_mixtures")), tmp_path / "a.ipynb")
    with pytest.raises(ReportError, match=r"check_solution\(run_kmeans\).*AssertionError"):
        report(tmp_path / "a.ipynb", tmp_path / "out")


@pytest.mark.slow
@pytest.mark.integration
@pytest.mark.parametrize("name", NOTEBOOK_NAMES)
def test_report_of_filled_edition_has_reference_answers(name, tmp_path, real):
    nbformat.write(fill_edition(name), tmp_path / f"{name}.ipynb")
    files = {file.suffix: file for file in report(tmp_path / f"{name}.ipynb", tmp_path / "out")}

    text = " ".join(read_pdf_pages(files[".pdf"]))
    assert STUDENT_ANSWER in text and " nan" not in text and "NotImplementedError" not in text
    for exercise in EXERCISES_BY_NOTEBOOK[name]:
        assert f"def {exercise}(" in text
    if name in REFERENCE_ANSWERS:
        data_name, expected_values = REFERENCE_ANSWERS[name]
        real(data_name)
        executed = nbformat.read(files[".ipynb"], 4)
        assert [value for value in expected_values if value not in json.dumps(executed)] == []
        assert list_answers(executed) == list_answers(read_notebook(name))
