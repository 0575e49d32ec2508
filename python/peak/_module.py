"""The entries of one source file."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence

from peak._errors import error
from peak._kernel import Entry, Kernel
from peak._pkc import Options, StrPath, flags, path_text, run_pkc, value_text

_DEFAULT_OPTIONS = Options()


class Module:
    """Has each entry as an attribute, and as an item for names that Python reserves."""

    def __init__(self, kernels: Mapping[str, Kernel]) -> None:
        self.__dict__.update(kernels)

    def __getitem__(self, name: str) -> Kernel:
        kernel: Kernel = self.__dict__[name]
        return kernel

    def __getattr__(self, name: str) -> Kernel:
        raise AttributeError(f"no entry is named `{name}`; there are: {', '.join(self)}")

    def __iter__(self) -> Iterator[str]:
        return iter(self.__dict__)

    def __repr__(self) -> str:
        return f"<peak.Module with {', '.join(self)}>"


def _path_flags(option: str, paths: Sequence[StrPath]) -> list[str]:
    texts = [path_text(f"the value of {option}", path) for path in paths]
    return [word for text in texts for word in (option, os.path.abspath(text))]


def compile(source: StrPath, options: Options = _DEFAULT_OPTIONS, /, **defines: object) -> Module:
    """Checks a `.pk` file, or "std:MODULE". Keywords fix sizes, consts and types, as -D does.

    Code is built, or found in the cache, at the first call with new types or static sizes.
    """
    if not isinstance(options, Options):
        raise error("input", f"the options must be a `peak.Options`, not {options!r}")
    # Paths are made absolute, since the folder may change before a kernel is built.
    path = path_text("the source", source)
    arguments = [path if path.startswith("std:") else os.path.abspath(path)]
    tuning = _path_flags("--tuning", [options.tuning] if options.tuning else [])
    arguments += [*_path_flags("-I", options.include), *tuning]
    build = ("--cpu", path_text("`cpu`", options.cpu), *_path_flags("--link", options.link))
    texts = {name: value_text(name, value) for name, value in defines.items()}
    run_pkc(["check", *arguments, *flags("-D", texts)])
    described = json.loads(run_pkc(["signature", *arguments, *flags("-D", texts)]))
    entries = {entry["name"]: entry["declares"] for entry in described["entries"]}
    # pkc refuses a -D that the one entry being built has no use for.
    of_some_entry = {name for roles in entries.values() for name in roles}
    kernels = {}
    for name, roles in entries.items():
        own = {n: text for n, text in texts.items() if n in roles or n not in of_some_entry}
        entry = Entry(name, roles, tuple(arguments), own, tuple(tuning[1:]), build, options)
        kernels[name] = Kernel(entry)
    return Module(kernels)
