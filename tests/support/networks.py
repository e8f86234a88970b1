"""Random networks as users write them, in NumPy and in single precision. It shares no code with the importer."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from safetensors.numpy import save_file

SEES = {"none": np.ones, "j<=i": lambda s: np.tril(np.ones(s)), "j>=i": lambda s: np.triu(np.ones(s))}
SEES |= {"j<i": lambda s: np.tril(np.ones(s), -1), "j>i": lambda s: np.triu(np.ones(s), 1)}
ACTIVATIONS = {
    "relu": lambda x: np.maximum(x, 0),
    "gelu": lambda x: x * (1 + np.vectorize(math.erf)(x / 2**0.5).astype(x.dtype)) / 2,
    "gelu_tanh": lambda x: x * (1 + np.tanh((2 / math.pi) ** 0.5 * (x + 0.044715 * x**3))) / 2,
    "silu": lambda x: x * (1 + np.tanh(x / 2)) / 2,
    "leaky_relu": lambda x: np.maximum(x, x / 100),
}


@dataclass
class Network:
    seed: int = 0
    tokens: int = 3  # 0 for letters of two numbers
    rows: int = 6  # of the position table; 0 for none
    width: int = 4
    layers: int = 1
    heads: int = 2
    classes: int = 1
    read: str = "last"
    mask: str = "none"
    tie: str = "leftmost"
    scale: str = "1"
    norm: str = "none"
    activation: str = "relu"
    class_token: bool = False
    class_position: str = "first"
    deep_readout: bool = False
    soft: bool = False

    @cached_property
    def weights(self):
        w = self.width
        maps = {"head.0": (5, w), "head.2": (self.classes, 5)} if self.deep_readout else {"head": (self.classes, w)}
        shapes = {"embed.weight": (self.tokens, w)} if self.tokens else {"inp.weight": (w, 2), "inp.bias": (w,)}
        shapes |= {"pos.weight": (self.rows, w)} if self.rows else {}
        shapes |= {"cls_token": (1, 1, w)} if self.class_token else {}
        for block in (f"blocks.{k}." for k in range(self.layers)):
            shapes |= {f"{block}attn.in_proj_weight": (3 * w, w), f"{block}attn.in_proj_bias": (3 * w,)}
            maps |= {f"{block}attn.out_proj": (w, w), f"{block}mlp.0": (6, w), f"{block}mlp.2": (w, 6)}
            maps |= {f"{block}ln1": (w,), f"{block}ln2": (w,)} if self.norm != "none" else {}
        maps |= {"ln_f": (w,)} if self.norm == "before" else {}
        for name, shape in maps.items():
            shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
        rng = np.random.default_rng(self.seed)
        sizes = {name: 0.2 if name.endswith("bias") else 0.7 for name in shapes}
        return {name: rng.normal(0, sizes[name], shape).astype(np.float32) for name, shape in shapes.items()}

    def linear(self, x, name, joint="."):
        return x @ self.weights[f"{name}{joint}weight"].T + self.weights[f"{name}{joint}bias"]

    def normed(self, x, name, place):
        if self.norm != place:
            return x
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
        return x * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def attention(self, x, name):
        sees, picked = SEES[self.mask]((len(x), len(x))) > 0, []
        sees[~sees.any(1), ~sees.any(1)] = True
        maps = [np.split(part, self.heads, 1) for part in np.split(self.linear(x, f"{name}.in_proj", "_"), 3, 1)]
        for query, key, value in zip(*maps, strict=True):
            scores = np.where(sees, (query[:, None] * key).sum(-1) / key.shape[1] ** 0.5, -np.inf)
            below = scores - scores.max(1, keepdims=True)
            if self.soft or self.tie == "average":
                shares = np.exp(below) if self.soft else (below == 0).astype(x.dtype)
                picked.append(shares @ value / shares.sum(1, keepdims=True))
            else:
                picked.append(value[scores.argmax(1) if self.tie == "leftmost" else -1 - scores[:, ::-1].argmax(1)])
        return self.linear(np.hstack(picked), f"{name}.out_proj")

    def outputs(self, word, precision=np.float32):
        weights, activation = self.weights, ACTIVATIONS[self.activation]
        x = weights["embed.weight"][list(word)] if self.tokens else self.linear(np.asarray(word, precision), "inp")
        x = x.astype(precision) * np.float32(self.width**0.5 if self.scale == "sqrt" else 1)
        if self.class_token:
            x = np.vstack([weights["cls_token"][0], x])
        if self.rows:
            start = int(self.class_token and self.class_position == "none")
            x[start:] += weights["pos.weight"][: len(x) - start]
        for block in (f"blocks.{k}." for k in range(self.layers)):
            x = x + self.attention(self.normed(x, f"{block}ln1", "before"), f"{block}attn")
            x = self.normed(x, f"{block}ln1", "after")
            hidden = activation(self.linear(self.normed(x, f"{block}ln2", "before"), f"{block}mlp.0"))
            x = self.normed(x + self.linear(hidden, f"{block}mlp.2"), f"{block}ln2", "after")
        x = self.normed(x, "ln_f", "before")
        x = {"first": x[0], "last": x[-1], "mean": x.mean(0), "every": x[self.class_token :]}[self.read]
        return (
            self.linear(activation(self.linear(x, "head.0")), "head.2") if self.deep_readout else self.linear(x, "head")
        )

    def words(self, count=24, length=5):
        rng = np.random.default_rng(self.seed)
        if self.tokens:
            return rng.integers(self.tokens, size=(count, length))
        return rng.integers(-9, 10, size=(count, length, 2)).astype(np.float32)

    @property
    def options(self):
        names = ("heads", "read", "mask", "tie", "scale", "norm", "activation", "class_position")
        return {name: str(getattr(self, name)) for name in names}

    def samples(self, words=None):
        words = self.words() if words is None else words
        return {"sample_inputs": words, "sample_outputs": np.array([self.outputs(word) for word in words])}

    def save(self, folder, words=None, **tensors):
        path = folder / f"network{self.seed}.safetensors"
        save_file(self.weights | self.samples(words) | tensors, path, self.options)
        return path
