"""`apply_in_blocks` against a direct call."""

import numpy as np
import pytest

from helpers._accelerated.blocks import apply_in_blocks


@pytest.mark.parametrize("values_per_sample", [1, 10**4, 10**8])
@pytest.mark.parametrize("sample_count", [1, 128, 1001])
def test_apply_in_blocks_any_block_size_equals_direct_call(sample_count, values_per_sample):
    def sum_rows(images):
        return images.sum(axis=2, dtype=np.int32)

    images = np.random.default_rng(0).integers(256, size=(sample_count, 3, 4), dtype=np.uint8)
    result = apply_in_blocks(sum_rows, images, values_per_sample)
    np.testing.assert_array_equal(result, sum_rows(images), strict=True)
