"""Strategies that prove all the lengths at once, so that a long length costs no more than a short one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from uhatsmt.evidence.verdicts import Proof
from uhatsmt.languages.word import Word
from uhatsmt.programs.graph import FALSE, Program
from uhatsmt.queries.findings import Finding, Proved
from uhatsmt.queries.stretching import stretched
from uhatsmt.queries.task import Task
from uhatsmt.solvers.quantified import Strength, quantified_script
from uhatsmt.solvers.z3_solver import refutes_by_instances
from uhatsmt.terms.sweeping import swept

# Each attempt has a strength and a depth of instantiation. Most proofs take a few hundredths of a second.
_ATTEMPTS = (
    (Strength.ONE_SIDED, 10),
    (Strength.EXTREMAL, 5),
    (Strength.NEIGHBOURS, 3),
    (Strength.EXTREMAL, 10),
    (Strength.NEIGHBOURS, 6),
)
_FIRST_SECONDS, _SWEEP_SECONDS, _LAST_SECONDS = 0.15, 0.1, 2.0


@dataclass(frozen=True)
class InstantiationProof:
    text: str
    method: str = "instantiation"

    def script(self) -> str:
        return self.text


def prove_by_instantiation(task: Task) -> Iterator[Finding]:
    assert task.normal is not None
    program: Program = task.normal
    proof = _attempt(program, task.lengths[0], _FIRST_SECONDS)
    if proof is None:
        program = swept(program, task.dimension, lambda miter: _attempt(miter, 1, _SWEEP_SECONDS, 3) is not None)
        proof = _attempt(program, task.lengths[0], _FIRST_SECONDS) or _attempt(program, task.lengths[0], _LAST_SECONDS)
    if proof is not None:
        yield Proved(None, proof.method, proof)


def _attempt(program: Program, shortest: int, seconds: float, count: int | None = None) -> InstantiationProof | None:
    for strength, depth in _ATTEMPTS[:count]:
        script = quantified_script(program, shortest, strength)
        if program.root == FALSE or refutes_by_instances(script, depth, seconds):
            return InstantiationProof(script)
    return None


def prove_by_induction(task: Task, prover: Callable[[], Proof | Word | int]) -> Iterator[Finding]:
    match outcome := prover():
        case Word():
            yield from stretched(task, outcome)
        case int():
            pass  # the solving strategy reaches that length by itself
        case _:
            yield Proved(None, outcome.method, outcome)
