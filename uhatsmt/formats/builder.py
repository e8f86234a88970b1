"""Transformers written in Python. This is the text form's network behind operators, so the two mean the same."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import TypeAlias, TypeVar

from uhatsmt.constructions.conditions.operations import Operations
from uhatsmt.constructions.conditions.searching import ENDS, Search, search
from uhatsmt.constructions.conditions.summing import Sums
from uhatsmt.constructions.network import ONE_MARKER, START, Network
from uhatsmt.constructions.spelling import ONLY_OUTPUTS, spelt
from uhatsmt.errors import InputError, located
from uhatsmt.exact.numbers import ONE, ZERO
from uhatsmt.formats.builder_values import Symbol, Value, id_of
from uhatsmt.formats.constants import constant
from uhatsmt.formats.matrices.reader import position_rule
from uhatsmt.formats.matrices.values import MatrixEntry, suggestion
from uhatsmt.languages.alphabet import Embedding, check_symbols
from uhatsmt.languages.answers import Kind, default_outputs
from uhatsmt.languages.language import check_inputs
from uhatsmt.languages.transformer import Empty, Read, Transformer
from uhatsmt.programs.nodes import Function, Id, Mask, Nonlinear, Tie

S = TypeVar("S", bound=str)
OutputValues: TypeAlias = Sequence[object] | Mapping[str, object]


def _option(place: str, given: str, options: Iterable[S]) -> S:
    return MatrixEntry(str(given), place, {}).option(list(options))


def _mask(given: str) -> Mask:
    return _option("mask", given.replace(" ", ""), Mask)


@dataclass(frozen=True)
class Attended:
    """The position that a head chooses."""

    search: Search

    def pick(self, value: object) -> Value:
        """The value at that position."""
        operations = self.search.operations
        return Value(operations, self.search.pick(operations.scores.own(id_of(operations, value))))


class Builder:
    """`net["x"]` is an input, a positional coordinate or a named value, and `net["y"] = value` names one.

    `position` maps names to expressions in `i` and `n`, or to tables; the default is `{"live": "i <= n"}`.
    `alphabet` is a list of symbols, which are then the inputs, or maps each symbol to its values of the inputs.
    There is an end marker, unless it is switched off or there is a start marker.
    """

    def __init__(
        self,
        *inputs: str,
        position: Mapping[str, str | Iterable[object]] | None = None,
        alphabet: Sequence[str] | Mapping[str, Iterable[object]] | None = None,
        end_marker: bool | None = None,
        start_marker: bool = False,
    ) -> None:
        if start_marker and end_marker:
            raise InputError(ONE_MARKER)
        embedding = None if alphabet is None else _embedding(alphabet)
        names = inputs or (embedding.symbols if embedding and not isinstance(alphabet, Mapping) else ())
        if not all(isinstance(name, str) for name in names):
            raise InputError('each input is a name of its own, as in Builder("x", "y")')
        check_inputs(names)
        if embedding and any(len(vector) != len(names) for vector in embedding.vectors):
            raise InputError(f"each symbol needs one number for each input, so {len(names)}")
        self._net = net = Network(names, embedding, end_marker is None or end_marker, start_marker)
        self._operations = operations = Operations(net, position_rule)
        self._sums = Sums(operations)
        self._values = {name: Value(operations, id) for name, id in zip(names, net.letter, strict=True)}
        if position is None:
            with located("position live"):
                self["live"] = Value(operations, operations.here.live())
        for name, rule in (position or {}).items():
            with located(f"position {name}"):
                given = position_rule(rule) if isinstance(rule, str) else tuple(map(constant, rule))
                self[name] = Value(operations, operations.here.position(given))
        if start_marker:
            self._values.setdefault(START, Value(operations, operations.here.negation(operations.here.live())))

    def __getitem__(self, name: str) -> Value:
        if name not in self._values:
            raise InputError(f"unknown name {name}; {suggestion(name, self._values)}")
        return self._values[name]

    def __setitem__(self, name: str, value: object) -> None:
        if name in self._values:
            raise InputError(f"{name} is defined twice; give the new value a name of its own")
        self._values[name] = Value(self._operations, self._net.name(name, id_of(self._operations, value)))

    def relu(self, value: object) -> Value:
        return Value(self._operations, self._operations.relu(id_of(self._operations, value)))

    def min(self, first: object, *others: object) -> Value:
        return Value(self._operations, reduce(partial(self._operations.extreme, "min"), self._ids([first, *others])))

    def max(self, first: object, *others: object) -> Value:
        return Value(self._operations, reduce(partial(self._operations.extreme, "max"), self._ids([first, *others])))

    def argmax(self, first: object, *others: object) -> Value:
        """The number of the first largest value, from 0."""
        arguments = tuple(map(self._net.scores.own, self._ids([first, *others])))
        return Value(self._operations, self._net.graph.add(Nonlinear(Function.ARGMAX, arguments)))

    def symbol(self, scores: Mapping[str, object]) -> Symbol:
        """The first symbol with the largest score, for `output`."""
        if not isinstance(scores, Mapping) or not all(isinstance(symbol, str) for symbol in scores):
            raise InputError('expected a score for each symbol, which is a string, as in symbol({"a": x, "b": y})')
        check_symbols(tuple(scores))
        return Symbol(tuple(scores), self.argmax(*scores.values()))

    def count(self, where: object = 1, mask: str = "none") -> Value:
        """The number of letters j that meet the condition, as in `net.count(x.j == x.i, "j<i")`."""
        return self.sum(1, where, mask)

    def sum(self, value: object, where: object = 1, mask: str = "none") -> Value:
        """The sum of a value at j over the letters that meet the condition, as in `net.sum(x.j, mask="j<=i")`."""
        value_id, where_id = self._ids([value, where])
        return Value(self._operations, self._sums.total(value_id, _mask(mask), where_id))

    def linear(
        self, weights: Iterable[Iterable[object]], vector: Iterable[object], bias: Iterable[object] | None = None
    ) -> list[Value]:
        """A matrix times a vector of values, plus a bias."""
        rows, ids = [list(map(constant, row)) for row in weights], self._ids(vector)
        offsets = [ZERO] * len(rows) if bias is None else list(map(constant, bias))
        if len(offsets) != len(rows) or any(len(row) != len(ids) for row in rows):
            raise InputError(f"each row needs {len(ids)} weights, one for each value, and the bias one for each row")
        sums = (zip(ids, row, strict=True) for row in rows)
        return [Value(self._operations, id) for id in map(self._net.graph.linear, sums, offsets)]

    def attend(
        self, score: object = 0, mask: str = "none", tie: str = "leftmost", empty: object = "self", where: object = 1
    ) -> Attended:
        """Chooses the j with the highest score, which is bilinear in values at i and at j: `x.i * y.j - x.j`.

        Only a j that meets the condition `where` counts. With none, a pick is `empty`: "self", "zero" or a value.
        """
        rules = _mask(mask), _option("tie", tie, [*Tie, *ENDS])
        score_id, where_id = self._ids([score, where])
        if isinstance(empty, str) and empty.isalpha() and empty != "pi":
            return Attended(search(self._operations, score_id, *rules, _option("empty", empty, Empty), where_id))
        return Attended(search(self._operations, score_id, *rules, id_of(self._operations, empty), where_id))

    def accept(self, margin: object, read: str = "first", strict: bool = True) -> Transformer:
        """The transformer that accepts when `margin` is above 0, or at least 0 if not `strict`."""
        if read == START:
            margin, read = Value(self._operations, self._net.at_start(*self._ids([margin]))), Read.FIRST
        return self._net.transformer(self._ids([margin]), [ONE], _option("read", read, Read), strict)

    def predict(self, value: object, read: str = "first", outputs: OutputValues = ()) -> Transformer:
        """The transformer whose answer is `value` at the position that is read. It may also have `outputs`."""
        (answer,), (names, ids, symbols) = self._ids([value]), self._outputs(outputs)
        if symbols:
            raise InputError(ONLY_OUTPUTS)
        if read == START:
            answer, read = self._net.at_start(answer), Read.FIRST
        weights, where = [ZERO] * len(ids) + [ONE], _option("read", read, Read)
        return self._net.transformer([*ids, answer], weights, where, kind=Kind.PREDICT, declared=names)

    def output(
        self, values: OutputValues, accept: Sequence[object] | None = None, read: str = "first", strict: bool = True
    ) -> Transformer:
        """The transformer that outputs these values, a list or a mapping from names, at every letter.

        With `accept` as its acceptance vector, it answers yes or no instead.
        """
        names, ids, symbols = self._outputs(values)
        if accept is None:
            if not ids:
                raise InputError("a model that does not accept needs at least one output")
            return spelt(self._net.transformer(ids, (), kind=Kind.OUTPUT, declared=names), symbols)
        if symbols:
            raise InputError(ONLY_OUTPUTS)
        if len(values) != len(accept):
            raise InputError(f"accept needs one number for each output, so {len(values)}, not {len(accept)}")
        weights = list(map(constant, accept))
        return self._net.transformer(ids, weights, _option("read", read, Read), strict, declared=names)

    def _outputs(self, values: OutputValues) -> tuple[list[str], list[Id], dict[str, tuple[str, ...]]]:
        """Their names, their numbers, and the symbols of those that have any."""
        given = list(values.values() if isinstance(values, Mapping) else values)
        ids = self._ids(each.number if isinstance(each, Symbol) else each for each in given)
        if isinstance(values, Mapping):
            check_inputs(list(values))
        names = list(values) if isinstance(values, Mapping) else self._names_of(ids)
        symbols = {name: each.symbols for name, each in zip(names, given, strict=True) if isinstance(each, Symbol)}
        return names, ids, symbols

    def _names_of(self, ids: Sequence[Id]) -> list[str]:
        """The names that they were given, if they all have one of their own."""
        known = {value.id: name for name, value in reversed(self._values.items())}
        names = [known[id] for id in dict.fromkeys(ids) if id in known]
        return names if len(names) == len(ids) else list(default_outputs(len(ids)))

    def _ids(self, values: Iterable[object]) -> list[Id]:
        return [id_of(self._operations, value) for value in values]


def _embedding(alphabet: Sequence[str] | Mapping[str, Iterable[object]]) -> Embedding:
    if isinstance(alphabet, Mapping):
        return Embedding(tuple(alphabet), tuple(tuple(map(constant, vector)) for vector in alphabet.values()))
    return Embedding.one_hot(tuple(alphabet))
