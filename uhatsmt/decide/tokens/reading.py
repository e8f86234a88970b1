"""From the vectors that a model leaves to its answers. Each distinct answer gets a number."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpq

from uhatsmt.constructions.spelling import widened
from uhatsmt.decide.rows import distinct_rows
from uhatsmt.decide.tokens.balls import Array, Balls, LinearMap
from uhatsmt.decide.tokens.scope import is_token_model
from uhatsmt.decide.tokens.vectors import ExactMap, Vectors
from uhatsmt.evidence.question import Question
from uhatsmt.exact.numbers import ONE, ZERO
from uhatsmt.languages.answers import Kind
from uhatsmt.languages.language import Language, Signature
from uhatsmt.languages.mismatches import Disagreement, Violation, as_network
from uhatsmt.languages.model import Model
from uhatsmt.languages.transformer import Affine, Attention, Nonlinearity, Transformer
from uhatsmt.programs.nodes import Function

_LARGEST_WHOLE = 2**30


class Asked(NamedTuple):
    """A language, and the answer that is wanted of it."""

    language: Language
    kind: Kind = Kind.ACCEPT
    outputs: tuple[int, ...] = ()  # the coordinates, in the order in which they are compared

    def __hash__(self) -> int:
        return hash((type(self.language), self.kind))  # that of a model would read every weight


def own_answer(model: Model) -> Asked:
    return Asked(model, model.kind, tuple(range(len(model.output_names()))) if model.kind is Kind.OUTPUT else ())


def compared_by(disagreement: Disagreement, signature: Signature) -> list[Asked]:
    """This engine compares numbers, so a symbol must have the same place on both sides."""
    sides, both = list(disagreement.sides), disagreement.columns(signature)
    ours, theirs = ([columns.symbols.get(name) for name in columns.names] for columns in both)
    if ours != theirs:
        symbols = sorted({symbol for own in (*ours, *theirs) for symbol in own or ()})
        sides = [widened(as_network(side), symbols) for side in sides]
    return [
        Asked(side, columns.kind, tuple(side.output_names().index(name) for name in columns.names))
        for side, columns in zip(sides, both, strict=True)
    ]


def models_beside_rasp(disagreement: Disagreement, signature: Signature) -> list[Asked]:
    """The model over tokens whose outputs are compared with those of a RASP program, if there is one."""
    if disagreement.kind_compared is not Kind.OUTPUT or all(map(is_token_model, disagreement.sides)):
        return []
    sides = zip(disagreement.sides, disagreement.columns(signature), strict=True)
    return [
        Asked(side, Kind.OUTPUT, tuple(map(side.output_names().index, columns.names)))
        for side, columns in sides
        if is_token_model(side)
    ]


def read_by(violation: Violation) -> dict[Asked, list[str]]:
    """The answers that a specification reads, with its name for each number in them."""
    model, found = violation.model, dict[Asked, list[str]]()
    if outputs := [name for name, kind in violation.answers_named.items() if kind is Kind.OUTPUT]:
        found[Asked(model, Kind.OUTPUT, tuple(map(model.outputs.index, outputs)))] = outputs
    # A verdict that also stands for a class has two names.
    if others := [name for name in violation.answers_named if name not in outputs]:
        found[own_answer(model)] = others
    return found


def models_of(question: Question) -> list[Asked]:
    """The models over tokens, each with what is asked of it."""
    if isinstance(mismatch := question.mismatch, Disagreement):
        are_networks = all(map(is_token_model, mismatch.sides))
        sides = (compared_by if are_networks else models_beside_rasp)(mismatch, question.signature)
    else:
        sides = list(read_by(mismatch) if isinstance(mismatch, Violation) else map(Asked, question.languages))
    everything = dict.fromkeys([*sides, *map(Asked, question.assumptions)])
    return [asked for asked in everything if is_token_model(asked.language)]


class Reader:
    def __init__(self, model: Transformer, asked: Asked) -> None:
        self.strict, self.accepts = model.strict, model.kind is Kind.ACCEPT and asked.kind is not Kind.OUTPUT
        self._affine = Affine.of([model.accept])
        if asked.kind is Kind.OUTPUT:
            self._affine = Affine(tuple(((k, ONE),) for k in asked.outputs), (ZERO,) * len(asked.outputs))
        self.map, self._exactly = LinearMap.of(self._affine, model.widths[-1]), ExactMap(self._affine)
        self._is_whole = len(_whole_rows(self._affine, _whole_coordinates(model))) == len(self._affine.rows)
        self.values: list[Any] = [(ZERO,), (ONE,)] if self.accepts else []  # tuples of numbers
        self._numbers: dict[tuple[Any, ...], int] = {value: k for k, value in enumerate(self.values)}
        if asked.kind is Kind.ACCEPT:
            self.values = [False, True]

    def answers(self, vectors: Vectors, rows: Array) -> Array:
        """The index in `values` for each of these rows."""
        found, certain = self.estimates(vectors.balls)
        for row in np.unique(rows[~certain[rows]]).tolist():
            exact = self._exactly(vectors.exact(row))
            found[row] = (exact[0] > 0 if self.strict else exact[0] >= 0) if self.accepts else self.number(exact)
        return found[rows]

    def estimates(self, balls: Balls) -> tuple[Array, Array]:
        """An index in `values` for each, and whether it is certain."""
        read = self.map(balls).tightened()
        if self.accepts:
            margin, radius = read.middle[:, 0], read.summable(1).radius[:, 0]
            found, certain = (margin > 0).astype(np.intp), np.abs(margin) > radius
        else:
            # A class is a whole number, so a narrow ball tells which.
            certain = ((read.radius < 1 / 4) & (np.abs(read.middle) < _LARGEST_WHOLE)).all(1) & self._is_whole
            found, wholes = np.zeros(len(certain), np.intp), np.rint(read.middle[certain]).astype(np.int64)
            places, index = distinct_rows(wholes)
            found[certain] = np.array([self.number(map(mpq, row)) for row in wholes[places].tolist()], int)[index]
        return found, certain

    def number(self, numbers: Iterable[Any]) -> int:
        """The index of this answer in `values`."""
        if (number := self._numbers.setdefault(value := tuple(numbers), len(self.values))) == len(self.values):
            self.values.append(value)
        return number


def _is_whole(value: Any) -> bool:
    return isinstance(value, mpq) and value.denominator == 1


def _whole_rows(affine: Affine, whole: set[int]) -> set[int]:
    rows = enumerate(zip(affine.rows, affine.bias, strict=True))
    return {r for r, (row, bias) in rows if _is_whole(bias) and all(k in whole and _is_whole(w) for k, w in row)}


def _whole_coordinates(model: Transformer) -> set[int]:
    """Those of the last vector that are whole numbers on every word, as far as the form of the layers shows."""
    letters = zip(*model.embedding.vectors, strict=True) if model.embedding else ()
    columns = [*(rule if isinstance(rule, tuple) else [None] for rule in model.position), *letters]
    whole = {k for k, column in enumerate(columns) if all(map(_is_whole, column))}
    for layer, width in zip(model.layers, model.widths, strict=False):
        if isinstance(layer, Affine):
            whole = _whole_rows(layer, whole)
        elif isinstance(layer, Attention):
            picked = set() if layer.tie.averages or layer.softmax is not None else {width + k for k in whole}
            whole = _whole_rows(layer.output, whole | picked)
        elif isinstance(layer, Nonlinearity):
            is_argmax = layer.function is Function.ARGMAX
            whole = whole | {layer.coordinates[0]} if is_argmax else whole - set(layer.coordinates)
    return whole
