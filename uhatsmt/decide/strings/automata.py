"""The minimal automaton of a language, by whichever construction suits it."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias, cast

from uhatsmt.decide.letters import has_heads
from uhatsmt.decide.strings.acceptors import Acceptor, Letters, Numbering, product_of
from uhatsmt.decide.strings.diagrams import new_manager
from uhatsmt.decide.strings.lazy_dfa import LazyDfa, letters_for
from uhatsmt.decide.strings.minimising import minimal
from uhatsmt.errors import UndecidedError
from uhatsmt.evidence.question import Question, Relation
from uhatsmt.languages.language import Language, Signature
from uhatsmt.languages.lowered import Lowered
from uhatsmt.programs.dependence import Dependence
from uhatsmt.programs.exact import Exact
from uhatsmt.programs.graph import Program
from uhatsmt.programs.nodes import And, At, Id, Not, Run, Until, operands
from uhatsmt.programs.unroll import columns

Construction: TypeAlias = Generator[None, None, Acceptor]  # it yields once for each unit of its work

_HEAD_START = 4096  # states, before reading backwards is tried as well
_LONGEST_HEAD_START = 1 << 17  # units of work, however few states they have made

_MAX_SYMBOLS = 256  # a row lists them all
_LEAST_STATES = 4096  # this many, or two for each state of the source: beyond that, reading backwards may do better


def acceptor_of(language: Language, signature: Signature, letters: Letters | None = None) -> Acceptor:
    if not signature.alphabet:
        return _finished(_over_propositions(language, signature, letters))
    if found := by_subsets(program := language.program(signature), signature):
        return minimal(found)
    if has_heads(program):
        from uhatsmt.decide.strings.layers.determinising import determinise  # NumPy is slow to load

        with suppress(UndecidedError):
            return minimal(determinise(program, len(signature.alphabet)))
    return _finished(_by_states(language, signature, letters))


def _over_propositions(language: Language, signature: Signature, letters: Letters | None) -> Construction:
    """A part may be far larger than the whole, so if the parts take long, the whole is built alongside."""
    letters = letters or letters_for(Question(Relation.EMPTY, (language,), (), signature))
    program, whole = language.program(signature), _by_states(language, signature, letters)
    if not joints_of(program):
        return whole
    manager = new_manager(0)

    def build(part: Program) -> Construction:
        return _by_states(Lowered(language.source, signature.inputs, part), signature, letters, manager)

    return _raced(by_parts(program, build), whole, lambda turn: turn > _LONGEST_HEAD_START)


def _by_states(language: Language, signature: Signature, letters: Letters | None, manager: Any = None) -> Construction:
    """Read forwards, a window into the past has a state for each of its contents, however few of them matter.

    So if there are many states, the automaton of the reversed words is built alongside, to be reversed in turn.
    """
    lazy = partial(LazyDfa, language, signature, letters, manager=manager)
    forwards = lazy()

    def backwards() -> Construction:
        reverse = yield from _steps(lazy(backwards=True).completed())
        return (yield from _steps(minimal(reverse).reversal()))

    def is_due(turn: int) -> bool:
        return turn % 4 == 0 and (forwards.explored > _HEAD_START or turn > _LONGEST_HEAD_START)

    return minimal((yield from _raced(_steps(forwards.completed()), backwards(), is_due)))


def _steps(progress: Iterator[Acceptor | None]) -> Construction:
    while (found := next(progress)) is None:
        yield
    return found


def _raced(leader: Construction, other: Construction, is_due: Callable[[int], bool]) -> Construction:
    """What either finishes first. The other moves only in the turns in which it is due, unless the leader gives up."""
    turn = 0
    while True:
        turn += 1
        for mover, rival in [(leader, other), (other, leader)] if is_due(turn) else [(leader, other)]:
            try:
                next(mover)
            except StopIteration as finished:
                return cast(Acceptor, finished.value)
            except UndecidedError:
                return (yield from rival)
        yield


def _finished(construction: Construction) -> Acceptor:
    try:
        while True:
            next(construction)
    except StopIteration as finished:
        return cast(Acceptor, finished.value)


# Boolean combinations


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
    """The product of the minimal automata of a program's parts, which `build` makes. The program must have joints.

    Built whole, a state remembers something of each part, even where that makes no difference, and those differences
    multiply. Here each part is minimised first, and so is each product. The smallest two are always joined next.
    """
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
        both = minimal((yield from _steps(product_of([first, second], all))))
        heapq.heappush(heap, (len(both.roots), place, both))
    return heap[0][2]


# Subsets


def by_subsets(program: Program, signature: Signature) -> Acceptor | None:
    """The subset construction, for a language that is given as an automaton or a regular expression.

    A step costs as much as the states that are active, where `LazyDfa` goes through a register for every state.
    It gives None for any other program, for a large alphabet, and if the subsets multiply.
    """
    graph, count = program.graph, len(alphabet := signature.alphabet or ())
    if not isinstance(root := graph[program.root], At) or root.position != -1 or program.end_marker:
        return None
    if not isinstance(run := graph[root.operand], Run) or not 1 < count <= _MAX_SYMBOLS:
        return None
    guards, depends = {guard for _, guard, _ in run.transitions}, Dependence(graph)
    cone = [depends[id] for id in graph.cone(list(guards))]
    if any(part.others or part.length or (part.position and not part.letters) for part in cone):
        return None
    each_symbol = signature.spell(alphabet).columns
    truths = columns(program, Exact(), each_symbol, count, dict.fromkeys(guards, range(count)))
    allowed = {guard: [symbol for symbol in range(count) if truths[guard][symbol]] for guard in guards}
    moves: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for source, guard, target in run.transitions:
        moves[source] += [(symbol, target) for symbol in allowed[guard]]

    number, rows = Numbering(run.initial), list[list[int]]()
    for active in number:
        if len(rows) > max(_LEAST_STATES, 2 * len(moves)):
            return None
        after: list[set[int]] = [set() for _ in range(count)]
        for state in active:
            for symbol, target in moves.get(state, ()):
                after[symbol].add(target)
        rows.append([number(frozenset(targets)) for targets in after])
    # The start is a state apart, since the empty word is in no language.
    rows = [[target + 1 for target in row] for row in (rows[0], *rows)]
    return Acceptor.of_rows(rows, [False, *(not run.accepting.isdisjoint(active) for active in number)])
