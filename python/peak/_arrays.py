"""Turns a caller's arrays into ones that a kernel can take, and makes new ones."""

import ctypes
import math
from typing import Any

import numpy as np

from peak._dlpack import view_tensor
from peak._elements import Array
from peak._errors import error

_CACHE_LINE = 64
_WORTH_ALIGNING_BYTES = 1 << 16
_OBJECT_HEADER_BYTES = object.__basicsize__
_read_word = ctypes.c_size_t.from_address


def as_array(value: object, role: str) -> Array:
    """A view of `value`, never a copy."""
    if isinstance(value, np.ndarray):
        if isinstance(value, np.ma.MaskedArray):
            raise error("input", f"{role} is a masked array", "pass its `.filled()`")
        return np.asarray(value)
    if not hasattr(value, "__dlpack__"):
        kind = type(value).__name__
        raise error("input", f"{role} is a {kind}, not an array", "pass a NumPy array or a tensor")
    try:
        return view_tensor(value)
    except Exception as cause:  # each library has its own
        raise error("input", f"{role} cannot be used as a CPU array: {cause}") from cause


def address_of(array: Array) -> int:
    """NumPy's C interface fixes where an array keeps it. `array.ctypes` takes ten times as long."""
    return _read_word(id(array) + _OBJECT_HEADER_BYTES).value


def new_array(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """Large arrays start on a cache line, so that no vector store is split."""
    size = math.prod(shape) * dtype.itemsize
    try:
        if size < _WORTH_ALIGNING_BYTES:
            return np.empty(shape, dtype)
        room = np.empty(size + _CACHE_LINE, np.uint8)
    except (MemoryError, ValueError) as cause:
        raise error("limit", f"cannot allocate an array of shape {shape}: {cause}") from cause
    return np.ndarray(shape, dtype, room, -address_of(room) % _CACHE_LINE)


def dense_copy(array: Array) -> Array:
    copy = new_array(array.shape, array.dtype)
    copy[...] = array
    return copy


def is_dense(array: Array) -> bool:
    flags = array.flags
    return flags.c_contiguous and flags.aligned
