"""A model as the steps of its forward pass, each of which makes a new vector from earlier ones.

A model's layers carry every coordinate along, so most of their rows only copy. Here copies cost nothing, and a sparse
map is composed, exactly, with the map that follows it.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias, assert_never

import numpy as np
from gmpy2 import mpq

from uhatsmt.decide.rounding import RAISED, ROUNDING
from uhatsmt.decide.tokens.balls import TINY, Array, nearest, spectral_bound
from uhatsmt.decide.tokens.rounds import has_score
from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.languages.transformer import Affine, Attention, Nonlinearity, Rectifier, Row, Transformer
from uhatsmt.programs.nodes import Function


class Weights:
    """A matrix in doubles, for some neighbouring rows of a vector."""

    def __init__(self, matrix: Array, rows: slice, terms: int) -> None:
        """`terms` is the number of products in the longest sum that it is a part of."""
        self.matrix, self.rows = matrix, rows
        self.is_identity = matrix.shape[0] == matrix.shape[1] and np.array_equal(matrix, np.eye(len(matrix)))
        size = 1.0 if self.is_identity else spectral_bound(np.abs(matrix), 2)
        self.size = size * RAISED  # a bound on the spectral norm of the weights' sizes
        self.roundings = terms + 4
        # A bound on the spectral norm of the exact weights.
        self.stretch = (1.0 if self.is_identity else spectral_bound(matrix)) + size * ROUNDING + TINY * matrix.size

    @cached_property
    def singles(self) -> Array:
        return self.matrix.astype(np.float32)


@dataclass(frozen=True, eq=False)
class Input:
    width: int
    is_letter: bool  # or else it has the positional coordinates


@dataclass(frozen=True, eq=False)
class Sum:
    width: int
    terms: tuple[tuple["Step", Weights], ...]
    bias: Array  # a column

    @cached_property
    def bias_length(self) -> float:
        return float(np.linalg.norm(self.bias)) * RAISED


@dataclass(frozen=True, eq=False)
class Apply:
    width: int
    function: Function | None  # None is ReLU
    arguments: tuple["Step", ...]  # a gate has two
    epsilon: float = 0.0


@dataclass(frozen=True, eq=False)
class Turn:
    """Rotary positions."""

    width: int
    source: "Step"
    angles: tuple[mpq, ...]


@dataclass(frozen=True, eq=False)
class Attend:
    width: int
    head: Attention
    value: "Step"
    scoring: tuple["Step", ...]  # the query, with the factor of softmax in it, and the key; or none, without a score


Step: TypeAlias = Input | Sum | Apply | Turn | Attend


def sources(step: Step) -> tuple[Step, ...]:
    match step:
        case Input():
            return ()
        case Sum():
            return tuple(source for source, _ in step.terms)
        case Apply():
            return step.arguments
        case Turn():
            return (step.source,)
        case Attend():
            return step.value, *step.scoring
    assert_never(step)


@dataclass(eq=False)
class _Form:
    """One coordinate, as a sum of rows of steps. Its copies are the same object."""

    terms: dict[tuple[Step, int], Number]
    constant: Number = ZERO


def last_step(model: Transformer) -> Step:
    """The one that gives the model's last vector."""
    vector = _rows_of(Input(len(model.position), False)) + _rows_of(Input(len(model.inputs), True))
    for layer in model.layers:
        match layer:
            case Affine():
                vector = _mapped(layer.rows, layer.bias, vector)
            case Rectifier() | Nonlinearity():
                changed = _applied(layer, vector)
                vector = [changed.get(k, form) for k, form in enumerate(vector)]
            case Attention():
                vector = _attended(layer, vector)
            case _:
                assert_never(layer)
    return _computed(vector)


def _rows_of(step: Step) -> list[_Form]:
    return [_Form({(step, row): ONE}) for row in range(step.width)]


def _mapped(rows: Sequence[Row], biases: Iterable[Number], vector: Sequence[_Form]) -> list[_Form]:
    """Sums that are to be summed again are computed first, as the composed map would be dense."""
    mixed = sorted({k for row in rows if len(row) > 1 for k, _ in row})
    if sums := list(dict.fromkeys(vector[k] for k in mixed if len(vector[k].terms) > 1)):
        _computed(sums)
    return [_combined(row, bias, vector) for row, bias in zip(rows, biases, strict=True)]


def _combined(row: Row, bias: Number, vector: Sequence[_Form]) -> _Form:
    if len(row) == 1 and row[0][1] == 1 and bias == 0:
        return vector[row[0][0]]
    terms: dict[tuple[Step, int], Number] = {}
    for k, weight in row:
        if vector[k].constant != 0:
            bias = bias + weight * vector[k].constant
        for place, factor in vector[k].terms.items():
            terms[place] = terms.get(place, ZERO) + weight * factor
    return _Form(terms, bias)


def _computed(forms: Sequence[_Form]) -> Step:
    """A step with these rows. Each form that was a sum becomes its row, so that it is not computed again."""
    entries: dict[Step, list[tuple[int, int, Number]]] = defaultdict(list)
    for row, form in enumerate(forms):
        for (source, column), weight in form.terms.items():
            entries[source].append((row, column, weight))
    if len(entries) == 1 and all(form.constant == 0 for form in forms):
        ((source, found),) = entries.items()
        if source.width == len(forms) and found == [(k, k, ONE) for k in range(len(forms))]:
            return source
    longest = max((len(form.terms) for form in forms), default=0) + len(entries)
    bias = nearest(form.constant for form in forms)[:, None]
    terms = tuple((source, _weights(found, len(forms), longest)) for source, found in entries.items())
    step = Sum(len(forms), terms, bias)
    for row, form in enumerate(forms):
        if len(form.terms) > 1:
            form.terms, form.constant = {(step, row): ONE}, ZERO
    return step


def _weights(entries: Sequence[tuple[int, int, Number]], height: int, terms: int) -> Weights:
    rows, columns, weights = zip(*entries, strict=True)
    used = slice(min(columns), max(columns) + 1)
    matrix = np.zeros((height, used.stop - used.start))
    matrix[rows, np.array(columns) - used.start] = nearest(weights)
    return Weights(matrix, used, terms)


def _applied(layer: Rectifier | Nonlinearity, vector: Sequence[_Form]) -> dict[int, _Form]:
    """The coordinates that change."""
    coordinates = sorted(layer.coordinates) if isinstance(layer, Rectifier) else layer.coordinates
    given = [vector[k] for k in coordinates]
    if isinstance(layer, Rectifier):
        step = Apply(len(given), None, (_computed(given),))
    elif layer.function is Function.GATE:
        half = len(given) // 2
        step = Apply(half, layer.function, (_computed(given[:half]), _computed(given[half:])))
    elif layer.function is Function.ARGMAX:
        step = Apply(1, layer.function, (_computed(_untied(given)),))
    else:
        step = Apply(len(given), layer.function, (_computed(given),), float(nearest([layer.epsilon])[0]))
    return dict(zip(coordinates, _rows_of(step), strict=False))


def _untied(scores: Sequence[_Form]) -> list[_Form]:
    """A copy of an earlier score never wins. It is lowered, as floats could not settle the tie on any word."""
    first: dict[object, int] = {}
    return [
        form
        if first.setdefault((frozenset(form.terms.items()), form.constant), k) == k
        else _Form(form.terms, form.constant - ONE)
        for k, form in enumerate(scores)
    ]


def _attended(head: Attention, vector: Sequence[_Form]) -> list[_Form]:
    """The attended vector passes through the output map first, so that only the results are picked."""
    width, rows, values = len(vector), list[Row](), list[Row]()
    for row in head.output.rows:
        own = tuple((k, weight) for k, weight in row if k < width)
        if theirs := tuple((k - width, weight) for k, weight in row if k >= width):
            own += ((width + len(values), ONE),)
            values.append(theirs)
        rows.append(own)
    picked: list[_Form] = []
    if values:
        value = _computed(_mapped(values, [ZERO] * len(values), vector))
        picked = _rows_of(Attend(len(values), head, value, _scoring(head, vector) if has_score(head) else ()))
    return _mapped(rows, head.output.bias, [*vector, *picked])


def _scoring(head: Attention, vector: Sequence[_Form]) -> tuple[Step, ...]:
    query, key = (_mapped(side.rows, side.bias, vector) for side in (head.query, head.key))
    if head.softmax is not None:
        query = [_combined(((0, head.softmax),), ZERO, [form]) for form in query]
    steps = _computed(query), _computed(key)
    return tuple(Turn(step.width, step, head.rotary) for step in steps) if head.rotary else steps
