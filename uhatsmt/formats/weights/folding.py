"""Standardised inputs and batch norm in eval mode. Both are affine, and are folded into a linear map, in doubles."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from uhatsmt.errors import InputError
from uhatsmt.formats.decimals import excerpt
from uhatsmt.formats.weights.architecture import Part, Roles
from uhatsmt.formats.weights.files import Tensor, Tensors, check_finite

_MEAN = re.compile(r"((?:.*[._])?)(mean|mu)", re.IGNORECASE).fullmatch
_DEVIATIONS = ("std", "sigma", "scale", "stdev")
_NUMBERED = re.compile(r"(.*?)(\d+)").fullmatch


@dataclass(frozen=True)
class Rescaling:
    """From x to (x - mean) / deviation * gain + bias."""

    name: str
    mean: Tensor
    spread: Tensor  # the variance for batch norm, and otherwise the deviation
    is_batch_norm: bool = False
    gain: Tensor = 1.0
    bias: Tensor = 0.0


def without_rescalings(tensors: Tensors) -> tuple[Tensors, list[Rescaling]]:
    rest, found = dict(tensors), []
    for name in tensors:
        if name.endswith(".running_mean") and f"{(module := name.rpartition('.')[0])}.running_var" in rest:
            mean, variance = rest.pop(name), rest.pop(f"{module}.running_var")
            rest.pop(f"{module}.num_batches_tracked", None)
            gain, bias = rest.pop(f"{module}.weight", mean * 0 + 1), rest.pop(f"{module}.bias", mean * 0)
            if mean.ndim != 1 or not mean.shape == variance.shape == gain.shape == bias.shape:
                raise InputError(f"{excerpt(module)}: the tensors of a batch norm must be vectors of one size")
            found.append(Rescaling(module, mean, variance, True, gain, bias))
        elif (match := _MEAN(name)) and (others := [match[1] + end for end in _DEVIATIONS if match[1] + end in rest]):
            found.append(Rescaling(f"{name} and {others[0]}", rest.pop(name).ravel(), rest.pop(others[0]).ravel()))
    return rest, found


def folded(roles: Roles, rescalings: Sequence[Rescaling], epsilon: float) -> tuple[Roles, list[str]]:
    """With a note on where each went."""
    reads_numbers = roles.embedding is None
    needs_projection = any(not each.is_batch_norm or len(each.mean) == roles.width for each in rescalings)
    if reads_numbers and needs_projection and roles.projection is None and not roles.is_plain:
        roles = replace(roles, projection=Part("the inputs", np.eye(roles.width)))
    maps, notes = [*filter(None, [roles.projection]), *roles.readout], []
    # What comes first on the way is folded last, so inputs are standardised before any batch norm.
    for each in sorted(rescalings, key=lambda each: not each.is_batch_norm):
        if not each.is_batch_norm and not reads_numbers:
            raise InputError(f"{excerpt(each.name)}: only inputs that are numbers can be standardised")
        number, is_after = _place(each, maps) if each.is_batch_norm else (0, False)
        maps[number] = _with(each, maps[number], is_after, epsilon)
        notes.append(f"{each.name} {'after' if is_after else 'before'} {maps[number].name}")
    projection = maps.pop(0) if roles.projection else None
    return replace(roles, projection=projection, readout=tuple(maps)), notes


def _place(norm: Rescaling, maps: Sequence[Part]) -> tuple[int, bool]:
    """The map that a batch norm stands beside, and whether it comes after that."""
    size = len(norm.mean)
    after = [k for k, part in enumerate(maps) if len(part.weight) == size]
    before = [k for k, part in enumerate(maps) if part.weight.shape[1] == size]
    numbered = {k: (match[1], int(match[2])) for k, part in enumerate(maps) if (match := _NUMBERED(part.name))}
    if (own := _NUMBERED(norm.name)) and re.fullmatch(r"(.*\.)?", own[1]) and own[1] in dict(numbered.values()):
        places = {k: number - int(own[2]) for k, (stem, number) in numbered.items() if stem == own[1]}  # a Sequential
        after = [k for k in after if places.get(k) == -1]
        before = [] if after else [k for k in before if places.get(k, 0) > 0][:1]
    elif own and (partners := [k for k in after if k in numbered and numbered[k][1] == int(own[2])]):  # fc1 and bn1
        after, before = partners, []
    else:  # between two maps, it usually comes before the activation
        before = [k for k in before if k - 1 not in after]
    if len(after) + len(before) != 1:
        advice = "number it and its linear map as neighbours of an nn.Sequential, with --rename"
        raise InputError(f"{excerpt(norm.name)}: batch norm must stand beside the projection or the read-out; {advice}")
    return (*after, *before)[0], bool(after)


def _with(rescaling: Rescaling, part: Part, is_after: bool, epsilon: float) -> Part:
    size = part.weight.shape[not is_after]
    if not {len(rescaling.mean), len(rescaling.spread)} <= {1, size}:
        raise InputError(f"{excerpt(rescaling.name)}: expected one number for each of the {size} inputs")
    with np.errstate(all="ignore"):
        deviation = np.sqrt(rescaling.spread + epsilon) if rescaling.is_batch_norm else rescaling.spread
        factor = rescaling.gain / deviation * np.ones(size)
        shift, bias = rescaling.bias - rescaling.mean * factor, 0 if part.bias is None else part.bias
        weight = part.weight * (factor[:, None] if is_after else factor)
        bias = bias * factor + shift if is_after else part.weight @ shift + bias
    check_finite(f"{part.name} with {rescaling.name}", np.column_stack([weight, bias]))
    return Part(part.name, weight, bias)
