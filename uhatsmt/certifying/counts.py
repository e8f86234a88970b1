"""What is true of every count, used to simplify.

A count lies between 0 and its position, so a head that points at one needs no clamp. Counting the letters one
position late, as a model with a start marker does, gives the same count one position late.
"""

from functools import cache

from uhatsmt.certifying.forms import rectified
from uhatsmt.certifying.induction import on
from uhatsmt.certifying.lemmas import Axiom, Lemma, Use, generic, replace
from uhatsmt.certifying.ratios import atoms_of, has_inverse
from uhatsmt.certifying.signs import Signs
from uhatsmt.certifying.sums import bound_in
from uhatsmt.checker.columns import ONE, ZERO, I, J, Length, N, State, Symbol
from uhatsmt.checker.terms import (
    FALSE,
    TRUE,
    Application,
    If,
    Product,
    Sum,
    Term,
    Variable,
    all_of,
    choice,
    equal,
    parts,
    subterms,
)


class Counts(Signs):
    def __init__(self, first: int, last: Term) -> None:
        self._in_range = cache(self._by_range)
        super().__init__(first, last)

    # The range of a count

    def comparison(self, is_order: bool, operand: Term) -> Term:
        if is_order and self._is_of_counts(operand) and (value := self._settled(operand > 0)) is not None:
            return value
        if is_order and (parted := self._without_a_count(operand)) is not None:
            return parted
        return super().comparison(is_order, operand)

    def _without_a_count(self, operand: Term) -> Term | None:
        """Errors are often added up, as a count of bad letters and distances between counts. Each must then be 0."""
        monomials = dict(parts(operand)[1])
        inner = {atom for relu in monomials if (each := rectified(relu)) is not None for atom in atoms_of(each)}
        for count in (atom for atom in monomials if inner and atom not in inner and self._is_of_counts(atom)):
            rest = operand - count * monomials[count]
            guess = (count > 0) | (rest > 0) if monomials[count] > 0 else (count <= 0) & (rest > 0)
            with self.apart():
                lemma = self.confirmed("sum of errors", equal(operand > 0, guess))
            if lemma is not None:
                self.hints.append(Use(lemma))
                self.needs_the_word = True
                return self.normal(guess)
        return None

    def _is_never_positive(self, operand: Term) -> bool:
        return self._settled(operand > 0) is FALSE

    def _show_positive(self, divisor: Term) -> bool:
        """Even if it may be 0, the hints then relate it to the simplified test under which it is used."""
        if super()._show_positive(divisor):
            return True
        return self._is_of_counts(divisor) and self.comparison(True, divisor) is TRUE

    def _settled(self, test: Term) -> Term | None:
        if (found := self._in_range(test)) is None:
            return None
        self.hints.append(Use(found[1]))
        self.needs_the_word = True
        return found[0]

    def _is_of_counts(self, term: Term) -> bool:
        """Whether it is linear in some counts, the positions and the length."""
        counts = [atom for atom, _ in parts(term)[1] if atom not in (I, J, N)]
        return bool(counts) and all(generic(atom) in self.summands and self.gains(generic(atom)) for atom in counts)

    def _by_range(self, test: Term) -> tuple[Term, Lemma] | None:
        """The test's value, if it has the same one wherever the counts lie in their ranges."""
        with self.apart():
            lemmas = ((value, self.confirmed("range of a count", equal(test, value))) for value in (TRUE, FALSE))
            return next(((value, lemma) for value, lemma in lemmas if lemma is not None), None)

    def recall_guards(self) -> None:
        """A hint at a position that counts name needs that position to be in the word."""
        seen = set[Term]()
        while fresh := [position for position in self._counted_positions() if position not in seen]:
            seen.update(fresh)
            for position in fresh:
                self.recall_guard(position)

    def recall_guard(self, position: Term) -> None:
        """An earlier lemma may have changed or dropped the test that it is in the word. This repeats those hints."""
        self.normal(all_of([position >= 0, position > 0, position <= N, position <= N + 1]))

    def _counted_positions(self) -> list[Term]:
        uses = [hint for hint in self.hints if isinstance(hint, Use)]
        positions = dict.fromkeys(value for use in uses for name, value in use.bindings if name in (I, J))
        return [position for position in positions if any(isinstance(atom, State) for atom in atoms_of(position))]

    def relu(self, operand: Term) -> Term:
        """A ReLU that gates a count by a letter is the count, or 0, in each case."""
        if self._is_of_counts(operand):
            if self._is_never_positive(-operand):
                return operand
            if self._is_never_positive(operand):
                return ZERO
        gates = [atom.args[0] for atom in atoms_of(operand) if isinstance(atom, If)]
        if gates and any(isinstance(atom, State | Length) for atom in atoms_of(operand)) and not has_inverse(operand):
            outer = len(self.hints)
            cases = [self.relu(case) for case in self.cases(operand, gates[0])]
            if not any(rectified(part) is not None for part in subterms(cases)):
                return choice(gates[0], *cases)
            del self.hints[outer:]
        return super().relu(operand)

    # Counting late

    def summed(self, summand: Term) -> Term | None:
        summand = self.replaced(summand, {J > 0: TRUE})
        if (test := self.open_test(summand)) is not None and J in test.free and isinstance(summand, Sum | Product):
            summand = self._opened(summand)
        if bound_in(summand) is not None or not self._is_late(summand):
            return super().summed(summand)
        with self.apart() as early:
            total = super().summed(self.diagrams.of(replace(self.normal(on(summand, J + 1)), {J > 0: TRUE})))
        self.hints += [hint.at({J: J - 1}) for hint in early]
        if total is None:
            return None
        late = self.normal(on(total, J - 1))
        self.hints += [Axiom(atom) for atom in subterms([late]) if isinstance(atom, State)]
        return choice(self.normal(J > 0), self.normal(on(summand, ONE)) + late, ZERO)

    def _opened(self, term: Term) -> Term:
        """With its choices between counts outside their products."""
        test = self.open_test(term)
        return (
            term if test is None or test is term.args[0] else choice(test, *map(self._opened, self.cases(term, test)))
        )

    def _is_late(self, summand: Term) -> bool:
        """Whether it has a few values, and reads only the symbol before J."""
        read = [part for part in subterms([summand]) if isinstance(part, Application) and J in part.free]
        read = [part for part in read if not isinstance(part, Variable)]
        is_before = all(isinstance(part, Symbol) and part.args == (J - 1,) for part in read)
        return bool(read) and is_before and I not in summand.free and self.diagrams.is_finite(summand)
