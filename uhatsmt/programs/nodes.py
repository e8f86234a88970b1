"""The nodes of a program.

A node is a *column*: one number or truth value for each position of a word of any length. Operands are the ids of
earlier nodes in the same graph. A graph of pointwise nodes over `Variable`s is an ordinary quantifier-free formula,
so the encoding at one length needs no second kind of term.

To add a kind, put it in one of the groups at the end of this file, and mypy names every place that must learn of it.
That holds because code that gives each node a meaning ends in `assert_never`. Other code only recognises patterns: it
treats a kind that it does not know as an opaque column, or refuses it.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, NamedTuple, TypeAlias, assert_never

from gmpy2 import mpq

from uhatsmt.exact.numbers import ZERO, Number

Id: TypeAlias = int

ONLY_EVALUATED = (
    "gates, SiLU, RMS norm, layer norm and GELU cannot be given to a solver; "
    "they are decided at given lengths, over strings"
)
ONLY_HARD = "only hard attention is supported here; softmax is decided at given lengths, over strings"
ONLY_TABULATED = (
    "the selectors and divisions of RASP are taken only by value tables, value diagrams, listing and lemmas"
)

Signs: TypeAlias = tuple[int, ...]  # some of -1, 0 and 1, in that order


class Mask(StrEnum):
    NONE = "none"
    AFTER = "j>i"
    FROM = "j>=i"
    BEFORE = "j<i"
    UP_TO = "j<=i"

    @property
    def direction(self) -> int:
        """1 if it looks ahead, -1 if it looks back, 0 if it sees everything."""
        return (">" in self) - ("<" in self)

    @property
    def strict(self) -> bool:
        return self in (Mask.AFTER, Mask.BEFORE)

    def allowed(self, position: int, count: int) -> range:
        """The positions that `position` sees among `count`, all from 0."""
        return range(
            position + self.strict if self.direction > 0 else 0,
            position + 1 - self.strict if self.direction < 0 else count,
        )


class Tie(StrEnum):
    LEFTMOST = "leftmost"
    RIGHTMOST = "rightmost"
    AVERAGE = "average"

    @property
    def step(self: "_DescribedTie") -> int:
        """The direction in which to look for the winner of a tie."""
        return -1 if self is Tie.RIGHTMOST else 1

    @property
    def averages(self: "_DescribedTie") -> bool:
        """Whether a head takes the mean of the tied positions, and not one of them."""
        return self is Tie.AVERAGE


# The rules that `step` and `averages` describe in full. Evaluators read a rule through those two, so mypy names each
# of them when a rule is added. List the new one here only once they all give it its meaning.
_DescribedTie: TypeAlias = Literal[Tie.LEFTMOST, Tie.RIGHTMOST, Tie.AVERAGE]


class Function(StrEnum):
    """What a `Nonlinear` node or a `Nonlinearity` layer computes."""

    GELU = "gelu"
    GELU_TANH = "gelu_tanh"
    SILU = "silu"
    LAYER_NORM = "layer_norm"
    RMS_NORM = "rms_norm"
    GATE = "gate"  # the product of two values, as in a gated feed-forward block
    ARGMAX = "argmax"  # the number of the first largest argument, from 0. A program has comparisons in its place

    @property
    def is_enclosed(self) -> bool:
        """Whether it is only ever evaluated, in general to an interval, and never given to a solver."""
        return self is not Function.ARGMAX

    @property
    def is_norm(self) -> bool:
        return self in (Function.LAYER_NORM, Function.RMS_NORM)

    @property
    def is_elementwise(self) -> bool:
        """Whether each coordinate is computed from one argument, and not from all of them."""
        match self:
            case Function.GELU | Function.GELU_TANH | Function.SILU:
                return True
            case Function.LAYER_NORM | Function.RMS_NORM | Function.GATE | Function.ARGMAX:
                return False
        assert_never(self)


@dataclass(frozen=True, slots=True)
class Constant:
    value: Number


@dataclass(frozen=True, slots=True)
class Truth:
    value: bool


@dataclass(frozen=True, slots=True)
class Variable:
    """An unknown of a formula for a solver. Its name is ours, never the user's."""

    name: str
    sort: str = "Real"


@dataclass(frozen=True, slots=True)
class Letter:
    """One input coordinate, counted from 0; zero at the end marker."""

    coordinate: int


@dataclass(frozen=True, slots=True)
class Symbol:
    """Whether the letter is this one of an alphabet's `count` symbols, counted from 0; false at the end marker."""

    index: int
    count: int


@dataclass(frozen=True, slots=True)
class Index:
    """i, counted from 1."""


@dataclass(frozen=True, slots=True)
class Length:
    """n, which does not count the end marker."""


@dataclass(frozen=True, slots=True)
class Call:
    """One of `exact.functions`, on operands that do not depend on the letters."""

    function: str
    arguments: tuple[Id, ...]


@dataclass(frozen=True, slots=True)
class Lookup:
    """The entry of a table at an index, counted from 1, that does not depend on the letters."""

    table: tuple[Number, ...]
    index: Id


@dataclass(frozen=True, slots=True)
class Linear:
    terms: tuple[tuple[Id, mpq], ...]
    constant: mpq


@dataclass(frozen=True, slots=True)
class Product:
    left: Id
    right: Id


@dataclass(frozen=True, slots=True)
class Relu:
    operand: Id


@dataclass(frozen=True, slots=True)
class Nonlinear:
    """An activation, a gate, or one coordinate of a norm. These are only ever evaluated, over strings."""

    function: Function
    arguments: tuple[Id, ...]
    coordinate: int = 0
    epsilon: mpq = ZERO


@dataclass(frozen=True, slots=True)
class Division:
    """Of rationals that may depend on the letters, over strings. It is 0 where the divisor is."""

    class Part(StrEnum):
        QUOTIENT = "quotient"
        REMAINDER = "remainder"  # it has the sign of the divisor
        NEAREST = "nearest"  # the whole number nearest to the quotient; of two, the even one

    part: "Division.Part"
    dividend: Id
    divisor: Id


@dataclass(frozen=True, slots=True)
class Choice:
    """If-then-else between numbers."""

    test: Id
    then: Id
    otherwise: Id


@dataclass(frozen=True, slots=True)
class Positive:
    operand: Id


@dataclass(frozen=True, slots=True)
class Not:
    operand: Id


@dataclass(frozen=True, slots=True)
class And:
    parts: tuple[Id, ...]


@dataclass(frozen=True, slots=True)
class Shift:
    """The operand `offset` positions ahead; zero or false where there is no such position."""

    operand: Id
    offset: int


@dataclass(frozen=True, slots=True)
class At:
    """The operand at one position, everywhere. As in Python, 0 is the first position and -1 the last."""

    operand: Id
    position: int


@dataclass(frozen=True, slots=True)
class Until:
    """`goal` here, or `hold` here and the same again one `step` on: until for step 1, since for step -1."""

    hold: Id
    goal: Id
    step: int


@dataclass(frozen=True, slots=True)
class Sum:
    """The total of a number here and at all later positions for step 1, or here and at all earlier ones for step -1."""

    operand: Id
    step: int


@dataclass(frozen=True, slots=True)
class Run:
    """Whether a nondeterministic automaton accepts the letters up to and including this one."""

    initial: frozenset[int]
    transitions: tuple[tuple[int, Id, int], ...]  # source, guard, target
    accepting: frozenset[int]


@dataclass(frozen=True, slots=True)
class Head:
    """The choice of the position j that maximises <query at i, key at j>, where the mask allows j and `among` holds."""

    query: tuple[Id, ...]
    key: tuple[Id, ...]
    among: Id
    mask: Mask
    tie: Tie
    serial: int = 0  # keeps equal heads apart while a model is built or written, as each has a tie rule of its own


@dataclass(frozen=True, slots=True)
class Pick:
    """The number `value` at the position that `head` chooses, or `fallback` here if it has none to choose from."""

    head: Id
    value: Id
    fallback: Id


@dataclass(frozen=True, slots=True)
class Mean:
    """What a head that averages its ties picks from `value`, or 0 if it has no candidate. Normal forms have these.

    A nonempty `end` is one more candidate, after the last letter: its key and then its value, alike at all positions.
    The mask then does not look back.
    """

    query: tuple[Id, ...]
    key: tuple[Id, ...]
    among: Id
    mask: Mask
    value: Id
    end: tuple[Id, ...] = ()


@dataclass(frozen=True, slots=True)
class Softmax:
    """The mean of `value` over the candidates j, as for a `Head`, with the weights exp(<query at i, key at j>).

    It is `fallback` where there are none. Like a `Nonlinear` node, it is only ever evaluated.
    """

    query: tuple[Id, ...]
    key: tuple[Id, ...]
    among: Id
    mask: Mask
    value: Id
    fallback: Id


class Comparison(NamedTuple):
    """It holds between i and j if the key at j, less the query at i, has one of the signs."""

    key: Id
    query: Id
    signs: Signs


@dataclass(frozen=True, slots=True)
class Total:
    """The sum of `value` over the positions j for which all the comparisons hold. It is only used over strings."""

    comparisons: tuple[Comparison, ...]
    value: Id


Leaf: TypeAlias = Constant | Truth | Variable | Letter | Symbol | Index | Length
Operation: TypeAlias = Linear | Product | Relu | Choice | Positive | Not | And  # pointwise, and known to solvers
Rule: TypeAlias = Call | Lookup  # pointwise, on positions only, and perhaps undefined at some
Pointwise: TypeAlias = Operation | Rule | Nonlinear | Division  # a function of its operands at the same position
Sequential: TypeAlias = Shift | At | Until | Sum | Run | Head | Pick | Mean | Softmax | Total
Node: TypeAlias = Leaf | Pointwise | Sequential

Term: TypeAlias = Constant | Truth | Variable | Operation  # what a formula for a solver is made of

# By the sort of their values. The kinds that are in neither group have the sort of an operand or a field.
Boolean: TypeAlias = Truth | Symbol | Positive | Not | And | Until | Run
_Arithmetic: TypeAlias = Rule | Linear | Product | Relu | Nonlinear | Division | Choice
Numeric: TypeAlias = Constant | Letter | Index | Length | _Arithmetic | Sum | Head | Pick | Mean | Softmax | Total


def operands(node: Node) -> tuple[Id, ...]:
    match node:
        case And():
            return node.parts
        case Not() | Positive() | Relu() | Shift() | At() | Sum():
            return (node.operand,)
        case Linear():
            return tuple([operand for operand, _ in node.terms])
        case Choice():
            return node.test, node.then, node.otherwise
        case Constant() | Truth() | Variable() | Letter() | Symbol() | Index() | Length():
            return ()
        case Product():
            return node.left, node.right
        case Call() | Nonlinear():
            return node.arguments
        case Lookup():
            return (node.index,)
        case Until():
            return node.hold, node.goal
        case Run():
            return tuple(guard for _, guard, _ in node.transitions)
        case Head():
            return *node.query, *node.key, node.among
        case Pick():
            return node.head, node.value, node.fallback
        case Mean():
            return *node.query, *node.key, node.among, node.value, *node.end
        case Softmax():
            return *node.query, *node.key, node.among, node.value, node.fallback
        case Division():
            return node.dividend, node.divisor
        case Total():
            return *[each.query for each in node.comparisons], *[each.key for each in node.comparisons], node.value
    assert_never(node)
