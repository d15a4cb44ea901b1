"""The manual's examples run, and its links and section names exist."""

import re

import nbformat
import pytest

from helpers.paths import ROOT_DIRECTORY

PAGES = [ROOT_DIRECTORY / "README.md", *sorted((ROOT_DIRECTORY / "docs").glob("*.md"))]
PYTHON_BLOCK = re.compile(r"```python\n(.*?)```", re.DOTALL)
RELATIVE_LINK = re.compile(r"\]\((?!http)([^)#]+)")
ASSIGNMENT_TABLE = re.compile(
    r"## \[.*?\]\(\.\./(?P<notebook_path>.*?)\)"  # a heading that links to the notebook
    r".*?--- \|\n(?P<rows>.*?)\n\n",  # the body of the next table
    re.DOTALL,
)
PAGES_WITH_EXAMPLES = [page for page in PAGES if PYTHON_BLOCK.search(page.read_text("utf-8"))]


@pytest.mark.integration
@pytest.mark.parametrize("page", PAGES_WITH_EXAMPLES, ids=lambda page: page.name)
def test_page_examples_run_without_error(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = "\n".join(PYTHON_BLOCK.findall(page.read_text("utf-8")))
    assert code.strip()
    exec(code, {})  # the examples assert their own results


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page_relative_links_point_to_existing_files(page):
    targets = RELATIVE_LINK.findall(page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_assignment_tables_name_existing_notebook_sections():
    tables = ASSIGNMENT_TABLE.findall(
        (ROOT_DIRECTORY / "docs" / "assignments.md").read_text("utf-8")
    )
    assert len(tables) == 4
    for notebook_path, rows in tables:
        notebook = nbformat.read(ROOT_DIRECTORY / notebook_path, as_version=4)
        source = "".join(f"{cell.source}\n" for cell in notebook.cells)
        for row in rows.splitlines():
            section_title = row.split("|")[2].strip()
            assert f"# {section_title}\n" in source
