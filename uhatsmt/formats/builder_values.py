"""The values of a `Builder`, with their operators."""

from dataclasses import dataclass
from typing import NoReturn

from uhatsmt.constructions.conditions.operations import Operations
from uhatsmt.errors import InputError
from uhatsmt.exact import functions
from uhatsmt.exact.numbers import ONE
from uhatsmt.formats.constants import constant
from uhatsmt.languages.lowering import MAX_DEGREE
from uhatsmt.programs.graph import UNIT
from uhatsmt.programs.nodes import Id


def id_of(operations: Operations, operand: object) -> Id:
    if isinstance(operand, Symbol):
        raise InputError("a symbol can only be output; for its number, use argmax")
    if not isinstance(operand, Value):
        return operations.graph.constant(constant(operand))
    if operand.operations is not operations:
        raise InputError("this value belongs to another builder")
    return operand.id


@dataclass(frozen=True, eq=False)
class Value:
    """A number at each position. It combines with other values and with constants, such as 2, "7/3" or "sqrt(2)".

    A comparison, `&`, `|`, `^` and `~` give a condition: a value that is 1 or 0.
    """

    operations: Operations
    id: Id

    __array_ufunc__ = None  # a NumPy scalar on the left then leaves the operation to us
    __hash__ = object.__hash__

    @property
    def i(self) -> "Value":
        """In a score, the value at the position that attends: the value itself."""
        return self

    @property
    def j(self) -> "Value":
        """In a score, the value at the position that may be picked."""
        return self._made(self.operations.scores.at_other(self.id))

    def __add__(self, other: object) -> "Value":
        return self._made(self.operations.graph.total([self.id, self._id(other)]))

    def __sub__(self, other: object) -> "Value":
        return self._made(self.operations.graph.difference(self.id, self._id(other)))

    def __rsub__(self, other: object) -> "Value":
        return self._made(self.operations.graph.difference(self._id(other), self.id))

    def __mul__(self, other: object) -> "Value":
        return self._made(self.operations.product(self.id, self._id(other)))

    def __truediv__(self, divisor: object) -> "Value":
        if (value := self.operations.graph.number(self._id(divisor))) is None:
            raise InputError("a layer can only divide by a constant")
        return self * functions.apply("/", ONE, value)

    def __pow__(self, exponent: int) -> "Value":
        if exponent not in range(MAX_DEGREE + 1):
            raise InputError(f"an exponent is a whole number from 0 to {MAX_DEGREE}")
        half = self ** (exponent // 2) if exponent > 1 else self._made(UNIT)
        return half * half * (self if exponent % 2 else 1)

    def __neg__(self) -> "Value":
        return self * -1

    def __abs__(self) -> "Value":
        return 2 * self._made(self.operations.relu(self.id)) - self

    def __lt__(self, other: object) -> "Value":
        return self._compared("<", other)

    def __le__(self, other: object) -> "Value":
        return self._compared("<=", other)

    def __gt__(self, other: object) -> "Value":
        return self._compared(">", other)

    def __ge__(self, other: object) -> "Value":
        return self._compared(">=", other)

    def __eq__(self, other: object) -> "Value":  # type: ignore[override]
        return self._compared("=", other)

    def __ne__(self, other: object) -> "Value":  # type: ignore[override]
        return self._compared("!=", other)

    def __and__(self, other: object) -> "Value":
        return self._joined("&", other)

    def __or__(self, other: object) -> "Value":
        return self._joined("|", other)

    def __xor__(self, other: object) -> "Value":
        return self._joined("xor", other)

    def __invert__(self) -> "Value":
        return self._joined("!")

    def __bool__(self) -> NoReturn:
        raise TypeError("a value differs from position to position; use &, | and ~, or relu, min, max or attend")

    __radd__, __rmul__, __rand__, __ror__, __rxor__ = __add__, __mul__, __and__, __or__, __xor__

    def _compared(self, relation: str, other: object) -> "Value":
        return self._made(self.operations.comparison(relation, self.id, self._id(other)))

    def _joined(self, connective: str, *others: object) -> "Value":
        return self._made(self.operations.connective(connective, [self.id, *map(self._id, others)]))

    def _id(self, operand: object) -> Id:
        return id_of(self.operations, operand)

    def _made(self, id: Id) -> "Value":
        return Value(self.operations, id)


@dataclass(frozen=True)
class Symbol:
    """One of `symbols` at each position. It can only be output."""

    symbols: tuple[str, ...]
    number: Value  # its place among them, from 0
