"""Other constants for a transformer that leave its language as it is.

Constants *serve* if the transformer with them agrees with the original on the rational words in question. Candidates
are verified by `equiv`, and each counterexample becomes a demand on the next. When the solver shows that nothing meets
the demands so far, they are the proof that nothing serves.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import product
from math import inf
from typing import Any, Literal

from uhatsmt.errors import InternalError, UndecidedError
from uhatsmt.evidence.base_verdict import BaseVerdict, VerdictWord
from uhatsmt.evidence.question import Question, Relation
from uhatsmt.evidence.similarity import proves_similar
from uhatsmt.evidence.verdicts import Holds, Refuted, Verdict, describe
from uhatsmt.exact.linear.similar_vectors import similar_vector
from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.exact.reals.real import components, member
from uhatsmt.languages.language import accepts
from uhatsmt.languages.transformer import Transformer
from uhatsmt.processes.workers import Budget, attempted
from uhatsmt.programs.nodes import Id, Variable
from uhatsmt.programs.plain import Plain
from uhatsmt.programs.unroll import evaluate
from uhatsmt.semialgebraic.constraints import polynomials
from uhatsmt.semialgebraic.constraints.graphs import Inequality
from uhatsmt.semialgebraic.constraints.pieces import Pieces
from uhatsmt.semialgebraic.constraints.polynomials import Monomial, Polynomial
from uhatsmt.semialgebraic.rationalizing.boundaries import Sample, boundary_samples
from uhatsmt.semialgebraic.rationalizing.constraint import similarity_size
from uhatsmt.semialgebraic.rationalizing.family import Constants, Family, RealConstant
from uhatsmt.solvers.domains.problem import Problem, rounded
from uhatsmt.solvers.domains.search import find_point

_MOST_LISTED = 4  # real solutions
_QUICK_SECONDS = 1.0  # of processor time for one rounding, while certificates are still to be tried
_FINEST = 1 << 14  # bits
_LINES = 12  # through each counterexample


@dataclass(frozen=True)
class WeightsVerdict(BaseVerdict):
    verdict: VerdictWord
    reason: str
    lengths: tuple[int, ...] = ()  # those that the question was about
    constants: tuple[RealConstant, ...] = ()
    values: Constants | None = None  # constants that were verified to serve
    model: Transformer | None = None  # with those constants
    evidence: tuple[Sample, ...] = ()  # answers of the original that no constants of the kind sought can all give
    only: tuple[Constants, ...] | None = None  # all the real constants that serve, where they were found to be few

    def to_json(self) -> dict[str, Any]:
        data = super().to_json() | {"reason": self.reason, "lengths": list(self.lengths)}
        data["constants"] = [{"name": c.name, "place": c.place, "value": str(c.value)} for c in self.constants]
        if self.values is not None:
            data["values"] = list(map(str, self.values))
        if self.evidence:
            data["evidence"] = [sample.to_json() for sample in self.evidence]
        if self.only is not None:
            data["only"] = [list(map(str, values)) for values in self.only]
        return data

    def __str__(self) -> str:
        changes = [f" -> {value}" for value in self.values or ()] or [""] * len(self.constants)
        lines = [f"{c.name} = {c.value}{to} ({c.place})" for c, to in zip(self.constants, changes, strict=True)]
        lines += [f"the model {sample}" for sample in self.evidence]
        if self.only is not None:
            lines.append(f"only these serve: {', '.join('(' + ', '.join(map(str, v)) + ')' for v in self.only)}")
        return "\n  ".join([f"{self.verdict}: {self.reason}{self._advice_line}", *lines])


class WeightSearch:
    """`ask` decides a question for these lengths and this size, within some seconds of processor time."""

    def __init__(
        self,
        model: Transformer,
        lengths: tuple[int, ...],
        size: int | None,
        budget: Budget,
        ask: Callable[[Question, float], Verdict],
    ) -> None:
        self.model, self.lengths, self.size, self.budget, self.ask = model, lengths, size, budget, ask
        self.family, self.graph = Family(model, lengths), Plain()
        self.names = [constant.name for constant in self.family.constants]
        self.unknowns = [self.graph.add(Variable(name)) for name in self.names]
        self.program = model.program(self.family.signature)
        self.words: list[Sample] = []
        self._unexplored: list[Sample] = []
        self._demands: dict[Sample, Id] = {}

    def result(self, verdict: VerdictWord, claim: str, values: Constants | None = None) -> WeightsVerdict:
        bound = "" if self.size is None else f" and entries of size at most {self.size}"
        found = WeightsVerdict(verdict, f"{claim} for {describe(self.lengths)}{bound}", self.lengths)
        found = replace(found, constants=tuple(self.family.constants))
        if values is not None:
            return replace(found, values=values, model=self.family.member(values))
        signature = self.family.signature
        return replace(found, evidence=tuple(replace(s, word=signature.presented(s.word)) for s in self._demands))

    def rounded_values(self) -> Constants | None:
        """A rounding that is verified to serve: a short one by the solver, or a long one by Lemma 8."""
        size = self.size
        with suppress(UndecidedError):
            for values in self._roundings(16 * (size or 1)):
                if self.serves(values, inf if size is None else _QUICK_SECONDS):
                    return values
        if size is not None and not self.model.alphabet:
            certified = partial(first_similar, self.family, self.lengths, size, self._roundings(_FINEST))
            return attempted(certified, self.budget.seconds / 2, self.budget)
        return None

    def _roundings(self, finest: int) -> Iterator[Constants]:
        """Ever finer, and alike for equal parts, which keeps the linear relations among the constants."""
        parts = [components(constant.value).items() for constant in self.family.constants]
        for bits in (1 << k for k in range(1, finest.bit_length())):
            yield tuple(sum((c * (rounded(member(key), bits) if key else ONE) for key, c in p), ZERO) for p in parts)

    def serves(self, values: Constants, work: float = inf) -> bool:
        signature, candidate = self.family.signature, self.family.member(values)
        program = candidate.program(signature)
        if any(accepts(program, sample.word) != sample.accepted for sample in self.words):
            return False
        question = Question(Relation.EQUIV, (self.model, candidate), (), signature)
        match self.ask(question, work):
            case Holds():
                return True
            case Refuted(witness):
                word = replace(witness.word, columns=tuple(map(tuple, witness.word.columns)))
                self.words.append(Sample(word, witness.accepted[0]))
                self._unexplored.append(self.words[-1])
                return False
            case unknown:
                raise UndecidedError(f"the constants ({', '.join(map(str, values))}) could not be verified: {unknown}")

    def find(self, condition: Id, over: Literal["rationals", "reals"]) -> Constants | None:
        """Constants that meet the condition and serve, or None if there are none."""
        while (values := self._candidate(condition, over)) is not None:
            if not self._unexplored and self.serves(values):
                return values
            if not self._unexplored:
                raise InternalError("the solver's constants break a demand that it was given")
            self._explore(self._unexplored.pop(0))
        return None

    def all_real_solutions(self) -> tuple[Constants, ...] | None:
        graph, found = self.graph, [tuple(constant.value for constant in self.family.constants)]
        while len(found) <= _MOST_LISTED:
            equations = [map(graph.equal, self.unknowns, map(graph.constant, values)) for values in found]
            other = self.find(graph.negation(graph.disjunction(map(graph.conjunction, equations))), "reals")
            if other is None:
                return tuple(found)
            found.append(other)
        return None

    def _candidate(self, condition: Id, over: Literal["rationals", "reals"]) -> Constants | None:
        goal = self.graph.conjunction([condition, *self._demands.values()])
        point: Any = find_point(Problem(self.graph, goal, self.names, over))
        return None if point is None else tuple(point.get(name, ZERO) for name in self.names)

    def _demand(self, samples: Iterable[Sample]) -> None:
        for sample in samples:
            if sample not in self._demands:
                self._demands[sample] = sample.demand(self.family, self.graph, self.unknowns)

    def _explore(self, sample: Sample) -> None:
        """Demands a counterexample's answer; after that, if all rational words count, the boundaries near it."""
        if sample not in self._demands:
            self._demand([sample])
            self._unexplored.insert(0, sample)
        elif self.size is None and not self.model.alphabet:
            for place in list(product(range(len(sample.word)), range(len(sample.word.inputs))))[:_LINES]:
                with suppress(UndecidedError):
                    self._demand(list(boundary_samples(self.program, sample.word, place)))


# Verifies constants for a size bound by Lemma 8, where the solver would have to walk through Q≤m.
#
# The constraint of the whole family has polynomials in the letters and the unknowns. Two choices of constants agree on
# Q≤m if they make the coefficients of each polynomial similar. That is sufficient, not necessary, and asks for longer
# fractions than may be needed; its cost hardly depends on m.


def first_similar(
    family: Family, lengths: Sequence[int], size: int, candidates: Iterable[Constants]
) -> Constants | None:
    """The first candidate that certificates show to serve."""
    demands = {demand for length in lengths for demand in _demands(family, length, size)}
    original, similar = [constant.value for constant in family.constants], cache(similar_vector)

    def agree(coefficients: Sequence[Polynomial], bound: int, values: Sequence[Number]) -> bool:
        old, new = (tuple(polynomials.value_at(c, point) for c in coefficients) for point in (original, values))
        if len(old) == 1:  # only its sign counts
            return (old[0] > 0, old[0] < 0) == (new[0] > 0, new[0] < 0)
        return old == new or proves_similar(similar(old, bound).certificate, old, new, bound)

    return next((values for values in candidates if all(agree(*demand, values) for demand in demands)), None)


def _demands(family: Family, length: int, size: int) -> Iterable[tuple[tuple[Polynomial, ...], int]]:
    """Each inequality's coefficients, as polynomials in the unknowns, and the size at which they must be similar."""
    dimension, count = len(family.signature.inputs), len(family.constants)
    first = length * dimension
    unknowns = [[polynomials.variable(first + k)] * length for k in range(count)]
    algebra = Pieces(first + count)
    accepted = evaluate(family.program, algebra, [*polynomials.letters(length, dimension), *unknowns], length)
    for gate in algebra.guards.gates([accepted])[0]:
        if isinstance(gate, Inequality):
            terms: dict[Monomial, list[tuple[Monomial, Number]]] = {}
            for monomial, c in gate.polynomial:
                letters = tuple(index for index in monomial if index < first)
                terms.setdefault(letters, []).append((tuple(index - first for index in monomial[len(letters) :]), c))
            yield tuple(map(polynomials.collect, terms.values())), similarity_size(size, max(map(len, terms)))
