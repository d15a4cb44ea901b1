"""A hand-in contains no local path, and its notebook finds its files in the zip."""

import subprocess
import sys
from pathlib import Path
from urllib.parse import quote
from zipfile import ZipFile

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell
from PIL import Image
from report_utils import new_parameters_cell, read_pdf_pages, save_notebook

from helpers.page import plain
from helpers.report import inputs
from helpers.report.make import report
from helpers.report.redaction import Redactor

CSV_TEXT = "a,notes,b\n0.5,0.1,1.5\n2.5,0.2,3.5\n4.5,0.3,5.5\n6.5,0.4,7.5\n"


@pytest.fixture
def data_directory(tmp_path):
    """A directory with special characters in its name, beside the notebook's directory `work`."""
    directory = tmp_path / "secret_name's é (1)"
    directory.mkdir()
    (tmp_path / "work").mkdir()
    for name in "mine.csv", "literal.csv", "parent.csv", "notes", "not zipped.csv":
        (directory / name).write_text(CSV_TEXT)
    (directory / "groups.txt").write_text("1\n1\n2\n2\n")
    (directory / "labels.txt").write_text("u\nv\nu\nv\n")
    return directory


@pytest.mark.integration
def test_report_external_files_are_redacted_and_archived(
    data_directory, tmp_path, monkeypatch, capsys
):
    Image.new("RGB", (3, 2)).save(data_directory / "p.png")
    load_source = (
        "from helpers import datasets\n"
        "data = datasets.read(data_file, **read_options)\n"
        f"second = datasets.read({str(data_directory / 'literal.csv')!r})\n"
        f"third = datasets.read({f'../{data_directory.name}/parent.csv'!r})\n"
        "print(data.X.shape, *data.y, *data.groups, len(second), len(third))"
    )
    path = save_notebook(
        tmp_path / "work" / "a.ipynb",
        new_parameters_cell("data_file = None\nread_options = {}"),
        new_code_cell(load_source),
        new_code_cell(
            "import os, numpy\nfrom helpers.page import plain, say\n"
            "print(os.getcwd(), numpy.__file__, read_options, datasets.LOADED)\n"
            "say(plain(data_file))"
        ),
        new_code_cell(
            f"open({str(data_directory / 'absent.csv')!r})", metadata={"tags": ["raises-exception"]}
        ),
        new_markdown_cell(f"![an image]({quote(str(data_directory / 'p.png'))})"),
    )
    monkeypatch.chdir(data_directory)
    options = {"groups": "groups.txt", "labels": data_directory / "labels.txt", "ignore": ["notes"]}
    files = report(path, tmp_path / "out", {"data_file": "mine.csv", "read_options": options})

    texts = ["".join("".join(read_pdf_pages(files[0])).split())]
    texts += [file.read_text("utf-8") for file in files[1:3]]
    for text in texts:
        assert "data/groups.txt" in text
        assert not [word for word in ("secret", tmp_path.name, sys.prefix) if word in text]

    captured = capsys.readouterr()
    assert "Cell 4 names a local path" in captured.err
    with ZipFile(files[3]) as archive:
        archive.extractall(tmp_path / "unzipped")
    expected = ["groups.txt", "labels.txt", "literal.csv", "mine.csv", "p.png", "parent.csv"]
    assert sorted(file.name for file in (tmp_path / "unzipped" / "data").iterdir()) == expected
    assert all(f"{data_directory / name} as data/{name}\n" in captured.out for name in expected)

    data_directory.rename(tmp_path / "moved")
    cells = nbformat.read(files[2], 4).cells
    assert cells[4].source == "![an image](data/p.png)"
    command = [sys.executable, "-c", f"{cells[0].source}\n{cells[1].source}"]
    output = subprocess.check_output(command, cwd=tmp_path / "unzipped", text=True)
    assert output == "(4, 2) u v u v 1 1 2 2 4 4\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Read {data_directory}/mine.csv.", "Read data/mine.csv."),
        (
            "'{data_directory}/mine.csv', '{data_directory}/mine.csv'",
            "'data/mine.csv', 'data/mine.csv'",
        ),
        ("file://{data_directory}/mine.csv", "data/mine.csv"),
        ("'a\\n{data_directory}/mine.csv'", "'a\\ndata/mine.csv'"),
        ("{data_directory}/mine.csv.bak", "data/mine.csv.bak"),
        ("Path('{data_directory}') / 'mine.csv'", "Path('data') / 'mine.csv'"),
        ("~/{data_directory.name}/mine.csv", "data/mine.csv"),
        ("'./../{data_directory.name}/mine.csv'", "'data/mine.csv'"),
        ("in {root}/work, {root}/work/new.png", "in ., ./new.png"),
        ("{root}/absent/x.csv", ".../absent/x.csv"),
        ("cwd={root}", "cwd=..."),
    ],
)
def test_redact_text_local_path_is_replaced(data_directory, tmp_path, monkeypatch, text, expected):
    monkeypatch.setenv("HOME", str(tmp_path))
    redactor = Redactor({data_directory / "mine.csv": "data/mine.csv"}, tmp_path / "work")
    assert (
        redactor.redact_text(text.format(data_directory=data_directory, root=tmp_path)) == expected
    )


def test_redact_text_path_in_string_literal_is_replaced(tmp_path):
    file = tmp_path / "a\\b" / "mine.csv"
    redactor = Redactor({file: "data/mine.csv"}, tmp_path / "work")
    assert redactor.redact_text(repr(str(file))) == "'data/mine.csv'"


def test_redact_text_markdown_escaped_path_is_replaced(data_directory, tmp_path):
    redactor = Redactor({data_directory / "mine.csv": "data/mine.csv"}, tmp_path / "work")
    assert redactor.redact_text(plain(data_directory / "mine.csv")) == "data/mine.csv"


@pytest.mark.parametrize(
    "text",
    [
        "a / b /c, km/s, 1/2",
        "</b> <br/>",
        "open('/dev/null')",
        "#!/usr/bin/env python",
        "/tmp/x.npy",
        "https://example.org{root}/work",
        "sys.path.append('../work')",
        "x = a /\0b // 2",
    ],
)
def test_redact_text_other_text_is_unchanged(data_directory, tmp_path, text):
    text = text.format(root=tmp_path)
    for notebook_directory in tmp_path / "work", Path("/"):
        assert Redactor({}, notebook_directory).redact_text(text) == text


def test_rebase_files_nested_paths_become_relative_to_the_notebook(data_directory, monkeypatch):
    monkeypatch.chdir(data_directory)
    settings = {"files": ["mine.csv", ("notes", Path("absent.csv"))], "labels": "notes", "n": 3}
    assert inputs.rebase_files(settings, data_directory.parent) == {
        "files": [f"{data_directory.name}/mine.csv", ("notes", "absent.csv")],
        "labels": f"{data_directory.name}/notes",
        "n": 3,
    }
