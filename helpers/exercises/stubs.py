"""The source that a student starts from: each function's contract, and a hint."""

PCA = '''\
def pca(X):
    """Return the real arrays (mean, weights, vectors) for the samples X (n, d), one a row.

    mean (d,): the mean sample.
    weights (r,): the eigenvalues of the covariance matrix (divisor n - 1), in decreasing order.
    vectors (r, d): the matching eigenvectors, one a row, of unit length and either sign.
    r may be any count from min(n - 1, d) to d.
    """
    # Hint: np.linalg.eigh suits a symmetric matrix; eig may return complex numbers. Read in which
    # order it returns the eigenvalues, and whether its eigenvectors are rows or columns.
    raise NotImplementedError
'''

COMPUTE_LDA_DIRECTIONS = '''\
def compute_lda_directions(X, y):
    """Return Fisher's direction for the samples X (n, d) and the classes y (n,), each 0 or 1.

    The result has shape (1, d): one row along S⁻¹ (m₁ - m₂), of any length and either sign.
    m₁ and m₂ are the class means, and S is the sum of the two classes' scatter matrices.
    """
    # Hint: S is singular if a feature depends on others, as in the assignment's data. Add a
    # ridge, a tiny multiple of the identity matrix, before you call np.linalg.solve.
    raise NotImplementedError
'''

RUN_KMEANS = '''\
def run_kmeans(X, centers):
    """Run k-means on the samples X (n, d) from the initial centers (k, d).

    An iteration labels each sample with its nearest center, by Euclidean distance, and moves each
    center to the mean of its samples. Stop when no label changes.
    Return a list of (k, d) arrays: the initial centers, then the centers after each iteration.
    """
    # Hint: scipy.spatial.distance.cdist(A, B) gives the distance from each row of A to each row
    # of B. Make a new array of centers in each iteration. An empty cluster keeps its center.
    raise NotImplementedError
'''

ESTIMATE_MIXTURE = '''\
def estimate_mixture(X, responsibilities):
    """Return the maximum-likelihood (weights, means, covariances) of a Gaussian mixture.

    X is (n, d). responsibilities[i, j] is the probability that sample i comes from component j:
    each row of this (n, k) array sums to 1, and is one-hot for a hard assignment.
    weights (k,) sum to 1; means are (k, d); covariances are (k, d, d).
    """
    # Hint: a component's size is the sum of its responsibilities. Its mean and its covariance
    # are averages over all samples, weighted by those responsibilities.
    raise NotImplementedError
'''

COMPUTE_LOG_LIKELIHOOD = '''\
def compute_log_likelihood(X, weights, means, covariances):
    """Return L = Σᵢ log Σⱼ weights[j] N(X[i] | means[j], covariances[j]), one number.

    X is (n, d), weights (k,), means (k, d) and covariances (k, d, d). The logarithm is natural.
    """
    # Hint: scipy.stats.multivariate_normal has pdf and logpdf. A density far from every mean
    # underflows to 0; scipy.special.logsumexp avoids that by working with logarithms.
    raise NotImplementedError
'''

BUILD_AFFINITY = '''\
def build_affinity(X, n_neighbors, bandwidth):
    """Return the affinity matrix W (n, n), dense or sparse, of the samples X (n, d).

    A[i, j] is exp(-distance² / bandwidth²) if j is one of the n_neighbors samples nearest to i,
    by Euclidean distance, and 0 otherwise. A sample is not its own neighbor.
    W is the average of A and its transpose.
    """
    # Hint: scipy.spatial.distance.cdist gives all distances without an (n, n, d) array of
    # differences, which would need 60 GB on the faces. np.argsort orders each row.
    raise NotImplementedError
'''

COMPUTE_LAPLACIAN = '''\
def compute_laplacian(W):
    """Return the normalized Laplacian L = I - D^-½ W D^-½, (n, n), dense or sparse.

    W (n, n) is what your build_affinity returns. D is diagonal and holds the row sums of W.
    """
    # Hint: take the power of the row sums, not of the matrix D with its zeros. A diagonal matrix
    # on the left scales the rows, and on the right the columns, so broadcasting can do both.
    raise NotImplementedError
'''

COMPUTE_EMBEDDING = '''\
def compute_embedding(L, n_clusters):
    """Return the spectral embedding, (n, n_clusters), with one row for each sample.

    L (n, n) is what your compute_laplacian returns. Take the eigenvectors of its n_clusters
    smallest eigenvalues as columns, of either sign. Then scale each row to unit length.
    """
    # Hint: scipy.linalg.eigh with subset_by_index computes only some eigenvectors of a dense
    # matrix, which is faster than np.linalg.eigh. The eigenvalue 0 counts too.
    raise NotImplementedError
'''

PURITY = '''\
def purity(y, clusters):
    """Return the fraction of samples that have the most frequent label of their cluster.

    y (n,) holds each sample's label and clusters (n,) its cluster. Both are integers, which need
    not start at 0 or be consecutive. The result is one number from 0 to 1.
    """
    # Hint: np.unique lists the distinct values, and counts them if return_counts=True.
    raise NotImplementedError
'''

GREEDY_LABELS = '''\
def greedy_labels(y, clusters):
    """Return a dict {cluster: label} that matches clusters to labels one to one.

    y (n,) holds each sample's label and clusters (n,) its cluster. Both are integers, which need
    not start at 0 or be consecutive. Among the unmatched clusters and labels, match the pair with
    the most samples; repeat until no cluster or no label is left.
    Break ties in any way. An unmatched cluster maps to None, or is left out.
    """
    # Hint: first count the samples of every (cluster, label) pair. After a match, neither its
    # cluster nor its label may be matched again.
    raise NotImplementedError
'''

HALF_DIFFERENCES = '''\
def half_differences(images):
    """Return two features, (n, 2), of images (n, height, width).

    Column 0 is the sum of the left half's pixels minus that of the right half. Column 1 is the
    upper half minus the lower half. If a side is odd, its middle pixels belong to the right or
    the lower half.
    """
    # Hint: pixels may be floats or uint8, and a difference of unsigned integers is never negative.
    raise NotImplementedError
'''
