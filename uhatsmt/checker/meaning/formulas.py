"""Temporal formulas, as docs/formulas.md defines them. A term has its meaning wherever I is a position of the word.

What has no meaning is rejected here, whether or not the engine would refuse it too. Two things that the engine refuses
have one: a condition that stands for a number is 1 or 0, and a number that stands for a condition says it is positive.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from uhatsmt.checker.columns import IN_WORD, ONE, ZERO, I, J, N, at, best, column, found, pick, running_sum
from uhatsmt.checker.meaning.arithmetic import (
    Arithmetic,
    as_number,
    as_truth,
    comparison,
    connective,
    expect_arguments,
    somewhere,
)
from uhatsmt.checker.terms import FALSE, TRUE, RejectedError, Sort, Term, all_of, equal, implies, indicator, substitute
from uhatsmt.errors import UndecidedError
from uhatsmt.languages.expression import COMPARISONS, CONNECTIVES, TEMPORAL, Expression, Step
from uhatsmt.languages.formula import Definitions

MAX_WINDOW = 10_000
_NEIGHBOURS = {"next": 1, "wnext": 1, "prev": -1, "wprev": -1}
_COUNTS = ("count", "count_past", "count_future")
_AGGREGATES = ("sum", "mean", "min", "max")
_RESERVED = ("i", "n", "pi", "last")


class Value(NamedTuple):
    """A comparison of such numbers is false unless `needed` holds, and otherwise true unless `present` holds."""

    term: Term
    needed: Term = TRUE
    present: Term = TRUE

    @property
    def truth(self) -> Term:
        return self.needed & implies(self.present, as_truth(self.term))

    def moved(self, offset: int, weak: bool = False) -> "Value":
        term, needed, present = (at(part, I + offset) for part in self)
        if weak:
            return Value(term, implies(_exists(offset), needed), _exists(offset) & present)
        return Value(term, _exists(offset) & needed, present)


Window: TypeAlias = list[Value]  # those of a name at several offsets


def window(first: int, last: int) -> range:
    if last - first > MAX_WINDOW:
        raise UndecidedError(f"a window is wider than the checker's limit of {MAX_WINDOW}")
    return range(first, last + 1)


def _exists(offset: int) -> Term:
    return I + offset <= N if offset > 0 else I + offset >= 1 if offset else TRUE


class Formulas(Arithmetic):
    """`names` are the columns that a formula may mention. `letters` are those that no definition may hide."""

    def __init__(self, names: Mapping[str, Term], definitions: Definitions = (), letters: Collection[str] = ()) -> None:
        super().__init__()
        self.given = frozenset(names)
        self.names = {name: Value(term) for name, term in names.items()}
        for name, expression in definitions:
            if name in letters:
                raise _ambiguous(name)
            self.names[name] = self.value(expression)

    def value(self, expression: Expression) -> Value:
        return _single(expression.fold(self._step))

    def _step(self, step: Step, given: Sequence[Value | Window]) -> Value | Window:
        if step.keyword and step.keyword in self.given:
            raise _ambiguous(step.keyword)
        if step.operator in ("name", "index", "window"):
            return self._named(step)
        if step.operator == "call" and step.payload in _AGGREGATES:
            operands = [value for each in given for value in (each if isinstance(each, list) else [each])]
            return self._operation(step, operands)
        return self._operation(step, [_single(each) for each in given])

    def _named(self, step: Step) -> Value | Window:
        name = str(step.payload)
        if name in _RESERVED and not step.quoted:
            if name in self.given:
                raise _ambiguous(name)
            if step.operator != "name":
                raise RejectedError(f"{name} takes no index")
            return Value(self.reserved(name))
        if name not in self.names:
            raise RejectedError(f"unknown name {name}")
        if step.operator == "window":
            return [self.names[name].moved(offset) for offset in window(*step.bounds)]
        if isinstance(step.index, str):
            raise RejectedError(f"the index of {name} must be a number")
        return self.names[name].moved(step.index)

    def _operation(self, step: Step, operands: Sequence[Value]) -> Value:
        operator, name = step.operator, str(step.payload)
        if operator in CONNECTIVES:
            return Value(connective(operator, [operand.truth for operand in operands]))
        if operator in TEMPORAL:
            return Value(_temporal(operator, step.bounds, *[column(operand.truth) for operand in operands]))
        if operator == "call" and name in _NEIGHBOURS:
            expect_arguments(name, operands, 1)
            return operands[0].moved(_NEIGHBOURS[name], weak=name.startswith("w"))
        if operator == "call" and name in _COUNTS:
            expect_arguments(name, operands, 1)
            return Value(_count(name, column(operands[0].truth)))
        if operator == "call" and name == "at":
            expect_arguments(name, operands, 2)
            return _pointed(*operands)
        numbers = [as_number(operand.term) for operand in operands]
        needed, present = all_of(each.needed for each in operands), all_of(each.present for each in operands)
        if operator in COMPARISONS:
            return Value(Value(comparison(operator, *numbers), needed, present).truth)
        return Value(self.apply(step, numbers), needed, present)


class PositionRules(Formulas):
    """They know `i` and `n` alone. Whatever looks along the word would have no meaning at the end marker."""

    def __init__(self) -> None:
        super().__init__({})

    def _step(self, step: Step, given: Sequence[Value | Window]) -> Value | Window:
        is_about_word = step.payload in (*_NEIGHBOURS, *_COUNTS, "at", "last")
        if is_about_word or step.operator in TEMPORAL:
            raise RejectedError(f"a position rule cannot use {step.payload if is_about_word else step.operator}")
        return super()._step(step, given)


def _ambiguous(name: str) -> RejectedError:
    return RejectedError(f"{name} names an input, a symbol or an answer, and has another meaning in a formula")


def _single(operand: Value | Window) -> Value:
    if isinstance(operand, list):
        raise RejectedError("a window can only be an argument of sum, mean, min or max")
    return operand


def _pointed(read: Value, place: Value) -> Value:
    """The term at the position that `place` names. That must be one of the word, unless a weak step has left it."""
    if read.needed is not TRUE or read.present is not TRUE:
        raise RejectedError("the first argument of at must read one letter")
    term, position = as_number(read.term), as_number(place.term)
    if position.sort is Sort.INT:
        value, exists = at(term, position), at(IN_WORD, position)
    else:
        head = best(ONE, N, equal(J, position), ZERO, leftmost=True)
        value, exists = pick(head, at(term, J), ZERO), found(head)
    return Value(value, place.needed & implies(place.present, exists), place.present)


def _count(function: str, condition: Term) -> Term:
    def up_to(position: Term) -> Term:
        return substitute(running_sum(indicator(at(condition, J))), {J: position})

    return {"count": up_to(N), "count_past": up_to(I), "count_future": up_to(N) - up_to(I - 1)}[function]


def _temporal(operator: str, bounds: tuple[int, ...], left: Term, right: Term = TRUE) -> Term:
    step = -1 if operator in ("Y", "Z", "O", "H", "S") else 1
    match operator:
        case "X" | "Y":
            return _exists(step * bounds[0]) & at(left, I + step * bounds[0])
        case "wX" | "Z":
            return implies(_exists(step * bounds[0]), at(left, I + step * bounds[0]))
        case "F" | "O":
            return _until(TRUE, left, step, bounds)
        case "G" | "H":
            return ~_until(TRUE, ~left, step, bounds)
        case "U" | "S":
            return _until(left, right, step, bounds)
        case "R":
            return ~_until(~left, ~right, 1, ())
        case "W":
            return _until(left, right, 1, ()) | ~_until(TRUE, ~left, 1, ())
    raise UndecidedError(f"the checker does not know the operator {operator}")


def _until(hold: Term, goal: Term, step: int, bounds: tuple[int, ...]) -> Term:
    """`hold` lasts up to the range, and the nearest position in it that has `goal` or lacks `hold` has `goal`."""
    near, far = (I + step * bounds[0], I + step * bounds[1]) if bounds else (I, N if step > 0 else ONE)
    inside = TRUE if not bounds else I <= N if step > 0 else I >= 1
    low, high = (near, far)[::step]
    head = best(low, high, at(inside & (goal | ~hold), J), ZERO, leftmost=step > 0)
    broken = somewhere(inside & ~hold, *(I, near - step)[::step]) if bounds and bounds[0] else FALSE
    return ~broken & pick(head, at(goal, J), FALSE)
