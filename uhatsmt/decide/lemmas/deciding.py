"""Strategies that prove all the lengths at once, so that a long length costs no more than a short one.

The prover is not trusted: each of its lemmas is confirmed before the finding is reported.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from math import inf

from uhatsmt.certifying.arguments import Method, WrittenProof
from uhatsmt.certifying.confirming import follows
from uhatsmt.certifying.lemmas import Lemma, Use, needed_for, written
from uhatsmt.certifying.proving import Prover
from uhatsmt.certifying.valuation import Valuation
from uhatsmt.certifying.writing import main_claim, proving
from uhatsmt.checker.columns import N
from uhatsmt.checker.statement import Statement
from uhatsmt.checker.terms import TRUE, RejectedError, Term, implies
from uhatsmt.decide import net
from uhatsmt.decide.findings import Finding, Proved
from uhatsmt.decide.lemmas.columns import acceptance
from uhatsmt.decide.letters import spelt
from uhatsmt.decide.search.stretching import stretched
from uhatsmt.decide.strings.argument import FiniteState
from uhatsmt.decide.task import Task
from uhatsmt.decide.unrolled.solving import encoding_at
from uhatsmt.errors import UndecidedError
from uhatsmt.languages.word import Word

_WITNESS_SECONDS = 10.0
_LONGEST_TRIAL = 12  # letters; each search tries every position for every asker


class _CounterexampleError(Exception):
    """It ends the search for a proof. Without a word, the solver was too slow to tell whether there is one."""

    def __init__(self, word: Word | None) -> None:
        self.word = word


def prove_the_statement(task: Task) -> Iterator[Finding]:
    """Its lemmas are about the checker's own reading of the user's files, so they are the certificate."""

    def try_word(symbols: list[int]) -> None:
        word = spelt(task.question.signature, symbols)
        if len(word) in task.lengths and task.looks_refuting(word):
            raise _CounterexampleError(word)

    statement, prover = Statement(**task.question.assertion._asdict()), Prover(_methods(task), on_word=try_word)
    if task.has_counters and Method.COUNTERS in prover.methods:
        prover.by_circuit = partial(FiniteState().lemma, statement=statement, deadline=inf)
    try:
        lemma = _confirmed(task, prover, main_claim(statement))
    except _CounterexampleError as found:
        assert found.word is not None
        yield task.question.replay(found.word)
        return
    yield replace(_finding(task, prover), argument=WrittenProof(written([lemma])))


def prove_the_normal_form(task: Task) -> Iterator[Finding]:
    @cache
    def look_for_a_word(length: int) -> None:
        """A machine leaves products arbitrary, so with them its run says little."""
        if length > task.lengths[-1] or task.is_nonlinear:
            return
        try:
            word = task.solve(encoding_at(task, length), length, _WITNESS_SECONDS)
        except UndecidedError:
            raise _CounterexampleError(None) from None
        if isinstance(word, Word):
            raise _CounterexampleError(word)

    # The other strategy begins with instantiation, and two of a kind would mostly fail together.
    prover = Prover(_methods(task), Method.HORN_CLAUSES if task.is_as_stated else None, on_run=look_for_a_word)
    claim = _rewritten_claim(task)
    try:
        _confirmed(task, prover, claim)
    except _CounterexampleError as found:
        if found.word is None:
            return
        yield from stretched(task, found.word)
        if len(found.word) >= task.lengths[0]:
            return
        # What fails on a shorter word may still hold at the lengths that were asked about.
        _confirmed(task, prover := Prover(prover.methods), claim)
    yield _finding(task, prover)


def _rewritten_claim(task: Task) -> Term:
    assert task.normal is not None
    try:
        return ~acceptance(task.normal, task.question.signature)
    except RejectedError as error:
        raise UndecidedError(f"the normal form has no term: {error}") from None


def _methods(task: Task) -> list[Method]:
    """Those that the user named, or else all."""
    return [method for method in Method if task.settings.names_strategy(method)] or list(Method)


def _confirmed(task: Task, prover: Prover, claim: Term) -> Lemma:
    """That the claim holds from the shortest length that was asked about to the longest."""
    prover.asked = asked = TRUE if task.endless else (task.lengths[0] <= N) & (task.lengths[-1] >= N)
    with proving():
        theorem = prover.lemma(claim)
        net.compare(task, "the claim in the checker's terms", partial(_answers, task, claim))
        confirm(Lemma("theorem", implies(asked, claim), [Use(theorem)]))
    return theorem


def confirm(theorem: Lemma) -> None:
    for lemma in needed_for([theorem]):
        if not follows(lemma):
            raise net.UnsoundError(f"a lemma of the kind {lemma.role!r} does not follow from its instances")


def _answers(task: Task, claim: Term, word: Word) -> list[bool | None]:
    """A claim keeps only whether the word is a counterexample."""
    refutes = None
    if len(word) <= min(task.lengths[-1], _LONGEST_TRIAL):
        with suppress(RecursionError):
            refutes = not Valuation(task.question.signature, word)(claim)
    return [*[None] * len(task.question.programs), refutes]


def _finding(task: Task, prover: Prover) -> Proved:
    lengths = None if task.lengths[0] == 1 else range(task.lengths[0], task.lengths[-1] + 1)
    return Proved(lengths, methods=tuple(sorted(map(str, prover.used))))
