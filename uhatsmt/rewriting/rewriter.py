"""A graph that applies rules to each node as it is made."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, wraps
from typing import NamedTuple, TypeAlias, TypeVar

from uhatsmt.programs.dependence import Dependence
from uhatsmt.programs.graph import FALSE, NOUGHT, TRUE
from uhatsmt.programs.nodes import (
    And,
    At,
    Call,
    Choice,
    Id,
    Mask,
    Node,
    Positive,
    Product,
    Relu,
    Shift,
    Until,
)
from uhatsmt.rewriting.affine import AffineForms
from uhatsmt.rewriting.bounds import Bounds, Intervals
from uhatsmt.rewriting.merging import Merger

N = TypeVar("N", bound=Node)
RewriteRule: TypeAlias = Callable[["Rewriter", N], Id | None]


class Rules(NamedTuple):
    """For each kind of node, the rules to try in turn. The first that applies gives the result."""

    conjunction: Sequence[RewriteRule[And]] = ()
    positive: Sequence[RewriteRule[Positive]] = ()
    comparison: Sequence[RewriteRule[Positive]] = ()  # for what `positive` leaves undecided, once it is scaled
    relu: Sequence[RewriteRule[Relu]] = ()
    choice: Sequence[RewriteRule[Choice]] = ()
    product: Sequence[RewriteRule[Product]] = ()
    call: Sequence[RewriteRule[Call]] = ()
    shift: Sequence[RewriteRule[Shift]] = ()
    at: Sequence[RewriteRule[At]] = ()
    until: Sequence[RewriteRule[Until]] = ()


def limited(group: str, deepest: int, cost: int = 1) -> Callable[[RewriteRule[N]], RewriteRule[N]]:
    """For rules that lead to each other: they stop applying once their group is nested `deepest` times."""

    def decorate(rule: RewriteRule[N]) -> RewriteRule[N]:
        @wraps(rule)
        def guarded(graph: "Rewriter", node: N) -> Id | None:
            if graph.nesting[group] >= deepest:
                return None
            graph.nesting[group] += cost
            try:
                return rule(graph, node)
            finally:
                graph.nesting[group] -= cost

        return guarded

    return decorate


class Rewriter(AffineForms):
    def __init__(self, rules: Rules, end_marker: bool = False) -> None:
        """With `end_marker`, the columns may be read at a position n + 1 too."""
        super().__init__()
        self.rules = rules
        self.nesting: Counter[str] = Counter()
        self.intervals = Intervals(self, self.bounds, end_marker)
        depends = Dependence(self)
        self.is_uniform, self.is_positional = depends.is_uniform, depends.is_positional

    @cached_property
    def merger(self) -> Merger:
        return Merger(self)

    def bounds(self, id: Id) -> Bounds:
        return self.intervals.of(id)

    def apply(self, rules: Sequence[RewriteRule[N]], node: N) -> Id:
        for rule in rules:
            if (result := rule(self, node)) is not None:
                return result
        return self.add(node)

    def conjunction(self, parts: Iterable[Id]) -> Id:
        kept = tuple(parts)
        return super().conjunction(kept) if len(kept) < 2 else self.apply(self.rules.conjunction, And(kept))

    def positive(self, operand: Id) -> Id:
        if self.number(operand) is not None:
            return super().positive(operand)
        return self.apply(self.rules.positive, Positive(operand))

    def relu(self, operand: Id) -> Id:
        return super().relu(operand) if self.number(operand) is not None else self.apply(self.rules.relu, Relu(operand))

    def choice(self, test: Id, then: Id, otherwise: Id) -> Id:
        if test in (TRUE, FALSE) or then == otherwise:
            return super().choice(test, then, otherwise)
        return self.apply(self.rules.choice, Choice(test, then, otherwise))

    def product(self, left: Id, right: Id) -> Id:
        if not self.form(left)[0] or not self.form(right)[0]:
            return super().product(left, right)
        return self.apply(self.rules.product, Product(left, right))

    def call(self, function: str, *arguments: Id) -> Id:
        if all(self.number(argument) is not None for argument in arguments):
            return super().call(function, *arguments)
        return self.apply(self.rules.call, Call(function, arguments))

    def shift(self, operand: Id, offset: int) -> Id:
        if not offset or operand in (FALSE, NOUGHT):
            return operand
        return self.apply(self.rules.shift, Shift(operand, offset))

    def at(self, operand: Id, position: int) -> Id:
        return self.apply(self.rules.at, At(operand, position))

    def until(self, hold: Id, goal: Id, step: int) -> Id:
        return self.apply(self.rules.until, Until(hold, goal, step))

    def inside(self, offset: int) -> Id:
        """Whether there is a letter `offset` positions ahead."""
        return self.add(Shift(TRUE, offset)) if offset else TRUE

    def exists(self, test: Id, mask: Mask) -> Id:
        """Whether the test holds at some position that the mask allows."""
        if mask is Mask.NONE:
            return self.at(self.until(TRUE, test, 1), 0)
        return self.shift(self.until(TRUE, test, mask.direction), mask.direction * mask.strict)

    def rebuild(self, node: Node, images: Sequence[Id]) -> Id:
        match node:
            case Shift():
                return self.shift(images[0], node.offset)
            case At():
                return self.at(images[0], node.position)
            case Until():
                return self.until(images[0], images[1], node.step)
        return super().rebuild(node, images)
