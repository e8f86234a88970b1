"""The functions that terms may apply, and their axioms. A column is a function of the position I, or of I and J.

A function has no name: its definition is part of the term. Every definition that can be made here has a solution on
every word, so a certificate may make any it likes. The axioms hold at all integers, also outside the word.
"""

from collections.abc import Sequence
from functools import lru_cache
from weakref import WeakKeyDictionary

from gmpy2 import mpq

from uhatsmt.checker.terms import (
    TRUE,
    Application,
    RejectedError,
    Sort,
    Term,
    Variable,
    all_of,
    choice,
    equal,
    expect,
    implies,
    number,
    remainder,
    shared,
    substitute,
    term_class,
    value_of,
    variable,
)
from uhatsmt.errors import InputError
from uhatsmt.exact import functions
from uhatsmt.exact.numbers import Number


@term_class
class Length(Application):
    pass


@term_class
class Letter(Application):
    name: str


@term_class
class Symbol(Application):
    count: int


@term_class
class Arbitrary(Application):
    label: str


@term_class
class Defined(Application):
    """A function with a definition, in which its arguments stand for `parameters`: I, J, both or neither."""

    parameters: tuple[Term, ...]

    @property
    def arguments(self) -> dict[Term, Term]:
        return dict(zip(self.parameters, self.args, strict=True))


@term_class
class Column(Defined):
    body: Term


@term_class
class Best(Defined):
    low: Term
    high: Term
    among: Term
    score: Term
    leftmost: bool


@term_class
class System(Term):
    """It has no value. It is a term so that its states share it."""

    names: tuple[Term, ...]
    starts: tuple[Term, ...]
    steps: tuple[Term, ...]


@term_class
class State(Defined):
    system: System
    index: int

    @property
    def start(self) -> Term:
        return self.system.starts[self.index]

    @property
    def step(self) -> Term:
        return self.system.steps[self.index]


@term_class
class Call(Application):
    function: str


@term_class
class Power(Application):
    base: mpq


@term_class
class Irrational(Application):
    text: str
    low: mpq
    high: mpq


I: Term = variable("i", Sort.INT)  # noqa: E741
J: Term = variable("j", Sort.INT)
N: Term = shared(Length(sort=Sort.INT))
ZERO, ONE = number(0), number(1)
IN_WORD = (I >= 1) & (I <= N)

ARITIES = {"pi": 0, "/": 2, "%": 2, "^": 2, "root": 2, "sqrt": 1, "exp": 1, "log": 1, "sin": 1, "cos": 1, "prime": 1}
_PRECISION = 64  # bits to which an irrational number is known
_constants = WeakKeyDictionary[Term, Number]()  # the number that each term of an irrational stands for


def at(term: Term, position: Term) -> Term:
    return substitute(term, {I: position})


def letter(name: str) -> Term:
    """One coordinate of the word."""
    return shared(Letter(name, args=(I,), sort=Sort.REAL))


def arbitrary(label: str) -> Term:
    """A number of which nothing is known, so that a lemma holds whatever it is. A definition may depend on it."""
    return shared(Arbitrary(label, sort=Sort.REAL))


def symbol(count: int) -> Term:
    """The number of the symbol, from 0, in a string over an alphabet of this size."""
    if count < 1:
        raise RejectedError("an alphabet cannot be empty")
    return shared(Symbol(count, args=(I,), sort=Sort.INT))


def column(body: Term) -> Term:
    """A function that equals `body`. A lemma sees inside it only where it lists the axiom."""
    if body.sort is Sort.NONE:
        raise RejectedError("a column must have values")
    if not body.args or (isinstance(body, Column | Letter) and set(body.args) <= {I, J}):
        return body
    parameters = _parameters(body.free)
    return shared(Column(parameters, body, args=parameters, sort=body.sort))


def best(low: Term, high: Term, among: Term, score: Term, leftmost: bool) -> Best:
    """The first (or last) J from `low` to `high` with `among` and the highest `score`; if there is none, any integer.

    With the score 0 this is the least number principle, which is how a certificate argues by induction.
    """
    expect(Sort.INT, low, high)
    expect(Sort.BOOL, among)
    expect(Sort.REAL, score)
    free = low.free | high.free | ((among.free | score.free) - {J})
    if J in free:
        raise RejectedError("the ends of a search cannot depend on the position that it tries")
    parameters = _parameters(free)
    return shared(Best(parameters, low, high, among, score, leftmost, args=parameters, sort=Sort.INT))


@lru_cache(maxsize=4096)  # each axiom of a search asks for it twice
def eligible(head: Best, position: Term) -> Term:
    return substitute((head.low <= J) & (head.high >= J) & head.among, head.arguments | {J: position})


def found(head: Best) -> Term:
    return column(eligible(head, head))


def pick(head: Best, value: Term, fallback: Term) -> Term:
    """`value` with the head's choice for J, or `fallback` if it has none."""
    return column(choice(found(head), substitute(value, {J: head}), fallback))


def system(names: Sequence[Term], starts: Sequence[Term], steps: Sequence[Term]) -> System:
    """Functions of J, by recursion: `starts` up to 0, and then `steps`, in which `names` are the values at J - 1."""
    if not len(set(names) - {I, J}) == len(names) == len(starts) == len(steps):
        raise RejectedError("each state needs a variable of its own, a start and a step")
    for name, start, step in zip(names, starts, steps, strict=True):
        expect(name.sort, start, step)
        if not isinstance(name, Variable) or start.free:
            raise RejectedError("a state needs a variable, and a start without any")
    return shared(System(tuple(names), tuple(starts), tuple(steps), sort=Sort.NONE))


def state(recursion: Term, index: int) -> State:
    """One of the functions of a `system`."""
    if not isinstance(recursion, System) or not 0 <= index < len(recursion.names):
        raise RejectedError("there is no such state")
    free = frozenset([J]).union(*[step.free for step in recursion.steps]).difference(recursion.names)
    parameters = _parameters(free)
    return shared(State(parameters, recursion, index, args=parameters, sort=recursion.names[index].sort))


def running_sum(summand: Term) -> Term:
    """Of the summand from 1 to J."""
    total = variable("sum", summand.sort)
    return state(system([total], [ZERO], [total + summand]), 0)


def call(function: str, *operands: Term) -> Term:
    """One of `exact.functions`. Where that is undefined, this has some value."""
    expect(Sort.REAL, *operands)
    if (ARITIES | {"round": 1}).get(function) != len(operands):
        raise RejectedError("there is no such function")
    return shared(Call(function, args=operands, sort=Sort.INT if function == "round" else Sort.REAL))


def power(base: mpq, exponent: Term) -> Term:
    expect(Sort.INT, exponent)
    if base <= 1:
        raise RejectedError("the base of a power must exceed 1")
    return shared(Power(base, args=(exponent,), sort=Sort.REAL))


def irrational(text: str, low: mpq, high: mpq) -> Term:
    """A constant, of which only these bounds are known."""
    if low > high:
        raise RejectedError("the bounds of a constant are in the wrong order")
    return shared(Irrational(text, low, high, sort=Sort.REAL))


def constant(value: Number) -> Term:
    """A text may be cut or rounded, so it is checked that no term stands for two numbers."""
    if isinstance(value, mpq):
        return number(value)
    if isinstance(square := value * value, mpq):
        return call("sqrt", number(square)) * (1 if value > 0 else -1)
    term = irrational(str(value), *value.enclosure(_PRECISION))
    if _constants.setdefault(term, value) != value:
        raise RejectedError(f"two constants near {float(value):g} have the same text, so no lemma can tell them apart")
    return term


def _parameters(free: frozenset[Term]) -> tuple[Term, ...]:
    if not free <= {I, J}:
        raise RejectedError("a definition may have no variables but i and j")
    return tuple(name for name in (I, J) if name in free)


def axiom(term: Term, other: Term = ZERO) -> Term:
    """What is known of one application of a function. `other` is a rival position or exponent, or a test of J."""
    if isinstance(term, Best) and other.sort is Sort.BOOL:
        return substitute(_growth(term.to(term.parameters), other), term.arguments)
    expect(Sort.INT, other)
    match term:
        case Length():
            return N >= 1
        case Symbol():
            return all_of([term >= 0, term < term.count])
        case Column():
            return equal(term, substitute(term.body, term.arguments))
        case Best():
            own, rival = (substitute(term.score, term.arguments | {J: position}) for position in (term, other))
            beats = (own >= rival) & ((own > rival) | (term <= other if term.leftmost else term >= other))
            return implies(eligible(term, other), eligible(term, term) & beats)
        case State():
            given = term.arguments
            earlier = given | {J: given[J] - 1}
            used = [(name, k) for k, name in enumerate(term.system.names) if name in term.step.free]
            before = {name: substitute(state(term.system, k), earlier) for name, k in used}
            return equal(term, choice(given[J] > 0, substitute(term.step, given | before), term.start))
        case Power():
            base, exponent = term.base, term.args[0]
            rival = power(base, other)
            facts = [term > 0, equal(power(base, ZERO), ONE), implies(exponent < other, term * base <= rival)]
            return all_of([*facts, implies(equal(exponent + 1, other), equal(term * base, rival))])
        case Irrational():
            return all_of([term >= term.low, term <= term.high])
        case Call():
            return _law(term) & _value(term)
    raise RejectedError(f"a term of the kind {type(term).__name__.lower()} has no axiom")


def growing_end(head: Best) -> tuple[int, Term] | None:
    """If the search is that of I - 1 or I + 1 with one more position: -1 or 1, and that position."""
    if I in head.among.free | head.score.free:
        return None
    for step, moving, fixed in ((-1, head.high, head.low), (1, head.low, head.high)):
        if I not in fixed.free and at(moving, I + step) is moving + step:
            return step, moving
    return None


@lru_cache(maxsize=4096)  # an induction asks for it at several positions
def _growth(head: Best, test: Term) -> Term:
    """At I: the winner is the position that the range has gained, or else the winner without that position.

    If the range is empty, nothing is found. Otherwise the new position wins if it is eligible, and either nothing was
    found before or it beats the old winner under the tie rule. So "something is found, and passes the test" is the test
    at the new position in that case, and otherwise its own value at the neighbouring I.
    """
    if (growth := growing_end(head)) is None or not test.free <= {J}:
        raise RejectedError("a test of j needs a search whose range grows with i, and nothing else may depend on i")
    (step, new), has_winner = growth, found(head)
    new_score, old_score = (substitute(head.score, {J: position}) for position in (new, at(head, I + step)))
    beats = new_score >= old_score if head.leftmost == (step > 0) else new_score > old_score
    wins = substitute(head.among, {J: new}) & implies(at(has_winner, I + step), beats)
    passes = has_winner & substitute(test, {J: head})
    return equal(passes, (head.low <= head.high) & choice(wins, substitute(test, {J: new}), at(passes, I + step)))


def _law(term: Call) -> Term:
    match term.function, *term.args:
        case "sqrt", Term() as square:
            return implies(square >= 0, (term >= 0) & equal(term * term, square))
        case "/", Term() as dividend, Term() as divisor:
            return equal(divisor, ZERO) | equal(term * divisor, dividend)
        case "^", Term() as base, Term() as exponent if base is -ONE and exponent.sort is Sort.INT:
            return equal(term, ONE - remainder(exponent, 2) * 2)
        case "round", Term() as value:
            gap, is_even = (term - value) * 2, equal(remainder(term, 2), ZERO)
            return ((gap > -1) & (gap < 1)) | ((gap >= -1) & (gap <= 1) & is_even)
        case "sin" | "cos", _:
            return (term >= -1) & (term <= 1)
        case "exp", _:
            return term > 0
        case "prime", _:
            return equal(term, ZERO) | equal(term, ONE)
    return TRUE


def _value(term: Call) -> Term:
    """On numerals the function is computed. Where it is undefined, as 1/i is before the word, nothing is said."""
    numerals = [value for arg in term.args if (value := value_of(arg)) is not None]
    if len(numerals) < len(term.args):
        return TRUE
    try:
        result = functions.apply(term.function, *numerals)
    except InputError:
        return TRUE
    low, high = (result, result) if isinstance(result, mpq) else result.enclosure(_PRECISION)
    return (term >= low) & (term <= high)
