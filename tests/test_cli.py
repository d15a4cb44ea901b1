"""The `eigenlab` command line."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import psutil
import pytest
from jupyterlab.labapp import LabApp
from nbformat.v4 import new_code_cell
from pypdf import PdfReader
from report_utils import save_notebook

from helpers import cli, datasets
from helpers.exercises.edition import build_exercise_edition
from helpers.paths import NOTEBOOKS_DIRECTORY, PACKAGE_DIRECTORY

TIMEOUT_SECONDS = 180


@pytest.fixture(autouse=True)
def empty_working_directory(tmp_path, monkeypatch):
    """Each test runs in an empty directory, without local data sets."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EIGENLAB_DATA", "")
    monkeypatch.setenv("EIGENLAB_CACHE", str(tmp_path / "cache"))


def start_command(*arguments):
    environment = os.environ | {"PYTHONPATH": str(PACKAGE_DIRECTORY.parent)}
    command = [sys.executable, "-m", "helpers", *arguments]
    return subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True)


def wait_for_file(path, process):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not path.exists():
        assert process.poll() is None
        if time.monotonic() > deadline:
            process.terminate()
            pytest.fail(f"{path} was not created in {TIMEOUT_SECONDS} s")
        time.sleep(0.05)


def write_previous_report(directory):
    (directory / "reports").mkdir()
    (directory / "reports" / "a.pdf").write_text("previous")


@pytest.mark.integration
def test_report_failing_cell_is_named_and_other_notebooks_run(tmp_path, capsys):
    write_previous_report(tmp_path)
    save_notebook(tmp_path / "a.ipynb", new_code_cell("x = 0"), new_code_cell("1 / x"))
    reading_cell = new_code_cell("import os; os.listdir(os.environ['EIGENLAB_DATA'])[0]")
    save_notebook(tmp_path / "work" / "b.ipynb", reading_cell)
    assert cli.main(["report", "a.ipynb", "--data", "work", "work/b.ipynb", "--force"]) == 1
    message = "eigenlab: a.ipynb, cell 2 (`1 / x`): ZeroDivisionError: division by zero\n"
    assert capsys.readouterr().err == message
    assert (tmp_path / "reports" / "a.pdf").read_text() == "previous"
    expected = [".b.eigenlab.json", "a.pdf", "b.html", "b.ipynb", "b.pdf", "b.zip"]
    assert sorted(os.listdir("reports")) == expected


@pytest.mark.integration
@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_report_signal_stops_kernel_and_preserves_previous_report(tmp_path, signal_number):
    write_previous_report(tmp_path)
    save_notebook(
        tmp_path / "a.ipynb",
        new_code_cell("open('started', 'w').close(); import time; time.sleep(600)"),
    )
    with start_command("report", "a.ipynb", "--force") as process:
        wait_for_file(tmp_path / "started", process)
        kernels = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal_number)
        assert process.communicate(timeout=TIMEOUT_SECONDS)[1] == "eigenlab: interrupted\n"
    assert process.returncode == 130
    assert kernels and not any(kernel.is_running() for kernel in kernels)
    assert [file.read_text() for file in (tmp_path / "reports").iterdir()] == ["previous"]


@pytest.mark.integration
@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_check_signal_stops_worker_and_its_child(tmp_path, signal_number):
    source = """import subprocess, sys
def pca(X):
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    open("started", "w").close()
    child.wait()"""
    save_notebook(tmp_path / "a.ipynb", new_code_cell(source))
    with start_command("check", "a.ipynb", "--timeout", "600") as process:
        wait_for_file(tmp_path / "started", process)
        descendants = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal_number)
        assert process.communicate(timeout=TIMEOUT_SECONDS)[1] == "eigenlab: interrupted\n"
    assert process.returncode == 130
    assert len(descendants) == 2
    assert psutil.wait_procs(descendants, TIMEOUT_SECONDS)[1] == []


@pytest.mark.integration
def test_report_concurrent_runs_write_complete_files(tmp_path):
    save_notebook(tmp_path / "a.ipynb", new_code_cell("6 * 7"))
    for process in [start_command("report", "a.ipynb") for _ in range(2)]:
        _, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
        assert stderr == ""
        assert process.returncode == 0
    assert len(os.listdir("reports")) == 5  # with the manifest
    assert "42" in PdfReader("reports/a.pdf").pages[0].extract_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("report running", "neither a file nor one of walking, mnist, usps-pie, mixtures"),
        ("report a.ipynb --set k=1", "no parameter 'k'"),
        ("report a.ipynb --data nowhere", "nowhere does not exist"),
        ("report a.ipynb --out a.ipynb", "a.ipynb"),
        ("report a.ipynb --out .", "would replace a.ipynb"),
        ("report a.ipynb --out . --force", "would replace a.ipynb"),
        ("report a.ipynb work/a.ipynb", "Two of the reports would be named a"),
        ("check a.ipynb running", "running is neither a file nor one of walking"),
        ("check a.ipynb --timeout 0", "--timeout"),
        ("check a.ipynb --timeout nan", "--timeout"),
        ("check a.ipynb --csv a.ipynb", "names a notebook"),
        ("check --csv work/a.ipynb a.ipynb", "names a notebook"),
        ("data digits", "usps"),
        ("data usps --fetch", "EIGENLAB_OFFLINE"),
    ],
)
def test_main_invalid_arguments_fail_before_execution(tmp_path, capsys, arguments, message):
    for name in ("a.ipynb", "work/a.ipynb"):
        save_notebook(tmp_path / name, new_code_cell("open('ran', 'w')"))
    assert cli.main(arguments.split()) == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.rglob("ran"))


def test_data_without_names_lists_every_origin(capsys):
    assert cli.main(["data"]) == 0
    listing = capsys.readouterr().out
    assert all(f"{key:8} {datasets.origin(key)}\n" in listing for key in datasets.CATALOG)


@pytest.mark.parametrize(("arguments", "directory"), [([], "notebooks"), (["mine"], "mine")])
def test_lab_edited_notebook_is_preserved_and_others_are_copied(
    tmp_path, monkeypatch, arguments, directory
):
    launches = []
    monkeypatch.setattr(LabApp, "launch_instance", launches.append)
    edited_file = tmp_path / directory / "01_walking.ipynb"
    edited_file.parent.mkdir()
    edited_file.write_text("edited")
    assert cli.main(["lab", *arguments, "--port", "8890"]) == 0
    assert edited_file.read_text() == "edited"
    assert sorted(os.listdir(directory)) == list(cli.NOTEBOOK_FILES.values())
    assert launches == [
        [f"--ServerApp.root_dir={edited_file.parent}", *arguments, "--port", "8890"]
    ]


@pytest.mark.parametrize(
    ("arguments", "directory", "forwarded"),
    [
        ("--data d mine", "mine", "mine"),
        ("--data=d mine", "mine", "mine"),
        ("mine --data d", "mine", "mine"),
        ("--data d", "notebooks", ""),
        ("--port 8890 mine", "mine", "--port 8890 mine"),
        ("--port=8890 mine", "mine", "--port=8890 mine"),
        ("--no-browser mine --data d", "mine", "--no-browser mine"),
        ("-y mine", "mine", "-y mine"),
        (
            "--no-browser --data d --ServerApp.port 1",
            "notebooks",
            "--no-browser --ServerApp.port 1",
        ),
    ],
)
def test_lab_any_argument_order_serves_the_named_directory(
    tmp_path, monkeypatch, arguments, directory, forwarded
):
    launches = []
    monkeypatch.setattr(LabApp, "launch_instance", launches.append)
    (tmp_path / "d").mkdir()
    assert cli.main(["lab", *arguments.split()]) == 0
    assert launches == [[f"--ServerApp.root_dir={tmp_path / directory}", *forwarded.split()]]
    assert sorted(os.listdir()) == ["d", directory]


@pytest.mark.integration
@pytest.mark.parametrize("directories", [["."], ["notebooks"], [".", "notebooks"]])
def test_report_notebook_name_resolves_to_the_nearest_copy(tmp_path, capsys, directories):
    paths = [tmp_path / directory / "01_walking.ipynb" for directory in directories]
    for index, path in enumerate(paths):
        save_notebook(path, new_code_cell(f"print('copy', {index})"))
    assert cli.main(["report", "walking"]) == 0
    assert f"Running {paths[0]}\n" in capsys.readouterr().out
    assert "copy 0" in PdfReader("reports/01_walking.pdf").pages[0].extract_text()


@pytest.mark.parametrize(("arguments", "directory"), [([], "exercises"), (["mine"], "mine")])
def test_lab_exercises_writes_the_edition_and_serves_it(
    tmp_path, monkeypatch, arguments, directory
):
    launches = []
    monkeypatch.setattr(LabApp, "launch_instance", launches.append)
    assert cli.main(["lab", "--exercises", *arguments]) == 0
    assert launches == [[f"--ServerApp.root_dir={tmp_path / directory}", *arguments]]
    for file_name in cli.NOTEBOOK_FILES.values():
        expected = build_exercise_edition(nbformat.read(NOTEBOOKS_DIRECTORY / file_name, 4))
        assert nbformat.read(tmp_path / directory / file_name, 4) == expected


def test_lab_exercises_no_launch_preserves_existing_files(tmp_path, monkeypatch, capsys):
    launches = []
    monkeypatch.setattr(LabApp, "launch_instance", launches.append)
    directory = tmp_path / "exercises"
    solved_file = save_notebook(directory / "01_walking.ipynb", new_code_cell("check_solution(f)"))
    content = solved_file.read_bytes()
    (directory / "02_mnist.ipynb").write_text("unreadable")
    assert cli.main(["lab", "--no-launch", "--exercises"]) == 0
    assert launches == []
    assert solved_file.read_bytes() == content
    assert (directory / "02_mnist.ipynb").read_text() == "unreadable"
    actions = [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    assert actions == ["Kept", "Kept", "Wrote", "Wrote"]


def test_lab_exercises_directory_with_a_lesson_is_refused(tmp_path, capsys):
    (tmp_path / "mine").mkdir()
    shutil.copy(NOTEBOOKS_DIRECTORY / "02_mnist.ipynb", "mine")
    assert cli.main(["lab", "mine", "--exercises", "--no-launch"]) == 1
    assert "mine holds the lesson edition of 02_mnist.ipynb" in capsys.readouterr().err
    assert os.listdir("mine") == ["02_mnist.ipynb"]


def test_find_notebook_exercise_copy_precedes_the_installed_file(tmp_path):
    path = save_notebook(tmp_path / "exercises" / "01_walking.ipynb")
    assert cli.find_notebook("walking") == path


@pytest.mark.parametrize("directory", [".", "notebooks"])
def test_report_name_with_exercise_and_other_copy_names_both(capsys, directory):
    paths = [Path(parent, "01_walking.ipynb") for parent in (directory, "exercises")]
    for path in paths:
        save_notebook(path)
    assert cli.main(["report", "walking"]) == 1
    assert f"{paths[0]} or {paths[1]}" in capsys.readouterr().err


def test_find_notebook_without_a_copy_returns_the_installed_file():
    assert cli.find_notebook("walking") == NOTEBOOKS_DIRECTORY / "01_walking.ipynb"


def test_report_into_notebook_directory_preserves_an_edited_copy(tmp_path, capsys):
    path = save_notebook(tmp_path / "notebooks" / "01_walking.ipynb", new_code_cell("'edited'"))
    content = path.read_bytes()
    assert cli.main(["report", "walking", "--out", "notebooks"]) == 1
    message = capsys.readouterr().err
    assert "01_walking.ipynb" in message and "--force" in message
    assert path.read_bytes() == content


def test_report_conflict_of_a_later_notebook_stops_all_runs(tmp_path):
    write_previous_report(tmp_path)
    for name in "a.ipynb", "b.ipynb":
        save_notebook(tmp_path / name, new_code_cell("open('ran', 'w')"))
    assert cli.main(["report", "b.ipynb", "a.ipynb"]) == 1
    assert not (tmp_path / "ran").exists()
