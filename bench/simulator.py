"""The TPU simulator against Pallas's interpret mode, on one matmul in the same blocks.

Our side is a whole `pkc run`: compiling, the proofs, the simulation and the .npy files. Pallas's is
a call of a function that is compiled already.
"""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from contest import ROOT, Array, Case, Contest, normal
from jax.experimental import pallas as pl
from jax.experimental.pallas import tpu as pltpu

SIZE, BLOCK = 1024, 128


class Simulation:
    def __init__(self, a: Array, b: Array) -> None:
        self.folder = tempfile.TemporaryDirectory()
        np.save(Path(self.folder.name, "a.npy"), a)
        np.save(Path(self.folder.name, "b.npy"), b)

    def __call__(self) -> Any:
        source = ROOT / "bench" / "kernels" / "simulated_matmul.pk"
        files = [f"{name}={Path(self.folder.name, name)}.npy" for name in "abc"]
        command = [os.environ.get("PKC", "pkc"), "run", str(source), "--target", "tpu-v5e", *files]
        subprocess.run(command, check=True)
        return np.load(Path(self.folder.name, "c.npy"))


def _pallas_step(a: Any, b: Any, c: Any, acc: Any) -> None:
    @pl.when(pl.program_id(2) == 0)
    def _clear() -> None:
        acc[...] = jnp.zeros_like(acc)

    acc[...] += jnp.dot(a[...], b[...], preferred_element_type=jnp.float32)

    @pl.when(pl.program_id(2) == pl.num_programs(2) - 1)
    def _store() -> None:
        c[...] = acc[...]


def _matmul() -> Contest:
    a, b = normal(SIZE, SIZE), normal(SIZE, SIZE)
    block = (BLOCK, BLOCK)
    interpreted = jax.jit(
        pl.pallas_call(
            _pallas_step,
            out_shape=jax.ShapeDtypeStruct((SIZE, SIZE), jnp.float32),
            grid=(SIZE // BLOCK,) * 3,
            in_specs=[
                pl.BlockSpec(block, lambda i, _, k: (i, k)),
                pl.BlockSpec(block, lambda _, j, k: (k, j)),
            ],
            out_specs=pl.BlockSpec(block, lambda i, j, _: (i, j)),
            scratch_shapes=[pltpu.VMEM(block, jnp.float32)],
            interpret=True,
        )
    )
    left, right = jnp.asarray(a), jnp.asarray(b)
    peers = {"Pallas, interpret=True": lambda: interpreted(left, right).block_until_ready()}
    return Contest(Simulation(a, b), peers)


def simulator() -> Iterator[Case]:
    yield Case(f"matmul {SIZE}^3 in {BLOCK}-wide blocks, tpu-v5e", 10.0, _matmul)
