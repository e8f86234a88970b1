"""The quantifier-free queries that check an invariant, whatever found it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import z3
from gmpy2 import mpq

from uhatsmt.errors import InternalError, UndecidedError
from uhatsmt.invariants.system import System, applied, conjunction, predicate, renamed
from uhatsmt.programs.nodes import Variable
from uhatsmt.solvers.interruption import interrupted_after
from uhatsmt.solvers.z3_solver import context, solve_script

CONSTANTS = {"Bool": z3.Bool, "Int": z3.Int, "Real": z3.Real}


@dataclass(frozen=True)
class Invariant:
    """`formula` is SMT-LIB over the state. It is kept by a step after it has held in `depth` states in a row."""

    system: System
    formula: str
    depth: int = 1

    def initiation(self) -> str:
        """`reached_K` says that state K is on a run."""
        frames = self.system.frames(self.depth)
        lines = [f"(declare-const reached_{k} Bool)" for k in range(self.depth)]
        lines.append(f"(assert (and reached_0 {self._holds('initial', frames[0])}))")
        for k, frame in enumerate(frames[:-1]):
            lines.append(f"(assert (=> reached_{k + 1} (and reached_{k} {applied('allowed', frame)})))")
        broken = [f"(and reached_{k} (not {self._holds('invariant', frame)}))" for k, frame in enumerate(frames)]
        return self._query(frames, [*lines, f"(assert (or false {' '.join(broken)}))"])

    def consecution(self) -> str:
        frames = self.system.frames(self.depth + 1)
        lines = [f"(assert (and {self._holds('invariant', f)} {applied('allowed', f)}))" for f in frames[:-1]]
        return self._query(frames, [*lines, f"(assert (not {self._holds('invariant', frames[-1])}))"])

    def safety(self) -> str:
        (frame,) = self.system.frames(1)
        return self._query([frame], [f"(assert (and {self._holds('invariant', frame)} {self._holds('final', frame)}))"])

    def check(self, finder: str) -> None:
        queries = {"initiation": self.initiation(), "consecution": self.consecution(), "safety": self.safety()}
        for name, query in queries.items():
            solution = solve_script(query)
            if solution.status == "sat":
                raise InternalError(f"the invariant that {finder} found fails the check of {name}")
            if solution.status == "unknown":
                raise UndecidedError(f"the invariant could not be checked: {solution.reason}")

    def _holds(self, name: str, frame: list[Variable]) -> str:
        return applied(name, frame[: len(self.system.registers)])

    def _query(self, frames: list[list[Variable]], lines: list[str]) -> str:
        system, width = self.system, len(self.system.registers)
        variables = dict.fromkeys(variable for frame in frames for variable in frame)
        declared = [f"(declare-const {variable.name} {variable.sort})" for variable in variables]
        updates = [f"(assert {applied('update', before + after[:width])})" for before, after in pairwise(frames)]
        definitions = system.definitions + predicate("invariant", system.state, self.formula)
        logic = "" if system.has_integers else "(set-logic QF_LRA)"
        return "\n".join([logic, definitions, *declared, *updates, *lines, "(check-sat)", ""])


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
        return self._after_a_step(f"(and {premise} (not {self.afterwards(conclusion)}))", self._constants, seconds)

    def inductive(self, clauses: Sequence[str], seconds: float) -> list[str]:
        """The largest set of these that every step keeps. Raises `TimeoutError`."""
        kept = dict(enumerate(clauses))
        after = (f"(declare-const kept{k} Bool)(assert (= kept{k} {self.afterwards(kept[k])}))" for k in kept)
        self._solver.push()
        try:
            self._solver.from_string("".join(after))
            while True:
                flags = [z3.Bool(f"kept{k}", context()) for k in kept]
                broken = f"(and {conjunction(kept.values())} (not {conjunction(f'kept{k}' for k in kept)}))"
                if (values := self._after_a_step(broken, flags, seconds)) is None:
                    return list(kept.values())
                kept = {k: clause for (k, clause), holds in zip(kept.items(), values, strict=True) if holds}
        finally:
            self._solver.pop()

    def _after_a_step(self, formula: str, constants: list[Any], seconds: float) -> list[mpq] | None:
        solver = self._solver
        solver.push()
        try:
            solver.from_string(f"(assert {formula})")
            with interrupted_after(seconds, solver.interrupt):
                status = solver.check()
            if status == z3.unknown:
                raise TimeoutError
            return None if status == z3.unsat else _values(solver.model(), constants)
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
