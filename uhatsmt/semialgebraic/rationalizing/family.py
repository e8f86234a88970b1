"""The transformers that differ from a given one only where it has irrational constants. Each place is an unknown."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, TypeAlias

from gmpy2 import mpq

from uhatsmt.errors import InputError
from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.languages.expression import Expression
from uhatsmt.languages.language import signature_of
from uhatsmt.languages.lowering import lower_position
from uhatsmt.languages.transformer import Affine, Attention, Layer, PositionCoordinate, Transformer
from uhatsmt.programs.exact import Exact
from uhatsmt.programs.graph import NOUGHT, UNIT, Graph, Program
from uhatsmt.programs.nodes import At, Id, Letter
from uhatsmt.programs.plain import Plain
from uhatsmt.programs.unroll import columns, evaluate

Constants: TypeAlias = tuple[Number, ...]  # one for each unknown


@dataclass(frozen=True)
class RealConstant:
    name: str  # c1, c2, ...
    place: str  # in the model as matrices
    value: Number


@dataclass(frozen=True)
class _Hole:
    coordinate: int  # of a letter that is widened by the unknowns


class _Open(Graph):
    """Takes holes where a transformer has numbers."""

    def _filled(self, value: Any) -> Id:
        if isinstance(value, _Hole):
            return self.add(At(self.add(Letter(value.coordinate)), 0))
        return self.constant(value)

    def linear(self, terms: Iterable[tuple[Id, Any]], constant: Any = ZERO) -> Id:
        parts = [(self.product(self._filled(c), id), ONE) if isinstance(c, _Hole) else (id, c) for id, c in terms]
        return super().linear([*parts, (self._filled(constant), ONE)])

    def lookup(self, table: tuple[Any, ...], index: Id) -> Id:
        if not any(isinstance(entry, _Hole) for entry in table):
            return super().lookup(table, index)
        column = NOUGHT
        for row, entry in enumerate(table, 1):
            column = self.choice(self.equal(index, self.scaled(UNIT, mpq(row))), self._filled(entry), column)
        return column


class Family:
    def __init__(self, model: Transformer, lengths: Sequence[int]) -> None:
        rules = (_tabulated(model, number, lengths) for number in range(len(model.position)))
        self.model, self.signature = replace(model, position=tuple(rules)), signature_of([model])
        self.constants: list[RealConstant] = []

        def hole(place: str, value: Number) -> _Hole:
            self.constants.append(RealConstant(f"c{len(self.constants) + 1}", place, value))
            return _Hole(len(self.signature.inputs) + len(self.constants) - 1)

        graph, holed = _Open(), _mapped(self.model, hole)
        *_, output = holed.states(graph, self.signature)
        margin = holed.margin(graph, output.vector)
        root = graph.positive(margin) if model.strict else graph.at_least(margin, NOUGHT)
        self.program = Program(graph, root, model.end_marker)  # reads the unknowns as further coordinates

    def member(self, values: Sequence[Number]) -> Transformer:
        places = count()
        filled = _mapped(self.model, lambda _place, _value: values[next(places)])
        return replace(filled, source=f"a copy of {self.model.source}")

    def acceptance(self, graph: Plain, letters: Sequence[Sequence[Id]], unknowns: Sequence[Id]) -> Id:
        length = len(letters[0])
        return evaluate(self.program, graph, [*letters, *([unknown] * length for unknown in unknowns)], length)


def _tabulated(model: Transformer, number: int, lengths: Sequence[int]) -> PositionCoordinate:
    """A position coordinate as the table of the values that these lengths use, if one of them is irrational."""
    rule, place = model.position[number], model.position_place(number)
    graph = Graph()
    if isinstance(rule, Expression):
        column = lower_position(graph, rule, place)
    elif len(rule) < lengths[-1] + model.end_marker:
        raise InputError(f"{place}: the position table has only {len(rule)} rows")
    else:
        return rule[: lengths[-1] + model.end_marker] if _has_irrationals(rule) else rule
    program = Program(graph, column, model.end_marker)
    tables = [columns(program, Exact(), [], n, {column: range(n + model.end_marker)})[column] for n in lengths]
    if not any(map(_has_irrationals, tables)):
        return rule
    if any(table != tables[-1][: len(table)] for table in tables):
        raise InputError(f"{place} is irrational and depends on n, so no one table can replace it; give one length")
    return tuple(tables[-1])


def _has_irrationals(values: Iterable[Number]) -> bool:
    return not all(isinstance(value, mpq) for value in values)


def _mapped(model: Transformer, change: Callable[[str, Number], Any]) -> Transformer:
    """With `change` applied to each irrational constant, from the input to the output."""

    def entry(place: str, value: Number) -> Any:
        return value if isinstance(value, mpq) else change(place, value)

    def vector(place: str, values: Iterable[Number]) -> tuple[Any, ...]:
        return tuple(entry(f"{place}, entry {k}", value) for k, value in enumerate(values, 1))

    def affine(place: str, old: Affine) -> Affine:
        rows = [
            [(k, entry(f"{place}, row {r}, column {k + 1}", weight)) for k, weight in row]
            for r, row in enumerate(old.rows, 1)
        ]
        return Affine(tuple(tuple(t for t in row if t[1] != 0) for row in rows), vector(f"{place}, bias", old.bias))

    def layer(place: str, old: Layer) -> Layer:
        if isinstance(old, Attention):
            query, key, output = (affine(f"{place}, {name}", getattr(old, name)) for name in ("query", "key", "output"))
            return replace(old, query=query, key=key, output=output)
        return affine(place, old) if isinstance(old, Affine) else old

    if embedding := model.embedding:
        pairs = zip(embedding.symbols, embedding.vectors, strict=True)
        embedding = replace(embedding, vectors=tuple(vector(f"symbol {symbol}", values) for symbol, values in pairs))
    rules = enumerate(model.position, 1)
    return replace(
        model,
        embedding=embedding,
        position=tuple(rule if isinstance(rule, Expression) else vector(f"position {k}", rule) for k, rule in rules),
        layers=tuple(layer(f"layer {k}", old) for k, old in enumerate(model.layers, 1)),
        accept=vector("accept", model.accept),
    )
