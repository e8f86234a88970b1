"""From a question to its count: which strings there are, how many meet the assumption, and how many refute it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

from gmpy2 import mpz

from uhatsmt.decide.asking import lengths_of
from uhatsmt.decide.findings import Claim, Counted, CountedCase, Progress
from uhatsmt.decide.ledger import Clear, Ledger
from uhatsmt.decide.lengths import LengthsArgument
from uhatsmt.decide.letters import is_propositional, number_of_letters
from uhatsmt.decide.scheduler import scheduled
from uhatsmt.decide.settings import Settings
from uhatsmt.decide.task import Task
from uhatsmt.errors import InputError, InternalError
from uhatsmt.evidence.counts import Count, UnfinishedCountError, percent
from uhatsmt.evidence.question import Question, Relation
from uhatsmt.evidence.verdicts import Effort, Witness, describe
from uhatsmt.languages.answers import Kind
from uhatsmt.languages.mismatches import Disagreement, Violation
from uhatsmt.processes.workers import Budget, confined
from uhatsmt.programs.definedness import check_position_rules, doubtful_rules

_BAR = 10  # characters; the bounds must still fit in a line of 80

MAX_PROPOSITIONS = 16


# The ledger of a count: the number of counterexamples at each length, or bounds on it.


class Tally(Ledger):
    def __init__(self, lengths: Sequence[int], letters: int) -> None:
        super().__init__(lengths, endless=False)
        self.letters = letters

    def forget_claims(self) -> None:
        super().forget_claims()
        self._counts: dict[int, int] = {}
        self._counted_cases: dict[int, dict[int, CountedCase]] = {}
        self._progress: dict[int, dict[str, Progress]] = {}  # by length and strategy

    def _use(self, witness: Witness) -> None:
        """One counterexample does not end a count."""

    def _enter(self, claim: Claim, strategy: str) -> None:
        match claim:
            case Counted(length, count):
                here = range(length, length + 1)
                if not self._settle(here, [strategy]) and self._counts.get(length, 0) != count:
                    raise InternalError(f"two strategies disagree on the count at length {length}")
                self._counts[length] = count
                self._clear += [] if count else [Clear(here, strategy)]
            case CountedCase(length, number):
                cases = self._counted_cases.setdefault(length, {})
                cases[number] = claim
                found = sum(case.count for case in cases.values())
                share_left = claim.cases - len(cases)
                most = found + self.strings(length) // claim.cases * share_left
                self._enter(Progress(length, len(cases) / claim.cases, found, most), strategy)
                if not share_left:
                    self._enter(Counted(length, found), strategy)
            case Progress(length):
                self._progress.setdefault(length, {})[strategy] = claim
            case _:
                super()._enter(claim, strategy)

    def check_agreement(self) -> None:
        """A proof or a count must not override what another strategy has counted. Neither could then be trusted."""
        is_clear = bytearray(len(self.lengths))
        for lengths, _, _ in self._clear:
            places = range(self._place(lengths.start), self._place(lengths.stop))
            is_clear[places.start : places.stop] = b"\1" * len(places)
        for length in self._counts.keys() | self._progress.keys():
            reports = self._progress.get(length, {}).values()
            exact = [self._counts[length]] if length in self._counts else []
            exact += [0] if is_clear[self._place(length)] else []
            lower = [*exact, *(report.at_least for report in reports)]
            upper = [*exact, *(report.at_most for report in reports if report.at_most is not None)]
            if upper and max(lower) > min(upper):
                raise InternalError(f"two strategies disagree on the count at length {length}")

    def strings(self, length: int) -> int:
        return int(mpz(self.letters) ** length)

    @property
    def counts(self) -> dict[int, int]:
        """At the lengths that are settled. A proof that there is no counterexample counts zero."""
        return {length: self._counts.get(length, 0) for length in compress(self.lengths, self._settled)}

    def bounds(self, length: int) -> tuple[int, int]:
        if self._settled[self._place(length)]:
            return (self._counts.get(length, 0),) * 2
        reports = self._progress.get(length, {}).values()
        at_least = max([int(length in self.counterexamples), *(report.at_least for report in reports)])
        return at_least, min([self.strings(length), *(r.at_most for r in reports if r.at_most is not None)])

    def progress(self, strategies: str) -> str | None:
        if (length := self.first_open()) is None or not (reports := self._progress.get(length)):
            return super().progress(strategies)
        leader = max(reports, key=lambda strategy: reports[strategy].done)
        low, high = (percent(bound, self.strings(length)) for bound in self.bounds(length))
        done = reports[leader].done
        return f"[{'#' * int(_BAR * done):-<{_BAR}}] {done:4.0%} of length {length}: from {low} to {high}, by {leader}"


# The count


def tally(question: Question, given: LengthsArgument, settings: Settings, budget: Budget, compares: bool) -> Count:
    letters = _number_of_letters(question)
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


def tally_by_position(question: Question, given: LengthsArgument, settings: Settings, budget: Budget) -> Count:
    """Outputs are compared at each letter. Any other answer is taken to be given after each prefix."""
    lengths, mismatch = lengths_of(question, given), question.mismatch
    if lengths == "all" or len(lengths) != 1:
        raise InputError("accuracy for each token is counted at one length, as in -n 8")
    if isinstance(mismatch, Violation) and Kind.OUTPUT in mismatch.answers_named.values():
        raise InputError("a formula about outputs judges whole words; for each token, compare the model with another")
    has_outputs = isinstance(mismatch, Disagreement) and mismatch.kind_compared is Kind.OUTPUT
    if question.assumptions and not has_outputs:
        raise InputError("the answer for each token is that to a prefix, to which an assumption would not carry over")
    counted, (length,) = partial(tally, settings=settings, budget=budget, compares=True), lengths
    whole = counted(question, lengths)

    def wrong_at(position: int) -> int:
        if isinstance(mismatch, Disagreement) and has_outputs:
            there = replace(question, languages=(Disagreement(*mismatch.sides, Kind.OUTPUT, position),))
            return counted(there, lengths).count if whole.count else 0
        shorter = whole if position + 1 == length else counted(question, position + 1)
        return shorter.count * (whole.total // shorter.total)

    try:
        return replace(whole, by_position=tuple(map(wrong_at, range(length))))
    except UnfinishedCountError as error:
        reason = f"whole words were counted, but not each token: {error.reason}"
        raise UnfinishedCountError(reason, whole.count, whole.count, error.stats, error.dropped) from None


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
