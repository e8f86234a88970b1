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
from uhatsmt.programs.nodes import And, Choice, Comparison, Division, Id, Index, Length, Not, Total, Variable, operands

MAX_STRINGS = 1 << 16  # that one sequence may take
MAX_CHARACTERS = 1 << 24  # in all of them
MAX_COMPARISONS = 128  # between two positions, in one selector
MAX_CASES = 1 << 10  # of one selector

Spelling: TypeAlias = Mapping[str, Id]

_DIVISIONS = {Operator.DIVIDE: Division.Part.QUOTIENT, Operator.REMAINDER: Division.Part.REMAINDER}


class _Case(NamedTuple):
    """Where `asks` holds at i, a selector selects each j at which `among` and all the comparisons hold."""

    asks: Id
    comparisons: tuple[Comparison, ...]
    among: Id


def _check_joining(first: Spelling, second: Spelling) -> None:
    if len(first) * len(second) > MAX_STRINGS:
        raise InputError(f"this sequence may take more than the limit of {MAX_STRINGS} strings")
    if len(second) * sum(map(len, first)) + len(first) * sum(map(len, second)) > MAX_CHARACTERS:
        raise InputError(f"the strings of this sequence have more than the limit of {MAX_CHARACTERS} characters")


class RaspLowering:
    def __init__(self, graph: Graph, signature: Signature, steps: Sequence[Step], root: int) -> None:
        self.graph, self.signature, self.steps = graph, signature, steps
        self._terms = Lowering(graph, "")
        self.columns: dict[int, Id] = {}  # of the steps that are numbers or truth values
        self.spellings: dict[int, Spelling] = {}
        self.faults: list[Fault] = []
        self.counts: set[Id] = set()  # the columns that are a number of positions
        self.means: set[tuple[Id, Id]] = set()  # the total and the width of each aggregate of numbers
        self._cases: dict[int, list[_Case]] = {}
        for number in needed_for(steps, root):
            step, known = steps[number], len(graph.nodes)
            with located(step.place):
                if step.operator is Operator.REQUIRE:
                    self._require(step)
                if step.sort is Sort.TEXT:
                    self.spellings[number] = self._spelling(step)
                elif step.sort is not Sort.SELECTOR:
                    self.columns[number] = self._column(step)
            graph.places |= dict.fromkeys(range(known, len(graph.nodes)), step.place)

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
                total, width = self._total(step, given[1]), self._total(step, UNIT)
                self.means.add((total, width))
                mean = graph.division(Division.Part.QUOTIENT, total, width)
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
                _check_joining(*given)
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
            parts.append(graph.choice(asks, total, NOUGHT))
        node, whole = graph[value], graph.total(parts)
        if value == UNIT or (isinstance(node, Choice) and (node.then, node.otherwise) == (UNIT, NOUGHT)):
            self.counts.add(whole)
        return whole

    def _split(self, selector: int) -> list[_Case]:
        """Decides one `select` after another, until what is left of the selector is about the key's position alone."""
        graph, truths = self.graph, dict[int, Id]()
        groups: dict[tuple[int, ...], list[int]] = {}  # each compares one key with one query
        for number in needed_for(self.steps, selector, Sort.SELECTOR):
            step = self.steps[number]
            if step.operator is not Operator.SELECT:
                given = [truths[operand] for operand in step.operands]
                truths[number] = graph.negation(*given) if step.operator is Operator.NOT else graph.conjunction(given)
            elif self._is_constant(number, 1):
                truths[number] = self._compared(step)
            else:
                truths[number] = self._undecided(number)
                groups.setdefault(step.operands, []).append(number)
        if len(groups) > MAX_COMPARISONS:
            raise InputError(f"this selector has more than the limit of {MAX_COMPARISONS} comparisons")
        cases = [_Case(TRUE, (), truths[selector])]
        for group in groups.values():
            cases = list(self._parts(cases, group))
            if len(cases) > MAX_CASES:
                raise InputError(f"this selector has more than the limit of {MAX_CASES} cases")
        return [case for case in cases if case.among != FALSE]

    def _is_constant(self, select: int, side: int) -> bool:
        return self.steps[self.steps[select].operands[side]].operator is Operator.CONSTANT

    def _undecided(self, select: int) -> Id:
        return self.graph.add(Variable(f"s{select}", "Bool"))

    def _parts(self, cases: Sequence[_Case], group: Sequence[int]) -> Iterator[_Case]:
        key, query = self._sides(self.steps[group[0]])
        outcomes = {among: self._outcomes(among, group) for among in dict.fromkeys(case.among for case in cases)}
        for case in cases:
            for among, signs in outcomes[case.among].items():
                if among == FALSE:
                    continue
                if len(signs) == 3:
                    yield case._replace(among=among)
                elif self._is_constant(group[0], 0):
                    asks = self.graph.conjunction([case.asks, self._has_sign(key, query, signs)])
                    yield _Case(asks, case.comparisons, among)
                else:
                    yield _Case(case.asks, (*case.comparisons, Comparison(key, query, tuple(signs))), among)

    def _outcomes(self, among: Id, group: Sequence[int]) -> dict[Id, list[int]]:
        """What is left of `among` once the sign of the group's key less its query is known, with those signs."""
        graph, outcomes = self.graph, dict[Id, list[int]]()
        cone = graph.cone([among], stop=lambda id: not isinstance(graph[id], And | Not))
        connectives = [id for id in cone if isinstance(graph[id], And | Not)]
        for sign in (-1, 0, 1):
            images = {self._undecided(k): graph.truth(sign in SIGNS[str(self.steps[k].payload)]) for k in group}
            for id in connectives:
                images[id] = graph.rebuild(graph[id], [images.get(part, part) for part in operands(graph[id])])
            outcomes.setdefault(images.get(among, among), []).append(sign)
        return outcomes

    def _has_sign(self, left: Id, right: Id, signs: Sequence[int]) -> Id:
        graph = self.graph
        tests = {-1: graph.greater(right, left), 0: graph.equal(left, right), 1: graph.greater(left, right)}
        return graph.disjunction([tests[sign] for sign in signs])
