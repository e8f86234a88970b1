"""The search for an invariant of each case, by methods that take turns with growing time limits."""

from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from functools import partial
from typing import NamedTuple, TypeAlias

from uhatsmt.decide.invariants.building import cases, machines_for
from uhatsmt.decide.obstacles import obstacle
from uhatsmt.errors import UndecidedError
from uhatsmt.invariants.invariant import Invariant
from uhatsmt.invariants.k_induction import KInduction
from uhatsmt.invariants.spacer import Reached, by_spacer
from uhatsmt.invariants.system import System
from uhatsmt.programs.graph import Graph
from uhatsmt.programs.nodes import Id
from uhatsmt.rewriting.facts import with_facts
from uhatsmt.rewriting.normal_form import NormalForm

_Attempt: TypeAlias = Callable[[float], Invariant | Reached | None]

_FIRST_SECONDS = 0.25
_GROWTH = 3
_SECONDS_OUTSIDE = 0.5  # a proof that ignores a head is found at once or not at all


class Prover(StrEnum):
    HORN_CLAUSES = "Horn clauses"
    K_INDUCTION = "k-induction"


class InvariantProof(NamedTuple):
    """An invariant for each case in which a word could be a counterexample."""

    invariants: tuple[Invariant, ...]
    method: str


class AcceptingRun(NamedTuple):
    """A machine accepts after this many letters. `doubt` says why that may stand for no word."""

    length: int
    doubt: str | None


def search(normal: NormalForm, inputs: Sequence[str], methods: Sequence[Prover]) -> InvariantProof | AcceptingRun:
    """A checked proof, by the first method; a second one gets brief turns."""
    normal, invariants, used = with_facts(normal), [], set()
    for demands in cases(normal):
        machines = machines_for(normal.graph, demands, inputs)
        if len(machines[1].guesswork) > len(machines[0].guesswork):  # a false run of it would end the search
            machines[1] = machines[0]
        method, found = _settle(normal.graph, demands, inputs, machines, methods)
        if isinstance(found, Reached):
            return AcceptingRun(found.steps, obstacle(normal.graph, demands) or next(iter(machines[0].guesswork), None))
        found.check(method)
        invariants.append(found)
        used.add(method.value)
    return InvariantProof(tuple(invariants), " and ".join(sorted(used)))


def _settle(
    graph: Graph, demands: Sequence[Id], inputs: Sequence[str], machines: list[System], methods: Sequence[Prover]
) -> tuple[Prover, Invariant | Reached]:
    outside = obstacle(graph, demands)
    horn: list[_Attempt] = [partial(by_spacer, machine, False) for machine in machines]
    regular: list[tuple[Prover, _Attempt]]
    attempts: list[tuple[Prover, _Attempt]]
    if methods[0] is Prover.K_INDUCTION:
        first, second = (KInduction(machine).attempt for machine in machines)
        regular = [(methods[0], first), (methods[0], _briefly(second))]
        attempts = regular = regular + [(method, _briefly(horn[1])) for method in methods[1:]]
    else:
        regular = [(methods[0], attempt) for attempt in horn]
        regular.append((methods[0], partial(by_spacer, machines[0], True)))
        attempts = [(methods[0], attempt) for attempt in _propositional(graph, demands, inputs, machines[0])]
        attempts += regular
    seconds = _FIRST_SECONDS
    while not outside or seconds <= _SECONDS_OUTSIDE:
        for method, attempt in attempts:
            if (found := attempt(seconds)) is not None:
                return method, found
        attempts, seconds = regular, seconds * _GROWTH
    raise UndecidedError(f"a brief search found no invariant, and {outside}")


def _briefly(attempt: _Attempt) -> _Attempt:
    return lambda seconds: attempt(seconds / _GROWTH)


def _propositional(graph: Graph, demands: Sequence[Id], inputs: Sequence[str], exact: System) -> Iterator[_Attempt]:
    """A law of temporal logic needs no arithmetic, and Spacer would be distracted by it."""

    def attempt(seconds: float) -> Invariant | None:
        found = by_spacer(machines_for(graph, demands, inputs, opaque=True)[0], False, seconds)
        return found if isinstance(found, Invariant) else None

    if any(variable.sort == "Real" for variable in exact.state):
        yield attempt
