"""Scores that rank partitions of a neighbor graph without labels; lower is better.

Scores on different graphs are not comparable, so all partitions are scored on the same graphs.
The map equation alone favors equal sizes and halves a large cluster. The cut alone favors
separating a few outliers. The score combines them. Its constants were tuned on labeled data
(docs/accuracy.md).
"""

import numpy as np
from scipy import sparse
from scipy.special import entr

from helpers.algorithms.neighborhoods import Neighborhoods
from helpers.algorithms.spectral import build_affinity
from helpers.validation import Array

CUT_NEIGHBORS = 20
LOCAL_WEIGHT = 0.3  # of the locally scaled graph, relative to the one with a single bandwidth
LOG_CUT_WEIGHT = 1 / 3  # bits per unit of ln(cut)
MIN_CUT = 1e-9  # keeps the logarithm finite
MIN_RELATIVE_SIZE = 1 / 12  # of the mean cluster size; a smaller cluster counts as outliers


class PartitionScorer:
    """Scores partitions of `nodes`, which must hold `CUT_NEIGHBORS` neighbors per node."""

    def __init__(self, nodes: Neighborhoods) -> None:
        self.rank_graph = nodes.build_rank_graph(power=2)  # the r-th neighbor weighs 1 / r²
        neighbors = nodes.get_nearest(CUT_NEIGHBORS)
        median_distance = nodes.compute_median_distance(CUT_NEIGHBORS)
        # With one bandwidth, edges in sparse regions have low weights. With local bandwidths, those
        # inside a diffuse cluster do not. Squaring each weight divides the bandwidths by √2.
        self.fixed_graph = build_affinity(nodes.points, CUT_NEIGHBORS, median_distance, neighbors)
        self.local_graph = build_affinity(nodes.points, CUT_NEIGHBORS, "local", neighbors).power(2)

    def compute_scores(self, labels: Array) -> tuple[float, float, float]:
        """The map equation's bits and the cut on the rank graph, and the combined score."""
        bits = compute_map_equation(self.rank_graph, labels)
        rank_cut = compute_cut(self.rank_graph, labels)
        weighted_cut = compute_cut(self.fixed_graph, labels) + MIN_CUT
        if rank_cut > 0:  # local bandwidths would link disconnected clusters at any distance
            weighted_cut += LOCAL_WEIGHT * compute_cut(self.local_graph, labels)
        return bits, rank_cut, float(bits + LOG_CUT_WEIGHT * np.log(weighted_cut))


def compute_cut(W: sparse.csr_array, labels: Array) -> float:
    """The fraction of W's total weight that joins different clusters."""
    edges = W.tocoo()
    return float(edges.data[labels[edges.row] != labels[edges.col]].sum() / edges.data.sum())


def compute_map_equation(W: sparse.csr_array, labels: Array) -> float:
    """Rosvall and Bergstrom's description length of a random walk on W, in bits per step.

    Each cluster has a code for its nodes and its exit, and an index code names the cluster that is
    entered. A code for events with rates p costs Σ -p ln(p / Σp) = Σ entr(p) - entr(Σp) nats per
    step, where entr(x) = -x ln x.
    """
    edges = W.tocoo()
    edge_rates = edges.data / edges.data.sum()
    source_labels = labels[edges.row]
    is_exit = source_labels != labels[edges.col]
    node_rates = np.bincount(edges.row, edge_rates)
    exit_rates = np.bincount(source_labels, edge_rates * is_exit)
    cluster_rates = np.bincount(source_labels, edge_rates) + exit_rates  # Σp of each cluster's code

    index_length = entr(exit_rates).sum() - entr(exit_rates.sum())
    cluster_length = entr(node_rates).sum() + entr(exit_rates).sum() - entr(cluster_rates).sum()
    return float((index_length + cluster_length) / np.log(2))


def has_outlier_cluster(labels: Array) -> bool:
    """Whether the smallest cluster is below `MIN_RELATIVE_SIZE` times the mean size."""
    sizes = np.bincount(labels)
    return bool(sizes.min() < MIN_RELATIVE_SIZE * sizes.mean())
