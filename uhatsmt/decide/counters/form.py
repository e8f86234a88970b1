"""The counter form of a question: its normal form with no division and no averaging head left."""

from collections.abc import Sequence
from functools import partial, reduce
from typing import NamedTuple, assert_never

from gmpy2 import mpq

from uhatsmt.decide.counters.attention import Attention, Scored
from uhatsmt.decide.counters.estimates import Bracket, Estimate, Estimates, extremes_seen, never_passes
from uhatsmt.decide.counters.ratios import Ratio, Ratios
from uhatsmt.decide.counters.rules import COUNTERS, earlier_place, is_carrier, some_ratio_exceeds
from uhatsmt.errors import UndecidedError
from uhatsmt.exact.numbers import ZERO
from uhatsmt.programs import nodes
from uhatsmt.programs.graph import FALSE, NOUGHT, TRUE, UNIT
from uhatsmt.programs.nodes import Id, Tie, operands
from uhatsmt.rewriting.normal_form import NormalForm
from uhatsmt.rewriting.rewriter import Rewriter, Rules
from uhatsmt.rewriting.rules.comparisons import maximising_head

_MAX_EXPONENT = 8
_MAX_ATTEMPTS = 16
_MEAN_OF_MEANS = "it needs the size of a mean of ratios whose denominators differ from one position to the next"


class CounterForm(NamedTuple):
    graph: Rewriter
    root: Id


def counter_form(normal: NormalForm) -> CounterForm:
    """Accepts the same words. Raises `UndecidedError` if some comparison is of no ratio of counters."""
    try:
        return _cleared(normal, Rules(positive=[earlier_place]))
    except UndecidedError:
        return _cleared(normal, Rules(positive=[earlier_place, some_ratio_exceeds]))


def _cleared(normal: NormalForm, rules: Rules) -> CounterForm:
    source = Rewriter(rules)
    (root,) = source.copy(normal.graph, [normal.root])
    for guesses in range(_MAX_ATTEMPTS):
        clearing = _Clearing(source, guesses)
        try:
            for id in source.cone([root]):
                clearing.add(id)
            return CounterForm(clearing.graph, clearing.truth(root))
        except UndecidedError:
            if guesses + 1 >= 1 << clearing.guessed:
                raise
    raise UndecidedError(_MEAN_OF_MEANS)


class _Clearing:
    def __init__(self, source: Rewriter, guesses: int) -> None:
        """A mean of means may be compared with the least or the greatest that it can be. Each bit guesses which."""
        self.source, self.graph, self.guesses, self.guessed = source, Rewriter(COUNTERS), guesses, 0
        self.ratios = Ratios(self.graph)
        self.attention, self.estimates = Attention(self.ratios), Estimates(self.ratios)
        self.truths: dict[Id, Bracket] = {}
        self.numbers: dict[Id, Estimate] = {}
        self.failures: dict[Id, str] = {}  # why a number has no estimate

    def add(self, id: Id) -> None:
        node = self.source[id]
        if self.source.is_truth(id):
            self.truths[id] = self._truth(node)
        elif failed := [operand for operand in operands(node) if operand in self.failures]:
            self.failures[id] = self.failures[failed[0]]
        elif not isinstance(node, nodes.Head):
            try:
                self.numbers[id] = self._estimate(node)
            except UndecidedError as error:
                self.failures[id] = self.source.placed(node.head if isinstance(node, nodes.Pick) else id, str(error))

    def truth(self, id: Id) -> Id:
        return _exact(self.truths[id])

    def _ratio(self, id: Id) -> Ratio:
        if not self.numbers[id].is_exact:
            raise UndecidedError(_MEAN_OF_MEANS)
        return self.numbers[id].known

    def _truth(self, node: nodes.Node) -> Bracket:
        graph, source = self.graph, self.source
        if isinstance(node, nodes.Positive):
            if node.operand in self.numbers:
                return self.estimates.positive(self.numbers[node.operand])
            if not is_carrier(source, node.operand) and not source.is_positional(node.operand):
                raise UndecidedError(self.failures[node.operand])
            return Bracket(*[graph.add(nodes.Positive(*graph.copy(source, [node.operand])))] * 2)
        given = [self.truths[operand] for operand in operands(node)]
        sides = [graph.rebuild(node, [bracket[side] for bracket in given]) for side in (0, 1)]
        return self.estimates.tightened(Bracket(*sides[:: -1 if isinstance(node, nodes.Not) else 1]))

    def _estimate(self, node: nodes.Node) -> Estimate:
        graph, ratios, estimates, numbers = self.graph, self.ratios, self.estimates, self.numbers
        match node:
            case nodes.Linear():
                terms = [(numbers[id], weight) for id, weight in node.terms]
                return estimates.linear([*terms, (Estimate(ratios.of(UNIT)), node.constant)])
            case nodes.Relu() if not numbers[node.operand].is_exact:
                return Estimate(ratios.of(NOUGHT), _exact(estimates.positive(numbers[node.operand])))
            case nodes.Choice():
                test, cases = self.truth(node.test), [numbers[node.then], numbers[node.otherwise]]
                return estimates.through(cases, partial(ratios.choice, test), partial(graph.either, test))
            case nodes.Shift() | nodes.At():
                exists = graph.inside(node.offset) if isinstance(node, nodes.Shift) else TRUE

                def move(id: Id) -> Id:
                    return graph.rebuild(node, [id])

                return estimates.through([numbers[node.operand]], lambda r: ratios.moved(r, move, exists), move)
            case nodes.Mean(query=()):
                among, mask, values = self.truth(node.among), node.mask, [numbers[id] for id in (node.value, *node.end)]
                if not ratios.is_uniform_below(values[0].known):
                    base = self._guess(*extremes_seen(self.source, node.value))
                    values = [self._around(id, base) for id in (node.value, *node.end)]
                return estimates.through(
                    values,
                    lambda here, end=None: self.attention.mean(here, among, mask, end),
                    lambda here, *end: graph.disjunction([graph.exists(graph.conjunction([among, here]), mask), *end]),
                )
            case nodes.Pick() if node.fallback == NOUGHT and (
                head := maximising_head(self.source, self.source.add(node))
            ):
                if not ratios.is_uniform_below(key := self._ratio(node.value)):
                    base = self._guess(sum(extremes_seen(self.source, node.value), ZERO) / 2, ZERO)
                    return estimates.largest(key, base, self.truth(head.among), head.mask)
        return Estimate(self._number(node))

    def _around(self, id: Id, base: mpq) -> Estimate:
        """If the number never passes `base` on one side, its estimate cannot point to that side alone.

        Where the estimate points to both sides, the number may still equal `base`, so the doubt must stay.
        """
        value = self.numbers[id]
        known, *sides = self.estimates.around(value, base)
        both = FALSE if value.is_exact else self.graph.conjunction(sides)
        for k, side in enumerate((1, -1)):
            if sides[k] != both and never_passes(self.source, id, base, side):
                sides[k] = both
        return Estimate(known, *sides)

    def _guess(self, *options: mpq) -> mpq:
        self.guessed += 1
        return options[self.guesses >> self.guessed - 1 & 1]

    def _number(self, node: nodes.Node) -> Ratio:
        graph, ratios, ratio = self.graph, self.ratios, self._ratio
        match node:
            case nodes.Constant(mpq()) | nodes.Index() | nodes.Length():
                return ratios.of(graph.add(node))
            case nodes.Constant():
                raise UndecidedError("a constant is irrational")
            case nodes.Letter():
                raise UndecidedError("counters need an alphabet, or formulas of propositions")
            case nodes.Nonlinear() | nodes.Division() | nodes.Total():
                raise UndecidedError(nodes.ONLY_EVALUATED)
            case nodes.Product():
                return ratios.product(ratio(node.left), ratio(node.right))
            case nodes.Relu():
                return ratios.relu(ratio(node.operand))
            case nodes.Call():
                return self._call(node.function, list(map(ratio, node.arguments)), node)
            case nodes.Lookup():
                if not all(isinstance(entry, mpq) for entry in node.table):
                    raise UndecidedError("a constant is irrational")
                return ratios.of(graph.lookup(node.table, ratios.whole(ratio(node.index), "an index")))
            case nodes.Sum():
                return self.attention.total(ratio(node.operand), TRUE, node.step)
            case nodes.Pick():
                head = self.source[node.head]
                assert isinstance(head, nodes.Head) and node.fallback == NOUGHT
                query, key = (list(map(ratio, ids)) for ids in (head.query, head.key))
                return self.attention.pick(
                    Scored(query, key, self.truth(head.among), head.mask, head.tie), ratio(node.value)
                )
            case nodes.Mean():
                query, key, end = (list(map(ratio, ids)) for ids in (node.query, node.key, node.end))
                averaging = Scored(query, key, self.truth(node.among), node.mask, Tie.AVERAGE)
                return self.attention.pick(averaging, ratio(node.value), end)
        if isinstance(node, nodes.Linear | nodes.Choice | nodes.Shift | nodes.At):
            raise TypeError(f"{node} is translated by `_estimate`")
        if isinstance(node, nodes.Boolean | nodes.Head | nodes.Variable):
            raise TypeError(f"{node} is no column of numbers")
        assert_never(node)

    def _call(self, function: str, given: Sequence[Ratio], node: nodes.Call) -> Ratio:
        ratios, last = self.ratios, self.source.number(node.arguments[-1])
        if function == "/":
            return ratios.product(given[0], ratios.inverse(given[1])[1])
        if function == "^" and isinstance(last, mpq) and last.denominator == 1 and abs(last) <= _MAX_EXPONENT:
            base = given[0] if last >= 0 else ratios.inverse(given[0])[1]
            return reduce(ratios.product, [base] * int(abs(last)), ratios.of(UNIT))
        if function == "%" and isinstance(last, mpq) and last > 0:
            return ratios.of(self.graph.call("%", ratios.whole(given[0], "a dividend"), self.graph.constant(last)))
        raise UndecidedError(f"this use of {function} is no ratio of counts")


def _exact(bracket: Bracket) -> Id:
    if bracket.surely != bracket.possibly:
        raise UndecidedError(_MEAN_OF_MEANS)
    return bracket.surely
