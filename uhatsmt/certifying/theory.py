"""What the provers know of the functions in a simplified goal."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from uhatsmt.certifying import products
from uhatsmt.certifying.induction import on
from uhatsmt.certifying.lemmas import Axiom, Instance, Lemma, bindings_of, definition, everything_in, generic
from uhatsmt.certifying.simplifying import Simplifier
from uhatsmt.checker.columns import (
    ZERO,
    Best,
    Call,
    Column,
    Defined,
    I,
    Irrational,
    J,
    Length,
    N,
    Power,
    State,
    Symbol,
    best,
)
from uhatsmt.checker.terms import (
    FALSE,
    TRUE,
    And,
    Application,
    If,
    Not,
    Positive,
    Product,
    Sort,
    Term,
    Variable,
    Zero,
    all_of,
    implies,
    linear,
    parts,
    subterms,
)

MAX_CASES = 8
_WINDOW, _LONGEST_SPAN = 4, 400  # letters
RULES = (Length, Symbol, Call, Power, Irrational)  # the axiom of one of these needs nothing else


def applications(terms: Iterable[Term]) -> list[Term]:
    return [part for part in subterms(terms) if isinstance(part, Application) and not isinstance(part, Variable)]


def cases_of(goal: Term) -> list[Term]:
    """A few ways to meet the goal. Apart, each names fewer positions."""
    inner = ~goal if isinstance(goal, Not) else goal
    if isinstance(goal, And):
        cases = [TRUE]
        for part in goal.args:
            ways = cases_of(part)
            ways = ways if len(ways) * len(cases) <= MAX_CASES and _has_search(part) else [part]
            cases = [case & way for case in cases for way in ways]
    elif isinstance(inner, And):
        cases = [case for part in inner.args for case in cases_of(~part)]
    elif isinstance(inner, If):
        test, then, otherwise = (arg if goal is inner or k == 0 else ~arg for k, arg in enumerate(inner.args))
        cases = [test & then, ~test & otherwise]
    else:
        cases = [goal]
    return [case for case in cases if case is not FALSE] if len(cases) <= MAX_CASES else [goal]


def _has_search(term: Term) -> bool:
    return any(isinstance(part, Column) for part in subterms([term]))


class Order(NamedTuple):
    """Where the premise says that a number is higher at J than at I, the lemma says that it rises at `place`."""

    lemma: Lemma
    premise: Term
    place: Term


def rise_of(number: Term, is_strict: bool) -> Order:
    def is_higher(first: Term, second: Term) -> Term:
        return on(number, first) > on(number, second) if is_strict else on(number, first) >= on(number, second)

    place = best(I + 1, N + 1, is_higher(J, I), ZERO, leftmost=True)
    premise = (I < J) & (J <= N + 1) & is_higher(J, I)
    claim = implies(premise, (place > I) & (place <= J) & is_higher(place, place - 1))
    return Order(Lemma("order is transitive", claim, [Axiom(place, J), Axiom(place, place - 1)]), premise, place)


class Theory:
    def __init__(self, simplifier: Simplifier, goal: Term) -> None:
        self.simplifier, self.goal = simplifier, goal
        self.facts: dict[Term, Instance] = {}  # of each column, search and state, in its parameters
        self.applications: dict[Term, None] = {}  # all those in the goal and in the facts
        pending = [goal]
        while pending:
            for part in applications([pending.pop()]):
                self.applications[part] = None
                if isinstance(part, Defined) and (function := generic(part)) not in self.facts:
                    self.facts[function] = simplifier.knowledge(function)
                    pending.append(self.facts[function].fact)

    @cached_property
    def links(self) -> dict[Term, int]:
        """How deeply the searches in each term are nested."""
        links: dict[Term, int] = {}
        for part in everything_in([self.goal]):
            inside = max((links[each] for each in definition(part)), default=0) + isinstance(part, Best)
            links[part] = max([inside, *(links[arg] for arg in part.args)])
        return links

    @property
    def chain_length(self) -> int:
        return self.links[self.goal]

    @cached_property
    def has_counters(self) -> bool:
        return any(isinstance(function, State) and function.sort is Sort.INT for function in self.facts)

    @cached_property
    def shifts(self) -> set[int]:
        """How far from a position of the word, or from an end, anything is read."""
        places = (arg for part in self.applications for arg in part.args if arg.sort is Sort.INT)
        return {abs(int(parts(place)[0])) for place in places}

    @property
    def has_windows(self) -> bool:
        return max(self.shifts, default=0) >= _WINDOW

    @property
    def span(self) -> int:
        """The longest shift that can be crossed letter by letter. A short one counts twice, as for a period."""
        longest = max((shift for shift in self.shifts if shift <= _LONGEST_SPAN), default=0)
        return longest if longest >= _WINDOW else 2 * longest

    @property
    def skips_letters(self) -> bool:
        return self.span >= _WINDOW and not self.shifts.issuperset(range(1, self.span))

    @cached_property
    def has_products(self) -> bool:
        return any(isinstance(part, Product) for part in subterms([self.goal, *(f.fact for f in self.facts.values())]))

    @cached_property
    def orders(self) -> list[Order]:
        """For each number that is compared with its neighbour."""
        found: dict[tuple[Term, bool], None] = {}
        for test in subterms(each.fact for function, each in self.facts.items() if isinstance(function, Best)):
            if isinstance(test, Positive | Zero) and test.free == {J}:
                difference = test.args[0]
                here = linear(pair for pair in parts(difference)[1] if pair[0].args == (J,))
                for step in (1, -1):
                    if here is not ZERO and difference is here - on(here, J + step):
                        found[here * -step, True] = found[here * step, isinstance(test, Zero)] = None
        return [rise_of(*key) for key in found]

    def unfolded(self, instances: Iterable[Instance]) -> list[Instance]:
        """With the definition of each column that they or the goal lead to."""
        result = dict.fromkeys(instances)
        seen, pending = set[Term](), [self.goal, *(each.fact for each in result)]
        while pending:
            fresh = [
                part for part in subterms(pending, lambda part: () if part in seen else part.args) if part not in seen
            ]
            seen.update(fresh)
            more = [Axiom(part) for part in fresh if isinstance(part, (Column, *RULES))]
            result |= dict.fromkeys(more)
            pending = [each.fact for each in more]
        facts = all_of([self.goal, *(each.fact for each in result)])
        return [*result, *products.of_quotients(facts)]

    def about(self, application: Term) -> Instance:
        """All that there is to know of it. For a mean, that is more than its laws."""
        if (function := generic(application)) in self.simplifier.forms.means:
            return Axiom(application)
        return self.simplifier.knowledge(function).at(bindings_of(application))
