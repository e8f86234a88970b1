"""The value of the checker's terms on one word, from their definitions and not from their axioms."""

from functools import cache
from math import prod

from gmpy2 import mpq

from uhatsmt.checker.columns import Arbitrary, Best, Call, Column, J, Length, Letter, Power, State, Symbol
from uhatsmt.checker.terms import And, If, Mod, Not, Positive, Product, Sum, Variable, Zero
from uhatsmt.errors import InputError
from uhatsmt.exact import functions


class Valuation:
    """Outside the word, and where a search finds nothing, the values are odd ones on which nothing may depend."""

    def __init__(self, signature, word, arbitrary=None):
        self.arbitrary = arbitrary  # the values of such numbers, by label
        self.word, self.coordinates = word, dict(zip(signature.inputs, word.columns, strict=True))
        self.value = cache(self._value)

    def __call__(self, term, variables=None):
        return self.value(term, frozenset((variables or {}).items()))

    def _value(self, term, bound):
        variables = dict(bound)

        def of(part, given=variables):
            return self(part, {name: given[name] for name in part.free})

        if isinstance(term, If):
            return of(term.args[1] if of(term.args[0]) else term.args[2])
        args = [of(arg) for arg in term.args]
        inside = bool(args) and isinstance(term, Letter | Symbol) and 1 <= args[0] <= len(self.word)
        match term:
            case Variable():
                return variables[term]
            case Sum():
                return sum((weight * arg for weight, arg in zip(term.weights, args, strict=True)), term.constant)
            case Product():
                return prod(args)
            case Mod():
                return args[0] % term.modulus
            case And():
                return all(args)
            case Not():
                return not args[0]
            case Positive():
                return args[0] > 0
            case Zero():
                return args[0] == 0
            case Length():
                return mpq(len(self.word))
            case Arbitrary():
                return self.arbitrary[term.label]
            case Letter():
                return self.coordinates[term.name][int(args[0]) - 1] if inside else mpq(77)
            case Symbol():
                return self.word.columns[0][int(args[0]) - 1] if inside else mpq(term.count - 1)
            case Power():
                return term.base ** int(args[0])
            case Call():
                try:
                    return functions.apply(term.function, *args)
                except InputError:
                    return mpq(55)
        given = dict(zip(term.arguments, args, strict=True))
        match term:
            case Column():
                return of(term.body, given)
            case Best():
                low, high, among, score, leftmost = term.low, term.high, term.among, term.score, term.leftmost
                window = [mpq(j) for j in range(int(of(low, given)), int(of(high, given)) + 1)]
                eligible = [j for j in window[:: 1 if leftmost else -1] if of(among, given | {J: j})]
                return max(eligible, key=lambda j: of(score, given | {J: j}), default=mpq(-3))
            case State():
                names, starts, steps = term.system.names, term.system.starts, term.system.steps
                values = [of(start) for start in starts]
                for j in range(1, int(given[J]) + 1):
                    values = [of(step, given | {J: mpq(j)} | dict(zip(names, values, strict=True))) for step in steps]
                return values[term.index]
        raise AssertionError(type(term))
