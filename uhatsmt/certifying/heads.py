"""Takes a head apart: into fixed positions, searches for a condition, and running extremes, whose scores are linear."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from gmpy2 import mpq

from uhatsmt.certifying import products
from uhatsmt.certifying.diagrams import is_constant
from uhatsmt.certifying.forms import rectified, scale_of
from uhatsmt.certifying.induction import on
from uhatsmt.certifying.lemmas import Axiom, Instance, generic
from uhatsmt.certifying.lemmas import replace as replace_terms
from uhatsmt.certifying.products import over
from uhatsmt.certifying.ratios import Ratios, has_inverse, is_inverse, shared_inverse
from uhatsmt.certifying.sums import split_at_j
from uhatsmt.checker.columns import ONE, ZERO, Best, I, J, N, Power, best, eligible, found, power
from uhatsmt.checker.terms import (
    FALSE,
    TRUE,
    Product,
    Sort,
    Term,
    any_of,
    choice,
    constant_of,
    equal,
    factors,
    linear,
    number,
    parts,
    subterms,
    value_of,
)


class Case(NamedTuple):
    """Where `condition` holds, the head picks `position`, at which `known`, a term in J, holds."""

    condition: Term
    position: Term
    known: Term = TRUE


@dataclass(frozen=True)
class Search:
    low: Term
    high: Term
    among: Term
    score: Term
    leftmost: bool


def under(condition: Term, cases: list[Case]) -> list[Case]:
    return [case._replace(condition=both) for case in cases if (both := condition & case.condition) is not FALSE]


class Head:
    """`winner` is the head's own choice. The cases of a search exclude each other, and cover all that it finds."""

    def __init__(self, winner: Best, forms: Ratios, widest: int) -> None:
        """A window up to the width `widest` is searched position by position."""
        self.widest = widest
        self.winner, self.forms, self.diagrams = winner, forms, forms.diagrams
        self.hints: list[Instance] = []
        self.pair_hints: list[Callable[[Term], list[Instance]]] = []  # what compares the winner with a position
        self.searches: list[Best] = []  # the new ones
        self.is_guess = False

    def cases(self, search: Search) -> list[Case]:
        search = replace(search, score=linear(pair for pair in parts(search.score)[1] if J in pair[0].free))
        positional = (self._cleared, self._pointer, self._matching, self._nearest, self._by_position, self._tie_break)
        for rule in (*positional, self._by_asker, self._by_level, self._by_sign, self._apart):
            if (cases := rule(search)) is not None:
                return cases
        return self.whole(search)

    def _cleared(self, search: Search) -> list[Case] | None:
        """A denominator that is the same for all candidates does not change their order."""
        forms, score = self.forms, search.score
        if not has_inverse(score):
            return None
        if (test := forms.open_test(score)) is not None and J not in test.free:
            scores = zip((test, ~test), forms.cases(score, test), strict=True)
            return [case for holds, score in scores for case in under(holds, self.cases(replace(search, score=score)))]
        if (inverse := shared_inverse(score)) is None:
            return None
        factor, rest = forms.cleared(score, inverse)
        self.pair_hints.append(lambda other: [products.sign(factor, on(rest, self.winner) - on(rest, other))])
        return self.cases(replace(search, score=rest))

    def _by_position(self, search: Search) -> list[Case] | None:
        """A multiple of j is a tie rule."""
        match list(parts(search.score)[1]):
            case [(atom, weight)] if atom is J:
                return self.cases(replace(search, score=ZERO, leftmost=weight < 0))
        return None

    def _tie_break(self, search: Search) -> list[Case] | None:
        """A few values that are far apart, and a multiple of 1/j that can only order the positions with the same."""
        small = [pair for pair in parts(search.score)[1] if not self.diagrams.is_finite(pair[0])]
        if len(small) != 1 or not is_inverse(inverse := small[0][0]) or value_of(inverse.args[1] - J) not in (0, 1):
            return None
        weight, levels = small[0][1], search.score - linear(small)
        if I in levels.free:
            return None
        if any(a - b < abs(weight) for a, b in pairwise(map(constant_of, self.diagrams.possible(levels)))):
            return None
        self.pair_hints.append(lambda other: _inverse_laws(on(inverse, self.winner), on(inverse, other)))
        return self.cases(replace(search, score=levels, leftmost=weight > 0))

    def _pointer(self, search: Search) -> list[Case] | None:
        """2tj - j² is highest at the position nearest to t."""
        weight = -dict(parts(search.score)[1]).get(J * J, mpq(0))
        if weight <= 0 or search.among is not TRUE:
            return None
        rest = search.score * (1 / weight) + J * J
        target = on(rest, ONE) * mpq(1, 2)
        if target * J * 2 is not rest:
            return None
        winner = self.winner
        self.pair_hints.append(lambda other: [products.sign(winner - other, target * 2 - winner - other)])
        if target.sort is not Sort.INT:
            gap = (J - target) * (1 / abs(scale_of(J - target)))
            cases = self.whole(replace(search, score=choice(gap > 0, -gap, gap)))
            self.forms.pointers.add(generic(self.searches[-1]))
            return cases
        return under(self.forms.decided(search.low <= search.high), self._clamped(target, search.low, search.high))

    def _matching(self, search: Search) -> list[Case] | None:
        """2tk - k², for a whole number k at j, is highest where k is t. If there is no such j, where k is nearest.

        The score may also have a bonus with a few values, for a condition that the match is to meet.
        """
        for square, weight in parts(search.score)[1]:
            atom, *others = factors(square)
            is_key = atom is not J and atom.sort is Sort.INT and I not in atom.free
            if weight < 0 and others == [atom] and is_key and not self.diagrams.is_finite(atom):
                break
        else:
            return None
        score = search.score * (-1 / weight)
        half = over(score + square, atom)[0] * mpq(1, 2)
        key = atom - linear(pair for pair in parts(half)[1] if J in pair[0].free)
        gap = key - (target := half + key - atom)
        bonus = linear(pair for pair in parts(score + gap * gap)[1] if J in pair[0].free)
        if I in key.free | bonus.free or not self.diagrams.is_finite(bonus):
            return None
        matches, winner = self.forms.normal(equal(gap, ZERO)), self.winner
        if bonus is ZERO:
            own, otherwise = on(key, winner), choice(gap > 0, -gap, gap)
            self.pair_hints.append(lambda j: [products.sign(own - on(key, j), target * 2 - own - on(key, j))])
        else:
            matches &= self.diagrams.of(equal(bonus, self.diagrams.possible(bonus)[0]))
            self.hints.append(products.sign(on(gap, winner), on(gap, winner)))
            self.pair_hints.append(lambda j: [products.sign(on(gap, j), on(gap, j))])
            otherwise = search.score
        cases = self.searched(replace(search, among=search.among & matches, score=ZERO))
        nearest = self.whole(replace(search, score=otherwise))
        return [*(case._replace(known=TRUE) for case in cases), *under(~any_of(c.condition for c in cases), nearest)]

    def _clamped(self, target: Term, low: Term, high: Term) -> list[Case]:
        for atom, _ in parts(target)[1]:
            if (inner := rectified(atom)) is not None and {part for part, _ in parts(inner)[1]} <= {I, N}:
                self.hints.append(Axiom(atom))
                test = self.forms.decided(inner > 0)
                active, idle = (self._clamped(replace_terms(target, {atom: x}), low, high) for x in (inner, ZERO))
                return under(test, active) + under(~test, idle)
        if self.forms.decided(target < high) is FALSE:
            return [Case(TRUE, high)]
        if self.forms.decided(target > low) is FALSE:
            return [Case(TRUE, low)]
        below, above = self.forms.decided(target < low), self.forms.decided(target > high)
        return under(TRUE, [Case(below, low), Case(~below & above, high), Case(~below & ~above, target)])

    def _nearest(self, search: Search) -> list[Case] | None:
        """2ab - b², for powers a of i and b of j, less a penalty: the nearest position on one side without it."""
        weights = dict(parts(search.score)[1])
        squares = [term for term in weights if isinstance(term, Product) and set(term.args) == {term.args[0]}]
        powers = [root for term in squares if isinstance(root := term.args[0], Power) and weights[term] < 0]
        if len(powers) != 1 or search.among is not TRUE:
            return None
        b = powers[0]
        a = b.to([on(b.args[0], I)])
        penalty = search.score + (a * b * 2 - b * b) * weights[b * b]
        if I in penalty.free or not self.diagrams.is_finite(penalty):
            return None
        free = self.diagrams.of(equal(penalty, self.diagrams.possible(penalty)[0]))
        forward = dict(parts(b.args[0])[1]).get(J, 0) < 0
        low, high, end = (I, search.high, search.high) if forward else (search.low, I, search.low)
        cases = self.searched(Search(low, high, free, ZERO, forward))
        if self.diagrams.of(self.forms.normal(on(free, end))) is TRUE:  # so something is always found
            sure = {found(generic(search)): TRUE for search in self.searches}
            cases = [case._replace(condition=replace_terms(case.condition, sure)) for case in cases]
        cases = under(self.forms.decided(search.low <= I) & self.forms.decided(search.high >= I), cases)
        is_open = self.forms.decided(search.low <= search.high)
        elsewhere = self.diagrams.of(is_open & ~any_of(c.condition for c in cases))
        self.is_guess = True
        self.pair_hints.append(lambda other: _power_laws(a, on(b, self.winner), on(b, other)))
        return cases + under(elsewhere, [Case(TRUE, self.winner)])

    def _by_asker(self, search: Search) -> list[Case] | None:
        """If the asker can look only a few ways, one head for each."""
        diagrams, score = self.diagrams, search.score
        asking = [atom for monomial, _ in parts(score)[1] for atom in factors(monomial) if I in atom.free]
        tests = [test for term in (search.among, score) if (test := diagrams.first_test(term)) is not None]
        tests = [test for test in tests if J not in test.free]
        if not tests or I not in search.among.free | score.free or not all(map(diagrams.is_finite, asking)):
            return None
        test, ways = min(tests, key=lambda test: test.serial), dict[Search, list[Term]]()
        self.hints += products.by_values(score, diagrams)
        for outcome in diagrams.outcomes(test):
            among, score = (diagrams.assuming(term, test, outcome) for term in (search.among, search.score))
            ways.setdefault(replace(search, among=among, score=score), []).append(equal(test, outcome))
        return [case for way, tests in ways.items() for case in under(any_of(tests), self.cases(way))]

    def _by_level(self, search: Search) -> list[Case] | None:
        """A score with a few values: one search for each, from the highest down."""
        if I in search.among.free | search.score.free or not self.diagrams.is_finite(search.score):
            return None
        cases: list[Case] = []
        levels = self.diagrams.possible(search.score)
        for level in levels:
            here = self.diagrams.of(search.among & equal(search.score, level))
            among = self.diagrams.of(search.among) if level is levels[-1] else here
            further = self.searched(replace(search, among=among, score=ZERO))
            cases += under(~any_of(case.condition for case in cases), [case._replace(known=here) for case in further])
        return cases

    def _by_sign(self, search: Search) -> list[Case] | None:
        """A query times a key, of which only the query's sign matters."""
        keys: dict[Term, Term] = {}
        for monomial, weight in parts(search.score)[1]:
            asking, seen = split_at_j(monomial)
            keys[asking] = keys.get(asking, ZERO) + seen * weight
        if I not in search.score.free or any(I in key.free for key in (*keys.values(), search.among)):
            return None
        key = next(iter(keys.values()))
        query = linear((asking, scale_of(each) / scale_of(key)) for asking, each in keys.items())
        if query * key is not search.score:
            return None
        self.pair_hints.append(lambda other: [products.sign(query, on(key, self.winner) - on(key, other))])
        above, below = self._with_marker(query > 0), self._with_marker(query < 0)
        ways = ((above, key), (~above & below, -key), (~above & ~below, ZERO))
        ways_open = [(test, score) for test, score in ways if test is not FALSE]
        return [case for test, score in ways_open for case in under(test, self.cases(replace(search, score=score)))]

    def _apart(self, search: Search) -> list[Case] | None:
        """If the asker matters only for the end marker: the best letter, and then a contest between the two."""
        beyond, marker = self.forms.normal(J > N), search.high
        if I not in search.score.free or marker is not N + 1 or search.among is not TRUE:
            return None
        score = replace_terms(search.score, {beyond: FALSE})
        key = linear(pair for pair in parts(score)[1] if J in pair[0].free)
        if I in key.free:
            return None
        self.hints += products.by_values(search.score, self.diagrams)
        at_marker = self.forms.normal(on(search.score, marker))
        blanks = {atom: self.forms.at_marker(atom) for atom, _ in parts(at_marker)[1] if not atom.free}
        at_marker = replace_terms(at_marker, {atom: value for atom, value in blanks.items() if value is not None})
        lead, cases = score - key - at_marker, []
        for case in self.cases(replace(search, high=N, score=key)):
            margin = lead + self.forms.picked(self.forms.tidy(key), case.position, case.known)
            cases += under(self.forms.normal(margin >= 0 if search.leftmost else margin > 0), [case])
        rest = self.forms.decided(search.low <= marker) & ~any_of(case.condition for case in cases)
        return [*cases, Case(rest, marker)]

    def _with_marker(self, test: Term) -> Term:
        """Models count on values being 0 at the end marker, and a diagram must see that."""
        test = self.forms.normal(test)
        is_small = len(subterms([test])) < 200
        if self.forms.last is N + 1 and is_small and (value := self.forms.at_marker(test)) is not None:
            return choice(self.forms.normal(I > N), value, test)
        return test

    # The searches that are left: fixed positions, and running searches that heads can share.

    def whole(self, search: Search) -> list[Case]:
        """As one search. If the asker moves only one end of it, that is a running search, read at that end."""
        low, high, among, score, place = search.low, search.high, search.among, search.score, I
        score = self.forms.linearised(score) if I in score.free else score
        score = score * (1 / abs(scale_of(score))) if J in score.free else ZERO
        if I in among.free | score.free:
            score = self.forms.named(score)
        elif I not in low.free:
            high, place = I, high
        elif I not in high.free:
            low, place = I, low
        function = best(low, high, among, score, search.leftmost)
        position = function.to([place] if function.args else [])
        self.searches.append(position)
        self.hints += [Axiom(position, end) for end in (search.low, search.high)]
        exists = self.forms.decided(search.low <= search.high)
        if among is not TRUE and not any(self._is_sure(among, end) for end in (search.low, search.high)):
            exists &= self.forms.named(eligible(function, function), place)
        known = among if I not in among.free else TRUE
        known &= self.forms.normal(J <= N) if search.high is N else TRUE
        if place is I and low is I and high is N + 1:  # at the end marker there is no choice
            at_end = Case(self.forms.decided(I > N) & self.forms.normal(on(among, high)), high)
            return [*under(TRUE, [at_end]), *under(self.forms.decided(I <= N), [Case(exists, position, known)])]
        return under(TRUE, [Case(exists, position, known)])

    def _is_sure(self, among: Term, end: Term) -> bool:
        """Whether the search finds the first position or the end marker, if nothing else."""
        return end in (ONE, N + 1) and self.forms.normal(on(among, end)) is TRUE

    def searched(self, search: Search) -> list[Case]:
        low, high, among = search.low, search.high, search.among
        if is_constant(among):
            return under(among, [Case(self.forms.decided(low <= high), low if search.leftmost else high)])
        if among is self.forms.normal(J > N) and high is N + 1:
            return under(TRUE, [Case(self.forms.decided(low <= high), high)])
        if among is self.forms.normal(J <= N) and high is N + 1:
            return self.searched(replace(search, high=N, among=TRUE))
        if (width := value_of(high - low)) is None or width > self.widest:
            return self.whole(search)
        cases, before = [], FALSE
        for offset in range(int(width) + 1)[:: 1 if search.leftmost else -1]:
            here = self.forms.moved(self.diagrams.of(on(among, I)), low + offset)
            cases.append(Case(here & ~before, low + offset, among))
            before |= here
        return cases


def _inverse_laws(a: Term, b: Term) -> list[Instance]:
    """Orders the inverses of two numbers that are at least 1, and bounds both by 0 and 1."""
    return [] if value_of(b.args[1]) == 0 else [Axiom(a), Axiom(b), products.of_inverses(a, b)]


def _power_laws(a: Power, b: Term, c: Term) -> list[Instance]:
    """Orders 2ab - b² and 2ac - c², and bounds both by the square of the base."""
    base = number(a.base)
    order = [Axiom(x, y.args[0]) for x in (a, b, c) for y in (a, b, c) if x is not y]
    signs = [(c - b, a * 2 - b - c), (a - b, a - b), (c, a * 2 - c), (base - a, base + a)]
    bounds = [Axiom(a, ONE), Axiom(power(a.base, ZERO), ONE)]
    return [*order, *bounds, *(products.sign(*pair) for pair in signs)]
