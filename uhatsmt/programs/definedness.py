"""A proof for all lengths never evaluates a position rule, so it would not notice one that is undefined."""

from collections.abc import Sequence

from uhatsmt.programs.exact import Exact
from uhatsmt.programs.graph import Program
from uhatsmt.programs.nodes import Call, Lookup
from uhatsmt.programs.unroll import columns

_SHORT = 16


def check_position_rules(program: Program, lengths: Sequence[int]) -> None:
    """Raises an input error for a table that is too short, or a rule that fails at one of the first positions."""
    graph = program.graph
    rules = [id for id in graph.cone([program.root]) if isinstance(graph[id], Call | Lookup)]
    for length in lengths[:_SHORT] if rules else ():
        if length <= _SHORT:
            columns(program, Exact(), [], length, dict.fromkeys(rules, range(length + program.end_marker)))
    final = lengths[-1] + program.end_marker
    tables = [id for id in rules if isinstance(graph[id], Lookup)]
    columns(program, Exact(), [], lengths[-1], dict.fromkeys(tables, range(final - 1, final)))
