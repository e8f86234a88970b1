"""A comparison of numbers that the letters at I and J choose among counts, as one comparison for each choice.

"The letter at J is as frequent as that at I" is then a diagram over the two letters and over tests of the whole word.
A sum of it can be taken apart into counts.
"""

from typing import TypeGuard

from uhatsmt.certifying.diagrams import TooLargeError
from uhatsmt.certifying.forms import Forms
from uhatsmt.certifying.lemmas import Axiom
from uhatsmt.certifying.polarity import winners_in
from uhatsmt.certifying.ratios import atoms_of
from uhatsmt.checker.columns import Column, I, J
from uhatsmt.checker.terms import If, Positive, Term, Zero, rebuild, substitute, subterms

_MAX_ENTRIES = 300  # of one table


def joint_tests(forms: Forms, term: Term) -> list[Term]:
    """Its comparisons that need numbers at both positions."""
    tests = (part for part in subterms([term]) if isinstance(part, Positive | Zero) and part.free == {I, J})
    return [test for test in tests if not forms.diagrams.is_finite(test.args[0])]


def tabulated(forms: Forms, term: Term) -> Term:
    """With a table for each joint test that has one."""
    tables = {}
    for test in joint_tests(forms, term):
        try:
            with forms.apart() as hints:
                tables[test] = _Table(forms, test).of(test.args[0])
        except TooLargeError:
            continue
        forms.hints += hints
    return forms.replaced(term, tables)


class _Table:
    def __init__(self, forms: Forms, test: Term) -> None:
        self.forms, self.test, self.entries = forms, test, 0

    def of(self, operand: Term) -> Term:
        forms, diagrams = self.forms, self.forms.diagrams
        while columns := [atom for atom in atoms_of(operand) if _is_choice(atom)]:
            forms.hints += map(Axiom, columns)
            operand = forms.replaced(operand, {each: substitute(each.body, each.arguments) for each in columns})
        if (first := diagrams.first_test(operand)) is not None:
            cases = [forms.replaced(operand, {first: outcome}) for outcome in diagrams.outcomes(first)]
            return diagrams.branching(first, list(map(self.of, cases)))
        self.entries += 1
        if self.entries > _MAX_ENTRIES or J in operand.free:
            raise TooLargeError
        return forms.normal(rebuild(self.test, [operand]))


def _is_choice(atom: Term) -> TypeGuard[Column]:
    return isinstance(atom, Column) and bool(atom.args) and isinstance(atom.body, If) and not winners_in(atom)
