"""The records of loaded data are saved in the metadata of a notebook's outputs."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook, new_output

from helpers import provenance
from helpers.report.execute import execute
from helpers.report.render import render_report


@pytest.fixture(autouse=True)
def empty_data_directories(tmp_path, monkeypatch):
    monkeypatch.setenv("EIGENLAB_DATA", "")
    monkeypatch.setenv("EIGENLAB_CACHE", str(tmp_path / "cache"))


def build_notebook(*sources):
    return new_notebook(cells=[new_code_cell(source) for source in sources])


def list_markdown_outputs(cell):
    bundles = [output.get("data", {}) for output in cell.outputs]
    return [bundle["text/markdown"] for bundle in bundles if "text/markdown" in bundle]


@pytest.mark.integration
def test_execute_captured_or_cleared_loads_are_recorded(tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "table.csv").write_text("a,b\n0.5,1.5\n2.5,3.5\n4.5,5.5\n")
    notebook = build_notebook(
        "%%capture\nfrom helpers import datasets\nletters = datasets.load_letters()",
        "import os\nfrom IPython.display import clear_output\nos.chdir('..')\n"
        "table = datasets.read('table.csv')\nclear_output()",
        "import helpers.page\nsample = letters.sample(10)",
        "x = 1",
    )
    run = execute(tmp_path / "work" / "a.ipynb", notebook)

    letters, table = run.loaded
    assert letters["is_stand_in"] and letters["sample_sizes"] == [10]
    assert table["user_files"] == [str(tmp_path / "table.csv")]
    assert [len(cell.outputs) for cell in run.notebook.cells] == [2, 1, 1, 0]
    assert str(tmp_path) not in nbformat.writes(run.notebook)


@pytest.mark.integration
def test_page_import_in_a_plain_kernel_publishes_records_and_banner(tmp_path):
    notebook = build_notebook("from helpers import datasets, page\ndata = datasets.load_letters()")
    NotebookClient(notebook, timeout=120).execute(cwd=tmp_path)

    [record] = provenance.read_records(notebook, Path())
    assert record["is_stand_in"]
    [banner] = list_markdown_outputs(notebook.cells[0])
    assert "**STAND-IN" in banner
    assert "EIGENLAB_OFFLINE" not in banner  # the cause can contain a local path
    nbformat.validate(notebook)


@pytest.mark.integration
def test_execute_pending_clear_output_keeps_the_last_output(tmp_path):
    notebook = build_notebook(
        "from IPython.display import clear_output\nfrom helpers import datasets\n"
        "points = datasets.load_points()\nprint('last frame')\nclear_output(wait=True)"
    )
    result = execute(tmp_path / "a.ipynb", notebook)
    assert result.notebook.cells[0].outputs[0].text == "last frame\n"
    assert len(result.loaded) == 1


def test_render_report_saved_records_give_credits_warning_and_files(tmp_path, capsys):
    (tmp_path / "table.csv").write_text("a,b\n")
    record = {
        "index": 0,
        "name": "Shapes",
        "source": "Generated",
        "credit": "A. Author",
        "is_stand_in": True,
        "is_reference": False,
        "user_files": ["../table.csv", "../deleted.csv"],
    }
    notebook = build_notebook("raise SystemError")
    metadata = {"eigenlab": {"loaded": [record]}}
    notebook.cells[0].outputs = [new_output("display_data", {}, metadata=metadata)]
    original = nbformat.writes(notebook)

    rendered = render_report(notebook, tmp_path / "work" / "a.ipynb")

    assert "Generated. A. Author" in rendered.html
    assert "not the real results" in rendered.html
    assert "cannot be printed" not in capsys.readouterr().err
    assert rendered.archive_paths == {tmp_path / "table.csv": "data/table.csv"}
    [redacted_record] = provenance.iterate_saved_records(rendered.notebook)
    assert redacted_record["user_files"] == ["data/table.csv"]
    assert nbformat.writes(notebook) == original
