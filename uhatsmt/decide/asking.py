"""From a question to its verdict: the checks before the strategies run, and those after."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from math import inf

from uhatsmt.certifying.arguments import FaultyArgumentError
from uhatsmt.decide.findings import Unsound
from uhatsmt.decide.ledger import Ledger
from uhatsmt.decide.lengths import MAX_LENGTH, LengthsArgument, resolve_lengths
from uhatsmt.decide.proofs import ProofOnDemand, certified_if_cheap, certified_or_unknown
from uhatsmt.decide.scheduler import scheduled
from uhatsmt.decide.settings import Settings
from uhatsmt.decide.task import Task
from uhatsmt.errors import InputError, UndecidedError
from uhatsmt.evidence.question import Question, Relation
from uhatsmt.evidence.verdicts import Holds, Lengths, Unknown, Verdict, describe
from uhatsmt.processes.workers import Budget, confined
from uhatsmt.programs.definedness import check_position_rules, doubtful_rules


def lengths_of(question: Question, given: LengthsArgument) -> Lengths:
    return resolve_lengths(given, [*question.languages, *question.assumptions], question.programs)


def ask(question: Question, lengths: LengthsArgument, settings: Settings, work: float = inf) -> Verdict:
    """`work` is for a caller that has another way: it ends the search after these seconds of processor time."""
    if question.signature.alphabet:  # every real means some symbol, whatever its size
        settings = replace(settings, size=None)
    budget = replace(settings.budget(), work=work)
    if (wanted := lengths_of(question, lengths)) == "all":
        task = Task(question, range(1, MAX_LENGTH + 1), settings, endless=True, by_default=lengths is None)
    else:
        task = Task(question, wanted, settings)
    return answer(task, budget)


def answer(task: Task, budget: Budget, is_met: bool = False) -> Verdict:
    """`is_met` leaves it to the caller to see that some word meets the assumption."""
    question, settings = task.question, task.settings
    if isinstance(settings.cross_check, str):
        from uhatsmt.solvers.named import solver_named

        solver_named(settings.cross_check.lower())  # before the first opinion has taken its time
    verdict = _certified(task, budget, is_met)
    if settings.cross_check:
        from uhatsmt.decide.cross_check import second_opinion

        verdict = second_opinion(question, verdict, settings)
    return verdict


def _certified(task: Task, budget: Budget, is_met: bool) -> Verdict:
    """If the checker rejects an argument, its strategy is dropped, and the others get the time that is left."""
    settings, rejected = task.settings, dict[str, str]()
    while True:
        verdict = _settled_where_defined(task, budget, rejected)
        if isinstance(verdict, Holds) and task.question.assumptions and task.box is None and not is_met:
            verdict = _unless_vacuous(verdict, task, budget)
        verdict = replace(verdict, over="strings" if task.question.signature.alphabet else settings.over)
        if not isinstance(verdict, Holds) or settings.certify is False:
            return verdict
        try:
            return certified_or_unknown(verdict) if settings.insists else certified_if_cheap(verdict, budget)
        except FaultyArgumentError as fault:
            rejected[fault.strategy] = str(fault)


def settle(task: Task, budget: Budget, rejected: Mapping[str, str] = {}) -> Verdict:
    """`rejected` has the strategies that are dropped from the start, with the cause."""
    ledger = Ledger(task.lengths, task.endless)
    for strategy, cause in rejected.items():
        ledger.record(Unsound(cause), strategy)
    with scheduled(task, ledger, budget) as scheduler:
        verdict = replace(ledger.verdict(scheduler.reason()), dropped=ledger.faults, stats=scheduler.efforts())
    if isinstance(verdict, Holds):
        method, work = " and ".join(verdict.methods), sum(turn.work for turn in scheduler.turns)
        proof = ProofOnDemand(method, task.question, task.settings, verdict.lengths, ledger.parts(), work)
        return replace(verdict, proof=proof)
    if isinstance(verdict, Unknown) and verdict.real_witness is None:
        from uhatsmt.decide.obstacles import with_cause  # a quick verdict should not wait for rewriting/

        reason = with_cause(verdict.reason, scheduler.task, has_timed_out=budget.expiry in verdict.reason)
        return replace(verdict, reason=f"no proof for all lengths: {reason}" if task.endless else reason)
    return verdict


def _settled_where_defined(task: Task, budget: Budget, rejected: Mapping[str, str]) -> Verdict:
    # A box is around a word that has been run.
    for program in filter(doubtful_rules, task.question.programs if task.box is None else ()):
        try:
            confined(partial(check_position_rules, program, task.lengths, task.endless), budget)
        except UndecidedError as error:
            return Unknown(str(error))
    return settle(task, budget, rejected)


def _unless_vacuous(verdict: Holds, task: Task, budget: Budget) -> Verdict:
    """A proof under an assumption that no word meets proves nothing."""
    (assumption,) = task.question.assumptions
    unmet = Question(Relation.EMPTY, (assumption,), (), task.question.signature)
    settings = replace(task.settings, jobs=1, executor=None, strategy=())
    match settle(replace(task, question=unmet, settings=settings), budget):
        case Holds():
            raise InputError(f"{assumption.source}: no word satisfies this assumption, for {describe(verdict.lengths)}")
        case Unknown(reason):
            return Unknown(f"no counterexample exists, but no word was found to satisfy the assumption: {reason}")
    return verdict
