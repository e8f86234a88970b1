"""The functions that terms may apply, and their axioms. A column is a function of the position I, or of I and J.

A function has no name: its definition is part of the term. Every definition that can be made here has a solution on
every word, so a certificate may make any it likes. The axioms hold at all integers, also outside the word.
"""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from gmpy2 import mpq

from uhatsmt.checker.terms import (
    TRUE,
    RejectedError,
    Sort,
    Term,
    all_of,
    choice,
    equal,
    expect,
    implies,
    make,
    number,
    substitute,
    value_of,
    variable,
)
from uhatsmt.exact import functions
from uhatsmt.exact.numbers import Number

I, J = variable("i", Sort.INT), variable("j", Sort.INT)  # noqa: E741
N = make("length", (), (), Sort.INT)
ZERO, ONE = number(0), number(1)
IN_WORD = (I >= 1) & (I <= N)

ARITIES = {"pi": 0, "/": 2, "%": 2, "^": 2, "root": 2, "sqrt": 1, "exp": 1, "log": 1, "sin": 1, "cos": 1, "prime": 1}
_PRECISION = 64  # bits to which an irrational number is known
_constants = WeakKeyDictionary[Term, Number]()  # the number that each term of an irrational stands for


def at(term: Term, position: Term) -> Term:
    return substitute(term, {I: position})


def letter(name: str) -> Term:
    """One coordinate of the word."""
    return make("letter", (name,), (I,), Sort.REAL)


def symbol(count: int) -> Term:
    """The number of the symbol, from 0, in a string over an alphabet of this size."""
    if count < 1:
        raise RejectedError("an alphabet cannot be empty")
    return make("symbol", (count,), (I,), Sort.INT)


def column(body: Term) -> Term:
    """A function that equals `body`. A lemma sees inside it only where it lists the axiom."""
    if body.sort is Sort.NONE:
        raise RejectedError("a column must have values")
    is_plain = not body.args or (body.kind in ("column", "letter") and set(body.args) <= {I, J})
    return body if is_plain else _function("column", (body,), body.free, body.sort)


def best(low: Term, high: Term, among: Term, score: Term, leftmost: bool) -> Term:
    """The first (or last) J from `low` to `high` with `among` and the highest `score`; if there is none, any integer.

    With the score 0 this is the least number principle, which is how a certificate argues by induction.
    """
    expect(Sort.INT, low, high)
    expect(Sort.BOOL, among)
    expect(Sort.REAL, score)
    free = low.free | high.free | ((among.free | score.free) - {J})
    if J in free:
        raise RejectedError("the ends of a search cannot depend on the position that it tries")
    return _function("best", (low, high, among, score, leftmost), free, Sort.INT)


def eligible(head: Term, position: Term) -> Term:
    low, high, among, *_ = head.data
    return substitute((low <= J) & (high >= J) & among, arguments(head) | {J: position})


def found(head: Term) -> Term:
    return column(eligible(head, head))


def pick(head: Term, value: Term, fallback: Term) -> Term:
    """`value` with the head's choice for J, or `fallback` if it has none."""
    return column(choice(found(head), substitute(value, {J: head}), fallback))


def system(names: Sequence[Term], starts: Sequence[Term], steps: Sequence[Term]) -> Term:
    """Functions of J, by recursion: `starts` up to 0, and then `steps`, in which `names` are the values at J - 1."""
    if not len(set(names) - {I, J}) == len(names) == len(starts) == len(steps):
        raise RejectedError("each state needs a variable of its own, a start and a step")
    for name, start, step in zip(names, starts, steps, strict=True):
        expect(name.sort, start, step)
        if name.kind != "variable" or start.free:
            raise RejectedError("a state needs a variable, and a start without any")
    return make("system", (tuple(names), tuple(starts), tuple(steps)), (), Sort.NONE)


def state(recursion: Term, index: int) -> Term:
    """One of the functions of a `system`."""
    if recursion.kind != "system" or not 0 <= index < len(recursion.data[0]):
        raise RejectedError("there is no such state")
    names, _, steps = recursion.data
    free = frozenset([J]).union(*[step.free for step in steps]).difference(names)
    return _function("state", (recursion, index), free, names[index].sort)


def running_sum(summand: Term) -> Term:
    """Of the summand from 1 to J."""
    total = variable("sum", summand.sort)
    return state(system([total], [ZERO], [total + summand]), 0)


def call(function: str, *operands: Term) -> Term:
    """One of `exact.functions`. Where that is undefined, this has some value."""
    expect(Sort.REAL, *operands)
    if ARITIES.get(function) != len(operands):
        raise RejectedError("there is no such function")
    return make("call", (function,), operands, Sort.REAL)


def power(base: mpq, exponent: Term) -> Term:
    expect(Sort.INT, exponent)
    if base <= 1:
        raise RejectedError("the base of a power must exceed 1")
    return make("power", (base,), (exponent,), Sort.REAL)


def irrational(text: str, low: mpq, high: mpq) -> Term:
    """A constant, of which only these bounds are known."""
    if low > high:
        raise RejectedError("the bounds of a constant are in the wrong order")
    return make("irrational", (text, low, high), (), Sort.REAL)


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


def _function(kind: str, definition: tuple[object, ...], free: frozenset[Term], sort: Sort) -> Term:
    if not free <= {I, J}:
        raise RejectedError("a definition may have no variables but i and j")
    parameters = tuple(name for name in (I, J) if name in free)
    return make(kind, (*definition, parameters), parameters, sort)


def arguments(application: Term) -> dict[Term, Term]:
    """Of a column, a search or a state."""
    return dict(zip(application.data[-1], application.args, strict=True))


def axiom(term: Term, other: Term = ZERO) -> Term:
    """What is known of one application of a function. `other` is a rival position, or a rival exponent."""
    expect(Sort.INT, other)
    match term.kind:
        case "length":
            return N >= 1
        case "symbol":
            return all_of([term >= 0, term < term.data[0]])
        case "column":
            return equal(term, substitute(term.data[0], arguments(term)))
        case "best":
            *_, score, leftmost, _ = term.data
            own, rival = (substitute(score, arguments(term) | {J: position}) for position in (term, other))
            beats = (own >= rival) & ((own > rival) | (term <= other if leftmost else term >= other))
            return implies(eligible(term, other), eligible(term, term) & beats)
        case "state":
            (recursion, index, _), given = term.data, arguments(term)
            (names, starts, steps), earlier = recursion.data, given | {J: given[J] - 1}
            used = [(name, k) for k, name in enumerate(names) if name in steps[index].free]
            before = {name: substitute(state(recursion, k), earlier) for name, k in used}
            return equal(term, choice(given[J] > 0, substitute(steps[index], given | before), starts[index]))
        case "power":
            (base,), (exponent,) = term.data, term.args
            rival = power(base, other)
            facts = [term > 0, equal(power(base, ZERO), ONE), implies(exponent < other, term * base <= rival)]
            return all_of([*facts, implies(equal(exponent + 1, other), equal(term * base, rival))])
        case "irrational":
            return all_of([term >= term.data[1], term <= term.data[2]])
        case "call":
            return _law(term) & _value(term)
    raise RejectedError(f"a term of the kind {term.kind} has no axiom")


def _law(term: Term) -> Term:
    match term.data[0], *term.args:
        case "sqrt", Term() as square:
            return implies(square >= 0, (term >= 0) & equal(term * term, square))
        case "/", Term() as dividend, Term() as divisor:
            return equal(divisor, ZERO) | equal(term * divisor, dividend)
        case "sin" | "cos", _:
            return (term >= -1) & (term <= 1)
        case "exp", _:
            return term > 0
        case "prime", _:
            return equal(term, ZERO) | equal(term, ONE)
    return TRUE


def _value(term: Term) -> Term:
    """On numerals the function is computed. That raises an input error where it is undefined."""
    numerals = [value for arg in term.args if (value := value_of(arg)) is not None]
    if len(numerals) < len(term.args):
        return TRUE
    result = functions.apply(term.data[0], *numerals)
    low, high = (result, result) if isinstance(result, mpq) else result.enclosure(_PRECISION)
    return (term >= low) & (term <= high)
