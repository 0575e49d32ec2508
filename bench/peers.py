"""The libraries that Peak is timed against, each set up to run at its best."""

import ctypes
import functools
import mmap
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np
import torch
from contest import Array, Side, aligned

_ROW_MAJOR, _NOT_TRANSPOSED = 101, 111
_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8
_HEAP_BYTES = 2**31 - 2**26  # under the trim threshold, so that it stays once it is freed


def keep_freed_memory() -> None:
    """Else PyTorch and XLA take page faults on each new result, which flatters us severalfold."""
    libc = ctypes.CDLL(None)
    for option, value in (_M_TRIM_THRESHOLD, 2**31 - 1), (_M_MMAP_MAX, 0), (_M_ARENA_MAX, 1):
        libc.mallopt(option, value)


def use_huge_pages() -> None:
    """NumPy asks for them and the peers do not. Advice on the whole heap treats all alike."""
    libc, size = ctypes.CDLL(None), ctypes.c_size_t(_HEAP_BYTES)
    libc.valloc.restype = ctypes.c_void_p
    heap = ctypes.c_void_p(libc.valloc(size))
    libc.madvise(heap, size, mmap.MADV_HUGEPAGE)
    libc.free(heap)


@functools.cache
def _openblas() -> ctypes.CDLL:
    # Debian's release takes a CPU that is newer than itself for one without AVX-512.
    if "avx512vl" in Path("/proc/cpuinfo").read_text():
        os.environ.setdefault("OPENBLAS_CORETYPE", "SkylakeX")
    return ctypes.CDLL("libopenblas.so.0")


def pointer(array: Array) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


def filling(result: Array, function: Any, *arguments: object) -> Side:
    def call() -> Array:
        function(*arguments)
        return result

    return call


def openblas_matmul(a: Array, b: Array) -> Side:
    (m, k), n = a.shape, b.shape[1]
    c, blas = aligned(np.zeros((m, n), np.float32)), _openblas()
    one, zero = ctypes.c_float(1), ctypes.c_float(0)
    if m == 1:
        operands = one, pointer(b), n, pointer(a), 1, zero, pointer(c), 1
        return filling(c, blas.cblas_sgemv, _ROW_MAJOR, _NOT_TRANSPOSED + 1, k, n, *operands)
    layout = _ROW_MAJOR, _NOT_TRANSPOSED, _NOT_TRANSPOSED
    operands = one, pointer(a), k, pointer(b), n, zero, pointer(c), n
    return filling(c, blas.cblas_sgemm, *layout, m, n, k, *operands)


def onednn_matmul(a: Array, b: Array) -> Side:
    c = aligned(np.zeros((len(a), b.shape[1]), np.float32))
    m, k, n = (ctypes.c_int64(length) for length in (*a.shape, b.shape[1]))
    plain = ctypes.c_char(b"N")
    operands = ctypes.c_float(1), pointer(a), k, pointer(b), n, ctypes.c_float(0), pointer(c), n
    return filling(c, ctypes.CDLL("libdnnl.so.2").dnnl_sgemm, plain, plain, m, n, k, *operands)


def with_torch(function: Callable[..., Any], *arrays: Array) -> Side:
    tensors = [torch.from_numpy(array) for array in arrays]
    return lambda: function(*tensors)


def with_xla(function: Callable[..., Any], *arrays: Array) -> Side:
    compiled, operands = jax.jit(function), [jax.device_put(array.copy()) for array in arrays]
    return lambda: jax.block_until_ready(compiled(*operands))


def with_xla_in_place(function: Callable[..., Any], updated: Array, *arrays: Array) -> Side:
    """The first array is donated, and replaced by the result."""
    compiled = jax.jit(function, donate_argnums=0)
    state = [jax.numpy.array(array) for array in (updated, *arrays)]

    def call() -> Any:
        state[0] = jax.block_until_ready(compiled(*state))
        return state[0]

    return call
