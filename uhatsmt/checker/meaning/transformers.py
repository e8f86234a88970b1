"""Transformers, layer by layer, as docs/models.md defines them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import assert_never

from gmpy2 import mpq

from uhatsmt.checker.columns import (
    ONE,
    ZERO,
    I,
    J,
    N,
    arbitrary,
    at,
    best,
    call,
    column,
    constant,
    found,
    pick,
    running_sum,
)
from uhatsmt.checker.meaning.arithmetic import Reading, as_number, relu
from uhatsmt.checker.meaning.formulas import PositionRules
from uhatsmt.checker.terms import TRUE, Term, choice, equal, linear, number, substitute
from uhatsmt.errors import UndecidedError
from uhatsmt.exact.numbers import Number
from uhatsmt.languages.expression import Expression
from uhatsmt.languages.transformer import Affine, Attention, Nonlinearity, Rectifier, Transformer
from uhatsmt.programs.nodes import Function, Tie


def last_vector(model: Transformer, reading: Reading, rules: Sequence[Tie] = ()) -> list[Term]:
    *_, vector = vectors(model, reading, rules)
    return vector


def vectors(model: Transformer, reading: Reading, rules: Sequence[Tie] = ()) -> Iterator[list[Term]]:
    """The input at position I, and what each layer leaves there. The user's heads may take any of `rules` for ties."""
    last = N + int(model.end_marker)
    vector = _positions(model, reading, last) + _letter(model, reading)
    for place, layer in enumerate(model.layers):
        yield list(vector)
        match layer:
            case Affine():
                vector = _affine(layer, vector)
            case Rectifier():
                vector = [relu(value) if k in layer.coordinates else value for k, value in enumerate(vector)]
            case Attention():
                vector = _with_any_rule(layer, place, vector, last, rules)
            case Nonlinearity():
                vector[layer.coordinates[0]] = _first_coordinate(layer, vector)
            case _:
                assert_never(layer)
    yield vector


def read_out(model: Transformer, reading: Reading, rules: Sequence[Tie] = ()) -> Term:
    """The predicted number, or the one whose sign decides acceptance."""
    margin = _dot(list(zip(last_vector(model, reading, rules), model.accept, strict=True)))
    return at(margin, {"first": ONE, "last": N, "end": N + 1}[model.read])


def accepts(model: Transformer, reading: Reading, rules: Sequence[Tie] = ()) -> Term:
    margin = read_out(model, reading, rules)
    return margin > 0 if model.strict else margin >= 0


def _positions(model: Transformer, reading: Reading, last: Term) -> list[Term]:
    rules, vector = PositionRules(), []
    for rule in model.position:
        if isinstance(rule, Expression):
            vector.append(as_number(rules.value(rule).term))
        else:
            vector.append(table(list(map(constant, rule))))
            reading.requirements.append(last <= len(rule))
    reading.require(rules.conditions, last)
    return vector


def _letter(model: Transformer, reading: Reading) -> list[Term]:
    """It is zero at the end marker."""
    names = model.embedding.symbols if model.embedding else model.inputs
    given = [reading.names[name] for name in names]
    if model.end_marker:
        given = [column(choice(I <= N, value, ZERO)) for value in given]
    if model.embedding is None:
        return given
    return [_dot(list(zip(given, weights, strict=True))) for weights in zip(*model.embedding.vectors, strict=True)]


def _dot(pairs: Sequence[tuple[Term, Number]]) -> Term:
    return linear((term, weight) if isinstance(weight, mpq) else (term * constant(weight), 1) for term, weight in pairs)


def _affine(layer: Affine, vector: Sequence[Term]) -> list[Term]:
    rows = zip(layer.rows, layer.bias, strict=True)
    return [_dot([(ONE, bias), *[(vector[k], weight) for k, weight in row]]) for row, bias in rows]


def _with_any_rule(layer: Attention, place: int, given: Sequence[Term], last: Term, rules: Sequence[Tie]) -> list[Term]:
    """An arbitrary number decides whether the head takes each rule, so a claim is about all the ways to choose."""
    vector = _attention(layer, given, last)
    if layer.origin and layer.origin.is_helper:
        return vector
    head = layer.origin.number if layer.origin else -1 - place  # layers that come from one head choose alike
    for rule in rules:
        if rule != layer.tie:
            is_taken = arbitrary(f"{layer.tie} {rule} {head}") > 0
            pairs = zip(_attention(replace(layer, tie=rule), given, last), vector, strict=True)
            vector = [own if other is own else column(choice(is_taken, other, own)) for other, own in pairs]
    return vector


def _attention(layer: Attention, vector: Sequence[Term], last: Term) -> list[Term]:
    if layer.softmax is not None or layer.rotary:
        raise UndecidedError("the checker has no axioms for softmax or rotary positions")
    pairs = zip(_affine(layer.query, vector), _affine(layer.key, vector), strict=True)
    score = column(linear((column(query) * at(column(key), J), 1) for query, key in pairs))
    windows = {"none": (ONE, last), "j>i": (I + 1, last), "j>=i": (I, last), "j<i": (ONE, I - 1), "j<=i": (ONE, I)}
    low, high = windows[layer.mask]
    head = best(low, high, TRUE, score, leftmost=layer.tie.step > 0)

    def over_ties(value: Term) -> Term:
        total = running_sum(choice(equal(score, substitute(score, {J: head})), value, ZERO))
        return substitute(total, {J: high}) - substitute(total, {J: low - 1})

    width, result = len(vector), []
    for row, bias in zip(layer.output.rows, layer.output.bias, strict=True):
        # The output map is linear, so its part for the attended vector may be applied before that is picked.
        value = _dot([(vector[k - width], weight) for k, weight in row if k >= width])
        fallback = value if layer.empty == "self" else ZERO
        if value is not ZERO and layer.tie.averages:
            value = column(choice(found(head), call("/", over_ties(at(value, J)), over_ties(ONE)), fallback))
        elif value is not ZERO:
            value = pick(head, at(value, J), fallback)
        result.append(value + _dot([(ONE, bias), *[(vector[k], weight) for k, weight in row if k < width]]))
    return result


def _first_coordinate(layer: Nonlinearity, vector: Sequence[Term]) -> Term:
    """The one function that has a meaning here changes no other coordinate."""
    match layer.function:
        case Function.ARGMAX:
            return _argmax([vector[k] for k in layer.coordinates])
        case _:
            raise UndecidedError(f"the checker has no axioms for {layer.function}")


def _argmax(values: Sequence[Term]) -> Term:
    """The first wins a tie."""
    place, largest = ZERO, values[0]
    for k, value in enumerate(values[1:], 1):
        place, largest = choice(value > largest, number(k), place), largest + relu(value - largest)
    return column(place)


def table(entries: Sequence[Term]) -> Term:
    """The entry at I, counted from 1."""
    result = entries[-1]
    for position in range(len(entries) - 1, 0, -1):
        result = choice(position >= I, entries[position - 1], result)
    return column(result)
