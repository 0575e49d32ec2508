"""A kernel or program as a Python function, specialised and built when it is first called."""

import contextlib
import json
import operator
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from peak._arrays import as_arrays
from peak._cache import cached_build
from peak._call import Call
from peak._elements import Array
from peak._errors import Error, error
from peak._native import PREFIX, NativeEntry
from peak._pkc import Options, StrPath, flags, path_text, run_pkc, value_text
from peak._signature import Signature, array_type

_MOST_REMEMBERED_SHAPES = 4096
_LARGEST_TABLE_BYTES = 1 << 20
_type_and_shape = operator.attrgetter("dtype", "shape")


@dataclass(frozen=True)
class Entry:
    """An entry of a file, and how pkc is to compile it."""

    name: str
    roles: Mapping[str, str]  # of the names in its header: "size", "setting", "param"
    arguments: tuple[str, ...]
    defines: Mapping[str, str]
    other_files: tuple[str, ...]  # besides sources, those whose contents the code depends on
    build_arguments: tuple[str, ...]
    options: Options


@dataclass(frozen=True)
class _Build:
    settings: Mapping[str, str]  # as the call named them
    named_sizes: frozenset[str]
    signature: Signature
    native: NativeEntry


def _may_be_table(array: Array) -> bool:
    return array.dtype.kind in "iub" and array.nbytes <= _LARGEST_TABLE_BYTES


@contextlib.contextmanager
def _saved(arrays: Mapping[str, Array]) -> Iterator[list[str]]:
    """Gives `NAME=FILE` for each."""
    try:
        with tempfile.TemporaryDirectory() as folder:
            for name, array in arrays.items():
                np.save(f"{folder}/{name}.npy", array)
            yield [f"{name}={folder}/{name}.npy" for name in arrays]
    except OSError as cause:
        raise error("io", f"cannot save a table for the report: {cause}") from cause


class Kernel:
    """Takes the `in` and `inout` arrays by position, then params, consts, types and sizes by name.

    Gives the `out` and `inout` arrays: one alone, or a tuple. `out=` names arrays to write them to.
    """

    def __init__(self, entry: Entry) -> None:
        self._entry = entry
        self._params = frozenset(name for name, role in entry.roles.items() if role == "param")
        self._builds: list[_Build] = []
        self._calls: dict[object, Call] = {}

    def __repr__(self) -> str:
        return f"<peak.Kernel {self._entry.name}>"

    def __call__(self, /, *arrays: object, out: object = None, **named: object) -> Any:
        inputs = as_arrays(arrays)
        fixed = {}
        for name in named:
            if name not in self._params:
                fixed[name] = value_text(name, named[name])
        key = (*map(_type_and_shape, inputs), *fixed.items())
        call = self._calls.get(key)
        if call is None:
            if len(self._calls) >= _MOST_REMEMBERED_SHAPES:
                self._calls.clear()
            call = self._calls[key] = self._prepare(inputs, fixed)
        return call.run(inputs, named, out)

    def keep(self, *outputs: str) -> "Kernel":
        """The same kernel with only these outputs, and without the work for the others."""
        arguments = (*self._entry.arguments, "--keep", ",".join(map(str, outputs)))
        return Kernel(replace(self._entry, arguments=arguments))

    def cost(self, /, *arrays: object, target: StrPath = "host", **named: object) -> dict[str, Any]:
        """The entry of `pkc cost --format json`. Sizes and types are named, or read off arrays."""
        report = json.loads(self._report("json", arrays, target, named))
        return dict(report["entries"][0])

    def cost_text(self, /, *arrays: object, target: StrPath = "host", **named: object) -> str:
        """The same report as a table for people."""
        return self._report("text", arrays, target, named)

    def _report(
        self, form: str, arrays: Sequence[object], target: StrPath, named: Mapping[str, object]
    ) -> str:
        texts = {name: value_text(name, value) for name, value in named.items()}
        params = [f"{name}={texts.pop(name)}" for name in named if name in self._params]
        sizes, defines = self._split(texts)
        tables: dict[str, Array] = {}
        if inputs := as_arrays(arrays):
            signature, _ = self._describe(inputs, defines, sizes)
            sizes = signature.read_sizes(inputs, sizes)
            defines |= self._inferred(signature)
            given = zip(signature.inputs, inputs, strict=True)
            tables = {operand.name: array for operand, array in given if _may_be_table(array)}
        count = self._entry.options.threads
        threads = ["--threads", str(count)] if count else []
        options = [
            "--target",
            path_text("`target`", target),
            "--format",
            form,
            *threads,
            *flags("--at", sizes),
        ]
        with _saved(tables) as files:
            return run_pkc(["cost", *self._command(defines), *options, *params, *files])

    def _inferred(self, signature: Signature) -> dict[str, str]:
        bound = signature.types | signature.fixed_sizes
        return {name: str(value) for name, value in bound.items() if name in self._entry.roles}

    def _command(self, defines: Mapping[str, str]) -> list[str]:
        entry = self._entry
        return [*entry.arguments, "-k", entry.name, *flags("-D", {**entry.defines, **defines})]

    def _split(self, fixed: Mapping[str, str]) -> tuple[dict[str, int], dict[str, str]]:
        """Into sizes, and consts and types."""
        sizes, settings = {}, {}
        for name, text in fixed.items():
            role = self._entry.roles.get(name)
            if role == "setting":
                settings[name] = text
            elif role != "size":
                raise error(
                    "call", f"`{self._entry.name}` has no param, const, type or size `{name}`"
                )
            elif text.isascii() and text.isdigit() and int(text) < 2**63:
                sizes[name] = int(text)
            else:
                raise error(
                    "input", f"the size `{name}` must be an integer from 0 to 2^63, not {text}"
                )
        return sizes, settings

    def _prepare(self, inputs: Sequence[Array], fixed: Mapping[str, str]) -> Call:
        sizes, settings = self._split(fixed)
        for build in self._builds:
            if build.settings != settings or not build.named_sizes.issubset(sizes):
                continue
            # A misfit may need other types or static sizes, or be a fault that pkc will explain.
            with contextlib.suppress(Error):
                return Call(build.signature, build.signature.size_call(inputs, sizes), build.native)
        signature, files = self._describe(inputs, settings, sizes)
        if not signature.has_simple_dims():
            every_size = {n: str(value) for n, value in signature.read_sizes(inputs, sizes).items()}
            signature, files = self._describe(inputs, settings | every_size, {})
        sizing = signature.size_call(inputs, sizes)
        native = self._build(signature, settings, files)
        self._builds.append(_Build(settings, frozenset(sizes), signature, native))
        return Call(signature, sizing, native)

    def _describe(
        self, inputs: Sequence[Array], defines: Mapping[str, str], sizes: Mapping[str, int]
    ) -> tuple[Signature, list[str]]:
        """Also gives the source files."""
        shapes = flags("--shape", {str(i): array_type(array) for i, array in enumerate(inputs)})
        at = flags("--at", sizes)
        described = json.loads(run_pkc(["signature", *self._command(defines), *at, *shapes]))
        call = described["entries"][0]["call"]
        if call is None:
            raise error(
                "size-needed", f"a static size of `{self._entry.name}` has no value", "name it"
            )
        return Signature(call), described["files"]

    def _build(
        self, signature: Signature, settings: dict[str, str], files: list[str]
    ) -> NativeEntry:
        entry = self._entry
        defines = settings | self._inferred(signature)
        command = [*self._command(defines), *entry.build_arguments, "--prefix", PREFIX]
        library = cached_build(command, [*files, *entry.other_files])
        return NativeEntry(library, entry.name, signature, entry.options)
