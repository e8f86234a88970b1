"""An invariant, and the questions about one step that guide the search for it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import z3
from gmpy2 import mpq

from uhatsmt.invariants.system import System, applied, conjunction, renamed
from uhatsmt.solvers.interruption import interrupted_after
from uhatsmt.solvers.z3_solver import context

CONSTANTS = {"Bool": z3.Bool, "Int": z3.Int, "Real": z3.Real}


class Invariant(NamedTuple):
    """`formula` is SMT-LIB over the state. It holds at the start, is kept by each step, and excludes acceptance."""

    system: System
    formula: str


class Steps:
    """Many questions about one step, to a solver that keeps what it has learnt. An answer only guides a search."""

    def __init__(self, system: System) -> None:
        self.system = system
        self.lemmas: list[str] = []  # together they are inductive
        self._before, self._after = system.state, renamed(system.state, "next")
        self._solver = z3.SimpleSolver(context())
        self._solver.set(ctrl_c=False)
        declared = "".join(f"(declare-const {each.name} {each.sort})" for each in system.step_variables)
        step = f"(and {applied('allowed', system.given)} {applied('update', system.step_variables)})"
        self._declarations = system.definitions + declared
        self._solver.from_string(f"{self._declarations}(assert {step})")
        self._constants = [CONSTANTS[each.sort](each.name, context()) for each in self._after]

    def afterwards(self, formula: str) -> str:
        """The same formula about the state after the step."""
        pairs = zip(self._before, self._after, strict=True)
        return f"(let ({' '.join(f'({old.name} {new.name})' for old, new in pairs)}) {formula})"

    def assume(self, lemma: str) -> None:
        self.lemmas.append(lemma)
        self._solver.from_string(f"(assert {lemma})(assert {self.afterwards(lemma)})")

    def breaking(self, premise: str, conclusion: str, seconds: float) -> list[mpq] | None:
        """A state that lacks `conclusion`, and follows one that has `premise`. Raises `TimeoutError`."""
        solver = self._solver
        solver.push()
        try:
            solver.from_string(f"(assert (and {premise} (not {self.afterwards(conclusion)})))")
            with interrupted_after(seconds, solver.interrupt):
                status = solver.check()
            if status == z3.unknown:
                raise TimeoutError
            return None if status == z3.unsat else _values(solver.model(), self._constants)
        finally:
            solver.pop()

    def needed(self, clauses: Sequence[str]) -> list[int]:
        """The places of some clauses of an invariant that are one already. Fewer are quicker to check and read."""
        system, solver = self.system, self._solver
        switched = "".join(f"(declare-const on{k} Bool)(assert (=> on{k} {text}))" for k, text in enumerate(clauses))
        switches = [z3.Bool(f"on{k}", context()) for k in range(len(clauses))]
        last = z3.SimpleSolver(context())
        last.from_string(f"{self._declarations}{switched}(assert {applied('final', system.state)})")
        solver.from_string(switched)
        kept, new = set[int](), _core(last, switches)
        while new := new - kept:
            kept |= new
            solver.add([switches[k] for k in new])
            solver.push()
            solver.from_string(f"(assert (not {self.afterwards(conjunction(clauses[k] for k in sorted(new)))}))")
            new = _core(solver, switches)
            solver.pop()
        return sorted(kept)


def _core(solver: Any, switches: list[Any]) -> set[int]:
    solver.set(ctrl_c=False, **{"core.minimize": True})
    if solver.check(switches) != z3.unsat:
        return set(range(len(switches)))
    return {int(switch.decl().name()[2:]) for switch in solver.unsat_core()}


def _values(model: Any, constants: list[Any]) -> list[mpq]:
    """Truth values are 1 and 0. Z3's plain functions are many times quicker than its classes."""
    own, values = model.ctx.ref(), []
    for constant in constants:
        found = (z3.Ast * 1)()
        z3.Z3_model_eval(own, model.model, constant.ast, True, found)
        if isinstance(constant, z3.BoolRef):
            values.append(mpq(z3.Z3_get_bool_value(own, found[0]) == z3.Z3_L_TRUE))
        else:
            values.append(mpq(z3.Z3_get_numeral_string(own, found[0])))
    return values
