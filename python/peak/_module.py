"""The entries of one source file."""

import json
import os
from collections.abc import Iterator, Mapping

from peak._errors import error
from peak._kernel import Entry, Kernel
from peak._pkc import Options, StrPath, flags, run_pkc, value_text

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


def compile(source: StrPath, options: Options = _DEFAULT_OPTIONS, /, **defines: object) -> Module:
    """Checks a `.pk` file, or "std:MODULE". Keywords fix sizes, consts and types, as -D does.

    Code is built, or found in the cache, at the first call with new types or static sizes.
    """
    if not isinstance(source, str | os.PathLike):
        raise error("input", f"the source must be a path, not {source!r}")
    if not 0 <= options.threads < 2**31:
        raise error("input", f"`threads` cannot be {options.threads}")
    # Paths are made absolute, since the folder may change before a kernel is built.
    path = os.fspath(source)
    arguments = [path if path.startswith("std:") else os.path.abspath(path)]
    arguments += [word for folder in options.include for word in ("-I", os.path.abspath(folder))]
    choices = [os.path.abspath(options.tuning)] if options.tuning else []
    arguments += [word for file in choices for word in ("--tuning", file)]
    linked = [word for file in options.link for word in ("--link", os.path.abspath(file))]
    texts = {name: value_text(name, value) for name, value in defines.items()}
    run_pkc(["check", *arguments, *flags("-D", texts)])
    described = json.loads(run_pkc(["signature", *arguments, *flags("-D", texts)]))
    entries = {entry["name"]: entry["declares"] for entry in described["entries"]}
    # pkc refuses a -D that the one entry being built has no use for.
    of_some_entry = {name for roles in entries.values() for name in roles}
    kernels = {}
    for name, roles in entries.items():
        own = {n: text for n, text in texts.items() if n in roles or n not in of_some_entry}
        build = ("--cpu", options.cpu, *linked)
        entry = Entry(name, roles, tuple(arguments), own, tuple(choices), build, options)
        kernels[name] = Kernel(entry)
    return Module(kernels)
