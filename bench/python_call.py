"""Prints the time of a call from Python, of a tiny kernel whose code is cached."""

import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
import peak
import torch

GOAL_MICROSECONDS = 20
CALLS, ROUNDS = 200, 50


def row(name: str, call: Callable[[], object]) -> str:
    call()
    microseconds = 1e6 * min(timeit.repeat(call, number=CALLS, repeat=ROUNDS)) / CALLS
    return f"| {name} | {microseconds:.1f} | {GOAL_MICROSECONDS} |"


def main() -> None:
    add = peak.compile(Path(__file__).parent / "kernels" / "launch.pk").tiny_add
    a, b, c = np.ones((3, 8), np.float32)
    tensors = torch.ones(8), torch.ones(8)
    print("| Call from Python: two inputs, a param and an output | µs | Goal |\n|---|--:|--:|")
    print(row("NumPy arrays, a new result", lambda: add(a, b, scale=2.0)))
    print(row("NumPy arrays, with `out=`", lambda: add(a, b, scale=2.0, out=c)))
    print(row("PyTorch tensors, a new result", lambda: add(*tensors, scale=2.0)))


if __name__ == "__main__":
    main()
