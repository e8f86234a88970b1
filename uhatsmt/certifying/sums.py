"""Running sums in one basis, so that those of linearly related terms are linearly related. Spacer is poor at that."""

from collections.abc import Sequence

from gmpy2 import mpq

from uhatsmt.certifying.diagrams import Diagrams
from uhatsmt.certifying.lemmas import Axiom, Instance, Lemma
from uhatsmt.checker.columns import ZERO, I, J, State, best, running_sum
from uhatsmt.checker.terms import (
    FALSE,
    TRUE,
    If,
    Sort,
    Term,
    choice,
    constant_of,
    implies,
    indicator,
    linear,
    substitute,
)

_MAX_BASIS = 256


def summand_of(state: State) -> Term | None:
    """If the state is a running sum of a term in J alone."""
    name, *others = state.system.names
    if others or name.sort is Sort.BOOL or state.start is not ZERO or state.parameters != (J,):
        return None
    return None if name in (summand := state.step - name).free else summand


def in_basis(summand: Term, diagrams: Diagrams) -> tuple[Term, list[Term]]:
    """The running sum of a tidy term as a combination of others, and those others."""
    weights = {summand: mpq(1)}
    if diagrams.is_finite(summand) and len(expanded := _expansion(summand, diagrams)) <= _MAX_BASIS:
        weights = {indicator(test): weight for test, weight in expanded.items()}
    positions = choice(J > 0, J, ZERO) * weights.pop(indicator(TRUE), mpq(0))
    sums = {running_sum(term): weight for term, weight in weights.items() if weight}
    return positions + linear(sums.items()), list(sums)


def _expansion(diagram: Term, diagrams: Diagrams) -> dict[Term, mpq]:
    """Weights for conjunctions of tests. There is only one way to write a function so."""
    if not isinstance(diagram, If):
        return {TRUE: constant_of(diagram)}
    test, then, otherwise = diagram.args
    weights = _expansion(otherwise, diagrams)
    if len(weights) <= _MAX_BASIS:
        for others, weight in _expansion(diagrams.of(then - otherwise), diagrams).items():
            if (both := diagrams.of(test & others)) is not FALSE:
                weights[both] = weights.get(both, mpq(0)) + weight
    return weights


def by_induction(claim: Term, guard: Term, facts: Sequence[Instance]) -> Lemma:
    """A claim about J that the facts at J show, given that it holds at J - 1 or that J is at most 0."""
    failure = substitute(best(ZERO, I, ~claim, ZERO, leftmost=True), {I: J})
    instances = [Axiom(failure, J), Axiom(failure, failure - 1), *facts, *(fact.at({J: failure}) for fact in facts)]
    return Lemma("sum", implies(guard, claim), instances)
