"""k-induction, strengthened by the largest set of guessed two-literal lemmas that is k-inductive.

A window of w letters takes Spacer a lemma for each letter, over w numbers. Here it takes a depth of about w and
lemmas over the few registers that are not part of a window. Each round of weeding costs one query of that depth.
"""

import time
from collections.abc import Iterator, Mapping
from itertools import combinations, product
from typing import TypeAlias

from gmpy2 import mpq

from uhatsmt.invariants.invariant import Invariant
from uhatsmt.invariants.spacer import Reached
from uhatsmt.invariants.system import System
from uhatsmt.programs.graph import NOUGHT, Graph
from uhatsmt.programs.nodes import Id, Variable
from uhatsmt.solvers.z3_solver import solve_script

LemmaClause: TypeAlias = frozenset[tuple[Id, bool]]

_MAX_FLAGS, _MAX_NUMBERS = 20, 3


class KInduction:
    def __init__(self, system: System) -> None:
        self.system, self.graph = system, system.graph
        self.window = max(register.distance for register in system.registers)
        self.depth = 1
        self.safe: LemmaClause = frozenset([(system.final, False)])
        self.atoms = list(dict.fromkeys([system.final, *self._atoms()]))
        literals = list(product(self.atoms[1:], (True, False)))
        pairs = [frozenset(pair) for pair in combinations(literals, 2) if pair[0][0] != pair[1][0]]
        # What no run of `depth` states is known to break.
        self.candidates = [self.safe, *(frozenset([literal]) for literal in literals), *pairs]

    def _atoms(self) -> Iterator[Id]:
        graph, registers = self.graph, self.system.registers
        near = [register.variable for register in reversed(registers) if register.distance == 1]
        yield from [id for id in near if graph.is_truth(id)][:_MAX_FLAGS]
        numbers = [id for id in near if not graph.is_truth(id)][:_MAX_NUMBERS]
        for left, right in combinations([NOUGHT, *numbers], 2):
            yield from (graph.greater(left, right), graph.greater(right, left))

    def attempt(self, seconds: float) -> Invariant | Reached | None:
        """Goes on to greater depths until time runs out."""
        deadline = time.process_time() + seconds
        try:
            while True:
                if (found := self._at_depth(deadline)) is not None:
                    return found
                deeper = 2 * self.depth
                self.depth = self.window + 2 if 2 <= self.depth < self.window + 2 else deeper
        except TimeoutError:
            return None

    def _at_depth(self, deadline: float) -> Invariant | Reached | None:
        frames = self.system.frames(self.depth + 1)
        while (values := self._solve(self._invariant(self.candidates).initiation(), deadline)) is not None:
            for frame in range(self.depth):
                if values.get(f"reached_{frame}"):
                    self.candidates = self._surviving(self.candidates, values, frames[frame])
                    if self.safe not in self.candidates:
                        return Reached(frame)
        kept = self.candidates
        while self.safe in kept:
            if (values := self._solve((invariant := self._invariant(kept)).consecution(), deadline)) is None:
                return invariant
            kept = self._surviving(kept, values, frames[-1])
        return None

    def _solve(self, query: str, deadline: float) -> Mapping[str, object] | None:
        solution = solve_script(query, seconds=deadline - time.process_time())
        if solution.status == "unknown" or time.process_time() > deadline:
            raise TimeoutError
        return solution.values if solution.status == "sat" else None

    def _invariant(self, clauses: list[LemmaClause]) -> Invariant:
        units = {literal for clause in clauses if len(clause) == 1 for literal in clause}
        texts = [
            " ".join(f"a{atom}" if sign else f"(not a{atom})" for atom, sign in sorted(clause))
            for clause in clauses
            if len(clause) == 1 or units.isdisjoint(clause)
        ]
        names = " ".join(f"(a{atom} {self.system.term(atom)})" for atom in self.atoms)
        body = "\n".join(f"(or false {text})" for text in texts)
        return Invariant(self.system, f"(let ({names})\n(and true {body}))", self.depth)

    def _surviving(
        self, clauses: list[LemmaClause], values: Mapping[str, object], frame: list[Variable]
    ) -> list[LemmaClause]:
        scratch, state = Graph(), {}
        for register, variable in zip(self.system.registers, frame, strict=False):
            value = values.get(variable.name, False if variable.sort == "Bool" else mpq(0))
            state[register.variable] = scratch.constant(value) if isinstance(value, mpq) else scratch.truth(bool(value))
        truths = scratch.copy(self.graph, self.atoms, state)
        true = {(atom, truth == scratch.truth(True)) for atom, truth in zip(self.atoms, truths, strict=True)}
        return [clause for clause in clauses if not true.isdisjoint(clause)]
