"""Each known mistake, made by editing a plain solution, gets its own name."""

import inspect

import numpy as np
import pytest
import solutions

from helpers.exercises import EXERCISES, evaluate_solution

PCA_RESULT = "eigenvalues[::-1], eigenvectors.T[::-1]"
SVD = "np.linalg.eigh(covariance)", "np.linalg.svd(centered)[1:]"
EIG = "eigh(", "eig(", "[::-1]", "[np.argsort(-eigenvalues)]"
SECOND_SCATTER = " + second_centered.T @ second_centered"
SCATTER = f"first_centered.T @ first_centered{SECOND_SCATTER}"
SOLVE = "np.linalg.solve(scatter + ridge * np.eye(len(scatter)), difference)"
CLUSTER_MEAN = "X[labels == j].mean(axis=0)"
COVARIANCE = "responsibilities[:, j] * centered.T @ centered / sizes[j]"
GAUSSIAN = "multivariate_normal(means[j], covariances[j]).pdf(X)"
FORMULA = (
    GAUSSIAN,
    "np.array([np.exp(-0.5 * z @ np.linalg.inv(covariances[j]) @ z) for z in X - means[j]])"
    " / np.sqrt((2 * np.pi) ** X.shape[1] * np.linalg.det(covariances[j]))",
)
NO_FINAL_LOG = "np.log(densities)", "densities"
SELF_INCLUDED = "np.fill_diagonal(distances, np.inf)", ""
NORMALIZED = "scale[:, None] * W * scale"
ROW_NORMS = "np.linalg.norm(eigenvectors, axis=1, keepdims=True)"
SUBSET = "eigh(L, subset_by_index=[0, n_clusters - 1])"
MAJORITY = "majority_count / len(y)"
TABLE = "np.array([[np.sum((clusters == c) & (y == t)) for t in set(y)] for c in set(clusters)])"
HUNGARIAN = f"""from scipy.optimize import linear_sum_assignment
    table = {TABLE}
    rows, columns = linear_sum_assignment(-table)
    return"""
ZERO_MASKING = f"""table = {TABLE}
    mapping = {{}}
    for _ in range(min(table.shape)):
        row, column = np.unravel_index(table.argmax(), table.shape)
        mapping[list(set(clusters))[row]] = list(set(y))[column]
        table[row] = table[:, column] = 0
    return mapping"""

# function: {part of the mistake's description: (old, new, old, new, ...)}
EDITS = {
    "pca": {
        "does not center": ("X - mean", "X"),
        "one overall mean": ("X - mean", "X - X.mean()"),
        "correlation": ("eigh(covariance)", "eigh(np.corrcoef(X, rowvar=False))"),
        "standardizes": ("X - mean", "(X - mean) / X.std(axis=0)"),
        "n × n": ("eigh(covariance)", "eigh(np.cov(X))"),
        "wrong axis": ("axis=0", "axis=1", "X - mean", "X - mean[:, None]"),
        "n instead of n - 1": ("(len(X) - 1)", "len(X)"),
        "does not divide": (" / (len(X) - 1)", ""),
        "singular values as weights": (*SVD, PCA_RESULT, "eigenvalues, eigenvectors"),
        "does not square": (*SVD, PCA_RESULT, "eigenvalues / (len(X) - 1), eigenvectors"),
        "standard deviations": ("eigenvalues[::-1]", "np.sqrt(abs(eigenvalues[::-1]))"),
        "fractions": ("eigenvalues[::-1]", "eigenvalues[::-1] / sum(eigenvalues)"),
        "increasing order": ("[::-1]", ""),
        "but not the eigenvectors": (".T[::-1]", ".T"),
        "but not the eigenvalues": ("eigenvalues[::-1]", "eigenvalues"),
        "entries of each eigenvector": (".T[::-1]", "[::-1].T"),
        "columns instead of rows": (
            *SVD,
            PCA_RESULT,
            "eigenvalues**2 / (len(X) - 1), eigenvectors.T",
        ),
        "many eigenvalues of 0": EIG,
        "not sorted": ("eigh(", "eig(", "[::-1]", ""),
        "unit length": (".T[::-1]", ".T[::-1] * eigenvalues[::-1, None]"),
        "fewer samples": ("eigenvalues[::-1]", "eigenvalues[::-1] if len(X) > len(mean) else []"),
    },
    "compute_lda_directions": {
        "class 0 only": (SECOND_SCATTER, ""),
        "class 1 only": (
            "scatter = first_centered.T @ first_centered +",
            "scatter =",
        ),
        "subtracts the classes'": ("+ second_centered.T", "- second_centered.T"),
        "covariance matrices": (SCATTER, "np.cov(first.T) + np.cov(second.T)"),
        "class size": (SCATTER, "np.cov(first.T, bias=True) + np.cov(second.T, bias=True)"),
        "does not center": (SCATTER, "first.T @ first + second.T @ second"),
        "adds the class means": ("(axis=0) - second.mean", "(axis=0) + second.mean"),
        "no effect": (SOLVE, "difference"),
        "instead of its inverse": (SOLVE, "scatter @ difference"),
        "entry by entry": (SOLVE, "scatter**-1 @ difference"),
        "diagonal": (SOLVE, "np.diag(np.linalg.inv(scatter * np.eye(len(scatter)))) * difference"),
        "too large": ("ridge * ", ""),
        "1-D direction": (".reshape(1, -1)", ""),
        "projected samples": ("direction.reshape(1, -1)", "X.dot(direction)"),
        "singular scatter": (SOLVE, "np.linalg.inv(scatter) @ difference"),
        "three classes": ("direction.reshape(1, -1)", "[direction, difference][: y.max()]"),
    },
    "run_kmeans": {
        "first samples": ("history = [", "centers = X[: len(centers)]\n    history = ["),
        "Manhattan": ("cdist(X, centers)", "np.abs(X[:, None] - centers).sum(axis=2)"),
        "before squaring": ("cdist(X, centers)", "np.abs(np.sum(X[:, None] - centers, axis=2))"),
        "median": (CLUSTER_MEAN, "np.median(X[labels == j], axis=0)"),
        "over the features": ("mean(axis=0)", "mean()"),
        "all samples": (CLUSTER_MEAN, "(labels == j) @ X / len(X)"),
        "integers": ("centers.copy()", "centers.astype(int)"),
        "lacks the initial": ("[centers]", "[]"),
        "only the final": ("return history", "return centers"),
        "same array": (
            *("centers = centers.copy()", ""),
            *("history = [", "centers = centers.copy()\n    history = ["),
        ),
        "never move": ("centers[j] =", "center ="),
        "stops early": (".all()", ".any()"),
        "continues after": (
            *("while True", "for i in range(100)"),
            *("(new_labels == labels).all()", "i == 99"),
        ),
    },
    "estimate_mixture": {
        "most probable": (
            "sizes = ",
            "responsibilities = responsibilities == responsibilities.max(1)[:, None]\n    sizes = ",
        ),
        "not divided by n": ("sizes / len(X)", "sizes"),
        "k instead of n": ("sizes / len(X)", "sizes / responsibilities.shape[1]"),
        "weights are equal": ("sizes / len(X)", "np.ones(len(sizes)) / len(sizes)"),
        "means are divided by n": ("sizes[:, None]", "len(X)"),
        "means are sums": (" / sizes[:, None]", ""),
        "not centered": ("X - means[j]", "X"),
        "mean of all samples": ("means[j]", "X.mean(axis=0)"),
        "squared responsibilities": (
            *("X - means[j]", "(X - means[j]) * responsibilities[:, [j]]"),
            *(COVARIANCE, "centered.T @ centered / sizes[j]"),
        ),
        "do not weight": ("responsibilities[:, j] * ", ""),
        "covariances are divided by n": ("sizes[j]", "len(X)"),
        "covariances are sums": (" / sizes[j]", ""),
        "size minus 1": ("sizes[j]", "(sizes[j] - 1)"),
        "bias correction": (COVARIANCE, "np.cov(X.T, aweights=responsibilities[:, j])"),
        "diagonal": (COVARIANCE, "np.diag(responsibilities[:, j] @ centered**2 / sizes[j])"),
    },
    "compute_log_likelihood": {
        "leaves out the mixture weights": ("weights[j] * ", ""),
        "same weight": ("weights[j]", "1 / len(weights)"),
        "most probable": ("+= ", "= np.maximum(densities, ", "pdf(X)", "pdf(X))"),
        "last component": ("+=", "="),
        "before summing": (*NO_FINAL_LOG, "+= ", "+= np.log(", "pdf(X)", "pdf(X))"),
        "averages the components'": (*NO_FINAL_LOG, ".pdf", ".logpdf"),
        "not their logarithms": ("weights[j] * ", "np.exp(weights[j] + ", ".pdf(X)", ".logpdf(X))"),
        "sums over the samples": ("(densities).sum()", "(sum(densities))"),
        "no logarithm": NO_FINAL_LOG,
        "tiny densities": ("(densities)", "(densities + 1e-10)"),
        "product": ("(densities).sum()", "(densities.prod())"),
        "base 10": ("np.log", "np.log10"),
        "base 2": ("np.log", "np.log2"),
        "averages over the samples": (".sum()", ".mean()"),
        "negative": ("return ", "return -"),
        "each sample": (".sum()", ""),
        "does not invert": (*FORMULA, "np.linalg.inv", ""),
        "factor ½": (*FORMULA, "0.5 * ", ""),
        "minus sign": (*FORMULA, "-0.5", "0.5"),
        "factor with 2π": (*FORMULA, "(2 * np.pi) ** X.shape[1] * ", ""),
        "power d": (*FORMULA, " ** X.shape[1]", ""),
        "d = 2": (*FORMULA, "X.shape[1]", "2"),
        "lacks the determinant": (*FORMULA, " * np.linalg.det(covariances[j])", ""),
        "square root": (*FORMULA, "X.shape[1] * np.linalg.det(", "X.shape[1]) / (np.linalg.det("),
    },
    "build_affinity": {
        "its own nearest": SELF_INCLUDED,
        "connects each sample to itself": (*SELF_INCLUDED, ":n_neighbors", ":n_neighbors + 1"),
        "too few": (*SELF_INCLUDED, ":n_neighbors", "1:n_neighbors"),
        "too many": (":n_neighbors", ":n_neighbors + 1"),
        "skips the nearest": (":n_neighbors", "1:n_neighbors + 1"),
        "all pairs of samples": ("[:n_neighbors]", ""),
        "all pairs, and": (*SELF_INCLUDED, "[:n_neighbors]", ""),
        "farthest": (*SELF_INCLUDED, "argsort(", "argsort(-"),
        "Manhattan": ("cdist(X, X)", "np.abs(X[:, None] - X).sum(axis=2)"),
        "not square the distance": ("nearest] ** 2", "nearest]"),
        "already squared": ("cdist(X, X)", "cdist(X, X, 'sqeuclidean')"),
        "not square the bandwidth": ("bandwidth**2", "bandwidth"),
        "2 bandwidth²": ("bandwidth**2", "(2 * bandwidth**2)"),
        "ignores the bandwidth": (" / bandwidth**2", ""),
        "minus sign": ("exp(-", "exp("),
        "weight 1": ("np.exp(-(distances[i, nearest] ** 2) / bandwidth**2)", "1"),
        "symmetric": ("(A + A.T) / 2", "A"),
        "halve": (") / 2", ")"),
        "halves only": ("(A + A.T) / 2", "A + A.T / 2"),
        "full weight": ("A[i, nearest] =", "A[i, nearest] = A[nearest, i] ="),
        "mutual": ("(A + A.T) / 2", "np.sqrt(A * A.T)"),
    },
    "compute_laplacian": {
        "unnormalized": ("np.eye(len(W))", "np.diag(W.sum(axis=1))", NORMALIZED, "W"),
        "does not normalize": (NORMALIZED, "W"),
        "each row": (NORMALIZED, "W / W.sum(axis=1, keepdims=True)"),
        "each column": ("scale[:, None]", "scale.T"),
        "only the rows": ("W * scale", "W"),
        "only the columns": ("scale[:, None] * ", ""),
        "D^½": ("1 / ", ""),
        "uses D⁻¹": ("np.sqrt", ""),
        "entry by entry": (NORMALIZED, "np.diag(scale) * W * np.diag(scale)"),
        "parentheses": ("1 / np.sqrt(W.sum(axis=1))", "W.sum(axis=1) ** -1 / 2"),
        "count the edges": ("W.sum(axis=1)", "np.count_nonzero(W, axis=1)"),
        "does not subtract": ("np.eye(len(W)) - ", ""),
        "from 1": ("np.eye(len(W))", "1"),
        "from D": ("np.eye(len(W))", "np.diag(W.sum(axis=1))"),
        "wrong order": ("np.eye(len(W)) -", "-np.eye(len(W)) +"),
    },
    "compute_embedding": {
        "largest": ("eigh(L", "eigh(-L"),
        "skips the first": ("[0, n_clusters - 1]", "[1, n_clusters]"),
        "too many": ("n_clusters - 1]", "n_clusters]"),
        "takes rows": (SUBSET, "None, np.linalg.eigh(L)[1][:n_clusters].T"),
        "does not sort": (SUBSET, "None, np.linalg.eig(L)[1][:, :n_clusters]"),
        "columns have unit length": ("axis=1", "axis=0"),
        "whole matrix": (", axis=1, keepdims=True", ""),
        "squared norm": (ROW_NORMS, "np.sum(eigenvectors**2, axis=1)[:, None]"),
        "absolute values": ("axis=1", "ord=1, axis=1"),
        "transposed": ("return ", "return (", "True)", "True)).T"),
    },
    "purity": {
        "each label's largest": ("(y, clusters)", "(clusters, y)"),
        "compares cluster numbers": (MAJORITY, "np.mean(y == clusters)"),
        "one to one": (f"return {MAJORITY}", f"{HUNGARIAN} table[rows, columns].sum() / len(y)"),
        "instead of their counts": ("counts.max()", "np.bincount(y[clusters == cluster]).argmax()"),
        "last cluster": ("+=", "="),
        "first cluster": ("    return", "        return"),
        "one maximum": (MAJORITY, f"{TABLE}.max() / len(y)"),
        "whatever their sizes": (".max()", ".max() / sum(counts)", "len(y)", "len(set(clusters))"),
        "a count": (" / len(y)", ""),
        "number of clusters": ("len(y)", "len(set(clusters))"),
        "percentage": ("len(y)", "len(y) * 100"),
        "consecutively": ("np.unique(clusters)", "range(len(set(clusters)))"),
    },
    "greedy_labels": {
        "even if that is taken": (" and label not in mapping.values()", ""),
        "cluster again": (
            *("cluster not in mapping and label not in mapping.values()", "label not in used"),
            *("mapping = {}", "mapping = {}; used = set()"),
            *("] = label", "] = label; used.add(label)"),
        ),
        "clusters in order": ("(-count,", "((cluster, -count),"),
        "labels in order": ("(-count,", "((label, -count),"),
        "smallest count": ("-count", "count"),
        "fractions": ("-count", "-count / np.sum(clusters == cluster)"),
        "optimal": ("return mapping", f"{HUNGARIAN} dict(zip(rows, columns))"),
        "labels to clusters": ("(y, clusters)", "(clusters, y)"),
        "stops before": ("    return", "        return"),
        "consecutively": ("np.unique(y)", "range(len(set(y)))"),
        "more clusters": ("return mapping", "return {c: mapping.get(c, -1) for c in clusters}"),
        "counts of 0": ("return mapping", ZERO_MASKING),
        "more labels": ("np.unique(y)", "np.unique(y)[: len(set(clusters))]"),
    },
    "half_differences": {
        "swapped": ("left - right, upper - lower", "upper - lower, left - right"),
        "transposed": ("np.column_stack", "np.array"),
        "absolute": ("return ", "return abs(", "lower])", "lower]))"),
        "right minus left": ("left - right", "right - left"),
        "lower minus upper": ("upper - lower", "lower - upper"),
        "averages": (".sum(", ".mean("),
        "to the left": ("width // 2", "-(-width // 2)", "height // 2", "-(-height // 2)"),
        "leaves out": ("width // 2 :", "-(width // 2):", "height // 2 :", "-(height // 2):"),
        "one pixel late": ("// 2 :", "// 2 + 1 :"),
        "half the height": ("width //", "height //"),
        "half the width": ("height //", "width //"),
        "confuses": ("height, width", "width, height"),
        "truncates": ("float", "int"),
        "uint8": (".astype(float)", ""),
    },
}


def edit_solution(name, *replacements):
    source = inspect.getsource(getattr(solutions, name))
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        assert old in source
        source = source.replace(old, new)
    namespace = {"np": np}
    exec(source, namespace)
    return namespace[name]


@pytest.mark.parametrize(
    ("name", "phrase"), [(name, phrase) for name in EDITS for phrase in EDITS[name]]
)
def test_checker_known_mistake_names_only_it(name, phrase):
    outcome = evaluate_solution(edit_solution(name, *EDITS[name][phrase]))
    assert len(outcome.mistakes) == 1, outcome.message
    assert phrase in outcome.mistakes[0]
    assert outcome.mistakes[0] in outcome.verdict


@pytest.mark.parametrize("name", EXERCISES)
def test_edits_every_known_mistake_has_one(name):
    exercise = EXERCISES[name]
    edge_mistakes = {case.mistake for case in exercise.cases if case.mistake}
    descriptions = [mistake.description for mistake in [*exercise.mistakes, *edge_mistakes]]
    assert len(EDITS[name]) == len(descriptions)
    assert all(any(phrase in text for phrase in EDITS[name]) for text in descriptions)


@pytest.mark.parametrize(
    "replacements",
    [
        ("while True", "for i in range(10)", "(new_labels == labels).all()", "i == 9"),
        ("(new_labels == labels).all()", "np.allclose(history[-1][0], history[-2][0])"),
        ("new_labels == labels", "np.sort(new_labels) == np.sort(labels)"),
        ("return history", "return history[:-1]"),
    ],
)
def test_checker_wrong_stopping_rule_names_the_loop(replacements):
    outcome = evaluate_solution(edit_solution("run_kmeans", *replacements))
    assert outcome.verdict.partition("Likely mistake: ")[2].startswith("the loop")


def test_checker_one_array_after_copied_start_names_the_shared_array():
    replacements = (
        "    centers = centers.copy()",
        "",
        "[centers]",
        "[centers]; centers = 1 * centers",
    )
    outcome = evaluate_solution(edit_solution("run_kmeans", *replacements))
    assert outcome.mistakes == ("the entries of the list are the same array",)


def test_checker_three_mistakes_names_all():
    replacements = PCA_RESULT, "eigenvalues, eigenvectors", "(len(X) - 1)", "len(X)"
    assert evaluate_solution(edit_solution("pca", *replacements)).mistakes == (
        "it divides by n instead of n - 1",
        "the eigenvalues are in increasing order",
        "the eigenvectors are columns instead of rows",
    )


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("pca", "(len(X) - 1)", "(len(X) + 1)"),
        ("pca", "(len(X) - 1)", "3"),  # n on the first case only
        ("compute_lda_directions", "+ second_centered.T", "+ 5 * second_centered.T"),
        ("run_kmeans", CLUSTER_MEAN, "X[labels == j].max(axis=0)"),
        ("estimate_mixture", "sizes / len(X)", "sizes[::-1] / len(X)"),
        ("compute_log_likelihood", "weights[j]", "weights[j] ** 2"),
        ("compute_log_likelihood", "np.log(densities).sum()", "0"),
        ("build_affinity", "bandwidth**2", "bandwidth**3"),
        ("compute_laplacian", "np.sqrt", "np.cbrt"),
        ("compute_embedding", "axis=1", "ord=3, axis=1"),
        ("purity", "len(y)", "(len(y) + 1)"),
        ("greedy_labels", "-count", "-(count % 3)"),
        ("half_differences", "// 2", "// 3"),
    ],
)
def test_checker_unfamiliar_mistake_fails_without_a_name(name, old, new):
    outcome = evaluate_solution(edit_solution(name, old, new))
    assert outcome.status == "failed"
    assert not outcome.mistakes
    assert "Likely" not in outcome.message


@pytest.mark.parametrize(
    ("replacements", "expected"),
    [
        (EIG, "weights has a complex dtype; return weights.real"),
        (("eigenvectors.T[::-1]", "list(eigenvectors.T[::-1])"), "return np.array(vectors)"),
    ],
)
def test_checker_pca_result_unusable_in_notebook_names_conversion(replacements, expected):
    assert expected in evaluate_solution(edit_solution("pca", *replacements)).verdict
