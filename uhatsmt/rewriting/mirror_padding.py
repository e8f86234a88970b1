"""One encoding for a range of lengths, where a head reads the mirror image n + 1 - i.

The padding goes in the middle of the word, where it leaves each letter opposite its image.
"""

from typing import assert_never

from uhatsmt.programs import nodes
from uhatsmt.programs.graph import NOUGHT, Graph, Program
from uhatsmt.programs.nodes import Head, Id, Index, Length, Mask, Pick, Shift, Tie, Until, operands
from uhatsmt.rewriting.attention.pointers import is_mirror
from uhatsmt.rewriting.normal_form import NormalForm

_FARTHEST = 16  # a shift crosses the padding one step at a time


def padded_in_the_middle(normal: NormalForm, flag: int) -> Program | None:
    """A program that skips the letters whose coordinate `flag` is 0. They must lie symmetrically, and not at the ends.

    None if the positions matter other than as mirror images, or a head or an automaton would grow costly.
    """
    source, graph = normal.graph, Graph()
    real = graph.positive(graph.add(nodes.Letter(flag)))
    images: dict[Id, Id] = {}
    moved: set[Id] = set()  # the columns that the padding changes
    for id in source.cone([normal.root]):
        node, given = source[id], [images[operand] for operand in operands(source[id])]
        if not moved.isdisjoint(operands(node)):
            moved.add(id)
        match node:
            case Index() | Length():
                moved.add(id)
            case Head() if is_mirror(source, node):
                moved.discard(id)
            case Head() if all(source.number(query) is not None for query in node.query):
                given[-1] = graph.conjunction([given[-1], real])
            case Until():
                given = [graph.implication(real, given[0]), graph.conjunction([real, given[1]])]
            case nodes.Sum():
                given = [graph.choice(real, given[0], NOUGHT)]
            case Shift() if abs(node.offset) <= _FARTHEST:
                images[id] = given[0]
                for _ in range(abs(node.offset)):
                    images[id] = _neighbour(graph, real, images[id], 1 if node.offset > 0 else -1)
                continue
            case Head() | Shift() | nodes.Mean() | nodes.Run() | nodes.Total():
                return None
            case nodes.Softmax():
                return None
            case nodes.At() | Pick():
                pass
            case nodes.Constant() | nodes.Truth() | nodes.Variable() | nodes.Letter() | nodes.Symbol():
                pass
            case _ if isinstance(node, nodes.Pointwise):
                if isinstance(node, nodes.Rule):  # it may be undefined at a position that only padding reaches
                    return None
            case _:
                assert_never(node)
        images[id] = graph.rebuild(node, given)
    return None if normal.root in moved else Program(graph, images[normal.root])


def _neighbour(graph: Graph, real: Id, column: Id, step: int) -> Id:
    """The column at the nearest real letter in that direction."""
    if graph.is_truth(column):
        return graph.add(Shift(graph.add(Until(graph.negation(real), graph.conjunction([real, column]), step)), step))
    mask, tie = (Mask.AFTER, Tie.LEFTMOST) if step > 0 else (Mask.BEFORE, Tie.RIGHTMOST)
    return graph.add(Pick(graph.add(Head((), (), real, mask, tie)), column, NOUGHT))
