"""One form for each comparison, ReLU and picked value, so that columns that are computed alike become the same term."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from math import gcd

from gmpy2 import mpq

from uhatsmt.certifying import products
from uhatsmt.certifying.diagrams import Diagrams, TooLargeError, is_constant
from uhatsmt.certifying.lemmas import Axiom, Instance, generic, replace
from uhatsmt.checker.columns import ONE, ZERO, Best, Call, Column, I, J, N, State, at, best, column
from uhatsmt.checker.terms import (
    FALSE,
    TRUE,
    Application,
    If,
    Not,
    Positive,
    Product,
    Sort,
    Sum,
    Term,
    Variable,
    Zero,
    choice,
    equal,
    number,
    parts,
    positive,
    product,
    rebuild,
    remainder,
    substitute,
    subterms,
    truth,
    value_of,
    zero,
)
from uhatsmt.exact.numbers import coprime

_MAX_DIAGRAM = 600  # subterms; a larger one becomes a column


def scale_of(term: Term) -> mpq:
    """A factor to take out of a number that is not constant. What remains of a sum of integers is one again."""
    weights = [weight for _, weight in parts(term)[1]]
    if isinstance(term, Sum) and all(arg.sort is Sort.INT for arg in term.args):
        return weights[0] / abs(coprime([*weights, term.constant])[0])
    return weights[0]


def relu_operand(term: Term) -> Term | None:
    """p, if the term is `p if p > 0 else 0`."""
    is_relu = isinstance(term, If) and term.sort is not Sort.BOOL and term.args[0] is positive(term.args[1])
    return term.args[1] if is_relu and term.args[2] is ZERO else None


def rectified(term: Term) -> Term | None:
    """p, if the term applies a column that is the ReLU of p."""
    if not isinstance(term, Column) or term.sort is Sort.BOOL:
        return None
    return relu_operand(substitute(term.body, term.arguments))


class Forms:
    """Its methods keep values. `hints` collects the instances that show it, for the lemma that is being made."""

    def __init__(self, first: int, last: Term) -> None:
        """The positions of the word, with its markers, run from `first` to `last`."""
        self.diagrams, self.first, self.last = Diagrams(), first, last
        self.hints: list[Instance] = []
        self.needs_the_word = False  # whether the hints show it only for those positions
        self.searches: set[Term] = set()  # those, and the sums, that simplifying has made
        self.pointers: set[Term] = set()  # the searches among them whose score falls on both sides of its peak
        self._kept: set[Term] = set()  # terms are ordered by age, so those that were compared must stay

    @contextmanager
    def apart(self, *hints: Instance) -> Iterator[list[Instance]]:
        """Collects the hints for another lemma, starting with these. Afterwards those of the present one are back."""
        outer, self.hints = self.hints, list(hints)
        try:
            yield self.hints
        finally:
            self.hints = outer

    def named(self, body: Term, position: Term = I) -> Term:
        application = at(function := column(body), position)
        if function is not body:
            self._kept.add(function)
            self.hints.append(Axiom(application))
        return application

    def tidy(self, term: Term) -> Term:
        """The form in which a whole column is kept."""
        if self.diagrams.is_finite(term):
            with suppress(TooLargeError):
                if len(subterms([diagram := self.diagrams.of(term)])) <= _MAX_DIAGRAM:
                    return diagram
            return self.named(term)
        return self.named(term) if isinstance(term, If) else term

    def normal(self, term: Term) -> Term:
        done: dict[Term, Term] = {}
        for part in subterms([term]):
            args = [done[arg] for arg in part.args]
            if isinstance(part, Positive | Zero):
                done[part] = self.comparison(isinstance(part, Positive), args[0])
            elif relu_operand(part) is not None:
                done[part] = self.relu(args[1])
            else:
                done[part] = self.folded(self.rebuilt(part, args))
        return done[term]

    def rebuilt(self, term: Term, args: list[Term]) -> Term:
        """With operands that equal its own."""
        if isinstance(term, Product):
            self.hints += products.equal_factors(list(term.args), args)
        return term if args == list(term.args) else rebuild(term, args)

    def replaced(self, term: Term, images: Mapping[Term, Term]) -> Term:
        """With subterms that equal these."""
        return replace(term, images, self.rebuilt)

    def folded(self, term: Term) -> Term:
        """An application as what its axiom says, where that is simpler."""
        match term:
            case State() if term.args[-1] is ZERO:
                value = term.start
            case Call("^") if term.args[0] is -ONE and term.args[1].sort is Sort.INT:
                value = choice(equal(remainder(term.args[1], 2), ZERO), ONE, -ONE)
            case _:
                return term
        self.hints.append(Axiom(term))
        return value

    def decided(self, test: Term, last: Term | None = None) -> Term:
        """A comparison of positions, or its value if that is the same for every asker up to `last`."""
        test = self.normal(test)
        inner = ~test if isinstance(test, Not) else test
        if not isinstance(inner, Positive | Zero) or not {atom for atom, _ in parts(inner.args[0])[1]} <= {I, N}:
            return test
        signs = set()
        for end in (number(self.first), self.last if last is None else last):
            constant, monomials = parts(at(inner.args[0], end))
            slope = dict(monomials).get(N, 0)
            signs |= {(value > 0) - (value < 0) for value in (constant + slope, slope or constant)}
        values = {sign > 0 if isinstance(inner, Positive) else sign == 0 for sign in range(min(signs), max(signs) + 1)}
        return test if len(values) > 1 else truth(values.pop() == (inner is test))

    def within(self, term: Term, last: Term | None = None) -> Term:
        """Without the comparisons that are `decided`."""
        tests = [part for part in subterms([term]) if isinstance(part, Positive | Zero)]
        tests = [test for test in tests if {I, N}.issuperset(atom for atom, _ in parts(test.args[0])[1])]
        return self.replaced(term, {test: value for test in tests if is_constant(value := self.decided(test, last))})

    def linearised(self, term: Term) -> Term:
        """Each product with a factor that has a few values, as a choice, if that leaves no product."""
        images: dict[Term, Term] = {}
        for monomial, _ in () if self.diagrams.is_finite(term) else parts(term)[1]:
            if isinstance(monomial, Product):
                finite, others = list[Term](), list[Term]()
                for factor in monomial.args:
                    (finite if self.diagrams.is_finite(factor) else others).append(factor)
                if len(others) > 1:
                    return term
                *values, last = self.diagrams.possible(gate := product(*finite))
                images[monomial] = product(last, *others)
                for value in values:
                    test = self.diagrams.of(equal(gate, value))
                    images[monomial] = choice(test, product(value, *others), images[monomial])
        if not images:
            return term
        self.hints += products.by_values(term, self.diagrams)
        return replace(term, images)

    def comparison(self, is_order: bool, operand: Term) -> Term:
        """That the operand is positive, or else that it is zero."""
        compare = positive if is_order else zero
        if self.diagrams.is_finite(operand):
            return compare(operand)
        if is_order and (unfolded := self._sign_of_relu(operand)) is not None:
            return unfolded
        if (linear := self._sign_of_square(is_order, operand)) is not None:
            return linear
        scale = scale_of(operand)
        if not is_order:
            unit = operand * (1 / scale)
            has_no_root = unit.sort is Sort.INT and gcd(*(int(weight) for _, weight in parts(unit)[1])) > 1
            return FALSE if has_no_root else zero(unit)
        if (operand := operand * (1 / abs(scale))).sort is not Sort.INT:
            return positive(operand)
        constant, monomials = parts(operand if scale > 0 else ONE - operand)
        if dict(monomials).keys() == {N} and constant >= 0:
            return truth(scale > 0)
        return positive(operand) if scale > 0 else ~positive(ONE - operand)

    def _sign_of_square(self, is_order: bool, operand: Term) -> Term | None:
        """Of a multiple of a square, plus a constant, if all that matters is whether the square is 0."""
        if (completed := products.as_square(operand)) is None:
            return None
        weight, root, constant = completed
        if is_order and operand.sort is Sort.INT and weight < 0 and constant == 1:
            return ~self.comparison(True, ONE - operand)
        if weight * constant < 0:
            return None
        self.hints.append(products.sign(root, root))
        if constant:
            return truth(is_order and constant > 0)
        vanishes = self.comparison(False, root)
        return ~vanishes & truth(weight > 0) if is_order else vanishes

    def _sign_of_relu(self, operand: Term) -> Term | None:
        """Of a number that is one multiple of p where p is positive, and another elsewhere."""
        atom = operand.args[-1] if isinstance(operand, Sum) else operand  # a ReLU is younger than its operand
        if (inner := rectified(atom)) is not None and value_of(inner) is None:
            above, below = (_ratio(replace(operand, {atom: value}), inner) for value in (inner, ZERO))
            if above is not None and below is not None:
                self.hints.append(Axiom(atom))
                over = self.comparison(True, inner) if above > 0 else FALSE
                return over | (self.comparison(True, -inner) if below < 0 else FALSE)
        return None

    def relu(self, operand: Term) -> Term:
        if self.diagrams.is_finite(operand):
            return choice(operand > 0, operand, ZERO)
        if is_constant(sign := self.comparison(True, operand)):
            return choice(sign, operand, ZERO)
        unit = operand * (1 / (scale := scale_of(operand)))
        relu = self.named(choice(unit > 0, unit, ZERO))
        return relu * scale if scale > 0 else (unit - relu) * scale

    def moved(self, value: Term, position: Term) -> Term:
        """A tidy column of I at another position. A diagram gets a name, or it would grow with each shift."""
        there = self.normal(at(value, position))
        if not self.diagrams.is_finite(value) or isinstance(position, Variable) or not position.free:
            return there
        read = (part for part in subterms([value]) if isinstance(part, Application) and not isinstance(part, Variable))
        if sum(bool(part.free) for part in read) < 2:
            return there
        *values, result = self.diagrams.possible(value)
        for each in reversed(values):
            result = choice(self.named(self.diagrams.of(equal(value, each)), position), each, result)
        return result

    def picked(self, value: Term, position: Term, known: Term) -> Term:
        """A tidy column of J, and perhaps of I, at a position where `known` holds."""
        diagrams = self.diagrams
        if J not in value.free:
            return value
        if I in value.free:
            if (test := diagrams.first_test(value)) is None or J in test.free:
                return self.named(substitute(value, {J: position}))
            branches = [diagrams.assuming(value, test, outcome) for outcome in diagrams.outcomes(test)]
            return diagrams.branching(test, [self.picked(branch, position, known) for branch in branches])
        if not diagrams.is_finite(value):
            if not isinstance(position, Best):
                fixed = self.at_marker(substitute(value, {J: I})) if position is N + 1 else None
                return self.normal(substitute(value, {J: position})) if fixed is None else fixed
            offset = parts(value)[0]
            scale = scale_of(value - offset)
            return self._at_winner((value - offset) * (1 / scale), position) * scale + offset
        cases = [(each, diagrams.of(known & equal(value, each))) for each in diagrams.possible(value)]
        cases = [case for case in cases if case[1] is not FALSE] or cases
        if len(cases) == 1:
            return cases[0][0]
        if not isinstance(position, Best):
            return self.moved(diagrams.of(substitute(value, {J: I})), position)
        cases.sort(key=lambda case: case[1].serial)
        result = cases[-1][0]
        for each, test in reversed(cases[:-1]):
            result = choice(self._at_winner(test, position), each, result)
        return result

    def _at_winner(self, value: Term, winner: Best) -> Term:
        low, high, among, score, leftmost = winner.low, winner.high, winner.among, winner.score, winner.leftmost
        if (
            among is TRUE
            and value in (score, -score)
            and I not in score.free
            and winner.args
            and leftmost != (low is I)
        ):
            # Any tie rule gives an extreme. The nearest winner has a worse neighbour, which often saves an induction.
            other = best(low, high, among, score, not leftmost).to(winner.args)
            self.hints += [Axiom(winner, other), Axiom(other, winner), Axiom(winner, at(low, *winner.args))]
            self.searches.add(generic(winner := other))
        return self.named(substitute(value, {J: generic(winner)}), *winner.args)

    def at_marker(self, term: Term) -> Term | None:
        """Its value at the end marker, if the columns in it show that at once."""
        values: dict[Term, Term] = {}

        def value(term: Term) -> Term:
            term = self.normal(term)
            for part in subterms([term], lambda part: () if isinstance(part, Application) else part.args):
                if isinstance(part, Column) and part.args == (N + 1,) and part not in values:
                    self.hints.append(Axiom(part))
                    inner = value(at(part.body, N + 1))
                    values[part] = inner if is_constant(inner) else part
            return self.normal(replace(term, values))

        with suppress(RecursionError):
            if is_constant(result := value(at(term, N + 1))):
                return result
        return None


def _ratio(term: Term, unit: Term) -> mpq | None:
    if value_of(term) is not None:
        return mpq(0) if term is ZERO else None
    ratio = next(iter(parts(term)[1]))[1] / next(iter(parts(unit)[1]))[1]
    return ratio if unit * ratio is term else None
