"""From a question to its verdict: the checks before the strategies run, and those after."""

from dataclasses import replace
from functools import partial
from math import inf

from uhatsmt.decide.ledger import Ledger
from uhatsmt.decide.lengths import MAX_LENGTH, LengthsArgument, resolve_lengths
from uhatsmt.decide.proofs import ProofOnDemand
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
    verdict = _settled_where_defined(task, budget)
    if isinstance(verdict, Holds) and question.assumptions and task.box is None and not is_met:
        verdict = _unless_vacuous(verdict, task, budget)
    verdict = replace(verdict, over="strings" if question.signature.alphabet else settings.over)
    if settings.certifies:
        from uhatsmt.decide.certification import certified

        verdict = certified(question, verdict, settings)
    if settings.check_rewrites:
        from uhatsmt.decide.rewrite_checks import check_rewrites

        verdict = check_rewrites(question, verdict, settings)
    if settings.cross_check:
        from uhatsmt.decide.cross_check import second_opinion

        verdict = second_opinion(question, verdict, settings)
    return verdict


def settle(task: Task, budget: Budget) -> Verdict:
    with scheduled(task, ledger := Ledger(task.lengths, task.endless), budget) as scheduler:
        verdict = replace(ledger.verdict(scheduler.reason()), dropped=ledger.faults, stats=scheduler.efforts())
    if isinstance(verdict, Holds):
        method = " and ".join(verdict.methods)
        proof = ProofOnDemand(method, task.question, verdict.lengths, task.settings, ledger.parts())
        return replace(verdict, proof=proof)
    if isinstance(verdict, Unknown) and task.endless and verdict.real_witness is None:
        reason = verdict.reason
        if (normal := scheduler.task.normal) is not None:
            from uhatsmt.decide.obstacles import with_likely_obstacle  # a quick verdict should not wait for rewriting/

            reason = with_likely_obstacle(reason, normal)
        return replace(verdict, reason=f"no proof for all lengths: {reason}")
    return verdict


def _settled_where_defined(task: Task, budget: Budget) -> Verdict:
    # A box is around a word that has been run.
    for program in filter(doubtful_rules, task.question.programs if task.box is None else ()):
        try:
            confined(partial(check_position_rules, program, task.lengths, task.endless), budget)
        except UndecidedError as error:
            return Unknown(str(error))
    return settle(task, budget)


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
