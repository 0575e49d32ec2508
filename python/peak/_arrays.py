"""Turns a caller's arrays into ones that a kernel can take, and makes new ones."""

import ctypes
import functools
import math
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from peak._dlpack import view_tensor
from peak._elements import DTYPES, Array
from peak._errors import error

_DENSE = 0x101  # NPY_ARRAY_C_CONTIGUOUS | NPY_ARRAY_ALIGNED
_CACHE_LINE = 64
_WORTH_ALIGNING_BYTES = 1 << 16
_OBJECT_HEADER_BYTES = object.__basicsize__
_read_word = ctypes.c_size_t.from_address


def _view_subclass(array: Array) -> Array:
    if isinstance(array, np.ma.MaskedArray):
        raise TypeError("it has a mask; pass its `.filled()`")
    return np.asarray(array)


def _view_torch(torch: Any, tensor: Any) -> Array:
    """PyTorch's own export is faster, and refuses a lazy negation that its DLPack would drop."""
    is_bfloat16 = tensor.dtype is torch.bfloat16
    array: Array = (tensor.view(torch.int16) if is_bfloat16 else tensor).numpy()
    return array.view(DTYPES["bf16"]) if is_bfloat16 else array


def _refuse(value: object) -> Array:
    raise TypeError(f"it is of type `{type(value).__name__}`; pass a NumPy array or a tensor")


@functools.cache
def _viewer(kind: type) -> Callable[[Any], Array]:
    if issubclass(kind, np.ndarray):
        return _view_subclass
    if (torch := sys.modules.get("torch")) and issubclass(kind, torch.Tensor):
        return functools.partial(_view_torch, torch)
    return view_tensor if hasattr(kind, "__dlpack__") else _refuse


def as_arrays(values: Sequence[Any], role: str = "argument") -> list[Array]:
    """Views of the values, never copies."""
    arrays: list[Array] = []
    try:
        for value in values:
            kind: type = type(value)
            arrays.append(value if kind is np.ndarray else _viewer(kind)(value))
    except Exception as cause:  # each library has its own
        which = f"{role} {len(arrays) + 1}" if len(values) > 1 else f"the {role}"
        raise error("input", f"{which} cannot be used as a CPU array: {cause}") from cause
    return arrays


def addresses(arrays: Sequence[Array]) -> list[int]:
    """NumPy's C interface fixes where an array keeps its own. `array.ctypes` is far slower."""
    return [_read_word(id(array) + _OBJECT_HEADER_BYTES).value for array in arrays]


def new_array(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """Large arrays start on a cache line, so that no vector store is split."""
    size = math.prod(shape) * dtype.itemsize
    try:
        if size < _WORTH_ALIGNING_BYTES:
            return np.empty(shape, dtype)
        room = np.empty(size + _CACHE_LINE, np.uint8)
    except (MemoryError, ValueError) as cause:
        raise error("limit", f"cannot allocate an array of shape {shape}: {cause}") from cause
    return np.ndarray(shape, dtype, room, -addresses([room])[0] % _CACHE_LINE)


def dense_arrays(arrays: Sequence[Array]) -> list[Array]:
    """Copies those that a kernel cannot read where they lie."""
    return [a if a.flags.num & _DENSE == _DENSE else dense_copy(a) for a in arrays]


def dense_copy(array: Array) -> Array:
    copy = new_array(array.shape, array.dtype)
    copy[...] = array
    return copy
