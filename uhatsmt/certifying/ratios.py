"""Quotients as products with the inverse of a positive number, so that a comparison can clear its denominators.

An *inverse* is the quotient of 1 and a number that is positive wherever its value matters. Any other quotient of 1 is
hidden in a column. Terms with an inverse or a mean are kept open, as cases, until they are compared or rectified.
"""

from functools import cache, cached_property

from gmpy2 import mpq

from uhatsmt.certifying import products
from uhatsmt.certifying.diagrams import TooLargeError
from uhatsmt.certifying.forms import scale_of
from uhatsmt.certifying.induction import on
from uhatsmt.certifying.lemmas import Axiom, Lemma, Use, generic
from uhatsmt.certifying.means import Mean, MeanOfTies, weighted
from uhatsmt.certifying.products import exact_quotient, over
from uhatsmt.certifying.sums import Sums
from uhatsmt.checker.columns import ONE, ZERO, Call, Column, I, J, Letter, N, State, at, call
from uhatsmt.checker.terms import (
    FALSE,
    TRUE,
    If,
    Product,
    Sort,
    Sum,
    Term,
    choice,
    constant_of,
    equal,
    factors,
    implies,
    linear,
    number,
    parts,
    subterms,
    value_of,
)

_MAX_OPEN = 400  # subterms; a larger term with inverses becomes a column
_MAX_ALIKE = 4  # means over the same positions, for each pair of them to be compared
_MAX_SPLITS = 2000  # for one lemma


def is_inverse(term: Term) -> bool:
    return isinstance(term, Call) and term.function == "/" and term.args[0] is ONE


def atoms_of(term: Term) -> list[Term]:
    """The factors of its monomials."""
    return [atom for monomial, _ in parts(term)[1] for atom in factors(monomial)]


def _numbers_in(term: Term) -> list[Term]:
    """Those that it is computed from, without looking into tests or functions."""
    return subterms([term], lambda part: part.args[isinstance(part, If) :] * isinstance(part, Sum | Product | If))


def has_inverse(term: Term) -> bool:
    return term.sort is Sort.REAL and any(map(is_inverse, _numbers_in(term)))


def shared_inverse(term: Term) -> Term | None:
    """One among its factors that is the same for every J."""
    return next((atom for atom in atoms_of(term) if is_inverse(atom) and J not in atom.free), None)


class Ratios(Sums):
    def __init__(self, first: int, last: Term) -> None:
        self.means: dict[Term, Mean] = {}  # by their columns
        self.hidden: set[Term] = set()  # the columns with a quotient of 1 that is no inverse
        self.has_divided = False  # whether any inverse has been made
        super().__init__(first, last)
        self.with_parts = cache(self._with_parts)
        self._mean, self.is_free = cache(self._new_mean), cache(self.is_free)  # type: ignore[method-assign]

    def reciprocal(self, divisor: Term) -> Term:
        """For a position rule."""
        raw = call("/", ONE, divisor)
        if value_of(divisor) is None and {I, N}.issuperset(atom for atom, _ in parts(divisor)[1]):
            for sign in (1, -1):
                if self.decided(divisor * sign > 0) is TRUE:
                    self.needs_the_word = True
                    return self._divided(raw, number(sign), divisor * sign)
        self.hidden.add(generic(name := self.named(raw)))
        return name

    def has_ratios(self, column: Column) -> bool:
        return has_inverse(column.body) and generic(column) not in self.hidden

    def average(self, total: Term, count: Term) -> Term:
        """Their quotient, where the count is at least 1."""
        self.needs_the_word = True
        total, count = self.within(total), self.within(count)
        total = self.tidy(total) if self.diagrams.is_finite(total) else total
        if (test := self.open_test(count)) is not None:
            totals, counts = self.cases(total, test), self.cases(count, test)
            return choice(test, *map(self.average, totals, counts))
        raw = call("/", total, count)
        if (inverse := shared_inverse(count)) is not None and over(count, inverse)[1] is ZERO:
            return self._without_inverse(raw, inverse)
        if (value := value_of(count)) is not None:
            self.hints += [Axiom(raw)] * (value > 0)
            return total * (1 / value) if value > 0 else ZERO
        free = linear(pair for pair in parts(total)[1] if self._is_free_sum(pair[0]))
        if free is ZERO or (mean := self._as_mean(free, count)) is None:
            return self._divided(raw, total, count)
        rest = self._divided(call("/", total - free, count), total - free, count)
        self.hints += [Axiom(raw), products.sign(raw - mean - call("/", total - free, count), count)]
        return mean + rest

    def _without_inverse(self, raw: Term, inverse: Term) -> Term:
        """A quotient whose divisor is positive, and a multiple of the inverse."""
        (total, count), unit = raw.args, inverse.args[1]
        multiple = over(count, inverse)[0]
        plain = call("/", total * unit, multiple)
        self._show_positive(unit)
        self.hints += [Axiom(raw), Axiom(plain), Axiom(inverse), products.sign(inverse, unit)]
        self.hints += [products.sign(inverse, multiple), products.multiple(raw * count - total, unit)]
        self.hints += [products.multiple(inverse * unit - 1, raw * multiple), products.sign(raw - plain, multiple)]
        return self.average(total * unit, multiple)

    def rounded(self, operand: Term) -> Term:
        """Rounding mostly undoes a mean, and then the operand is whole already."""
        if operand.sort is not Sort.INT and (test := self.open_test(operand)) is not None:
            return choice(test, *map(self.rounded, self.cases(operand, test)))
        raw, whole = call("round", operand), operand
        if (inverse := shared_inverse(operand)) is not None:
            factor, rest = self.cleared(operand, inverse)
            whole = rest if factor is ONE else operand
        self.hints.append(Axiom(raw))
        return whole if whole.sort is Sort.INT else raw

    def _divided(self, raw: Term, dividend: Term, divisor: Term) -> Term:
        """`raw` is their quotient, and the divisor is positive."""
        self.hints.append(Axiom(raw))
        if (result := exact_quotient(dividend, divisor)) is not None:
            self.hints.append(products.sign(raw - result, divisor))
            return result
        scale = abs(scale_of(divisor))
        unit = positive = divisor * (1 / scale)
        if not self._show_positive(unit):
            positive = self.named(choice(unit > 0, unit, ONE))
        inverse, self.has_divided = call("/", ONE, positive), True
        self.hints += [Axiom(inverse), products.multiple(positive - unit, inverse)]
        self.hints += [products.multiple(raw * divisor - dividend, inverse), products.multiple(inverse * unit - 1, raw)]
        return dividend * inverse * (1 / scale)

    def _show_positive(self, divisor: Term) -> bool:
        """Whether the hints now show it, given the tests of the position under which it is used."""
        monomials = list(parts(divisor)[1])
        if {I, J, N}.issuperset(atom for atom, _ in monomials):
            return True
        self.hints += [Axiom(atom) for atom, _ in monomials if isinstance(atom, Column)]
        finite = linear(pair for pair in monomials if self.diagrams.is_finite(pair[0]))
        reading = self.reading(divisor - finite)
        if reading is None or not (gains := self.gains(reading.total)) or gains[0] < 0:
            return False
        self.hints += self.since_the_start(reading.total, reading.position)
        return reading.constant + constant_of(self.diagrams.possible(finite)[-1]) > 0

    def _is_free_sum(self, atom: Term) -> bool:
        return generic(atom) in self.summands and self.is_free(generic(atom))

    def is_free(self, term: Term) -> bool:
        """Whether the size of a number depends on that of a letter."""
        if isinstance(term, Column | State):
            return self.is_free(term.body if isinstance(term, Column) else term.step)
        if isinstance(term, Sum | Product | If | Call):
            return any(self.is_free(arg) for arg in term.args if arg.sort is not Sort.BOOL)
        return isinstance(term, Letter)

    def _as_mean(self, total: Term, count: Term) -> Term | None:
        """If both are sums from the first position, or up to the last."""
        ends = {atom.args[0] for atom, _ in parts(total)[1]}
        step, high = (1, self.last) if len(ends) > 1 else (-1, next(iter(ends)))
        sums, counts = (
            linear((generic(atom), w) for atom, w in parts(term)[1] if isinstance(atom, State) and atom.args == (high,))
            for term in (total, count)
        )
        place = high if step < 0 else next(iter(ends - {high})) + 1
        for slope in (0, 1) if sums is not ZERO else ():
            mean = self._mean(sums * (1 / (scale := scale_of(sums))), counts + J * slope, step)
            if at(mean.divisor, place) is count and at(mean.dividend, place) * scale is total:
                self.means[mean.column] = mean
                self.hints.append(mean.definition.at({I: place}))
                return at(mean.column, place) * scale
        return None

    def _new_mean(self, total: Term, count: Term, step: int) -> Mean:
        return Mean(self, total, count, step)

    def _with_parts(self, mean: Mean, law: Lemma) -> Use:
        """And, for a mean that looks ahead, how it relates to the one that looks back, if the claim has that too."""
        if mean.step <= 0 or mean.count is not J or (past := self._mean(mean.total, J, -1)).column not in self.means:
            return Use(law)
        split = mean.parts(past)
        return Use(Lemma("laws of a mean", law.claim & split.claim, [Use(law), Use(split)]))

    @cached_property
    def _stated(self) -> list[Mean]:
        """The means of the simplified claim, without the differences that are made of them."""
        return list(self.means.values())

    def differences(self, mean: Mean) -> list[Use]:
        """Each is a mean too. So two means are in order even if they are compared only after a ReLU."""
        alike = [each for each in self._stated if (each.count, each.step) == (mean.count, mean.step)]
        uses = []
        for other in alike[: alike.index(mean)] if mean in alike and len(alike) <= _MAX_ALIKE else ():
            with self.apart(Axiom(N)) as hints:
                old = mean.column - other.column
                claim = implies((I >= 1) & (self.last >= I), equal(old, self.merged(old)))
            uses.append(Use(Lemma("difference of means", claim, hints)))
        return uses

    def merged(self, term: Term) -> Term:
        """With one mean for those over the same positions, as the laws are about one at a time."""
        alike: dict[tuple[Term, Term, int], list[tuple[Mean, mpq]]] = {}
        for atom, weight in parts(term)[1] if self.means else ():
            if mean := self.means.get(generic(atom)):
                alike.setdefault((atom.args[0], mean.count, mean.step), []).append((mean, weight))
        for (place, count, _), pairs in alike.items():
            if len(tied := [(m, w) for m, w in pairs if isinstance(m, MeanOfTies)]) > 1:
                whole, lemma = weighted(tied)
                self.means.setdefault(whole.column, whole)
                self.hints.append(lemma.at({I: place}))
                term += at(whole.column - linear((m.column, w) for m, w in tied), place)
            elif len(pairs) > 1:
                divisor, old = at(pairs[0][0].divisor, place), at(linear((m.column, w) for m, w in pairs), place)
                total = at(linear((mean.dividend, weight) for mean, weight in pairs), place)
                if (new := ZERO if total is ZERO else self._as_mean(total, divisor)) is not None:
                    self.hints += [mean.definition.at({I: place}) for mean, _ in pairs]
                    self.hints += [Axiom(atom) for atom in atoms_of(old) + atoms_of(new) if count is not J]
                    self.hints.append(products.sign(old - new, divisor))
                    self.needs_the_word, term = True, term - old + new
        return term

    def _is_open(self, term: Term) -> bool:
        return term.sort is Sort.REAL and any(
            is_inverse(part) or generic(part) in self.means for part in _numbers_in(term)
        )

    def open_test(self, term: Term) -> Term | None:
        """That of a choice in the term between counts or ratios."""
        for atom in atoms_of(term):
            if isinstance(atom, If) and (self._is_open(atom) or State in map(type, _numbers_in(atom))):
                return atom.args[0]
        return None

    def cases(self, term: Term, test: Term) -> list[Term]:
        """The term where the test holds, and where it does not."""
        if len(self.hints) > _MAX_SPLITS:
            raise TooLargeError
        if isinstance(test, Column) and has_inverse(term):  # it may be what keeps a divisor positive
            self.hints.append(Axiom(test))
        return [self.replaced(term, {test: value}) for value in (TRUE, FALSE)]

    def cleared(self, term: Term, inverse: Term) -> tuple[Term, Term]:
        """A positive factor and a term with one power of the inverse less, whose product is the term."""
        divisor, (multiple, rest) = inverse.args[1], over(term, inverse)
        self.needs_the_word = True
        self._show_positive(divisor)
        self.hints += [Axiom(inverse), products.sign(inverse, divisor)]
        if (whole := exact_quotient(multiple, divisor)) is not None:
            self.hints.append(products.multiple(inverse * divisor - 1, whole))
            return ONE, whole + rest
        self.hints.append(products.multiple(inverse * divisor - 1, rest))
        return inverse, multiple + rest * divisor

    def _undivided(self, term: Term) -> Term:
        """A mean of all the positions, times their number, is their sum."""
        for atom in dict.fromkeys(atoms_of(term)) if self.means else ():
            if (mean := self.means.get(generic(atom))) and mean.count is J and mean.step < 0:
                (multiple, rest), (place,) = over(term, atom), atom.args
                if value_of(place) is None and (factor := exact_quotient(multiple, place)) is not None:
                    total = at(mean.dividend, place)
                    self.hints += [mean.definition.at({I: place}), *self.axioms_of(total)]
                    self.hints += [products.multiple(place, atom), products.multiple(atom * place - total, factor)]
                    term = rest + total * factor
        return term

    def comparison(self, is_order: bool, operand: Term) -> Term:
        operand = self._undivided(self.merged(operand))
        if self._is_open(operand) and (test := self.open_test(operand)) is not None:
            return choice(test, *(self.comparison(is_order, case) for case in self.cases(operand, test)))
        if (inverse := self._to_clear(operand)) is None:
            return super().comparison(is_order, self.linearised(operand))
        factor, rest = self.cleared(operand, inverse)
        self.hints.append(products.sign(factor, rest))
        return self.comparison(is_order, rest)

    def relu(self, operand: Term) -> Term:
        operand = self.merged(operand)
        if self._is_open(operand) and (test := self.open_test(operand)) is not None:
            return choice(test, *map(self.relu, self.cases(operand, test)))
        if (inverse := self._to_clear(operand)) is None:
            return super().relu(self.linearised(operand))
        factor, rest = self.cleared(operand, inverse)
        result = self.relu(rest)
        self.hints += [
            products.sign(factor, rest),
            products.multiple(result, factor),
            products.multiple(result - rest, factor),
        ]
        return factor * result

    def _to_clear(self, term: Term) -> Term | None:
        """A number that the word gives freely must not be multiplied by a denominator."""
        inverse = next(filter(is_inverse, atoms_of(term)), None)
        return None if inverse is None or self.is_free(over(term, inverse)[1]) else inverse

    def tidy(self, term: Term) -> Term:
        if self._is_open(term) and len(subterms([term])) <= _MAX_OPEN:
            return term
        return super().tidy(term)

    def folded(self, term: Term) -> Term:
        if not is_inverse(term) or (divisor := value_of(term.args[1])) is None:
            return super().folded(term)
        self.hints += [Axiom(term)] * (divisor > 0)
        return number(1 / divisor) if divisor > 0 else ZERO

    def summed(self, summand: Term) -> Term | None:
        """Of a sum of ratios with different denominators only the sign can be known, so it is kept in one piece."""
        if I in summand.free or not any(J in part.free for part in filter(is_inverse, _numbers_in(summand))):
            return super().summed(summand)
        constant, scale = constant_of(summand), abs(scale_of(summand))
        return self.basic_sum(self.named(on((summand - constant) * (1 / scale), I), J)) * scale + J * constant

    def picked(self, value: Term, position: Term, known: Term) -> Term:
        """A denominator that is the same for all candidates stays outside."""
        if value.sort is Sort.BOOL or (inverse := shared_inverse(value)) is None:
            return super().picked(value, position, known)
        multiple, rest = over(value, inverse)
        there = self.picked(multiple, position, known)
        self.hints.append(products.multiple(there - on(multiple, position), inverse))
        return there * inverse + self.picked(rest, position, known)
