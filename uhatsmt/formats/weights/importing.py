"""A trained PyTorch encoder as a hard-attention transformer. Each float is taken as the rational that it is.

Argmax takes the place of softmax. The factor 1/sqrt(d) of the scores changes no choice, and is left out.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gmpy2 import mpq

from uhatsmt.constructions.blocks import AttentionHead, feed_forward, multi_head
from uhatsmt.errors import InputError, located
from uhatsmt.exact.numbers import ONE, ZERO
from uhatsmt.files import PathLike
from uhatsmt.formats.decimals import excerpt
from uhatsmt.formats.matrices.reader import default_inputs
from uhatsmt.formats.matrices.values import Entry
from uhatsmt.formats.weights.files import read_tensors
from uhatsmt.formats.weights.roles import Dense, EncoderLayer, Roles, assign_roles
from uhatsmt.languages.language import check_inputs
from uhatsmt.languages.transformer import Affine, Layer, Read, Rectifier, Transformer
from uhatsmt.programs.nodes import Mask, Tie

NOTICE = (
    "This is the hard-attention model: each head picks its best position, with no softmax, and the blocks use ReLU "
    "and no layer norm. A model that was trained otherwise may give other answers."
)


@dataclass(frozen=True)
class Imported:
    model: Transformer
    parts: dict[str, str]  # how the file was understood


def import_weights(
    path: PathLike,
    *,
    heads: int | None = None,
    read: str | None = None,
    inputs: Sequence[str] | None = None,
    mask: str | None = None,
    tie: str | None = None,
    activation: str | None = None,
    label: int | None = None,
    projection: str | None = None,
    position: str | None = None,
    readout: str | None = None,
) -> Imported:
    """Reads a safetensors or npz file. The first six options may also come from a safetensors file's metadata."""
    tensors, metadata = read_tensors(path)

    def option(name: str, given: object, default: str | None = None) -> Entry:
        if (value := metadata.get(name, default) if given is None else str(given)) is None:
            raise InputError(f"the weights do not tell {_UNTOLD[name]}")
        return Entry(value, name, {})

    with located(path):
        roles = assign_roles(tensors, projection, position, readout)
        if (function := option("activation", activation, metadata.get("hidden_act", "relu")).value).lower() != "relu":
            raise InputError(f"the activation {excerpt(function)} cannot be imported exactly; train with ReLU")
        count = _heads(option("heads", heads).value, roles.width)
        where = option("read", read).option([Read.FIRST, Read.LAST])
        rules = option("mask", mask, "none").option(list(Mask)), option("tie", tie, "leftmost").option(list(Tie))
        names = _inputs(metadata["inputs"].split(",") if inputs is None and "inputs" in metadata else inputs, roles)
        layers: list[Layer] = [_embedding(roles)]
        for layer in roles.layers:
            layers += _encoder_layer(layer, roles.width, count, *rules)
        decision, strict, meaning = _decision(roles.readout, label)
    tables = () if roles.position is None else tuple(tuple(column) for column in _exact(roles.position.weight.T))
    model = Transformer(names, tables, (*layers, *decision), (ONE,), where, False, strict, source=os.fspath(path))
    parts = {
        "inputs": ", ".join(names),
        "projection": roles.projection.name if roles.projection else "none",
        "position": f"{roles.position.name}, for up to {len(tables[0])} letters" if roles.position else "none",
        "layers": ", ".join(layer.name for layer in roles.layers),
        "attention": f"width {roles.width}, heads {count}, mask {rules[0]}, tie {rules[1]}",
        "readout": f"{roles.readout.name}, at the {where} letter; accepts when {meaning}",
    }
    return Imported(model, parts)


_UNTOLD = {
    "heads": "the number of heads; give it with --heads",
    "read": "which position the read-out is applied to; give --read first or --read last",
}


def _heads(text: str, width: int) -> int:
    if not (text.isdecimal() and len(text) < 10 and int(text) and width % int(text) == 0):
        raise InputError(f"heads: expected a divisor of the width, {width}, not {excerpt(text)}")
    return int(text)


def _inputs(names: Sequence[str] | None, roles: Roles) -> tuple[str, ...]:
    dimension = roles.width if roles.projection is None else roles.projection.weight.shape[1]
    if names is None:
        return default_inputs(dimension)
    if len(names) != dimension:
        raise InputError(f"inputs: the model reads {dimension} numbers at each letter, not {len(names)}")
    stripped = tuple(name.strip() for name in names)
    with located("inputs"):
        check_inputs(stripped)
    return stripped


def _exact(matrix: Any) -> list[list[mpq]]:
    return [list(map(mpq, row)) for row in matrix.tolist()]


def _affine(dense: Dense, rows: slice = slice(None)) -> Affine:
    return Affine.of(_exact(dense.weight[rows]), None if dense.bias is None else map(mpq, dense.bias[rows].tolist()))


def _embedding(roles: Roles) -> Affine:
    """Adds the position's row to the projected letter."""
    identity = np.eye(roles.width)
    dense = roles.projection or Dense("", identity, None)
    return _affine(Dense("", np.hstack([identity, dense.weight]), dense.bias) if roles.position else dense)


def _encoder_layer(layer: EncoderLayer, width: int, count: int, mask: Mask, tie: Tie) -> list[Layer]:
    size, heads = width // count, []
    for start in range(0, width, size):
        query, key, value = (_affine(layer.attention, slice(k, k + size)) for k in range(start, 3 * width, width))
        heads.append(AttentionHead(query, key, value, mask, tie))
    layers = multi_head(width, heads, _affine(layer.mixing), residual=True)
    if layer.feed_forward is not None:
        hidden, output = map(_affine, layer.feed_forward)
        layers += feed_forward(width, hidden, output, residual=True)
    return layers


def _decision(readout: Dense, label: int | None) -> tuple[list[Layer], bool, str]:
    """Layers that end in the margin, whether it must be above 0 or may be 0, and what that means."""
    classes, logits = len(readout.weight), _affine(readout)
    if classes == 1:
        if label is not None:
            raise InputError("--label is for a read-out with several classes, and this one has a single output")
        return [logits], True, "its output is above 0"
    label = 1 if label is None and classes == 2 else label
    if label is None or not 0 <= label < classes:
        raise InputError(f"the read-out has {classes} classes; give --label, from 0 to {classes - 1}, to accept one")
    leads = Affine(
        tuple(tuple(sorted([(label, ONE), (k, -ONE)])) for k in range(classes) if k != label), (ZERO,) * (classes - 1)
    )
    if classes == 2:  # argmax gives a tie to class 0
        return [logits, leads], label == 1, f"class {label} wins"
    deficits = Affine(tuple(tuple((k, -w) for k, w in row) for row in leads.rows), leads.bias)
    total = Affine.of([[-ONE] * (classes - 1)])
    return [logits, deficits, Rectifier(frozenset(range(classes - 1))), total], False, f"no class beats class {label}"
