#!/usr/bin/env python3
"""Run end-to-end cases against a pkc executable. README.md describes a case."""

import argparse
import ctypes
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import traceback
import zlib
from pathlib import Path

import numpy as np
from harness import checks
from harness.case import Case

DEFAULT_TARGETS = ["host", "interp"]
CHECKS = ("equal", "close", "has", "call", "to_bf16", "widen")


def read_case(source: Path) -> tuple[list[str], str]:
    """The case's targets and its script, which keeps the file's line numbers."""
    targets, script = DEFAULT_TARGETS, []
    for line in source.read_text(encoding="utf-8").splitlines():
        listed = re.match(r"//! on: (.+)", line)
        if listed:
            targets = listed[1].split()
        script.append(line[4:] if line.startswith("//!") and not listed else "")
    if os.environ.get("PEAK_ONE_TARGET"):
        targets = [targets[zlib.crc32(source.name.encode()) % len(targets)]]
    return targets, "\n".join(script)


def failure(compiler: str, source: Path, target: str, script: str) -> str | None:
    """Why the case fails on this target, or None."""
    with tempfile.TemporaryDirectory() as tmp, np.errstate(all="ignore"):
        case = Case(compiler, source, target, Path(tmp))
        names = {name: getattr(case, name) for name in dir(case) if not name.startswith("_")}
        names.update({name: getattr(checks, name) for name in CHECKS})
        names.update(np=np, json=json, ctypes=ctypes, subprocess=subprocess)
        try:
            exec(compile(script, str(source), "exec"), names)
            assert case.commands, "the case never ran pkc"
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == str(source)]
            return f"line {lines[-1] if lines else 0}: {type(error).__name__}: {str(error).strip()}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="cases, or folders of them")
    parser.add_argument("--pkc", default="build/pkc", help="the compiler (default: %(default)s)")
    parser.add_argument("--target", action="append", help="only these targets")
    args = parser.parse_args()
    found = shutil.which(args.pkc)
    if not found:
        parser.error(f"no executable at {args.pkc}")
    os.environ.update(PKC_VERIFY_IR="1", JAX_PLATFORMS="cpu")
    passed = failed = 0
    for path in args.paths:
        for source in sorted(path.rglob("*.pk")) if path.is_dir() else [path]:
            targets, script = read_case(source)
            for target in (t for t in targets if not args.target or t in args.target):
                why = failure(str(Path(found).absolute()), source.resolve(), target, script)
                if why:
                    print(f"FAIL {source} on {target}, {why}\n", flush=True)
                failed += bool(why)
                passed += not why
    print(f"{passed} passed, {failed} failed")
    return 0 if passed and not failed else 1


if __name__ == "__main__":
    sys.exit(main())
