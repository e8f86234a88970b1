"""Finds an invariant of the claim's machine, and states it as an induction over the positions."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from time import process_time

from gmpy2 import mpq

from uhatsmt.certifying.lemmas import Axiom, Lemma, Use
from uhatsmt.certifying.simplifying import Simplifier
from uhatsmt.checker.columns import ZERO, I, J, Letter, N, at, best, column, letter
from uhatsmt.checker.statement import Statement
from uhatsmt.checker.terms import TRUE, Term, all_of, any_of, equal, implies
from uhatsmt.decide.strings import machine as bits
from uhatsmt.decide.strings.certificate.places import PositionError
from uhatsmt.decide.strings.certificate.scanning import Scan
from uhatsmt.decide.strings.events import Engine, Event, Merged, Safe, Trace
from uhatsmt.decide.strings.explicit import search_states
from uhatsmt.decide.strings.ic3 import find_invariant
from uhatsmt.decide.strings.machine import BitMachine, Literal
from uhatsmt.decide.strings.proof import Equalities, Step, Window
from uhatsmt.decide.strings.reachability import reach_states
from uhatsmt.decide.strings.signal_merging import merge_signals
from uhatsmt.errors import UndecidedError
from uhatsmt.languages.language import Signature
from uhatsmt.languages.word import Word
from uhatsmt.processes.workers import MAX_SECONDS, Budget, attempted

_FIRST_TURN, _GROWTH = 0.2, 3  # in seconds of processor time
_FAVOUR = 2  # how much longer the turns are of the engine that proved the statement
_MERGING = 3e-4  # seconds for each gate, after which the engines do without merging


class RefutedError(UndecidedError):
    """The circuit has a bad run. It may leave some values arbitrary, so the run's word need be no counterexample."""

    def __init__(self, reason: str, letters: Sequence[tuple[int, set[str]]] = ()) -> None:
        super().__init__(reason)
        self.letters = letters  # plain data, as an error may be pickled with all those behind it

    def word(self, signature: Signature) -> Word:
        letters = self.letters
        if signature.alphabet:
            return signature.spell(signature.alphabet[symbol] for symbol, _ in letters)
        return Word.of(signature.inputs, ([mpq(name in true) for name in signature.inputs] for _, true in letters))


def _letters(scan: Scan, trace: Trace) -> list[tuple[int, set[str]]]:
    """The symbol and the true propositions of each. The machine reads position 0 too, and any end marker."""
    steps, tests = trace.inputs[:: scan.step], [scan.names[variable] for variable in scan.machine.free]
    masks = {
        part.name: 1 << k
        for k, test in enumerate(tests)
        for part in test.args
        if isinstance(part, Letter) and test is (letter(part.name) > 0)
    }
    letters = steps[1:] if scan.last is N else steps[1:-1]
    return [(step.symbol, {name for name, mask in masks.items() if step.bits & mask}) for step in letters]


def by_induction(claim: Term, statement: Statement, winner: Engine | None, deadline: float) -> Lemma:
    """An invariant for all lengths is mostly simpler than one for some, so that is tried first."""
    general, _ = replace(statement, lengths=None).claims().values()
    if statement.lengths is None and claim is not general:  # another prover has simplified it
        return _by_scan(Scan(claim, deadline, is_guarded=False), winner, deadline)
    if statement.lengths is not None:
        with suppress(RefutedError):
            return Lemma("theorem", claim, [Use(_by_invariant(general, winner, deadline))])
    return _by_invariant(claim, winner, deadline)


def _by_invariant(claim: Term, winner: Engine | None, deadline: float) -> Lemma:
    with suppress(PositionError):
        return _by_scan(Scan(claim, deadline), winner, deadline)
    # As in the engine, heads that use positions freely are replaced by what they are proved to do.
    goal, instances = Simplifier(claim).simplified(~claim)
    simpler = _by_scan(Scan(~goal, deadline, is_guarded=False), winner, deadline)
    return Lemma("theorem", claim, [*instances, Use(simpler)])


def _by_scan(scan: Scan, winner: Engine | None, deadline: float) -> Lemma:
    # Merging keeps the wire of each signal, so the variable's own number there leads back to its name.
    numbered = replace(scan.machine, wires=[2 * variable for variable in range(len(scan.machine.gates))])
    machine, proofs = numbered.merged({}), list[Step]()
    pause = process_time() + max(_FIRST_TURN, _MERGING * len(machine.gates)) * (
        _FAVOUR if winner is merge_signals else 1
    )
    outcome = _until(merge_signals(machine, 1), min(pause, deadline))
    if isinstance(outcome, Merged):
        machine, proofs = outcome.machine, [outcome.proof]
    if not isinstance(outcome, Safe | Trace):
        outcome = _in_turns(machine, winner, deadline)
    if isinstance(outcome, Trace):
        raise RefutedError("as the circuit of the checker's terms has a counterexample", _letters(scan, outcome))
    proofs.append(outcome.proof)
    invariant = all_of(term for proof in proofs for term in _as_terms(proof, scan.names))
    return _theorem(scan, invariant, outcome.proof.as_induction().depth)


def _until(events: Iterator[Event], pause: float) -> Merged | Safe | Trace | None:
    for event in events:
        if isinstance(event, Merged | Safe | Trace):
            return event
        if process_time() > pause:
            break
    return None


def _in_turns(machine: BitMachine, winner: Engine | None, deadline: float) -> Safe | Trace:
    """IC3 is paused between its turns. One step of another engine may take long, so those run in a child each time.

    IC3 goes first whatever won, because a few clauses are the quickest invariant to check and the easiest to read.
    """
    others = [reach_states, *[search_states] * machine.is_enumerable, merge_signals]
    others.sort(key=lambda engine: engine is not winner)
    if not machine.memory()[1]:
        others.insert(0, _forgetting)
    ic3, turn, running = find_invariant(machine, 1), _FIRST_TURN, others[:1]
    while process_time() < deadline:
        for engine in (find_invariant, *running):
            seconds = min(turn * (_FAVOUR if engine is winner else 1), deadline - process_time())
            if seconds <= 0:
                break
            if engine is find_invariant:
                outcome = _until(ic3, process_time() + seconds)
            else:
                outcome = attempted(partial(_finished, engine, machine), seconds, Budget(MAX_SECONDS))
                deadline -= seconds  # the child's time is not on this clock
            if isinstance(outcome, Safe | Trace):
                return outcome
        turn, running = turn * _GROWTH, others
    raise UndecidedError("by an invariant of its circuit, in the time allowed")


def _forgetting(machine: BitMachine, start: int) -> Iterator[Event]:
    """A machine without a cycle needs no invariant, as it remembers only its last few inputs."""
    if (window := Window(machine)).holds():
        yield Safe(window)


def _finished(engine: Engine, machine: BitMachine) -> Safe | Trace | None:
    return next((event for event in engine(machine, 1) if isinstance(event, Safe | Trace)), None)


def _as_terms(proof: Step, names: Mapping[int, Term]) -> list[Term]:
    """What the proof says holds at each position."""
    induction = proof.as_induction()
    machine, terms = induction.machine, {bits.TRUE: TRUE}

    def term(literal: Literal) -> Term:
        return terms[literal] if literal > 0 else ~terms[-literal]

    for variable, operands in enumerate(machine.gates[2:], 2):
        wire = machine.wires[variable]
        if wire is not None and wire >> 1 in names:
            terms[variable] = ~names[wire >> 1] if wire & 1 else names[wire >> 1]
        else:
            terms[variable] = all_of(map(term, operands))
    if isinstance(proof, Equalities):
        return [equal(term(variable), term(proof.equals[variable])) for variable in proof.essential()]
    return [any_of(map(term, clause)) for clause in induction.clauses]


def _theorem(scan: Scan, invariant: Term, depth: int) -> Lemma:
    """The invariant is kept by each step, so there is no first position at which it fails."""
    named = column(invariant)
    holds = column(named & implies(equal(I, scan.end), scan.claim))
    positions = [I - steps * scan.step for steps in range(depth + 1)]
    known = [*(Axiom(each) for each in (holds, named) if each is not TRUE), *scan.instances]
    now, *before = [implies(scan.inside(position), at(holds, position)) for position in positions]
    instances = [instance.at({I: position}) for position in positions for instance in known]
    step = Lemma("inductive step", implies(all_of(before), now), instances)
    first = best(ZERO, scan.last, at(~holds, J), ZERO, leftmost=scan.step > 0)
    rivals = [I, *(at(position, first) for position in positions[1:])]
    always = Lemma("invariant", now, [step.at({I: first}), *(Axiom(first, rival) for rival in rivals)])
    at_end = [Axiom(at(holds, scan.end))] if holds is not TRUE else []
    return Lemma("theorem", scan.claim, [always.at({I: scan.end}), *at_end, Axiom(N)])
