"""Z3. Its limits are hints, in processor time. A variable that is absent from a model may be anything."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import z3
from gmpy2 import mpq

from uhatsmt.programs.graph import FALSE, Graph
from uhatsmt.programs.nodes import Id, Linear
from uhatsmt.solvers import smtlib
from uhatsmt.solvers.interruption import interrupted_after
from uhatsmt.solvers.protocol import Root, Solution

_STEPS_PER_SECOND = 5_000_000
OLDER_SIMPLEX = {"arith.solver": 2}  # quicker on chains of maxima and on instances, but it knows little of products
_NEWER_SIMPLEX = {"arith.solver": 6}  # quicker on long sums
_LONG_SUM = 24  # terms


@cache
def context(has_proofs: bool = False) -> z3.Context:
    """Our own, as the caller may use Z3 too. Making it takes longer than a small query does."""
    return z3.Context(proof=has_proofs)


@contextmanager
def memory_errors() -> Iterator[None]:
    """Z3 has one class for all its exceptions."""
    try:
        yield
    except z3.Z3Exception as error:
        if "memory" in str(error) or "bad_alloc" in str(error):
            raise MemoryError from None
        raise


def solve(
    graph: Graph, goal: Id, *, seconds: float | None = None, precision: int = smtlib.DEFAULT_PRECISION
) -> Solution:
    if goal == FALSE:
        return Solution("unsat")
    has_long_sums = any(type(node) is Linear and len(node.terms) >= _LONG_SUM for node in graph.nodes)
    options = _NEWER_SIMPLEX if has_long_sums else {}
    return solve_script(smtlib.script(graph, goal, precision=precision), seconds=seconds, options=options)


def solve_script(script: str, *, seconds: float | None = None, options: dict[str, Any] | None = None) -> Solution:
    logic = script.partition(")")[0].removeprefix("(set-logic ") if script.startswith("(set-logic ") else ""
    solver = z3.SolverFor(logic, context()) if logic == "QF_NRA" else z3.SimpleSolver(context())
    tuning = OLDER_SIMPLEX if logic == "QF_LRA" else {}
    solver.set(ctrl_c=False, **tuning | (options or {}))
    with memory_errors():
        solver.from_string(script)
        with interrupted_after(seconds, solver.interrupt) as was_interrupted:
            status = solver.check()
    if status == z3.unsat:
        return Solution("unsat")
    if status == z3.unknown:
        return Solution("unknown", reason="timeout" if was_interrupted.is_set() else solver.reason_unknown())
    model = solver.model()
    constants = [name for name in model.decls() if name.arity() == 0 and "!" not in name.name()]  # Z3's own have a "!"
    return Solution("sat", {name.name(): _value(model[name]) for name in constants})


def refutes(script: str, effort: float) -> bool:
    """Whether Z3 finds the script unsatisfiable within about `effort` seconds of an idle core.

    The limit counts Z3's own steps, so the answer does not depend on what else the machine is doing.
    """
    steps = {"rlimit": int(effort * _STEPS_PER_SECOND)}
    return solve_script(script, seconds=1 + 10 * effort, options=steps).status == "unsat"


def _value(value: Any) -> mpq | Root | bool:
    if z3.is_bool(value):
        return bool(z3.is_true(value))
    if not z3.is_algebraic_value(value):
        return mpq(value.as_string())
    bounds = (z3.Z3_get_algebraic_number_lower, z3.Z3_get_algebraic_number_upper)
    lower, upper = (z3.RatNumRef(bound(value.ctx_ref(), value.as_ast(), 20), value.ctx).as_string() for bound in bounds)
    return Root(tuple(mpq(c.as_string()).numerator for c in value.poly()), mpq(lower), mpq(upper))
