"""The `eigenlab` command and its subcommands `report`, `lab`, `check` and `data`."""

import signal
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from helpers import configuration, datasets, workspace
from helpers.report import ReportError, print_warning
from helpers.validation import check_choice, check_positive
from helpers.workspace import NOTEBOOK_FILES, find_notebook

DEFAULT_TIMEOUT_SECONDS = 20
MAX_TIMEOUT_SECONDS = 86_400
EXIT_SUCCESS = 0
EXIT_FAILURE = 1
EXIT_INTERRUPTED = 128 + signal.SIGINT


def run_report(parser: ArgumentParser, arguments: list[str]) -> int:
    """Run notebooks, and write a PDF, an HTML page, the executed notebook and a zip of each."""
    _add_report_arguments(parser)
    options = parser.parse_intermixed_args(arguments)
    _configure_data_directory(options.data)

    from helpers.report import cover, make, notebook, parameters  # slow to import

    paths = [find_notebook(name) for name in options.notebooks or NOTEBOOK_FILES]
    people = cover.pair_authors(options.author, options.student_id)
    notebooks = [notebook.read_notebook(path) for path in paths]
    settings = parameters.parse_settings(options.set, notebooks)
    settings_by_path = dict(zip(paths, settings, strict=True))
    make.check_outputs(settings_by_path, options.out, people, options.force)

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl-C
    exit_status = EXIT_SUCCESS
    for path in settings_by_path:
        print(f"Running {path}", flush=True)
        try:
            files = make.report(
                path,
                options.out,
                settings_by_path[path],
                people,
                show_code=not options.hide_code,
                append_source=options.append_source,
                force=options.force,
            )
        except ReportError as error:  # continue with the other notebooks
            _print_error(error)
            exit_status = EXIT_FAILURE
        else:
            for file in files:
                print(f"  {file}", flush=True)
    return exit_status


def run_lab(parser: ArgumentParser, arguments: list[str]) -> int:
    """Copy missing notebooks into DIR (default: notebooks), and open JupyterLab there."""
    parser.usage = "%(prog)s [-h] [--data DIR] [--exercises] [--no-launch] [DIR] [LAB_OPTION ...]"
    parser.epilog = "Other options, such as --port 8890, are passed to JupyterLab."
    _add_data_argument(parser)
    for option, description in [
        ("--exercises", "write the exercise edition (default DIR: exercises)"),
        ("--no-launch", "write the notebooks without starting JupyterLab"),
    ]:
        parser.add_argument(option, action="store_true", help=description)
    options, lab_arguments = parser.parse_known_args(arguments)
    _configure_data_directory(options.data)

    from jupyterlab.labapp import LabApp  # slow to import
    from traitlets.config.loader import KVArgParseConfigLoader

    # Only JupyterLab's parser can distinguish DIR from the value of one of its options.
    lab_parser = KVArgParseConfigLoader(lab_arguments, LabApp.aliases, LabApp.flags)
    lab_parser.load_config()
    default = workspace.EXERCISE_DIRECTORY if options.exercises else workspace.LESSON_DIRECTORY
    directory = Path(lab_parser.extra_args[0]) if lab_parser.extra_args else default

    write_notebooks = workspace.write_exercises if options.exercises else workspace.write_lessons
    new_paths = write_notebooks(directory)
    for file_name in NOTEBOOK_FILES.values():
        path = directory / file_name
        print(f"Wrote {path}" if path in new_paths else f"Kept the existing {path}", flush=True)
    if not options.no_launch:
        LabApp.launch_instance([f"--ServerApp.root_dir={directory.resolve()}", *lab_arguments])
    return EXIT_SUCCESS


def run_check(parser: ArgumentParser, arguments: list[str]) -> int:
    """Check the exercises in notebooks, and print a table of those that pass."""
    _add_check_arguments(parser)
    options = parser.parse_intermixed_args(arguments)
    timeout = min(check_positive(options.timeout, "--timeout"), MAX_TIMEOUT_SECONDS)

    from helpers.grading import output  # slow to import
    from helpers.grading.grade import grade_notebooks

    paths = workspace.find_notebooks(options.notebooks)
    if options.csv:
        output.check_csv_path(options.csv, paths)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl-C
    grades = grade_notebooks(paths, timeout)
    try:
        output.print_grades(grades)
    finally:  # also if stdout is a closed pipe
        if options.csv:
            output.write_csv(grades, options.csv)
    return EXIT_SUCCESS if all(grade.all_passed for grade in grades) else EXIT_FAILURE


def run_data(parser: ArgumentParser, arguments: list[str]) -> int:
    """List the data sets and the origin of each, or download them."""
    _add_data_argument(parser)
    parser.add_argument("names", nargs="*", help=f"{', '.join(datasets.CATALOG)} (default: all)")
    parser.add_argument("--fetch", action="store_true", help="download missing files to the cache")
    options = parser.parse_intermixed_args(arguments)
    _configure_data_directory(options.data)
    for key in options.names:
        check_choice(key, "The data set", datasets.CATALOG)

    exit_status = EXIT_SUCCESS
    for key in options.names or datasets.CATALOG:
        if options.fetch:
            try:
                datasets.fetch(key)
            except OSError as error:
                _print_error(error)
                exit_status = EXIT_FAILURE
        entry = datasets.CATALOG[key]
        print(f"{key:8} {datasets.origin(key)}")
        print(f"{'':8} {entry.source}")
        print(f"{'':8} {entry.credit}")
    return exit_status


COMMANDS = {"report": run_report, "lab": run_lab, "check": run_check, "data": run_data}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line `arguments` (default: `sys.argv`), and return the exit status."""
    # A subparser cannot mix options and positional arguments, so each command has its own parser.
    main_parser = ArgumentParser(prog="eigenlab", description="Explore and hand in notebooks.")
    subparsers = main_parser.add_subparsers(dest="command", required=True)
    for name, run_command in COMMANDS.items():
        subparsers.add_parser(name, help=run_command.__doc__, add_help=False)
    options, command_arguments = main_parser.parse_known_args(arguments)

    run_command = COMMANDS[options.command]
    parser = ArgumentParser(
        prog=f"eigenlab {options.command}", description=run_command.__doc__, allow_abbrev=False
    )
    try:
        return run_command(parser, command_arguments)
    except (ReportError, OSError, ValueError) as error:
        _print_error(error)
        return EXIT_FAILURE
    except KeyboardInterrupt:
        _print_error("interrupted")
        return EXIT_INTERRUPTED


def _add_data_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--data", metavar="DIR", help="a directory of data files (EIGENLAB_DATA)")


def _add_report_arguments(parser: ArgumentParser) -> None:
    _add_data_argument(parser)
    names = ", ".join(NOTEBOOK_FILES)
    parser.add_argument("notebooks", nargs="*", help=f"{names} (default: all four), or FILE.ipynb")
    parser.add_argument(
        "--out", type=Path, default="reports", metavar="DIR", help="default: reports"
    )
    for option, metavar, description in [
        ("--author", "NAME", '"First Last"; up to three times'),
        ("--student-id", "ID", "one for each author, in the same order"),
        ("--set", "NAME=VALUE", "set a parameter; may be repeated"),
    ]:
        parser.add_argument(option, action="append", default=[], metavar=metavar, help=description)
    for option, description in [
        ("--hide-code", "omit the code cells from the PDF and HTML"),
        ("--append-source", "append the source of the method functions that the notebook uses"),
        ("--force", "replace files that are not this notebook's unmodified report"),
    ]:
        parser.add_argument(option, action="store_true", help=description)


def _add_check_arguments(parser: ArgumentParser) -> None:
    description = f"FILE.ipynb, a directory to search, or {', '.join(NOTEBOOK_FILES)}"
    parser.add_argument("notebooks", nargs="+", metavar="NOTEBOOK", help=description)
    parser.add_argument("--csv", type=Path, metavar="FILE", help="also write the results as CSV")
    parser.add_argument(
        "--timeout",
        type=float,
        default=DEFAULT_TIMEOUT_SECONDS,
        metavar="SECONDS",
        help="the time limit of each exercise (default: %(default)s)",
    )


def _configure_data_directory(option: str | None) -> None:
    """Validate --data, or else EIGENLAB_DATA, and make it absolute for kernels."""
    directory = Path(option) if option else configuration.get_data_directory()
    if directory is None:
        return
    directory = directory.expanduser().resolve()
    if not directory.is_dir():
        raise ReportError(f"The data directory {directory} does not exist.")
    configuration.set_data_directory(directory)


def _print_error(error: Exception | str) -> None:
    print_warning(f"eigenlab: {error}")
