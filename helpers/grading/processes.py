"""Run a notebook's exercises in a child process, which may hang, exit or crash."""

import asyncio
import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from helpers.configuration import build_kernel_environment
from helpers.grading.results import Result
from helpers.grading.worker import REQUEST_FILE, RESULTS_FILE, TIMEOUT_FILE
from helpers.paths import PACKAGE_DIRECTORY

# -P keeps the notebook's directory out of sys.path until this copy of `helpers` is imported.
WORKER_COMMAND = [
    sys.executable,
    "-P",
    "-c",
    f"import sys; sys.path.insert(0, {str(PACKAGE_DIRECTORY.parent)!r}); "
    "from helpers.grading.worker import main; main()",
]
STARTUP_SECONDS = 120  # the worker enforces the timeout itself, once it has started
POLL_SECONDS = 0.02
CELL_FRAME = re.compile(r'File "<(cell \d+)>", (line \d+)')


async def run_exercises(
    sources: list[str], names: list[str], notebook_directory: Path, timeout: float
) -> dict[str, Result]:
    """The result of each exercise. If one ends the worker, a new worker checks the remainder."""
    results: list[Result] = []
    while remaining_names := names[len(results) :]:
        results += await _run_worker(sources, remaining_names, notebook_directory, timeout)
    return dict(zip(names, results, strict=True))


async def _run_worker(
    sources: list[str], names: list[str], notebook_directory: Path, timeout: float
) -> list[Result]:
    """The results of `names`, up to and including the exercise that ends the worker, if any."""
    with TemporaryDirectory(prefix="eigenlab-", ignore_cleanup_errors=True) as directory_name:
        directory = Path(directory_name)
        request = {"sources": sources, "names": names, "timeout": timeout}
        (directory / REQUEST_FILE).write_text(json.dumps(request))
        (directory / RESULTS_FILE).touch()
        (directory / TIMEOUT_FILE).touch()
        total_timeout = STARTUP_SECONDS + timeout * len(names)
        command = [*WORKER_COMMAND, directory_name]
        exit_status = await _run_process(command, notebook_directory, total_timeout)
        lines = (directory / RESULTS_FILE).read_text().split("\n")[:-1]  # complete lines only
        traceback = (directory / TIMEOUT_FILE).read_text(errors="replace")

    results = [Result(*json.loads(line)) for line in lines[: len(names)]]
    if len(results) == len(names):
        return results
    name = names[len(results)]
    if traceback or exit_status is None:
        frame = CELL_FRAME.search(traceback)
        location = f"; it was stopped in {frame[1]}, {frame[2]}" if frame else ""
        return [*results, Result("timeout", f"{name} did not finish in {timeout:g} s{location}.")]
    return [*results, Result("crashed", f"{name} ended Python with exit status {exit_status}.")]


async def _run_process(command: list[str], working_directory: Path, timeout: float) -> int | None:
    """Return the exit status, or None after `timeout`. The process and its descendants end."""
    process = subprocess.Popen(
        command,
        cwd=working_directory,
        env=build_kernel_environment(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # a process group on POSIX; ignored on Windows
    )
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while process.poll() is None:
                    await asyncio.sleep(POLL_SECONDS)
        return process.returncode
    finally:
        _kill_process_tree(process)
        process.wait()


def _kill_process_tree(process: subprocess.Popen) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):  # macOS raises the latter for zombies
            os.killpg(process.pid, signal.SIGKILL)
