"""A contest: one call of a Peak kernel and its peers, checked against each other and then timed."""

import ctypes
import functools
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import numpy.typing as npt
import peak

Array = npt.NDArray[Any]
Side = Callable[[], Any]

ROOT = Path(__file__).resolve().parent.parent
_TURN_SECONDS = 0.03
# Each library's idle threads spin for a while, which would slow the next side.
_SETTLE_SECONDS = 0.04
_random = np.random.default_rng(0)


def aligned(array: Array) -> Array:
    """A copy that starts on a cache line, as the arrays of PyTorch and XLA do."""
    room = np.empty(array.nbytes + 64, np.uint8)
    copy: Array = np.ndarray(array.shape, array.dtype, room, -room.ctypes.data % 64)
    copy[...] = array
    return copy


def normal(*shape: int, dtype: Any = np.float32) -> Array:
    return aligned(_random.standard_normal(shape, np.float32).astype(dtype))


def bf16(*shape: int) -> Array:
    return normal(*shape, dtype=ml_dtypes.bfloat16)


def integers(low: int, high: int, *shape: int, dtype: Any = np.int32) -> Array:
    return aligned(_random.integers(low, high, shape).astype(dtype))


@functools.cache
def build_library(source: str, entry: str) -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/{entry}.so"
        command = [os.environ.get("PKC", "pkc"), "build", source, "-k", entry, "-o", library]
        subprocess.run(command, check=True)
        return ctypes.CDLL(library)


class Launch:
    """Calls a kernel on the same arrays each time, outputs included."""

    def __init__(self, kernel: peak.Kernel, *inputs: Array, **named: Any) -> None:
        self.kernel, self.inputs, self.named = kernel, inputs, named
        self.outputs: Any = None

    def __call__(self) -> Any:
        self.outputs = self.kernel(*self.inputs, out=self.outputs, **self.named)
        return self.outputs

    def estimate(self, target: Path) -> float | None:
        seconds: float | None = self.kernel.cost(*self.inputs, target=target, **self.named)[
            "seconds"
        ]
        return seconds


@dataclass(frozen=True)
class Contest:
    ours: Side
    peers: Mapping[str, Side]
    tolerance: float = 1e-4  # of the largest magnitude


@dataclass(frozen=True)
class Case:
    name: str
    goal: float  # the most that our time over the fastest peer's should be
    prepare: Callable[[], Contest]


Suite = Callable[[], Iterator[Case]]


def _values(result: Any) -> list[Array]:
    parts = result if isinstance(result, tuple | list) else [result]
    return [np.asarray(part).astype(np.float32).ravel() for part in parts]


def check(contest: Contest) -> None:
    """A peer may leave out our later outputs."""
    ours = _values(contest.ours())
    for name, peer in contest.peers.items():
        for got, want in zip(ours, _values(peer()), strict=False):
            error = np.abs(got - want).max() / np.abs(want).max()
            if not error <= contest.tolerance:
                raise SystemExit(f"Peak and {name} differ by {error:.2g} of the largest value")


def _best_of_turn(side: Side) -> float:
    time.sleep(_SETTLE_SECONDS)
    side()
    best, end = float("inf"), time.perf_counter() + _TURN_SECONDS
    while (start := time.perf_counter()) < end or best == float("inf"):
        side()
        best = min(best, time.perf_counter() - start)
    return best


def race(contest: Contest, rounds: int) -> tuple[float, dict[str, float]]:
    """The best time of each side, in rounds that alternate between them."""
    sides = [contest.ours, *contest.peers.values()]
    times = [[_best_of_turn(side) for side in sides] for _ in range(rounds)]
    ours, *theirs = (min(column) for column in zip(*times, strict=True))
    return ours, dict(zip(contest.peers, theirs, strict=True))
