"""GPT-2 against the `transformers` library on PyTorch, with the real weights."""

import functools
import sys
from collections.abc import Iterator
from typing import Any

import torch
import transformers
from contest import ROOT, Case, Contest, integers

sys.path.insert(0, str(ROOT / "examples/gpt2"))
import gpt2 as example

_PROMPT_TOKENS = 128


@functools.cache
def _models() -> tuple[example.GPT2, Any, list[int]]:
    """Also checks all the logits of a prompt, and 32 greedy tokens after it."""
    folder = example.find_model("openai-community/gpt2")
    ours: example.GPT2 = example.GPT2.load(folder)
    theirs: Any = transformers.GPT2LMHeadModel.from_pretrained(folder)
    torch.set_grad_enabled(False)
    text = (ROOT / "examples/gpt2/gpt2.pk").read_text()
    prompt = transformers.AutoTokenizer.from_pretrained(folder).encode(text[:2000])[:_PROMPT_TOKENS]
    wanted = theirs(torch.tensor([prompt])).logits[0].numpy()
    error = abs(ours.feed(prompt, last=len(prompt)) - wanted).max() / abs(wanted).max()
    greedy = theirs.generate(
        torch.tensor([prompt]), max_new_tokens=32, do_sample=False, pad_token_id=0
    )
    same = list(ours.generate(prompt, 32)) == greedy[0, len(prompt) :].tolist()
    print(
        f"logits differ by {error:.1e} of the largest; the same 32 tokens: {same}", file=sys.stderr
    )
    if not (error <= 1e-3 and same):
        raise SystemExit("Peak and transformers disagree")
    return ours, theirs, prompt


def _feed(model: example.GPT2, past: int, tokens: list[int]) -> Any:
    model.past = past
    return model.feed(tokens)


def _prompt() -> Contest:
    ours, theirs, prompt = _models()
    ids = torch.tensor([prompt])
    peers = {"PyTorch": lambda: theirs(ids, logits_to_keep=1).logits}
    return Contest(lambda: _feed(ours, 0, prompt), peers, 1e-3)


def _new_token() -> Contest:
    ours, theirs, prompt = _models()
    token = integers(0, 50000, 1).tolist()
    _feed(ours, 0, prompt)
    cache = theirs(torch.tensor([prompt])).cache

    def step() -> Any:
        logits = theirs(torch.tensor([token]), cache=cache).logits
        cache.crop(-1)
        return logits

    return Contest(lambda: _feed(ours, len(prompt), token), {"PyTorch": step}, 1e-3)


def gpt2() -> Iterator[Case]:
    yield Case(f"prompt of {_PROMPT_TOKENS} tokens", 0.90, _prompt)
    yield Case("each new token", 0.90, _new_token)
