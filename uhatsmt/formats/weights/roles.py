"""Which tensor of a PyTorch state dictionary does what. Every tensor gets a role, or the file is refused."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from uhatsmt.errors import InputError
from uhatsmt.formats.decimals import excerpt
from uhatsmt.formats.weights.files import Tensors

_ATTENTION = "self_attn.in_proj_weight"
_INEXACT = {
    r"norm|(^|[._])ln(\d|_|\.)": "layer norm divides by a square root; train with nn.Identity() in its place",
    r"running_(mean|var)": "batch norm is not imported; fold it into the linear map before it",
    r"bias_[kv]$": "add_bias_kv adds a key that belongs to no position; train without it",
    r"multihead_attn": "cross-attention needs a second word; only an encoder can be imported",
    r"gate_proj|(^|\.)w3\.": "a gated feed-forward block multiplies its inputs; train with ReLU",
}


@dataclass(frozen=True)
class Dense:
    name: str
    weight: Any
    bias: Any  # None if it has none


@dataclass(frozen=True)
class EncoderLayer:
    name: str
    attention: Dense  # queries, keys and values, one below the other
    mixing: Dense
    feed_forward: tuple[Dense, Dense] | None


@dataclass(frozen=True)
class Roles:
    width: int
    projection: Dense | None
    position: Dense | None
    layers: tuple[EncoderLayer, ...]
    readout: Dense


def assign_roles(tensors: Tensors, projection: str | None, position: str | None, readout: str | None) -> Roles:
    """Encoder layers have fixed names. The other three parts are found by name and shape, unless they are given."""
    for pattern, cause in _INEXACT.items():
        for name in tensors:
            if re.search(pattern, name, re.IGNORECASE):
                raise InputError(f"{excerpt(name)}: {cause}")
    unused = _Unused(tensors)
    prefixes = sorted((name.removesuffix(_ATTENTION) for name in tensors if name.endswith(_ATTENTION)), key=_natural)
    if not prefixes:
        raise InputError(f"no encoder layer: no name ends in {_ATTENTION}; there are {unused.listing()}")
    if len({re.sub(r"\d+", "", prefix) for prefix in prefixes}) > 1:
        raise InputError(f"the order of the layers {', '.join(map(excerpt, prefixes))} is not clear; number them")
    width = (tensors[prefixes[0] + _ATTENTION].shape or (0,))[-1]
    layers = tuple(unused.layer(prefix, width) for prefix in prefixes)
    given = {"--position": position, "--readout": readout, "--projection": projection}
    unused.reserved = {name.removesuffix(".weight") for name in given.values() if name}
    table = unused.table(unused.find("--position", position, _is_position), width)
    if (last := unused.find("--readout", readout, lambda _, shape: shape[1:] == (width,))) is None:
        raise InputError(f"no read-out: expected a linear map from the width, {width}, to the classes")
    output = unused.dense(last, None, width)
    first = unused.find("--projection", projection, lambda name, shape: unused.is_projection(name, shape, width))
    roles = Roles(width, None if first is None else unused.dense(first, width, None), table, layers, output)
    if unused.tensors:
        parts = "an input projection, a position table, encoder layers and a linear read-out"
        advice = "; if one of these is the input projection, give --projection NAME" * (first is None)
        raise InputError(f"cannot import {unused.listing()}: a model has only {parts}{advice}")
    return roles


def _natural(name: str) -> list[str]:
    return [part.zfill(20) for part in re.split(r"(\d+)", name)]


def _is_position(name: str, _shape: tuple[int, ...]) -> bool:
    return re.search(r"(^|[._])(pos(?!t)|w?pe($|[._]))", name, re.IGNORECASE) is not None


class _Unused:
    def __init__(self, tensors: Tensors) -> None:
        self.tensors = dict(tensors)
        self.reserved: set[str] = set()

    def listing(self) -> str:
        return ", ".join(map(excerpt, list(self.tensors)[:8])) + ", ..." * (len(self.tensors) > 8) or "no tensors"

    def take(self, name: str, *shape: int | None) -> Any:
        if name not in self.tensors:
            raise InputError(f"{excerpt(name)} is missing")
        found = self.tensors[name].shape
        if len(found) != len(shape) or 0 in found or any(s not in (None, f) for s, f in zip(shape, found, strict=True)):
            wanted = ", ".join("any" if size is None else str(size) for size in shape)
            raise InputError(f"{excerpt(name)} has the shape {list(found)}, not [{wanted}]")
        return self.tensors.pop(name)

    def dense(self, name: str, rows: int | None, columns: int | None, joint: str = ".") -> Dense:
        weight, bias = self.take(f"{name}{joint}weight", rows, columns), f"{name}{joint}bias"
        return Dense(name, weight, self.take(bias, len(weight)) if bias in self.tensors else None)

    def layer(self, prefix: str, width: int) -> EncoderLayer:
        attention = self.dense(f"{prefix}self_attn.in_proj", 3 * width, width, "_")
        mixing, block = self.dense(f"{prefix}self_attn.out_proj", width, width), None
        if f"{prefix}linear1.weight" in self.tensors:
            hidden = self.dense(f"{prefix}linear1", None, width)
            block = hidden, self.dense(f"{prefix}linear2", width, len(hidden.weight))
        return EncoderLayer(prefix.rstrip(".") or "self_attn", attention, mixing, block)

    def table(self, name: str | None, width: int) -> Dense | None:
        if name is None:
            return None
        key = name if name in self.tensors else f"{name}.weight"
        if (tensor := self.tensors[key]).ndim == 3 and 1 in tensor.shape[:2]:  # an axis for the batch
            self.tensors[key] = tensor[0] if len(tensor) == 1 else tensor[:, 0]
        return Dense(name, self.take(key, None, width), None)

    def is_projection(self, name: str, shape: tuple[int, ...], width: int) -> bool:
        """A square one needs a telling name: a table of tokens, or a layer after the encoder, has that shape too."""
        if shape != (width, width):
            return len(shape) == 2 and shape[0] == width
        telling = r"(^|[._])in(put)?($|[._])" + "|emb" * (f"{name}.bias" in self.tensors)
        return re.search(telling, name, re.IGNORECASE) is not None

    def find(self, option: str, given: str | None, fits: Callable[[str, tuple[int, ...]], bool]) -> str | None:
        shapes = {key.removesuffix(".weight"): t.shape for key, t in self.tensors.items() if not key.endswith(".bias")}
        if given is not None:
            if given.removesuffix(".weight") not in shapes:
                raise InputError(f"{option}: nothing is called {excerpt(given)}; there are {self.listing()}")
            return given.removesuffix(".weight")
        found = [name for name, shape in shapes.items() if name not in self.reserved and fits(name, shape)]
        if option == "--readout" and len(found) > 1:  # a square map is more likely the projection
            found = [name for name in found if shapes[name][0] != shapes[name][1]] or found
        if len(found) > 1:
            raise InputError(f"{' and '.join(map(excerpt, found[:8]))} all fit; say which one with {option} NAME")
        return found[0] if found else None
