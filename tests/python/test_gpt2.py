"""The GPT-2 example on small random weights, against the model written plainly in NumPy."""

import numpy as np
import peak
import pytest
from gpt2 import GPT2

CONFIG = {"n_layer": 2, "n_head": 3, "layer_norm_epsilon": 1e-5}
VOCABULARY, WIDTH, CONTEXT = 300, 192, 160


def random_tensors():
    shapes = {"wte.weight": (VOCABULARY, WIDTH), "wpe.weight": (CONTEXT, WIDTH)}
    parts = {"ln_f": (WIDTH,)}
    for layer in range(CONFIG["n_layer"]):
        parts |= {
            f"h.{layer}.ln_1": (WIDTH,),
            f"h.{layer}.ln_2": (WIDTH,),
            f"h.{layer}.attn.c_attn": (WIDTH, 3 * WIDTH),
            f"h.{layer}.attn.c_proj": (WIDTH, WIDTH),
            f"h.{layer}.mlp.c_fc": (WIDTH, 4 * WIDTH),
            f"h.{layer}.mlp.c_proj": (4 * WIDTH, WIDTH),
        }
    for name, shape in parts.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[-1:]}
    random = np.random.default_rng(2)
    return {
        name: random.normal(size=shape) / (8 if len(shape) > 1 else 1)
        for name, shape in shapes.items()
    }


def reference_logits(tensors, tokens):
    def norm(x, name):
        unit = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
        return unit * tensors[f"{name}.weight"] + tensors[f"{name}.bias"]

    def linear(x, name):
        return x @ tensors[f"{name}.weight"] + tensors[f"{name}.bias"]

    n = len(tokens)
    h = tensors["wte.weight"][tokens] + tensors["wpe.weight"][:n]
    for layer in (f"h.{layer}" for layer in range(CONFIG["n_layer"])):
        mixed = linear(norm(h, f"{layer}.ln_1"), f"{layer}.attn.c_attn")
        q, k, v = mixed.reshape(n, 3, CONFIG["n_head"], -1).transpose(1, 2, 0, 3)
        weights = np.exp(q @ k.swapaxes(1, 2) / np.sqrt(q.shape[-1])) * np.tri(n)
        heads = weights / weights.sum(2, keepdims=True) @ v
        h = h + linear(heads.swapaxes(0, 1).reshape(n, -1), f"{layer}.attn.c_proj")
        z = linear(norm(h, f"{layer}.ln_2"), f"{layer}.mlp.c_fc")
        gelu = z / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (z + 0.044715 * z**3)))
        h = h + linear(gelu, f"{layer}.mlp.c_proj")
    return norm(h, "ln_f") @ tensors["wte.weight"].T


@pytest.fixture(scope="module")
def model(tmp_path_factory, pkc_path):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PKC", str(pkc_path))
        patch.setenv("PEAK_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield GPT2(CONFIG, random_tensors())


def test_cached_decoding_gives_the_logits_of_the_whole_text(model):
    tokens = np.random.default_rng(3).integers(0, VOCABULARY, CONTEXT).tolist()
    model.past = 0
    parts = [tokens[:131], tokens[131:132], tokens[132:159], tokens[159:]]
    logits = np.concatenate([model.feed(part, last=len(part)) for part in parts])
    want = reference_logits(random_tensors(), tokens)
    assert np.abs(logits - want).max() < 1e-4 * np.abs(want).max()
    with pytest.raises(peak.Error, match="require"):
        model.feed([1])


def test_greedy_tokens(model):
    text = [5, 17, 200]
    for token in model.generate(text.copy(), 4):
        assert token == reference_logits(random_tensors(), text)[-1].argmax()
        text.append(token)
    assert len(text) == 7


@pytest.mark.parametrize("target", ["host", "tpu-v5e"])
def test_cost_report_names_the_calls(model, target):
    report = model.cost_report(128, target)
    assert all(name in report for name in ("gpt2", "attend", "linear", target))
