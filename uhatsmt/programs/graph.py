"""Storage for nodes. Equal nodes share an id and constants are folded; nothing else is rewritten here."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import assert_never

from gmpy2 import mpq

from uhatsmt.errors import InputError
from uhatsmt.exact import functions
from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.programs.nodes import (
    And,
    At,
    Boolean,
    Call,
    Choice,
    Comparison,
    Constant,
    Division,
    Head,
    Id,
    Index,
    Length,
    Letter,
    Linear,
    Lookup,
    Mean,
    Node,
    Nonlinear,
    Not,
    Numeric,
    Pick,
    Positive,
    Product,
    Relu,
    Run,
    Shift,
    Softmax,
    Sum,
    Symbol,
    Total,
    Truth,
    Until,
    Variable,
    operands,
)

# The ids of false, true, 0 and 1 in every graph.
FALSE, TRUE, NOUGHT, UNIT = range(4)


def table_entry(table: Sequence[Number], index: Number) -> Number:
    assert isinstance(index, mpq)
    if index > len(table):
        raise InputError(f"the position table has only {len(table)} rows")
    return table[int(index) - 1]


def _is_enclosed(node: Node) -> bool:
    return isinstance(node, Softmax) or (isinstance(node, Nonlinear) and node.function.is_enclosed)


class Graph:
    """Ids grow with creation, so ascending order visits operands first and no pass needs recursion."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.places: dict[Id, str] = {}  # where the user wrote what a prover may fail on, such as a head, for messages
        self._ids: dict[Node, Id] = {}
        self._moved_truths: dict[Id, bool] = {}  # or a long chain of shifts would be walked from each of its links
        for node in (Truth(False), Truth(True), Constant(ZERO), Constant(ONE)):
            self.add(node)

    def __getitem__(self, id: Id) -> Node:
        return self.nodes[id]

    def add(self, node: Node) -> Id:
        id = self._ids.setdefault(node, len(self.nodes))
        if id == len(self.nodes):
            self.nodes.append(node)
        return id

    def find(self, node: Node) -> Id | None:
        return self._ids.get(node)

    def placed(self, id: Id, message: str) -> str:
        """The message, after the node's place if it has one."""
        return f"{self.places[id]}: {message}" if id in self.places else message

    def enclosed(self, roots: Iterable[Id]) -> list[Id]:
        """The enclosed functions that the roots depend on and that have a place, the last first."""
        return [id for id in reversed(self.cone(roots)) if id in self.places and _is_enclosed(self[id])]

    def enclosed_places(self, roots: Iterable[Id]) -> list[str]:
        return [self.places[id] for id in self.enclosed(roots)]

    def cone(self, roots: Iterable[Id], stop: Callable[[Id], bool] | None = None) -> list[Id]:
        """The roots and all that they depend on, operands first. A node for which `stop` holds is not looked into."""
        seen = set(roots)
        pending = list(seen)
        while pending:
            id = pending.pop()
            for operand in () if stop and stop(id) else operands(self.nodes[id]):
                if operand not in seen:
                    seen.add(operand)
                    pending.append(operand)
        return sorted(seen)

    def number(self, id: Id) -> "Number | None":
        """The node's value, if it is a constant."""
        node = self.nodes[id]
        return node.value if type(node) is Constant else None

    def is_truth(self, id: Id) -> bool:
        chain = []
        while isinstance(node := self.nodes[id], (Shift, At)) and id not in self._moved_truths:
            chain.append(id)
            id = node.operand
        if isinstance(node, Boolean):
            found = True
        elif isinstance(node, Numeric):
            found = False
        elif isinstance(node, Variable):
            found = node.sort == "Bool"
        elif isinstance(node, Shift | At):
            found = self._moved_truths[id]
        else:
            assert_never(node)
        for moved in chain:
            self._moved_truths[moved] = found
        return found

    # Numbers

    def constant(self, value: Number) -> Id:
        return self.add(Constant(value))

    def linear(self, terms: Iterable[tuple[Id, Number]], constant: Number = ZERO) -> Id:
        """The sum of coefficient times operand, plus a constant. An irrational coefficient becomes a product."""
        kept = []
        for operand, coefficient in terms:
            if (value := self.number(operand)) is not None:
                constant = constant + coefficient * value
            elif not isinstance(coefficient, mpq):
                kept.append((self.product(self.constant(coefficient), operand), ONE))
            elif coefficient:
                kept.append((operand, coefficient))
        if not kept:
            return self.constant(constant)
        if not isinstance(constant, mpq):
            kept.append((self.constant(constant), ONE))
            constant = ZERO
        if len(kept) == 1 and kept[0][1] == 1 and not constant:
            return kept[0][0]
        return self.add(Linear(tuple(kept), constant))

    def total(self, parts: Iterable[Id]) -> Id:
        return self.linear([(part, ONE) for part in parts])

    def scaled(self, operand: Id, factor: Number) -> Id:
        return self.linear([(operand, factor)])

    def difference(self, left: Id, right: Id) -> Id:
        return self.linear([(left, ONE), (right, -ONE)])

    def product(self, left: Id, right: Id) -> Id:
        for factor, other in ((left, right), (right, left)):
            value = self.number(factor)
            if value is not None and (isinstance(value, mpq) or self.number(other) is not None):
                return self.scaled(other, value)
        return self.add(Product(left, right))

    def dot(self, left: Iterable[Id], right: Iterable[Id]) -> Id:
        return self.total([self.product(a, b) for a, b in zip(left, right, strict=True)])

    def relu(self, operand: Id) -> Id:
        if (value := self.number(operand)) is not None:
            return operand if value > 0 else NOUGHT
        return self.add(Relu(operand))

    def maximum(self, left: Id, right: Id) -> Id:
        return self.total([left, self.relu(self.difference(right, left))])

    def minimum(self, left: Id, right: Id) -> Id:
        return self.difference(left, self.relu(self.difference(left, right)))

    def choice(self, test: Id, then: Id, otherwise: Id) -> Id:
        if test == TRUE or then == otherwise:
            return then
        return otherwise if test == FALSE else self.add(Choice(test, then, otherwise))

    def argmax(self, values: Sequence[Id]) -> Id:
        """The number of the first largest value, from 0."""
        best, number = values[0], NOUGHT
        for k, value in enumerate(values[1:], 1):
            wins = self.greater(value, best)
            best, number = self.choice(wins, value, best), self.choice(wins, self.constant(mpq(k)), number)
        return number

    def indicator(self, test: Id) -> Id:
        return self.choice(test, UNIT, NOUGHT)

    def call(self, function: str, *arguments: Id) -> Id:
        values = [value for argument in arguments if (value := self.number(argument)) is not None]
        if len(values) == len(arguments):
            return self.constant(functions.apply(function, *values))
        return self.add(Call(function, arguments))

    def division(self, part: Division.Part, dividend: Id, divisor: Id) -> Id:
        if part is Division.Part.QUOTIENT and isinstance(value := self.number(divisor), mpq) and value:
            return self.scaled(dividend, 1 / value)
        return self.add(Division(part, dividend, divisor))

    def lookup(self, table: tuple[Number, ...], index: Id) -> Id:
        value = self.number(index)
        return self.add(Lookup(table, index)) if value is None else self.constant(table_entry(table, value))

    # Truth values

    def truth(self, value: bool) -> Id:
        return TRUE if value else FALSE

    def positive(self, operand: Id) -> Id:
        value = self.number(operand)
        return self.add(Positive(operand)) if value is None else self.truth(value > 0)

    def greater(self, left: Id, right: Id) -> Id:
        return self.positive(self.difference(left, right))

    def at_least(self, left: Id, right: Id) -> Id:
        return self.negation(self.greater(right, left))

    def equal(self, left: Id, right: Id) -> Id:
        return self.conjunction([self.at_least(left, right), self.at_least(right, left)])

    def negation(self, operand: Id) -> Id:
        node = self.nodes[operand]
        if type(node) is Not:
            return node.operand
        return self.truth(not node.value) if type(node) is Truth else self.add(Not(operand))

    def conjunction(self, parts: Iterable[Id]) -> Id:
        kept = tuple([part for part in parts if part != TRUE])
        if FALSE in kept:
            return FALSE
        return self.add(And(kept)) if len(kept) > 1 else kept[0] if kept else TRUE

    def disjunction(self, parts: Iterable[Id]) -> Id:
        return self.negation(self.conjunction([self.negation(part) for part in parts]))

    def implication(self, premise: Id, conclusion: Id) -> Id:
        return self.negation(self.conjunction([premise, self.negation(conclusion)]))

    def either(self, test: Id, then: Id, otherwise: Id) -> Id:
        """If-then-else between truth values."""
        if then == otherwise:
            return then
        return self.disjunction([self.conjunction([test, then]), self.conjunction([self.negation(test), otherwise])])

    def differ(self, left: Id, right: Id) -> Id:
        return self.either(left, self.negation(right), right)

    def rebuild(self, node: Node, images: Sequence[Id]) -> Id:
        """A node like `node`, which may come from another graph, with `images` in place of its operands."""
        match node:
            case And():
                return self.conjunction(images)
            case Not():
                return self.negation(*images)
            case Positive():
                return self.positive(*images)
            case Linear():
                return self.linear(zip(images, [c for _, c in node.terms], strict=True), node.constant)
            case Choice():
                return self.choice(*images)
            case Relu():
                return self.relu(*images)
            case Product():
                return self.product(*images)
            case Call():
                return self.call(node.function, *images)
            case Lookup():
                return self.lookup(node.table, *images)
            case Constant():
                return self.constant(node.value)
            case Division():
                return self.division(node.part, *images)
            case Total():
                queries, keys = images[: len(node.comparisons)], images[len(node.comparisons) : -1]
                signs = [each.signs for each in node.comparisons]
                node = Total(tuple(map(Comparison, keys, queries, signs)), images[-1])
            case Nonlinear():
                node = replace(node, arguments=tuple(images))
            case Shift() | At() | Sum():
                node = replace(node, operand=images[0])
            case Until():
                node = Until(images[0], images[1], node.step)
            case Run():
                edges = zip(node.transitions, images, strict=True)
                node = replace(node, transitions=tuple((source, guard, target) for (source, _, target), guard in edges))
            case Head():
                width = len(node.query)
                node = replace(node, query=tuple(images[:width]), key=tuple(images[width:-1]), among=images[-1])
            case Pick():
                node = Pick(*images)
            case Softmax():
                width = len(node.query)
                node = Softmax(tuple(images[:width]), tuple(images[width:-3]), images[-3], node.mask, *images[-2:])
            case Mean():
                width = len(node.query)
                among, value, *end = images[2 * width :]
                node = Mean(
                    tuple(images[:width]), tuple(images[width : 2 * width]), among, node.mask, value, tuple(end)
                )
            case Truth() | Variable() | Letter() | Symbol() | Index() | Length():
                pass
            case _:
                assert_never(node)
        return self.add(node)

    def copy(self, source: "Graph", roots: Sequence[Id], replaced: dict[Id, Id] | None = None) -> list[Id]:
        """Rebuilds `roots` of `source` in this graph. `replaced` gives ready images for some of its nodes."""
        images = dict(replaced or {})
        for id in source.cone(roots, stop=images.__contains__):
            if id not in images:
                images[id] = self.rebuild(source[id], [images[operand] for operand in operands(source[id])])
                if id in source.places:
                    self.places.setdefault(images[id], source.places[id])
        return [images[root] for root in roots]


@dataclass(frozen=True)
class Program:
    """A language: it accepts a word when the truth value `root` holds at the first position."""

    graph: Graph
    root: Id
    end_marker: bool = False  # whether the columns have a position n + 1, with the zero letter

    @property
    def has_varying_query(self) -> bool:
        """Whether some head needs a score for each pair of positions."""
        heads = [node for id in self.graph.cone([self.root]) if isinstance(node := self.graph[id], Head | Mean)]
        return any(self.graph.number(query) is None for head in heads for query in head.query)
