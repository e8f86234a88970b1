"""Which way each column can help a goal. A maximum that must be small needs only its bound, and one that must be
large only the position that attains it. Leaving out the other half keeps instantiation short."""

from collections.abc import Collection
from functools import cache

from uhatsmt.certifying.diagrams import Diagrams, TooLargeError
from uhatsmt.certifying.forms import rectified, relu_operand
from uhatsmt.certifying.lemmas import generic, replace
from uhatsmt.checker.columns import ZERO, Best, Column, J, found
from uhatsmt.checker.terms import (
    FALSE,
    TRUE,
    And,
    Application,
    If,
    Not,
    Positive,
    Sum,
    Term,
    choice,
    linear,
    parts,
    rebuild,
    shared,
    substitute,
    subterms,
    term_class,
    value_of,
)

LARGE, SMALL, EITHER = 1, -1, 0


@term_class
class Copy(Application):
    """It stands for an extreme in the places where that should go one way. Only Z3 sees it."""

    column: Column
    way: int


def winners_in(column: Column) -> list[Best]:
    return [part for part in subterms([column.body]) if isinstance(part, Best)]


def extreme(column: Column) -> tuple[Best, int] | None:
    """The search, if the column is whether it finds anything, or its best score; with -1, that score negated."""
    match winners_in(column):
        case [winner] if column is found(winner):
            return winner, 1
        case [winner] if winner.among is TRUE:
            score = substitute(winner.score, {J: winner})
            return (winner, 1) if column.body is score else (winner, -1) if column.body is -score else None
    return None


class Copies:
    """Gives each extreme a copy for each direction. All stand for the one column, so any instance of one is true."""

    def __init__(self, extremes: Collection[Term]) -> None:
        self.extremes = extremes
        self.made: dict[tuple[Term, int], Term] = {}
        self.pending: list[tuple[Column, int]] = []  # those that have no axioms yet
        self.polarised = cache(self._polarised)

    def _polarised(self, term: Term, way: int) -> Term:
        """The term, in a place where it helps the goal to be large, or small, or EITHER."""
        polarised = self.polarised
        match term:
            case Column():
                return rebuild(self._function(generic(term), way), [polarised(arg, EITHER) for arg in term.args])
            case Not():
                return ~polarised(term.args[0], -way)
            case And() | Positive():
                return rebuild(term, [polarised(arg, way) for arg in term.args])
            case Sum() if way and term.args and (inner := rectified(term.args[-1])) is not None:
                off, on = (polarised(replace(term, {term.args[-1]: branch}), way) for branch in (ZERO, inner))
                return choice(on > off if term.weights[-1] > 0 else on < off, on, off)  # a maximum or a minimum of two
            case Sum():
                pairs = [(polarised(atom, way if weight > 0 else -way), weight) for atom, weight in parts(term)[1]]
                return linear(pairs, term.constant)
            case If():
                test, then, otherwise = term.args
                rise = way and (1 if relu_operand(term) is not None else _rise(then, otherwise))
                return choice(polarised(test, way * rise), polarised(then, way), polarised(otherwise, way))
        return rebuild(term, [polarised(arg, EITHER) for arg in term.args]) if term.args else term

    def _function(self, function: Column, way: int) -> Term:
        if function not in self.extremes:
            body = self.polarised(function.body, way)
            return shared(Column(function.args, body, args=function.args, sort=function.sort))
        if (function, way) not in self.made:
            self.made[function, way] = shared(Copy(function, way, args=function.args, sort=function.sort))
            self.pending.append((function, way))
        return self.made[function, way]


def _rise(then: Term, otherwise: Term) -> int:
    """1 if the first is plainly no less than the second, and -1 if it is no more."""
    if then is TRUE or otherwise is FALSE or then is FALSE or otherwise is TRUE:
        return 1 if then is TRUE or otherwise is FALSE else -1
    if then.sort == "Bool":
        return int(_grows(then, otherwise)) - int(_grows(otherwise, then))
    gap = value_of(then - otherwise)
    return 0 if gap is None else 1 if gap > 0 else -1


def _grows(larger: Term, smaller: Term) -> bool:
    """Whether one diagram follows from another."""
    diagrams = Diagrams()
    try:
        return diagrams.of(larger | ~smaller) is TRUE
    except TooLargeError:
        return False
