"""Exact nearest neighbors: sort each query's distances, and keep the first k."""

from numpy.typing import ArrayLike

from helpers._accelerated.distances import METRICS
from helpers._accelerated.neighbors import find_nearest
from helpers._accelerated.parallel import single_threaded_blas
from helpers.validation import Array, check_choice, check_integer, check_memory, validate_matrix


@single_threaded_blas
def nearest_neighbors(
    X: ArrayLike, queries: ArrayLike | None = None, k: int = 1, metric: str = "euclidean"
) -> tuple[Array, Array]:
    """The `(distances, indices)`, each (m, k) and nearest first, of m queries among X's rows.

    Without `queries`, each row's nearest other rows. Ties go to the lowest index. Under cosine,
    a zero row is at distance 1 from every row.
    """
    check_choice(metric, "metric", METRICS)
    k = check_integer(k, "k")
    X = validate_matrix(X)
    query_count, candidate_count = len(X), len(X) - 1
    if queries is not None:
        queries = validate_matrix(queries, "queries")
        query_count, candidate_count = len(queries), len(X)
        if queries.shape[1] != X.shape[1]:
            raise ValueError(f"queries has {queries.shape[1]} features, but X has {X.shape[1]}.")
    if k > candidate_count:
        raise ValueError(f"Cannot find k={k} neighbors among {candidate_count} rows.")
    n_bytes = X.itemsize * query_count * k
    check_memory(n_bytes, f"A table of {k:,} neighbors for {query_count:,} rows")
    return find_nearest(X, queries, k, metric)  # cdist(queries, X, metric).argsort(axis=1)[:, :k]
