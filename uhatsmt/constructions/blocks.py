"""The blocks of an ordinary encoder, lowered to attention, affine and ReLU layers.

Each function takes the width of the vectors that come in. The maps must fit; the readers of files check that.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from gmpy2 import mpq

from uhatsmt.errors import InputError
from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.languages.transformer import Affine, Attention, Empty, Layer, Nonlinearity, Rectifier, Row
from uhatsmt.programs.nodes import Function, Mask, Tie


@dataclass(frozen=True)
class AttentionHead:
    """One of several heads. All three maps read the block's input; `value` reads it at the picked position."""

    query: Affine
    key: Affine
    value: Affine
    mask: Mask = Mask.NONE
    tie: Tie = Tie.LEFTMOST
    empty: Empty = Empty.SELF
    softmax: mpq | None = None
    rotary: tuple[mpq, ...] = ()


def multi_head(width: int, heads: Sequence[AttentionHead], output: Affine, residual: bool = False) -> list[Layer]:
    """One layer for each head, which appends its values. `output` then maps the values of all heads, in order."""
    layers: list[Layer] = []
    held = width
    for head in heads:
        appended = _stacked(_identity(held), moved(head.value, held))
        rules = head.mask, head.tie, head.empty
        layers.append(Attention(head.query, head.key, appended, *rules, softmax=head.softmax, rotary=head.rotary))
        held = len(appended.rows)
    result = moved(output, width)
    return [*layers, with_residual(width, result) if residual else result]


def feed_forward(
    width: int, hidden: Affine, output: Affine, residual: bool = False, function: Function | None = None
) -> list[Layer]:
    """output(relu(hidden(v))), plus v with `residual`. A `function` takes the place of ReLU."""
    if not residual:
        return [hidden, activation(range(len(hidden.rows)), function), output]
    units = activation(range(width, width + len(hidden.rows)), function)
    return [_stacked(_identity(width), hidden), units, with_residual(width, moved(output, width))]


def gated_feed_forward(
    width: int, hidden: Affine, gated: Affine, output: Affine, function: Function | None
) -> list[Layer]:
    """v + output(function(hidden(v)) * gated(v)), coordinate by coordinate."""
    size = len(hidden.rows)
    units, gate = activation(range(width, width + size), function), tuple(range(width, width + 2 * size))
    inward = _stacked(_identity(width), _stacked(hidden, gated))
    return [inward, units, Nonlinearity(Function.GATE, gate), with_residual(width, moved(output, width))]


def for_leaky_relu(hidden: Affine, output: Affine, slope: mpq) -> tuple[Affine, Affine]:
    """Maps that do with ReLU between them what these do with leaky ReLU, which is relu(x) - slope * relu(-x)."""
    negated = Affine(tuple(tuple((k, -w) for k, w in row) for row in hidden.rows), tuple(-b for b in hidden.bias))
    rows = tuple((*row, *((len(hidden.rows) + k, -slope * w) for k, w in row)) for row in output.rows)
    return _stacked(hidden, negated), replace(output, rows=rows)


def activation(coordinates: range, function: Function | None) -> Layer:
    return Rectifier(frozenset(coordinates)) if function is None else Nonlinearity(function, tuple(coordinates))


def add_norm(
    function: Function, gain: Sequence[Number], bias: Sequence[Number], epsilon: mpq, keep: bool = False
) -> list[Layer]:
    """With `keep`, the vector stays, and its norm is appended."""
    width, start = len(gain), len(gain) * keep
    normalised = Nonlinearity(function, tuple(range(start, start + width)), epsilon)
    scaled = Affine(tuple(((start + k, w),) * (w != 0) for k, w in enumerate(gain)), tuple(bias))
    layers: list[Layer] = [normalised, _stacked(_identity(start), scaled)]
    return [_stacked(_identity(width), _identity(width)), *layers] if keep else layers


def with_residual(width: int, output: Affine) -> Affine:
    """The map that adds the first `width` coordinates of its input to `output`."""
    if len(output.rows) != width:
        raise InputError(f"a residual connection needs as many outputs as inputs, not {len(output.rows)} and {width}")
    return replace(output, rows=tuple(_plus_one(row, column) for column, row in enumerate(output.rows)))


def _plus_one(row: Row, column: int) -> Row:
    weights: dict[int, Number] = dict(row)
    weights[column] = weights.get(column, ZERO) + ONE
    return tuple((k, weights[k]) for k in sorted(weights) if weights[k] != 0)


def _identity(width: int) -> Affine:
    return Affine(tuple(((k, ONE),) for k in range(width)), (ZERO,) * width)


def moved(affine: Affine, offset: int) -> Affine:
    return replace(affine, rows=tuple(tuple([(k + offset, w) for k, w in row]) for row in affine.rows))


def _stacked(top: Affine, bottom: Affine) -> Affine:
    return Affine(top.rows + bottom.rows, top.bias + bottom.bias)
