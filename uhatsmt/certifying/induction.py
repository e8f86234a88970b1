"""Induction on positions, and the recurrences that it needs. The checker has no rule for it: a search names the first
position at which a claim fails, and the lemma shows that there is none."""

from collections.abc import Sequence

from uhatsmt.certifying.lemmas import Axiom, Instance, Lemma, replace
from uhatsmt.checker.columns import ZERO, Best, Column, I, J, N, Symbol, at, best, column, found
from uhatsmt.checker.terms import TRUE, Term, choice, equal, implies, substitute, subterms


def on(term: Term, position: Term) -> Term:
    return substitute(term, {J: position})


def with_symbols(term: Term, instances: Sequence[Instance]) -> list[Instance]:
    """Diagrams rely on each symbol being one of the alphabet's."""
    terms = subterms([term, *(each.fact for each in instances)])
    return [*instances, *(Axiom(part) for part in terms if isinstance(part, Symbol))]


def by_induction(role: str, claim: Term, facts: Sequence[Instance], premise: Term = TRUE) -> Lemma:
    """That the claim holds for J from 0 to n + 1. The premise must not mention J; both may mention I.

    The facts must show the claim at J, given that it holds at J - 1 or that J is 0.
    """
    failure = best(ZERO, N + 1, ~claim, ZERO, leftmost=True)
    instances = [Axiom(failure, J), Axiom(failure, failure - 1)]
    there = [fact.at({J: failure}) for fact in with_symbols(claim, facts)]
    return Lemma(role, implies(premise & (J >= 0) & (J <= N + 1), claim), [*instances, *there])


def is_running(winner: Best) -> bool:
    """Whether the search differs from that of a neighbour only by the position that asks."""
    low, high, among, score = winner.low, winner.high, winner.among, winner.score
    return I not in among.free | score.free and ((low is I and not high.free) or (high is I and not low.free))


def recurrence(function: Term, winner: Best) -> tuple[Term, Lemma]:
    """A value that a running search picks is the value here, or else what it picked one position earlier.

    Gives that value, and the lemma that the column equals it wherever the search finds something.
    """
    low, high, among, score = winner.low, winner.high, winner.among, winner.score
    earlier = I + 1 if low is I else I - 1
    rival, exists = at(winner, earlier), found(winner)
    key = column(on(score, winner))
    had = at(low <= high, earlier) & (TRUE if among is TRUE else at(exists, earlier))
    own, theirs, allowed = on(score, I), at(key, earlier), on(among, I)
    takes = allowed & (~had | (own >= theirs if winner.leftmost == (low is I) else own > theirs))
    if function is exists:
        claim = equal(exists, value := allowed | had)
    else:
        assert isinstance(function, Column)
        value = choice(takes, replace(function.body, {winner: I}), at(function, earlier))
        claim = implies(allowed | had, equal(function, value))
    columns = [
        at(each, place) for each in (function, key, exists) if isinstance(each, Column) for place in (I, earlier)
    ]
    rivals = [Axiom(winner, I), Axiom(winner, rival), Axiom(rival, winner), Axiom(rival, earlier)]
    return value, Lemma("recurrence", implies(low <= high, claim), [*map(Axiom, columns), *rivals])
