"""Reports of small notebooks, from the kernel to the zip."""

import json
import os
import subprocess
import sys
from base64 import b64decode
from io import BytesIO
from zipfile import ZipFile

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell
from PIL import Image
from report_utils import new_parameters_cell, read_pdf_pages, save_notebook

from helpers.paths import PACKAGE_DIRECTORY
from helpers.report import ReportError
from helpers.report.execute import execute
from helpers.report.make import report

PEOPLE = [("Zoë 测试 Ünal", "12_3"), ("#a $b$ _c_ <b>../", "")]
CELLS = [
    new_markdown_cell("# A lesson\n\n## Method\n\nLet $x_1$ be\n\n$$\\sum_i x_i$$"),
    new_parameters_cell("seed = 0  # any\nextras = True\ndata_file = None"),
    new_code_cell(
        "import sys, warnings, ipywidgets\n"
        "from helpers import datasets, page\n"
        "table, digits = datasets.read(data_file), datasets.load_mnist()\n"
        "print('read', data_file, table.X.sum(), len(digits), seed)\n"
        "warnings.warn('careful')"
    ),
    new_markdown_cell("## Results"),
    new_code_cell(
        "with page.figure('A line.') as ax:\n    ax.plot([0, 1])\n"
        "page.table({'name': ['<b>$a$|#'], 'value': [1.5]}, 'A table.')\n"
        "bundle, metadata = page.build_mime_bundle(ax.figure)\n"
        "view = ipywidgets.IntSlider()._repr_mimebundle_() | bundle\n"
        "display(view, metadata=metadata, raw=True)\n"
        "page.show_caption('A view.')\n"
        "display(ipywidgets.IntProgress())\n"
        "display({'text/plain': '50%'}, raw=True, display_id=True).update({}, raw=True)"
    ),
    new_markdown_cell("## Optional", metadata={"tags": ["extras"]}),
    new_code_cell("raise SystemError", metadata={"tags": ["extras"]}),
]


@pytest.fixture(scope="module")
def report_files(tmp_path_factory):
    """The files of one report, by suffix; its data file is outside the notebook's directory."""
    root = tmp_path_factory.mktemp("private")
    path = save_notebook(root / "work" / "02_mnist.ipynb", *CELLS)
    (root / "mine.csv").write_text("a,b\n0.5,1.5\n2.5,3.5\n4.5,5.5\n6.5,7.5\n")
    original_content = path.read_bytes()
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        settings = {"seed": 7, "extras": False, "data_file": "mine.csv"}
        files = report(path, root / "out", settings, PEOPLE)
    assert path.read_bytes() == original_content
    assert sorted(files) == sorted((root / "out").glob("[!.]*"))
    return {file.suffix: file for file in files}


@pytest.mark.integration
def test_report_mnist_with_student_id_uses_the_homework_name(report_files):
    assert {file.stem for file in report_files.values()} == {"HW4_Ünal_Zoë-测试_12-3_code"}


@pytest.mark.integration
def test_report_pdf_contains_title_block_contents_captions_and_credits(report_files):
    text = " ".join(read_pdf_pages(report_files[".pdf"]))
    for expected in ["A lesson", "测试", "12_3", "#a $b$ _c_ <b>../", "Contents", "<b>$a$|#"]:
        assert expected in text
    for expected in ["Figure 1: A line.", "Table 1: A table.", "Figure 2: A view."]:
        assert expected.replace(" ", "") in text.replace(" ", "")
    for expected in ["LeCun", "mine.csv", "seed=7", "numpy"]:
        assert expected in text.rpartition("Data, parameters and software")[2]
    assert "Optional" not in text and "\\sum" not in text and "STAND-IN" not in text


@pytest.mark.integration
def test_report_html_is_self_contained(report_files):
    page = BeautifulSoup(report_files[".html"].read_text("utf-8"), "html.parser")
    assert [tag["src"][:14] for tag in page.select("[src]")] == 2 * ["data:image/png"]
    assert not page.select("script, link") and len(page.select("math")) == 2
    assert [tag.text.strip() for tag in page.select(".person")] == [
        "Zoë 测试 Ünal\n12_3",
        "#a $b$ _c_ <b>../",
    ]


@pytest.mark.integration
def test_report_notebook_contains_settings_and_static_images(report_files):
    notebook = nbformat.read(report_files[".ipynb"], 4)
    nbformat.validate(notebook)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert cells[0].source == "seed = 7  # any\nextras = False\ndata_file = 'data/mine.csv'"
    assert [cell.execution_count for cell in cells] == [1, 2, 3]
    stream, provenance = cells[1].outputs
    assert stream.text == "read data/mine.csv 32.0 70000 7\n"
    assert provenance.metadata.eigenlab.loaded[0].user_files == ["data/mine.csv"]
    mime_types = [min(output.data) for output in cells[2].outputs]
    assert mime_types == ["image/png", *3 * ["text/markdown"], "image/png", "text/markdown"]
    assert set(notebook.metadata) == {"kernelspec", "language_info"}


@pytest.mark.integration
def test_report_zip_contains_no_local_path(report_files):
    with ZipFile(report_files[".zip"]) as archive:
        for name in archive.namelist():
            content = archive.read(name)
            if name.endswith(".pdf"):
                content = " ".join(read_pdf_pages(BytesIO(content))).encode()
            for path in (report_files[".zip"].parents[1], PACKAGE_DIRECTORY, sys.prefix + "/lib"):
                assert os.fsencode(path) not in content, name


@pytest.mark.integration
def test_report_unzipped_notebook_runs_on_archived_files(report_files, tmp_path):
    with ZipFile(report_files[".zip"]) as archive:
        archive.extractall(tmp_path)
    for name in ["environment.yml", report_files[".pdf"].name, report_files[".html"].name]:
        assert (tmp_path / name).is_file()
    cells = nbformat.read(tmp_path / report_files[".ipynb"].name, 4).cells
    script = f"{cells[1].source}\n{cells[2].source}\nprint(datasets.origin('mnist'))"
    environment = {name: value for name, value in os.environ.items() if name != "EIGENLAB_DATA"}
    output = subprocess.check_output(
        [sys.executable, "-c", script], cwd=tmp_path, env=environment, text=True
    )
    assert output.splitlines() == [
        "read data/mine.csv 32.0 70000 7",
        f"bundled: {tmp_path / 'data' / 'mnist'}",
    ]


@pytest.mark.integration
def test_report_stand_in_data_marks_names_terminal_and_pages(tmp_path, monkeypatch, capsys):
    monkeypatch.delenv("EIGENLAB_DATA", raising=False)
    monkeypatch.setenv("EIGENLAB_CACHE", str(tmp_path))
    cell = new_code_cell(
        "from helpers import datasets\ndatasets.load_letters()\nprint('row\\n' * 150)"
    )
    files = report(save_notebook(tmp_path / "a.ipynb", cell), tmp_path / "out", show_code=False)
    assert {file.stem for file in files} == {"a_stand-in"}
    assert "STAND-IN" in capsys.readouterr().err
    text = read_pdf_pages(files[0])
    assert len(text) > 1 and all("not the real results" in page for page in text)
    assert "load_letters" not in "".join(text)
    assert "not the real results" in files[1].read_text("utf-8")


@pytest.mark.integration
def test_report_local_helpers_module_runs_in_this_interpreter(tmp_path, monkeypatch):
    spec = tmp_path / "kernels" / "python3" / "kernel.json"
    spec.parent.mkdir(parents=True)
    spec.write_text(json.dumps({"argv": ["no-such-python"], "display_name": "", "language": ""}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    (tmp_path / "helpers.py").write_text("answer = 42")
    cell = new_code_cell(
        f"import helpers, sys\nprint(helpers.answer, sys.executable == {sys.executable!r})"
    )
    files = report(save_notebook(tmp_path / "a.ipynb", cell), tmp_path / "out")
    assert nbformat.read(files[2], 4).cells[0].outputs[0].text == "42 True\n"
    names = ZipFile(files[3]).namelist()
    assert [name for name in names if name.startswith("helpers")] == ["helpers.py"]


@pytest.mark.integration
def test_execute_dead_kernel_raises_with_the_cell_number(tmp_path):
    with pytest.raises(ReportError, match=r"a.ipynb, cell 1 .*kernel died"):
        execute(save_notebook(tmp_path / "a.ipynb", new_code_cell("import os; os._exit(1)")))


@pytest.mark.parametrize("content", [b"", b"[1]", b"{}", b"\xff\xfe", b'{"nbformat": 4}'])
def test_report_invalid_notebook_raises(tmp_path, content):
    (tmp_path / "a.ipynb").write_bytes(content)
    with pytest.raises(ReportError, match="not a Jupyter notebook"):
        report(tmp_path / "a.ipynb", tmp_path / "out")


def test_report_output_equal_to_input_raises(tmp_path):
    with pytest.raises(ReportError, match="would replace"):
        report(save_notebook(tmp_path / "a.ipynb", new_code_cell("1")), tmp_path)


@pytest.mark.integration
def test_execute_success_flushes_open_files(tmp_path):
    cell = new_code_cell("file = open('log.txt', 'w')\nfile.write('complete')")
    execute(save_notebook(tmp_path / "a.ipynb", cell))
    assert (tmp_path / "log.txt").read_text() == "complete"


@pytest.mark.integration
def test_execute_pyplot_figure_has_double_resolution(tmp_path):
    cell = new_code_cell("import matplotlib.pyplot as plt\nlines = plt.plot([0, 1])")
    [output] = execute(save_notebook(tmp_path / "a.ipynb", cell)).notebook.cells[0].outputs
    image = Image.open(BytesIO(b64decode(output.data["image/png"])))
    assert output.metadata["image/png"]["width"] == image.width // 2
