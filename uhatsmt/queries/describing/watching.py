"""Runs a search in a worker, shows its progress, and keeps its latest result if a limit ends it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from math import isfinite
from typing import Any, TypeAlias, TypeVar

from uhatsmt.errors import InputError, UndecidedError
from uhatsmt.languages.language import Signature
from uhatsmt.languages.names import cut
from uhatsmt.processes.workers import Budget, Ended, Workers
from uhatsmt.queries.describing.results import Description, Fit
from uhatsmt.synthesis.search import Search
from uhatsmt.synthesis.terms import Term, Vocabulary, has_counts, written_size

R = TypeVar("R", Description, Fit)
Progress: TypeAlias = Callable[[str], None] | None

MAX_LETTERS = 256


def latest(job: Callable[[], Iterable[R | str]], budget: Budget, progress: Progress) -> R:
    """The job yields ever better results, and between them what it is doing."""
    result: R | None = None
    with Workers[R | str](budget) as workers:
        workers.start(lambda: _changes(job()))
        while (received := workers.receive()) and not isinstance(message := received[1], Ended):
            if not isinstance(message, str):
                result = message
            elif progress:
                progress(message)
    reason = received[1].reason if received and isinstance(received[1], Ended) else budget.expiry
    if result is None:
        raise UndecidedError(reason or "its worker ended")
    return replace(result, stopped=reason) if reason else result


def _changes(messages: Iterable[R | str]) -> Iterator[R | str]:
    last: dict[type, R | str] = {}
    for message in messages:
        if last.get(type(message)) != message:
            last[type(message)] = message
            yield message


def check_effort(effort: float) -> None:
    if not (isfinite(effort) and effort > 0):
        raise InputError(f"the effort must be a number above 0, not {effort}")


def vocabulary_of(signature: Signature, source: str) -> Vocabulary:
    vocabulary = Vocabulary(signature.names, not signature.alphabet)
    if (1 << len(signature.names) if vocabulary.propositional else len(signature.names)) > MAX_LETTERS:
        limit = f"{MAX_LETTERS} symbols or {MAX_LETTERS.bit_length() - 1} propositions"
        raise InputError(f"{source}: a formula is sought over at most {limit}, not {len(signature.names)}")
    for name in signature.names:
        if "'" in name and '"' in name:
            raise InputError(f"{source}: no formula can name the symbol {cut(name)}, which has both kinds of quote")
    return vocabulary


def measures(formula: Term, vocabulary: Vocabulary) -> dict[str, Any]:
    """The fields of a result that a formula settles."""
    size = written_size(vocabulary.writable(formula))
    return {"formula": vocabulary.text(formula), "size": size, "counts": has_counts(formula)}


def state_of(search: Search) -> str:
    """One line for a progress bar."""
    done = f"none below size {search.at_least}"
    if search.best:
        text = search.vocabulary.text(search.best).replace("\n", "; ")
        return f"{done}; best so far, of size {written_size(search.best)}: {text}"
    if front := search.front():
        return f"{done}; the nearest so far, of size {front[-1][1].size}, is wrong on {front[-1][0]} test words"
    return done
