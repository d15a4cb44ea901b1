"""Threads that never change a result.

Work is split into slices whose size depends only on the data, each slice runs with single-threaded
BLAS, and the results are returned in order. So every sum adds the same terms in the same order,
whatever the number of threads.
"""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import ContextDecorator
from functools import cache
from typing import Any, TypeVar

import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that threadpoolctl finds it)
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_PENDING_PER_THREAD = 4  # bounds the memory of results that are not consumed yet
MIN_INTERRUPTIBLE_SIZE = 1e5  # array elements; a smaller call is over before Ctrl-C is noticed
POLL_INTERVAL = 0.1  # seconds

_blas = ThreadpoolController().select(user_api="blas")
_worker_state = threading.local()  # has a `cancellation` event in pool threads only


class _SingleThreadedBlas(ContextDecorator):
    """Limits BLAS to one thread while any thread is inside this context."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.entry_count = 0
        self.thread_count = 1  # BLAS's limit outside the context, which the pool uses instead

    def __enter__(self) -> None:
        with self.lock:
            if not self.entry_count:
                limits = [library.num_threads for library in _blas.lib_controllers]
                self.thread_count = min(limits) if limits else cpu_count()
                self.limiter = _blas.limit(limits=1)
            self.entry_count += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.entry_count -= 1
            if not self.entry_count:
                self.limiter.restore_original_limits()


single_threaded_blas = _SingleThreadedBlas()


def split_into_slices(length: int, max_size: float) -> list[slice]:
    """Split range(length) into equal slices of at most `max_size`: one, or an even number."""
    count = math.ceil(length / max(1, int(max_size)))
    count = min(length, count + count % 2) if count > 1 else 1
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]


def map_parallel(
    function: Callable[[Item], Result], items: Sequence[Item], *, threaded: bool | None = None
) -> Iterator[Result]:
    """`map(function, items)`, on threads if `threaded` (default: if there are several items).

    Ctrl-C returns at once. A nested call stays in its thread, and ends work that was cancelled.
    """
    if threaded is None:
        threaded = len(items) > 1
    if threaded and not hasattr(_worker_state, "cancellation"):
        yield from _map_on_pool(function, items)
        return
    for item in items:
        raise_if_cancelled()
        yield function(item)


def run_parallel(function: Callable[[Item], object], items: Sequence[Item]) -> None:
    """`for item in items: function(item)`, on threads."""
    for _ in map_parallel(function, items):
        pass


def call_interruptibly(
    function: Callable[[Any], Result], array: Any, *, daemon: bool = False
) -> Result:
    """`function(array)` for native code: on Ctrl-C it finishes in a background thread.

    Python exits without waiting for a `daemon` thread, which hangs OpenBLAS if that is in use.
    """
    if array.size < MIN_INTERRUPTIBLE_SIZE:
        return function(array)
    future: Future[Result] = Future()

    def call_function() -> None:
        try:
            future.set_result(function(array))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=call_function, daemon=daemon).start()
    while not wait([future], POLL_INTERVAL).done:
        raise_if_cancelled()
    return future.result()


def raise_if_cancelled() -> None:
    """In a pool thread, end the current task if the caller of `map_parallel` has left."""
    if hasattr(_worker_state, "cancellation") and _worker_state.cancellation.is_set():
        raise CancelledError


@cache
def _get_pool(thread_count: int, process_id: int) -> ThreadPoolExecutor:
    """One pool per process, since threads do not survive a fork."""
    return ThreadPoolExecutor(thread_count, "eigenlab")


def _map_on_pool(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    cancellation = threading.Event()

    def process_item(item: Item) -> Result:
        _worker_state.cancellation = cancellation
        raise_if_cancelled()
        return function(item)

    with single_threaded_blas:
        thread_count = single_threaded_blas.thread_count
        pool = _get_pool(thread_count, os.getpid())
        pending: deque[Future[Result]] = deque()
        try:
            for item in items:
                pending.append(pool.submit(process_item, item))
                if len(pending) > MAX_PENDING_PER_THREAD * thread_count:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            cancellation.set()
