"""Exports one call of an entry, then runs it in interpret mode and lowers it for a TPU."""

import functools
import importlib.util
import inspect
import json
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

import jax
import ml_dtypes
import numpy as np
from harness.case import Case, spell
from harness.checks import to_bf16, widen
from jax.sharding import AbstractDevice, AbstractMesh, NamedSharding, use_abstract_mesh
from ruff import find_ruff_bin

jax.config.update("jax_disable_most_optimizations", True)  # compiling takes longer than running

RULES = str(Path(__file__).resolve().parents[3] / "pyproject.toml")
# The chip has two cores, for kernels that use both.
TARGET = "tpu-v5p"
CHIP = AbstractDevice(device_kind="TPU v5p", num_cores=2, platform="tpu")
# Of the largest finite magnitude. JAX may keep more bits in a 16-bit float than Peak does.
TOLERANCES = {"float32": 2e-5, "float16": 2e-3, "bfloat16": 2e-2}


@dataclass
class Call:
    """An entry with its inputs and params, as a case would run it."""

    source: Path | str
    entry: str | None = None
    values: dict[str, Any] = field(default_factory=dict)
    defines: dict[str, Any] = field(default_factory=dict)
    flags: tuple[Any, ...] = ()
    described: tuple[dict[str, Any], dict[str, Any]] | None = None


def load(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(path.stem, path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def assert_clean(paths: Iterable[Path]) -> None:
    """Under the rules of ruff that this project holds its own Python to."""
    if names := [str(path) for path in paths]:
        command = [find_ruff_bin(), "check", "--no-cache", "--config", RULES, *names]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr


def for_jax(value: Any) -> Any:
    is_bf16 = isinstance(value, np.ndarray) and value.dtype.kind == "V"
    return value.view(ml_dtypes.bfloat16) if is_bf16 else value


def type_name(array: np.ndarray) -> str:
    if array.dtype.kind in "bV":
        return {"b": "bool", "V": "bf16"}[array.dtype.kind]
    return f"{array.dtype.kind}{8 * array.dtype.itemsize}"


def describe(case: Case, call: Call) -> tuple[dict[str, Any], dict[str, Any]]:
    """The entry's signature, and the options that fix all its sizes and types for this call."""
    if call.described:
        return call.described
    words = [call.source, *call.flags, *(["-k", call.entry] if call.entry else [])]
    for name, value in call.defines.items():
        words += ["-D", f"{name}={spell(value)}"]
    arrays = {name: x for name, x in call.values.items() if isinstance(x, np.ndarray)}
    for name, x in arrays.items():
        words += ["--shape", f"{name}={type_name(x)}{list(x.shape)}".replace(" ", "")]
    (entry,) = json.loads(case.pkc("signature", *words).stdout)["entries"]
    signature = {"name": entry["name"], **entry["call"]}
    settings = signature["settings"].items()
    defines = {n: v for n, v in settings if isinstance(v, str) and n in entry["declares"]}
    defines |= {
        size["name"]: size["value"]
        for size in signature["sizes"]
        if size["static"] and size["name"] in entry["declares"]
    }
    for operand in signature["operands"]:
        shape = arrays[operand["name"]].shape if operand["name"] in arrays else ()
        for dim, length in zip(operand["dims"][::-1], shape[::-1], strict=False):
            if isinstance(dim, str):
                defines[dim] = length
    options = {"file": call.source, "entry": entry["name"], "flags": call.flags}
    call.described = signature, {**options, "D": defines | call.defines}
    return call.described


def declared(case: Case, entry: str) -> dict[str, str]:
    """The role of each name in the entry's header."""
    (found,) = json.loads(case.pkc("signature", case.source, "-k", entry).stdout)["entries"]
    return dict(found["declares"])


def made_up_call(case: Case, source: Path | str, entry: str, defines: dict[str, Any]) -> Call:
    """With normal floats, and integers from the whole range of their type."""
    call = Call(source, entry, {}, defines)
    signature, _ = describe(case, call)
    devices = [axis["length"] for axis in signature["mesh"] if not axis["core"]]
    for operand in signature["operands"]:
        shape, kind = (*devices, *operand["dims"]), operand["type"]
        if kind == "bool":
            array = case.normal(*shape) > 0
        elif kind == "bf16":
            array = to_bf16(case.normal(*shape))
        elif kind[0] == "f":
            array = case.normal(*shape, dtype=f"float{kind[1:]}")
        else:
            limits = np.iinfo(f"{kind[0]}{int(kind[1:]) // 8}")
            array = case.ints(limits.min, limits.max + 1, *shape, dtype=limits.dtype)
        if operand["mode"] != "out":
            call.values[operand["name"]] = array
    call.values |= {param["name"]: 1 for param in signature["params"] if param["default"] is None}
    return call


def lowered_text(function: Any, arrays: list[Any], axes: dict[str, int]) -> str:
    mesh = AbstractMesh(tuple(axes.values()), tuple(axes), abstract_device=CHIP)
    if axes:
        sharding = NamedSharding(mesh, jax.P(*axes))
        arrays = [jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=sharding) for x in arrays]
        function = functools.partial(function, mesh=mesh)
    with use_abstract_mesh(mesh):
        return str(jax.export.export(jax.jit(function), platforms=["tpu"])(*arrays).mlir_module())


def assert_agrees(name: str, got: Any, want: np.ndarray) -> None:
    got = np.asarray(got)
    assert (got.shape, got.dtype) == (want.shape, for_jax(want).dtype), name
    if got.dtype.name not in TOLERANCES:
        np.testing.assert_array_equal(got, want, err_msg=name)
        return
    tolerance, want = TOLERANCES[got.dtype.name], widen(want).astype(np.float64)
    scale = np.abs(want[np.isfinite(want)]).max(initial=np.finfo(np.float32).tiny)
    np.testing.assert_allclose(
        got.astype(np.float64), want, rtol=0, atol=tolerance * scale, err_msg=name
    )


def check_lowers(case: Case, call: Call, path: Path) -> tuple[Any, list[Any]]:
    """Lowers the export at `path`, made if need be. Gives the bound function and its arrays."""
    signature, options = describe(case, call)
    if not path.exists():
        Case(case.compiler, case.source, TARGET, case.tmp).build(str(path), **options)
    module = load(path)
    function = getattr(module, signature["name"] + "_", None) or getattr(module, signature["name"])
    inputs = [operand for operand in signature["operands"] if operand["mode"] != "out"]
    arrays = [for_jax(call.values[operand["name"]]) for operand in inputs]
    keywords = list(inspect.signature(function).parameters)[len(inputs) :]
    params = {
        keyword: call.values[param["name"]]
        for keyword, param in zip(keywords, signature["params"], strict=False)
        if param["name"] in call.values
    }
    function = functools.partial(function, **params)
    axes = {axis["name"]: axis["length"] for axis in signature["mesh"] if not axis["core"]}
    lowered_text(function, arrays, axes)
    return function, arrays


def check_export(case: Case, call: Call, path: Path) -> None:
    """The module must also agree with the interpreter."""
    function, arrays = check_lowers(case, call, path)
    signature, options = describe(case, call)
    outputs = [operand["name"] for operand in signature["operands"] if operand["written"]]
    oracle = Case(case.compiler, case.source, "interp", case.tmp)
    oracle.run(" ".join(outputs), **options, **call.values)
    results = function(*arrays, interpret=True)
    for name, got in zip(outputs, [results] if len(outputs) == 1 else results, strict=True):
        assert_agrees(name, got, np.load(case.tmp / f"{name}.out.npy"))
