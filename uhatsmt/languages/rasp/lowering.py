"""The meaning of a RASP program's steps, as columns.

A sequence of strings takes finitely many values over an alphabet, so it is a *spelling*: a truth value for each string.
An aggregate is a quotient of two totals, and its selector is split into disjoint cases that a `Total` can state.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias, assert_never, cast

from gmpy2 import mpq

from uhatsmt.errors import InputError, located
from uhatsmt.exact.numbers import ONE
from uhatsmt.languages.answers import Fault
from uhatsmt.languages.language import Signature
from uhatsmt.languages.lowering import Lowering
from uhatsmt.languages.rasp.steps import SIGNS, Operator, Sort, Step, needed_for, token_number
from uhatsmt.programs.graph import FALSE, NOUGHT, TRUE, UNIT, Graph
from uhatsmt.programs.nodes import Comparison, Division, Id, Index, Length, Total, Variable

MAX_STRINGS = 1 << 16  # that one sequence may take
MAX_CASES = 1 << 10  # of one selector

Spelling: TypeAlias = Mapping[str, Id]

_DIVISIONS = {Operator.DIVIDE: Division.Part.QUOTIENT, Operator.REMAINDER: Division.Part.REMAINDER}


class _Case(NamedTuple):
    """Where `asks` holds at i, a selector selects each j at which `among` and all the comparisons hold."""

    asks: Id
    comparisons: tuple[Comparison, ...]
    among: Id


class RaspLowering:
    def __init__(self, graph: Graph, signature: Signature, steps: Sequence[Step], root: int) -> None:
        self.graph, self.signature, self.steps = graph, signature, steps
        self._terms = Lowering(graph, "")
        self.columns: dict[int, Id] = {}  # of the steps that are numbers or truth values
        self.spellings: dict[int, Spelling] = {}
        self.faults: list[Fault] = []
        self._cases: dict[int, list[_Case]] = {}
        for number in needed_for(steps, root):
            step = steps[number]
            with located(step.place):
                if step.operator is Operator.REQUIRE:
                    self._require(step)
                if step.sort is Sort.TEXT:
                    self.spellings[number] = self._spelling(step)
                elif step.sort is not Sort.SELECTOR:
                    self.columns[number] = self._column(step)

    def _require(self, step: Step) -> None:
        if (fault := self.graph.negation(self.columns[step.operands[1]])) != FALSE:
            self.faults.append(Fault(fault, step.place, str(step.payload)))

    def _column(self, step: Step) -> Id:
        graph, given = self.graph, [self.columns.get(operand, FALSE) for operand in step.operands]
        match step.operator:
            case Operator.CONSTANT:
                return graph.truth(step.payload is True) if step.sort is Sort.TRUTH else self._constant(step)
            case Operator.TOKEN_NUMBERS:
                tokens = self.signature.symbols(graph).items()
                return graph.linear([(graph.indicator(at), token_number(s, bool(step.payload))) for s, at in tokens])
            case Operator.INDICES:
                return graph.linear([(graph.add(Index()), ONE)], -ONE)
            case Operator.LENGTH:
                return graph.add(Length())
            case Operator.ADD:
                return self._terms.total(given)
            case Operator.MULTIPLY:
                return self._terms.product(*given)
            case Operator.DIVIDE | Operator.REMAINDER:
                return graph.division(_DIVISIONS[step.operator], *given)
            case Operator.ROUND:
                return graph.division(Division.Part.NEAREST, given[0], UNIT)
            case Operator.COMPARE:
                return self._compared(step)
            case Operator.NOT:
                return graph.negation(*given)
            case Operator.AND:
                return graph.conjunction(given)
            case Operator.IF:
                return graph.either(*given) if step.sort is Sort.TRUTH else graph.choice(*given)
            case Operator.WIDTH:
                return self._total(step, UNIT)
            case Operator.AGGREGATE:
                width = self._total(step, UNIT)
                mean = graph.division(Division.Part.QUOTIENT, self._total(step, given[1]), width)
                return mean if given[2] == NOUGHT else graph.choice(graph.positive(width), mean, given[2])
            case Operator.REQUIRE:
                return given[0]
            case Operator.TOKENS | Operator.JOIN | Operator.SELECT:
                raise TypeError(f"{step.operator} gives no column")
        assert_never(step.operator)

    def _constant(self, step: Step) -> Id:
        return self.graph.constant(cast(mpq, step.payload))

    # Strings

    def _spelling(self, step: Step) -> Spelling:
        graph, ways = self.graph, dict[str, list[Id]]()
        for text, conditions in self._ways(step):
            if (condition := graph.conjunction(conditions)) != FALSE:
                ways.setdefault(text, []).append(condition)
        return {text: graph.disjunction(conditions) for text, conditions in ways.items()}

    def _ways(self, step: Step) -> Iterator[tuple[str, list[Id]]]:
        """Each string that the step may give, with what must hold for that. A string may come several times."""
        graph, given = self.graph, [self.spellings.get(operand, {}) for operand in step.operands]
        match step.operator:
            case Operator.CONSTANT:
                yield str(step.payload), []
            case Operator.TOKENS:
                yield from ((symbol, [here]) for symbol, here in self.signature.symbols(graph).items())
            case Operator.REQUIRE:
                yield from ((text, [holds]) for text, holds in given[0].items())
            case Operator.JOIN:
                if len(given[0]) * len(given[1]) > MAX_STRINGS:
                    raise InputError(f"this sequence may take more than the limit of {MAX_STRINGS} strings")
                yield from ((a + b, [p, q]) for a, p in given[0].items() for b, q in given[1].items())
            case Operator.IF:
                test = self.columns[step.operands[0]]
                yield from ((text, [test, holds]) for text, holds in given[1].items())
                yield from ((text, [graph.negation(test), holds]) for text, holds in given[2].items())
            case Operator.AGGREGATE:
                for text, holds in given[1].items():
                    yield text, [graph.positive(self._total(step, graph.indicator(holds)))]
                for default in given[2:]:
                    finds_nothing = graph.negation(graph.positive(self._total(step, UNIT)))
                    yield from ((text, [finds_nothing, holds]) for text, holds in default.items())
            case _:
                raise TypeError(f"{step.operator} gives no strings")

    def ranked(self, spelling: Spelling, texts: Sequence[str]) -> Id:
        """The place of the string among `texts`, from 0."""
        ranks = {text: mpq(rank) for rank, text in enumerate(texts)}
        return self.graph.linear([(self.graph.indicator(holds), ranks[text]) for text, holds in spelling.items()])

    def _sides(self, step: Step) -> tuple[Id, Id]:
        """Two numbers that compare as the operands do."""
        left, right = step.operands
        if left in self.columns:
            return self.columns[left], self.columns[right]
        texts = sorted({*self.spellings[left], *self.spellings[right]})
        return self.ranked(self.spellings[left], texts), self.ranked(self.spellings[right], texts)

    def _compared(self, step: Step) -> Id:
        """With both operands at one position."""
        graph, (left, right) = self.graph, step.operands
        if step.payload in ("==", "!=") and left in self.spellings:
            ours, theirs = self.spellings[left], self.spellings[right]
            same = graph.disjunction([graph.conjunction([ours[text], theirs[text]]) for text in ours if text in theirs])
            return same if step.payload == "==" else graph.negation(same)
        return self._terms.comparison("=" if step.payload == "==" else str(step.payload), *self._sides(step))

    # Selectors

    def _total(self, step: Step, value: Id) -> Id:
        """Of the value over the positions that the step's selector selects."""
        graph, selector = self.graph, step.operands[0]
        if selector not in self._cases:
            self._cases[selector] = self._split(selector)
        parts = []
        for asks, comparisons, among in self._cases[selector]:
            total = graph.add(Total(comparisons, graph.choice(among, value, NOUGHT)))
            graph.places.setdefault(total, step.place)
            parts.append(graph.choice(asks, total, NOUGHT))
        return graph.total(parts)

    def _split(self, selector: int) -> list[_Case]:
        """Decides one `select` after another, until what is left of the selector is about the key's position alone."""
        formula = needed_for(self.steps, selector, Sort.SELECTOR)
        selects = [number for number in formula if self.steps[number].operator is Operator.SELECT]
        known = {number: self._compared(self.steps[number]) for number in selects if self._is_constant(number, 1)}
        alike: dict[tuple[int, ...], list[int]] = {}
        for number in selects:
            if number not in known:
                alike.setdefault(self.steps[number].operands, []).append(number)
        cases = [(_Case(TRUE, (), self._selected(formula, known)), known)]
        for group in alike.values():
            cases = [part for case, decided in cases for part in self._parts(case, decided, group, formula)]
            if len(cases) > MAX_CASES:
                raise InputError(f"this selector has more than the limit of {MAX_CASES} cases")
        return [case for case, _ in cases if case.among != FALSE]

    def _is_constant(self, select: int, side: int) -> bool:
        return self.steps[self.steps[select].operands[side]].operator is Operator.CONSTANT

    def _parts(
        self, case: _Case, decided: dict[int, Id], group: list[int], formula: list[int]
    ) -> Iterator[tuple[_Case, dict[int, Id]]]:
        """The group compares one key with one query. Signs of their difference that select alike stay together."""
        graph, outcomes = self.graph, dict[Id, tuple[list[int], dict[int, Id]]]()
        for sign in (-1, 0, 1):
            more = decided | {number: graph.truth(sign in SIGNS[str(self.steps[number].payload)]) for number in group}
            outcomes.setdefault(self._selected(formula, more), ([], more))[0].append(sign)
        key, query = self._sides(self.steps[group[0]])
        for among, (signs, more) in outcomes.items():
            if among == FALSE:
                continue
            if len(outcomes) == 1:
                yield case._replace(among=among), more
            elif self._is_constant(group[0], 0):
                asks = graph.conjunction([case.asks, self._has_sign(key, query, signs)])
                yield _Case(asks, case.comparisons, among), more
            else:
                yield _Case(case.asks, (*case.comparisons, Comparison(key, query, tuple(signs))), among), more

    def _has_sign(self, left: Id, right: Id, signs: Sequence[int]) -> Id:
        graph = self.graph
        tests = {-1: graph.greater(right, left), 0: graph.equal(left, right), 1: graph.greater(left, right)}
        return graph.disjunction([tests[sign] for sign in signs])

    def _selected(self, formula: list[int], decided: Mapping[int, Id]) -> Id:
        """The last step of the formula. A `select` that is not decided yet is a variable."""
        graph, truths = self.graph, dict[int, Id]()
        for number in formula:
            step = self.steps[number]
            if step.operator is Operator.SELECT:
                truths[number] = decided[number] if number in decided else graph.add(Variable(f"s{number}", "Bool"))
            else:
                given = [truths[operand] for operand in step.operands]
                truths[number] = graph.negation(*given) if step.operator is Operator.NOT else graph.conjunction(given)
        return truths[formula[-1]]
