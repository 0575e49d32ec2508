"""Keeps built libraries on disk, named by a hash of all that went into them."""

import functools
import hashlib
import os
import platform
from collections.abc import Sequence
from pathlib import Path

from peak._errors import error
from peak._pkc import find_pkc, run_pkc


def cache_folder() -> Path:
    if folder := os.environ.get("PEAK_CACHE"):
        return Path(folder)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "peak"


@functools.cache
def _cpu_features() -> str:
    """Machines that share a home folder must not share code for the `native` CPU."""
    with open("/proc/cpuinfo", encoding="utf-8") as info:
        lines = {line for line in info if line.startswith(("flags", "Features", "model name"))}
    return platform.machine() + "".join(sorted(lines))


def _digest(arguments: Sequence[str], files: Sequence[str]) -> str:
    compiler = os.stat(find_pkc())
    contents = [hashlib.sha256(Path(file).read_bytes()).hexdigest() for file in files]
    key = arguments, contents, compiler.st_size, compiler.st_mtime_ns, _cpu_features()
    return hashlib.sha256(ascii(key).encode()).hexdigest()[:40]


def cached_build(arguments: Sequence[str], files: Sequence[str]) -> Path:
    """The library that `pkc build ARGUMENTS` makes of `files`."""
    try:
        digest = _digest(arguments, files)
        library = cache_folder().absolute() / f"{digest}.so"
        if library.exists():
            return library
        library.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        run_pkc(["build", *arguments, "-o", str(library)])
        if _digest(arguments, files) != digest:
            library.unlink(missing_ok=True)
            raise error("io", "a source changed while it was being compiled", "call again")
    except OSError as cause:
        advice = "PEAK_CACHE names the folder for built kernels"
        raise error("io", f"cannot build the kernel: {cause}", advice) from cause
    return library
