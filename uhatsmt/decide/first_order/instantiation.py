"""Strategies that prove all the lengths at once, so that a long length costs no more than a short one."""

from collections.abc import Iterator, Sequence

from uhatsmt.decide.findings import Finding, Proved
from uhatsmt.decide.first_order.axioms import Strength, quantified_script
from uhatsmt.decide.first_order.sweeping import swept
from uhatsmt.decide.task import Task
from uhatsmt.errors import UndecidedError
from uhatsmt.programs.nodes import And, Id, Not, Pick, Until, operands
from uhatsmt.rewriting.normal_form import NormalForm
from uhatsmt.rewriting.restating import restated
from uhatsmt.solvers.z3_solver import refutes_by_instances

# Each attempt has a strength and a depth of instantiation. Most proofs take a few hundredths of a second.
_ATTEMPTS = (
    (Strength.ONE_SIDED, 12),
    (Strength.EXTREMAL, 5),
    (Strength.NEIGHBOURS, 3),
    (Strength.EXTREMAL, 10),
    (Strength.NEIGHBOURS, 6),
)
_FIRST_EFFORT, _SWEEP_EFFORT, _LAST_EFFORT = 0.1, 0.05, 2.0
_CHAIN_EFFORT = 0.5
_MAX_CASES = 8
_GENERATIONS = 5  # for each link of a chain of searches: the instances that find its position, and those that use it
_LONG_CHAIN = 4
_USUAL_NODES = 200


def prove_by_instantiation(task: Task) -> Iterator[Finding]:
    assert task.normal is not None
    limits = task.lengths[0], None if task.endless else task.lengths[-1]

    def still_open(
        cases: list[NormalForm], attempts: Sequence[tuple[Strength, int]], effort: float
    ) -> list[NormalForm]:
        """Stops at the first failure: the later cases are not worth trying at this effort."""
        while cases and _attempt(cases[0], attempts, effort, *limits):
            cases = cases[1:]
        return cases

    def is_empty(miter: NormalForm) -> bool:
        return _attempt(miter, _ATTEMPTS[:3], _SWEEP_EFFORT)

    def is_settled(case: NormalForm) -> bool:
        return any(not still_open([form], attempts, effort) for form, attempts, effort in _first_attempts(case))

    if not all(map(is_settled, _cases(task.normal))):
        merged = swept(task.normal, task.dimension, is_empty)
        left = still_open(_cases(merged), _ATTEMPTS, _FIRST_EFFORT)
        if still_open(still_open(left, _ATTEMPTS, 5 * _FIRST_EFFORT), _ATTEMPTS, _LAST_EFFORT):
            raise UndecidedError("instantiation found no proof")
    yield Proved(None if task.lengths[0] == 1 else range(task.lengths[0], task.lengths[-1] + 1))


def _cases(normal: NormalForm) -> list[NormalForm]:
    """The disjuncts of the goal. Apart, each names fewer positions."""
    graph, node = normal.graph, normal.graph[normal.root]
    if isinstance(node, Not) and isinstance(inner := graph[node.operand], And) and len(inner.parts) <= _MAX_CASES:
        return [normal.with_root(graph.negation(part)) for part in inner.parts]
    return [normal]


def _first_attempts(case: NormalForm) -> Iterator[tuple[NormalForm, Sequence[tuple[Strength, int]], float]]:
    """One-sided axioms come first: on a long chain, the others name so many positions that they only lose time."""
    links = _chain_length(case)
    deep = Strength.ONE_SIDED, max(_ATTEMPTS[0][1], _GENERATIONS * links)
    if links < _LONG_CHAIN:  # each of many rules is tried at the positions that the others name
        size = len(case.graph.cone([case.root])) / _USUAL_NODES
        yield case, _ATTEMPTS[:1], min(_LAST_EFFORT, _FIRST_EFFORT * max(1, size) ** 2)
    if (other := restated(case)) is not None:
        yield other, [deep], _CHAIN_EFFORT
    if links >= _LONG_CHAIN:
        yield case, _ATTEMPTS[:1], _FIRST_EFFORT
        yield case, [deep], _CHAIN_EFFORT
    yield case, _ATTEMPTS[1:3], _FIRST_EFFORT
    if other is not None:
        yield other, _ATTEMPTS[1:3], _FIRST_EFFORT


def _chain_length(normal: NormalForm) -> int:
    """How deeply the searches for a position are nested."""
    graph, links = normal.graph, dict[Id, int]()
    for id in graph.cone([normal.root]):
        links[id] = max(map(links.__getitem__, operands(graph[id])), default=0) + isinstance(graph[id], Pick | Until)
    return links[normal.root]


def _attempt(
    normal: NormalForm,
    attempts: Sequence[tuple[Strength, int]],
    effort: float,
    shortest: int = 1,
    longest: int | None = None,
) -> bool:
    scripts = ((quantified_script(normal, strength, shortest, longest), depth) for strength, depth in attempts)
    return any(refutes_by_instances(script, depth, effort) for script, depth in scripts)
