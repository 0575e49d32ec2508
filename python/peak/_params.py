"""Checks the value of a param, and gives it in the form that the C function takes."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from peak._elements import DTYPES
from peak._errors import error
from peak._signature import Param

_INTEGERS = (int, np.integer)
_NUMBERS = (float, int, np.floating, np.integer, DTYPES["bf16"].type)


def _integer(param: Param, value: object) -> int:
    if not isinstance(value, _INTEGERS) or isinstance(value, bool):
        raise error("input", f"`{param.name}` must be an integer, not {value!r}")
    bits = 8 * DTYPES[param.element].itemsize
    lowest = -(1 << bits - 1) if param.element[0] == "i" else 0
    if not lowest <= int(value) < lowest + (1 << bits):
        raise error("input", f"`{param.name}` is {param.element}, which cannot hold {value}")
    return int(value)


def _half_bits(number: float, element: str) -> int:
    if element == "bf16" and abs(number) < 2.0**128:
        # ml_dtypes goes through f32, which would round twice.
        step = 2.0 ** (max(math.frexp(number)[1], -125) - 8)
        number = math.copysign(round(number / step) * step, number)
    with np.errstate(over="ignore"):
        return int(np.array(number).astype(DTYPES[element]).view(np.uint16))


def _float(param: Param, value: Any) -> float:
    if not isinstance(value, _NUMBERS) or isinstance(value, bool):
        raise error("input", f"`{param.name}` must be a number, not {value!r}")
    try:
        number = float(value)
    except OverflowError as cause:
        raise error("input", f"`{param.name}` is too large for a float") from cause
    return number if param.element in ("f32", "f64") else _half_bits(number, param.element)


def _default(param: Param) -> object:
    if param.default is None:
        raise error("input", f"the param `{param.name}` has no default", f"pass `{param.name}=...`")
    if not isinstance(param.default, str):
        return param.default
    return int(param.default) if param.element == "u64" else float(param.default)


def param_value(param: Param, named: Mapping[str, object]) -> object:
    value = named[param.name] if param.name in named else _default(param)
    if param.element != "bool":
        return (_integer if param.element[0] in "iu" else _float)(param, value)
    if not isinstance(value, bool | np.bool_):
        raise error("input", f"`{param.name}` must be a bool, not {value!r}")
    return bool(value)
