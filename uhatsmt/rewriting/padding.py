"""One encoding for a whole range of lengths: a word is padded to the longest, and a flag marks its real letters.

A range then costs about as much as its longest length, instead of the sum over all of them.
"""

from dataclasses import replace
from typing import assert_never

from uhatsmt.programs import nodes
from uhatsmt.programs.graph import NOUGHT, TRUE, Graph, Program
from uhatsmt.programs.nodes import At, Head, Id, Mask, Shift, Tie, Until, operands
from uhatsmt.rewriting.normal_form import NormalForm


def padded(normal: NormalForm, flag: int) -> Program | None:
    """A program that ignores the last letters, where coordinate `flag` is 0 instead of 1.

    None where that would cost more than it saves, by making known scores, position rules or sizes of ties unknown.
    """
    if normal.program.has_varying_query:
        return None
    source, graph = normal.graph, Graph()
    real = graph.positive(graph.add(nodes.Letter(flag)))
    last = graph.add(Head((), (), real, Mask.NONE, Tie.RIGHTMOST))
    images: dict[Id, Id] = {}
    for id in source.cone([normal.root]):
        node, given = source[id], [images[operand] for operand in operands(source[id])]
        match node:
            case nodes.Length():
                return None
            case nodes.Mean() if node.mask.direction >= 0:
                return None
            case Head() if node.mask.direction >= 0:
                given[-1] = graph.conjunction([given[-1], real])
            case Until() if node.step > 0:
                given[1] = graph.conjunction([given[1], real])
            case nodes.Sum() if node.step > 0:
                given = [graph.choice(real, given[0], NOUGHT)]
            case Shift() if node.offset > 0:
                given = [
                    graph.conjunction([*given, real]) if source.is_truth(id) else graph.choice(real, given[0], NOUGHT)
                ]
            case At(position=-1) if source.is_truth(id):
                final = graph.conjunction([*given, real, graph.negation(graph.add(Shift(real, 1)))])
                node, given = replace(node, position=0), [graph.add(Until(TRUE, final, 1))]
            case At(position=-1):
                node, given = nodes.Pick(last, NOUGHT, NOUGHT), [last, *given, NOUGHT]
            case Head() | Until() | Shift() | At() | nodes.Sum() | nodes.Run() | nodes.Pick() | nodes.Mean():
                pass  # these look back, or where their head says
            case nodes.Constant() | nodes.Truth() | nodes.Variable() | nodes.Letter() | nodes.Symbol() | nodes.Index():
                pass
            case nodes.Total() | nodes.Softmax():
                return None
            case _ if isinstance(node, nodes.Pointwise):
                pass
            case _:
                assert_never(node)
        images[id] = graph.rebuild(node, given)
    return Program(graph, images[normal.root])
