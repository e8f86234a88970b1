"""Sums, maxima and disjunctions over k neighbouring positions, from O(log k) nodes.

Blocks of 1, 2, 4, ... positions are built by doubling, and the window is covered by one block for each bit of k. A
50-day sum then costs 7 additions for each letter instead of 49.
"""

from collections.abc import Callable

from gmpy2 import mpq

from uhatsmt.programs.graph import FALSE, NOUGHT, Graph
from uhatsmt.programs.nodes import Id, Shift

_SHORTEST_RUN = 8  # shorter sums are left as the user wrote them


def shifted(graph: Graph, operand: Id, offset: int) -> Id:
    if offset == 0 or operand in (FALSE, NOUGHT):
        return operand
    node = graph[operand]
    if isinstance(node, Shift) and node.offset * offset > 0:
        return graph.add(Shift(node.operand, node.offset + offset))
    return graph.add(Shift(operand, offset))


def sliding(graph: Graph, join: Callable[[list[Id]], Id], operand: Id, first: int, last: int) -> Id:
    """The join of the operand at the offsets `first` to `last`.

    Blocks grow away from the position itself, so the part of a one-sided window that is inside the word is all there.
    """
    direction, start = (-1, last) if last <= 0 else (1, first)
    width, block, parts = last - first + 1, operand, []
    for bit in range(width.bit_length()):
        if bit:
            block = join([block, shifted(graph, block, direction << (bit - 1))])
        if width >> bit & 1:
            parts.append(shifted(graph, block, start))
            start += direction << bit
    return join(parts)


def with_sliding_sums(graph: Graph, coefficients: dict[Id, mpq]) -> list[tuple[Id, mpq]]:
    """The terms of a sum, with each long run such as x[1] + ... + x[50] as one. Right where no offset is outside."""
    groups: dict[tuple[Id, mpq], set[int]] = {}
    for id, coefficient in coefficients.items():
        node = graph[id]
        operand, offset = (node.operand, node.offset) if isinstance(node, Shift) else (id, 0)
        groups.setdefault((operand, coefficient), set()).add(offset)
    terms = []
    for (operand, coefficient), offsets in groups.items():
        firsts = sorted(offset for offset in offsets if offset - 1 not in offsets)
        lasts = sorted(offset for offset in offsets if offset + 1 not in offsets)
        for first, last in zip(firsts, lasts, strict=True):
            if last - first + 1 >= _SHORTEST_RUN:
                terms.append((sliding(graph, graph.total, operand, first, last), coefficient))
            else:
                terms += [(shifted(graph, operand, offset), coefficient) for offset in range(first, last + 1)]
    return terms
