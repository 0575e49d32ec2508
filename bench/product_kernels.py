"""The kernels of kernels/products.pk, against the same computation under `jax.jit`."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import peak
from contest import ROOT, Case, Contest, integers, normal
from user_kernels import versus


def _kernel(name: str, **defines: object) -> peak.Kernel:
    return peak.compile(ROOT / "bench/kernels/products.pk", **defines)[name]


def _product(m: int = 1024, k: int = 1024, n: int = 1024, **defines: object) -> Contest:
    left, right = defines.get("LEFT"), defines.get("RIGHT")
    a, b = normal(k, m) if left else normal(m, k), normal(n, k) if right else normal(k, n)
    kernel = _kernel("product", **defines)
    return versus(kernel, lambda a, b: (a.T if left else a) @ (b.T if right else b), a, b)


def _integers(dtype: type) -> Contest:
    a, b = (integers(0, 100, 1024, 1024, dtype=dtype) for _ in "ab")
    wide = functools.partial(jnp.matmul, preferred_element_type=jnp.int32)
    return versus(_kernel("product"), wide, a, b, S="i32")


def _doubles() -> Contest:
    a, b = (normal(1024, 1024, dtype=np.float64) for _ in "ab")
    with jax.enable_x64():
        contest = versus(_kernel("product"), jnp.matmul, a, b, S="f64")
    return Contest(contest.ours, {"XLA": jax.enable_x64()(contest.peers["XLA"])})


def _small(*shape: int) -> Contest:
    return versus(_kernel("small_products"), jnp.matmul, normal(*shape), normal(*shape))


def _convolution() -> Contest:
    def convolve(image: Any, w: Any) -> Any:
        return jax.lax.conv_general_dilated(
            image, w, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC")
        )

    return versus(_kernel("convolution"), convolve, normal(8, 56, 56, 64), normal(3, 3, 64, 64))


def _mlp() -> Contest:
    arrays = normal(1024, 512), normal(512, 2048), normal(2048, 512)
    return versus(_kernel("mlp"), lambda x, up, down: jnp.maximum(x @ up, 0) @ down, *arrays)


def _whole_rows() -> Contest:
    return versus(_kernel("whole_rows"), jnp.matmul, normal(1024, 1024), normal(1024, 1024))


_CASES: dict[str, Callable[[], Contest]] = {
    "left transposed": lambda: _product(LEFT=True),
    "right transposed": lambda: _product(RIGHT=True),
    "blocks of 32x32x32": lambda: _product(BM=32, BN=32, BK=32),
    "1000^3 in blocks of 50x100x100": lambda: _product(1000, 1000, 1000, BM=50, BK=100, BN=100),
    "inner loop in the body": _whole_rows,
    "16x4096x4096": lambda: _product(16, 4096, 4096),
    "4096x4096x1": lambda: _product(4096, 4096, 1),
    "4096x32x4096": lambda: _product(4096, 32, 4096),
    "f64": _doubles,
    "u8": lambda: _integers(np.uint8),
    "i32": lambda: _integers(np.int32),
    "4096 products of 16^3": lambda: _small(4096, 16, 16),
    "65536 products of 4^3": lambda: _small(65536, 4, 4),
    "3x3 convolution": _convolution,
    "two layers": _mlp,
}


def products() -> Iterator[Case]:
    for name, prepare in _CASES.items():
        yield Case(name, 1.00, prepare)
