"""Which tensor of a PyTorch state dictionary does what. Every tensor gets a role, or the file is refused."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise, permutations

from uhatsmt.errors import InputError
from uhatsmt.formats.decimals import excerpt
from uhatsmt.formats.weights.architecture import Block, Part, Roles
from uhatsmt.formats.weights.files import Tensor, Tensors
from uhatsmt.formats.weights.names import differ_only_in_numbers, in_order, is_causal_mask, listing

_ATTENTION = "in_proj_weight"
_REFUSED = {
    r"bias_[kv]$": "add_bias_kv adds a key that belongs to no position; train without it",
}
_POSITION = r"(^|[._])(pos(?!t)|w?pe($|[._]))"
_TOKENS = r"emb|tok|wte|vocab"
_CLASS_TOKEN = r"(^|[._])(cls|class_?(tok|emb))"
_IN_A_LONE_BLOCK = r"(linear[12]|norm_?[12]|ln_?[12]|ffn?|mlp|feed_?forward)($|\.)"
_FIRST_NORM = r"emb|input|ln_pre"
_MOST_REORDERED = 6


def assign_roles(tensors: Tensors, given: Mapping[str, str], reads_tokens: bool | None) -> Roles:
    """`given` has the names that the user gave to roles. `reads_tokens` is what the samples or the alphabet show."""
    for pattern, cause in _REFUSED.items():
        for name in tensors:
            if _is_called(name, pattern):
                raise InputError(f"{excerpt(name)}: {cause}")
    weights = {name: tensor for name, tensor in tensors.items() if not is_causal_mask(name, tensor)}
    unused = Unused(weights, given)
    blocks = unused.blocks()
    position = unused.table(unused.find("position", lambda name, _: is_position(name)))
    # A class token is a parameter of its own; `cls.weight` would be a classifier.
    token = unused.find("class_token", lambda name, _: _is_called(name, _CLASS_TOKEN) and name in tensors)
    class_token = unused.table(token, rows=1)
    embedding = None if "projection" in given else unused.embedding(reads_tokens)
    projection = None
    if embedding is None and unused.width is not None and (first := unused.find("projection", unused.is_projection)):
        projection = unused.dense(first, unused.width, None)
    elif embedding is None and "projection" in given:
        projection = unused.dense(given["projection"].removesuffix(".weight"), None, None)
        unused.width = len(projection.weight)
    readout = unused.readout(embedding, may_hide_projection=bool(blocks) and not (embedding or projection))
    width = readout[0].weight.shape[1]
    first_norm, final_norm = (unused.lone_norm(width, is_first) for is_first in (True, False))
    unused.require_none_left("; see --rename and --ignore")
    parts = embedding, projection, position, class_token, blocks, final_norm, readout, first_norm
    return Roles(width, *parts, has_causal_mask=len(weights) < len(tensors))


def is_position(name: str) -> bool:
    return _is_called(name, _POSITION)


def _is_called(name: str, pattern: str) -> bool:
    return re.search(pattern, name, re.IGNORECASE) is not None


class Unused:
    """The tensors that have no role yet. A module is named without `.weight`."""

    def __init__(self, tensors: Tensors, given: Mapping[str, str]) -> None:
        self.tensors = dict(tensors)
        self.width: int | None = None
        self.given = {role: [name.strip().removesuffix(".weight") for name in given[role].split(",")] for role in given}
        self.reserved = {name for names in self.given.values() for name in names}
        for role, names in self.given.items():
            for name in names:
                if name not in self.shapes():
                    raise InputError(
                        f"{_option(role)}: nothing is called {excerpt(name)}; there are {listing(tensors)}"
                    )

    def require_none_left(self, advice: str = "") -> None:
        if self.tensors:
            raise InputError(f"cannot import {listing(self.tensors)}: no role fits{advice}")

    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {key.removesuffix(".weight"): t.shape for key, t in self.tensors.items() if not key.endswith(".bias")}

    def find(self, role: str, fits: Callable[[str, tuple[int, ...]], bool]) -> str | None:
        found = self.given.get(role) or [n for n, s in self.shapes().items() if n not in self.reserved and fits(n, s)]
        if len(found) > 1:
            raise InputError(
                f"{' and '.join(map(excerpt, found[:8]))} all fit; say which one with {_option(role)} NAME"
            )
        return found[0] if found else None

    def take(self, name: str, *shape: int | None) -> Tensor:
        if name not in self.tensors:
            raise InputError(f"{excerpt(name)} is missing")
        found = self.tensors[name].shape
        if len(found) != len(shape) or 0 in found or any(s not in (None, f) for s, f in zip(shape, found, strict=True)):
            wanted = ", ".join("any" if size is None else str(size) for size in shape)
            raise InputError(f"{excerpt(name)} has the shape {list(found)}, not [{wanted}]")
        return self.tensors.pop(name)

    def dense(self, name: str, *shape: int | None, joint: str = ".") -> Part:
        weight, bias = self.take(f"{name}{joint}weight", *shape), f"{name}{joint}bias"
        return Part(name, weight, self.take(bias, len(weight)) if bias in self.tensors else None)

    def table(self, name: str | None, rows: int | None = None) -> Part | None:
        if name is None:
            return None
        key = name if name in self.tensors else f"{name}.weight"
        tensor = self.tensors[key]
        if tensor.ndim == 1 or (tensor.ndim == 3 and 1 in tensor.shape[:2]):  # a lone row, or an axis for the batch
            self.tensors[key] = tensor.reshape(tensor.size // max(tensor.shape[-1], 1), tensor.shape[-1])
        table = Part(name, self.take(key, rows, self.width))
        self.width = table.weight.shape[1]
        return table

    def blocks(self) -> tuple[Block, ...]:
        """Each is the module that holds an `nn.MultiheadAttention`."""
        attentions = in_order(name.removesuffix(_ATTENTION) for name in self.tensors if name.endswith(_ATTENTION))
        if any(_is_called(name, "multihead_attn") for name in attentions) and not differ_only_in_numbers(attentions):
            raise InputError("'multihead_attn': cross-attention needs a second word; only an encoder can be imported")
        if not differ_only_in_numbers(attentions):
            raise InputError(f"the order of the layers {listing(attentions)} is not clear; {_remedy(attentions)}")
        if not attentions:
            return ()
        self.width = width = (self.tensors[attentions[0] + _ATTENTION].shape or (0,))[-1]
        prefixes = [re.sub(r"[^.]*\.$", "", attention) for attention in attentions]
        if len(set(prefixes)) < len(prefixes):  # a bare list of attention modules
            prefixes = attentions
        return tuple(self._block(*names, width) for names in zip(prefixes, attentions, strict=True))

    def _block(self, prefix: str, attention: str, width: int) -> Block:
        maps = self.dense(f"{attention}in_proj", 3 * width, width, joint="_")
        mixing, shapes = self.dense(f"{attention}out_proj", width, width), self.shapes()
        is_numbered = re.search(r"\d", prefix)  # otherwise the module may hold the rest of the network too
        inside = [name for name in in_order(shapes) if name.startswith(prefix) and name not in self.reserved]
        inside = [name for name in inside if f"{name}.weight" in self.tensors]
        inside = [name for name in inside if is_numbered or re.match(_IN_A_LONE_BLOCK, name.removeprefix(prefix))]
        linear, norms = ([name for name in inside if len(shapes[name]) == axes] for axes in (2, 1))
        linear.sort(key=lambda name: (shapes[name][1] != width, _is_called(name.removeprefix(prefix), "out|down")))
        norms.sort(key=lambda name: [not _is_called(name.removeprefix(prefix), early) for early in ("input", "att")])
        name = (prefix or attention).rstrip(".")
        gates = [name for name in linear[:2] if _is_called(name.removeprefix(prefix), r"(^|\.)(gate|w1$)")]
        if len(linear) not in (0, 2) and (len(linear), len(gates)) != (3, 1):
            raise InputError(f"{listing(linear)}: a feed-forward block has two linear maps, or a third called gate")
        if len(norms) not in (0, 1 + bool(linear)):
            raise InputError(f"{listing(norms)}: a block has a layer norm for each of its parts, or none")
        feed_forward: tuple[Part, ...] = ()
        gated = None
        if linear:
            *inward, outward = linear
            hidden, *others = (self.dense(each, None, width) for each in sorted(inward, key=lambda n: n not in gates))
            feed_forward, gated = (hidden, self.dense(outward, width, len(hidden.weight))), next(iter(others), None)
            if gated and gated.weight.shape != hidden.weight.shape:
                raise InputError(f"{listing(inward)}: a gate and the map that it multiplies need the same shape")
        return Block(name, maps, mixing, feed_forward, tuple(self.dense(norm, width) for norm in norms), gated)

    def embedding(self, reads_tokens: bool | None) -> Part | None:
        if reads_tokens is False and "embedding" not in self.given:
            return None

        def fits(name: str, shape: tuple[int, ...]) -> bool:
            is_table = len(shape) == 2 and self.width in (None, shape[1]) and f"{name}.bias" not in self.tensors
            return is_table and _is_called(name, _TOKENS)

        name = self.find("embedding", fits) or (self._only_table() if reads_tokens else None)
        if name and reads_tokens is None and "embedding" not in self.given and len(set(self.shapes()[name])) == 1:
            raise InputError(
                f"{excerpt(name)} is square, so it may be a table of tokens or a linear map; "
                "say which with --embedding NAME or --projection NAME"
            )
        return self.table(name)

    def _only_table(self) -> str | None:
        """Whatever its name: the one matrix without a bias, beside a read-out that has one."""
        maps = {name: shape for name, shape in self.shapes().items() if len(shape) == 2 and name not in self.reserved}
        bare = [name for name in maps if f"{name}.bias" not in self.tensors]
        is_clear = len(bare) == 1 and (len(maps) > 1 or "readout" in self.given) and maps[bare[0]][1] == self.width
        return bare[0] if is_clear and (self.width, 1) not in maps.values() else None

    def lone_norm(self, width: int, is_first: bool) -> Part | None:
        """A layer norm outside the blocks. Without a telling name it needs a bias, which other gains lack."""
        gains = [name for name, shape in self.shapes().items() if shape == (width,)]
        norms = [name for name in gains if _is_called(name, "norm|ln") or f"{name}.bias" in self.tensors]
        norms = [name for name in norms if _is_called(name, _FIRST_NORM) == is_first]
        return self.dense(norms[0], width) if len(norms) == 1 else None

    def is_projection(self, name: str, shape: tuple[int, ...]) -> bool:
        """A square one needs a telling name: a layer after the encoder has that shape too."""
        if shape != (self.width, self.width):
            return len(shape) == 2 and shape[0] == self.width and name not in self._later_maps()
        return _is_called(name, r"(^|[._])in(put)?($|[._])|emb")

    def _later_maps(self) -> list[str]:
        """Those that follow another in an `nn.Sequential`."""
        maps = in_order(name for name in self.shapes() if re.search(r"\.\d+$", name))
        return [second for first, second in pairwise(maps) if differ_only_in_numbers((first, second))]

    def readout(self, embedding: Part | None, may_hide_projection: bool) -> tuple[Part, ...]:
        if embedding and self.given.get("readout") == [embedding.name]:
            return (embedding,)
        names = self.given.get("readout") or self._chain(may_hide_projection)
        parts = [self.dense(names[0], None, self.width)]
        for name in names[1:]:
            parts.append(self.dense(name, None, len(parts[-1].weight)))
        return tuple(parts)

    def _chain(self, may_hide_projection: bool) -> Sequence[str]:
        """The remaining linear maps, in the order of their numbers, or else in the only one that their shapes allow."""
        shapes = {name: shape for name, shape in self.shapes().items() if len(shape) == 2}
        if not shapes:
            raise InputError("no read-out: expected a linear map to the classes; if it is tied, give --readout NAME")

        def fits(order: Sequence[str]) -> bool:
            joined = all(shapes[first][0] == shapes[second][1] for first, second in pairwise(order))
            return joined and self.width in (None, shapes[order[0]][1])

        names = in_order(shapes)
        if len(names) == 1 or (differ_only_in_numbers(names) and fits(names)):
            return names
        orders = list(filter(fits, permutations(names))) if len(names) <= _MOST_REORDERED else []
        if len(orders) == 1 and not (may_hide_projection and len(set(shapes[orders[0][0]])) == 1):
            return orders[0]
        raise InputError(
            f"the roles of {listing(names)} are not clear; list the read-out's maps in order with --readout A,B, "
            "or give --projection NAME or --embedding NAME"
        )


def _remedy(attentions: Sequence[str]) -> str:
    lone = [attention.rstrip(".").rpartition(".")[0] for attention in attentions if not re.search(r"\d", attention)]
    if len(lone) == 1 and lone[0]:  # nn.TransformerEncoder copies the layer that it is given
        return f"if {excerpt(lone[0])} was only copied, give --ignore {lone[0]}; otherwise number them with --rename"
    return "number them with --rename"


def _option(role: str) -> str:
    return f"--{role.replace('_', '-')}"
