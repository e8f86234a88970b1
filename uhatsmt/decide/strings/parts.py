"""The automaton of a Boolean combination, as a product of the minimal automata of its parts.

Built whole, a state remembers something of each part, even where that makes no difference, and those differences
multiply. Here each part is minimised first, and so is each product. The smallest two are always joined next.
"""

import heapq
from collections.abc import Callable, Generator
from dataclasses import replace
from itertools import repeat
from typing import TypeAlias

from uhatsmt.decide.strings.acceptors import Acceptor, Numbering, Tests
from uhatsmt.decide.strings.minimising import minimal
from uhatsmt.programs.graph import Program
from uhatsmt.programs.nodes import And, Id, Not, Until, operands

Construction: TypeAlias = Generator[None, None, Acceptor]  # it yields once for each unit of its work


def joints_of(program: Program) -> list[Id]:
    """The connectives at the top of a program, operands first. What holds no `Until` is small, and stays whole."""
    graph, unbounded = program.graph, set[Id]()
    for id in graph.cone([program.root]):
        if isinstance(graph[id], Until) or not unbounded.isdisjoint(operands(graph[id])):
            unbounded.add(id)

    def is_part(id: Id) -> bool:
        return id not in unbounded or not isinstance(graph[id], And | Not)

    joints = [id for id in graph.cone([program.root], stop=is_part) if not is_part(id)]
    return joints if any(isinstance(graph[id], And) for id in joints) else []


def by_parts(program: Program, build: Callable[[Program], Construction]) -> Construction:
    """For a program that has joints. `build` makes the minimal automaton of a part."""
    graph, built = program.graph, dict[Id, Acceptor]()
    for id in joints_of(program):
        for part in operands(graph[id]):
            if part not in built:
                built[part] = yield from build(replace(program, root=part))
        given = [built[part] for part in operands(graph[id])]
        built[id] = _complement(*given) if isinstance(graph[id], Not) else (yield from _intersection(given))
    # Whether the start accepts is open, and the complement may have made the other choice.
    return minimal(built[program.root]) if isinstance(graph[program.root], Not) else built[program.root]


def _complement(acceptor: Acceptor) -> Acceptor:
    return replace(acceptor, accepting=[not accepts for accepts in acceptor.accepting])


def _intersection(acceptors: list[Acceptor]) -> Construction:
    # Among equals the order of the text decides, since neighbours tend to share their propositions.
    heap = sorted((len(acceptor.roots), place, acceptor) for place, acceptor in enumerate(acceptors))
    while len(heap) > 1:
        (_, place, first), (_, _, second) = heapq.heappop(heap), heapq.heappop(heap)
        both = minimal((yield from _product(first, second)))
        heapq.heappush(heap, (len(both.roots), place, both))
    return heap[0][2]


def _product(first: Acceptor, second: Acceptor) -> Construction:
    number, tests, roots = Numbering[tuple[int, ...]]((0, 0)), Tests(), []
    zipped = tests.zipper([first.tests, second.tests], number)
    for left, right in number:
        before = len(tests)
        roots.append(zipped(first.roots[left], second.roots[right]))
        yield from repeat(None, 1 + len(tests) - before)
    accepting = [first.accepting[left] and second.accepting[right] for left, right in number]
    return Acceptor(first.letters, tests, roots, accepting)
