"""Decorators that compile the few loops which NumPy cannot make fast.

numba's disk cache tracks only a kernel's own file. After editing an `inlined` function that other
files call, delete `helpers/_accelerated/__pycache__`.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba

# Kernels release the GIL, and may reorder sums so that they vectorize.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz"},
    "no_cfunc_wrapper": True,
}


def compiled(function: Callable[..., Any]) -> Any:
    """A kernel that Python calls. It is compiled on first use and cached on disk.

    It must fill output arguments: numba crashes if it returns an array while Ctrl-C is pending.
    """
    kernel: Any = numba.njit(function, **_OPTIONS)
    with suppress(RuntimeError):  # no writable cache directory: compile once per process
        kernel.enable_caching()
    return kernel


def inlined(function: Callable[..., Any]) -> Any:
    """A function that kernels call. It must not allocate, since it skips reference counting."""
    options: Any = _OPTIONS | {"forceinline": True, "_nrt": False, "no_cpython_wrapper": True}
    return numba.njit(function, **options)
