"""Peak's element types as NumPy and C know them."""

from typing import Any

import ml_dtypes
import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]

DTYPES: dict[str, np.dtype[Any]] = {
    "bool": np.dtype(np.bool_),
    "bf16": np.dtype(ml_dtypes.bfloat16),
    **{f"{kind}{8 * size}": np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)},
    **{f"f{8 * size}": np.dtype(f"f{size}") for size in (2, 4, 8)},
}

# A two-byte void is what a bfloat16 array becomes on its way through a .npy file.
_NAMES = {np.dtype("V2"): "bf16"} | {dtype: name for name, dtype in DTYPES.items()}


def element_name(dtype: np.dtype[Any]) -> str | None:
    return _NAMES.get(dtype)


def c_type(element: str) -> Any:
    """The type in which a param is passed."""
    return np.ctypeslib.as_ctypes_type(DTYPES["u16" if element in ("f16", "bf16") else element])
