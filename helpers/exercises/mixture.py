"""The exercises on Gaussian mixtures."""

from collections.abc import Callable
from typing import Any

import numpy as np

from helpers.algorithms.mixture import compute_log_likelihood, estimate_mixture
from helpers.exercises import stubs
from helpers.exercises.exercise import Case, Exercise, Mistake, Parts, keep_unchanged, make_samples
from helpers.exercises.parsing import parse_array, unpack_tuple
from helpers.validation import Array


def simulate_estimate(
    X: Array,
    responsibilities: Array,
    assign: Callable = keep_unchanged,
    to_weights: Callable = lambda sizes: sizes / sizes.sum(),
    mean_divisor: Callable = np.sum,
    origin: Callable = lambda mean, X: mean,
    sample_weights: Callable = keep_unchanged,
    covariance_divisor: Callable = np.sum,
    restrict: Callable = keep_unchanged,
) -> tuple[Array, list[Array], list[Array]]:
    responsibilities = assign(responsibilities)
    means = []
    covariances = []
    for column in responsibilities.T:
        mean = column @ X / mean_divisor(column)
        deviations = X - origin(mean, X)
        scatter = sample_weights(column) * deviations.T @ deviations
        means.append(mean)
        covariances.append(restrict(scatter / covariance_divisor(column)))
    return to_weights(responsibilities.sum(axis=0)), means, covariances


def parse_estimate(result: Any, X: Array, responsibilities: Array) -> Parts:
    d = X.shape[1]
    k = responsibilities.shape[1]
    weights, means, covariances = unpack_tuple(result, "weights", "means", "covariances")
    return {
        "weights": parse_array(weights, "weights", (k,)),
        "means": parse_array(means, "means", (k, d)),
        "covariances": parse_array(covariances, "covariances", (k, d, d)),
    }


def keep_diagonal(matrix: Array) -> Array:
    return np.diag(matrix.diagonal())


ESTIMATE_MIXTURE = Exercise(
    stub=stubs.ESTIMATE_MIXTURE,
    reference=estimate_mixture,
    simulate=simulate_estimate,
    parse=parse_estimate,
    tolerance=2e-3,  # admits a small regularizer on the covariances
    cases=[
        Case(
            make_samples([0, 2, 4], [0, 4, 2]),
            make_samples([0.75, 0.75, 0.25], [0.25, 0.25, 0.75]),
        ),
        Case(
            make_samples([0, 3, 6, 7, 9, 7, 9], [0, 6, 3, 1, 1, 3, 7]),
            np.eye(2)[[0, 0, 0, 1, 1, 1, 1]],
        ),
        Case(
            make_samples([1, -2, 4, 0, 3.5], [5, 1, 0, 2, 7], [0, 3, 2, -4, 1]),
            make_samples(
                [0.6, 0.1, 0.2, 0.1, 0.5],
                [0.2, 0.7, 0.1, 0.2, 0.2],
                [0.1, 0.1, 0.4, 0.1, 0.2],
                [0.1, 0.1, 0.3, 0.6, 0.1],
            ),
        ),
    ],
    mistakes=[
        Mistake(
            "it gives each sample wholly to its most probable component",
            "Responsibilities may be fractions. Use them as weights instead of taking the argmax.",
            assign=lambda R: np.eye(R.shape[1])[R.argmax(axis=1)],
        ),
        Mistake(
            "the weights are not divided by n",
            "A weight is its component's size as a fraction of all samples, so they sum to 1.",
            to_weights=keep_unchanged,
        ),
        Mistake(
            "the weights are divided by k instead of n",
            "A weight is its component's size as a fraction of all samples, so they sum to 1.",
            to_weights=lambda sizes: sizes / len(sizes),
        ),
        Mistake(
            "all weights are equal",
            "A weight is the sum of its component's responsibilities, divided by n.",
            to_weights=lambda sizes: np.full(len(sizes), 1 / len(sizes)),
        ),
        Mistake(
            "the means are divided by n",
            "Divide each weighted sum by its component's size, the sum of its responsibilities.",
            mean_divisor=len,
        ),
        Mistake(
            "the means are sums, not averages",
            "Divide each weighted sum by its component's size, the sum of its responsibilities.",
            mean_divisor=lambda column: 1,
        ),
        Mistake(
            "the covariances are not centered",
            "Subtract the component's mean from the samples before you multiply them.",
            origin=lambda mean, X: 0,
        ),
        Mistake(
            "the covariances are centered on the mean of all samples",
            "Subtract each component's own mean.",
            origin=lambda mean, X: X.mean(axis=0),
        ),
        Mistake(
            "the covariances use the squared responsibilities",
            "In the product of the deviations with themselves, weight only one of the two factors.",
            sample_weights=np.square,
        ),
        Mistake(
            "the covariances do not weight the samples",
            "Multiply each sample's (x - m)(x - m)ᵀ by its responsibility.",
            sample_weights=np.ones_like,
        ),
        Mistake(
            "the covariances are divided by n",
            "Divide by the component's size, the sum of its responsibilities.",
            covariance_divisor=len,
        ),
        Mistake(
            "the covariances are sums, not averages",
            "Divide by the component's size, the sum of its responsibilities.",
            covariance_divisor=lambda column: 1,
        ),
        Mistake(
            "the covariances are divided by the size minus 1",
            "The maximum-likelihood estimate divides by the component's size itself.",
            covariance_divisor=lambda column: column.sum() - 1,
        ),
        Mistake(
            "the covariances have np.cov's bias correction",
            "The maximum-likelihood estimate has none: pass bias=True.",
            covariance_divisor=lambda column: column.sum() - column @ column / column.sum(),
        ),
        Mistake(
            "the covariances are diagonal",
            "Estimate the full matrices, including how each pair of features varies together.",
            restrict=keep_diagonal,
        ),
    ],
)


def simulate_log_likelihood(
    X: Array,
    weights: Array,
    means: Array,
    covariances: Array,
    invert: Callable = np.linalg.inv,
    exponent_factor: float = -0.5,
    two_pi_power: Callable = lambda d: d / 2,
    determinant_power: float = 0.5,
    mix: Callable = np.matmul,
    logarithm: Callable = np.log,
    total: Callable = np.sum,
) -> Any:
    densities = []
    for mean, covariance in zip(means, covariances, strict=True):
        squared_distances = ((X - mean) @ invert(covariance) * (X - mean)).sum(axis=1)
        normalizer = (2 * np.pi) ** two_pi_power(len(mean))
        normalizer *= np.linalg.det(covariance) ** determinant_power
        densities.append(np.exp(exponent_factor * squared_distances) / normalizer)
    return total(logarithm(mix(weights, np.array(densities))))


TWO_COMPONENTS = (
    np.array([0.25, 0.75]),
    make_samples([0, 2], [0, 1]),
    np.array([[[1.0, 0], [0, 1]], [[2, 1], [1, 2]]]),
)
WIDE_COMPONENTS = (TWO_COMPONENTS[0], 1e5 * TWO_COMPONENTS[1], 1e10 * TWO_COMPONENTS[2])
DENSITY_FORMULA = "N(x | m, C) = exp(-½ (x - m)ᵀ C⁻¹ (x - m)) / √((2π)^d det C)."
MIXTURE_FORMULA = "A sample's density is Σⱼ weights[j] N(x | means[j], covariances[j])."

COMPUTE_LOG_LIKELIHOOD = Exercise(
    stub=stubs.COMPUTE_LOG_LIKELIHOOD,
    reference=compute_log_likelihood,
    simulate=simulate_log_likelihood,
    parse=lambda result, *arguments: {"L": parse_array(result, "the result", ())},
    tolerance=1e-3,  # admits a small regularizer on the covariances
    cases=[
        Case(make_samples([0, 1, 3], [0, 2, 1]), *TWO_COMPONENTS),
        Case(
            make_samples([0, 1, -1, 2, 0.5], [1, 0, 2, 2, -1], [0, 2, 1, 3, 1]),
            np.array([0.6, 0.4]),
            make_samples([0, 2], [1, 0], [0, 2]),
            np.array([[[2, 1, 0], [1, 3, -1], [0, -1, 2]], np.diag([0.5, 4, 1])]),
        ),
        Case(
            make_samples([0, 4, -3, 1, 5, -2, 2, 6], [1, 3, 2, -1, 5, 0, 2, 2]),
            np.array([0.2, 0.5, 0.3]),
            make_samples([-2, 1, 5], [1, 0, 3]),
            np.array([[[1, -0.5], [-0.5, 2]], [[3, 1], [1, 2]], [[2, 0], [0, 4]]]),
        ),
        Case(
            1e5 * make_samples([0, 1], [0, 2]),
            *WIDE_COMPONENTS,
            mistake=Mistake(
                "it is wrong for tiny densities",
                "Data in large units, such as the letters, has tiny densities. Add no constant "
                "such as 1e-10 to them, and do not clip them.",
            ),
        ),
        Case(
            1e5 * make_samples([0, 1] * 16, [0, 2] * 16),
            *WIDE_COMPONENTS,
            mistake=Mistake(
                "the product of many densities underflows",
                "It is right for a few samples. Add the logarithms of the densities, instead of "
                "taking the logarithm of their product.",
            ),
        ),
    ],
    limitations=[
        (
            Case(make_samples([0, 1, 100], [0, 2, 100]), *TWO_COMPONENTS),
            "a sample far from all means underflows it, which logsumexp would avoid",
        )
    ],
    mistakes=[
        Mistake(
            "it leaves out the mixture weights",
            MIXTURE_FORMULA,
            mix=lambda weights, densities: densities.sum(axis=0),
        ),
        Mistake(
            "it gives all components the same weight",
            MIXTURE_FORMULA,
            mix=lambda weights, densities: densities.mean(axis=0),
        ),
        Mistake(
            "it uses only each sample's most probable component",
            MIXTURE_FORMULA,
            mix=lambda weights, densities: (weights * densities.T).max(axis=1),
        ),
        Mistake(
            "it uses only the last component",
            f"{MIXTURE_FORMULA} In a loop, add with +=.",
            mix=lambda weights, densities: weights[-1] * densities[-1],
        ),
        Mistake(
            "it takes the logarithm before summing over the components",
            "log(a + b) is not log a + log b. Sum a sample's weighted densities first.",
            mix=lambda weights, densities: (weights * densities.T).prod(axis=1),
        ),
        Mistake(
            "it averages the components' log-densities",
            "Weight and sum a sample's densities first; then take the logarithm.",
            mix=lambda weights, densities: (densities.T**weights).prod(axis=1),
        ),
        Mistake(
            "it adds the weights, not their logarithms, to the log-densities",
            "log(weight × density) is log(weight) + log(density).",
            mix=lambda weights, densities: np.exp(weights) @ densities,
        ),
        Mistake(
            "it sums over the samples before taking the logarithm",
            "Take the logarithm of each sample's density; then add these up.",
            logarithm=lambda densities: np.log(densities.sum()),
        ),
        Mistake(
            "it takes no logarithm",
            "Take the logarithm of each sample's density; then add these up.",
            logarithm=keep_unchanged,
        ),
        Mistake("its logarithm has base 10", "Use np.log, which has base e.", logarithm=np.log10),
        Mistake("its logarithm has base 2", "Use np.log, which has base e.", logarithm=np.log2),
        Mistake("it averages over the samples", "L is the sum, not the mean.", total=np.mean),
        Mistake(
            "it returns the negative log-likelihood",
            "Return L itself, which is larger for a better fit.",
            total=lambda values: -values.sum(),
        ),
        Mistake(
            "it returns one value for each sample",
            "L is the sum of these values.",
            total=keep_unchanged,
        ),
        Mistake("it does not invert the covariance", DENSITY_FORMULA, invert=keep_unchanged),
        Mistake("the exponent lacks the factor ½", DENSITY_FORMULA, exponent_factor=-1),
        Mistake("the exponent lacks its minus sign", DENSITY_FORMULA, exponent_factor=0.5),
        Mistake("the density lacks the factor with 2π", DENSITY_FORMULA, two_pi_power=lambda d: 0),
        Mistake("2π is not raised to the power d", DENSITY_FORMULA, two_pi_power=lambda d: 0.5),
        Mistake("the density assumes d = 2", DENSITY_FORMULA, two_pi_power=lambda d: 1),
        Mistake("the density lacks the determinant", DENSITY_FORMULA, determinant_power=0),
        Mistake("the determinant lacks its square root", DENSITY_FORMULA, determinant_power=1),
    ],
)
