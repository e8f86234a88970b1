"""Finds an invariant of the claim's machine, and states it as an induction over the positions."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from time import process_time

from uhatsmt.certifying.lemmas import Axiom, Lemma, Use
from uhatsmt.certifying.simplifying import Simplifier
from uhatsmt.checker.columns import ZERO, I, J, N, at, best, column
from uhatsmt.checker.statement import Statement
from uhatsmt.checker.terms import TRUE, Term, all_of, any_of, equal, implies
from uhatsmt.decide.strings import machine as bits
from uhatsmt.decide.strings.certificate.places import PositionError
from uhatsmt.decide.strings.certificate.scanning import Scan
from uhatsmt.decide.strings.events import Engine, Merged, Safe, Trace
from uhatsmt.decide.strings.explicit import search_states
from uhatsmt.decide.strings.ic3 import find_invariant
from uhatsmt.decide.strings.machine import Literal, Machine
from uhatsmt.decide.strings.proof import Induction
from uhatsmt.decide.strings.reachability import reach_states
from uhatsmt.decide.strings.sweeping import sweep
from uhatsmt.errors import UndecidedError
from uhatsmt.processes.workers import MAX_SECONDS, Budget, attempted

_FIRST_TURN, _GROWTH = 0.2, 3  # in seconds of processor time
_FAVOUR = 2  # how much longer the turns are of the engine that proved the statement


class _RefutedError(UndecidedError):
    pass


def by_induction(claim: Term, statement: Statement, winner: Engine | None, deadline: float) -> Lemma:
    """An invariant for all lengths is mostly simpler than one for some, so that is tried first."""
    if statement.lengths is not None:
        with suppress(_RefutedError):
            general, _ = replace(statement, lengths=None).claims().values()
            return Lemma("theorem", claim, [Use(_by_invariant(general, winner, deadline))])
    return _by_invariant(claim, winner, deadline)


def _by_invariant(claim: Term, winner: Engine | None, deadline: float) -> Lemma:
    try:
        scan = Scan(claim, deadline)
    except PositionError:
        # As in the engine, heads that use positions freely are replaced by what they are proved to do.
        goal, instances = Simplifier(claim).simplified(~claim)
        simpler = _by_scan(~goal, Scan(~goal, deadline, is_guarded=False), winner, deadline)
        return Lemma("theorem", claim, [*instances, Use(simpler)])
    return _by_scan(claim, scan, winner, deadline)


def _by_scan(claim: Term, scan: Scan, winner: Engine | None, deadline: float) -> Lemma:
    scan.machine.wires = [2 * variable for variable in range(len(scan.machine.gates))]  # merging keeps these
    first = next(event for event in sweep(scan.machine.merged({}), 1) if isinstance(event, Merged | Safe | Trace))
    proofs = [_proof_in(first)]
    if isinstance(first, Merged):
        proofs.append(_proof_in(_in_turns(first.machine, winner, deadline)))
    clauses = [clause for proof in proofs for clause in _as_terms(proof, scan.names)]
    return _theorem(claim, scan, all_of(clauses), max(proof.depth for proof in proofs))


def _proof_in(event: Merged | Safe | Trace) -> Induction:
    if isinstance(event, Trace):
        raise _RefutedError("as the circuit of the checker's terms has a counterexample")
    return event.proof.as_induction()


def _in_turns(machine: Machine, winner: Engine | None, deadline: float) -> Safe | Trace:
    """IC3 is paused between its turns. One step of another engine may take long, so those run in a child each time.

    IC3 goes first whatever won, because a few clauses are the quickest invariant to check and the easiest to read.
    """
    others = [reach_states, *[search_states] * machine.is_enumerable, sweep]
    others.sort(key=lambda engine: engine is not winner)
    steps, turn, running = find_invariant(machine, 1), _FIRST_TURN, others[:1]
    while (now := process_time()) < deadline:
        pause = min(now + turn * (_FAVOUR if winner is find_invariant else 1), deadline)
        for event in steps:
            if isinstance(event, Safe | Trace):
                return event
            if process_time() > pause:
                break
        for engine in running:
            seconds = min(turn * (_FAVOUR if engine is winner else 1), deadline - process_time())
            if seconds > 0 and (outcome := attempted(partial(_outcome, engine, machine), seconds, Budget(MAX_SECONDS))):
                return outcome
            deadline -= seconds
        turn, running = turn * _GROWTH, others
    raise UndecidedError("by an invariant of its circuit, in the time allowed")


def _outcome(engine: Engine, machine: Machine) -> Safe | Trace | None:
    return next((event for event in engine(machine, 1) if isinstance(event, Safe | Trace)), None)


def _as_terms(proof: Induction, names: Mapping[int, Term]) -> list[Term]:
    machine, terms = proof.machine, {bits.TRUE: TRUE}

    def term(literal: Literal) -> Term:
        return terms[literal] if literal > 0 else ~terms[-literal]

    for variable, operands in enumerate(machine.gates[2:], 2):
        wire = machine.wires[variable]
        if wire is not None and wire >> 1 in names:
            terms[variable] = ~names[wire >> 1] if wire & 1 else names[wire >> 1]
        else:
            terms[variable] = all_of(map(term, operands))
    return [any_of(map(term, clause)) for clause in proof.clauses]


def _theorem(claim: Term, scan: Scan, invariant: Term, depth: int) -> Lemma:
    """The invariant is kept by each step, so there is no first position at which it fails."""
    named = column(invariant)
    holds = column(named & implies(equal(I, scan.end), claim))
    positions = [I - steps * scan.step for steps in range(depth + 1)]
    known = [Axiom(holds), Axiom(named), *scan.instances]
    now, *before = [implies(scan.inside(position), at(holds, position)) for position in positions]
    instances = [instance.at({I: position}) for position in positions for instance in known]
    step = Lemma("inductive step", implies(all_of(before), now), instances)
    first = best(ZERO, scan.last, at(~holds, J), ZERO, leftmost=scan.step > 0)
    rivals = [I, *(at(position, first) for position in positions[1:])]
    always = Lemma("invariant", now, [step.at({I: first}), *(Axiom(first, rival) for rival in rivals)])
    return Lemma("theorem", claim, [always.at({I: scan.end}), Axiom(at(holds, scan.end)), Axiom(N)])
