"""Three ways to keep conditions on the letters of a word. In each, a condition is a literal of an AND gate.

Diagrams and bits know just which words meet a condition. So they see when it is empty or equal to an earlier one, and
tables stay as small as they can be. Gates see only what is plain from their shape, but never grow exponentially.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import cache, reduce
from operator import and_
from typing import Any

from gmpy2 import mpz

from uhatsmt.decide.strings.clauses import sat_solver, truths_of
from uhatsmt.decide.strings.diagrams import Diagram, in_halves, new_manager
from uhatsmt.decide.strings.machine import FALSE, TRUE, Clause, Literal, Logic
from uhatsmt.errors import UndecidedError
from uhatsmt.walks import reached

MAX_GATES = 1 << 22


class Gates(Logic):
    """Variable v is the AND of `operands[v]`, or an input if it has none."""

    def __init__(self) -> None:
        super().__init__(self._new)
        self.operands: list[Clause] = [(), ()]

    def _new(self, operands: Clause) -> int:
        if len(self.operands) > MAX_GATES:
            raise UndecidedError(f"its tables passed the limit of {MAX_GATES} gates")
        self.operands.append(operands)
        return len(self.operands) - 1

    def inputs(self, count: int) -> list[Literal]:
        return [self._new(()) for _ in range(count)]

    def solution(self, goal: Literal) -> Callable[[Literal], bool] | None:
        """Values of the inputs that meet the goal. Its alternatives are tried one by one, as each is a smaller task."""
        demands = self._conjuncts(goal)
        widest = max(demands, key=lambda demand: len(self._conjuncts(-demand)), default=TRUE)
        encoded = bytearray(len(self.operands))
        with sat_solver(for_hard_queries=True) as solver:
            solver.append_formula([[TRUE], *([demand] for demand in demands if demand != widest)])
            solver.append_formula(self._clauses([demand for demand in demands if demand != widest], encoded))
            for excluded in self._conjuncts(-widest):
                solver.append_formula(self._clauses([excluded], encoded))
                if solver.solve([-excluded]):
                    return truths_of(solver.get_model())
                solver.add_clause([excluded])
        return None

    def _conjuncts(self, literal: Literal) -> list[Literal]:
        parts = reached([literal], lambda part: self.operands[part] if part > 0 else ())
        return sorted((part for part in parts if part < 0 or not self.operands[part]), key=abs)

    def _clauses(self, roots: Sequence[Literal], encoded: bytearray) -> Iterator[Clause]:
        pending = list(map(abs, roots))
        while pending:
            if not encoded[gate := pending.pop()]:
                encoded[gate] = True
                if operands := self.operands[gate]:
                    yield from ((-gate, operand) for operand in operands)
                    yield (gate, *[-operand for operand in operands])
                    pending += map(abs, operands)


class Sets(Logic):
    """Each variable stands for a set of the words in `everything`. No two stand for equal or opposite sets."""

    def __init__(self, everything: Any) -> None:
        super().__init__(self._new)
        self.everything, self._nothing = everything, everything ^ everything
        self._sets: dict[Literal, Any] = {TRUE: everything, FALSE: self._nothing}
        self._literals: dict[Any, Literal] = {self._nothing: FALSE, everything: TRUE}

    def words(self, literal: Literal) -> Any:
        return self._sets[literal]

    def literal(self, words: Any) -> Literal:
        """`words` are some of `everything`."""
        if (literal := self._literals.get(words)) is None:
            if (literal := len(self._sets) // 2 + 1) > MAX_GATES:
                raise UndecidedError(f"its tables passed the limit of {MAX_GATES} conditions")
            others = self.everything ^ words
            self._sets[literal], self._sets[-literal] = words, others
            self._literals[words], self._literals[others] = literal, -literal
        return literal

    def _new(self, operands: Clause) -> Literal:
        return self.literal(self._intersection([self._sets[operand] for operand in operands]))

    def _intersection(self, sets: list[Any]) -> Any:
        return reduce(and_, sets)

    def __len__(self) -> int:
        return len(self._sets)


class Diagrams(Sets):
    def _intersection(self, sets: list[Diagram]) -> Diagram:
        return sets[0] & sets[1] if len(sets) == 2 else in_halves(sets)


def diagram_variables(count: int, for_large_diagrams: bool) -> tuple[Diagram, list[Diagram]]:
    """The diagram of all words, and that of each bit."""
    manager = _manager_of(os.getpid(), for_large_diagrams)
    manager.add_vars(max(0, count - manager.num_vars()))
    return manager.true(), list(map(manager.var, range(count)))


@cache
def _manager_of(process: int, for_large_diagrams: bool) -> Any:
    """One serves all lengths, as each reserves its whole table and is freed only later. A fork needs its own."""
    return new_manager(0, for_large_diagrams)


def listed_letters(letters: int, length: int) -> tuple[mpz, list[list[mpz]]]:
    """Bit w stands for the word whose letters are the digits of w. Gives all the words, and those with each letter."""
    everything, columns = (mpz(1) << letters**length) - 1, []
    for position in range(length):
        run = letters ** (length - 1 - position)
        first = ((mpz(1) << run) - 1) * (everything // ((mpz(1) << run * letters) - 1))
        columns.append([first << run * letter for letter in range(letters)])
    return everything, columns


def decoded(logic: Logic, bits: Sequence[Literal]) -> list[Literal]:
    """For each binary number, that the bits spell it."""
    codes = [TRUE]
    for bit in bits:
        codes = [logic.both(code, literal) for literal in (-bit, bit) for code in codes]
    return codes


def symbols_spelled(logic: Logic, bits: Sequence[Literal], count: int) -> list[Literal]:
    """For each symbol, that the bits spell its number. The numbers beyond the alphabet mean its last symbol."""
    codes = decoded(logic, bits)
    return [*codes[: count - 1], logic.disjunction(codes[count - 1 :])]
