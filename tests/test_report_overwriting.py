"""A report replaces only its own notebook's unmodified report on the same data."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from nbformat.v4 import new_code_cell
from report_utils import new_parameters_cell, read_pdf_pages, save_notebook
from scipy.io import savemat

from helpers.report import ReportError
from helpers.report.make import report

pytestmark = pytest.mark.integration

PARAMETERS_CELL = new_parameters_cell(
    "seed = 0\nsample = None\ndata_file = None\nread_options = {}"
)
LOAD_CELL = new_code_cell(
    "open('ran', 'w').close()\n"
    "from helpers import datasets\n"
    "data = datasets.read(data_file, **read_options) if data_file else datasets.load_points()\n"
    "extra = datasets.read('extra.csv')\n"
    "print('seed', seed, len(data.sample(sample)))"
)
CSV_TEXT = "a,b\n0.5,1.5\n2.5,3.5\n4.5,5.5\n"
NOTEBOOK_PATH = Path("a.ipynb")
OUTPUT_DIRECTORY = Path("out")


@pytest.fixture(scope="module")
def template_directory(tmp_path_factory):
    """A directory with a notebook and its report on the reference points."""
    root = tmp_path_factory.mktemp("template_directory")
    (root / "extra.csv").write_text(CSV_TEXT)
    report(save_notebook(root / NOTEBOOK_PATH, PARAMETERS_CELL, LOAD_CELL), root / OUTPUT_DIRECTORY)
    (root / "ran").unlink()
    return root


@pytest.fixture(autouse=True)
def project(template_directory, tmp_path, monkeypatch):
    """Each test works in a copy, which also shows that a project can be moved."""
    monkeypatch.chdir(shutil.copytree(template_directory, tmp_path / "project"))
    monkeypatch.setenv("EIGENLAB_DATA", "")
    monkeypatch.setenv("EIGENLAB_CACHE", str(tmp_path / "cache"))


def read_outputs():
    return {file.name: file.read_bytes() for file in OUTPUT_DIRECTORY.iterdir() if file.is_file()}


def assert_raises_before_execution(cause, path=NOTEBOOK_PATH, settings=None):
    expected = read_outputs()
    Path("ran").unlink(missing_ok=True)
    with pytest.raises(ReportError, match=f"{cause}.*--force"):
        report(path, OUTPUT_DIRECTORY, settings)
    assert read_outputs() == expected
    assert not list(Path().rglob("ran"))


def test_report_edited_notebook_and_seed_replaces_previous_report():
    save_notebook(NOTEBOOK_PATH, PARAMETERS_CELL, LOAD_CELL, new_code_cell("print('edited')"))
    (OUTPUT_DIRECTORY / "a.zip").unlink()
    files = report(NOTEBOOK_PATH, OUTPUT_DIRECTORY, {"seed": 5})
    assert "seed 5 600" in read_pdf_pages(files[0])[0] and all(file.is_file() for file in files)


@pytest.mark.parametrize("suffix", [".pdf", ".html", ".ipynb", ".zip"])
def test_report_modified_output_file_is_preserved(suffix):
    with (OUTPUT_DIRECTORY / f"a{suffix}").open("ab") as file:
        file.write(b" ")
    assert_raises_before_execution(f"a{suffix} .*changed since")


@pytest.mark.parametrize("content", [None, "", "[]", "{}"])
def test_report_invalid_manifest_preserves_files(content):
    manifest = OUTPUT_DIRECTORY / ".a.eigenlab.json"
    manifest.unlink()
    if content is not None:
        manifest.write_text(content)
    assert_raises_before_execution("a.pdf.*not written by eigenlab")


def test_report_other_notebook_with_same_name_preserves_files():
    other_path = save_notebook(Path("other", "a.ipynb"), PARAMETERS_CELL, LOAD_CELL)
    assert_raises_before_execution("a.pdf.*another notebook", other_path)


@pytest.mark.parametrize(
    "settings", [{"data_file": "extra.csv"}, {"sample": 50}, {"read_options": {"ignore": ["a"]}}]
)
def test_report_changed_data_parameter_preserves_files(settings):
    assert_raises_before_execution("a.pdf.*other data", settings=settings)


def test_report_changed_input_file_preserves_files():
    Path("extra.csv").write_text(CSV_TEXT + "6.5,7.5\n")
    assert_raises_before_execution("other data")


def test_report_overriding_data_directory_preserves_files(tmp_path, monkeypatch):
    savemat(tmp_path / "data.mat", {"X": np.random.default_rng(0).random((2, 40))})
    monkeypatch.setenv("EIGENLAB_DATA", str(tmp_path))
    assert_raises_before_execution("other data")


def test_report_force_replaces_files_and_updates_manifest():
    settings = {"data_file": "extra.csv"}
    assert (
        "seed 0 3"
        in read_pdf_pages(report(NOTEBOOK_PATH, OUTPUT_DIRECTORY, settings, force=True)[0])[0]
    )
    assert_raises_before_execution("other data")
    assert (
        "seed 1 3"
        in read_pdf_pages(report(NOTEBOOK_PATH, OUTPUT_DIRECTORY, settings | {"seed": 1})[0])[0]
    )


def test_report_force_over_input_file_raises():
    with pytest.raises(ReportError, match="a.zip, an input"):
        report(NOTEBOOK_PATH, OUTPUT_DIRECTORY, {"data_file": "out/a.zip"}, force=True)


@pytest.mark.parametrize(
    "source", ["datasets.load_mnist()", "_ = open('out/a.html', 'a').write('edited')"]
)
def test_report_conflict_after_execution_preserves_both_reports(source):
    original_pdf = (OUTPUT_DIRECTORY / "a.pdf").read_bytes()
    with pytest.raises(ReportError, match="--force. The new report is in") as error:
        report(
            save_notebook(NOTEBOOK_PATH, PARAMETERS_CELL, LOAD_CELL, new_code_cell(source)),
            OUTPUT_DIRECTORY,
        )
    [new_pdf] = OUTPUT_DIRECTORY.glob("a-*/a.pdf")
    assert new_pdf.parent.name in str(error.value) and "seed 0 600" in read_pdf_pages(new_pdf)[0]
    assert (OUTPUT_DIRECTORY / "a.pdf").read_bytes() == original_pdf


def test_report_modified_stand_in_report_is_preserved():
    path = save_notebook(
        Path("b.ipynb"), PARAMETERS_CELL, LOAD_CELL, new_code_cell("datasets.load_letters()")
    )
    report(path, OUTPUT_DIRECTORY)
    pdf = report(path, OUTPUT_DIRECTORY)[0]
    pdf.write_text("annotated")
    assert_raises_before_execution("b_stand-in.pdf", path)
