"""A trained network as a transformer. Each float is taken as the rational that it is.

Under hard attention the factor of the scores changes no choice, and is left out. A class token
stands in front of the word: the letters move one place to the right, the last one onto the end marker.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, assert_never

import numpy as np
from gmpy2 import mpq

from uhatsmt.constructions.blocks import (
    AttentionHead,
    activation,
    add_norm,
    feed_forward,
    for_leaky_relu,
    gated_feed_forward,
    moved,
    multi_head,
    with_residual,
)
from uhatsmt.constructions.spelling import spelt
from uhatsmt.errors import InputError
from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.formats.matrices.reader import position_rule
from uhatsmt.formats.weights.architecture import (
    Activation,
    Block,
    Choices,
    ClassPosition,
    FinalNorm,
    NormKind,
    NormPlace,
    Part,
    Pooling,
    Roles,
    Weighting,
)
from uhatsmt.formats.weights.files import Tensor
from uhatsmt.languages.alphabet import Embedding
from uhatsmt.languages.answers import Kind, default_outputs
from uhatsmt.languages.transformer import (
    FIXED,
    Affine,
    Attention,
    Empty,
    Layer,
    Nonlinearity,
    PositionCoordinate,
    Read,
    Rectifier,
    Transformer,
)
from uhatsmt.programs.nodes import Function, Mask, Tie

_NO_SCORE = Affine((), ())


def build_model(
    roles: Roles,
    choices: Choices,
    inputs: tuple[str, ...],
    alphabet: Sequence[str] | None,
    label: int | None,
    source: str,
    decision: "Decision | None" = None,
) -> tuple[Transformer, str]:
    """The model, and what its answer means. A `decision` takes the place of the usual one, and of the last map."""
    position, layers = _input_layers(roles, choices)
    first_norm, final_norm = (
        _norm(part, roles.width, choices) if part else [] for part in (roles.first_norm, roles.final_norm)
    )
    layers += first_norm
    for block in roles.blocks:
        layers += _block(block, roles, choices)
    pooling: list[Layer] = []
    if choices.read is Pooling.MEAN:
        pooling = [Attention(_NO_SCORE, _NO_SCORE, _selection(roles.width, roles.width), tie=Tie.AVERAGE, origin=FIXED)]
    layers += pooling + final_norm if choices.final_norm is FinalNorm.MEAN else final_norm + pooling
    logits = exact_map(roles.readout[0])
    for part in roles.readout[1:]:
        hidden, logits = _around(choices.readout_activation, logits, exact_map(part), choices)
        layers += [hidden, activation(range(len(hidden.rows)), _function(choices.readout_activation))]
    marked, is_everywhere = roles.class_token is not None, choices.read is Pooling.EVERY
    is_plain = all(layer.is_plain for layer in layers if isinstance(layer, Attention))
    decision = decision or (_classes(logits, label) if is_everywhere else _decision(logits, label, is_plain))
    layers += decision.layers
    if is_everywhere and marked:  # each output goes back to its letter
        layers.append(Attention(_NO_SCORE, _NO_SCORE, _selection(1, 1), Mask.AFTER, empty=Empty.ZERO, origin=FIXED))
    read = Read.FIRST if choices.read is not Pooling.LAST else Read.END if marked else Read.LAST
    embedding = None
    if roles.embedding and alphabet:
        embedding = Embedding(tuple(alphabet), tuple(map(tuple, _exact(roles.embedding.weight))))
    accept, outputs = ((), default_outputs(1)) if is_everywhere else ((ONE,), ())
    rules = read, marked, decision.strict, embedding, source
    model = Transformer(inputs, position, tuple(layers), accept, *rules, kind=decision.kind, outputs=outputs)
    model = spelt(model, {outputs[0]: decision.symbols} if decision.symbols else {})
    return replace(model, predicts_verdict=decision.predicts_verdict), decision.meaning


def _function(chosen: Activation) -> Function | None:
    """None is ReLU, which is a layer of its own kind."""
    match chosen:
        case Activation.RELU | Activation.LEAKY_RELU:
            return None
        case Activation.SILU:
            return Function.SILU
        case Activation.GELU:
            return Function.GELU
        case Activation.GELU_TANH:
            return Function.GELU_TANH
    assert_never(chosen)


def _around(chosen: Activation, before: Affine, after: Affine, choices: Choices) -> tuple[Affine, Affine]:
    """The maps to put on both sides of `_function`."""
    return (
        for_leaky_relu(before, after, mpq(repr(choices.slope))) if chosen is Activation.LEAKY_RELU else (before, after)
    )


def _exact(matrix: Tensor) -> list[list[mpq]]:
    return [list(map(mpq, row)) for row in matrix.tolist()]


def exact_map(part: Part, rows: slice = slice(None)) -> Affine:
    return Affine.of(_exact(part.weight[rows]), None if part.bias is None else map(mpq, part.bias[rows].tolist()))


def _selection(start: int, count: int) -> Affine:
    return Affine(tuple(((start + k, ONE),) for k in range(count)), (ZERO,) * count)


def _input_layers(roles: Roles, choices: Choices) -> tuple[tuple[PositionCoordinate, ...], list[Layer]]:
    """The positional coordinates, and the layers that add them to the scaled and projected letter."""
    position: list[PositionCoordinate] = []
    layers: list[Layer] = []
    scale, letter = mpq(choices.scale), exact_map(roles.projection or Part("", np.eye(roles.width)))
    bias = tuple(scale * value for value in letter.bias)
    rows: list[list[tuple[int, Number]]] = [[] for _ in bias]
    if roles.position:
        skipped = bool(roles.class_token) and choices.class_position is ClassPosition.NONE
        position += [(ZERO,) * skipped + tuple(column) for column in _exact(roles.position.weight.T)]
        rows = [[(k, ONE)] for k in range(roles.width)]
    if roles.class_token:
        for row, value, offset in zip(rows, _exact(roles.class_token.weight)[0], bias, strict=True):
            row += [(len(position), value - offset)] * (value != offset)
        position.append(position_rule("i = 1"))
        own, previous = _selection(0, len(position)), _selection(2 * len(position) + roles.dimension, roles.dimension)
        shifted = Affine(own.rows + previous.rows, own.bias + previous.bias)
        layers.append(Attention(_NO_SCORE, _NO_SCORE, shifted, Mask.BEFORE, Tie.RIGHTMOST, Empty.ZERO, origin=FIXED))
    summed = [
        (*row, *((len(position) + k, scale * w) for k, w in rest)) for row, rest in zip(rows, letter.rows, strict=True)
    ]
    if position or roles.projection or scale != 1:
        layers.append(Affine(tuple(summed), bias))
    return tuple(position), layers


def _block(block: Block, roles: Roles, choices: Choices) -> list[Layer]:
    """A layer norm that comes before a part is appended to the vector, and the part's first maps read it there."""
    width, before, layers = roles.width, choices.norm is NormPlace.BEFORE, []
    for step in range(1 + bool(block.feed_forward)):
        norm = _norm(block.norms[step] if block.norms else None, width, choices, keep=before)
        part = (_feed_forward if step else _attention)(block, roles, choices, width * before)
        layers += norm * before + part + norm * (choices.norm is NormPlace.AFTER)
    return layers


def _norm(part: Part | None, width: int, choices: Choices, keep: bool = False) -> list[Layer]:
    gain = np.ones(width) if part is None else part.weight
    bias = np.zeros(width) if part is None or part.bias is None else part.bias
    gains, biases = _exact(np.stack([gain, bias]))
    function = Function.RMS_NORM if choices.norm_kind is NormKind.RMS else Function.LAYER_NORM
    return add_norm(function, gains, biases, mpq(repr(choices.epsilon)), keep)


def _attention(block: Block, roles: Roles, choices: Choices, start: int) -> list[Layer]:
    width, inner, size, heads = roles.width, block.inner_width, block.inner_width // choices.heads, []
    softmax = mpq(block.factor(choices.heads)) if choices.attention is Weighting.SOFTMAX else None
    rules = choices.mask, choices.tie, Empty.SELF, softmax, tuple(map(mpq, roles.rotary))
    for first in range(0, inner, size):
        rows = (slice(k, k + size) for k in range(first, 3 * inner, inner))
        query, key, value = (moved(exact_map(block.attention, part), start) for part in rows)
        heads.append(AttentionHead(query, key, value, *rules))
    *picks, mixing = multi_head(start + width, heads, exact_map(block.mixing))
    assert isinstance(mixing, Affine)
    return [*picks, with_residual(width, mixing)]


def _feed_forward(block: Block, roles: Roles, choices: Choices, start: int) -> list[Layer]:
    hidden, output = map(exact_map, block.feed_forward)
    hidden, output = _around(choices.activation, moved(hidden, start), output, choices)
    if block.gated is None:
        return feed_forward(roles.width, hidden, output, True, _function(choices.activation))
    gated, copies = moved(exact_map(block.gated), start), len(hidden.rows) // len(block.gated.weight)
    gated = Affine(gated.rows * copies, gated.bias * copies)  # leaky ReLU has two units for each
    return gated_feed_forward(roles.width, hidden, gated, output, _function(choices.activation))


class Decision(NamedTuple):
    layers: list[Layer]  # they leave one number
    meaning: str
    kind: Kind = Kind.ACCEPT
    strict: bool = True
    predicts_verdict: bool = False
    symbols: tuple[str, ...] = ()  # for an output, those that its numbers stand for


def argmax_layers(classes: int) -> list[Layer]:
    return [Nonlinearity(Function.ARGMAX, tuple(range(classes))), _selection(0, 1)]


def _classes(logits: Affine, label: int | None) -> Decision:
    if label is not None:
        raise InputError("--label is for a read-out at one position; with --read every, the outputs are the classes")
    if len(logits.rows) > 1:
        return Decision(
            [logits, *argmax_layers(len(logits.rows))], "y is the class with the largest output", Kind.OUTPUT
        )
    against_zero = Affine(((), *logits.rows), (ZERO, *logits.bias))
    return Decision([against_zero, *argmax_layers(2)], "y is 1 where its output is above 0, and else 0", Kind.OUTPUT)


def _decision(logits: Affine, label: int | None, has_plain_heads: bool) -> Decision:
    classes = len(logits.rows)
    if classes == 1:
        if label is not None:
            raise InputError("--label is for a read-out with several classes, and this one has a single output")
        return Decision([logits], "accepts when its output is above 0")
    if label is None and classes > 2:
        return Decision([logits, *argmax_layers(classes)], f"predicts the class, from 0 to {classes - 1}", Kind.PREDICT)
    if label is None:
        verdict = _decision(logits, 1, has_plain_heads)
        return verdict._replace(meaning="predicts the class, and accepts class 1", predicts_verdict=True)
    if not 0 <= label < classes:
        raise InputError(f"the read-out has {classes} classes; give --label from 0 to {classes - 1}")
    others = [k for k in range(classes) if k != label]
    deficits = Affine(tuple(tuple(sorted([(label, -ONE), (k, ONE)])) for k in others), (ZERO,) * len(others))
    total = Affine.of([[-ONE] * len(others)])
    if classes == 2:  # argmax gives a tie to class 0
        return Decision([logits, deficits, total], f"accepts when class {label} wins", strict=label == 1)
    # The total is the simplest for solvers. But it is 0 on every accepted word, which floats alone could never confirm.
    margin: list[Layer] = [Rectifier(frozenset(range(len(others)))), total]
    if not has_plain_heads:
        margin = [*_largest(len(others)), Affine.of([[-ONE]])]
    return Decision([logits, deficits, *margin], f"accepts when no class beats class {label}", strict=False)


def _largest(count: int) -> Iterator[Layer]:
    """They leave the largest coordinate. Each step halves their number, since max(a, b) is a + relu(b - a)."""
    while count > 1:
        kept, pairs = count - count // 2, range(count // 2)
        gaps = tuple(((k, -ONE), (kept + k, ONE)) for k in pairs)
        sums = tuple(((k, ONE), (kept + k, ONE))[: 1 + (k in pairs)] for k in range(kept))
        yield Affine(_selection(0, kept).rows + gaps, (ZERO,) * count)
        yield Rectifier(frozenset(range(kept, count)))
        yield Affine(sums, (ZERO,) * kept)
        count = kept
