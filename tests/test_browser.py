"""In a real JupyterLab: each notebook's views after only its set-up cells, and progress bars."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import expect, sync_playwright

from helpers.paths import NOTEBOOKS_DIRECTORY

pytestmark = [pytest.mark.browser, pytest.mark.integration]

HOST = "127.0.0.1"
TOKEN = "test"
SERVER_TIMEOUT_SECONDS = 120
POLL_INTERVAL_SECONDS = 0.2
KERNEL_TIMEOUT_MS = 120_000
RUN_TIMEOUT_MS = 180_000
REDRAW_TIMEOUT_MS = 30_000

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
SERVER_OPTIONS = [
    f"--ip={HOST}",
    f"--IdentityProvider.token={TOKEN}",
    "--no-browser",
    "--allow-root",
    "--expose-app-in-browser",
    # These three keep JupyterLab off the network.
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.news_url=None",
    "--LabApp.extension_manager=readonly",
]
PLUGIN_SETTINGS = {
    "notebook-extension/tracker": '{"windowingMode": "none"}',  # render off-screen cells too
    "apputils-extension/notification": '{"fetchNews": "false"}',
}
JUPYTER_DIRECTORY_VARIABLES = [
    "JUPYTER_CONFIG_DIR",
    "JUPYTER_DATA_DIR",
    "JUPYTERLAB_SETTINGS_DIR",
    "JUPYTERLAB_WORKSPACES_DIR",
]
SETUP_TAGS = ("parameters", "setup")

KERNEL_METADATA = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
# An item lasts until the test creates its file, so a bar at 0 was drawn during the first item.
PROGRESS_SETUP_SOURCE = """
import time
from pathlib import Path
from helpers.progress import progress

def wait_for_file(name):
    while not Path(name).exists():
        time.sleep(0.05)
"""
# The traceback of an interrupted generator expression keeps its iterator open.
INTERRUPTED_SOURCE = 'done = list(wait_for_file(name) for name in progress(["last"], "Stopped"))'
NESTED_SOURCE = """
for names in progress([["first"], ["second"]], "Outer"):
    print(names)
    for name in progress(names, f"Inner {names[0]}"):
        wait_for_file(name)
"""


@pytest.fixture(scope="module")
def notebook_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("lab")


@pytest.fixture(scope="module")
def server_url(notebook_directory, tmp_path_factory):
    """The URL of an `eigenlab lab` process that serves `notebook_directory`."""
    jupyter_directory = tmp_path_factory.mktemp("jupyter")
    for plugin, settings in PLUGIN_SETTINGS.items():
        path = jupyter_directory / "@jupyterlab" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True)
        path.write_text(settings)
    environment = os.environ | dict.fromkeys(JUPYTER_DIRECTORY_VARIABLES, str(jupyter_directory))
    port = find_free_port()
    command = [sys.executable, "-m", "helpers", "lab", notebook_directory, f"--port={port}"]
    server = subprocess.Popen([*command, *SERVER_OPTIONS], env=environment)
    try:
        wait_until_listening(server, port)
        yield f"http://{HOST}:{port}"
    finally:
        stop_server(server)


def find_free_port():
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as client:
        client.settimeout(POLL_INTERVAL_SECONDS)
        return client.connect_ex((HOST, port)) == 0


def wait_until_listening(server, port):
    deadline = time.monotonic() + SERVER_TIMEOUT_SECONDS
    while not is_listening(port):
        if server.poll() is not None:
            pytest.fail(f"The server exited with status {server.returncode}.")
        if time.monotonic() > deadline:
            pytest.fail(f"The server did not open port {port} in {SERVER_TIMEOUT_SECONDS} s.")
        time.sleep(POLL_INTERVAL_SECONDS)


def stop_server(server):
    server.terminate()
    try:
        server.wait(SERVER_TIMEOUT_SECONDS)
    finally:
        server.kill()  # does nothing once the process has exited


@pytest.fixture
def page():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "The browser tests require Chromium on the PATH."
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        yield browser.new_page(viewport={"width": 1300, "height": 1000})
        browser.close()


def keep_setup_and_view_cells(path):
    """Remove the notebook's other cells; return the number of views."""
    notebook = nbformat.read(path, as_version=4)
    kept_tags = {*SETUP_TAGS, "view"}
    notebook.cells = [
        cell for cell in notebook.cells if kept_tags.intersection(cell.metadata.get("tags", ()))
    ]
    nbformat.write(notebook, path)
    return sum("view" in cell.metadata.tags for cell in notebook.cells)


def open_notebook(page, server_url, name):
    page.goto(f"{server_url}/lab/tree/{name}?token={TOKEN}&reset")
    page.get_by_text("| Idle").wait_for(timeout=KERNEL_TIMEOUT_MS)


def start_command(page, command):
    """Start a JupyterLab command, without waiting for its end."""
    page.evaluate("command => { jupyterapp.commands.execute(command) }", command)


@contextmanager
def expect_image_change(view):
    image = view.locator("img")
    previous_source = image.get_attribute("src")
    yield
    expect(image).not_to_have_attribute("src", previous_source, timeout=REDRAW_TIMEOUT_MS)


def check_dropdowns(view):
    """Last to first: once a player shows EM, two starts can rightly give the same image."""
    for dropdown in reversed(view.locator("select").all()):
        next_index = dropdown.evaluate("select => (select.selectedIndex + 1) % select.length")
        with expect_image_change(view):
            dropdown.select_option(index=next_index)


def check_last_slider(view):
    handles = view.locator(".noUi-target:not([disabled]) .noUi-handle")
    if handles.count():
        is_at_zero = float(handles.last.get_attribute("aria-valuenow")) == 0
        with expect_image_change(view):
            handles.last.press("ArrowRight" if is_at_zero else "ArrowLeft")


def check_play_button(view):
    buttons = view.locator(".widget-play button")
    if buttons.count():
        with expect_image_change(view):
            buttons.first.click()


@pytest.mark.parametrize("name", sorted(path.name for path in NOTEBOOKS_DIRECTORY.glob("*.ipynb")))
def test_views_in_jupyterlab_controls_change_image(
    server_url, notebook_directory, page, name, tmp_path
):
    n_views = keep_setup_and_view_cells(notebook_directory / name)
    open_notebook(page, server_url, name)
    start_command(page, "notebook:run-all-cells")
    views = page.locator(".jp-OutputArea-output > .widget-vbox")
    expect(views).to_have_count(n_views, timeout=RUN_TIMEOUT_MS)
    outputs = page.locator(".jp-OutputArea-child")

    for index, view in enumerate(views.all()):
        check_dropdowns(view)
        n_outputs = outputs.count()
        check_last_slider(view)
        check_play_button(view)
        message = view.locator("> .widget-label")
        expect(message).to_have_text("")
        assert outputs.count() == n_outputs
        view.screenshot(path=tmp_path / f"view-{index}.png")

    expect(page.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)
    page.screenshot(path=tmp_path / "page.png")


def run_cell(page, index):
    """Start the cell at `index`; return the locator of its output area."""
    page.evaluate("i => { jupyterapp.shell.currentWidget.content.activeCellIndex = i }", index)
    start_command(page, "notebook:run-cell")
    return page.locator(".jp-CodeCell").nth(index).locator(".jp-OutputArea")


def wait_for_text(locator, text):
    expect(locator).to_contain_text(text, timeout=KERNEL_TIMEOUT_MS)


def test_progress_in_jupyterlab_shows_from_start_and_after_interrupt(
    server_url, notebook_directory, page
):
    path = notebook_directory / "progress.ipynb"
    sources = [PROGRESS_SETUP_SOURCE, INTERRUPTED_SOURCE, NESTED_SOURCE]
    cells = [new_code_cell(source) for source in sources]
    nbformat.write(new_notebook(cells=cells, metadata=KERNEL_METADATA), path)
    open_notebook(page, server_url, path.name)
    run_cell(page, 0)

    interrupted_output = run_cell(page, 1)
    wait_for_text(interrupted_output, "0/1")
    start_command(page, "kernelmenu:interrupt")
    wait_for_text(interrupted_output, "KeyboardInterrupt")
    expect(interrupted_output).not_to_contain_text("0/1", timeout=REDRAW_TIMEOUT_MS)

    nested_output = run_cell(page, 2)
    wait_for_text(nested_output, "Outer: 0%")
    wait_for_text(nested_output, "Inner first: 0%")
    (notebook_directory / "first").touch()
    wait_for_text(nested_output, "Outer: 50%")
    wait_for_text(nested_output, "Inner second: 0%")
    expect(nested_output).not_to_contain_text("Inner first")
    (notebook_directory / "second").touch()
    expect(nested_output).not_to_contain_text("%", timeout=REDRAW_TIMEOUT_MS)

    (notebook_directory / "last").touch()
    run_cell(page, 1)
    wait_for_text(page.locator(".jp-InputPrompt").nth(1), "[4]")
    page.evaluate("() => jupyterapp.commands.execute('docmanager:save')")
    saved_outputs = nbformat.read(path, as_version=4).cells[2].outputs
    assert [output.data for output in saved_outputs if "data" in output] == [{}, {}, {}]
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", path]
    result = subprocess.run(command, capture_output=True, text=True, timeout=SERVER_TIMEOUT_SECONDS)
    assert result.returncode == 0, result.stdout
