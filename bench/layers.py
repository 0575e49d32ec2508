"""Matmul, softmax, layer norm, attention and add against OpenBLAS, oneDNN, PyTorch and XLA: as a
user first writes them (`plain`), and as the standard library has them (`library`)."""

import ctypes
import functools
from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import peak
import torch
from contest import ROOT, Array, Case, Contest, Launch, aligned, bf16, build_library, normal
from peers import filling, onednn_matmul, openblas_matmul, pointer, with_torch, with_xla
from torch.nn import functional

MATMUL_SHAPES = {
    "256^3": (256, 256, 256),
    "1024^3": (1024, 1024, 1024),
    "2048^3": (2048, 2048, 2048),
    "1000^3": (1000, 1000, 1000),
    "64x4096x4096": (64, 4096, 4096),
}


_NN_GELU = 2  # `nn.GELU`; the check against the peers would catch another activation
CORE = ROOT / "tests/conformance/core"


class _MatmulFromC(Launch):
    """Calls the built C function through ctypes, as the two BLAS libraries are called."""

    def __init__(self, source: str, a: Array, b: Array) -> None:
        super().__init__(peak.compile(source).matmul, a, b)
        (m, k), n = a.shape, b.shape[1]
        c = aligned(np.zeros((m, n), np.float32))
        arguments = None, *map(ctypes.c_int64, (m, n, k)), *map(pointer, (a, b, c))
        self.call = filling(c, build_library(source, "matmul").matmul, *arguments)

    def __call__(self) -> Any:
        return self.call()


def _core(name: str, **defines: object) -> peak.Kernel:
    return peak.compile(CORE / f"{name}.pk", **defines)[name]


def _simple(name: str) -> peak.Kernel:
    return peak.compile(ROOT / "bench/kernels/simple.pk")[name]


def _matmul(source: str, m: int, k: int, n: int) -> Contest:
    a, b, c = normal(m, k), normal(k, n), normal(m, n)
    peers = {
        "OpenBLAS": openblas_matmul(a, b),
        "oneDNN": onednn_matmul(a, b),
        "PyTorch": with_torch(lambda a, b, c: torch.mm(a, b, out=c), a, b, c),
        "XLA": with_xla(jnp.matmul, a, b),
    }
    return Contest(_MatmulFromC(source, a, b), peers)


def _softmax(kernel: peak.Kernel) -> Contest:
    x = normal(4096, 1024)
    peers = {
        "PyTorch": with_torch(lambda x: torch.softmax(x, 1), x),
        "XLA": with_xla(jax.nn.softmax, x),
    }
    return Contest(Launch(kernel, x), peers)


def _xla_layernorm(x: Any, gain: Any, bias: Any) -> Any:
    centred = x - x.mean(1, keepdims=True)
    return centred * jax.lax.rsqrt((centred * centred).mean(1, keepdims=True) + 1e-5) * gain + bias


def _layernorm(kernel: peak.Kernel) -> Contest:
    arrays = normal(4096, 1024), normal(1024), normal(1024)
    peers = {
        "PyTorch": with_torch(lambda x, g, b: functional.layer_norm(x, g.shape, g, b), *arrays),
        "XLA": with_xla(_xla_layernorm, *arrays),
    }
    return Contest(Launch(kernel, *arrays), peers)


def _attention(kernel: peak.Kernel, causal: bool) -> Contest:
    def fused(q: Any, k: Any, v: Any) -> Any:
        return functional.scaled_dot_product_attention(q[None], k[None], v[None], is_causal=causal)

    def unfused(q: Any, k: Any, v: Any) -> Any:
        scores = jnp.einsum("hsd,hld->hsl", q, k) / 8
        return (
            jax.nn.softmax(jnp.where(jnp.tri(1024) > 0, scores, -jnp.inf) if causal else scores) @ v
        )

    arrays = [normal(8, 1024, 64) for _ in "qkv"]
    peers = {"PyTorch": with_torch(fused, *arrays), "XLA": with_xla(unfused, *arrays)}
    return Contest(Launch(kernel, *arrays, CAUSAL=causal), peers)


def _add() -> Contest:
    x, y, z = (normal(2**24) for _ in "xyz")
    peers = {
        "PyTorch": with_torch(lambda x, y, z: torch.add(x, y, out=z), x, y, z),
        "XLA": with_xla(jnp.add, x, y),
    }
    return Contest(Launch(_simple("add"), x, y), peers)


def _linear_gelu() -> Contest:
    arrays = normal(1024, 1024), aligned(normal(1024, 1024) / 32), normal(1024)
    peers = {
        "PyTorch": with_torch(lambda x, w, b: functional.gelu(torch.addmm(b, x, w)), *arrays),
        "XLA": with_xla(lambda x, w, b: jax.nn.gelu(x @ w + b, approximate=False), *arrays),
    }
    return Contest(Launch(peak.compile("std:nn").linear, *arrays, ACT=_NN_GELU), peers)


def _bf16_matmul(kernel: peak.Kernel) -> Contest:
    arrays = bf16(1024, 1024), bf16(1024, 1024)
    wide = [aligned(array.astype(np.float32)) for array in arrays]
    return Contest(Launch(kernel, *arrays), {"our f32": Launch(kernel, *wide)}, 1e-2)


def _run_time_sizes(name: str, *shapes: tuple[int, ...], **sizes: int) -> Contest:
    arrays = [normal(*shape) for shape in shapes]
    return Contest(
        Launch(_core(name), *arrays), {"fixed sizes": Launch(_core(name, **sizes), *arrays)}
    )


def _pruned() -> Contest:
    arrays = normal(4096, 1024), normal(1024), normal(1024)
    pruned = peak.compile("std:nn").layernorm.keep("y")
    ours, plain = Launch(pruned, *arrays), Launch(_simple("layernorm_alone"), *arrays)
    # Where an array lies changes the time by more than the difference that is looked for.
    plain.outputs = ours()
    return Contest(ours, {"written without": plain})


def plain() -> Iterator[Case]:
    for name, shape in MATMUL_SHAPES.items():
        yield Case(
            f"matmul {name}", 1.20, functools.partial(_matmul, str(CORE / "matmul.pk"), *shape)
        )
    yield Case("softmax 4096x1024", 0.80, lambda: _softmax(_core("softmax")))
    yield Case("layernorm 4096x1024", 1.00, lambda: _layernorm(_core("layernorm")))
    yield Case("attention 8x1024x64", 1.05, lambda: _attention(_core("attention"), False))
    yield Case("attention, causal", 0.85, lambda: _attention(_core("attention"), True))
    square, heads = (1024, 1024), (8, 1024, 64)
    yield Case(
        "run-time sizes, matmul 1024^3",
        1.05,
        lambda: _run_time_sizes("matmul", square, square, M=1024, N=1024, K=1024),
    )
    yield Case(
        "run-time sizes, attention",
        1.05,
        lambda: _run_time_sizes("attention", heads, heads, heads, H=8, S=1024),
    )


def library() -> Iterator[Case]:
    matmul, nn = peak.compile("std:linalg").matmul, peak.compile("std:nn")
    for name, shape in MATMUL_SHAPES.items():
        yield Case(f"matmul {name}", 1.05, functools.partial(_matmul, "std:linalg", *shape))
    yield Case("matmul 1x4096x4096", 1.10, lambda: _matmul("std:linalg", 1, 4096, 4096))
    yield Case("matmul 1024^3 in bf16", 1.10, lambda: _bf16_matmul(matmul))
    yield Case("linear with GELU 1024^3", 1.00, _linear_gelu)
    yield Case("softmax 4096x1024", 0.60, lambda: _softmax(nn.softmax))
    yield Case("layernorm 4096x1024", 0.75, lambda: _layernorm(nn.layernorm))
    yield Case("layernorm, pruned", 1.05, _pruned)
    yield Case("attention 8x1024x64", 0.95, lambda: _attention(nn.attention, False))
    yield Case("attention, causal", 0.75, lambda: _attention(nn.attention, True))
    yield Case("add 16M", 0.75, _add)
