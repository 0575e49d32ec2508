"""Calls a built entry through its C interface. ctypes releases the GIL meanwhile."""

import ctypes
import functools
import math
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from peak._arrays import new_array
from peak._elements import Array, c_type
from peak._errors import Diagnostic, Error, error
from peak._pkc import find_pkc
from peak._signature import Signature

# With a prefix, no entry's name can clash with C's.
PREFIX = "peak_"
_PEER_FAILED = 9
_REFUSED_SIZES = ctypes.c_size_t(-1).value


class _Fault(ctypes.Structure):
    _fields_ = (
        ("code", ctypes.c_char_p),
        ("file", ctypes.c_char_p),
        ("line", ctypes.c_int32),
        ("column", ctypes.c_int32),
        ("message", ctypes.c_char * 232),
    )


class _Context(ctypes.Structure):
    _fields_ = (
        ("threads", ctypes.c_int32),
        ("workspace", ctypes.c_void_p),
        ("workspace_bytes", ctypes.c_size_t),
        ("device", ctypes.c_void_p),
        ("reserved", ctypes.c_void_p * 8),
    )


class _Caller:
    """A context with a workspace that only grows, so that calls meet no fresh pages."""

    def __init__(self) -> None:
        self.fault = _Fault()
        self.context = _Context()
        self.context.reserved[0] = ctypes.addressof(self.fault)
        self.address = ctypes.addressof(self.context)
        self.workspace: Array = np.empty(0, np.uint8)

    def reserve(self, size: int) -> None:
        self.workspace = new_array((size,), self.workspace.dtype)
        self.context.workspace = self.workspace.ctypes.data
        self.context.workspace_bytes = size

    def failure(self, status: int) -> Error:
        fault = self.fault
        code, file, message = (
            (text or b"").decode(errors="replace")
            for text in (fault.code, fault.file, fault.message)
        )
        self.fault.code, self.fault.file, self.fault.message = None, None, b""
        diagnostic = Diagnostic(
            code or "input",
            message or f"the call failed with status {status}",
            file=file or None,
            line=fault.line,
            column=fault.column,
        )
        return Error(str(diagnostic), [diagnostic])


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.caller = _Caller()


_thread = _ThreadState()


def _load(path: Path) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(str(path))
    except OSError as cause:
        raise error("io", f"cannot load a library: {cause}") from cause


@functools.cache
def _mesh_library() -> ctypes.CDLL:
    """It lies in lib/ beside an installed pkc's bin/, and below the pkc of a build tree."""
    folder = Path(find_pkc()).parent
    for pattern in ("../lib*/libpeak_mesh.so", "../lib/*/libpeak_mesh.so", "**/libpeak_mesh.so"):
        for path in folder.glob(pattern):
            return _load(path)
    raise error("io", f"cannot find libpeak_mesh.so near {folder}")


class NativeEntry:
    def __init__(self, library: Path, name: str, signature: Signature, threads: int) -> None:
        code = _load(library)
        sizes = [ctypes.c_int64] * len(signature.sizes)
        params = [c_type(param.element) for param in signature.params]
        pointers = [ctypes.c_void_p] * len(signature.operands)
        self._entry = code[PREFIX + name]
        self._entry.argtypes = [ctypes.c_void_p, *sizes, *params, *pointers]
        self._workspace_bytes = code[f"{PREFIX}{name}_workspace_bytes"]
        self._workspace_bytes.argtypes = [ctypes.c_void_p, *sizes]
        self._workspace_bytes.restype = ctypes.c_size_t
        self._size_count = len(sizes)
        self._threads = threads
        self._devices = math.prod(signature.devices) if signature.devices else 0

    def _run(self, caller: _Caller, scalars: Sequence[Any], pointers: Sequence[int]) -> int:
        caller.context.threads = self._threads
        need = self._workspace_bytes(caller.address, *scalars[: self._size_count])
        if caller.workspace.size < need < _REFUSED_SIZES:
            caller.reserve(need)
        status: int = self._entry(caller.address, *scalars, *pointers)
        return status

    def call(self, scalars: Sequence[Any], arrays: Sequence[Array]) -> None:
        """Takes the sizes and params, and a dense array for each operand."""
        if self._devices:
            self._call_on_devices(scalars, arrays)
            return
        caller = _thread.caller
        if status := self._run(caller, scalars, [array.ctypes.data for array in arrays]):
            raise caller.failure(status)

    def _call_on_devices(self, scalars: Sequence[Any], arrays: Sequence[Array]) -> None:
        mesh, count = _mesh_library(), self._devices
        devices = (ctypes.c_void_p * count)()
        if mesh.pk_mesh_threads(count, devices):
            raise error("limit", f"cannot make {count} devices")
        callers = [_Caller() for _ in range(count)]
        statuses = [0] * count

        def run_device(d: int) -> None:
            callers[d].context.device = devices[d]
            callers[d].context.threads = self._threads
            pointers = [array.ctypes.data + d * (array.nbytes // count) for array in arrays]
            statuses[d] = self._entry(callers[d].address, *scalars, *pointers)

        threads = [threading.Thread(target=run_device, args=(d,)) for d in range(count)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        for device in devices:
            mesh.pk_device_free(ctypes.c_void_p(device))
        if failed := [d for d in range(count) if statuses[d]]:
            cause = min(failed, key=lambda d: statuses[d] == _PEER_FAILED)
            raise callers[cause].failure(statuses[cause])
