"""Calls a built entry through its C interface. ctypes releases the GIL meanwhile."""

import contextlib
import ctypes
import functools
import math
import os
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from peak._arrays import addresses, new_array
from peak._elements import Array, c_type
from peak._errors import Diagnostic, Error, error
from peak._pkc import Options, find_pkc
from peak._signature import Signature

# With a prefix, no entry's name can clash with C's.
PREFIX = "peak_"
_SMALL_WORKSPACE = 2
_PEER_FAILED = 9


class _Fault(ctypes.Structure):
    _fields_ = (
        ("code", ctypes.c_char_p),
        ("file", ctypes.c_char_p),
        ("line", ctypes.c_int32),
        ("column", ctypes.c_int32),
        ("site", ctypes.c_int32),
        ("message", ctypes.c_char * 484),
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
    """A context, with the fault that a failed call fills in."""

    def __init__(self) -> None:
        self.fault = _Fault()
        self.context = _Context()
        self.context.reserved[0] = ctypes.addressof(self.fault)
        self.pointer = ctypes.addressof(self.context)

    def reserve(self, size: int) -> None:
        self.workspace = new_array((size,), np.dtype(np.uint8))
        self.context.workspace = addresses([self.workspace])[0]
        self.context.workspace_bytes = size

    def failure(self) -> Error:
        fault = self.fault
        code, file, message = (
            (text or b"").decode(errors="replace")
            for text in (fault.code, fault.file, fault.message)
        )
        place = file or None, fault.line, fault.column
        diagnostic = Diagnostic(code, message, "error", *place)
        return Error(str(diagnostic), [diagnostic])


class _ThreadState(threading.local):
    """A thread's workspace only grows, so that calls meet no fresh pages."""

    def __init__(self) -> None:
        self.caller = _Caller()
        self.caller.reserve(1)


_thread = _ThreadState()


def _load(path: Path, mode: int = ctypes.DEFAULT_MODE) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(str(path), mode)
    except OSError as cause:
        if "undefined symbol" in str(cause):
            advice = "name the library that defines it with `Options(link=[...])`"
            raise error("extern", f"cannot load the kernel: {cause}", advice) from cause
        raise error("io", f"cannot load a library: {cause}") from cause


@functools.cache
def _mesh_library() -> ctypes.CDLL:
    """It lies beside the pkc of a build tree, and in lib/ beside an installed pkc's bin/."""
    folder = Path(find_pkc()).parent
    for place in ("", "../lib*/", "../lib/*/"):
        for path in folder.glob(f"{place}libpeak_mesh.so*"):
            return _load(path)
    raise error("io", f"cannot find libpeak_mesh.so near {folder}")


def _run_together(task: Callable[[int], None], count: int) -> bool:
    """Runs the task on `count` threads or on none, since devices wait for each other."""
    threads: list[threading.Thread] = []
    gate = threading.Lock()

    def run_member(member: int) -> None:
        with gate:
            all_came = len(threads) == count
        if all_came:
            task(member)

    with gate, contextlib.suppress(RuntimeError):
        for member in range(count):
            thread = threading.Thread(target=run_member, args=(member,))
            thread.start()
            threads.append(thread)
    for thread in threads:
        thread.join()
    return len(threads) == count


class NativeEntry:
    def __init__(self, library: Path, name: str, signature: Signature, options: Options) -> None:
        # An extern kernel must come from its own library, though Python's libm has its name too.
        code = _load(library, os.RTLD_DEEPBIND if options.link else ctypes.DEFAULT_MODE)
        sizes = [ctypes.c_int64] * len(signature.sizes)
        params = [c_type(param.element) for param in signature.params]
        pointers = [ctypes.c_void_p] * len(signature.operands)
        self._entry = code[PREFIX + name]
        self._entry.argtypes = [ctypes.c_void_p, *sizes, *params, *pointers]
        self._size_count = len(sizes)
        self._workspace_bytes = code[f"{PREFIX}{name}_workspace_bytes"]
        self._workspace_bytes.argtypes = [ctypes.c_void_p, *sizes]
        self._workspace_bytes.restype = ctypes.c_size_t
        self._threads = options.threads
        self._devices = math.prod(signature.devices) if signature.devices else 0

    def call(self, scalars: Sequence[Any], arrays: Sequence[Array]) -> None:
        """Takes the sizes and params, and a dense array for each operand."""
        if self._devices:
            self._call_on_devices(scalars, arrays)
            return
        caller = _thread.caller
        caller.context.threads = self._threads
        pointers = addresses(arrays)
        status = self._entry(caller.pointer, *scalars, *pointers)
        if status == _SMALL_WORKSPACE:  # nothing has been written
            caller.reserve(self._workspace_bytes(caller.pointer, *scalars[: self._size_count]))
            status = self._entry(caller.pointer, *scalars, *pointers)
        if status:
            raise caller.failure()

    def _call_on_devices(self, scalars: Sequence[Any], arrays: Sequence[Array]) -> None:
        mesh, count = _mesh_library(), self._devices
        devices = (ctypes.c_void_p * count)()
        if mesh.pk_mesh_threads(count, devices):
            raise error("limit", f"cannot make {count} devices")
        callers = [_Caller() for _ in range(count)]
        statuses = [0] * count
        parts = [array.reshape(count, array.size // count) for array in arrays]

        def run_device(d: int) -> None:
            callers[d].context.device = devices[d]
            callers[d].context.threads = self._threads
            pointers = addresses([part[d] for part in parts])
            statuses[d] = self._entry(callers[d].pointer, *scalars, *pointers)

        all_started = _run_together(run_device, count)
        for device in devices:
            mesh.pk_device_free(ctypes.c_void_p(device))
        if not all_started:
            raise error("limit", f"the system refuses a thread for each of {count} devices")
        if failed := [d for d in range(count) if statuses[d]]:
            raise callers[min(failed, key=lambda d: statuses[d] == _PEER_FAILED)].failure()
