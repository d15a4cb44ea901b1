"""What check_solution prints and raises, and the stubs that it starts from."""

import inspect
import subprocess
import sys

import nbformat
import numpy as np
import pytest
import solutions
from nbclient import NotebookClient
from scipy import sparse
from scipy.spatial.distance import cdist

from helpers.exercises import EXERCISES, check_solution, evaluate_solution
from helpers.exercises.attempt import find_difference, run_attempt

SAMPLE_COUNT = 3  # a global that a solution below reads by mistake


def rename(name, function):
    function.__name__ = name
    return function


def test_check_solution_right_solution_prints_one_line(capsys):
    def purity(y, clusters):
        print("debugging")
        np.log(0)
        return solutions.purity(y, clusters)

    assert check_solution(purity) is None
    assert tuple(capsys.readouterr()) == ("purity passed all checks.\n", "")


def test_check_solution_wrong_solution_raises_the_diagnosis():
    def compute_laplacian(W):
        print("degrees:", W.sum(axis=1))
        return np.diag(W.sum(axis=1)) - W

    with pytest.raises(AssertionError) as raised:
        check_solution(compute_laplacian)
    assert str(raised.value) == inspect.cleandoc("""
        compute_laplacian failed: wrong values in L. Likely mistake: it returns the unnormalized \
Laplacian D - W.

        L[i, j] is I[i, j] - W[i, j] / √(dᵢ dⱼ), where dᵢ is the sum of row i of W.

        Smallest failing input:
            W = [[0, 1, 0],
                 [1, 0, 3],
                 [0, 3, 0]]

        Expected:
            L = [[     1,   -0.5,      0],
                 [  -0.5,      1, -0.866],
                 [     0, -0.866,      1]]

        Got:
            L = [[ 1, -1,  0],
                 [-1,  4, -3],
                 [ 0, -3,  3]]

        It printed:
            degrees: [1. 4. 3.]
        """)


@pytest.mark.parametrize("name", EXERCISES)
def test_stub_unedited_is_not_started(name):
    namespace = {}
    exec(EXERCISES[name].stub, namespace)
    outcome = evaluate_solution(namespace[name])
    assert (outcome.status, outcome.verdict) == ("not started", f"{name} is not written yet.")
    assert inspect.signature(namespace[name]) == inspect.signature(getattr(solutions, name))
    assert namespace[name].__doc__ and "# Hint:" in EXERCISES[name].stub


@pytest.mark.integration
@pytest.mark.parametrize("command", [["check"], ["format", "--check"]])
def test_stubs_under_ruff_are_clean(command):
    source = "\n\n".join(exercise.stub for exercise in EXERCISES.values())
    arguments = [sys.executable, "-m", "ruff", *command, "--isolated", "--line-length=100", "-"]
    assert subprocess.run(arguments, input=source.encode()).returncode == 0


@pytest.mark.parametrize("name", EXERCISES)
def test_cases_ordinary_come_first_and_grow(name):
    cases = EXERCISES[name].cases
    sizes = [case.arguments[0].size for case in cases if not case.mistake]
    assert sizes == sorted(sizes)
    assert all(case.mistake for case in cases[len(sizes) :])


@pytest.mark.parametrize("name", EXERCISES)
def test_simulate_without_options_passes(name):
    exercise = EXERCISES[name]
    ordinary_cases = [case for case in exercise.cases if not case.mistake]
    for case in ordinary_cases:
        simulated = run_attempt(exercise, exercise.simulate, case)
        expected = run_attempt(exercise, exercise.reference, case)
        assert find_difference(exercise, simulated, expected) is None


def test_kmeans_cases_have_no_ties_or_empty_clusters():
    for case in EXERCISES["run_kmeans"].cases:
        X, _ = case.arguments
        for centers in solutions.run_kmeans(*case.arguments):
            distances = cdist(X, centers)
            assert np.diff(np.sort(distances)[:, :2]).min() > 0.01
            assert len(set(distances.argmin(axis=1))) == len(centers)


def test_affinity_cases_have_no_tie_for_the_last_neighbor():
    for case in EXERCISES["build_affinity"].cases:
        X, k, _ = case.arguments
        distances = np.sort(cdist(X, X))
        assert (distances[:, k + 1] - distances[:, k]).min() > 0.01


def test_embedding_cases_have_an_eigengap():
    for case in EXERCISES["compute_embedding"].cases:
        L, k = case.arguments
        assert np.diff(np.linalg.eigvalsh(L))[k - 1] > 0.1


@pytest.mark.parametrize(
    ("name", "function", "expected"),
    [
        ("purity", lambda y, clusters: None, "it returns None"),
        ("purity", lambda y, clusters: "0.5", "the result has type str and is not numeric"),
        ("purity", lambda y, clusters: [0.5], "has shape (1,) but must be one number"),
        ("purity", lambda y, clusters: np.nan, "there is NaN or infinity in purity"),
        ("purity", lambda y: 1, "it raises TypeError"),
        ("purity", lambda y, clusters: sys.exit(), "it raises SystemExit."),
        ("purity", lambda y, clusters: y.sort(), "it modifies its argument y"),
        ("pca", lambda X: (X, X), "2 values instead of the tuple (mean, weights, vectors)"),
        ("pca", lambda X: X, "one ndarray instead of the tuple"),
        ("pca", lambda X: (X[0], 1, X), "weights is one number but must have shape (2,)"),
        ("pca", lambda X: (X[0], X[0], None), "vectors has type NoneType"),
        ("run_kmeans", lambda X, centers: [centers, X], "entries of the result differ in shape"),
        ("run_kmeans", lambda X, centers: [], "must be a list of (2, 1) arrays"),
        ("greedy_labels", lambda y, clusters: [1, 0], "has type list but must be a dict"),
        ("greedy_labels", lambda y, clusters: {0: y}, "not an integer"),
        ("greedy_labels", lambda y, clusters: {}, "wrong values in mapping."),
        ("compute_lda_directions", lambda X, y: 0 * X[:1], "wrong values in directions."),
        ("compute_laplacian", lambda W: np.fill_diagonal(W, 1), "it modifies its argument W"),
        ("compute_laplacian", lambda W: W.toarray()[9], "it raises IndexError"),
        ("compute_laplacian", lambda W: 1 - sparse.csr_array(W), "raises NotImplementedError"),
    ],
)
def test_evaluate_solution_fault_has_its_own_verdict(name, function, expected):
    outcome = evaluate_solution(rename(name, function))
    assert outcome.status == "failed"
    assert expected in outcome.verdict
    assert "\n" not in outcome.verdict
    assert not outcome.mistakes


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("pca", "check_solution needs a function, but got type str."),
        (np.mean, "There is no exercise named mean."),
    ],
)
def test_evaluate_solution_not_an_exercise_fails(value, expected):
    outcome = evaluate_solution(value)
    assert (outcome.status, outcome.verdict) == ("failed", expected)


def test_evaluate_solution_exception_in_a_library_quotes_the_students_line():
    def invert(matrix):
        return np.linalg.inv(matrix)

    outcome = evaluate_solution(rename("pca", lambda X: invert(X)))
    assert outcome.verdict.startswith("pca failed: it raises LinAlgError: ")
    assert outcome.details.startswith("In invert, line ")
    assert "    return np.linalg.inv(matrix)\n" in outcome.details


def test_evaluate_solution_global_variable_is_reported():
    outcome = evaluate_solution(rename("purity", lambda y, clusters: 1 / SAMPLE_COUNT))
    assert "It reads SAMPLE_COUNT from outside the function." in outcome.details


def test_evaluate_solution_endless_loop_is_stopped():
    def run_kmeans(X, centers):
        while True:
            try:
                centers = centers + 0
            except Exception:
                continue

    tracer = sys.gettrace()
    assert "it does not finish" in evaluate_solution(run_kmeans).verdict
    assert sys.gettrace() is tracer


def test_evaluate_solution_interrupt_propagates():
    def pca(X):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        evaluate_solution(pca)


def test_evaluate_solution_modified_argument_leaves_the_cases_intact():
    def pca(X):
        result = solutions.pca(X)
        X -= 1
        return result

    before = EXERCISES["pca"].cases[0].arguments[0].copy()
    assert evaluate_solution(pca).verdict == "pca failed: it modifies its argument X."
    np.testing.assert_array_equal(EXERCISES["pca"].cases[0].arguments[0], before)


def test_evaluate_solution_long_history_is_abbreviated():
    outcome = evaluate_solution(rename("run_kmeans", lambda X, centers: [centers] * 1000))
    assert "... 980 more" in outcome.details


def run_kmeans_without_empty_clusters(X, centers):
    history = solutions.run_kmeans(X, centers)
    labels = cdist(X, history[-1]).argmin(axis=1)
    return [*history, [X[labels == j].mean(axis=0) for j in range(len(centers))]]


@pytest.mark.parametrize(
    ("name", "function", "expected"),
    [
        ("run_kmeans", run_kmeans_without_empty_clusters, "empty cluster"),
        ("compute_log_likelihood", solutions.compute_log_likelihood, "logsumexp"),
        ("compute_laplacian", lambda W: solutions.compute_laplacian(W.toarray()), "W is sparse"),
        ("build_affinity", lambda *a: sparse.coo_array(solutions.build_affinity(*a)), "coo_array"),
    ],
)
def test_evaluate_solution_limitation_passes_with_a_note(name, function, expected):
    outcome = evaluate_solution(rename(name, function))
    assert outcome.passed
    assert expected in outcome.verdict.partition("Note: ")[2]


@pytest.mark.integration
def test_check_solution_in_a_kernel_shows_no_frames_and_compiles_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    sources = [
        inspect.getsource(solutions),
        "from helpers.exercises import EXERCISES, check_solution\n"
        "for name in EXERCISES:\n    check_solution(globals()[name])",
        "def pca(X):\n    mean = X.mean(axis=2)",
        "check_solution(pca)",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    NotebookClient(notebook, allow_errors=True).execute()

    assert "".join(output.text for output in notebook.cells[1].outputs).count("passed") == 11
    assert not list(tmp_path.rglob("*.nbc"))
    [error] = notebook.cells[-1].outputs
    assert error.ename == "AssertionError"
    assert "\n".join(error.traceback) == f"AssertionError: {error.evalue}"
    assert "In pca, line 2:\n    mean = X.mean(axis=2)" in error.evalue
