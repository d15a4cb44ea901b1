"""The four notebooks: strict nbval against their saved outputs, and runs on other data."""

import re
import subprocess
import sys
from copy import deepcopy
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from notebook_utils import is_display_cell, is_setup_cell, read_notebook
from oracles import make_diagonal_blobs
from sklearn.datasets import load_digits

from helpers import datasets
from helpers.cells import list_code_cells
from helpers.paths import NOTEBOOKS_DIRECTORY
from helpers.report.execute import execute
from helpers.report.parameters import apply_settings

NBVAL_TIMEOUT_SECONDS = 1800
SECONDS = re.compile(r"\d+\.\d\d s\b")
LOADERS_BY_NOTEBOOK = {
    "01_walking": [datasets.load_walking],
    "02_mnist": [datasets.load_mnist],
    "03_usps_pie": [datasets.load_usps, datasets.load_pie],
    "04_mixtures": [datasets.load_points, datasets.load_letters],
}


def collect_markdown(name, **parameters):
    """Execute a notebook with `parameters`, and return its Markdown outputs."""
    notebook = apply_settings(read_notebook(name), parameters)
    cells = execute(NOTEBOOKS_DIRECTORY / f"{name}.ipynb", notebook).notebook.cells
    outputs = [output for cell in cells for output in cell.get("outputs", ())]
    text = "\n".join(output.get("data", {}).get("text/markdown", "") for output in outputs)
    assert " nan" not in text
    return text


def list_visible_outputs(cell):
    """The cell's pictures and text, with times masked."""
    bundles = [output.get("data") or output.get("text") for output in cell.outputs]
    return [SECONDS.sub("SECONDS", str(bundle)) for bundle in bundles if bundle]


@pytest.mark.parametrize("name", LOADERS_BY_NOTEBOOK)
def test_notebook_saved_outputs_come_from_one_sequential_run(name):
    """nbval silently skips a cell without an execution count."""
    notebook = read_notebook(name)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert "widgets" not in notebook.metadata
    assert "STAND-IN" not in nbformat.writes(notebook)
    for cell in cells:
        if "view" in cell.metadata.get("tags", ()):
            assert "image/png" in cell.outputs[0].data


@pytest.mark.integration
@pytest.mark.parametrize("name", LOADERS_BY_NOTEBOOK)
def test_notebook_reference_data_passes_strict_nbval(name):
    loaded = [load() for load in LOADERS_BY_NOTEBOOK[name]]
    other_data = ", ".join(data.name for data in loaded if not data.is_reference)
    if other_data:
        assert "Source:" in collect_markdown(name)
        pytest.skip(f"{name} ran, but was not compared: not the reference data: {other_data}")
    sanitize_file = Path(__file__).with_name("nbval.cfg")
    options = [
        "--nbval",
        "--nbval-current-env",
        f"--nbval-sanitize-with={sanitize_file}",
        "-q",
        "-x",
    ]
    command = [sys.executable, "-m", "pytest", *options, NOTEBOOKS_DIRECTORY / f"{name}.ipynb"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=NBVAL_TIMEOUT_SECONDS)
    assert result.returncode == 0, result.stdout


@pytest.fixture(scope="module")
def user_files(tmp_path_factory):
    """A small table with markup in its names, and non-square images of four unbalanced classes."""
    directory = tmp_path_factory.mktemp("own")
    X, y = make_diagonal_blobs([14, 9, 25], d=3, gap=1.5)
    table = pd.DataFrame(X, columns=["a$b$", "<b>c", "d_e"])
    table["label"] = np.array(["$x^", "<i>y", "z|*"])[y]
    table.to_csv(directory / "table.csv", index=False)
    digits = load_digits()
    rows = np.flatnonzero(digits.target < 4)[:150]
    np.savez(directory / "images.npz", X=digits.images[rows, :, 1:7], y=digits.target[rows] * 7 - 3)
    return {"table": str(directory / "table.csv"), "images": str(directory / "images.npz")}


@pytest.mark.slow
@pytest.mark.integration
@pytest.mark.parametrize("data_type", ["table", "images"])
@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("01_walking", ["data_file"]),
        ("02_mnist", ["data_file"]),
        ("03_usps_pie", ["digits_file", "faces_file"]),
        ("04_mixtures", ["points_file", "letters_file"]),
    ],
)
def test_notebook_user_file_is_described_and_escaped(user_files, data_type, name, parameters):
    text = collect_markdown(name, **dict.fromkeys(parameters, user_files[data_type]))
    assert ("48 samples of 3 features" if data_type == "table" else "150 images of 8 × 6") in text
    assert "<b>" not in text and "<i>" not in text
    if name == "01_walking":
        assert "stratified folds" in text
    elif name != "04_mixtures":
        assert ("left out: it needs images" in text) == (data_type == "table")


@pytest.mark.slow
@pytest.mark.integration
def test_walking_notebook_random_data_reports_no_separation(tmp_path):
    X = np.random.default_rng(0).normal(size=(30, 4001))
    y = np.arange(30) % 3
    np.savez(tmp_path / "noise.npz", X=X, y=y)
    text = collect_markdown(
        "01_walking", data_file=str(tmp_path / "noise.npz"), dimensions=(2, 900)
    )
    [held_out_accuracy] = re.findall(r"Held-out accuracy after LDA \| ([\d.]+)", text)
    assert float(held_out_accuracy) < 0.6
    assert "| shuffled | 1.000 |" in text and "PCA 29" in text


@pytest.mark.slow
@pytest.mark.integration
@pytest.mark.parametrize("name", LOADERS_BY_NOTEBOOK)
def test_notebook_cells_rerun_in_reverse_order_give_same_outputs(name):
    settings = {"sample": 500, "seed": 1} if name in ("02_mnist", "03_usps_pie") else {"seed": 1}
    notebook = apply_settings(read_notebook(name), settings)
    cells = [cell for cell in list_code_cells(notebook) if not is_setup_cell(cell)]
    # Every computation again, and then every display, which shows any corrupted variable.
    reversed_cells = cells[::-1]
    for cell in sorted(reversed_cells, key=is_display_cell):
        notebook.cells.append(deepcopy(cell))
        notebook.cells[-1].id += "-again"

    executed = execute(NOTEBOOKS_DIRECTORY / f"{name}.ipynb", notebook).notebook
    outputs = {cell.id: list_visible_outputs(cell) for cell in list_code_cells(executed)}
    changed_cells = [cell for cell in cells if outputs[cell.id] != outputs[f"{cell.id}-again"]]
    assert [cell.source for cell in changed_cells] == []
    assert ("a random sample of 500" in str(outputs)) == ("sample" in settings)


@pytest.mark.slow
@pytest.mark.integration
@pytest.mark.parametrize("name", ["01_walking", "03_usps_pie", "04_mixtures"])
def test_notebook_missing_data_shows_stand_in_banner(name, monkeypatch, tmp_path):
    monkeypatch.setenv("EIGENLAB_DATA", str(tmp_path))
    monkeypatch.setenv("EIGENLAB_CACHE", str(tmp_path))
    assert "STAND-IN DATA" in collect_markdown(name)
