"""The cell of a word: it is run exactly, and each comparison that steers the run is noted as an inequality.

Inside the cell every head attends to the same positions and every ReLU keeps its side, so all values stay the same
polynomials. A head costs one inequality for each pair of positions; linear ones that the others imply are dropped.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from gmpy2 import mpq

from uhatsmt.errors import InternalError
from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.languages.language import Language, Signature, accepts
from uhatsmt.languages.word import Word
from uhatsmt.programs.argmax import winners
from uhatsmt.programs.graph import TRUE
from uhatsmt.programs.nodes import Head, Id
from uhatsmt.programs.unroll import Scoring, Selector, columns
from uhatsmt.semialgebraic.constraints import polynomials
from uhatsmt.semialgebraic.constraints.graphs import Condition, Inequality, Junction, PolynomialConstraint
from uhatsmt.semialgebraic.constraints.guards import Guards
from uhatsmt.semialgebraic.constraints.polynomials import (
    Polynomial,
    combination,
    difference,
    dot,
    negated,
    split_constant,
)

MAX_PRUNED = 200  # with more linear inequalities than this, implied ones stay

GuardedTruth: TypeAlias = tuple[bool, Id]  # a truth value, and a conjunction of inequalities that keeps it
Pattern: TypeAlias = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Cell:
    """Every word that satisfies `constraint`, a conjunction, has this answer and this attention."""

    accepted: bool
    constraint: PolynomialConstraint
    attention: tuple[Pattern, ...]  # for each head and position, the positions that it attends to, from 1


def build_cell(language: Language, signature: Signature, word: Word) -> Cell:
    """This may take long: run it in a worker."""
    program, length = language.program(signature), len(word)
    point = [value for letter in word for value in letter]
    heads = [id for id, node in enumerate(program.graph.nodes) if isinstance(node, Head)]
    wanted = dict.fromkeys(heads, range(length + program.end_marker)) | {program.root: range(1)}
    algebra = _Tracing(point)
    letters = polynomials.letters(length, len(signature.inputs))
    accepted, reason = columns(program, algebra, letters, length, wanted)[program.root][0]
    gates, _ = algebra.guards.gates([algebra.guards.conjunction([*algebra.steering, reason])])
    kept = _irredundant(_tightest(gate for gate in gates if isinstance(gate, Inequality)))
    whole: tuple[Condition, ...] = (*kept, Junction(True, tuple(range(len(kept))))) if len(kept) != 1 else tuple(kept)
    constraint = PolynomialConstraint(signature, length, whole, f"a cell of {language.source}")
    if accepted != accepts(program, word) or not accepts(constraint.program(signature), word):
        raise InternalError(f"the cell of {word} does not replay")
    return Cell(accepted, constraint, tuple(algebra.patterns))


class _Tracing(polynomials.Arithmetic):
    def __init__(self, point: Sequence[Number]) -> None:
        self.point, self.guards = point, Guards()
        self.steering: list[Id] = []  # what the numbers rest on
        self.patterns: list[Pattern] = []

    def product(self, left: Polynomial, right: Polynomial) -> Polynomial:
        self.guards.spend(len(left) * len(right))
        return dot([left], [right])

    def relu(self, operand: Polynomial) -> Polynomial:
        active = polynomials.value_at(operand, self.point) > 0
        self._at_least(operand if active else negated(operand))
        return operand if active else ()

    def choice(self, test: GuardedTruth, then: Polynomial, otherwise: Polynomial) -> Polynomial:
        self.steering.append(test[1])
        return then if test[0] else otherwise

    def truth(self, value: bool) -> GuardedTruth:
        return value, TRUE

    def positive(self, operand: Polynomial) -> GuardedTruth:
        holds, atom = polynomials.value_at(operand, self.point) > 0, self.guards.above_zero(operand)
        return holds, atom if holds else self.guards.negation(atom)

    def negation(self, operand: GuardedTruth) -> GuardedTruth:
        return not operand[0], operand[1]

    def conjunction(self, parts: Iterable[GuardedTruth]) -> GuardedTruth:
        facts = list(parts)
        if failures := [reason for holds, reason in facts if not holds]:
            return False, min(failures)  # one is enough
        return True, self.guards.conjunction([reason for _, reason in facts])

    def disjunction(self, parts: Iterable[GuardedTruth]) -> GuardedTruth:
        return self.negation(self.conjunction(map(self.negation, parts)))

    def attend(self, scoring: Scoring[Polynomial, GuardedTruth]) -> Selector[Polynomial]:
        def numbers(vectors: Sequence[tuple[Polynomial, ...]]) -> list[tuple[Number, ...]]:
            return [tuple([polynomials.value_at(value, self.point) for value in vector]) for vector in vectors]

        among, mask, tie = [holds for holds, _ in scoring.among], scoring.mask, scoring.tie
        chosen = winners(Scoring(scoring.asking, numbers(scoring.queries), numbers(scoring.keys), among, mask, tie))
        self.steering += [reason for _, reason in scoring.among]
        self.patterns.append(tuple(tuple(j + 1 for j in tied) for tied in chosen))
        compared: dict[Any, range] = {}  # views are nested, so the longest holds all that came before
        for i, query, tied in zip(scoring.asking, scoring.queries, chosen, strict=True):
            view, done = mask.allowed(i, len(among)), compared.get((query, tied), range(0))
            if len(view) <= len(done):
                continue
            compared[query, tied] = view
            fresh = [*range(view.start, done.start), *range(max(view.start, done.stop), view.stop)]
            for j in filter(among.__getitem__, fresh):
                lead = dot(query, map(difference, scoring.keys[tied[0]], scoring.keys[j]))
                self.guards.spend(1 + len(lead))
                if j in tied:
                    self._at_least(lead, negated(lead))
                elif tie.averages or (j - tied[0]) * tie.step < 0:
                    self.steering.append(self.guards.above_zero(lead))
                else:
                    self._at_least(lead)
        return lambda values, fallbacks: [
            combination([(values[j], ONE / len(tied)) for j in tied]) if tied else own
            for tied, own in zip(chosen, fallbacks, strict=True)
        ]

    def _at_least(self, *values: Polynomial) -> None:
        self.steering += [self.guards.negation(self.guards.above_zero(negated(value))) for value in values]


def _tightest(inequalities: Iterable[Inequality]) -> list[Inequality]:
    """One for each polynomial up to its constant term."""
    best: dict[Polynomial, tuple[tuple[Number, bool], Inequality]] = {}
    for inequality in inequalities:
        offset, rest = split_constant(inequality.polynomial)
        slack, form = (offset / polynomials.content(rest), not inequality.strict), polynomials.primitive(rest)
        if form not in best or slack < best[form][0]:
            best[form] = slack, inequality
    return [best[form][1] for form in sorted(best, key=lambda form: [monomial for monomial, _ in form])]


def _irredundant(inequalities: list[Inequality]) -> list[Inequality]:
    linear = [
        g for g in inequalities if polynomials.degree(g.polynomial) == 1 and polynomials.is_rational(g.polynomial)
    ]
    if not 2 < len(linear) <= MAX_PRUNED:
        return inequalities
    from uhatsmt.exact.linear_systems import Certificate, Row, solve_system

    used = sorted({monomial for gate in linear for monomial, _ in gate.polynomial if monomial})

    def row(polynomial: Polynomial, strict: bool) -> Row:
        weights = {monomial: c for monomial, c in polynomial if isinstance(c, mpq)}
        return Row([weights.get(monomial, ZERO) for monomial in used], -weights.get((), ZERO), strict)

    rows, implied = {gate: row(gate.polynomial, gate.strict) for gate in linear}, set()
    for gate in linear:
        own = rows.pop(gate)
        if isinstance(solve_system([*rows.values(), row(negated(gate.polynomial), not gate.strict)]), Certificate):
            implied.add(gate)
        else:
            rows[gate] = own
    return [gate for gate in inequalities if gate not in implied]
