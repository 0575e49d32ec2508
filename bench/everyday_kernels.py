"""The kernels of kernels/everyday.pk, against the same computation under `jax.jit`."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import peak
from contest import ROOT, Array, Case, Contest, bf16, integers, normal
from user_kernels import versus


def _bias_gelu(x: Any, bias: Any) -> Any:
    return jax.nn.gelu(x + bias).astype(x.dtype)


def _blur(x: Any, w: Any) -> Any:
    (m, n), p = x.shape, jnp.pad(x, 2)
    return sum(w[i, j] * p[i : i + m, j : j + n] for i in range(5) for j in range(5))


def _laplacian(u: Any) -> Any:
    p, mid = jnp.pad(u, 1), slice(1, -1)
    sides = p[:-2, mid, mid] + p[2:, mid, mid] + p[mid, :-2, mid] + p[mid, 2:, mid]
    return sides + p[mid, mid, :-2] + p[mid, mid, 2:] - 6 * u


def _max_pool(x: Any) -> Any:
    return jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, (2, 2), (2, 2), "VALID")


def _grey(rgb: Any) -> Any:
    r, g, b = (rgb[..., c].astype(jnp.int32) for c in range(3))
    return ((77 * r + 150 * g + 29 * b) >> 8).astype(jnp.uint8)


def _quantise_rows(x: Any) -> Any:
    step = jnp.abs(x).max(1, keepdims=True) / 127
    return jnp.round(x / step).astype(jnp.int8), step


def _nearest_centre(x: Any, centres: Any) -> Any:
    return ((x[:, None] - centres) ** 2).sum(2).argmin(1)


def _recurrence(decay: Any, x: Any) -> Any:
    def step(state: Any, row: Any) -> Any:
        state = jax.nn.sigmoid(row[0]) * state + row[1]
        return state, state

    return jax.lax.scan(step, jnp.zeros_like(x[0]), (decay, x))[1]


def _adam(p: Any, g: Any, m: Any, v: Any) -> Any:
    mean, square = 0.9 * m + 0.1 * g, 0.999 * jnp.abs(v) + 0.001 * g * g
    return p - 0.001 * mean / (jnp.sqrt(square) + 1e-8), mean, square


def _whole(*shape: int) -> Array:
    """Small whole numbers, whose sums are exact in any order."""
    return integers(-9, 9, *shape, dtype=np.float32)


# By entry: what XLA runs, and the inputs.
_KERNELS: dict[str, tuple[Callable[..., Any], Callable[[], list[Array]]]] = {
    "transposed": (lambda x: x.T, lambda: [normal(2048, 2048)]),
    "symmetrize": (lambda a, b: 0.5 * (a + b.T), lambda: [normal(2048, 2048), normal(2048, 2048)]),
    "column_moments": (lambda x: (x.sum(0), (x * x).sum(0)), lambda: [normal(4096, 1024)]),
    "column_softmax": (lambda x: jax.nn.softmax(x, 0), lambda: [normal(512, 8192)]),
    "short_softmax": (jax.nn.softmax, lambda: [normal(400000, 10)]),
    "row_argmax": (lambda x: x.argmax(1), lambda: [normal(4096, 1000)]),
    "unit_vectors": (
        lambda x: x * jax.lax.rsqrt((x * x).sum(1, keepdims=True)),
        lambda: [normal(1000000, 3)],
    ),
    "bias_gelu": (_bias_gelu, lambda: [bf16(2048, 3072), normal(3072)]),
    "blur": (_blur, lambda: [normal(2048, 2048), normal(5, 5)]),
    "laplacian": (_laplacian, lambda: [normal(160, 160, 160)]),
    "max_pool": (_max_pool, lambda: [normal(2048, 2048)]),
    "grey": (_grey, lambda: [integers(0, 256, 2160, 3840, 3, dtype=np.uint8)]),
    "channels_last": (lambda x: x.T, lambda: [normal(3, 1 << 20)]),
    "quantise_rows": (_quantise_rows, lambda: [normal(4096, 1000)]),
    "nearest_centre": (_nearest_centre, lambda: [_whole(32768, 8), _whole(64, 8)]),
    "shuffle_rows": (
        lambda x, order: jnp.take_along_axis(x, order, 1),
        lambda: [normal(16384, 256), integers(0, 256, 16384, 256)],
    ),
    "periodic_difference": (
        lambda x: jnp.roll(x, -1, 1) - jnp.roll(x, 1, 1),
        lambda: [normal(4096, 1024)],
    ),
    "recurrence": (_recurrence, lambda: [normal(2048, 1024), normal(2048, 1024)]),
    "adam": (_adam, lambda: [normal(1 << 22) for _ in range(4)]),
}
# Those whose results are rounded to a narrow type may differ in its last place.
_TOLERANCES = {"bias_gelu": 1e-2, "quantise_rows": 1e-2}


def _prepare(entry: str) -> Contest:
    function, inputs = _KERNELS[entry]
    arrays = inputs()
    sizes = {"M": 1024, "N": 1024} if entry == "max_pool" else {}
    kernel = peak.compile(ROOT / "bench/kernels/everyday.pk")[entry]
    return versus(kernel, function, *arrays, tolerance=_TOLERANCES.get(entry, 1e-4), **sizes)


def everyday() -> Iterator[Case]:
    for entry in _KERNELS:
        yield Case(entry.replace("_", " "), 1.00, functools.partial(_prepare, entry))
