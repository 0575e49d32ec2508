"""Generates text with GPT-2 on Peak, and prints what the model costs on this CPU and on a TPU."""

import argparse
import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import peak

Floats = npt.NDArray[np.float32]


def stack_weights(tensors: Mapping[str, Any], layers: int) -> list[Floats]:
    """The inputs of the program after `ids`, from tensors named as Hugging Face names them."""
    named = {name.removeprefix("transformer."): tensor for name, tensor in tensors.items()}

    def of_layers(name: str) -> Any:
        return np.stack([named[f"h.{layer}.{name}"] for layer in range(layers)])

    def norms(kind: str) -> Any:
        return np.stack([of_layers(f"ln_1.{kind}"), of_layers(f"ln_2.{kind}")], axis=1)

    def attention(kind: str) -> Any:
        query_key_value = np.split(of_layers(f"attn.c_attn.{kind}"), 3, axis=-1)
        return np.stack([*query_key_value, of_layers(f"attn.c_proj.{kind}")], axis=1)

    kinds = "weight", "bias"
    weights = [named["wte.weight"], named["wpe.weight"], *map(norms, kinds), *map(attention, kinds)]
    weights += [of_layers(f"mlp.{part}.{kind}") for part in ("c_fc", "c_proj") for kind in kinds]
    weights += [named[f"ln_f.{kind}"] for kind in kinds]
    return [np.ascontiguousarray(weight, np.float32) for weight in weights]


def block_rows(tokens: int) -> int:
    """A TPU computes all the rows of a block, and needs at least 8."""
    return 8 if tokens <= 8 else 128


class GPT2:
    """The model with its key-value cache, which holds the `past` tokens that it was last fed."""

    def __init__(self, config: Mapping[str, Any], tensors: Mapping[str, Any]) -> None:
        self.weights = stack_weights(tensors, config["n_layer"])
        self.context, width = self.weights[1].shape
        self.cache = [np.zeros((config["n_layer"] * self.context, width), np.float32) for _ in "kv"]
        self.past = 0
        source = Path(__file__).with_name("gpt2.pk")
        head, eps = width // config["n_head"], config["layer_norm_epsilon"]
        self.program = peak.compile(source, HEAD=head, EPS=eps).gpt2

    @classmethod
    def load(cls, folder: Path) -> "GPT2":
        from safetensors.numpy import load_file

        config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        if config.get("model_type") != "gpt2" or config.get("activation_function") != "gelu_new":
            raise ValueError(f"{folder} does not hold a GPT-2 model")
        return cls(config, load_file(folder / "model.safetensors"))

    def feed(self, tokens: Sequence[int], last: int = 1) -> Floats:
        """Appends the tokens, and gives the logits that follow each of the `last` ones."""
        arrays = np.array(tokens, np.int32), *self.weights, *self.cache
        rows = block_rows(len(tokens))
        logits: Floats = self.program(*arrays, PAST=self.past, R=last, ROWS=rows)[-1]
        self.past += len(tokens)
        return logits

    def generate(self, prompt: Sequence[int], count: int) -> Iterator[int]:
        """The likeliest next token, `count` times over."""
        self.past = 0
        for _ in range(count):
            prompt = [int(self.feed(prompt)[-1].argmax())]
            yield prompt[0]

    def cost_report(self, tokens: int, target: str) -> str:
        arrays = np.zeros(tokens, np.int32), *self.weights, *self.cache
        return self.program.cost_text(*arrays, target=target, PAST=0, R=1, ROWS=block_rows(tokens))


def find_model(name: str) -> Path:
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import snapshot_download

    return Path(
        snapshot_download(
            name, allow_patterns=["config.json", "tokenizer.json", "model.safetensors"]
        )
    )


def main() -> None:
    from tokenizers import Tokenizer

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", default="The highest peak in the Alps is")
    parser.add_argument(
        "--model", default="openai-community/gpt2", help="a name on Hugging Face, or a folder"
    )
    parser.add_argument("--tokens", type=int, default=32, help="how many to generate")
    options = parser.parse_args()
    try:
        folder = find_model(options.model)
        model = GPT2.load(folder)
        tokenizer = Tokenizer.from_str((folder / "tokenizer.json").read_text(encoding="utf-8"))
        prompt = tokenizer.encode(options.prompt).ids
        if not prompt or len(prompt) + options.tokens > model.context:
            raise ValueError(
                f"the prompt needs a token, and may have {model.context} with the new ones"
            )
        for target in "host", "tpu-v5e":
            print(model.cost_report(len(prompt), target))
        print(tokenizer.decode([*prompt, *model.generate(prompt, options.tokens)]))
    except (OSError, ValueError, peak.Error) as error:
        sys.exit(f"gpt2: {error}")


if __name__ == "__main__":
    main()
