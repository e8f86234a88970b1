"""Counts the words of one length with decision diagrams over their letters. Any head will do, on short words."""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, reduce
from typing import TypeAlias

from gmpy2 import mpq

from uhatsmt.decide.counts.findings import Counted, Report
from uhatsmt.decide.strings.diagrams import Diagram, in_halves, new_manager, within_limit
from uhatsmt.decide.task import Task
from uhatsmt.errors import UndecidedError
from uhatsmt.exact import functions
from uhatsmt.exact.numbers import ONE, ZERO, Number, ranks
from uhatsmt.programs.graph import table_entry
from uhatsmt.programs.unroll import Scoring, Selector, evaluate

_MAX_PAIRS = 1 << 16

Cases: TypeAlias = dict[Number, Diagram]  # for each value of a number, the words that give it


def count_by_diagrams(task: Task) -> Iterator[Report]:
    question, signature = task.question, task.question.signature
    values = len(signature.alphabet) if signature.alphabet else 2
    bits, width = (values - 1).bit_length(), len(signature.inputs)
    for length in task.lengths:
        with within_limit():
            algebra = _Diagrams(variables := length * width * bits)
            inputs = [
                [algebra.unknown((position * width + k) * bits, values) for position in range(length)]
                for k in range(width)
            ]
            answers = [evaluate(program, algebra, inputs, length) for program in question.programs]
            spelt = [algebra.disjunction(letter.values()) for column in inputs for letter in column]
            found = algebra.conjunction([question.refutation(algebra, answers), *spelt])
        yield Counted(length, found.sat_count(variables))


class _Diagrams:
    """An algebra for `evaluate`. Where the bits spell no word, its results mean nothing."""

    def __init__(self, variables: int) -> None:
        self.manager = new_manager(variables)
        self.true, self.false = self.manager.true(), self.manager.false()

    def unknown(self, first: int, values: int) -> Cases:
        """A whole number below `values`, in the bits from `first` on."""
        bits = list(enumerate(map(self.manager.var, range(first, first + (values - 1).bit_length()))))
        return {mpq(v): self.conjunction(bit if v >> k & 1 else ~bit for k, bit in bits) for v in range(values)}

    def _collected(self, cases: Iterable[tuple[Number, Diagram]]) -> Cases:
        found: Cases = {}
        for value, words in cases:
            if words != self.false:
                found[value] = found[value] | words if value in found else words
        return found

    def _mapped(self, function: Callable[[Number], Number], operand: Cases) -> Cases:
        return self._collected((function(value), words) for value, words in operand.items())

    def _paired(self, function: Callable[[Number, Number], Number], left: Cases, right: Cases) -> Cases:
        if len(left) * len(right) > _MAX_PAIRS:
            raise UndecidedError("its numbers take too many values")
        return self._collected((function(a, b), p & q) for a, p in left.items() for b, q in right.items())

    def _total(self, parts: Iterable[Cases], constant: Number = ZERO) -> Cases:
        return reduce(partial(self._paired, operator.add), parts, self.constant(constant))

    def constant(self, value: Number) -> Cases:
        return {value: self.true}

    def combine(self, terms: Sequence[tuple[Sequence[Cases], mpq]], constant: mpq) -> list[Cases]:
        scaled = [[self.product(entry, self.constant(weight)) for entry in column] for column, weight in terms]
        return [self._total(parts, constant) for parts in zip(*scaled, strict=True)]

    def product(self, left: Cases, right: Cases) -> Cases:
        return self._paired(operator.mul, left, right)

    def relu(self, operand: Cases) -> Cases:
        return self._mapped(partial(max, ZERO), operand)

    def choice(self, test: Diagram, then: Cases, otherwise: Cases) -> Cases:
        sides = ((test, then), (~test, otherwise))
        return self._collected((value, guard & words) for guard, side in sides for value, words in side.items())

    def call(self, function: str, *arguments: Cases) -> Cases:
        return self.constant(functions.apply(function, *(value for (value,) in arguments)))

    def lookup(self, table: tuple[Number, ...], index: Cases) -> Cases:
        return self._mapped(partial(table_entry, table), index)

    def truth(self, value: bool) -> Diagram:
        return self.true if value else self.false

    def positive(self, operand: Cases) -> Diagram:
        return self.disjunction(words for value, words in operand.items() if value > 0)

    def negation(self, operand: Diagram) -> Diagram:
        return ~operand

    def conjunction(self, parts: Iterable[Diagram]) -> Diagram:
        return in_halves([*parts] or [self.true])

    def disjunction(self, parts: Iterable[Diagram]) -> Diagram:
        return in_halves([*parts] or [self.false], operator.or_)

    def _chosen(self, scoring: Scoring[Cases, Diagram], position: int, query: Sequence[Cases]) -> dict[int, Diagram]:
        """For each position that the head may choose, the words in which it does."""
        cases: list[tuple[Number, int, Diagram]] = []
        for j in scoring.mask.allowed(position, len(scoring.keys))[:: scoring.tie.step]:
            for score, words in self._total(map(self.product, query, scoring.keys[j])).items():
                cases.append((score, j, words & scoring.among[j]))
        by_rank: dict[int, list[tuple[int, Diagram]]] = {}
        for rank, (_, j, words) in zip(ranks([score for score, _, _ in cases]), cases, strict=True):
            by_rank.setdefault(rank, []).append((j, words))
        chosen, undecided = dict[int, Diagram](), self.true
        for rank in sorted(by_rank, reverse=True):
            unbeaten = undecided
            for j, words in by_rank[rank]:
                if (wins := words & (unbeaten if scoring.tie.averages else undecided)) != self.false:
                    chosen[j], undecided = chosen.get(j, self.false) | wins, undecided & ~words
        return chosen

    def attend(self, scoring: Scoring[Cases, Diagram]) -> Selector[Cases]:
        choices = list(map(partial(self._chosen, scoring), scoring.asking, scoring.queries))

        def pick(values: Sequence[Cases], chosen: dict[int, Diagram], fallback: Cases) -> Cases:
            def total(parts: Sequence[Cases]) -> Cases:
                return self._total(self.choice(words, parts[j], self.constant(ZERO)) for j, words in chosen.items())

            picked = total(values)
            if scoring.tie.averages:
                count = total([self.constant(ONE)] * len(values))
                picked = self._paired(lambda a, b: a / max(b, ONE), picked, count)
            return self.choice(self.disjunction(chosen.values()), picked, fallback)

        return lambda values, fallbacks: list(map(partial(pick, values), choices, fallbacks))
