"""The rules that every notebook's cells follow (docs/developing.md)."""

import ast
import re
import statistics
import symtable
from collections import Counter
from copy import deepcopy

import pytest
from notebook_utils import NOTEBOOK_NAMES, is_display_cell, is_setup_cell, read_notebook

from helpers.cells import has_tag, list_code_cells, list_tagged_cells
from helpers.report.discussion import stamp_discussions

MAX_MEDIAN_LINES = 6
MAX_CELL_LINES = 20
DISCUSSION = re.compile(r"\*\*Discussion\.\*\* \*[^*]+\*\n\n\S")
DECIMAL_NUMBER = re.compile(r"\d\.\d")


@pytest.fixture(scope="module", params=NOTEBOOK_NAMES)
def notebook(request):
    return read_notebook(request.param)


def list_global_names(source):
    """The global names that `source` binds, and those that it needs from other cells."""
    module = symtable.symtable(source, "cell", "exec")
    bound_names = {s.get_name() for s in module.get_symbols() if s.is_assigned() or s.is_imported()}
    used_names = set()
    scopes = [module]
    for scope in scopes:
        used_names |= {s.get_name() for s in scope.get_symbols() if s.is_global()}
        scopes += scope.get_children()
    return bound_names, used_names - bound_names


def test_cells_outside_setup_are_short(notebook):
    cells = [cell for cell in list_code_cells(notebook) if not is_setup_cell(cell)]
    line_counts = [len(cell.source.splitlines()) for cell in cells]
    assert statistics.median(line_counts) <= MAX_MEDIAN_LINES
    assert max(line_counts) <= MAX_CELL_LINES


def test_names_shared_among_cells_are_bound_once_by_computation_cell(notebook):
    binding_counts = Counter()
    display_names = set()
    shared_names = set()
    for cell in list_code_cells(notebook):
        bound_names, needed_names = list_global_names(cell.source)
        binding_counts.update(bound_names)
        shared_names |= needed_names
        if is_display_cell(cell):
            display_names |= bound_names
    assert {name for name in shared_names if binding_counts[name] > 1} == set()
    assert shared_names & display_names == set()


def test_views_need_only_setup_cells(notebook):
    later_names = set()
    for cell in list_code_cells(notebook):
        bound_names, needed_names = list_global_names(cell.source)
        if has_tag(cell, "view"):
            assert needed_names & later_names == set()
        if not is_setup_cell(cell):
            later_names |= bound_names


def test_say_calls_outside_setup_have_one_line_and_no_condition(notebook):
    for cell in list_code_cells(notebook):
        for node in [] if is_setup_cell(cell) else ast.walk(ast.parse(cell.source)):
            if isinstance(node, ast.Call) and ast.unparse(node.func) == "say":
                assert node.lineno == node.end_lineno
                assert not any(isinstance(n, ast.BoolOp | ast.IfExp) for n in ast.walk(node))


def test_discussions_have_question_and_answer_without_typed_results(notebook):
    cells = list_tagged_cells(notebook, "discussion")
    assert cells
    for cell in cells:
        assert DISCUSSION.match(cell.source), cell.source
        assert not DECIMAL_NUMBER.search(cell.source), cell.source


def test_discussion_digests_match_text_and_parameters(notebook):
    """Otherwise a report on other data would keep the text. `make refresh` renews them."""
    stamped = deepcopy(notebook)
    stamp_discussions(stamped)
    assert [cell.metadata for cell in notebook.cells] == [cell.metadata for cell in stamped.cells]


def test_last_sections_are_recap_and_further_reading(notebook):
    markdown = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    assert re.findall("^## (.*)", markdown, re.MULTILINE)[-2:] == ["Recap", "Further reading"]
