"""An entry's sizes, params and operands for one binding of its types and static sizes."""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from peak._elements import DTYPES, Array, element_name
from peak._errors import error

Shape = tuple[int, ...]
# A number, a size's name, [operation, arguments...], or None where only pkc can work it out.
Dimension = int | str | list[Any] | None

_OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": lambda a, b: a // b if b else 0,
    "mod": lambda a, b: a % b if b else 0,
    "cdiv": lambda a, b: -(-a // b) if b else 0,
    "min": min,
    "max": max,
}


def _can_evaluate(dimension: Dimension) -> bool:
    if isinstance(dimension, list):
        return dimension[0] in _OPERATIONS and all(map(_can_evaluate, dimension[1:]))
    return dimension is not None


def _evaluate(dimension: Any, sizes: Mapping[str, int]) -> int:
    if not isinstance(dimension, list):
        return sizes[dimension] if isinstance(dimension, str) else int(dimension)
    value = _OPERATIONS[dimension[0]](*(_evaluate(side, sizes) for side in dimension[1:]))
    if abs(value) >= 2**63:
        raise error("limit", f"a dimension is past 2^63 at the sizes {dict(sizes)}")
    return value


@dataclass(frozen=True)
class Operand:
    name: str
    element: str
    dims: list[Dimension]
    is_input: bool
    is_output: bool


@dataclass(frozen=True)
class Param:
    name: str
    element: str
    default: object


@dataclass(frozen=True)
class Sizing:
    """The run-time sizes of one call, and the shape of each operand, device axes included."""

    sizes: list[int]
    shapes: list[Shape]


class Signature:
    """Reads the `call` of an entry that `pkc signature` prints."""

    def __init__(self, call: Mapping[str, Any]) -> None:
        self.sizes: list[str] = [s["name"] for s in call["sizes"] if s["value"] is None]
        self.fixed_sizes = {s["name"]: s["value"] for s in call["sizes"] if s["value"] is not None}
        self.types = {name: value for name, value in call["settings"].items() if value in DTYPES}
        self.devices: Shape = tuple(axis["length"] for axis in call["mesh"] if not axis["core"])
        self.params = [Param(p["name"], p["type"], p["default"]) for p in call["params"]]
        self.operands = [
            Operand(o["name"], o["type"], o["dims"], o["mode"] != "out", o["written"])
            for o in call["operands"]
            if o["mode"] != "out" or o["written"]
        ]
        self.inputs = [operand for operand in self.operands if operand.is_input]

    def has_simple_dims(self) -> bool:
        return all(_can_evaluate(d) for operand in self.operands for d in operand.dims)

    def read_sizes(self, inputs: Sequence[Array], named: Mapping[str, int]) -> dict[str, int]:
        """Each size is the first dimension that is declared as exactly that size."""
        if len(inputs) != len(self.inputs):
            names = ", ".join(operand.name for operand in self.inputs) or "none"
            raise error("call", f"{len(inputs)} arrays were given, but the inputs are: {names}")
        sizes = dict(named)
        for operand, array in zip(self.inputs, inputs, strict=True):
            if array.ndim != (rank := len(self.devices) + len(operand.dims)):
                found = array_type(array)
                advice = "the device axes go in front" if self.devices else None
                raise error(
                    "input", f"`{operand.name}` must have rank {rank}, but is {found}", advice
                )
            for dim, length in zip(operand.dims, array.shape[len(self.devices) :], strict=True):
                if isinstance(dim, str):
                    sizes.setdefault(dim, length)
        for name in self.sizes:
            if name not in sizes:
                raise error("call", f"no input gives the size `{name}`", f"pass `{name}=...`")
        for name, value in self.fixed_sizes.items():
            if sizes.get(name, value) != value:
                raise error("input", f"the size `{name}` is fixed at {value}")
        return sizes

    def size_call(self, inputs: Sequence[Array], named: Mapping[str, int]) -> Sizing:
        sizes = self.read_sizes(inputs, named)
        shapes: list[Shape] = []
        given = iter(inputs)
        for operand in self.operands:
            shape = (*self.devices, *(_evaluate(dim, sizes) for dim in operand.dims))
            wanted = f"{operand.element}{list(shape)}"
            if min(shape) < 0:
                raise error("shape", f"at the sizes {sizes}, `{operand.name}` would be {wanted}")
            if operand.is_input and (found := array_type(next(given))) != wanted:
                raise error("input", f"`{operand.name}` must be {wanted}, but is {found}")
            shapes.append(shape)
        return Sizing([sizes[name] for name in self.sizes], shapes)


def array_type(array: Array) -> str:
    """As `f32[8, 128]`."""
    element = element_name(array.dtype)
    if element is None:
        advice = "convert it with `astype`, to a number type in this machine's byte order"
        raise error("input", f"Peak has no element type {array.dtype}", advice)
    return f"{element}{list(array.shape)}"
