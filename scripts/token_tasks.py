"""Tasks for small models over tokens, and the plain way to count their errors: running every word in NumPy."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any
_BATCH = 1024


@dataclass(frozen=True)
class Task:
    symbols: int
    length: int
    layers: int
    heads: int
    answer: Callable[[Array], Array]  # the right answers for an array of words
    specification: str  # the same, as a formula or as the text of a model that predicts
    width: int = 16
    norm: bool = False
    falls: bool = False  # whether the telling words descend

    @property
    def predicts(self) -> bool:
        return "predict" in self.specification


def extreme(symbols: int, goal: str) -> str:
    names = [f"t{k}" for k in range(symbols)]
    value = " + ".join(f"{k}*{name}" for k, name in enumerate(names))
    return f"alphabet {', '.join(names)}\nend_marker off\nv = {value}\nattend j {goal} v[j]\npredict v[j]\n"


def latest_write(words: Array) -> Array:
    place = ((words < 2) * np.arange(1, words.shape[1] + 1)).argmax(1)
    return words[np.arange(len(words)), place] == 1


def has_factor(words: Array) -> Array:
    return ((words[:, :-1] == 0) & (words[:, 1:] == 1)).any(1)


def is_sorted(words: Array) -> Array:
    return (words[:, :-1] <= words[:, 1:]).all(1)


def last_was_seen(words: Array) -> Array:
    return (words[:, :-1] == words[:, -1:]).any(1)


def _seen(symbols: int) -> str:
    return " | ".join(f"F(last & t{k} & Y O t{k})" for k in range(symbols))


# The engine was tuned on these, whose models are in encodings/trained/.
TUNING = {
    "flip-flop": Task(3, 32, 1, 2, latest_write, "F(last & (t2 S t1))"),
    "max-of-64": Task(64, 6, 1, 1, lambda words: words.max(1), extreme(64, "maximizing"), width=32),
    "factor": Task(2, 32, 2, 2, has_factor, "F(t0 & X t1)", falls=True),
    "factor-normed": Task(2, 32, 2, 2, has_factor, "F(t0 & X t1)", norm=True, falls=True),
}
HELD_OUT = {
    "min-of-32": Task(32, 10, 1, 2, lambda words: words.min(1), extreme(32, "minimizing"), width=32),
    "seen-before": Task(8, 24, 1, 2, last_was_seen, _seen(8), norm=True),
    "sorted": Task(3, 24, 2, 2, is_sorted, "G(t1 -> G !t0) & G(t2 -> G t2)"),
    "sorted-bits": Task(2, 32, 2, 4, is_sorted, "G(t1 -> G t1)", norm=True),
    "max-of-6": Task(6, 16, 2, 2, lambda words: words.max(1), extreme(6, "maximizing")),
}
# Its model is too large to keep, and is measured beside PyTorch.
DEEP = {"deep-factor": Task(2, 20, 3, 4, has_factor, "F(t0 & X t1)", width=64, norm=True, falls=True)}


def logits(weights: dict[str, Array], task: Task, words: Array) -> Array:
    def linear(x: Array, name: str) -> Array:
        return x @ weights[f"{name}weight"].T + weights[f"{name}bias"]

    def norm(x: Array, name: str) -> Array:
        if not task.norm:
            return x
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
        return x * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    count, n = words.shape
    x = (weights["embed.weight"][words] + weights["pos_embed.weight"][:n]).reshape(count * n, -1)
    for layer in (f"layers.{k}." for k in range(task.layers)):
        q, k, v = linear(x, f"{layer}self_attn.in_proj_").reshape(count, n, 3, task.heads, -1).transpose(2, 0, 3, 1, 4)
        picked = np.take_along_axis(v, (q @ k.swapaxes(-1, -2)).argmax(-1)[..., None], 2)
        x = norm(x + linear(picked.swapaxes(1, 2).reshape(x.shape), f"{layer}self_attn.out_proj."), f"{layer}norm1")
        x = norm(x + linear(np.maximum(linear(x, f"{layer}linear1."), 0), f"{layer}linear2."), f"{layer}norm2")
    return linear(x.reshape(count, n, -1)[:, -1], "head.")


def errors(weights: dict[str, Array], task: Task, length: int, seconds: float = float("inf")) -> int | None:
    """How many words of this length get the wrong answer, or None if the time runs out."""
    wrong, total, deadline = 0, task.symbols**length, time.process_time() + seconds
    for start in range(0, total, _BATCH):
        if time.process_time() > deadline:
            return None
        numbers = np.arange(start, min(total, start + _BATCH))
        words = numbers[:, None] // task.symbols ** np.arange(length) % task.symbols
        found = logits(weights, task, words)
        wrong += int(((found.argmax(1) if task.predicts else found[:, 0] > 0) != task.answer(words)).sum())
    return wrong
