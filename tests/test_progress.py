"""Progress bars in a kernel."""

import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

pytestmark = pytest.mark.integration

SOURCE = """
from helpers.progress import progress
for item in progress(range(3), "Items", delay=0, mininterval=0):
    pass
"""


class RecordingClient(NotebookClient):
    """Records the text of every display message."""

    def __init__(self, notebook):
        super().__init__(notebook, timeout=120)
        self.displayed_texts = []

    def process_message(self, msg, cell, cell_index):
        if msg["msg_type"].endswith("display_data"):
            self.displayed_texts += msg["content"]["data"].values()
        return super().process_message(msg, cell, cell_index)


def execute_source(allow_stdin):
    cell = new_code_cell(SOURCE)
    client = RecordingClient(new_notebook(cells=[cell]))
    with client.setup_kernel():
        client.kc.allow_stdin = allow_stdin
        client.execute_cell(cell, 0)
    return cell.outputs, client.displayed_texts


def test_progress_interactive_kernel_shows_a_bar_and_leaves_no_content():
    outputs, displayed_texts = execute_source(allow_stdin=True)
    assert any("Items" in text and "2/3" in text for text in displayed_texts)
    assert [output.get("data") for output in outputs] == [{}]


def test_progress_kernel_without_stdin_shows_nothing():
    outputs, displayed_texts = execute_source(allow_stdin=False)
    assert outputs == []
    assert displayed_texts == []
