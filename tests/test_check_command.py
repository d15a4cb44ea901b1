"""`eigenlab check`: which code it runs, which exercises it expects, and what it writes."""

import csv
import inspect
import io
import os
import sys
import tempfile
from pathlib import Path

import nbformat
import pytest
import solutions
from nbformat.v4 import new_code_cell, new_notebook
from report_utils import save_notebook

from helpers import cli, workspace
from helpers.exercises import EXERCISES
from helpers.grading import output
from helpers.grading.lessons import identify_lesson, list_exercises, read_lessons
from helpers.grading.results import Grade, Result
from helpers.grading.statements import parse_cells
from helpers.grading.worker import check_exercise
from helpers.report import ReportError

NUMPY = "import numpy as np"
PCA = inspect.getsource(solutions.pca)
PURITY = inspect.getsource(solutions.purity)
STUB = EXERCISES["pca"].stub
HELPER = PCA.replace("def pca", "def helper")
CHECK = "check_solution(pca)"
USES_HELPER = "def pca(X):\n    return helper(X)"
USES_CONSTANT = "def pca(X):\n    return helper(X * SCALE[0])"
SIDE_EFFECT = "open('ran', 'w').close()"
PASSED = Result("passed", "pca passed.")


@pytest.fixture(autouse=True)
def empty_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def check_pca(*sources):
    return check_exercise("pca", parse_cells(list(sources)))


def save_sources(path, *sources):
    return save_notebook(Path(path), *map(new_code_cell, sources))


def read_csv(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return {row["notebook"]: row for row in csv.DictReader(file)}


@pytest.mark.parametrize(
    "sources",
    [
        [STUB, CHECK, PCA],
        ["from helpers import pca", PCA],
        [PCA, "pca = pca(X)"],
        [HELPER, USES_HELPER],
        [USES_HELPER, CHECK, HELPER],
        ["def helper(X): pass", USES_HELPER, HELPER, CHECK],
        [HELPER, USES_HELPER, CHECK, "helper = 0"],
        [HELPER, "pca = helper"],
        [HELPER, "pca = lambda X: helper(X)"],
        [HELPER, "import functools", "pca = functools.partial(helper)"],
        [HELPER, "SCALE = []", "SCALE.append(1)", USES_CONSTANT],
        [HELPER, "SCALE = {}", "for i in range(2):\n    SCALE[i] = 1", USES_CONSTANT],
        [HELPER, "ONE = 0", "ONE += 1", "SCALE = [ONE]", "ONE = 5", USES_CONSTANT],
        [HELPER, "try:\n    import absent\nexcept ImportError:\n    SCALE = [1]", USES_CONSTANT],
        [HELPER, "%time SCALE = [1]", USES_CONSTANT],
        ["def decorate(function): return function", f"@decorate\n{PCA}"],
        ["from numpy import *", PCA.replace("np.", "")],
        ["import absent, numpy as other", PCA.replace("np.", "other.")],
        ["from __future__ import annotations", PCA.replace("(X):", "(X: Undefined):")],
        [f"%%time\n{PCA}"],
        [f"%matplotlib inline\n!echo text\nnp.mean?\n{PCA}"],
        [PCA.replace("    mean = ", "    display(X)\n    %time mean = ")],
        ["def broken(:", PCA, "return 1", "\0"],
    ],
)
def test_check_exercise_right_last_definition_passes(sources):
    assert check_pca(NUMPY, *sources).status == "passed"


@pytest.mark.parametrize(
    "source",
    [
        SIDE_EFFECT,
        f"X = mean = {SIDE_EFFECT}",
        "np.savetxt('ran', [1])",
        f"for X in range(2):\n    {SIDE_EFFECT}",
        f"check_solution(pca), {SIDE_EFFECT}",
    ],
)
def test_check_exercise_unrelated_statement_is_not_run(source):
    assert check_pca(f"{NUMPY}\n{source}", f"{PCA}\n{source}", source).status == "passed"
    assert os.listdir() == []


@pytest.mark.parametrize(
    ("sources", "status", "message"),
    [
        ([PCA, STUB], "stub", "pca"),
        ([CHECK], "missing", "does not define the function pca"),
        (["from helpers import pca"], "imported", "imported from helpers"),
        ([PCA, "from helpers import *"], "imported", "imported from helpers"),
        (["import helpers", "pca = helpers.pca"], "imported", "imported from helpers"),
        (["from helpers import pca as helper", USES_HELPER], "imported", "calls the pca"),
        ([PCA, "\n\ndef pca(X)\n    pass"], "failed", "(<cell 3>, line 3)"),
        (["def helper(:", USES_HELPER], "failed", "Cell 2 raised SyntaxError"),
        (["def pca(X): raise SystemExit", "check_solution = print", CHECK], "failed", "SystemExit"),
    ],
)
def test_check_exercise_without_a_right_definition_gives_the_reason(sources, status, message):
    result = check_pca(NUMPY, *sources)
    assert result.status == status
    assert message in result.verdict + result.details


def test_list_exercises_unknown_notebook_counts_tags_checks_and_definitions():
    tagged_cell = new_code_cell("", metadata={"tags": ["exercise", "exercise-run_kmeans"]})
    cells = [tagged_cell, new_code_cell(CHECK), new_code_cell(PURITY), new_code_cell(HELPER)]
    assert set(list_exercises(new_notebook(cells=cells))) == {"run_kmeans", "pca", "purity"}


def test_identify_lesson_renamed_edition_without_exercise_cells_is_recognized():
    lessons = read_lessons()
    for path, lesson in zip(workspace.write_exercises(Path("work")), lessons, strict=True):
        notebook = nbformat.read(path, 4)
        notebook.cells = [c for c in notebook.cells[1:] if not c.id.startswith(("exer", "check"))]
        assert identify_lesson(Path("02_mnist.ipynb"), notebook, lessons) == lesson


@pytest.mark.integration
def test_check_exercise_edition_counts_solved_deleted_and_unsolved_exercises():
    path = workspace.write_exercises(Path("work"))[0]
    notebook = nbformat.read(path, 4)
    cells = {cell.id: cell for cell in notebook.cells}
    cells["exercise-pca"].source = PCA
    for cell_id in "check-pca", "exercise-purity", "check-purity":
        notebook.cells.remove(cells[cell_id])
    nbformat.write(notebook, "renamed.ipynb")
    assert cli.main(["check", "renamed.ipynb", "--csv", "results.csv"]) == 1
    row = read_csv("results.csv")["renamed.ipynb"]
    assert (row["pca"], row["purity"], row["run_kmeans"]) == ("passed", "missing", "stub")
    assert (row["lesson"], row["passed"], row["exercises"]) == ("walking", "1", "4")


def test_identify_lesson_without_shared_text_uses_the_file_name():
    lessons = read_lessons()
    assert identify_lesson(Path("ada_02_mnist.ipynb"), new_notebook(), lessons).name == "mnist"
    assert identify_lesson(Path("ada.ipynb"), new_notebook(), lessons) is None


def test_find_notebooks_directory_is_searched_without_hidden_names_or_duplicates(tmp_path):
    expected = [save_sources(tmp_path / name) for name in ("a/x.ipynb", "a/b/x.ipynb")]
    save_sources("a/.ipynb_checkpoints/x-checkpoint.ipynb")
    save_sources("a/._x.ipynb")
    assert workspace.find_notebooks(["a", "a/x.ipynb"]) == sorted(expected)


def test_find_notebooks_empty_directory_raises_unless_it_has_a_notebook_name():
    for name in "empty", "mnist":
        os.mkdir(name)
    assert workspace.find_notebooks(["mnist"]) == [workspace.find_notebook("mnist")]
    with pytest.raises(ReportError, match="empty contains no .ipynb file"):
        workspace.find_notebooks(["empty"])


@pytest.mark.integration
def test_check_modules_beside_the_notebook_pass_and_no_file_changes(capsys):
    path = save_sources(
        "ada/a.ipynb",
        "import sys\nsys.path.append('lib')",
        "from first import helper",
        "%run second.py",
        "while True: pass",
        USES_HELPER,
        "check_solution(purity)",
    )
    Path("ada/lib").mkdir()
    Path("ada/lib/first.py").write_text(f"{NUMPY}\n{HELPER}")
    Path("ada/second.py").write_text(f"{NUMPY}\n{PURITY}\n{SIDE_EFFECT}")
    Path("ada/helpers.py").write_text(SIDE_EFFECT)
    content = path.read_bytes()
    files = set(Path().rglob("*"))
    assert cli.main(["check", "ada"]) == 0
    assert "2/2    a.ipynb" in capsys.readouterr().out
    assert path.read_bytes() == content
    assert set(Path().rglob("*")) == files


@pytest.mark.integration
def test_check_single_notebook_prints_why_a_global_data_set_is_undefined(capsys):
    setup = "from helpers import datasets\nX = datasets.load_points().X"
    save_sources("a.ipynb", NUMPY, setup, PCA.replace("(X):", "(samples):"))
    assert cli.main(["check", "a.ipynb"]) == 1
    assert "Cell 2 raised RuntimeError: eigenlab check loads no data" in capsys.readouterr().out


@pytest.mark.integration
def test_check_failing_notebooks_keep_all_other_results(capfd):
    # In a namespace of its own, the loop is not subject to the checker's step limit.
    endless_loop = "import os\nwhile True: os.write(1, b'output of the solution')"
    bodies = {
        "endless": (f"exec({endless_loop!r}, {{}})", "timeout"),
        "crashing": ("import os; os._exit(3)", "crashed"),
        "exiting": ("exit()", "failed"),
        "reading": ("input()", "failed"),
    }
    for name, (body, _) in bodies.items():
        save_sources(f"{name}/a.ipynb", NUMPY, f"def pca(X):\n    {body}", PURITY)
    Path("truncated.ipynb").write_text("{")
    Path("invalid.ipynb").write_text('{"nbformat": 4, "metadata": {}, "cells": [{}]}')
    save_sources("empty.ipynb")

    assert cli.main(["check", ".", "--timeout", "5", "--csv", "new/results.csv"]) == 1
    rows = read_csv("new/results.csv")
    for name, (_, status) in bodies.items():
        row = rows.pop(str(Path(name, "a.ipynb")))
        assert (row["pca"], row["purity"], row["passed"]) == (status, "passed", "1")
    assert list(rows) == ["empty.ipynb", "invalid.ipynb", "truncated.ipynb"]
    assert all(row["error"] for row in rows.values())
    printed = capfd.readouterr().out
    assert "0 of 7 notebooks passed" in printed
    assert "output of the solution" not in printed


def test_print_grades_each_lesson_has_a_table_with_distinct_paths(tmp_path, capsys):
    results = {"compute_log_likelihood": Result("stub", "Not written."), "pca": PASSED}
    output.print_grades(
        [
            Grade(tmp_path / "ada" / "a.ipynb", "mixtures", results),
            Grade(tmp_path / "b.ipynb", "walking", {"pca": PASSED}),
            Grade(tmp_path / "bob" / "a.ipynb", "mixtures", results),
        ]
    )
    assert capsys.readouterr().out.replace(os.sep, "/").splitlines()[2:13] == [
        "pca       total  walking notebook",
        "--------  -----  ----------------",
        "passed    1/1    b.ipynb",
        "",
        "compute_log_",
        "likelihood    pca       total  mixtures notebook",
        "------------  --------  -----  -----------------",
        "stub          passed    1/2    ada/a.ipynb",
        "stub          passed    1/2    bob/a.ipynb",
        "",
        "1 of 3 notebooks passed every exercise.",
    ]


def test_print_grades_control_and_unencodable_characters_are_escaped(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    result = Result("failed", "a\x1b[2Jb", "c\x07d")
    output.print_grades([Grade(tmp_path / "é\n\udcff.ipynb", "", {"pca": result})])
    printed = sys.stdout.buffer.getvalue().decode()
    assert all(text in printed for text in [r"\xe9\n\udcff.ipynb", r"a\x1b[2Jb", r"c\x07d"])


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@A1", " =1"])
def test_write_csv_formula_prefix_is_escaped(tmp_path, text):
    grade = Grade(tmp_path / text, "", {"pca": Result("failed", text)}, error=text)
    output.write_csv([grade], Path("results.csv"))
    row = read_csv("results.csv")[f"'{text}"]
    assert row["pca verdict"] == row["error"] == f"'{text}"


def test_write_csv_non_ascii_name_is_utf8_with_byte_order_mark(tmp_path):
    output.write_csv([Grade(tmp_path / "Zoë 李.ipynb")], Path("results.csv"))
    assert Path("results.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert list(read_csv("results.csv")) == ["Zoë 李.ipynb"]


def test_write_csv_unwritable_path_falls_back_to_a_temporary_file(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    os.mkdir("results.csv")
    with pytest.raises(ReportError, match="Cannot write results.csv") as error:
        output.write_csv([Grade(tmp_path / "a.ipynb", "", {"pca": PASSED})], Path("results.csv"))
    fallback_path = str(error.value).partition("The results are in ")[2]
    assert read_csv(fallback_path)["a.ipynb"]["pca"] == "passed"


def test_check_csv_path_link_to_a_notebook_raises():
    path = save_sources("a.ipynb")
    os.link(path, "results.csv")
    with pytest.raises(ReportError, match="names a notebook"):
        output.check_csv_path(Path("results.csv"), [path])


def test_print_grades_single_notebook_shows_notes_of_passed_exercises(capsys):
    results = {"pca": PASSED, "run_kmeans": Result("passed", "It passed. Note: a limit.")}
    output.print_grades([Grade(Path("a.ipynb").absolute(), results=results)])
    text = capsys.readouterr().out
    assert "Note: a limit." in text and PASSED.verdict not in text
