"""Transformers written in Python. This is the text form's network behind operators, so the two mean the same."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NoReturn, TypeVar

from uhatsmt.constructions.network import Choosing, Network
from uhatsmt.errors import InputError, located
from uhatsmt.exact import functions
from uhatsmt.exact.numbers import ONE, ZERO
from uhatsmt.formats.constants import constant
from uhatsmt.formats.matrices.reader import position_rule
from uhatsmt.formats.matrices.values import Entry, suggestion
from uhatsmt.languages.alphabet import Embedding
from uhatsmt.languages.language import check_inputs
from uhatsmt.languages.transformer import LIVE, Empty, Read, Transformer
from uhatsmt.programs.nodes import Id, Mask, Tie

S = TypeVar("S", bound=str)


def _option(place: str, given: str, options: Iterable[S]) -> S:
    return Entry(str(given), place, {}).option(list(options))


def _id(net: Network, operand: object) -> Id:
    if not isinstance(operand, Value):
        return net.graph.constant(constant(operand))
    if operand.net is not net:
        raise InputError("this value belongs to another builder")
    return operand.id


@dataclass(frozen=True, eq=False)
class Value:
    """A number at each position. It combines with other values and with constants, such as 2, "7/3" or "sqrt(2)"."""

    net: Network
    id: Id

    __array_ufunc__ = None  # a NumPy scalar on the left then leaves the operation to us

    def __post_init__(self) -> None:
        self.net.scores.side(self.id)

    @property
    def i(self) -> "Value":
        """In a score, the value at the position that attends: the value itself."""
        return self

    @property
    def j(self) -> "Value":
        """In a score, the value at the position that may be picked."""
        return Value(self.net, self.net.scores.at_other(self.id))

    def __add__(self, other: object) -> "Value":
        return Value(self.net, self.net.graph.total([self.id, _id(self.net, other)]))

    def __sub__(self, other: object) -> "Value":
        return Value(self.net, self.net.graph.difference(self.id, _id(self.net, other)))

    def __rsub__(self, other: object) -> "Value":
        return Value(self.net, self.net.graph.difference(_id(self.net, other), self.id))

    def __mul__(self, other: object) -> "Value":
        return Value(self.net, self.net.graph.product(self.id, _id(self.net, other)))

    def __truediv__(self, divisor: object) -> "Value":
        if (value := self.net.graph.number(_id(self.net, divisor))) is None:
            raise InputError("a layer can only divide by a constant")
        return self * functions.apply("/", ONE, value)

    def __neg__(self) -> "Value":
        return self * -1

    def __abs__(self) -> "Value":
        return 2 * Value(self.net, self.net.graph.relu(self.id)) - self

    def __bool__(self) -> NoReturn:
        raise TypeError("a value differs from position to position; use the builder's relu, min, max or attend")

    __radd__, __rmul__ = __add__, __mul__


@dataclass(frozen=True)
class Attended:
    """The position that a head chooses."""

    net: Network
    choosing: Choosing

    def pick(self, value: object) -> Value:
        """The value at that position."""
        return Value(self.net, self.net.pick(self.choosing, _id(self.net, value)))


class Builder:
    """`net["x"]` is an input, a positional coordinate or a named value, and `net["y"] = value` names one.

    `position` maps names to expressions in `i` and `n`, or to tables; the default is `{"live": "i <= n"}`.
    `alphabet` is a list of symbols, which are then the inputs, or maps each symbol to its values of the inputs.
    """

    def __init__(
        self,
        *inputs: str,
        position: Mapping[str, str | Iterable[object]] | None = None,
        alphabet: Sequence[str] | Mapping[str, Iterable[object]] | None = None,
        end_marker: bool = True,
    ) -> None:
        embedding = None if alphabet is None else _embedding(alphabet)
        names = inputs or (embedding.symbols if embedding and not isinstance(alphabet, Mapping) else ())
        if not all(isinstance(name, str) for name in names):
            raise InputError('each input is a name of its own, as in Builder("x", "y")')
        check_inputs(names)
        if embedding and any(len(vector) != len(names) for vector in embedding.vectors):
            raise InputError(f"each symbol needs one number for each input, so {len(names)}")
        self._net = net = Network(names, embedding, end_marker)
        self._values = {name: Value(net, id) for name, id in zip(names, net.letter, strict=True)}
        for name, rule in ({"live": LIVE} if position is None else position).items():
            with located(f"position {name}"):
                given = position_rule(rule) if isinstance(rule, str) else tuple(map(constant, rule))
                self[name] = Value(net, net.position(given))

    def __getitem__(self, name: str) -> Value:
        if name not in self._values:
            raise InputError(f"unknown name {name}; {suggestion(name, self._values)}")
        return self._values[name]

    def __setitem__(self, name: str, value: object) -> None:
        if name in self._values:
            raise InputError(f"{name} is defined twice; give the new value a name of its own")
        self._values[name] = Value(self._net, self._net.name(name, _id(self._net, value)))

    def relu(self, value: object) -> Value:
        return Value(self._net, self._net.graph.relu(_id(self._net, value)))

    def min(self, first: object, *others: object) -> Value:
        return Value(self._net, reduce(self._net.graph.minimum, self._ids([first, *others])))

    def max(self, first: object, *others: object) -> Value:
        return Value(self._net, reduce(self._net.graph.maximum, self._ids([first, *others])))

    def linear(
        self, weights: Iterable[Iterable[object]], vector: Iterable[object], bias: Iterable[object] | None = None
    ) -> list[Value]:
        """A matrix times a vector of values, plus a bias."""
        rows, ids = [list(map(constant, row)) for row in weights], self._ids(vector)
        offsets = [ZERO] * len(rows) if bias is None else list(map(constant, bias))
        if len(offsets) != len(rows) or any(len(row) != len(ids) for row in rows):
            raise InputError(f"each row needs {len(ids)} weights, one for each value, and the bias one for each row")
        sums = (zip(ids, row, strict=True) for row in rows)
        return [Value(self._net, id) for id in map(self._net.graph.linear, sums, offsets)]

    def attend(self, score: object = 0, mask: str = "none", tie: str = "leftmost", empty: str = "self") -> Attended:
        """Chooses the j with the highest score, which is bilinear in values at i and at j: `x.i * y.j - x.j`."""
        rules = _option("mask", mask.replace(" ", ""), Mask), _option("tie", tie, Tie), _option("empty", empty, Empty)
        return Attended(self._net, self._net.attend(_id(self._net, score), *rules))

    def accept(self, margin: object, read: str = "first", strict: bool = True) -> Transformer:
        """The transformer that accepts when `margin` is above 0, or at least 0 if not `strict`."""
        return self.output([margin], [1], read, strict)

    def output(
        self, values: Sequence[object], accept: Sequence[object], read: str = "first", strict: bool = True
    ) -> Transformer:
        """The transformer that outputs these values, with `accept` as its acceptance vector."""
        if len(values) != len(accept):
            raise InputError(f"accept needs one number for each output, so {len(values)}, not {len(accept)}")
        return self._net.transformer(
            self._ids(values), list(map(constant, accept)), _option("read", read, Read), strict
        )

    def _ids(self, values: Iterable[object]) -> list[Id]:
        return [_id(self._net, value) for value in values]


def _embedding(alphabet: Sequence[str] | Mapping[str, Iterable[object]]) -> Embedding:
    if isinstance(alphabet, Mapping):
        return Embedding(tuple(alphabet), tuple(tuple(map(constant, vector)) for vector in alphabet.values()))
    return Embedding.one_hot(tuple(alphabet))
