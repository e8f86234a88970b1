"""Spacer, Z3's Horn solver, on one transition system. Call this only inside a worker.

It finds invariants that nobody had to list, and always ends if the state is finite. On numbers it may not end.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import z3

from uhatsmt.programs.nodes import Variable
from uhatsmt.solvers.interruption import interrupted_after

# Rewriting the clauses would give an invariant with quantifiers, or over other variables.
_AS_WRITTEN = {"xform.slice": False, "xform.inline_linear": False, "xform.inline_eager": False}
_CONSTANTS = {"Bool": z3.Bool, "Int": z3.Int, "Real": z3.Real}


@dataclass(frozen=True)
class Safe:
    invariant: str


@dataclass(frozen=True)
class Reached:
    steps: int


def solve_horn(
    definitions: str, variables: Sequence[Variable], width: int, seconds: float, options: Mapping[str, bool | int]
) -> Safe | Reached | None:
    """`definitions` gives `initial` and `final` over the first `width` variables, and `update` over all of them.

    The last `width` are the state after the step, and `allowed` is over the rest. None means that time ran out.
    """
    context = z3.Context()
    names = [variable.name for variable in variables]
    before, after = " ".join(names[:width]), " ".join(names[-width:])
    engine = z3.Fixedpoint(ctx=context)
    engine.set(engine="spacer", **_AS_WRITTEN, **options)
    declarations = "".join(f"(declare-var {variable.name} {variable.sort})" for variable in variables)
    (query,) = engine.parse_string(
        f"""{definitions}{declarations}
        (declare-rel reachable ({" ".join(variable.sort for variable in variables[:width])}))
        (declare-rel accepted ())
        (rule (=> (initial {before}) (reachable {before})) start)
        (rule (=> (and (reachable {before}) (allowed {" ".join(names[:-width])}) (update {" ".join(names)}))
                  (reachable {after})) move)
        (rule (=> (and (reachable {before}) (final {before})) accepted) finish)
        (query accepted)"""
    )
    try:
        with interrupted_after(seconds, context.interrupt) as was_interrupted:
            status = engine.query(query)
    except z3.Z3Exception as error:
        if "memory" in str(error):
            raise MemoryError from None
        return None  # it reports a timeout in this way
    if status == z3.unknown or was_interrupted.is_set():
        return None
    if status == z3.sat:
        return Reached(max(1, len(engine.get_rules_along_trace()) - 3))
    state = [_CONSTANTS[variable.sort](variable.name, context) for variable in variables[:width]]
    relation = z3.Function("reachable", *[variable.sort() for variable in state], z3.BoolSort(context))
    return Safe(z3.substitute_vars(engine.get_cover_delta(-1, relation), *state).sexpr())
