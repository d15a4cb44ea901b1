"""The thread primitives against their sequential equivalents."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info

from helpers._accelerated.parallel import (
    call_interruptibly,
    map_parallel,
    single_threaded_blas,
    split_into_slices,
)


def get_blas_thread_counts():
    return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]


@given(st.integers(1, 500), st.integers(1, 600))
def test_split_into_slices_partitions_range(length, max_size):
    parts = [range(length)[rows] for rows in split_into_slices(length, max_size)]
    assert [index for part in parts for index in part] == list(range(length))
    assert all(0 < len(part) <= max_size for part in parts)


def test_map_parallel_nested_calls_equal_map():
    results = map_parallel(lambda n: list(map_parallel(str, range(n))), range(40))
    assert list(results) == [list(map(str, range(n))) for n in range(40)]


def test_map_parallel_propagates_exception():
    with pytest.raises(ZeroDivisionError):
        list(map_parallel(lambda n: 1 / n, [2, 1, 0]))


def test_call_interruptibly_large_array_returns_or_raises():
    array = np.ones(10**6)
    assert call_interruptibly(np.sum, array) == 10**6
    with pytest.raises(np.linalg.LinAlgError):
        call_interruptibly(np.linalg.inv, array)


def test_single_threaded_blas_nested_restores_limits_on_last_exit():
    expected = get_blas_thread_counts()
    with single_threaded_blas:
        with single_threaded_blas:
            pass
        assert 1 in get_blas_thread_counts()
    assert get_blas_thread_counts() == expected
