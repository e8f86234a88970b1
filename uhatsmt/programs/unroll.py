"""The meaning of a program at one length, against an algebra. With numbers that is `run`; with terms, the encoding.

Each node is computed only at the positions that the answer depends on, and dropped after its last use.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import accumulate
from typing import Any, Generic, Protocol, TypeAlias, TypeVar, assert_never, cast, runtime_checkable

from gmpy2 import mpq

from uhatsmt.errors import UndecidedError, located
from uhatsmt.exact.enclosed import UNSETTLED, with_tie_placed
from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.programs import nodes
from uhatsmt.programs.graph import TRUE, Program
from uhatsmt.programs.nodes import Id, Mask, Node, Signs, Tie, operands

R = TypeVar("R")  # the algebra's numbers
B = TypeVar("B")  # its truth values

# From the values at every position and a fallback for each asking position, the value that each one picks.
Selector: TypeAlias = Callable[[Sequence[R], Sequence[R]], list[R]]


@dataclass(frozen=True)
class Scoring(Generic[R, B]):
    """A head at one length. `queries` has a vector for each asking position; `keys` and `among` cover all positions."""

    asking: range
    queries: Sequence[tuple[R, ...]]
    keys: Sequence[tuple[R, ...]]
    among: Sequence[B]
    mask: Mask
    tie: Tie

    def sweep(self) -> Iterator[tuple[range, int | None]]:
        """A mask grows in one direction. Gives the positions that come into view, and the asker that sees them all.

        Askers are counted from the first one. Without a mask there is a single step, for all of them (None).
        """
        count, step = len(self.keys), -self.mask.direction
        if not step:
            yield range(count), None
            return
        seen = 0
        for i in self.asking[::step]:
            allowed = self.mask.allowed(i, count)[::step]
            yield allowed[seen:], i - self.asking.start
            seen = len(allowed)

    @property
    def later_wins_ties(self) -> bool:
        """Whether the tie rule prefers what `sweep` brings into view later."""
        return self.tie.step == (1 if self.mask.direction > 0 else -1)


@dataclass(frozen=True)
class Selection(Generic[R]):
    """A `Total` at one length. `queries` has a vector for each asking position; `keys` and `values` cover all."""

    signs: Sequence[Signs]
    queries: Sequence[tuple[R, ...]]
    keys: Sequence[tuple[R, ...]]
    values: Sequence[R]


class Algebra(Protocol[R, B]):
    def constant(self, value: Number, /) -> R: ...
    def combine(self, terms: Sequence[tuple[Sequence[R], mpq]], constant: mpq, /) -> list[R]:
        """A linear combination of whole columns."""

    def product(self, left: R, right: R, /) -> R: ...
    def relu(self, operand: R, /) -> R: ...
    def choice(self, test: B, then: R, otherwise: R, /) -> R: ...
    def call(self, function: str, /, *arguments: R) -> R: ...
    def lookup(self, table: tuple[Number, ...], index: R, /) -> R: ...
    def truth(self, value: bool, /) -> B: ...
    def positive(self, operand: R, /) -> B: ...
    def negation(self, operand: B, /) -> B: ...
    def conjunction(self, parts: Iterable[B], /) -> B: ...
    def disjunction(self, parts: Iterable[B], /) -> B: ...
    def attend(self, scoring: Scoring[R, B], /) -> Selector[R]: ...


@runtime_checkable
class Evaluator(Protocol[R]):
    """An algebra of numbers, as opposed to terms."""

    def nonlinear(self, node: nodes.Nonlinear, arguments: tuple[R, ...], /) -> R: ...
    def softmax(self, scoring: Scoring[R, Any], /) -> Selector[R]: ...
    def divide(self, part: nodes.Division.Part, dividend: R, divisor: R, /) -> R: ...
    def totals(self, selection: Selection[R], /) -> list[R]: ...


def evaluate(program: Program, algebra: Algebra[R, B], inputs: Sequence[Sequence[R]], length: int) -> B:
    """Whether the program accepts the word that has one column of `inputs` for each coordinate."""
    accepted: B = columns(program, algebra, inputs, length, {program.root: range(1)})[program.root][0]
    return accepted


def columns(
    program: Program, algebra: Algebra[R, B], inputs: Sequence[Sequence[R]], length: int, wanted: Mapping[Id, range]
) -> dict[Id, Any]:
    """Each wanted node's values at the wanted positions, counted from 0. A head gives its selector."""
    return _Unrolling(program, algebra, inputs, length).compute(wanted)


def needed_positions(program: Program, length: int) -> dict[Id, range]:
    """The positions at which the answer depends on each node."""
    unrolling = _Unrolling[Any, Any](program, cast(Any, None), [], length)
    unrolling.plan(program.graph.cone([program.root]), {program.root: range(1)})
    return unrolling.spans


def _hull(first: range, second: range) -> range:
    if not first or not second or first == second:
        return first or second
    return range(min(first.start, second.start), max(first.stop, second.stop))


def _queries_and_keys(span: range, given: Sequence[list[R]]) -> tuple[list[tuple[R, ...]], list[tuple[R, ...]]]:
    """By position, from the columns of the query, as many of the key, and one more that covers all positions."""
    width = len(given) // 2
    queries = list(zip(*given[:width], strict=True)) or [()] * len(span)
    return queries, list(zip(*given[width:-1], strict=True)) or [()] * len(given[-1])


class _Unrolling(Generic[R, B]):
    def __init__(self, program: Program, algebra: Algebra[R, B], inputs: Sequence[Sequence[R]], length: int) -> None:
        self.graph, self.algebra, self.inputs, self.length = program.graph, algebra, inputs, length
        self.everywhere = range(length + program.end_marker)
        self.spans: dict[Id, range] = {}
        self.values: dict[Id, Any] = {}

    def compute(self, wanted: Mapping[Id, range]) -> dict[Id, Any]:
        order = self.graph.cone(wanted)
        last_user = self.plan(order, wanted)
        for id in order:
            if span := self.spans.get(id):
                node = self.graph[id]
                self.values[id] = self._column_or_placed_error(id, node, span)
                for operand in operands(node):
                    if last_user[operand] == id and operand not in wanted:
                        self.values.pop(operand, None)
        return {
            id: self.values[id] if isinstance(self.graph[id], nodes.Head) else self._read(id, span)
            for id, span in wanted.items()
        }

    def plan(self, order: Sequence[Id], wanted: Mapping[Id, range]) -> dict[Id, Id]:
        """Finds the positions needed of each node, and returns the last node to use it."""
        self.spans.update(wanted)
        last_user: dict[Id, Id] = {}
        for id in reversed(order):
            if span := self.spans.get(id):
                node = self.graph[id]
                if isinstance(node, nodes.Until | nodes.Sum | nodes.Run):
                    ahead = not isinstance(node, nodes.Run) and node.step > 0
                    span = self.spans[id] = self.everywhere[span.start :] if ahead else self.everywhere[: span.stop]
                for operand, needed in zip(operands(node), self._needs(node, span), strict=True):
                    if (known := self.spans.get(operand)) is not needed:  # in a dense layer it nearly always is
                        self.spans[operand] = needed if known is None else _hull(known, needed)
                    if operand not in last_user:
                        last_user[operand] = id
        return last_user

    def _needs(self, node: Node, span: range) -> list[range]:
        match node:
            case nodes.Shift():
                return [self.everywhere[max(span.start + node.offset, 0) : max(span.stop + node.offset, 0)]]
            case nodes.At():
                return [self.everywhere[node.position :][:1]]
            case nodes.Head():
                return [span] * len(node.query) + [self.everywhere] * (len(node.key) + 1)
            case nodes.Pick():
                return [span, self._in_reach(node.head, span), span]
            case nodes.Mean():
                return [span] * len(node.query) + [self.everywhere] * (len(node.key) + 2) + [span[:1]] * len(node.end)
            case nodes.Softmax():
                return [span] * len(node.query) + [self.everywhere] * (len(node.key) + 2) + [span]
            case nodes.Total():
                return [span] * len(node.comparisons) + [self.everywhere] * (len(node.comparisons) + 1)
            case nodes.Until() | nodes.Sum() | nodes.Run():  # `plan` has extended their spans
                return [span] * len(operands(node))
        if isinstance(node, nodes.Pointwise | nodes.Leaf):
            return [span] * len(operands(node))
        assert_never(node)

    def _in_reach(self, id: Id, span: range) -> range:
        """The positions that a head may pick for these askers. Under a mask, they move one way as the asker does."""
        head = cast(nodes.Head, self.graph[id])
        views = [head.mask.allowed(i, len(self.everywhere)) for i in (*span[:2], *span[-2:])]
        is_blind = head.among == TRUE and all(isinstance(self.graph[key], nodes.Constant) for key in head.key)
        if is_blind and not head.tie.averages:
            views = [view[:1] if head.tie.step > 0 else view[-1:] for view in views]
        return reduce(_hull, views)

    def _read(self, id: Id, span: range) -> list[Any]:
        if not span:
            return []
        held = self.spans[id]
        values: list[Any] = self.values[id]
        return values if held is span or held == span else values[span.start - held.start : span.stop - held.start]

    def _column_or_placed_error(self, id: Id, node: Node, span: range) -> Any:
        if isinstance(node, nodes.Rule) and id in self.graph.places:
            with located(self.graph.places[id]):
                return self._column(id, node, span)
        try:
            return self._column(id, node, span)
        except UndecidedError as error:
            if str(error) != UNSETTLED:
                raise
            raise UndecidedError(with_tie_placed(UNSETTLED, self.graph.enclosed_places([id]))) from None

    def _column(self, id: Id, node: Node, span: range) -> Any:
        algebra = self.algebra
        if isinstance(node, nodes.Pick):
            return self._pick(node, span)
        given = list(map(self._read, operands(node), self._needs(node, span)))
        match node:
            case nodes.Constant():
                return [algebra.constant(node.value)] * len(span)
            case nodes.Truth():
                return [algebra.truth(node.value)] * len(span)
            case nodes.Letter():
                return [*self.inputs[node.coordinate], algebra.constant(ZERO)][span.start : span.stop]
            case nodes.Symbol():
                return [*self._symbol(node, self.inputs[0][span.start : span.stop]), algebra.truth(False)][: len(span)]
            case nodes.Index():
                return [algebra.constant(mpq(position + 1)) for position in span]
            case nodes.Length():
                return [algebra.constant(mpq(self.length))] * len(span)
            case nodes.Call():
                return [algebra.call(node.function, *arguments) for arguments in zip(*given, strict=True)]
            case nodes.Lookup():
                return [algebra.lookup(node.table, index) for index in given[0]]
            case nodes.Linear():
                return algebra.combine(list(zip(given, [c for _, c in node.terms], strict=True)), node.constant)
            case nodes.Product():
                return list(map(algebra.product, *given))
            case nodes.Relu():
                return list(map(algebra.relu, *given))
            case nodes.Nonlinear():
                evaluator = self._evaluator(nodes.ONLY_EVALUATED)
                return [evaluator.nonlinear(node, arguments) for arguments in zip(*given, strict=True)]
            case nodes.Division():
                return list(map(partial(self._evaluator(nodes.ONLY_TABULATED).divide, node.part), *given))
            case nodes.Total():
                signs = [each.signs for each in node.comparisons]
                selection = Selection(signs, *_queries_and_keys(span, given), given[-1])
                return self._evaluator(nodes.ONLY_TABULATED).totals(selection)
            case nodes.Choice():
                return list(map(algebra.choice, *given))
            case nodes.Positive():
                return list(map(algebra.positive, *given))
            case nodes.Not():
                return list(map(algebra.negation, *given))
            case nodes.And():
                return list(map(algebra.conjunction, zip(*given, strict=True)))
            case nodes.Shift():
                blank = algebra.truth(False) if self.graph.is_truth(id) else algebra.constant(ZERO)
                outside = [blank] * (len(span) - len(given[0]))
                return given[0] + outside if node.offset > 0 else outside + given[0]
            case nodes.At():
                return given[0] * len(span)
            case nodes.Until():
                return self._until(given[0], given[1], node.step)
            case nodes.Sum():
                return list(accumulate(given[0][:: -node.step], self._plus))[:: -node.step]
            case nodes.Run():
                return self._run(node, given, len(span))
            case nodes.Head():
                return self._attend(node.mask, node.tie, span, given)
            case nodes.Mean():
                width, count = len(node.query), len(given) - len(node.end)
                *seen, values = given[width:count]
                if node.end:
                    ends = [*given[count:-1], [algebra.truth(True)], given[-1]]
                    *seen, values = [letters + end for letters, end in zip([*seen, values], ends, strict=True)]
                select = self._attend(node.mask, Tie.AVERAGE, span, [*given[:width], *seen])
                return select(values, [algebra.constant(ZERO)] * len(span))
            case nodes.Softmax():
                scoring = Scoring(span, *_queries_and_keys(span, given[:-2]), given[-3], node.mask, Tie.AVERAGE)
                return self._evaluator(self.graph.placed(id, nodes.ONLY_HARD)).softmax(scoring)(*given[-2:])
            case nodes.Variable():
                raise TypeError("a program has no free variables")
        assert_never(node)

    def _attend(self, mask: Mask, tie: Tie, span: range, given: Sequence[list[Any]]) -> Selector[R]:
        return self.algebra.attend(Scoring(span, *_queries_and_keys(span, given), given[-1], mask, tie))

    def _evaluator(self, otherwise: str) -> Evaluator[R]:
        if not isinstance(self.algebra, Evaluator):
            raise UndecidedError(otherwise)
        return self.algebra

    def _symbol(self, node: nodes.Symbol, carriers: Sequence[R]) -> list[B]:
        """See symbols.py."""
        algebra = self.algebra

        def above(index: int) -> list[B]:
            if not 0 <= index < node.count - 1 or not carriers:
                return [algebra.truth(index < 0)] * len(carriers)
            return list(map(algebra.positive, algebra.combine([(carriers, ONE)], mpq(-index))))

        pairs = zip(above(node.index - 1), map(algebra.negation, above(node.index)), strict=True)
        return list(map(algebra.conjunction, pairs))

    def _pick(self, node: nodes.Pick, span: range) -> list[R]:
        asking, select = self.spans[node.head], self.values[node.head]
        before, unused = span.start - asking.start, [self.algebra.constant(ZERO)]
        fallbacks = unused * before + self._read(node.fallback, span) + unused * (asking.stop - span.stop)
        reach = self._in_reach(node.head, span) or range(0)
        values = unused * reach.start + self._read(node.value, reach) + unused * (len(self.everywhere) - reach.stop)
        picked: list[R] = select(values, fallbacks)
        return picked[before : before + len(span)]

    def _plus(self, left: R, right: R) -> R:
        return self.algebra.combine([([left], ONE), ([right], ONE)], ZERO)[0]

    def _until(self, holds: Sequence[B], goals: Sequence[B], step: int) -> list[B]:
        both, either, value = self.algebra.conjunction, self.algebra.disjunction, self.algebra.truth(False)
        result = []
        for hold, goal in zip(holds[::-step], goals[::-step], strict=True):
            value = either((goal, both((hold, value))))
            result.append(value)
        return result[::-step]

    def _run(self, node: nodes.Run, guards: Sequence[Sequence[B]], count: int) -> list[B]:
        algebra = self.algebra
        reached = dict.fromkeys(sorted(node.initial), algebra.truth(True))
        result = []
        for position in range(count):
            ways: dict[int, list[B]] = {}
            for (source, _, target), guard in zip(node.transitions, guards, strict=True):
                if source in reached:
                    ways.setdefault(target, []).append(algebra.conjunction((reached[source], guard[position])))
            reached = {state: algebra.disjunction(parts) for state, parts in ways.items()}
            result.append(algebra.disjunction([way for state, way in reached.items() if state in node.accepting]))
        return result
