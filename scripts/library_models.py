"""Counts a model's errors by running every word through its own library, in batches. For scripts/bench_tokens.py."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file

import uhatsmt
from scripts.token_tasks import DEEP, Array
from scripts.train_tokens import Net
from uhatsmt.decide.tokens.model import TokenModel
from uhatsmt.decide.tokens.reading import own_answer
from uhatsmt.decide.tokens.running import run
from uhatsmt.languages.language import signature_of

_BATCH = 2048
_CLOSE = 1e-4  # a lead that single precision may get wrong


@dataclass(frozen=True)
class Enumeration:
    symbols: int
    layers: int
    longest: int
    specification: Path | str
    scores: Callable[[torch.Tensor], torch.Tensor]  # of the classes, at the last letter
    right: Callable[[Array], Array]

    def errors(self, length: int, seconds: float) -> tuple[int, int, float] | None:
        """The wrong answers, the close ones, and the time in the library; or None if that passes the limit."""
        wrong, close, spent = 0, 0, 0.0
        for start in range(0, self.symbols**length, _BATCH):
            numbers = torch.arange(start, min(start + _BATCH, self.symbols**length))
            words, started = (
                numbers[:, None] // self.symbols ** torch.arange(length) % self.symbols,
                time.process_time(),
            )
            with torch.no_grad():
                best = self.scores(words).topk(2)
            if (spent := spent + time.process_time() - started) > seconds:
                return None
            wrong += int((best.indices[:, 0].numpy() != self.right(words.numpy())).sum())
            close += int((best.values[:, 0] - best.values[:, 1] < _CLOSE).sum())
        return wrong, close, spent


def enumeration_of(path: Path) -> Enumeration:
    torch.set_num_threads(1)
    if task := DEEP.get(path.stem):
        (net := Net(task).eval()).load_state_dict(load_file(path), strict=False)
        sizes = task.symbols, task.layers, task.length
        return Enumeration(*sizes, task.specification, lambda w: torch.nn.functional.pad(net(w), (1, 0)), task.answer)
    specification = path.with_suffix(".uhat")
    if path.is_dir():
        from transformers import AutoModelForCausalLM

        model = AutoModelForCausalLM.from_pretrained(path)
        sizes = model.config.vocab_size, model.config.num_hidden_layers, model.config.max_position_embeddings
        return Enumeration(*sizes, specification, lambda words: model(words).logits[:, -1], _answers(specification))
    from transformer_lens import HookedTransformer  # before version 4

    tensors = load_file(path)
    (heads, width, size), layers = tensors["blocks.0.attn.W_Q"].shape, sum(name.endswith("W_Q") for name in tensors)
    sizes = len(tensors["embed.W_E"]), layers, len(tensors["pos_embed.W_pos"])
    settings = dict(
        zip(("d_vocab", "n_layers", "n_ctx"), sizes, strict=True), n_heads=heads, d_model=width, d_head=size
    )
    lens = HookedTransformer(settings | {"attn_only": True, "normalization_type": None, "device": "cpu"})
    lens.load_state_dict(tensors, strict=False)
    return Enumeration(*sizes, specification, lambda words: lens(words)[:, -1], _answers(specification))


def _answers(path: Path) -> Callable[[Array], Array]:
    specification = uhatsmt.load(path)

    @cache
    def at_length(length: int) -> TokenModel:
        return TokenModel(own_answer(specification), signature_of([specification]), length)

    def right(words: Array) -> Array:
        found = run(model := at_length(words.shape[1]), words).answers[:, 0]
        return np.array(model.reader.values, int)[found, 0]

    return right
