"""The exercises on PCA and LDA."""

from collections.abc import Callable
from typing import Any

import numpy as np

from helpers.algorithms.lda import compute_lda_directions
from helpers.algorithms.pca import fix_signs, pca
from helpers.exercises import stubs
from helpers.exercises.exercise import Case, Exercise, Mistake, Parts, keep_unchanged, make_samples
from helpers.exercises.parsing import check_real_array, convert_to_array, parse_array, unpack_tuple
from helpers.validation import Array


def center_columns(X: Array) -> Array:
    return X - X.mean(axis=0)


def compute_scatter(X: Array) -> Array:
    return center_columns(X).T @ center_columns(X)


def simulate_pca(
    X: Array,
    mean: Callable = lambda X: X.mean(axis=0),
    scatter: Callable = compute_scatter,
    to_weights: Callable = lambda eigenvalues, n: eigenvalues / (n - 1),
    sort_weights: Callable = np.flip,
    sort_vectors: Callable = np.fliplr,
    to_rows: Callable = np.transpose,
) -> tuple[Array, Array, Array]:
    eigenvalues, eigenvectors = np.linalg.eigh(scatter(X))
    weights = to_weights(eigenvalues.clip(min=0), len(X))
    return mean(X), sort_weights(weights), to_rows(sort_vectors(eigenvectors))


def parse_pca(result: Any, X: Array) -> Parts:
    """Drop the vectors beyond the rank, which are arbitrary, and pad the weights with zeros."""
    n, d = X.shape
    rank = min(n - 1, d)
    mean, weights, vectors = unpack_tuple(result, "mean", "weights", "vectors")
    check_real_array(weights, "weights")
    check_real_array(vectors, "vectors")
    mean = parse_array(mean, "mean", (d,))
    weights = convert_to_array(weights, "weights")
    if weights.ndim == 1 and len(weights) >= rank:
        weights = np.pad(weights, (0, d))[:d]
    vectors = convert_to_array(vectors, "vectors")
    if vectors.shape[1:] == (d,):
        vectors = vectors[:rank]
    return {
        "mean": mean,
        "weights": parse_array(weights, "weights", (d,)),
        "vectors": parse_array(vectors, "vectors", (rank, d)),
    }


def has_unsorted_weights(actual: Parts, expected: Parts) -> bool:
    is_permutation = np.allclose(np.sort(actual["weights"]), np.sort(expected["weights"]))
    return is_permutation and not np.allclose(actual["weights"], expected["weights"])


def has_unscaled_vectors(actual: Parts, expected: Parts) -> bool:
    lengths = np.linalg.norm(actual["vectors"], axis=1)
    projections = np.abs((actual["vectors"] * expected["vectors"]).sum(axis=1))
    return np.allclose(projections, lengths) and not np.allclose(lengths, 1)


PCA = Exercise(
    stub=stubs.PCA,
    reference=pca,
    simulate=simulate_pca,
    parse=parse_pca,
    canonicalize=lambda parts, X: parts | {"vectors": fix_signs(parts["vectors"])},
    also_accepted="each vector may have the opposite sign",
    unsigned_part="vectors",
    cases=[
        Case(make_samples([0, 3, 6], [2, 1, 3])),
        Case(make_samples([1, 0, 2, 5], [8, 1, 2, 1], [0, 3, 7, 2])),
        Case(
            make_samples(
                [0.5, -1, 0, 1.5, 2, 0.2],
                [4, 9, -3, 0, 7, 1],
                [2, 2.5, 1, 6, 0, -2],
                [30, 10, 14, 25, 8, 20],
            )
        ),
        Case(
            make_samples([0, 3, 6], [2, 1, 3], [5, 0, 1], [1, 1, 4]),
            mistake=Mistake(
                "it cannot handle fewer samples than features",
                "It is right if n > d. With n ≤ d, only the first n - 1 weights are above 0, but "
                "each vector still has d entries. Rounding can make the other weights negative.",
            ),
        ),
        Case(
            np.random.default_rng(0).integers(10, size=(3, 24)).astype(float),
            mistake=Mistake(
                "it cannot handle many eigenvalues of 0",
                "The assignments' data has them too. Rounding then makes np.linalg.eig return "
                "complex numbers: use np.linalg.eigh, or return the .real part of both arrays.",
            ),
        ),
    ],
    mistakes=[
        Mistake(
            "it does not center the data",
            "Subtract the mean from every sample before you compute the covariance matrix.",
            scatter=lambda X: X.T @ X,
        ),
        Mistake(
            "it centers the data with one overall mean",
            "X.mean() is one number. Subtract each feature's own mean: use axis=0.",
            scatter=lambda X: (X - X.mean()).T @ (X - X.mean()),
        ),
        Mistake(
            "it uses the correlation matrix",
            "Center the features, but do not divide them by their standard deviations.",
            scatter=lambda X: np.corrcoef(X.T) * (len(X) - 1),
        ),
        Mistake(
            "it standardizes the features",
            "Center the features, but do not divide them by their standard deviations.",
            scatter=lambda X: compute_scatter(X / X.std(axis=0)),
        ),
        Mistake(
            "its covariance matrix is n × n instead of d × d",
            "A sample is a row of X. np.cov takes rows as features unless you pass rowvar=False.",
            scatter=lambda X: X @ X.T,
        ),
        Mistake(
            "it takes the mean over the wrong axis",
            "The mean sample has one entry for each feature: average over the rows, with axis=0.",
            mean=lambda X: X.mean(axis=1),
        ),
        Mistake(
            "it divides by n instead of n - 1",
            "The covariance matrix is the scatter matrix of the centered data divided by n - 1.",
            to_weights=lambda eigenvalues, n: eigenvalues / n,
        ),
        Mistake(
            "it does not divide by n - 1",
            "The covariance matrix is the scatter matrix of the centered data divided by n - 1.",
            to_weights=lambda eigenvalues, n: eigenvalues,
        ),
        Mistake(
            "it returns singular values as weights",
            "A singular value s of the centered data gives the eigenvalue s² / (n - 1).",
            to_weights=lambda eigenvalues, n: np.sqrt(eigenvalues),
        ),
        Mistake(
            "it does not square the singular values",
            "A singular value s of the centered data gives the eigenvalue s² / (n - 1).",
            to_weights=lambda eigenvalues, n: np.sqrt(eigenvalues) / (n - 1),
        ),
        Mistake(
            "its weights are standard deviations",
            "The weights are variances: the eigenvalues themselves, not their square roots.",
            to_weights=lambda eigenvalues, n: np.sqrt(eigenvalues / (n - 1)),
        ),
        Mistake(
            "its weights are fractions of the total variance",
            "Return the eigenvalues themselves, without dividing by their sum.",
            to_weights=lambda eigenvalues, n: eigenvalues / eigenvalues.sum(),
        ),
        Mistake(
            "the eigenvalues are in increasing order",
            "np.linalg.eigh and np.argsort put the smallest first. Reverse the order of the "
            "eigenvalues and of their eigenvectors.",
            sort_weights=keep_unchanged,
            sort_vectors=keep_unchanged,
        ),
        Mistake(
            "it reorders the eigenvalues but not the eigenvectors",
            "vectors[i] must belong to weights[i]. Apply the same order to both.",
            sort_vectors=keep_unchanged,
        ),
        Mistake(
            "it reorders the eigenvectors but not the eigenvalues",
            "vectors[i] must belong to weights[i]. Apply the same order to both.",
            sort_weights=keep_unchanged,
        ),
        Mistake(
            "it reorders the entries of each eigenvector instead of the eigenvectors",
            "np.linalg.eigh returns eigenvectors as columns: index with [:, order], not [order].",
            sort_vectors=np.flipud,
        ),
        Mistake(
            "the eigenvectors are columns instead of rows",
            "vectors[i] must be the i-th eigenvector, so transpose the matrix. eigh and eig return "
            "columns, whereas the last result of svd has rows already.",
            to_rows=keep_unchanged,
        ),
        Mistake(
            "the eigenvalues are not sorted",
            "np.linalg.eig returns them in no particular order. Sort them, largest first, and "
            "apply the same order to the eigenvectors.",
            symptom=has_unsorted_weights,
        ),
        Mistake(
            "the vectors do not have unit length",
            "Their directions are right. Divide each vector by its norm.",
            symptom=has_unscaled_vectors,
        ),
    ],
)


def simulate_lda(
    X: Array,
    y: Array,
    scatter: Callable = compute_scatter,
    combine: Callable = np.add,
    contrast: Callable = lambda first, second: first.mean(axis=0) - second.mean(axis=0),
    solve: Callable = np.linalg.solve,
    to_result: Callable = lambda direction, X: direction[None],
) -> Array:
    first = X[y == 0]
    second = X[y == 1]
    within_scatter = combine(scatter(first), scatter(second))
    return to_result(solve(within_scatter, contrast(first, second)), X)


def parse_lda(result: Any, X: Array, y: Array) -> Parts:
    """Scale the directions to unit length, so that a student can compare them."""
    directions = parse_array(result, "the result", (int(y.max()), X.shape[1]))
    lengths = np.linalg.norm(directions, axis=1, keepdims=True)
    return {"directions": fix_signs(directions / np.where(lengths > 0, lengths, 1))}


def canonicalize_lda(parts: Parts, X: Array, y: Array) -> Parts:
    """Return the projector on the span of the scores, times n so that its entries are near 1."""
    scores = center_columns(X) @ parts["directions"].T
    return {"directions": len(X) * scores @ np.linalg.pinv(scores)}


SMALL_X = make_samples([0, 6, 3, 4, 4, 7], [0, 6, 0, 2, 8, 2])
SMALL_Y = np.array([0, 0, 0, 1, 1, 1])
LARGE_X = make_samples(
    [0.4, 1.8, 2.8, 0, 1, 2.4, 1.6, 0.6, 3.4],
    [-0.8, 1.2, 0.6, 0.2, -1.8, 2, 0, 2.4, 1],
    [1.5, 0, 2.2, 3.2, 0.8, 1.8, -0.6, 2, 0.4],
)

COMPUTE_LDA_DIRECTIONS = Exercise(
    stub=stubs.COMPUTE_LDA_DIRECTIONS,
    reference=compute_lda_directions,
    simulate=simulate_lda,
    parse=parse_lda,
    canonicalize=canonicalize_lda,
    also_accepted="any length and sign; both are shown at unit length",
    tolerance=0.05,  # a ridge turns the direction slightly
    cases=[
        Case(SMALL_X, SMALL_Y),
        Case(
            make_samples([1, 8, 13, 5, 9, 2, 7, 12, 4], [9, 2, 7, -4, 1, 3, 8, 9, 5]) / 10,
            np.array([1, 0, 1, 0, 1, 1, 1, 0, 1]),
        ),
        Case(LARGE_X, np.array([0, 1, 0, 0, 1, 1, 0, 1, 0])),
        Case(
            SMALL_X[:, [0, 1, 0]],
            SMALL_Y,
            mistake=Mistake(
                "it cannot handle a singular scatter matrix",
                "It is right if S is invertible. Here the last feature repeats the first, so S has "
                "no inverse. Add a tiny ridge to its diagonal only, such as 1e-6 * np.eye(d).",
            ),
        ),
        Case(
            LARGE_X,
            np.array([0, 1, 2, 0, 0, 1, 2, 1, 2]),
            is_optional=True,
            mistake=Mistake(
                "its two directions for three classes are wrong",
                "It is right for two classes, which is all that the exercise requires. For more, "
                "take the leading eigenvectors of S⁻¹ B, where B is the between-class scatter.",
            ),
        ),
    ],
    limitations=[
        (
            Case(np.column_stack([SMALL_X, np.ones(6)]), SMALL_Y),
            "it cannot handle a constant feature, whose ridge must not be 0",
        )
    ],
    mistakes=[
        Mistake(
            "it uses the scatter of class 0 only",
            "S is the sum of both classes' scatter matrices.",
            combine=lambda first, second: first,
        ),
        Mistake(
            "it uses the scatter of class 1 only",
            "S is the sum of both classes' scatter matrices. In a loop, add with +=.",
            combine=lambda first, second: second,
        ),
        Mistake(
            "it subtracts the classes' scatter matrices",
            "The means are subtracted, but the scatter matrices are added.",
            combine=np.subtract,
        ),
        Mistake(
            "it adds covariance matrices instead of scatter matrices",
            "np.cov divides by the class size minus 1, so a small class counts as much as a large "
            "one. A scatter matrix is the sum of (x - m)(x - m)ᵀ, with no divisor.",
            scatter=lambda X: np.cov(X.T),
        ),
        Mistake(
            "it divides each scatter matrix by its class size",
            "Then a small class counts as much as a large one. A scatter matrix is the sum of "
            "(x - m)(x - m)ᵀ, with no divisor.",
            scatter=lambda X: compute_scatter(X) / len(X),
        ),
        Mistake(
            "it does not center the classes",
            "Subtract each class's own mean from its samples before you compute its scatter.",
            scatter=lambda X: X.T @ X,
        ),
        Mistake(
            "it adds the class means",
            "The direction comes from the difference of the means, m₁ - m₂.",
            contrast=lambda first, second: first.mean(axis=0) + second.mean(axis=0),
        ),
        Mistake(
            "the scatter matrix has no effect",
            "The result is along m₁ - m₂ itself. Solve S w = m₁ - m₂, where S is a d × d matrix "
            "(for 1-D arrays, `@` gives a number and np.outer a matrix) and any ridge is tiny.",
            solve=lambda S, difference: difference,
        ),
        Mistake(
            "it multiplies by S instead of its inverse",
            "The direction w solves S w = m₁ - m₂: see np.linalg.solve.",
            solve=np.matmul,
        ),
        Mistake(
            "it inverts S entry by entry",
            "1 / S and S ** -1 are not the matrix inverse: see np.linalg.solve.",
            solve=lambda S, difference: 1 / S @ difference,
        ),
        Mistake(
            "it uses only the diagonal of S",
            "The entries off the diagonal matter too: they describe how features vary together.",
            solve=lambda S, difference: difference / S.diagonal(),
        ),
        Mistake(
            "its ridge is too large",
            "It adds the identity matrix to S. Add a tiny multiple of it, such as 1e-6.",
            solve=lambda S, difference: np.linalg.solve(S + np.eye(len(S)), difference),
        ),
        Mistake(
            "it returns a 1-D direction instead of a matrix with one row",
            "Use direction.reshape(1, -1).",
            to_result=lambda direction, X: direction,
        ),
        Mistake(
            "it returns the projected samples",
            "Return the direction itself; the notebook projects the samples.",
            to_result=lambda direction, X: X @ direction,
        ),
    ],
)
