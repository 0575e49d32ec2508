"""Finds and runs the compiler."""

import os
import shutil
import subprocess
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from peak._elements import element_name
from peak._errors import Error, error, parse_diagnostics

StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Options:
    """The options of pkc other than -D."""

    include: Sequence[StrPath] = ()
    link: Sequence[StrPath] = ()
    tuning: StrPath | None = None
    cpu: str = "native"
    threads: int = 0
    """0 means PK_THREADS, else the CPUs that the process may use."""

    def __post_init__(self) -> None:
        if not isinstance(self.threads, int) or not 0 <= self.threads < 2**31:
            raise error("input", f"`threads` cannot be {self.threads!r}")
        for name, paths in (("include", self.include), ("link", self.link)):
            if not isinstance(paths, list | tuple):
                raise error("input", f"`{name}` must be a list of paths, not {paths!r}")


def path_text(role: str, path: object) -> str:
    text = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(text, str):
        raise error("input", f"{role} must be a path or a name, not {path!r}")
    return text


def find_pkc() -> str:
    """$PKC if it is set, else the one installed with this package, else the one on the PATH."""
    bundled = Path(__file__).parent / "toolchain" / "bin" / "pkc"
    named = os.environ.get("PKC") or (bundled if bundled.exists() else "pkc")
    found = shutil.which(named)
    if found is None:
        raise error("io", f"cannot find the compiler `{named}`", "set PKC to the path of pkc")
    return os.path.realpath(found)


def run_pkc(arguments: Sequence[str]) -> str:
    """Gives pkc's standard output, and raises its errors or issues its warnings."""
    try:
        done = subprocess.run(
            [find_pkc(), *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
    except (OSError, ValueError) as cause:
        raise error("io", f"cannot run pkc: {cause}") from cause
    report = done.stderr.rstrip()
    diagnostics = parse_diagnostics(report)
    if done.returncode != 0:
        raise Error(report or f"pkc ended with status {done.returncode}", diagnostics)
    if diagnostics:
        warnings.warn(report, stacklevel=2)
    return done.stdout


def value_text(name: str, value: object) -> str:
    """Spells a number, a bool or an element type as the language does."""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, int | np.integer):
        return str(int(value))
    if isinstance(value, float | np.floating):
        return repr(float(value))
    if isinstance(value, str):
        return value
    if isinstance(value, type | np.dtype) and (element := element_name(np.dtype(value))):
        return element
    advice = "arrays go by position" if hasattr(value, "shape") else None
    kind = type(value).__name__
    raise error("input", f"`{name}` must be a number, a bool or a NumPy type, not `{kind}`", advice)


def flags(option: str, values: Mapping[str, object]) -> list[str]:
    return [word for name, value in values.items() for word in (option, f"{name}={value}")]
