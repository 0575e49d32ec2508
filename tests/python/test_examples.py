"""The example kernels give NumPy's results, at sizes that leave edge blocks."""

import numpy as np
import pytest
from harness.checks import close


@pytest.fixture(params=["host", "interp"])
def example(request, case_of, root):
    return lambda name: case_of(root / "examples" / name, request.param)


def softmax(x):
    weights = np.exp(x.astype(np.float64) - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def test_matmul(example):
    case = example("matmul.pk")
    a, b = case.normal(130, 300), case.normal(300, 70)
    close(case.run("c", a=a, b=b), a.astype(np.float64) @ b)


def test_softmax(example):
    case = example("softmax.pk")
    x = case.normal(19, 100)
    close(case.run("y", x=x), softmax(x))


def test_blur(example):
    case = example("blur.pk")
    image = case.normal(40, 150)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(image, 1), (3, 3))
    close(case.run("blurred", image=image), windows.mean((2, 3)))


def test_attention(example):
    case = example("attention.pk")
    q, k, v = case.normal(3, 2, 150, 16)
    scores = np.where(np.tri(150, dtype=bool), q @ k.transpose(0, 2, 1) / 4, -np.inf)
    close(case.run("o", q=q, k=k, v=v), softmax(scores) @ v)


def test_mlp(example):
    case = example("mlp.pk")
    x, up, down = case.normal(5, 24), case.normal(24, 40), case.normal(40, 24)
    (gain, shift, b_down), b_up = case.normal(3, 24), case.normal(40)
    normed = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
    h = (normed * gain + shift).astype(np.float64) @ up + b_up
    h = 0.5 * h * (1 + np.tanh(np.sqrt(2 / np.pi) * (h + 0.044715 * h**3)))
    weights = {"w_up": up, "b_up": b_up, "w_down": down, "b_down": b_down}
    close(case.run("y", x=x, gain=gain, shift=shift, **weights), h @ down + b_down)
