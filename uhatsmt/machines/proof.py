"""Invariants as evidence: quantifier-free queries that any solver can check, whatever found the invariant."""

from dataclasses import dataclass

from uhatsmt.errors import InternalError, UndecidedError
from uhatsmt.machines.machine import Machine, applied, predicate, renamed
from uhatsmt.solvers.z3_solver import solve_script

_PREAMBLE = [
    "No word of any length is a counterexample. Each machine below accepts the counterexamples of one case.",
    "Its invariant holds at the start (initiation), survives a step (consecution) and excludes acceptance (safety).",
    "Every (check-sat) must answer unsat.",
]


@dataclass(frozen=True)
class Invariant:
    """`formula` is SMT-LIB over the state. It is kept by a step after it has held in `depth` states in a row."""

    machine: Machine
    formula: str
    depth: int = 1

    def initiation(self) -> str:
        """`reached_K` says that state K is on a run."""
        frames = range(self.depth)
        lines = [f"(declare-const reached_{k} Bool)" for k in frames]
        lines += [f"(assert (and reached_0 {self._holds('initial', 0)}))"]
        lines += [f"(assert (=> reached_{k} (and reached_{k - 1} {self._step(k - 1)})))" for k in frames[1:]]
        broken = " ".join(f"(and reached_{k} (not {self._holds('invariant', k)}))" for k in frames)
        return self._query(self.depth, [*lines, f"(assert (or false {broken}))"])

    def consecution(self) -> str:
        lines = [f"(assert (and {self._holds('invariant', k)} {self._step(k)}))" for k in range(self.depth)]
        return self._query(self.depth + 1, [*lines, f"(assert (not {self._holds('invariant', self.depth)}))"])

    def safety(self) -> str:
        return self._query(1, [f"(assert (and {self._holds('invariant', 0)} {self._holds('final', 0)}))"])

    def queries(self) -> dict[str, str]:
        return {"initiation": self.initiation(), "consecution": self.consecution(), "safety": self.safety()}

    def _holds(self, name: str, frame: int) -> str:
        return applied(name, renamed(self.machine.state, frame))

    def _step(self, frame: int) -> str:
        state = self.machine.state
        return applied("step", renamed(self.machine.step_variables[: -len(state)], frame) + renamed(state, frame + 1))

    def _query(self, frames: int, lines: list[str]) -> str:
        machine = self.machine
        given = machine.step_variables[: -len(machine.state)]
        declared = [f"(declare-const {v.name} {v.sort})" for frame in range(frames) for v in renamed(given, frame)]
        definitions = machine.definitions() + predicate("invariant", machine.state, self.formula)
        return "\n".join(["(set-logic QF_LRA)", definitions, *declared, *lines, "(check-sat)", ""])


@dataclass(frozen=True)
class InvariantProof:
    """An invariant for each case in which a word could be a counterexample."""

    invariants: tuple[Invariant, ...]
    method: str

    def script(self) -> str:
        parts = []
        for number, invariant in enumerate(self.invariants, 1):
            legend = [f"Case {number} of {len(self.invariants)}.", *invariant.machine.legend()]
            for name, query in invariant.queries().items():
                parts.append(_comment([*legend, f"Check of {name}:"]) + query)
                legend = []
        return _comment(_PREAMBLE) + "(reset)\n".join(parts)

    def checked(self) -> "InvariantProof":
        """Runs in a worker."""
        for invariant in self.invariants:
            for name, query in invariant.queries().items():
                solution = solve_script(query)
                if solution.status == "sat":
                    raise InternalError(f"the invariant that {self.method} found fails the check of {name}")
                if solution.status == "unknown":
                    raise UndecidedError(f"the invariant could not be checked: {solution.reason}")
        return self


def _comment(lines: list[str]) -> str:
    """Users' names appear here, so nothing in a line may end it."""
    return "".join(f"; {line.encode('unicode_escape').decode()}\n" for line in lines)
