"""From a question to its count: which strings there are, how many meet the assumption, and how many refute it."""

from dataclasses import replace
from functools import partial

from gmpy2 import mpz

from uhatsmt.decide.asking import lengths_of
from uhatsmt.decide.lengths import LengthsArgument
from uhatsmt.decide.letters import is_propositional, number_of_letters
from uhatsmt.decide.scheduler import scheduled
from uhatsmt.decide.settings import Settings
from uhatsmt.decide.tally import Tally
from uhatsmt.decide.task import Task
from uhatsmt.errors import InputError
from uhatsmt.evidence.counts import Count, UnfinishedCountError
from uhatsmt.evidence.question import Question, Relation
from uhatsmt.evidence.verdicts import Effort, describe
from uhatsmt.languages.mismatches import Violation
from uhatsmt.processes.workers import Budget, confined
from uhatsmt.programs.definedness import check_position_rules, doubtful_rules

MAX_PROPOSITIONS = 16


def tally(question: Question, given: LengthsArgument, settings: Settings, compares: bool) -> Count:
    budget, letters = settings.budget(), _number_of_letters(question)
    if (lengths := lengths_of(question, given)) == "all":
        raise InputError("there are strings of every length; say which to count, as in -n 8 or -n 1..8")
    for program in filter(doubtful_rules, question.programs):
        confined(partial(check_position_rules, program, lengths, False), budget)
    task = Task(question, lengths, settings, counts=True)
    totals = {length: int(mpz(letters) ** length) for length in lengths} if not question.assumptions else None
    if totals is None:
        assumed = Question(Relation.EMPTY, question.assumptions, (), question.signature)
        meeting, _, reason = _counted(replace(task, question=assumed, settings=replace(settings, strategy=())), budget)
        if reason is not None:
            most = sum(meeting.bounds(length)[1] for length in lengths)
            raise UnfinishedCountError(f"the strings that meet the assumption were not counted: {reason}", 0, most)
        if not any((totals := meeting.counts).values()):
            source = question.assumptions[0].source
            raise InputError(f"{source}: no word satisfies this assumption, for {describe(lengths)}")
    found, stats, reason = _counted(task, budget)
    if reason is not None:
        bounds = {length: found.bounds(length) for length in lengths}
        at_least = sum(least for least, _ in bounds.values())
        at_most = sum(min(most, totals[length]) for length, (_, most) in bounds.items())
        raise UnfinishedCountError(reason, at_least, at_most, stats, found.faults)
    counts = found.counts
    count_of = partial(Count, compares=compares, of_failures=isinstance(question.mismatch, Violation))
    rows = tuple(count_of((length,), counts[length], totals[length]) for length in lengths if len(lengths) > 1)
    whole = count_of(lengths, sum(counts.values()), sum(totals.values()))
    return replace(whole, methods=found.methods, by_length=rows, stats=stats, dropped=found.faults)


def _counted(task: Task, budget: Budget) -> tuple[Tally, tuple[Effort, ...], str | None]:
    """With the reason why some length is left open, if one is."""
    found = Tally(task.lengths, number_of_letters(task.question.signature))
    with scheduled(task, found, budget) as scheduler:
        found.check_agreement()
        if (length := found.first_open()) is None:
            return found, scheduler.efforts(), None
        from uhatsmt.decide.obstacles import with_cause  # a quick count should not wait for rewriting/

        reason = f"{scheduler.reason()} (at length {length})"
        reason = with_cause(reason, scheduler.task, has_timed_out=budget.expiry in reason)
        reach = f"; only {describe(sorted(found.counts))} could be counted" if found.counts else ""
        return found, scheduler.efforts(), reason + reach


def _number_of_letters(question: Question) -> int:
    signature = question.signature
    if signature.alphabet:
        return len(signature.alphabet)
    for language, program in zip((*question.languages, *question.assumptions), question.programs, strict=True):
        if not is_propositional(program):
            raise InputError(f"{language.source} reads numbers; a count needs an alphabet, or formulas of propositions")
    if len(signature.inputs) > MAX_PROPOSITIONS:
        raise InputError(f"a count takes at most {MAX_PROPOSITIONS} propositions; for symbols, give an alphabet")
    return 1 << len(signature.inputs)
