"""A mutant of a right solution either fails the check, or behaves like that solution."""

import ast
import inspect
from copy import deepcopy

import numpy as np
import pytest
import solutions

from helpers.exercises import EXERCISES, diagnosis, evaluate_solution

RANDOM_INPUT_COUNT = 25
OPERATORS = [
    [ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Pow, ast.MatMult],
    [ast.Eq, ast.NotEq, ast.LtE, ast.GtE],
    [ast.In, ast.NotIn],
    [ast.And, ast.Or],
    [ast.BitAnd, ast.BitOr],
    [ast.USub, ast.UAdd],
]
ATTRIBUTES = [
    ["mean", "sum", "max", "min"],
    ["argmin", "argmax"],
    ["all", "any"],
    ["exp", "log", "sqrt", "abs"],
    ["pdf", "logpdf"],
    ["zeros", "ones"],
    ["zeros_like", "ones_like"],
    ["eigh", "eig"],
    ["values", "keys"],
]


def list_alternatives(value, groups):
    return [other for group in groups if value in group for other in group if other != value]


def list_replacements(node, variables):
    """The nodes that could replace `node` by mistake."""
    replacements = [operator() for operator in list_alternatives(type(node), OPERATORS)]
    match node:
        case ast.Constant(value=bool(value)):
            replacements.append(ast.Constant(not value))
        case ast.Constant(value=int(value) | float(value)):  # axes too
            replacements += [ast.Constant(value + 1), ast.Constant(value - 1)]
        case ast.keyword(arg="axis"):
            replacements.append(ast.keyword("axis", ast.Constant(None)))
        case ast.Name(ctx=ast.Load()) if node.id in variables:
            replacements += [ast.Name(name, ast.Load()) for name in variables if name != node.id]
        case ast.Attribute(attr="T") | ast.Subscript(ctx=ast.Load()):
            replacements.append(node.value)
        case ast.Attribute():
            names = list_alternatives(node.attr, ATTRIBUTES)
            replacements += [ast.Attribute(node.value, name, ast.Load()) for name in names]
        case ast.BinOp():
            replacements += [node.left, node.right, ast.BinOp(node.right, node.op, node.left)]
        case ast.Call():
            replacements += node.args[:1]
        case ast.Assign() | ast.AugAssign() | ast.Expr() | ast.If() | ast.For() | ast.Return():
            replacements.append(ast.Pass())
    return replacements


def generate_mutants(function):
    """Yield the source of `function` with each single replacement."""
    tree = ast.parse(inspect.getsource(function))
    for parent in list(ast.walk(tree)):
        for field, value in list(ast.iter_fields(parent)):
            is_list = isinstance(value, list)
            children = value if is_list else [value]
            for index, child in enumerate(children):
                for replacement in list_replacements(child, function.__code__.co_varnames):
                    mutated = [*children[:index], replacement, *children[index + 1 :]]
                    setattr(parent, field, mutated if is_list else replacement)
                    yield ast.unparse(tree)
            setattr(parent, field, value)


def make_random_arguments(name, rng):
    n = rng.integers(20, 40)
    d, k = rng.integers(2, 6, size=2)
    X = rng.normal(size=(n, d)) @ (np.eye(d) + rng.uniform(size=(d, d)) / 2) + rng.normal(size=d)
    responsibilities = rng.dirichlet(np.ones(k), size=n)
    W = solutions.build_affinity(X, n // 2, 3.0)
    counts = rng.permutation(d * k).reshape(d, k) + 1  # distinct, so that no step has a tie
    pairs = rng.permutation(np.repeat(np.argwhere(counts), counts.ravel(), axis=0))
    partition = tuple(pairs.T * rng.integers(1, 4) + rng.integers(3))
    return {
        "pca": (X,),
        "compute_lda_directions": (X, (X[:, 0] > np.sort(X[:, 0])[n // 3]).astype(int)),
        "run_kmeans": (X, X[-k:].copy()),
        "estimate_mixture": (X, responsibilities),
        "compute_log_likelihood": (X, *solutions.estimate_mixture(X, responsibilities)),
        "build_affinity": (X, k, rng.uniform(1, 4)),
        "compute_laplacian": (W,),
        "compute_embedding": (solutions.compute_laplacian(W), k),
        "purity": partition,
        "greedy_labels": partition,
        "half_differences": (rng.uniform(size=(n, d, k)),),
    }[name]


def flatten_result(name, result):
    """The numbers in `result`, without the choices that the contract leaves open."""
    match name:
        case "pca":
            result = [*result[:2], *(np.outer(vector, vector) for vector in result[2])]
        case "compute_lda_directions":
            result = [np.outer(result, result) / np.vdot(result, result)]
        case "run_kmeans" if np.array_equal(result[-1], result[-2]):
            result = result[:-1]
        case "compute_embedding":
            result = [result @ result.T]
        case "greedy_labels":
            result = sorted(result.items())
        case "purity" | "compute_log_likelihood":
            result = [result]
    return np.concatenate([np.ravel(part) for part in result])


@pytest.mark.integration
@pytest.mark.parametrize("name", EXERCISES)
def test_checker_accepted_mutant_agrees_with_the_original(name, monkeypatch):
    monkeypatch.setattr(diagnosis, "MAX_SIMULTANEOUS_MISTAKES", 1)  # saves time; same status
    original = getattr(solutions, name)
    rng = np.random.default_rng(0)
    inputs = [make_random_arguments(name, rng) for _ in range(RANDOM_INPUT_COUNT)]
    tolerance = 0.02 if name == "compute_lda_directions" else 1e-8  # the ridge may differ
    sources = sorted(set(generate_mutants(original)))
    accepted_count = 0
    for source in sources:
        namespace = {"np": np}
        exec(source, namespace)
        if not evaluate_solution(namespace[name]).passed:
            continue
        accepted_count += 1
        for arguments in inputs:
            actual = flatten_result(name, namespace[name](*deepcopy(arguments)))
            expected = flatten_result(name, original(*arguments))
            np.testing.assert_allclose(actual, expected, atol=tolerance, err_msg=source)
    assert accepted_count < len(sources) / 4
