"""Proofs about a machine, as data, and their checks, which owe nothing to the engines that find them.

A proof says that some clauses hold at every position of every word, up to and including the first at which `bad` or
`stop` holds. That of a `Safe` event excludes `bad`. That of a `Merged` event proves equalities, and a later one may be
about the machine in which those are merged.

Each kind is an `Induction`, which is how a certificate states it. The other kinds are there because they can be
checked in far less time, which matters for machines that are too large for a certificate.
"""

from collections import defaultdict
from collections.abc import Collection, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any, TypeAlias

from gmpy2 import mpz

from uhatsmt.decide.strings.clauses import Clauses, initial_state, sat_solver, sources_of, state_after
from uhatsmt.decide.strings.machine import TRUE, BitMachine, Clause, Literal, Logic, evaluated
from uhatsmt.errors import InternalError
from uhatsmt.walks import recursively

_SAT_BITS = 20_000  # a list of states with more bits than this is checked by evaluation
_CHUNK_BITS = 1 << 27  # in all the signals of the states that are checked at once
_FAILED = "an invariant of the circuit fails its check"


@dataclass(frozen=True)
class Induction:
    """The clauses hold in the first `depth` steps, and in any step after that many in which they held."""

    machine: BitMachine
    clauses: Sequence[Clause]
    depth: int = 1

    def checked(self) -> "Induction":
        _check_induction(self.machine, self.depth, self.clauses, {})
        return self

    def as_induction(self) -> "Induction":
        return self


@dataclass(frozen=True)
class Equalities:
    """An induction whose clauses say that each of some variables equals an earlier literal.

    Its check takes the variables in order. Once one is shown to equal its literal, that literal stands for it, so that
    most of the later equalities are plain to see and need no solver.
    """

    machine: BitMachine
    equals: Mapping[int, Literal]
    depth: int = 1

    def as_induction(self) -> Induction:
        pairs = [clause for v, equal in self.equals.items() for clause in ((-v, equal), (v, -equal))]
        return Induction(self.machine, [clause for clause in pairs if TRUE not in clause], self.depth)

    def essential(self) -> list[int]:
        """The variables whose equalities do not follow, in the same step, from those of the variables before them."""
        machine, doubts = self.machine, list[tuple[int, Literal, Literal]]()
        kept = [register for register in machine.registers if register in self.equals]
        with sat_solver() as solver:
            clauses = Clauses(solver.add_clause)
            clauses.require(machine.facts, clauses.step(machine, None, self.equals, doubts))
            for variable, own, given in doubts:
                if solver.solve([own, -given]) or solver.solve([-own, given]):
                    kept.append(variable)
                solver.append_formula([(-own, given), (own, -given)])
        return kept

    def checked(self) -> "Equalities":
        machine, equals = self.machine, self.equals
        if not equals.keys().isdisjoint(machine.inputs) or any(abs(equals[v]) >= v for v in equals):
            raise InternalError(_FAILED)
        _check_induction(machine, self.depth, (), equals)
        return self


def _check_induction(
    machine: BitMachine, depth: int, invariant: Sequence[Clause], equals: Mapping[int, Literal]
) -> None:
    """The base and then the step, for these clauses and equalities together."""
    for from_start in (True, False):
        with sat_solver() as solver:
            clauses, state = Clauses(solver.add_clause), initial_state(machine) if from_start else None
            for step in range(depth + (not from_start)):
                doubts: list[tuple[int, Literal, Literal]] = []
                values = clauses.step(machine, state, equals, doubts)
                claims = [[values[literal] for literal in clause] for clause in invariant]
                claims += [clause for _, own, given in doubts for clause in ([-own, given], [own, -given])]
                if state is not None and (from_start or step == depth):
                    clauses.require(machine.facts, sources_of(machine, state, values))
                    _confirm(solver, claims)
                else:
                    solver.append_formula(claims)
                clauses.require([*machine.facts, (-machine.bad,), (-machine.stop,)], values)
                state = state_after(machine, values)


@dataclass(frozen=True)
class Window:
    """No step is bad, in a machine that has no cycle and so remembers only its last few inputs.

    Its check is about one step at an unknown distance from the start. Each register in that step is what its source
    was earlier, provided that the word had begun by then.
    """

    machine: BitMachine

    def as_induction(self) -> Induction:
        return Induction(self.machine, [(-self.machine.bad,)], max(1, self.machine.memory()[0]))

    def checked(self) -> "Window":
        if self.machine.memory()[1] or not self.holds():
            raise InternalError(_FAILED)
        return self

    def holds(self) -> bool:
        machine, origins = self.machine, self.machine.origins()
        with sat_solver(for_hard_queries=True) as solver:
            clauses = Clauses(solver.add_clause)
            begun, inputs_at = (
                defaultdict[int, Literal](clauses.fresh),
                defaultdict[tuple[int, int], int](clauses.fresh),
            )

            def value(place: tuple[Literal, int]) -> Generator[tuple[Literal, int], Literal, Literal]:
                literal, steps_back = place
                if literal < 0:
                    return -(yield -literal, steps_back)
                if literal in origins:
                    source, delay = origins[literal]
                    return clauses.all_of([begun[steps_back + delay], (yield source, steps_back + delay)])
                parts = []
                for operand in machine.gates[literal]:
                    parts.append((yield operand, steps_back))
                return clauses.all_of(parts) if parts or literal == TRUE else inputs_at[steps_back, literal]

            bad = recursively(value, (machine.bad, 0), {})
            chains = [[begun[steps_back] for steps_back in sorted(begun)]]
            cuts = {variable: cut for cut, variable in machine.ladder.items()}
            ladders = sorted((steps_back, cuts[v], rung) for (steps_back, v), rung in inputs_at.items() if v in cuts)
            chains += [[rung for *_, rung in ladder] for _, ladder in groupby(ladders, key=itemgetter(0))]
            solver.append_formula([(weaker, -stronger) for chain in chains for weaker, stronger in pairwise(chain)])
            return not solver.solve([bad])


@dataclass(frozen=True)
class Stages:
    """After k steps, the registers satisfy `stages[k]`. The last of these holds from then on, and excludes `bad`."""

    machine: BitMachine
    stages: Sequence[Literal]

    def as_induction(self) -> Induction:
        (holds,) = self.stages
        return Induction(self.machine, [(holds,), (-self.machine.bad,)])

    def checked(self) -> "Stages":
        machine, last = self.machine, self.stages[-1]
        with sat_solver() as solver:
            clauses = Clauses(solver.add_clause)
            first, now = clauses.step(machine, initial_state(machine)), clauses.step(machine, None)
            clauses.require(machine.facts, now)
            after = clauses.step(machine, state_after(machine, now))
            moves = dict.fromkeys(pairwise([*self.stages, last]))
            kept = [(-now[stage], now[machine.stop], after[following]) for stage, following in moves]
            _confirm(solver, [(first[self.stages[0]],), (-now[last], -now[machine.bad]), *kept])
        return self


@dataclass(frozen=True)
class Reached:
    """The registers are always in one of these states. Bit k of a state, lowest first, is `registers[k]`.

    If only long runs are of interest, `earlier` has the states after no step, one step and so on, and `states` has
    those from then on.
    """

    machine: BitMachine
    registers: Sequence[int]
    states: Sequence[bytes]
    earlier: Sequence[Collection[bytes]] = ()

    def as_induction(self) -> Induction:
        assert not self.earlier
        machine = extensible(self.machine)
        logic = Logic(machine.add)
        tests = {int.from_bytes(state, "little"): 1 for state in self.states}
        for register in self.registers:
            tests = {
                rest: logic.choice(register, tests.get(2 * rest + 1, -1), tests.get(2 * rest, -1))
                for rest in {state >> 1 for state in tests}
            }
        return Induction(machine, [(tests.get(0, -1),), (-machine.bad,)])

    def checked(self) -> "Reached":
        is_small = len(self.states) * len(self.registers) <= _SAT_BITS
        if not self.earlier and (is_small or not self.machine.is_enumerable):
            self.as_induction().checked()
        elif not (self._is_entered() and self._is_closed()):
            raise InternalError("the states that the circuit can reach fail their check")
        return self

    def _is_entered(self) -> bool:
        """Whether the start leads through the earlier layers into `states`."""
        layers = [*map(frozenset, self.earlier), frozenset(self.states)]
        successors = defaultdict[bytes, set[bytes]](set)
        for _, moves in self._steps(list(frozenset().union(*layers[:-1]))):
            for state, after in moves:
                successors[state].add(after)
        pairs = set(pairwise(layers))
        starts = any(not any(state) for state in layers[0])
        return starts and all(successors[state] <= following for layer, following in pairs for state in layer)

    def _is_closed(self) -> bool:
        known = set(self.states)
        steps = self._steps(self.states)
        return all(not is_bad and known.issuperset([after for _, after in moves]) for is_bad, moves in steps)

    def _steps(self, states: Sequence[bytes]) -> Iterator[tuple[bool, Iterable[tuple[bytes, bytes]]]]:
        """For some states at a time: whether any step from them is bad, and where those lead that do not stop.

        A case is a state with an input. Each signal is one integer, with a bit for each case. The inputs are repeated
        until they fill whole bytes, so that a register is the same in all the bits of a byte.
        """
        import numpy as np

        machine, width = self.machine, len(self.registers) + 7 >> 3
        inputs = machine.input_table()
        stride = len(inputs) + 7 >> 3  # bytes for each state
        lanes = np.packbits(inputs[np.arange(8 * stride) % len(inputs)].T, axis=1, bitorder="little")
        literals = [machine.bad, machine.stop, *(machine.registers[register] for register in self.registers)]
        size = max(1, _CHUNK_BITS // len(machine.gates) // (8 * stride))
        for chunk in (states[k : k + size] for k in range(0, len(states), size)):
            packed = np.frombuffer(b"".join(chunk), np.uint8).reshape(len(chunk), width)
            held = np.unpackbits(packed, axis=1, count=len(self.registers), bitorder="little")
            sources = [*(255 * held).T.repeat(stride, axis=1), *np.tile(lanes, len(chunk))]
            given = [mpz.from_bytes(row.tobytes(), "little") for row in sources]
            length, variables = len(chunk) * stride, [*self.registers, *machine.inputs]
            values = evaluated(machine, dict(zip(variables, given, strict=True)), every=(mpz(1) << 8 * length) - 1)
            rows = [values[literal].to_bytes(length, "little") for literal in literals]
            table = np.frombuffer(b"".join(rows), np.uint8).reshape(len(rows), length)
            going = np.flatnonzero(np.unpackbits(table[1], bitorder="little") == 0)
            going = going[going % (8 * stride) < len(inputs)]
            bits = table[2:].T[going >> 3] >> (going & 7).astype(np.uint8)[:, None] & 1
            afters = np.packbits(bits, axis=1, bitorder="little").tobytes()
            origins = enumerate((going // (8 * stride)).tolist())
            yield table[0].any(), [(chunk[origin], afters[k * width : (k + 1) * width]) for k, origin in origins]


Step: TypeAlias = Induction | Equalities | Window | Stages | Reached


def _confirm(solver: Any, clauses: Iterable[Sequence[Literal]]) -> None:
    """Each clause must follow from what the solver has been told. It then helps with the next."""
    for clause in clauses:
        if solver.solve([-literal for literal in clause]):
            raise InternalError(_FAILED)
        solver.add_clause(clause)


def extensible(machine: BitMachine) -> BitMachine:
    """A copy, to which the gates of an invariant may be added."""
    return replace(machine, gates=list(machine.gates), wires=list(machine.wires))
