"""Formulas over whole numbers that fit into 64 bits.

A number is a linear form whose weights may be fractions, but whose atoms are whole. It is scaled wherever it is used.
"""

from collections.abc import Sequence
from functools import reduce

from gmpy2 import mpq

from uhatsmt.checker import terms
from uhatsmt.checker.columns import Call
from uhatsmt.checker.terms import Sort, Term
from uhatsmt.errors import UndecidedError
from uhatsmt.exact.numbers import ONE, common_step
from uhatsmt.programs import nodes
from uhatsmt.programs.graph import NOUGHT, TRUE, UNIT
from uhatsmt.programs.nodes import Id
from uhatsmt.rewriting.affine import AffineForms

_LARGEST = 1 << 60


class WholeNumbers(AffineForms):
    def __init__(self) -> None:
        super().__init__()
        self._extents: dict[Id, tuple[mpq, mpq]] = {}

    def variable(self, sort: Sort, ends: Sequence[mpq | int] = (0, 1)) -> Id:
        """Its values lie between the least and the greatest of these ends."""
        id = self.add(nodes.Variable(f"v{len(self.nodes)}", "Bool" if sort is Sort.BOOL else "Int"))
        self._extents[id] = mpq(min(ends)), mpq(max(ends))
        return id

    def whole(self, *numbers: Id) -> tuple[mpq, list[Id]]:
        """The largest unit of which all are whole multiples, and those multiples."""
        unit = common_step([weight for number in numbers for _, weight in self.monomials(number)]) or ONE
        return unit, [self.scaled(number, 1 / unit) for number in numbers]

    def operation(self, term: Term, given: Sequence[Id]) -> Id:
        """What the term does to its operands, on these."""
        match term:
            case terms.And():
                return self.conjunction(given)
            case terms.Not():
                return self.negation(*given)
            case terms.If():
                return self.branch(*given)
            case terms.Positive():
                return self.positive(*self.whole(*given)[1])
            case terms.Zero():
                return self.equal(NOUGHT, *self.whole(*given)[1])
            case terms.Sum():
                return self.linear(zip(given, term.weights, strict=True), term.constant)
            case terms.Product():
                return reduce(self._times, given)
            case terms.Mod():
                return self.remainder(given[0], mpq(term.modulus))
            case Call("%") if isinstance(modulus := self.number(given[1]), mpq) and modulus > 0:
                return self.remainder(given[0], modulus)
            case Call("/"):
                raise UndecidedError("it needs the size of a mean of ratios with different denominators")
        raise UndecidedError(f"a term of the kind {type(term).__name__.lower()} is no part of a machine with counters")

    def branch(self, test: Id, then: Id, otherwise: Id) -> Id:
        if TRUE in (then, otherwise):
            return self.disjunction([test, otherwise]) if then == TRUE else self.implication(test, then)
        if self.is_truth(then):
            return self.either(test, then, otherwise)
        unit, cases = self.whole(then, otherwise)
        return self.scaled(self.choice(test, *cases), unit)

    def _times(self, left: Id, right: Id) -> Id:
        (first, (left,)), (second, (right,)) = self.whole(left), self.whole(right)
        return self.scaled(self.product(left, right), first * second)

    def remainder(self, number: Id, modulus: mpq) -> Id:
        unit, (dividend, divisor) = self.whole(number, self.constant(modulus))
        return NOUGHT if divisor == UNIT else self.scaled(self.call("%", dividend, divisor), unit)

    def nearest(self, target: Id, low: Id, high: Id, leftmost: bool) -> Id:
        """The whole number from `low` to `high` that is nearest to the target."""
        side = -ONE if leftmost else ONE
        raised = self.linear([(target, side)], ONE / 2)
        rounded = self.scaled(self.difference(raised, self.remainder(raised, ONE)), side)
        unit, (rounded, low, high) = self.whole(rounded, low, high)
        return self.scaled(self.minimum(self.maximum(rounded, low), high), unit)

    def extent(self, id: Id) -> tuple[mpq, mpq]:
        """The least and the greatest value, even on a wrong guess. It refuses a number that might overflow."""
        for part in self.cone([id], stop=self._extents.__contains__):
            if part not in self._extents:
                ends = self._ends(self[part], [self._extents[operand] for operand in nodes.operands(self[part])])
                if max(map(abs, ends)) > _LARGEST:
                    raise UndecidedError("its counters are multiplied or scaled beyond 60 bits")
                self._extents[part] = min(ends), max(ends)
        return self._extents[id]

    def _ends(self, node: nodes.Node, given: list[tuple[mpq, mpq]]) -> list[mpq]:
        """Values among which are the least and the greatest."""
        match node:
            case nodes.Constant(mpq() as value):
                return [value]
            case nodes.Linear(weighted, constant):
                # A partial sum may wrap around, as the whole is right modulo 2^64.
                parts = [sorted(w * end for end in ends) for (_, w), ends in zip(weighted, given, strict=True)]
                huge = [weight for weight in (constant, *(w for _, w in weighted)) if abs(weight) > _LARGEST]
                return [*(sum(side, constant) for side in zip(*parts, strict=True)), *huge]
            case nodes.Product():
                return [a * b for a in given[0] for b in given[1]]
            case nodes.Relu():
                return [max(end, mpq(0)) for end in given[0]]
            case nodes.Choice():
                return [*given[1], *given[2]]
            case nodes.Call():
                return [mpq(0), given[1][1] - 1]
        assert isinstance(node, nodes.Boolean)
        return [mpq(0), ONE]
