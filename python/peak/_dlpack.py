"""Views DLPack tensors as NumPy arrays. NumPy does it, but for bfloat16, which it refuses."""

import ctypes
from typing import Any

import numpy as np

from peak._elements import DTYPES, Array

_CPU = 1
_BFLOAT16 = (4, 16, 1)
_READ_ONLY = 1


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("rank", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


class _VersionedTensor(ctypes.Structure):
    _fields_ = (
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("manager", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", _Tensor),
    )


_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Borrowed:
    """Holds the capsule unconsumed, so that its own destructor frees the tensor after the view."""

    def __init__(self, capsule: object, tensor: _Tensor, read_only: bool) -> None:
        self.capsule = capsule
        strides = tuple(2 * s for s in tensor.strides[: tensor.rank]) if tensor.strides else None
        self.__array_interface__ = {
            "version": 3,
            "typestr": "<u2",
            "shape": tuple(tensor.shape[: tensor.rank]),
            "strides": strides,
            "data": ((tensor.data or 0) + tensor.byte_offset, read_only),
        }


def _view_bfloat16(source: Any) -> Array | None:
    try:
        capsule = source.__dlpack__(max_version=(1, 0))
    except TypeError:
        capsule = source.__dlpack__()
    name = _capsule_name(capsule)
    address = _capsule_pointer(capsule, name)
    if name == b"dltensor":
        # The older form cannot say whether its memory may be written.
        tensor, read_only = _Tensor.from_address(address), True
    elif name == b"dltensor_versioned" and _VersionedTensor.from_address(address).major == 1:
        managed = _VersionedTensor.from_address(address)
        tensor, read_only = managed.tensor, bool(managed.flags & _READ_ONLY)
    else:
        return None
    if tensor.device_type != _CPU or (tensor.code, tensor.bits, tensor.lanes) != _BFLOAT16:
        return None
    return np.asarray(_Borrowed(capsule, tensor, read_only)).view(DTYPES["bf16"])


def view_tensor(source: Any) -> Array:
    """Raises whatever the tensor's library, or NumPy, has against it."""
    try:
        return np.from_dlpack(source)
    except (RuntimeError, BufferError):
        view = _view_bfloat16(source)
        if view is None:
            raise
        return view
