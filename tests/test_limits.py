"""Memory limits, Ctrl-C and the JIT cache, each tested in a separate process."""

import os
import select
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from numba.extending import is_jitted

from helpers.paths import PACKAGE_DIRECTORY

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and signals")

PROCESS_TIMEOUT_SECONDS = 300  # includes JIT compilation
EXIT_TIMEOUT_SECONDS = 40  # after SIGINT
INTERRUPT_DELAY_SECONDS = 1.5

IMPORT_CODE = """
import numpy as np
from helpers import *
rng = np.random.default_rng(0)
"""
MEMORY_LIMIT_CODE = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9, 2 * 10**9))
"""


def run_python(code, **options):
    """Run `code` in a new interpreter, assert that it succeeds, and return its stdout."""
    command = [sys.executable, "-c", code]
    result = subprocess.run(
        command, capture_output=True, text=True, timeout=PROCESS_TIMEOUT_SECONDS, **options
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.integration
def test_oversized_array_raises_memory_error_with_its_size():
    expected_messages = {
        "SVMSearch('rbf').fit(X, np.arange(len(X)) % 2)": "1,000,000 rows needs 8,000.0 GB",
        "KMeans(10_000).fit(X)": "10,000 clusters needs 40.0 GB",
        "nearest_neighbors(X, k=10_000)": "needs 80.0 GB",
        "SpectralClustering(2, 10_000).fit(X)": "needs 80.0 GB",
        "SpectralClustering(10_000).fit(X)": "needs 80.",
        "SpectralSearch(10_000).fit(X)": "needs 80.",
        "GaussianMixture(2).fit(X.reshape(20, -1))": "100,000 × 100,000 needs",
        "PCA().fit(np.broadcast_to(1.0, (10**6, 10**6)))": "needs 8,000.0 GB",
        "metrics.purity(X[:, 0], X[:, 1])": "needs 8,000.0 GB",
    }
    code = f"""
X = rng.random((10**6, 2))
for expression in {list(expected_messages)}:
    try:
        eval(expression)
    except MemoryError as error:
        print(error)
"""
    messages = run_python(IMPORT_CODE + MEMORY_LIMIT_CODE + code).splitlines()
    for message, expected in zip(messages, expected_messages.values(), strict=True):
        assert expected in message
        assert "EIGENLAB_MAX_GB" in message


@pytest.mark.integration
def test_pca_and_lda_on_wide_data_stay_within_memory_limit():
    code = """
y = np.arange(100) % 2
X = rng.normal(size=(100, 100_000)) + 0.1 * y[:, None]
model = PCA().fit(X)
print(np.allclose(model.inverse_transform(model.transform(X)), X))
print(LDA().fit(X[:80], y[:80]).score(X[80:], y[80:]))
"""
    assert run_python(IMPORT_CODE + MEMORY_LIMIT_CODE + code).split() == ["True", "1.0"]


@pytest.mark.integration
@pytest.mark.parametrize(
    "statement",
    [
        "KMeans(200, n_init=1000).fit(X)",
        "KMeans(200, 'manhattan', 'random', n_init=1).fit(X)",
        "nearest_neighbors(X, k=5)",
        "SpectralSearch(5).fit(X)",
        "GaussianMixture(20, n_init=1, tol=0).fit(X[:50_000, :30])",
        "SVMSearch('poly').fit(X[:4000], X[:4000, 0] * X[:4000, 1] > 0)",
        "for _ in range(100): PCA().fit(X.reshape(-1, 3000)[:3000])",
    ],
)
def test_sigint_during_long_fit_stops_it_and_its_threads(statement):
    """Each statement would run for minutes. The benchmarks measure how soon it stops."""
    code = f"""
X = rng.normal(size=(400_000, 60))
KMeans(2, "manhattan").fit(X[:100])  # compile first: LLVM's callbacks can discard SIGINT
SpectralClustering(2).fit(X[:1000])
try:
    print(flush=True)
    {statement}
except KeyboardInterrupt:
    print(KMeans(2).fit([[0], [1], [5]]).inertia_)
"""
    command = [sys.executable, "-c", IMPORT_CODE + code]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            readable, _, _ = select.select([process.stdout], [], [], PROCESS_TIMEOUT_SECONDS)
            assert readable, "The process did not reach the statement."
            time.sleep(INTERRUPT_DELAY_SECONDS)
            process.send_signal(signal.SIGINT)
            stdout, _ = process.communicate(timeout=EXIT_TIMEOUT_SECONDS)
        finally:
            process.kill()
    assert stdout.strip() == "0.5"


def test_jitted_functions_return_no_arrays():
    """numba crashes, or raises SystemError, if SIGINT is pending when it returns an array."""
    return_types = set()
    for module_name, module in list(sys.modules.items()):
        if module_name.startswith("helpers."):
            for function in filter(is_jitted, vars(module).values()):
                return_types.add(function.py_func.__annotations__["return"])
    assert return_types
    assert return_types <= {None, bool, int, float, np.float32}


@pytest.mark.integration
def test_fit_without_writable_jit_cache_succeeds(tmp_path):
    """A file at each cache directory's path prevents even root from writing there."""
    package_copy = tmp_path / "helpers"
    shutil.copytree(PACKAGE_DIRECTORY, package_copy, ignore=shutil.ignore_patterns("__pycache__"))
    for init_path in package_copy.rglob("__init__.py"):
        init_path.with_name("__pycache__").touch()
    regular_file = str(package_copy / "__pycache__")
    cache_variables = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], regular_file)
    code = """
import helpers
print(helpers.KMeans(2).fit([[0], [1], [5]]).inertia_)
print(helpers.__file__)
"""
    stdout = run_python(code, cwd=tmp_path, env=os.environ | cache_variables)
    inertia, module_path = stdout.splitlines()
    assert inertia == "0.5"
    assert module_path.startswith(str(tmp_path))
