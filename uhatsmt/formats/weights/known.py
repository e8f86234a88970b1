"""What the readers of known libraries share. There each tensor has a fixed name, so no role is guessed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from uhatsmt.errors import InputError
from uhatsmt.formats.decimals import excerpt
from uhatsmt.formats.weights.architecture import Part, Roles
from uhatsmt.formats.weights.files import Tensor

_LARGEST_BASE = 1e30  # no angle then underflows


@dataclass(frozen=True)
class Known:
    roles: Roles
    options: dict[str, str]  # those of an import, as the library fixes them


def refuse_other_values(settings: Mapping[str, Any], modelled: Mapping[str, tuple[Any, ...]]) -> None:
    """`modelled` has the values that a setting may take, if it is there."""
    for name, values in modelled.items():
        if name in settings and settings[name] not in values:
            shown = "set" if isinstance(settings[name], Mapping) else excerpt(str(settings[name]))
            raise InputError(f"{name} is {shown}, which is not modelled")


def joint_attention(name: str, query: Part, key: Part, value: Part, heads: int, halves: int = 0) -> Part:
    """One map for all three. Heads that share their keys and values get a copy each.

    A rotary pair must be neighbours. `halves` is the number of pairs that stand that far apart in each head instead.
    """
    size, groups = len(query.weight) // heads, len(key.weight) * heads // len(query.weight)
    if not groups or heads % groups or len(query.weight) != size * heads or len(key.weight) != size * groups:
        raise InputError(f"{excerpt(name)}: its keys do not divide among {heads} heads")
    if 2 * halves > size:
        raise InputError(f"{excerpt(name)}: a head has only {size} coordinates to turn")
    paired = np.array([*np.arange(2 * halves).reshape(2, -1).T.ravel(), *range(2 * halves, size)])
    own, shared = np.arange(heads)[:, None] * size, np.arange(heads)[:, None] // (heads // groups) * size
    maps = [(query, own + paired), (key, shared + paired), (value, shared + np.arange(size))]
    weight = np.vstack([part.weight[rows.ravel()] for part, rows in maps])
    biases = [np.zeros(rows.size) if part.bias is None else part.bias[rows.ravel()] for part, rows in maps]
    return Part(name, weight, np.concatenate(biases))


def rotary_angles(base: float, pairs: int) -> tuple[float, ...]:
    """In single precision, as the libraries keep them. Above 1, an angle's last bit would soon matter."""
    if not 1 <= base <= _LARGEST_BASE:
        raise InputError(f"the base of the rotary positions is {base:g}; only 1 to {_LARGEST_BASE:g} are modelled")
    angles: Tensor = (base ** -(np.arange(pairs) / pairs)).astype(np.float32)
    return tuple(angles.tolist())
