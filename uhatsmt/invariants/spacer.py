"""Spacer, Z3's Horn solver.

It finds invariants that nobody had to list, and always ends if the state is finite. On numbers it may not end.
"""

from dataclasses import dataclass

import z3

from uhatsmt.invariants.invariant import CONSTANTS, Invariant
from uhatsmt.invariants.system import System, applied, conjunction, predicate, renamed
from uhatsmt.solvers.interruption import interrupted_after

# Rewriting the clauses would give an invariant with quantifiers, or over other variables.
_AS_WRITTEN = {"xform.slice": False, "xform.inline_linear": False, "xform.inline_eager": False}


@dataclass(frozen=True)
class Reached:
    """The system has an accepting run."""

    steps: int


def by_spacer(system: System, guided: bool, seconds: float, known: str = "true") -> Invariant | Reached | None:
    """None means that time ran out. `known` is an inductive formula, which the result will include.

    Global guidance helps with counters, where Spacer would otherwise learn one value at a time.
    """
    context = z3.Context()
    engine = z3.Fixedpoint(ctx=context)
    engine.set(engine="spacer", **_AS_WRITTEN, **{"spacer.global": guided})
    (query,) = engine.parse_string(_clauses(system, known))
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
    state = [CONSTANTS[variable.sort](variable.name, context) for variable in system.state]
    relation = z3.Function("reachable", *[variable.sort() for variable in state], z3.BoolSort(context))
    found = z3.substitute_vars(engine.get_cover_delta(-1, relation), *state).sexpr()
    return Invariant(system, conjunction([known, found]))


def _clauses(system: System, known: str) -> str:
    state, after, variables = system.state, renamed(system.state, "next"), system.step_variables
    reached = f"{applied('reachable', state)} {applied('known', state)}"
    step = f"{applied('allowed', system.given)} {applied('update', variables)} {applied('known', after)}"
    return f"""{system.definitions}{predicate("known", state, known)}
        {"".join(f"(declare-var {variable.name} {variable.sort})" for variable in variables)}
        (declare-rel reachable ({" ".join(variable.sort for variable in state)}))
        (declare-rel accepted ())
        (rule (=> {applied("initial", state)} {applied("reachable", state)}) start)
        (rule (=> (and {reached} {step}) {applied("reachable", after)}) move)
        (rule (=> (and {reached} {applied("final", state)}) accepted) finish)
        (query accepted)"""
