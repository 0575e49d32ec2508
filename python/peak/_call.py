"""One call of an entry whose shapes are settled: checks the params and outputs, and runs it."""

import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from peak._arrays import as_array, dense_copy, is_dense, new_array
from peak._elements import DTYPES, Array, element_name, is_half
from peak._errors import error
from peak._native import NativeEntry
from peak._signature import Operand, Param, Shape, Signature, Sizing, array_type


def _integer_param(param: Param, value: object) -> int:
    if not isinstance(value, numbers.Integral) or isinstance(value, bool):
        raise error("input", f"`{param.name}` must be an integer, not {value!r}")
    bits = 8 * DTYPES[param.element].itemsize
    lowest = -(1 << bits - 1) if param.element[0] == "i" else 0
    if not lowest <= int(value) < lowest + (1 << bits):
        raise error("input", f"`{param.name}` is {param.element}, which cannot hold {value}")
    return int(value)


def _float_param(param: Param, value: Any) -> float:
    is_number = isinstance(value, float | int | np.floating | np.integer | DTYPES["bf16"].type)
    if not is_number or isinstance(value, bool):
        raise error("input", f"`{param.name}` must be a number, not {value!r}")
    try:
        number = float(value)
    except OverflowError as cause:
        raise error("input", f"`{param.name}` is too large for a float") from cause
    if is_half(param.element):
        return int(np.array(number).astype(DTYPES[param.element]).view(np.uint16))
    return number


def _default(param: Param) -> object:
    if param.default is None:
        raise error("input", f"the param `{param.name}` has no default", f"pass `{param.name}=...`")
    if not isinstance(param.default, str):
        return param.default
    return int(param.default) if param.element == "u64" else float(param.default)


def _param_value(param: Param, named: Mapping[str, object]) -> object:
    value = named[param.name] if param.name in named else _default(param)
    if param.element != "bool":
        return (_integer_param if param.element[0] in "iu" else _float_param)(param, value)
    if not isinstance(value, bool | np.bool_):
        raise error("input", f"`{param.name}` must be a bool, not {value!r}")
    return bool(value)


def _checked_out(target: object, operand: Operand, shape: Shape) -> Array:
    role = f"the `out` array for `{operand.name}`"
    array = target if type(target) is np.ndarray else as_array(target, role)
    if array.shape != shape or element_name(array.dtype) != operand.element:
        raise error("input", f"{role} is {array_type(array)}, not {operand.element}{list(shape)}")
    if not is_dense(array) or not array.flags.writeable:
        raise error("input", f"{role} is not writeable, dense and row-major")
    return array


def _overlaps_another(array: Array, inputs: Sequence[Array]) -> bool:
    return sum(np.may_share_memory(array, other) for other in inputs) > 1


@dataclass(frozen=True)
class Call:
    signature: Signature
    sizing: Sizing
    native: NativeEntry

    def _targets(self, out: object) -> list[object]:
        count = sum(operand.is_output for operand in self.signature.operands)
        if out is None:
            return [None] * count
        targets = list(out) if isinstance(out, tuple | list) else [out]
        if len(targets) != count:
            raise error("call", f"`out` has {len(targets)} arrays, for {count} outputs")
        return targets

    def run(self, inputs: Sequence[Array], named: Mapping[str, object], out: object) -> Any:
        scalars = [*self.sizing.sizes, *[_param_value(p, named) for p in self.signature.params]]
        given, targets = iter(inputs), iter(self._targets(out))
        arrays: list[Array] = []
        results: list[object] = []
        before: list[tuple[Array, Array]] = []  # copies to make, as (to, from)
        after: list[tuple[Array, Array]] = []
        for operand, shape in zip(self.signature.operands, self.sizing.shapes, strict=True):
            source = next(given) if operand.is_input else None
            target = next(targets) if operand.is_output else None
            if target is not None:
                array = _checked_out(target, operand, shape)
                if source is not None and source is not array:
                    before.append((array, source))
            elif source is None:
                array = new_array(shape, DTYPES[operand.element])
            elif operand.is_output and (
                not source.flags.writeable or _overlaps_another(source, inputs)
            ):
                array = dense_copy(source)
            else:
                array = source if is_dense(source) else dense_copy(source)
                if operand.is_output and array is not source:
                    after.append((source, array))
            arrays.append(array)
            if operand.is_output:
                results.append(array if target is None else target)
        for to, source in before:
            if _overlaps_another(to, arrays):
                raise error("input", "an `out` array overlaps another operand")
            to[...] = source.view(to.dtype)
        self.native.call(scalars, arrays)
        for to, source in after:
            to[...] = source
        return results[0] if len(results) == 1 else tuple(results)
