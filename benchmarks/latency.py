"""The latency of user actions: importing, changing a control, Ctrl-C, and building reports."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import psutil
from sklearn.datasets import make_moons

from benchmarks.jobs import MNIST_IMAGE_SHAPE, MNIST_PCA, load_data
from benchmarks.runner import format_duration, time_call
from helpers import PCA, KMeans, datasets, features, widgets

Row = tuple[str, str]  # an action, and its formatted measurements

COLUMNS = {"action": ":--", "latency": ":--"}  # each heading's Markdown alignment
INTERRUPT_DELAY_SECONDS = 3
MAX_CONTROL_VALUES = 9
POLL_INTERVAL_SECONDS = 0.1
REPORT_TIMEOUT_SECONDS = 1800

IMPORT_CODE = """
import numpy as np
import helpers
X = np.random.default_rng(0).normal(size=(2000, 8))
"""
COMPILE_CODE = """
helpers.KMeans(3).fit(X)
helpers.KMeans(3, "manhattan").fit(X)
helpers.SpectralSearch(3).fit(X[:1100])
"""
INTERRUPTED_FIT_TEMPLATE = """
X = np.random.default_rng(0).normal(size=(400_000, 60))
y = X[:4000, 0] * X[:4000, 1] > 0
try:
    print("ready", flush=True)
    {statement}
except KeyboardInterrupt:
    pass
"""
LONG_FITS = {
    "KMeans": "helpers.KMeans(200).fit(X)",
    "SpectralSearch": "helpers.SpectralSearch(5).fit(X)",
    "SVMSearch": "helpers.SVMSearch('rbf').fit(X[:4000], y)",
}


def measure_startup() -> Iterator[Row]:
    """Time new processes, which share a numba cache that is empty at first."""
    scripts = {
        "`import helpers`": IMPORT_CODE,
        "`import sklearn.svm`, for comparison": "import sklearn.svm",
        "import and first fits, with JIT compilation": IMPORT_CODE + COMPILE_CODE,
        "import and first fits, with cached compilation": IMPORT_CODE + COMPILE_CODE,
    }
    with TemporaryDirectory() as cache_directory:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache_directory}
        for action, code in scripts.items():
            command = [sys.executable, "-c", code]
            seconds = time_call(partial(subprocess.check_call, command, env=environment))
            yield action, format_duration(seconds)


def measure_interrupts() -> Iterator[Row]:
    """Time a process from SIGINT during a long fit to its exit."""
    # A background job ignores SIGINT, and its children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for estimator_name, statement in LONG_FITS.items():
        code = IMPORT_CODE + COMPILE_CODE + INTERRUPTED_FIT_TEMPLATE.format(statement=statement)
        with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            time.sleep(INTERRUPT_DELAY_SECONDS)
            process.send_signal(signal.SIGINT)
            seconds = time_call(process.wait)
        yield f"Ctrl-C to exit: long `{estimator_name}` fit", format_duration(seconds)


def measure_views() -> Iterator[Row]:
    """Time the creation of each view, and its redrawing after a change of some controls."""
    X_walking, y_walking = load_data("walking")
    yield measure_view(partial(widgets.components, X_walking, y_walking), ["components"])
    yield measure_view(partial(widgets.projection, X_walking, y_walking), ["angle"])

    pixels, y = load_data("MNIST")
    X_pca, _ = load_data(MNIST_PCA)
    shape = MNIST_IMAGE_SHAPE
    pca = PCA(50).fit(pixels)
    labels = KMeans(10).fit_predict(X_pca)
    yield measure_view(partial(widgets.reconstruction, pixels, shape), ["components"])
    yield measure_view(partial(widgets.centers, X_pca, shape, 10, pca), ["iteration", "metric"])
    yield measure_view(partial(widgets.confusions, pixels, shape, y, labels), ["true"])
    yield measure_view(partial(widgets.members, pixels, shape, labels), ["cluster"])

    X_moons, y_moons = make_moons(400, noise=0.1, random_state=0)
    yield measure_view(partial(widgets.svm, X_moons, y_moons), ["C", "kernel"])
    yield measure_view(partial(widgets.spectral, X_moons), ["neighbours"])

    images = datasets.load_letters().images
    make_view = partial(widgets.iterations, features.half_differences(images), images=images)
    yield measure_view(make_view, ["iteration", "K", "method", "seed"])


def measure_view(make_view: partial, control_names: list[str]) -> Row:
    start = time.perf_counter()
    view = make_view()
    measurements = [f"opens in {format_duration(time.perf_counter() - start)}"]
    for name in control_names:
        measurements.append(f"{name} {format_duration(time_control(view.controls[name]))}")
    return f"`widgets.{make_view.func.__name__}`", ", ".join(measurements)


def time_control(control: Any) -> float:
    """Return the median seconds of a change of `control`, over its first values."""
    if hasattr(control, "options"):
        trait = "index"
        values = range(len(control.options))
    else:
        trait = "value"
        values = range(control.min, control.max + 1)
    samples = []
    for value in values[:MAX_CONTROL_VALUES]:
        if value != getattr(control, trait):
            samples.append(time_call(partial(setattr, control, trait, value)))
    return median(samples)


def measure_reports() -> Iterator[Row]:
    """Time `eigenlab report` on each notebook, then on all of them."""
    for notebook_names in ["walking"], ["mnist"], ["usps-pie"], ["mixtures"], []:
        arguments = ["report", *notebook_names]
        with TemporaryDirectory() as output_directory:
            command = [sys.executable, "-m", "helpers", *arguments, "--out", output_directory]
            start = time.perf_counter()
            peak_bytes = measure_peak_child_memory(command)
            duration = format_duration(time.perf_counter() - start)
        yield f"`eigenlab {' '.join(arguments)}`", f"{duration}, kernel {peak_bytes / 1e9:.1f} GB"


def measure_peak_child_memory(command: list[str]) -> int:
    """Run `command`, and return the peak resident bytes of its largest child process."""
    deadline = time.monotonic() + REPORT_TIMEOUT_SECONDS
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peak_bytes = 0
    while process.poll() is None:
        if time.monotonic() > deadline:
            process.terminate()
            raise subprocess.TimeoutExpired(command, REPORT_TIMEOUT_SECONDS)
        with suppress(psutil.Error):  # a process can exit at any time
            for child in process.children():
                peak_bytes = max(peak_bytes, child.memory_info().rss)
        time.sleep(POLL_INTERVAL_SECONDS)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)
    return peak_bytes


GROUPS = {
    "startup": measure_startup,
    "interrupts": measure_interrupts,
    "views": measure_views,
    "reports": measure_reports,
}
