"""Running sums in one basis, so that those of linearly related terms are linearly related.

A *total* is a term in J that is linear in J and in the sums of the basis. Its *gain* is what it adds at position J. A
comparison of a total that only rises, or only falls, is often a search for a letter, which needs no counter.
"""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

from gmpy2 import mpq

from uhatsmt.certifying import products
from uhatsmt.certifying.diagrams import TooLargeError, is_constant
from uhatsmt.certifying.forms import Forms, rectified, scale_of
from uhatsmt.certifying.induction import by_induction, on, recurrence
from uhatsmt.certifying.lemmas import Axiom, Instance, Lemma, generic, replace
from uhatsmt.checker.columns import ONE, ZERO, I, J, N, State, at, best, found, running_sum
from uhatsmt.checker.terms import (
    FALSE,
    TRUE,
    If,
    Positive,
    Sort,
    Term,
    Zero,
    all_of,
    any_of,
    choice,
    constant_of,
    equal,
    factors,
    implies,
    indicator,
    linear,
    parts,
    product,
    subterms,
    truth,
    value_of,
)

_MAX_EXPANSION = 256
_MAX_SKIPPED = 2  # a count of the positions after so many needs no sum. A start marker is one of them
_MAX_SHARED_TESTS = 3  # of the whole word in one summand, for it to be summed apart for each of their outcomes
_MAX_EXTREMES = 4  # in one comparison, as each doubles it


class Reading(NamedTuple):
    """A total at one position, plus a constant."""

    total: Term
    position: Term
    constant: mpq


def summand_of(state: State) -> Term | None:
    """If the state is a running sum."""
    name, *others = state.system.names
    if others or name.sort is Sort.BOOL or state.start is not ZERO:
        return None
    return None if name in (summand := state.step - name).free else summand


def split_at_j(monomial: Term) -> tuple[Term, Term]:
    """Its factors without J, and those with it."""
    atoms = factors(monomial)
    return product(*[atom for atom in atoms if J not in atom.free]), product(*[a for a in atoms if J in a.free])


def _is_bound(term: Term) -> bool:
    """Whether it says that J is some whole number, or compares J with one that the length alone does not fix."""
    if not isinstance(term, Positive | Zero) or (operand := term.args[0]).sort is not Sort.INT:
        return False
    slope = dict(parts(operand)[1]).get(J, 0)
    if abs(slope) != 1 or J in (place := operand - J * slope).free:
        return False
    return isinstance(term, Zero) or any(atom is not N for atom, _ in parts(place)[1])


def bound_in(summand: Term) -> Term | None:
    return next(filter(_is_bound, subterms([summand])), None)


def _shared_tests(term: Term) -> list[Term]:
    return [part.args[0] for part in subterms([term]) if isinstance(part, If) and not part.args[0].free]


def _rectified_counts(term: Term) -> list[tuple[Term, Term, mpq]]:
    """The ReLUs of counts in a term, each with its operand and weight, and then those inside them."""
    found = [(atom, inner, weight) for atom, weight in parts(term)[1] if (inner := rectified(atom)) is not None]
    found = [each for each in found if any(isinstance(atom, State) for atom, _ in parts(each[1])[1])]
    if len(found) > _MAX_EXTREMES:
        return found
    return found + [nested for _, inner, _ in found for nested in _rectified_counts(inner)]


class Sums(Forms):
    def __init__(self, first: int, last: Term) -> None:
        super().__init__(first, last)
        self.summands: dict[Term, Term] = {}  # of each sum of the basis
        self.counts: list[Term] = []  # the totals that count some test
        # Tests as vectors in echelon form, each under its leading entry, and with the total that counts it.
        self._rows: dict[Term, tuple[dict[Term, mpq], Term]] = {}
        self._add_row({TRUE: mpq(1)}, J)
        test, total = TRUE, J
        for skipped in range(_MAX_SKIPPED):
            test, total = test & self.normal(skipped + 1 < J), total - indicator(self.normal(skipped < J))
            self._add_row(self._expansion(indicator(test)), total)
        self.growth, self._search = cache(self._growth), cache(self._search)  # type: ignore[method-assign]

    def summed(self, summand: Term) -> Term | None:
        """Its sum from 1 to J, if the asking position matters only through a few tests and factors.

        The hints show how that differs from the sum up to J - 1, for J from 0 to the last position.
        """
        diagrams = self.diagrams
        if (bound := bound_in(summand)) is not None:
            return self._summed_apart(summand, bound)
        is_split = I in summand.free or len(_shared_tests(summand)) <= _MAX_SHARED_TESTS
        if is_split and (test := diagrams.first_test(summand)) is not None and J not in test.free:
            self.hints += products.by_values(summand, diagrams)
            cases = [self.summed(diagrams.assuming(summand, test, value)) for value in diagrams.outcomes(test)]
            totals = [total for total in cases if total is not None]
            return diagrams.branching(test, totals) if len(totals) == len(cases) else None
        varying: defaultdict[Term, Term] = defaultdict(lambda: ZERO)
        self._collect(summand, TRUE, varying)
        if any(I in term.free for term in varying.values()):
            return None
        result = ZERO
        for factor, term in varying.items():
            total = self._total(term)
            if factor is not ONE:
                self.hints += [
                    products.multiple(total, factor),
                    products.multiple(total - on(total, J - 1) - term, factor),
                ]
            result += factor * total
        return result

    def _summed_apart(self, summand: Term, bound: Term) -> Term | None:
        """A test that compares J with a position splits the sum at that position.

        The tests of J in the total are not simplified. That would take J to be in the word, and a sum starts at 0.
        """
        slope = dict(parts(operand := bound.args[0])[1])[J]
        holds, fails = (self.replaced(summand, {bound: value}) for value in (TRUE, FALSE))
        place = J - operand * slope  # where the operand is 0
        if isinstance(bound, Zero):
            if (others := self.summed(fails)) is None:
                return None
            return others + choice(self.normal(place > 0) & (place <= J), self.normal(on(holds - fails, place)), ZERO)
        last, first, second = (place, fails, holds) if slope > 0 else (place - 1, holds, fails)
        if (before := self.summed(first)) is None or (after := self.summed(second)) is None:
            return None
        lead = choice(self.normal(last >= 0), self.normal(on(before - after, last)), ZERO)
        return choice(last > J, before, lead + after)

    def _collect(self, summand: Term, gate: Term, varying: defaultdict[Term, Term]) -> None:
        """Adds the summand, where the gate holds, as terms in J under the factors that they have besides."""
        constant, monomials = parts(summand)
        varying[ONE] += indicator(gate) * constant
        for monomial, weight in monomials:
            if isinstance(monomial, If) and J in monomial.free and not self.diagrams.is_finite(monomial):
                test, then, otherwise = monomial.args
                self._collect(then * weight, gate & test, varying)
                self._collect(otherwise * weight, gate & ~test, varying)
                continue
            factor, rest = split_at_j(monomial)
            if I not in monomial.free and self.diagrams.is_finite(monomial):
                factor, rest = ONE, monomial
            gated = choice(gate, rest, ZERO)
            if gate is not TRUE and factor is not ONE:
                self.hints += [products.multiple(gated, factor), products.multiple(gated - rest, factor)]
            varying[factor] += gated * weight

    def _total(self, term: Term) -> Term:
        others = [pair for pair in parts(term)[1] if not self.diagrams.is_finite(pair[0])]
        sums = linear((self.basic_sum(monomial), weight) for monomial, weight in others)
        return sums + self._finite_total(term - linear(others))

    def basic_sum(self, summand: Term) -> Term:
        self.summands[total := running_sum(summand)] = summand
        self.searches.add(total)
        self.hints.append(Axiom(total))
        return total

    def _finite_total(self, term: Term) -> Term:
        """The end marker is added apart, so that a count of letters is the same with it and without."""
        diagrams, beyond = self.diagrams, self.normal(J > N)
        try:
            diagram = diagrams.of(term)
            if self.last is not N and (letters := diagrams.of(replace(diagram, {beyond: FALSE}))) is not diagram:
                total = self._finite_total(letters)
                return choice(beyond, on(total, N) + self.normal(on(diagram, N + 1)), total)
            *values, least = diagrams.possible(diagram)
            counts = [self._count(diagrams.of(equal(diagram, value))) * (value - least) for value in values]
        except TooLargeError:
            return self.basic_sum(term)
        total = linear((count, 1) for count in counts) + J * least
        self.hints += self.axioms_of(total)
        return total

    def axioms_of(self, total: Term) -> list[Instance]:
        return [Axiom(atom) for atom, _ in parts(total)[1] if isinstance(atom, State)]

    def _count(self, test: Term) -> Term:
        vector, total = self._expansion(indicator(test)), ZERO
        for leading, (row, counted) in self._rows.items():
            if factor := vector.get(leading):
                vector = {key: vector.get(key, 0) - factor * row.get(key, 0) for key in vector | row}
                total += counted * factor
        vector = {key: weight for key, weight in vector.items() if weight}
        if vector or total.sort is not Sort.INT:
            known, total = total, self.basic_sum(indicator(test))
            self._add_row(vector, total - known)
        if not any(isinstance(atom, If) for atom, _ in parts(total)[1]):
            self.counts.append(total)
        return total

    def _add_row(self, vector: dict[Term, mpq], total: Term) -> None:
        if vector:
            scale = 1 / vector[leading := max(vector, key=lambda test: test.serial)]
            self._rows[leading] = {key: weight * scale for key, weight in vector.items()}, total * scale

    def _expansion(self, term: Term) -> dict[Term, mpq]:
        """Weights for conjunctions of tests. There is only one way to write a function so."""
        if not isinstance(diagram := self.diagrams.of(term), If):
            return {TRUE: constant_of(diagram)}
        test, then, otherwise = diagram.args
        weights = self._expansion(otherwise)
        for others, weight in self._expansion(then - otherwise).items():
            if others.sort is not Sort.BOOL:  # that part was too large, and stands for itself
                return {diagram: mpq(1)}
            if (both := self.diagrams.of(test & others)) is not FALSE:
                weights[both] = weights.get(both, mpq(0)) + weight
        if len(weights) > _MAX_EXPANSION:
            raise TooLargeError
        return weights

    def gain(self, total: Term) -> Term:
        return linear((ONE if atom is J else self.summands[atom], weight) for atom, weight in parts(total)[1])

    def reading(self, term: Term) -> Reading | None:
        sums = [(atom, weight) for atom, weight in parts(term)[1] if generic(atom) in self.summands]
        if len(positions := {atom.args[0] for atom, _ in sums}) != 1:
            return None
        (position,), rest = positions, term - linear(sums)
        slope = scale_of(rest) / scale_of(position) if value_of(rest) is None and value_of(position) is None else 0
        total = linear((generic(atom), weight) for atom, weight in sums) + J * slope
        return None if (constant := value_of(rest - position * slope)) is None else Reading(total, position, constant)

    def gains(self, total: Term) -> list[mpq]:
        """In ascending order. There are none if it can gain too many different amounts."""
        try:
            gain = self.gain(total)
            return sorted(map(constant_of, self.diagrams.possible(gain))) if self.diagrams.is_finite(gain) else []
        except TooLargeError:
            return []

    def _growth(self, total: Term) -> Lemma:
        """How much a total with `gains` can grow from I to J."""
        gains, grown = self.gains(total), total - on(total, I)
        claim = implies(I <= J, (grown >= (J - I) * gains[0]) & (grown <= (J - I) * gains[-1]))
        return by_induction("growth of a count", claim, self.axioms_of(total), I >= 0)

    def since_the_start(self, total: Term, position: Term) -> list[Instance]:
        return [self.growth(total).at({I: ZERO, J: position}), *self.axioms_of(on(total, ZERO))]

    def comparison(self, is_order: bool, operand: Term) -> Term:
        if (opened := self._between_extremes(is_order, operand)) is not None:
            return opened
        if (reading := self.reading(operand)) is None or not (gains := self.gains(reading.total)):
            return super().comparison(is_order, operand)
        if gains[0] < 0 < gains[-1] or not any(gains):
            return super().comparison(is_order, operand)
        side, constant = 1 if gains[0] >= 0 else -1, reading.constant
        nearest = constant + side * min(abs(gain) for gain in gains if gain)  # from there on, the value moves away
        if nearest * side <= 0 and not (is_order and side < 0 and nearest == 0):
            return super().comparison(is_order, operand)
        has_moved, lemma = self._search(reading.total * (side / abs(scale_of(reading.total))))
        self.hints.append(lemma.at({J: reading.position}))
        self.needs_the_word = True
        at_first = truth(constant > 0 if is_order else constant == 0)
        return choice(self.normal(on(has_moved, reading.position)), truth(is_order and side > 0), at_first)

    def _between_extremes(self, is_order: bool, operand: Term) -> Term | None:
        """A maximum or a minimum of counts is compared by comparing each, which may then be a search."""
        relus = _rectified_counts(operand)
        if not 0 < len(relus) <= _MAX_EXTREMES:
            return None
        if not is_order:
            return ~self.comparison(True, operand) & ~self.comparison(True, -operand)
        relu, inner, weight = relus[0]
        self.hints.append(Axiom(relu))
        sides = [self.normal(operand + (value - relu) * weight > 0) for value in (inner, ZERO)]
        return any_of(sides) if weight > 0 else all_of(sides)

    def _search(self, total: Term) -> tuple[Term, Lemma]:
        """Whether a total that never falls has risen by J, and the lemma that says what it is in either case."""
        test, facts = self.diagrams.of(self.gain(total) > 0), self.axioms_of(total)
        has_risen = J > 0
        if not is_constant(test):
            self.searches.add(winner := best(ONE, I, test, ZERO, leftmost=False))
            flag = found(winner)
            has_risen = at(flag, J)
            facts += [recurrence(flag, winner)[1].at({I: J}), Axiom(has_risen), Axiom(at(flag, J - 1))]
        least = min(filter(None, self.gains(total)))
        return has_risen, by_induction("sign of a count", choice(has_risen, total >= least, equal(total, ZERO)), facts)
