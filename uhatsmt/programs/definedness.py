"""Where a program is defined. A proof never evaluates a position rule, so it would not notice a gap in one."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from uhatsmt.errors import InputError
from uhatsmt.programs.exact import Exact
from uhatsmt.programs.graph import Graph, Program
from uhatsmt.programs.nodes import Id, Linear, Lookup
from uhatsmt.programs.totality import unproved_rules
from uhatsmt.programs.unroll import columns, needed_positions

_EDGE = 500
_FIRST_LENGTHS, _CRITICAL_LENGTHS = 64, 64


def doubtful_rules(program: Program) -> list[Id]:
    """Those that are not proved to be defined at every length."""
    return unproved_rules(program)


def check_position_rules(program: Program, lengths: Sequence[int], endless: bool) -> None:
    """Raises an input error unless each rule is defined wherever these lengths, or if `endless` all, need it."""
    rules = unproved_rules(program) if endless else unproved_rules(program, lengths[0], lengths[-1])
    if not rules:
        return
    # The likely places come first, so that a gap is named quickly.
    places = {bisect_left(lengths, length) for length in _critical_lengths(program.graph, rules)}
    critical = [lengths[place] for place in sorted(places)[:_CRITICAL_LENGTHS] if place < len(lengths)]
    for length in sorted({*lengths[:_FIRST_LENGTHS], *critical, 2 * _EDGE if endless else lengths[-1]}):
        _evaluate(program, rules, length, _EDGE)
    if endless:
        place = program.graph.places.get(rules[0], "a position rule")
        raise InputError(f"{place}: cannot prove that this is defined at every length; give lengths, as in -n 1..64")
    for length in lengths:
        _evaluate(program, rules, length, length + 1)


def end_of_tables(program: Program, limit: int) -> int | None:
    """The last length that its position tables cover, or None if they cover all up to `limit`."""
    sizes = {id: len(node.table) for id, node in enumerate(program.graph.nodes) if isinstance(node, Lookup)}

    def fails(length: int) -> bool:
        try:
            _evaluate(program, list(sizes), length, 1)
        except InputError:
            return True
        return False

    if not sizes or not fails(limit):
        return None
    rows = min(sizes.values())
    # Markers and class tokens take a row each, so the end is nearly always close to the number of rows.
    near = range(max(1, rows - 2), rows + 2)
    candidates = near if not fails(near[0]) and fails(near[-1]) else range(1, limit + 1)
    return candidates[bisect_left(candidates, True, key=fails)] - 1


def _evaluate(program: Program, rules: Sequence[Id], length: int, edge: int) -> None:
    """At the first and last `edge` positions that use each rule."""
    needed = needed_positions(program, length)
    for end in (slice(edge), slice(-edge, None))[: 1 + (length >= edge)]:
        columns(program, Exact(), [], length, {id: needed[id][end] for id in rules if needed.get(id)})


def _critical_lengths(graph: Graph, rules: Sequence[Id]) -> Iterator[int]:
    """Those at which a*i + b*n + c, inside a rule, can first reach zero."""
    for id in graph.cone(rules):
        if isinstance(node := graph[id], Linear):
            weights = [weight for _, weight in node.terms]
            for slope in filter(None, {*weights, sum(weights)}):
                root = int(abs(node.constant / slope))
                yield from range(root - 1, root + 3)
