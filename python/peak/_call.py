"""One call of an entry whose shapes are settled: finds an array for each operand, and runs it."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from peak._arrays import as_arrays, dense_arrays, dense_copy, new_array
from peak._elements import DTYPES, Array, element_name
from peak._errors import error
from peak._native import NativeEntry
from peak._params import param_value
from peak._signature import Operand, Shape, Signature, Sizing, array_type


@dataclass(frozen=True)
class _Output:
    operand: Operand
    shape: Shape
    position: int  # among the operands
    input: int | None  # the position of an `inout` among the inputs

    @functools.cached_property
    def role(self) -> str:
        return f"`out` array for `{self.operand.name}`"

    def checked(self, target: object) -> Array:
        array = target if type(target) is np.ndarray else as_arrays([target], self.role)[0]
        if array.shape != self.shape or element_name(array.dtype) != self.operand.element:
            wanted = f"{self.operand.element}{list(self.shape)}"
            raise error("input", f"the {self.role} is {array_type(array)}, not {wanted}")
        if not array.flags.carray:
            raise error("input", f"the {self.role} is not writeable, dense and row-major")
        return array


def _overlaps_another(array: Array, arrays: Sequence[Array]) -> bool:
    return sum([np.may_share_memory(array, other) for other in arrays]) > 1


def _can_update(array: Array, inputs: Sequence[Array]) -> bool:
    return array.flags.writeable and not _overlaps_another(array, inputs)


def _fill_targets(copies: Sequence[tuple[Array, Array]], arrays: Sequence[Array]) -> None:
    """Gives each `out` array of an `inout` its old contents."""
    if any(_overlaps_another(to, arrays) for to, _ in copies):
        raise error("input", "an `out` array overlaps another operand")
    # One `inout` may be the target of another, so all are read before any is written.
    pending = [(to, source) for to, source in copies if to is not source]
    if len(pending) > 1:
        pending = [(to, source.copy()) for to, source in pending]
    for to, source in pending:
        to[...] = source.view(to.dtype)


class Call:
    def __init__(self, signature: Signature, sizing: Sizing, native: NativeEntry) -> None:
        self._params = signature.params
        self._sizes = sizing.sizes
        self._native = native
        self._outputs = [
            _Output(o, sizing.shapes[i], i, signature.inputs.index(o) if o.is_input else None)
            for i, o in enumerate(signature.operands)
            if o.is_output
        ]

    def _targets(self, out: object) -> list[Any]:
        targets = list(out) if isinstance(out, (tuple, list)) else [out]
        if len(targets) != len(self._outputs):
            raise error(
                "call", f"`out` has {len(targets)} arrays, for {len(self._outputs)} outputs"
            )
        return targets

    def run(self, inputs: Sequence[Array], named: Mapping[str, object], out: object) -> Any:
        scalars: list[object] = [*self._sizes]
        for param in self._params:
            scalars.append(param_value(param, named))
        arrays = dense_arrays(inputs)
        results: list[Any] = [None] * len(self._outputs) if out is None else self._targets(out)
        before: list[tuple[Array, Array]] = []  # copies to make, as (to, from)
        after: list[tuple[Array, Array]] = []
        for i, output in enumerate(self._outputs):
            at, target = output.position, results[i]
            if output.input is None and target is None:
                results[i] = new_array(output.shape, DTYPES[output.operand.element])
                arrays.insert(at, results[i])
            elif output.input is None:
                arrays.insert(at, output.checked(target))
            elif target is not None:
                before.append((output.checked(target), arrays[at]))
                arrays[at] = before[-1][0]
            elif _can_update(given := inputs[output.input], inputs):
                results[i] = given
                after.append((given, arrays[at]))
            else:
                results[i] = arrays[at] = dense_copy(given)
        if before:
            _fill_targets(before, arrays)
        self._native.call(scalars, arrays)
        for to, source in after:
            if to is not source:
                to[...] = source
        return results[0] if len(results) == 1 else tuple(results)
