"""`describe`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from uhatsmt.decide.lengths import LengthsArgument
from uhatsmt.decide.tokens.scope import is_trained
from uhatsmt.errors import UndecidedError
from uhatsmt.formats.loading import LanguageArgument, as_language
from uhatsmt.processes.workers import DEFAULT_MEMORY, DEFAULT_SECONDS, Budget, attempted, load_within
from uhatsmt.queries.count import count
from uhatsmt.queries.describing.regular import descriptions, with_dfa
from uhatsmt.queries.describing.results import Description
from uhatsmt.queries.describing.subject import Subject, subject_of
from uhatsmt.queries.describing.watching import Progress, check_effort, latest, measures, state_of
from uhatsmt.queries.regular import acceptor_at
from uhatsmt.synthesis.plans import Fitting
from uhatsmt.synthesis.search import Search
from uhatsmt.synthesis.tables import Table

_FALLBACK = tuple(range(1, 9))  # the lengths at which errors are counted, if none were given
_SAMPLED = range(1, 17)
_PATIENCE = 5  # seconds of processor time, for a comparison for all lengths, or a trained model's automaton
_COUNTED = 3  # formulas whose errors are counted


def describe(
    language: LanguageArgument,
    lengths: LengthsArgument = None,
    *,
    alphabet: Sequence[str] | None = None,
    effort: float = 1,
    timeout: float = DEFAULT_SECONDS,
    memory: int = DEFAULT_MEMORY,
    progress: Progress = None,
) -> Description:
    """Whether the language is star-free, with a short equal formula or the reason why there is none.

    With `lengths`, or without a DFA, it gives a formula that agrees with it, or else the nearest with its errors. If a
    limit ends the search, the result so far has `stopped`. Without one, it raises `UndecidedError`.
    """
    check_effort(effort)
    budget = Budget(timeout, memory)
    subject = load_within(budget, lambda: subject_of(as_language(language, alphabet), lengths, budget), language)
    if subject.enclosed and subject.lengths == "all":
        raise UndecidedError(f"no proof for all lengths: {subject.enclosed}, which is decided at given lengths only")
    try:
        found = latest(lambda: _descriptions(subject, effort), budget, progress)
    except UndecidedError as error:
        raise UndecidedError(_with_cause(str(error), subject)) from None
    stopped = found.stopped and _with_cause(found.stopped, subject)
    return replace(found, alphabet=tuple(subject.signature.alphabet or ()), stopped=stopped)


def _with_cause(reason: str, subject: Subject) -> str:
    if subject.enclosed and reason == subject.budget.expiry:
        return f"{reason}; the likely cause is that {subject.enclosed}, which no solver takes"
    return reason


def _descriptions(subject: Subject, effort: float) -> Iterator[Description | str]:
    if subject.lengths != "all":
        yield from _fitted(_tabulated(subject, effort), Description(lengths=subject.lengths), effort)
        return
    yield "building the DFA"
    try:
        regular = with_dfa(subject, effort)
    except UndecidedError as error:
        yield (found := Description(no_dfa=str(error)))
        yield from _fitted(replace(subject, patience=_PATIENCE * max(effort, 1)), found, effort)
    else:
        yield from descriptions(regular, effort)


def _tabulated(subject: Subject, effort: float) -> Subject:
    """A trained model is slow to run exactly, and its automaton often comes sooner than a sample would."""
    model, lengths = subject.language, subject.lengths
    if not is_trained(model) or lengths == "all":
        return subject
    work = _PATIENCE * max(effort, 1)
    table = attempted(lambda: Table.of(acceptor_at(model, subject.signature, lengths)), work, subject.budget)
    return replace(subject, table=table)


def _fitted(subject: Subject, found: Description, effort: float) -> Iterator[Description | str]:
    yield "labelling words"
    vocabulary, labels = subject.vocabulary, subject.sample(_SAMPLED if subject.lengths == "all" else subject.lengths)
    fitting = Fitting(Search(vocabulary, labels, subject.prove))
    for _ in fitting.steps(effort):
        yield state_of(fitting.leader)
        if best := fitting.leader.best:
            exact = replace(found, **measures(best, vocabulary), at_least=fitting.plain.at_least, errors=0)
            yield replace(exact, star_free=True) if exact.lengths == "all" and not exact.counts else exact
    if fitting.leader.best:
        return
    yield "counting the errors of the nearest formulas"
    lengths, limits = _FALLBACK if subject.lengths == "all" else subject.lengths, subject.limits
    for _, formula in fitting.front()[: -_COUNTED - 1 : -1]:
        other = subject.formula(formula)
        tally = count(subject.language, other, lengths, timeout=limits.timeout, memory=limits.memory)
        if found.errors is None or (tally.count, formula.size) < (found.errors, found.size):
            found = replace(found, **measures(formula, vocabulary), lengths=lengths)
            yield (found := replace(found, errors=tally.count, total=tally.total))
