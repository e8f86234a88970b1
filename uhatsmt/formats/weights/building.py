"""A trained network as a hard-attention transformer. Each float is taken as the rational that it is.

Argmax takes the place of softmax. The factor 1/sqrt(d) of the scores changes no choice, and is left out. A class
token stands in front of the word: the letters move one place to the right, the last one onto the end marker.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, assert_never

import numpy as np
from gmpy2 import mpq

from uhatsmt.constructions.blocks import (
    AttentionHead,
    activation,
    add_layer_norm,
    feed_forward,
    moved,
    multi_head,
    with_residual,
)
from uhatsmt.errors import InputError
from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.formats.matrices.reader import position_rule
from uhatsmt.formats.weights.architecture import (
    Activation,
    Block,
    Choices,
    ClassPosition,
    FinalNorm,
    NormPlace,
    Part,
    Pooling,
    Roles,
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
) -> tuple[Transformer, str]:
    """The model, and what its answer means."""
    position, layers = _input_layers(roles, choices)
    first_norm, final_norm = (
        _norm(part, roles.width, choices) if part else [] for part in (roles.first_norm, roles.final_norm)
    )
    layers += first_norm
    for block in roles.blocks:
        layers += _block(block, roles.width, choices)
    pooling: list[Layer] = []
    if choices.read is Pooling.MEAN:
        pooling = [Attention(_NO_SCORE, _NO_SCORE, _selection(roles.width, roles.width), tie=Tie.AVERAGE, origin=FIXED)]
    layers += pooling + final_norm if choices.final_norm is FinalNorm.MEAN else final_norm + pooling
    for part in roles.readout[:-1]:
        layers += [_affine(part), activation(range(len(part.weight)), _function(choices.readout_activation))]
    marked, is_everywhere = roles.class_token is not None, choices.read is Pooling.EVERY
    decision = _classes(roles.readout[-1], label) if is_everywhere else _decision(roles.readout[-1], label)
    layers += decision.layers
    if is_everywhere and marked:  # each output goes back to its letter
        layers.append(Attention(_NO_SCORE, _NO_SCORE, _selection(1, 1), Mask.AFTER, origin=FIXED))
    read = Read.FIRST if choices.read is not Pooling.LAST else Read.END if marked else Read.LAST
    embedding = None
    if roles.embedding and alphabet:
        embedding = Embedding(tuple(alphabet), tuple(map(tuple, _exact(roles.embedding.weight))))
    accept, outputs = ((), default_outputs(1)) if is_everywhere else ((ONE,), ())
    rules = read, marked, decision.strict, embedding, source
    model = Transformer(inputs, position, tuple(layers), accept, *rules, kind=decision.kind, outputs=outputs)
    return replace(model, predicts_verdict=decision.predicts_verdict), decision.meaning


def _function(chosen: Activation) -> Function | None:
    """None is ReLU, which is a layer of its own kind."""
    match chosen:
        case Activation.RELU:
            return None
        case Activation.GELU:
            return Function.GELU
        case Activation.GELU_TANH:
            return Function.GELU_TANH
    assert_never(chosen)


def _exact(matrix: Tensor) -> list[list[mpq]]:
    return [list(map(mpq, row)) for row in matrix.tolist()]


def _affine(part: Part, rows: slice = slice(None)) -> Affine:
    return Affine.of(_exact(part.weight[rows]), None if part.bias is None else map(mpq, part.bias[rows].tolist()))


def _selection(start: int, count: int) -> Affine:
    return Affine(tuple(((start + k, ONE),) for k in range(count)), (ZERO,) * count)


def _input_layers(roles: Roles, choices: Choices) -> tuple[tuple[PositionCoordinate, ...], list[Layer]]:
    """The positional coordinates, and the layers that add them to the scaled and projected letter."""
    position: list[PositionCoordinate] = []
    layers: list[Layer] = []
    scale, letter = mpq(choices.scale), _affine(roles.projection or Part("", np.eye(roles.width)))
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


def _block(block: Block, width: int, choices: Choices) -> list[Layer]:
    """A layer norm that comes before a part is appended to the vector, and the part's first maps read it there."""
    before, layers = choices.norm is NormPlace.BEFORE, []
    for step in range(1 + bool(block.feed_forward)):
        norm = _norm(block.norms[step] if block.norms else None, width, choices, keep=before)
        part = (_feed_forward if step else _attention)(block, width, choices, width * before)
        layers += norm * before + part + norm * (choices.norm is NormPlace.AFTER)
    return layers


def _norm(part: Part | None, width: int, choices: Choices, keep: bool = False) -> list[Layer]:
    gain = np.ones(width) if part is None else part.weight
    bias = np.zeros(width) if part is None or part.bias is None else part.bias
    gains, biases = _exact(np.stack([gain, bias]))
    return add_layer_norm(gains, biases, mpq(repr(choices.epsilon)), keep)


def _attention(block: Block, width: int, choices: Choices, start: int) -> list[Layer]:
    size, heads = width // choices.heads, []
    for first in range(0, width, size):
        rows = (slice(k, k + size) for k in range(first, 3 * width, width))
        query, key, value = (moved(_affine(block.attention, part), start) for part in rows)
        heads.append(AttentionHead(query, key, value, choices.mask, choices.tie))
    *picks, mixing = multi_head(start + width, heads, _affine(block.mixing))
    assert isinstance(mixing, Affine)
    return [*picks, with_residual(width, mixing)]


def _feed_forward(block: Block, width: int, choices: Choices, start: int) -> list[Layer]:
    hidden, output = map(_affine, block.feed_forward)
    return feed_forward(width, moved(hidden, start), output, True, _function(choices.activation))


class _Decision(NamedTuple):
    layers: list[Layer]  # they leave one number
    meaning: str
    kind: Kind = Kind.ACCEPT
    strict: bool = True
    predicts_verdict: bool = False


def _argmax(classes: int) -> list[Layer]:
    return [Nonlinearity(Function.ARGMAX, tuple(range(classes))), _selection(0, 1)]


def _classes(readout: Part, label: int | None) -> _Decision:
    logits = _affine(readout)
    if label is not None:
        raise InputError("--label is for a read-out at one position; with --read every, the outputs are the classes")
    if len(logits.rows) > 1:
        return _Decision([logits, *_argmax(len(logits.rows))], "y is the class with the largest output", Kind.OUTPUT)
    against_zero = Affine(((), *logits.rows), (ZERO, *logits.bias))
    return _Decision([against_zero, *_argmax(2)], "y is 1 where its output is above 0, and else 0", Kind.OUTPUT)


def _decision(readout: Part, label: int | None) -> _Decision:
    classes, logits = len(readout.weight), _affine(readout)
    if classes == 1:
        if label is not None:
            raise InputError("--label is for a read-out with several classes, and this one has a single output")
        return _Decision([logits], "accepts when its output is above 0")
    if label is None and classes > 2:
        return _Decision([logits, *_argmax(classes)], f"predicts the class, from 0 to {classes - 1}", Kind.PREDICT)
    if label is None:
        return _decision(readout, 1)._replace(meaning="predicts the class, and accepts class 1", predicts_verdict=True)
    if not 0 <= label < classes:
        raise InputError(f"the read-out has {classes} classes; give --label from 0 to {classes - 1}")
    others = [k for k in range(classes) if k != label]
    deficits = Affine(tuple(tuple(sorted([(label, -ONE), (k, ONE)])) for k in others), (ZERO,) * len(others))
    total = Affine.of([[-ONE] * len(others)])
    if classes == 2:  # argmax gives a tie to class 0
        return _Decision([logits, deficits, total], f"accepts when class {label} wins", strict=label == 1)
    layers: list[Layer] = [logits, deficits, Rectifier(frozenset(range(len(others)))), total]
    return _Decision(layers, f"accepts when no class beats class {label}", strict=False)
