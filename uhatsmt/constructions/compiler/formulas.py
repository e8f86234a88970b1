"""Theorem 3: from the program of a formula to a transformer.

Each subformula becomes a value that is exactly 0 or 1, made by Lemma 17's layer and minima of such values, so that a
verifier can turn it back into a truth value. The operands of a conjunction or a sum are taken in one at a time, which
keeps the width near the nesting depth. There are a few layers for each node of the program.
"""

from collections.abc import Callable, Generator
from typing import TypeAlias, assert_never

from uhatsmt.constructions.compiler.counts import Counts
from uhatsmt.constructions.compiler.heads import Heads, MaskedHeads
from uhatsmt.constructions.compiler.positions import Predicates
from uhatsmt.constructions.layout import summands
from uhatsmt.constructions.network import Network
from uhatsmt.errors import InputError
from uhatsmt.exact.numbers import ONE
from uhatsmt.languages.expression import Expression
from uhatsmt.languages.pointing import place_of
from uhatsmt.languages.transformer import Read, Transformer
from uhatsmt.programs import nodes
from uhatsmt.programs.graph import NOUGHT, UNIT, Program
from uhatsmt.programs.nodes import Id
from uhatsmt.walks import recursively

_MOST_STEPS = 16

# A node of the program, and whether only its value at position 1 matters.
_Request: TypeAlias = tuple[Id, bool]
# Asks for operands and is sent their values, in place of recursion.
_Translation: TypeAlias = Generator[_Request, Id, Id]


def compiled(
    program: Program, network: Callable[[], Network], masked: bool, rule: Callable[[str], Expression]
) -> Transformer:
    """`network` makes an empty one with the program's inputs, and `rule` parses a position expression."""
    if any(isinstance(program.graph[id], nodes.Run) for id in program.graph.cone([program.root])):
        raise InputError("the remainder of a count cannot be compiled")
    predicates = Predicates(program, rule)

    def built(heads: Heads) -> Transformer:
        root = program.graph[program.root]
        request, read = (
            ((root.operand, False), Read.LAST) if isinstance(root, nodes.At) else ((program.root, True), Read.FIRST)
        )
        return heads.net.transformer([_Compiler(program, heads, predicates).value(request)], read=read)

    if not masked:
        return built(Heads(network(), rule))
    # Masks reach an offset step by step. One layer that uses positions may be smaller, so both ways are tried.
    farthest = max([abs(node.offset) for node in program.graph.nodes if isinstance(node, nodes.Shift)], default=1)
    reaches = (farthest, 1) if 1 < farthest <= _MOST_STEPS else (1,)
    models = [built(MaskedHeads(network(), rule, reach)) for reach in reaches]
    return min(models, key=lambda model: (len(model.layers), len(model.position)))


class _Compiler:
    def __init__(self, program: Program, heads: Heads, predicates: Predicates) -> None:
        self.formula, self.heads, self.predicates = program.graph, heads, predicates
        self.net, self.graph = heads.net, heads.net.graph
        self.counts = Counts(self.formula, heads, predicates)
        self.values: dict[_Request, Id] = {}

    def value(self, request: _Request) -> Id:
        return recursively(self._translate, request, self.values)

    def _translate(self, request: _Request) -> _Translation:
        id, at_first = request
        if (id, False) in self.values:  # the value at every position serves for the first
            return self.values[id, False]
        node, heads = self.formula[id], self.heads
        if (text := self.predicates.coordinate(id)) is not None:
            return heads.position(text)
        match node:
            case nodes.Truth():
                return UNIT if node.value else NOUGHT
            case nodes.Not(operand):
                return heads.negation((yield operand, at_first))
            case nodes.And(parts):
                result = UNIT
                for part in parts:
                    result = heads.both(result, (yield part, at_first))
                return result
            case nodes.Positive(operand) if self.counts.are_in(operand):
                return heads.step((yield from self.counts.share(operand)))
            case nodes.Positive(operand):
                value = yield operand, False
                return value if self.net.embedding and value in self.net.letter else heads.step(value)
            case nodes.Until(_, goal, step) if at_first and step < 0:
                return (yield goal, True)
            case nodes.Until(hold, goal, step):
                return heads.until((yield hold, False), (yield goal, False), step, at_first)
            case nodes.Shift(operand, offset) if self.formula.is_truth(id):
                return heads.shifted_truth((yield operand, False), offset)
        return (yield from self._number(id))

    def _number(self, id: Id) -> _Translation:
        match node := self.formula[id]:
            case nodes.Constant(value):
                return self.graph.constant(value)
            case nodes.Letter(coordinate):
                return self.net.letter[coordinate]
            case nodes.Relu(operand):
                return self.graph.relu((yield operand, False))
            case nodes.Shift() if self.counts.is_window_of_constant(id):  # C-RASP has these, and guards no atom
                return (yield from self.counts.window(id, UNIT)).value
            case nodes.Shift(operand, offset):  # a formula guards its atoms, so what is outside the word is not read
                return self.heads.shifted((yield operand, False), offset)
            case nodes.Product(left, right) if all(self.formula.number(part) is None for part in (left, right)):
                other = "its position" if any(map(self.predicates.is_positional, (left, right))) else "a letter"
                raise InputError(f"this formula multiplies a letter by {other}; only linear atoms can be compiled")
            case nodes.Pick(head, value):
                picked = self.heads.at((yield value, False), (yield place_of(self.formula, head), False))
                # The end marker is no letter, so `at` must not find it.
                is_index = isinstance(self.formula[value], nodes.Index)
                return self.graph.minimum(picked, self.heads.position("n")) if is_index else picked
            case nodes.Linear() | nodes.Product():
                return (yield from self._sum(id))
            case (
                nodes.Index()
                | nodes.Length()
                | nodes.Call()
                | nodes.Truth()
                | nodes.Positive()
                | nodes.Not()
                | nodes.And()
                | nodes.Until()
            ):
                raise TypeError(f"{node} is translated by `_translate`")
            case (
                nodes.Variable()
                | nodes.Symbol()
                | nodes.Lookup()
                | nodes.Nonlinear()
                | nodes.Choice()
                | nodes.At()
                | nodes.Sum()
                | nodes.Run()
                | nodes.Head()
                | nodes.Mean()
                | nodes.Softmax()
                | nodes.Division()
                | nodes.Total()
            ):
                raise TypeError(f"{node} is no part of a formula")
        assert_never(node)

    def _sum(self, id: Id) -> _Translation:
        total = NOUGHT
        for operand, coefficient in summands(self.formula, id):
            total = self.graph.linear([(total, ONE), ((yield operand, False), coefficient)])
        return total
