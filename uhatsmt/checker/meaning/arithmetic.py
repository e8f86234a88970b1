"""The word that languages read, and the arithmetic of formulas and position rules, with where it is defined."""

from collections.abc import Sequence, Sized
from functools import reduce

import gmpy2
from gmpy2 import mpq

from uhatsmt.checker import columns
from uhatsmt.checker.columns import ONE, ZERO, I, J, N, Power, at, call, column
from uhatsmt.checker.terms import (
    FALSE,
    TRUE,
    RejectedError,
    Sort,
    Term,
    all_of,
    any_of,
    choice,
    equal,
    factors,
    implies,
    indicator,
    linear,
    number,
    parts,
    product,
    remainder,
    value_of,
)
from uhatsmt.errors import UndecidedError
from uhatsmt.exact import functions
from uhatsmt.languages.expression import Step
from uhatsmt.languages.language import Signature

MAX_EXPONENT = 1024


class Reading:
    """What the names of a word mean at position I, and what must hold for the languages to be defined on it."""

    def __init__(self, signature: Signature) -> None:
        self.alphabet, self.letters = signature.alphabet, frozenset(signature.names)
        self.requirements: list[Term] = []
        if self.alphabet:
            symbol = columns.symbol(len(self.alphabet))
            self.names = {name: indicator(equal(symbol, number(k))) for k, name in enumerate(self.alphabet)}
        else:
            self.names = {name: columns.letter(name) for name in signature.inputs}

    def is_symbol(self, name: str) -> Term:
        """One outside the alphabet never stands here, though `names` may have an answer of that name."""
        return self.names[name] > 0 if name in self.letters else FALSE

    def require(self, conditions: Sequence[Term], last: Term) -> None:
        """At each position from 1 to `last`."""
        self.requirements.append(~somewhere(~all_of(conditions), ONE, last))


def somewhere(condition: Term, low: Term, high: Term) -> Term:
    return FALSE if condition is FALSE else columns.found(columns.best(low, high, at(condition, J), ZERO, True))


def as_number(term: Term) -> Term:
    return indicator(term) if term.sort is Sort.BOOL else term


def as_truth(term: Term) -> Term:
    return term if term.sort is Sort.BOOL else term > 0


def relu(term: Term) -> Term:
    return column(choice(term > 0, term, ZERO))


def connective(operator: str, operands: Sequence[Term]) -> Term:
    match operator:
        case "&" | "true":
            return all_of(operands)
        case "|" | "false":
            return any_of(operands)
        case "!":
            return ~operands[0]
        case "->":
            return implies(*operands)
        case "<->":
            return equal(*operands)
        case "xor":
            return ~equal(*operands)
    raise UndecidedError(f"the checker does not know the operator {operator}")


def comparison(operator: str, left: Term, right: Term) -> Term:
    same = equal(left, right)
    return {"<": left < right, "<=": left <= right, ">": left > right, ">=": left >= right, "=": same, "!=": ~same}[
        operator
    ]


def expect_arguments(function: str, operands: Sized, count: int) -> None:
    if len(operands) != count:
        raise RejectedError(f"{function} takes {count} argument{'s' * (count != 1)}, not {len(operands)}")


class Arithmetic:
    def __init__(self) -> None:
        self.conditions: list[Term] = []  # all that was computed is defined where these hold

    def reserved(self, name: str) -> Term:
        return {"i": I, "n": N, "pi": call("pi"), "last": I >= N}[name]

    def apply(self, step: Step, operands: Sequence[Term]) -> Term:
        if isinstance(step.payload, mpq):
            return number(step.payload)
        if not operands:
            raise RejectedError(f"{step.payload} needs an argument")
        match step.payload if step.operator == "call" else step.operator:
            case "+" | "sum":
                return linear((operand, 1) for operand in operands)
            case "mean":
                return linear((operand, mpq(1, len(operands))) for operand in operands)
            case "neg" if step.operator == "neg":
                return -operands[0]
            case "*":
                return product(*operands)
            case "relu":
                expect_arguments("relu", operands, 1)
                return relu(*operands)
            case "abs":
                expect_arguments("abs", operands, 1)
                return relu(operands[0]) + relu(-operands[0])
            case "max":
                return reduce(lambda a, b: a + relu(b - a), operands)
            case "min":
                return reduce(lambda a, b: a - relu(a - b), operands)
            case str(function) if function in columns.ARITIES:
                expect_arguments(function, operands, columns.ARITIES[function])
                return self.function(function, operands)
        raise UndecidedError(f"the checker does not know {step.payload or step.operator}")

    def function(self, function: str, operands: Sequence[Term]) -> Term:
        first, last = operands[0], operands[-1]
        numerals = [value for operand in operands if (value := value_of(operand)) is not None]
        if len(numerals) == len(operands):
            return columns.constant(functions.apply(function, *numerals))
        base, fixed = value_of(first), value_of(last)
        if function == "/" and (inverse := _inverse(last)) is not None:
            return first * inverse
        if function == "%" and fixed is not None and fixed > 0 and first.sort is last.sort is Sort.INT:
            return remainder(first, int(fixed))
        if function == "^" and fixed is not None and fixed >= 0 and last.sort is Sort.INT:
            if fixed > MAX_EXPONENT:
                raise UndecidedError(f"an exponent is above the checker's limit of {MAX_EXPONENT}")
            return product(*[first] * int(fixed))
        if function == "^" and base is not None and base > 0 and base != 1 and last.sort is Sort.INT:
            return _power(base, last) if base > 1 else _power(1 / base, -last)
        match function:  # these conditions are sufficient, and not always necessary
            case "/" | "%":
                self.conditions.append(~equal(last, ZERO))
            case "sqrt":
                self.conditions.append(first >= 0)
            case "log":
                self.conditions.append(first > 0)
            case "^":
                self.conditions.append((first > 0) | ((last >= 0) if last.sort is Sort.INT else FALSE))
            case "root":
                self.conditions.append((first >= 0) & (last > 0) & (TRUE if last.sort is Sort.INT else FALSE))
        return first * call("/", ONE, last) if function == "/" else call(function, *operands)


def _power(base: mpq, exponent: Term) -> Term:
    """4^e is the square of 2^e, so that the axioms relate the two."""
    if gmpy2.is_square(base.numerator) and gmpy2.is_square(base.denominator):
        root = _power(mpq(gmpy2.isqrt(base.numerator), gmpy2.isqrt(base.denominator)), exponent)
        return root * root
    return columns.power(base, exponent)


def _inverse(term: Term) -> Term | None:
    """Of a numeral other than zero, or of a product of powers."""
    constant, monomials = parts(term)
    match list(monomials):
        case [] if constant:
            return number(1 / constant)
        case [(monomial, weight)] if not constant:
            powers = [atom for atom in factors(monomial) if isinstance(atom, Power)]
            if len(powers) == len(factors(monomial)):
                return product(*[columns.power(atom.base, -atom.args[0]) for atom in powers]) * (1 / weight)
    return None
