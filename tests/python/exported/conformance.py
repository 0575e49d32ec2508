"""Finds the calls that a conformance case makes, by running its script."""

import ast
import copy
import ctypes
import json
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from harness import checks
from harness.case import Case
from run_cases import CHECKS, read_case

from exported.modules import Call

CHECKING = ("accepted(", "close(", "equal(", "fails(", "has(", "refused(")


class Recorder(Case):
    """A case that notes each run, but for those that need tuned choices or a library."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.calls: list[Call] = []

    def run(self, outputs: str, **options: Any) -> Any:
        values = copy.deepcopy(options)
        source = values.pop("file", self.source)
        if source != self.source and (self.tmp / source).exists():  # it may be written again
            source = self.write(f"call{self.commands}.pk", (self.tmp / source).read_bytes())
        entry, flags = values.pop("entry", None), tuple(values.pop("flags", ()))
        defines = {**(values.pop("at", None) or {}), **(values.pop("D", None) or {})}
        if set(flags) & {"--stats", "--trace", "--threads"}:
            flags = ()
        if not set(flags) & {"--tuning", "--link"}:
            self.calls.append(Call(source, entry, values, defines, flags))
        return super().run(outputs, **options)


def only_checks(statement: ast.stmt) -> bool:
    """Whether the script's runs can do without it."""
    text = ast.unparse(statement)
    is_check = isinstance(statement, ast.Assert) or text.startswith(CHECKING)
    return is_check and "run(" not in text and "-o" not in text


def calls_of(compiler: str, source: Path, tmp: Path) -> list[Call]:
    targets, script = read_case(source)
    target = min(targets, key=lambda name: (not name.startswith("tpu"), name != "interp"))
    case = Recorder(compiler, source, target, tmp)
    names = {name: getattr(case, name) for name in dir(case) if not name.startswith("_")}
    names.update({name: getattr(checks, name) for name in CHECKS})
    names.update(np=np, json=json, ctypes=ctypes, subprocess=subprocess)
    tree = ast.parse(script)
    tree.body = [statement for statement in tree.body if not only_checks(statement)]
    while tree.body and "run(" not in ast.unparse(tree.body[-1]):
        tree.body.pop()

    with np.errstate(all="ignore"):
        exec(compile(tree, str(source), "exec"), names)
    return case.calls
