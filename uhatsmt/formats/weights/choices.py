"""The choices that weights do not show: read from options, and varied one at a time to see what the samples tell."""

import math
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from uhatsmt.errors import InputError
from uhatsmt.formats.decimals import excerpt
from uhatsmt.formats.matrices.values import MatrixEntry
from uhatsmt.formats.weights.architecture import (
    Activation,
    Choices,
    ClassPosition,
    FinalNorm,
    NormKind,
    NormPlace,
    Pooling,
    Roles,
    Weighting,
)
from uhatsmt.programs.nodes import Mask, Tie

_UNTOLD = {
    "heads": "the number of heads; give it with --heads",
    "read": "which position the read-out is applied to; give --read first, last, mean or every",
}
_OTHER_NAMES = {"gelu_new": "gelu_tanh", "gelu_pytorch_tanh": "gelu_tanh", "swish": "silu"}


def _activation_called(entry: MatrixEntry) -> Activation:
    """By any library's name for it."""
    return replace(entry, value=_OTHER_NAMES.get(entry.of(str), entry.value)).option(list(Activation))


def library_activation(entry: MatrixEntry) -> Activation:
    """A library's name is no typing error, so no similar one is suggested: that would be another model."""
    if entry.of(str) not in (*_OTHER_NAMES, *Activation):
        raise entry.error(f"{excerpt(entry.value)} is not modelled")
    return _activation_called(entry)


def with_attention(choices: Choices, name: str) -> Choices:
    return replace(choices, attention=MatrixEntry(name.strip().lower(), "attention", {}).option(list(Weighting)))


def read_choices(options: Mapping[str, str], roles: Roles) -> Choices:
    def option(name: str, default: str | None = None) -> MatrixEntry:
        if (value := options.get(name, default)) is None:
            raise InputError(f"the weights do not tell {_UNTOLD[name]}")
        return MatrixEntry(value.strip().lower(), name, {})

    activation = _activation_called(option("activation", options.get("hidden_act", "relu")))
    has_norms = any(block.norms for block in roles.blocks)
    norm = option("norm", "after" if has_norms else "none").option(list(NormPlace))
    if has_norms and norm is NormPlace.NONE:
        raise InputError("--norm none, but the blocks have layer norms; if they are not used, drop them with --ignore")
    scale = option("scale", "1")
    return Choices(
        _heads(option("heads", str(roles.heads or 1) if roles.heads or not roles.blocks else None).value, roles),
        option("read", "first" if roles.is_plain or roles.class_token else None).option(list(Pooling)),
        option("mask", Mask.UP_TO if roles.has_causal_mask else "none").option(list(Mask)),
        option("tie", "leftmost").option(list(Tie)),
        _root(roles.width) if scale.value == "sqrt" else _positive(scale),
        activation,
        _activation_called(option("readout_activation", activation)),
        norm,
        _positive(option("epsilon", "1e-5")),
        option("class_position", "first").option(list(ClassPosition)),
        option("final_norm", "positions").option(list(FinalNorm)),
        option("attention", "hard").option(list(Weighting)),
        option("norm_kind", "layer").option(list(NormKind)),
        _positive(option("slope", "0.01")),
    )


def _heads(text: str, roles: Roles) -> int:
    width = roles.blocks[0].inner_width if roles.blocks else roles.width
    if roles.heads and text != str(roles.heads):
        raise InputError(f"heads: the model has {roles.heads}, not {excerpt(text)}")
    if not (text.isdecimal() and len(text) < 10 and int(text) and width % int(text) == 0):
        raise InputError(f"heads: expected a divisor of the width, {width}, not {excerpt(text)}")
    return int(text)


def _root(width: int) -> float:
    return float(np.float32(math.sqrt(width)))  # as PyTorch rounds it


def _positive(entry: MatrixEntry) -> float:
    try:
        value = float(entry.value)
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf:
        raise entry.error(f"expected a number above 0, not {excerpt(entry.value)}")
    return value


def variations(roles: Roles, choices: Choices, slight: bool = False) -> Iterator[tuple[str, Choices]]:
    """Each other usual value of each choice, with the option that gives it. Samples seldom show a `slight` one."""
    usual: dict[str, list[Any]] = {}
    if roles.first_norm or roles.final_norm or choices.norm is not NormPlace.NONE:
        usual |= {"norm_kind": list(NormKind), "epsilon": [1e-5, 1e-6, 1e-12] * slight}
    usual["activation"] = list(Activation)
    if not roles.is_plain:
        usual |= {"read": list(Pooling), "scale": [1.0, _root(roles.width)]}
    if roles.blocks:
        usual["heads"] = [count for count in range(1, roles.width + 1) if roles.width % count == 0 and not roles.heads]
        usual |= {"mask": list(Mask), "tie": list(Tie), "attention": list(Weighting)}
        usual["norm"] = list(NormPlace)[any(block.norms for block in roles.blocks) :]
    if len(roles.readout) > 1 and roles.blocks:
        usual["readout_activation"] = list(Activation)
    if roles.class_token and roles.position:
        usual["class_position"] = list(ClassPosition)
    if roles.final_norm and choices.read is Pooling.MEAN:
        usual["final_norm"] = list(FinalNorm)
    if Activation.LEAKY_RELU in (choices.activation, choices.readout_activation):
        usual["slope"] = [0.01, 0.1, 0.2]
    for name, values in usual.items():
        for value in values:
            if value != getattr(choices, name):
                changes = {name: value}
                if name == "activation" and choices.readout_activation is choices.activation:
                    changes["readout_activation"] = value
                shown = {1.0: "1"}.get(value, "sqrt") if name == "scale" else shlex.quote(str(value))
                yield f"--{name.replace('_', '-')} {shown}", replace(choices, **changes)
