"""Evaluation of a per-sample function in blocks, on threads."""

from collections.abc import Callable

import numpy as np

from helpers._accelerated.parallel import run_parallel, single_threaded_blas, split_into_slices
from helpers.validation import Array

BLOCK_VALUES = 300_000  # keeps a block's temporary arrays in the CPU cache
MIN_BLOCK_SAMPLES = 128  # fewer make a matrix product inefficient
MAX_BLOCK_VALUES = 10_000_000  # bounds the memory, even if that needs fewer samples


@single_threaded_blas
def apply_in_blocks(
    function: Callable[[Array], Array], samples: Array, values_per_sample: int
) -> Array:
    """`function(samples)`, where row i of the result depends only on `samples[i]`.

    `values_per_sample` is the size of the function's temporary arrays for each sample.
    """
    block_size = max(BLOCK_VALUES / values_per_sample, MIN_BLOCK_SAMPLES)
    block_size = min(block_size, MAX_BLOCK_VALUES / values_per_sample)
    blocks = split_into_slices(len(samples), block_size)
    if len(blocks) == 1:
        return function(samples)

    first_row = function(samples[:1])[0]
    result = np.empty((len(samples), *first_row.shape), first_row.dtype)

    def fill_block(block: slice) -> None:
        result[block] = function(samples[block])

    run_parallel(fill_block, blocks)
    return result
