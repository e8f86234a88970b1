"""Steps of a machine as clauses, for a SAT solver or a script."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from uhatsmt.decide.strings.machine import FALSE, TRUE, BitMachine, Clause, Literal, Logic

_WIDEST = 16  # operands of one gate


def sat_solver(for_hard_queries: bool = False) -> Any:
    """MiniSat costs the least for each call, and CaDiCaL does the most in one."""
    from pysat.solvers import Cadical195, Minisat22

    return Cadical195() if for_hard_queries else Minisat22()


class Clauses(Logic):
    """Gates as clauses over the solver's variables. As in a machine, variable 1 is true."""

    def __init__(self, add: Callable[[Sequence[Literal]], object]) -> None:
        super().__init__(self._define)
        self.add, self.variables = add, 1
        add([TRUE])

    def fresh(self) -> int:
        self.variables += 1
        return self.variables

    def _define(self, operands: Clause) -> int:
        self.define(gate := self.fresh(), operands)
        return gate

    def define(self, gate: int, operands: Sequence[Literal]) -> None:
        """A wide gate becomes a tree, since MiniSat takes quadratic time to falsify a long clause."""
        add = self.add
        while len(operands) > _WIDEST:
            operands = [self.all_of(operands[k : k + _WIDEST]) for k in range(0, len(operands), _WIDEST)]
        for operand in operands:
            add((-gate, operand))
        add([gate, *[-operand for operand in operands]])

    def step(
        self,
        machine: BitMachine,
        state: Mapping[int, Literal] | None,
        equals: Mapping[int, Literal] | None = None,
        doubts: list[tuple[int, Literal, Literal]] | None = None,
    ) -> list[Literal]:
        """For each literal of the machine, its value in one step from the state; without one, from any state.

        The variables in `equals` are taken to equal those literals. Where that is not plain to see, `doubts` gets the
        variable, its own value and the one that it was given.
        """
        values, equals = [0] * (2 * len(machine.gates)), equals or {}
        get, all_of = values.__getitem__, self.all_of
        values[TRUE], values[FALSE] = TRUE, FALSE
        for variable, operands in enumerate(machine.gates[2:], 2):
            if operands:
                value = all_of(map(get, operands))
            elif state is not None and variable in state:
                value = state[variable]
            else:
                value = values[equals[variable]] if variable in equals else self.fresh()
            if variable in equals and value != (given := values[equals[variable]]) and doubts is not None:
                doubts.append((variable, value, given))
                value = given
            values[variable], values[-variable] = value, -value
        return values

    def require(self, clauses: Iterable[Clause], values: Sequence[Literal] | Mapping[Literal, Literal]) -> None:
        for clause in clauses:
            if TRUE not in (literals := [values[literal] for literal in clause]):
                self.add(literals)


def initial_state(machine: BitMachine) -> dict[int, Literal]:
    return dict.fromkeys(machine.registers, FALSE)


def state_after(machine: BitMachine, values: Sequence[Literal]) -> dict[int, Literal]:
    return {register: values[source] for register, source in machine.registers.items()}


def sources_of(machine: BitMachine, state: Mapping[int, Literal], values: Sequence[Literal]) -> dict[Literal, Literal]:
    """The literals of the registers and inputs as they are, even if `values` takes them to equal others."""
    sources = {**state, **{variable: values[variable] for variable in machine.inputs}}
    return sources | {-variable: -value for variable, value in sources.items()}


def truths_of(model: Sequence[Literal]) -> Callable[[Literal], bool]:
    """A variable that the solver has not met is false."""
    count = len(model)
    return lambda literal: model[abs(literal) - 1] == literal if abs(literal) <= count else literal < 0
