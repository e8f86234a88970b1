"""A second opinion: the plain encoding, on another solver.

Replay vouches for a witness, but nothing else vouches for "holds". This shares neither the simplifier nor Z3 with the
first opinion, and so reaches only the lengths that the plain encoding does. It has a budget of its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

from gmpy2 import mpq

from uhatsmt.decide.encoding.formulas import Encoding, plain_encoding
from uhatsmt.decide.settings import Settings
from uhatsmt.errors import InternalError
from uhatsmt.evidence.question import Question
from uhatsmt.evidence.verdicts import Holds, Proof, Refuted, Verdict
from uhatsmt.exact.numbers import MAX_LISTED_SIZE, ONE, ZERO, size
from uhatsmt.exact.simple_fractions import of_size
from uhatsmt.languages.word import Word
from uhatsmt.processes.executors import open_tasks
from uhatsmt.processes.workers import Budget
from uhatsmt.programs.graph import Graph
from uhatsmt.programs.nodes import Id, Linear
from uhatsmt.programs.plain import letter_name
from uhatsmt.solvers import smtlib
from uhatsmt.solvers.named import solver_named
from uhatsmt.solvers.protocol import Solution, Solver, separate_queries

_SHORT_LENGTHS = range(1, 9)


def second_opinion(question: Question, verdict: Verdict, settings: Settings) -> Verdict:
    """The verdict, with the lengths that were confirmed. A disagreement raises `InternalError`."""
    name = settings.cross_check.lower() if isinstance(settings.cross_check, str) else "cvc5"
    referee = _Referee(question, settings, name, solver_named(name))
    if isinstance(verdict, Holds) and verdict.lengths == "all":
        return _for_all_lengths(referee, verdict)
    checks = {int(length): partial(referee.confirms_length, int(length)) for length in verdict.lengths}
    if isinstance(verdict, Refuted):
        checks = {len(verdict.witness.word): partial(referee.confirms_witness, verdict.witness.word)} | checks
    return replace(verdict, confirmed=_confirmed(checks, settings, settings.budget()))


def _for_all_lengths(referee: "_Referee", verdict: Holds) -> Holds:
    """The lemmas of a certificate cover all lengths. Short words are also checked without one."""
    settings = referee.settings
    checks = {length: partial(referee.confirms_length, length) for length in _SHORT_LENGTHS}
    short = _confirmed(checks, settings, Budget(settings.timeout / 2, settings.memory))
    proofs = {} if verdict.proof is None else {0: partial(referee.confirms_proof, verdict.proof)}
    accepted = _confirmed(proofs, settings, Budget(settings.timeout / 2, settings.memory))
    return replace(verdict, confirmed="all" if accepted and short else short)


def _confirmed(checks: dict[int, partial[bool]], settings: Settings, budget: Budget) -> tuple[int, ...]:
    waiting, passed = list(checks)[::-1], []
    with open_tasks(settings.jobs, None, budget) as tasks:
        while (waiting or tasks.running) and budget.remaining:
            while waiting and tasks.idle:
                tasks.start(length := waiting.pop(), checks[length])
            if settings.progress is not None:
                length = min(tasks.running)
                settings.progress(f"second opinion on {f'length {length}' if length else 'the proof'}")
            if (ended := tasks.wait(1.0)) is not None and ended[1] is True:
                passed.append(ended[0])
    return tuple(sorted(passed))


@dataclass(frozen=True)
class _Referee:
    """Each check runs in a worker, and is false if it can neither confirm nor contradict."""

    question: Question
    settings: Settings
    name: str
    solver: Solver

    def confirms_length(self, length: int) -> bool:
        encoding = plain_encoding(self.question, length)
        graph, bound = encoding.graph, self.settings.size
        solution = self._solve(encoding, [])
        if solution.status == "sat" and bound is not None and bound <= MAX_LISTED_SIZE:
            solution = self._solve(
                encoding, [_has_size(graph, x, bound) for column in encoding.letters for x in column]
            )
        if solution.status != "sat":
            return solution.status == "unsat"
        word, exact = self._word(solution, length), _is_exact(graph, encoding.goal)
        if word is None:
            if exact and self.settings.over == "reals":
                raise self._disagreement(f"finds an irrational counterexample of length {length}, which was proved")
        elif bound is None or all(size(x) <= bound for column in word.columns for x in column if isinstance(x, mpq)):
            if (witness := self.question.witness(word)) is not None:
                raise self._disagreement(
                    f"finds the counterexample {witness.word} at length {length}, which was proved"
                )
            if exact:
                raise self._disagreement(f"finds the counterexample {word}, which does not replay")
        return False

    def confirms_witness(self, word: Word) -> bool:
        encoding = plain_encoding(self.question, len(word))
        graph, letters = encoding.graph, chain(*encoding.letters)
        # Stored past the constant folding, so that the solver does the arithmetic. As equations they would stall it.
        numbers = [graph.add(Linear(((graph.constant(value), ONE),), ZERO)) for value in chain(*word.columns)]
        (goal,) = graph.copy(graph, [encoding.goal], dict(zip(letters, numbers, strict=True)))
        status = self.solver(smtlib.script(graph, goal)).status
        if status == "unsat":
            raise self._disagreement(f"finds that {word} is no counterexample")
        return status == "sat"

    def confirms_proof(self, proof: Proof) -> bool:
        statuses = set()
        for step, query in enumerate(separate_queries(proof.script()), 1):
            statuses.add(self.solver(query).status)
            if "sat" in statuses:
                raise self._disagreement(f"refutes step {step} of the proof for all lengths")
        return statuses == {"unsat"}

    def _solve(self, encoding: Encoding, conditions: Sequence[Id]) -> Solution:
        goal = encoding.graph.conjunction([encoding.goal, *conditions])
        return self.solver(smtlib.script(encoding.graph, goal, [x for c in encoding.letters for x in c]))

    def _word(self, solution: Solution, length: int) -> Word | None:
        """None if a letter is irrational."""
        inputs = self.question.signature.inputs
        found = [[solution.values.get(letter_name(p, c)) for p in range(length)] for c in range(len(inputs))]
        columns = tuple([value for value in column if isinstance(value, mpq)] for column in found)
        return Word(inputs, columns, length) if all(len(column) == length for column in columns) else None

    def _disagreement(self, finding: str) -> InternalError:
        return InternalError(f"the cross-check disagrees: {self.name} {finding}")


def _has_size(graph: Graph, letter: Id, bound: int) -> Id:
    return graph.disjunction([graph.equal(letter, graph.constant(x)) for x in sorted(of_size(bound))])


def _is_exact(graph: Graph, goal: Id) -> bool:
    """A script only encloses a transcendental constant, so its models may be spurious."""
    values = map(graph.number, graph.cone([goal]))
    return all(value is None or isinstance(value, mpq) or value.minimal_polynomial() is not None for value in values)
