"""Drives pkc from outside, on one source and one target, in a folder of its own."""

import ctypes
import json
import subprocess
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from harness.checks import widen

TIME_LIMIT_S = 300


def spell(value: Any) -> str:
    return str(value).lower() if isinstance(value, (bool, np.bool_)) else str(value)


class Case:
    """One case on one target. Its public methods are what a case's script may call."""

    def __init__(self, compiler: str, source: Path, target: str, tmp: Path) -> None:
        self.compiler, self.source, self.target, self.tmp = compiler, source, target, tmp
        self.rng = np.random.default_rng(zlib.crc32(source.name.encode()))
        self.commands = 0

    def normal(self, *shape: int, dtype: Any = np.float32) -> np.ndarray:
        return self.rng.standard_normal(shape).astype(dtype)

    def ints(self, low: int, high: int, *shape: int, dtype: Any = np.int32) -> np.ndarray:
        return self.rng.integers(low, high, shape, dtype=dtype)

    def pkc(self, *args: Any, status: int | None = 0) -> subprocess.CompletedProcess[str]:
        self.commands += 1
        words = [str(arg) for arg in args]
        done = subprocess.run(
            [self.compiler, *words],
            cwd=self.tmp,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=TIME_LIMIT_S,
            check=False,
        )
        expected = (0, 1, 2) if status is None else (status,)
        assert done.returncode in expected, (
            f"pkc {' '.join(words)}: exit {done.returncode}, expected {status}\n"
            + done.stderr[-4000:]
        )
        return done

    def run(self, outputs: str, **options: Any) -> Any:
        names = outputs.split()
        self.pkc(*self._command("run", names, **options))
        arrays = [widen(np.load(self.tmp / f"{name}.out.npy")) for name in names]
        return arrays[0] if len(arrays) == 1 else arrays

    def fails(self, code: str, outputs: str, **options: Any) -> str:
        names = outputs.split()
        text = self.pkc(*self._command("run", names, **options), status=1).stderr
        assert f"error[{code}]" in text, f"expected error[{code}]:\n{text[-1500:]}"
        written = [name for name in names if (self.tmp / f"{name}.out.npy").exists()]
        assert not written, f"a failed run wrote {written}"
        return text

    def accepted(self, **options: Any) -> list[dict[str, Any]]:
        done = self.pkc(*self._command("check", **options), "--format", "json")
        return list(json.loads(done.stdout)["diagnostics"])

    def refused(self, *codes: str, **options: Any) -> list[dict[str, Any]]:
        done = self.pkc(*self._command("check", **options), "--format", "json", status=1)
        errors = [d for d in json.loads(done.stdout)["diagnostics"] if d["severity"] == "error"]
        assert {d["code"] for d in errors} == set(codes), f"expected {codes}: {errors}"
        marked = {n for n, line in enumerate(self._lines(), 1) if line.endswith("// here")}
        if marked and not {"file", "entry"} & set(options):
            assert {d["line"] for d in errors} == marked, f"expected lines {marked}: {errors}"
        return errors

    def cost(self, **options: Any) -> Any:
        done = self.pkc(*self._command("cost", **options), "--format", "json")
        (entry,) = json.loads(done.stdout)["entries"]
        return entry

    def build(self, name: str, **options: Any) -> Path:
        self.pkc(*self._command("build", **options), "-o", name)
        return self.tmp / name

    def library(self, **options: Any) -> ctypes.CDLL:
        return ctypes.CDLL(str(self.build(f"lib{self.commands}.so", **options)))

    def write(self, name: str, content: str | bytes) -> Path:
        path = self.tmp / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def cc(self, name: str, text: str, *flags: Any) -> Path:
        shared = ["-shared", "-fPIC"] if name.endswith(".so") else []
        source = self.write(name + ".c", text)
        command = ["cc", "-O1", *shared, source, *flags, "-lm", "-o", name]
        subprocess.run([str(word) for word in command], cwd=self.tmp, check=True)
        return self.tmp / name

    def _lines(self) -> list[str]:
        return self.source.read_text(encoding="utf-8").splitlines()

    def _command(
        self,
        verb: str,
        outputs: Sequence[str] = (),
        *,
        file: Any = None,
        entry: str | None = None,
        D: dict[str, Any] | None = None,
        at: dict[str, Any] | None = None,
        flags: Sequence[Any] = (),
        **inputs: Any,
    ) -> list[Any]:
        words = [verb, file or self.source, "--target", self.target, *flags]
        words += ["-k", entry] if entry else []
        for flag, values in (("-D", D), ("--at", at)):
            for name, value in (values or {}).items():
                words += [flag, f"{name}={spell(value)}"]
        bound = {}
        for name, value in inputs.items():
            if isinstance(value, np.ndarray):
                np.save(self.tmp / f"{name}.npy", value)
                value = f"{name}.npy"
            bound[name] = spell(value)
        for name in outputs:
            (self.tmp / f"{name}.out.npy").unlink(missing_ok=True)
            bound[name] = (bound[name] + ":" if name in bound else "") + f"{name}.out.npy"
        return words + [f"{name}={value}" for name, value in bound.items()]
