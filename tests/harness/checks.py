"""Assertions on arrays and reports, and the conversions that they need."""

import ctypes
from typing import Any

import numpy as np


def to_bf16(x: Any) -> np.ndarray:
    """Round to bf16, in the two-byte void type that ml_dtypes saves."""
    wide = np.ascontiguousarray(x, np.float32)
    bits = wide.view(np.uint32).astype(np.uint64)
    rounded = (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16
    return np.where(np.isnan(wide), 0x7FC0, rounded).astype(np.uint16).view("V2")


def widen(x: np.ndarray) -> np.ndarray:
    """Turn a bf16 array into f32; leave any other as it is."""
    if x.dtype.kind != "V":
        return x
    return (x.view(np.uint16).astype(np.uint32) << 16).view(np.float32)


def _same_shape(got: Any, want: Any) -> None:
    assert np.shape(got) == np.shape(want), f"shape {np.shape(got)}, expected {np.shape(want)}"


def equal(got: Any, want: Any) -> None:
    _same_shape(got, want)
    np.testing.assert_array_equal(got, want)


def close(got: Any, want: Any, tol: float = 2e-5) -> None:
    """Each element is within tol of the largest finite magnitude; NaN and inf must match."""
    _same_shape(got, want)
    want = np.asarray(want, np.float64)
    scale = np.abs(want[np.isfinite(want)]).max(initial=0.0)
    np.testing.assert_allclose(np.asarray(got, np.float64), want, rtol=0, atol=tol * scale)


def has(entry: dict[str, Any], **fields: Any) -> None:
    got = {name: entry.get(name, "missing") for name in fields}
    assert got == fields, f"{got}, expected {fields}"


def call(function: Any, *args: Any) -> int:
    """Call a built kernel with a NULL context: ints are sizes, arrays are pointers."""

    def convert(arg: Any) -> Any:
        if isinstance(arg, np.ndarray):
            return ctypes.c_void_p(arg.ctypes.data)
        return ctypes.c_int64(arg) if isinstance(arg, int) else arg

    return int(function(None, *map(convert, args)))
