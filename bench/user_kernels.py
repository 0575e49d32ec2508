"""The kinds of kernel that users write themselves, against the same computation under `jax.jit`."""

from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import peak
from contest import ROOT, Array, Case, Contest, Launch, aligned, bf16, integers, normal
from peers import with_xla, with_xla_in_place


def _module(name: str, **defines: object) -> peak.Module:
    return peak.compile(ROOT / "tests/conformance/kernels" / f"{name}.pk", **defines)


def versus(
    kernel: peak.Kernel,
    function: Callable[..., Any],
    *arrays: Array,
    tolerance: float = 1e-4,
    **named: Any,
) -> Contest:
    return Contest(
        Launch(kernel, *arrays, **named), {"XLA": with_xla(function, *arrays)}, tolerance
    )


def block_sparse_matmul() -> Contest:
    def gathered(row: Any, col: Any, a: Any, b: Any) -> Any:
        return jax.ops.segment_sum(a @ b.reshape(32, 64, -1)[col], row, 32, indices_are_sorted=True)

    row, col = (index.astype(np.int32) for index in np.nonzero(integers(0, 8, 32, 32) == 0))
    arrays = row, col, normal(len(row), 64, 64), normal(2048, 1024)
    return versus(_module("block_sparse_matmul").sparse_matmul, gathered, *arrays, M=2048)


def chunked_scan() -> Contest:
    # On a CPU this is twice as fast as `cumsum`.
    def running_sums(x: Any) -> Any:
        return jax.lax.associative_scan(jnp.add, x, axis=1)

    return versus(_module("chunked_scan", BN=1024).scan, running_sums, normal(1024, 4096))


def cross_entropy() -> Contest:
    def loss(logits: Any, label: Any) -> Any:
        lse = jax.nn.logsumexp(logits, axis=1, keepdims=True)
        return lse - jnp.take_along_axis(logits, label, 1), lse

    kernel = _module("cross_entropy", BV=2048).cross_entropy
    return versus(kernel, loss, normal(256, 32000), integers(0, 32000, 256, 1))


def dropout() -> Contest:
    def masked(x: Any) -> Any:
        def block_bits(block: Any) -> Any:
            key = jax.random.wrap_key_data(jnp.stack([jnp.uint32(7), block]))
            return jax.random.bits(key, (16, 1024))

        kept = jax.vmap(block_bits)(jnp.arange(256, dtype=jnp.uint32)).reshape(x.shape) >= 2**30
        return jnp.where(kept, x / 0.75, 0), kept

    return versus(_module("dropout").dropout, masked, normal(4096, 1024), seed=7, rate=0.25)


def _embedding(entry: str) -> Contest:
    arrays = integers(0, 32000, 4096), normal(32000, 768)
    return versus(_module("embedding")[entry], lambda ids, table: table[ids], *arrays)


def embedding_by_blocks() -> Contest:
    return _embedding("by_blocks")


def embedding_by_copies() -> Contest:
    return _embedding("by_copies")


def grouped_matmul() -> Contest:
    rows = np.array([100, 300, 0, 500, 248, 400, 200, 300], np.int32)
    ends = np.cumsum(rows)

    # XLA is told the groups at compile time: its `ragged_dot` is far slower on a CPU.
    def unrolled(a: Any, b: Any, _: Any) -> Any:
        return jnp.concatenate(
            [a[end - n : end] @ b[g] for g, (n, end) in enumerate(zip(rows, ends, strict=True))]
        )

    kernel = _module("grouped_matmul").grouped_matmul
    return versus(kernel, unrolled, normal(2048, 512), normal(8, 512, 1024), rows)


def kv_cache_update() -> Contest:
    # XLA gets the cache as its bits: to scatter into bf16, it would convert all of it.
    def update(cache: Any, position: Any, token: Any) -> Any:
        bits = token.astype(jnp.bfloat16).view(jnp.uint16)
        return cache.at[jnp.arange(len(position)), :, position].set(bits)

    position, token, cache = integers(0, 256, 64), normal(64, 16, 128), bf16(64, 16, 256, 128)
    peers = {"XLA": with_xla_in_place(update, cache.view(np.uint16), position, token)}
    ours = Launch(_module("kv_cache_update").append, position, token, cache)
    return Contest(lambda: ours().view(np.uint16), peers, tolerance=0)


def layernorm_backward() -> Contest:
    def gradients(x: Any, dy: Any, gain: Any) -> Any:
        centred = x - x.mean(1, keepdims=True)
        rstd = jax.lax.rsqrt((centred * centred).mean(1, keepdims=True) + 1e-5)
        unit, g = centred * rstd, dy * gain
        dx = rstd * (g - g.mean(1, keepdims=True) - unit * (g * unit).mean(1, keepdims=True))
        return dx, (dy * unit).sum(0), dy.sum(0)

    arrays = normal(4096, 1024), normal(4096, 1024), normal(1024)
    return versus(_module("layernorm_backward").layernorm_backward, gradients, *arrays)


def linear_bf16() -> Contest:
    def linear(x: Any, w: Any, bias: Any) -> Any:
        z = jnp.einsum("mk,nk->mn", x, w, preferred_element_type=jnp.float32) + bias
        return jax.nn.silu(z).astype(x.dtype)

    arrays = bf16(1024, 1024), bf16(1024, 1024), normal(1024)
    return versus(_module("linear_bf16", ACT=2).linear, linear, *arrays, tolerance=1e-2)


def quantised_matmul() -> Contest:
    def scaled(a: Any, b: Any, a_scale: Any, b_scale: Any) -> Any:
        return jnp.matmul(a, b, preferred_element_type=jnp.int32) * a_scale * b_scale

    a, b = (integers(-128, 128, 1024, 1024, dtype=np.int8) for _ in "ab")
    kernel = _module("quantised_matmul", BM=128).quantised_matmul
    return versus(kernel, scaled, a, b, normal(1024, 1), normal(1024))


def rope() -> Contest:
    # XLA gets the cosines and sines ready made, since it would compute them again for each head.
    def rotate(x: Any, c: Any, s: Any) -> Any:
        re, im = x[..., :64], x[..., 64:]
        return jnp.concatenate([re * c - im * s, re * s + im * c], -1)

    x, position = normal(32, 1024, 128), aligned(np.arange(1024, dtype=np.int32)[:, None])
    angle = (position * 10000.0 ** (-2 * np.arange(64) / 128)).astype(np.float32)
    peers = {"XLA": with_xla(rotate, x, np.cos(angle), np.sin(angle))}
    return Contest(Launch(_module("rope", BS=64).rope, x, position), peers, tolerance=1e-3)


def stencil() -> Contest:
    def diffuse(u: Any) -> Any:
        p = jnp.pad(u, 1, constant_values=1.5)
        return u + 0.2 * (p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:] - 4 * u)

    return versus(_module("stencil", BM=32, BN=512).diffuse, diffuse, normal(2048, 2048))


def top_k_routing() -> Contest:
    def route(logits: Any) -> Any:
        best, expert = jax.lax.top_k(logits, 2)
        return expert, jax.nn.softmax(best)

    return versus(_module("top_k_routing", BM=64).route, route, normal(16384, 64))


def user() -> Iterator[Case]:
    for prepare in (
        block_sparse_matmul,
        chunked_scan,
        cross_entropy,
        dropout,
        embedding_by_blocks,
        embedding_by_copies,
        grouped_matmul,
        kv_cache_update,
        layernorm_backward,
        linear_bf16,
        quantised_matmul,
        rope,
        stencil,
        top_k_routing,
    ):
        yield Case(prepare.__name__.replace("_", " "), 1.00, prepare)
