"""The minimal automaton of a language, by whichever construction suits it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, cast

from uhatsmt.decide.letters import has_heads
from uhatsmt.decide.strings.acceptors import Acceptor, Letters
from uhatsmt.decide.strings.diagrams import new_manager
from uhatsmt.decide.strings.lazy_dfa import LazyDfa, letters_for
from uhatsmt.decide.strings.minimising import minimal
from uhatsmt.decide.strings.parts import Construction, by_parts, joints_of
from uhatsmt.decide.strings.subsets import by_subsets
from uhatsmt.errors import UndecidedError
from uhatsmt.evidence.question import Question, Relation
from uhatsmt.languages.language import Language, Signature
from uhatsmt.languages.lowered import Lowered
from uhatsmt.programs.graph import Program

_HEAD_START = 4096  # states, before reading backwards is tried as well
_LONGEST_HEAD_START = 1 << 17  # units of work, however few states they have made


def acceptor_of(language: Language, signature: Signature, letters: Letters | None = None) -> Acceptor:
    if not signature.alphabet:
        return _finished(_over_propositions(language, signature, letters))
    if found := by_subsets(program := language.program(signature), signature):
        return minimal(found)
    if has_heads(program):
        from uhatsmt.decide.strings.layers.determinising import determinise  # NumPy is slow to load

        with suppress(UndecidedError):
            return minimal(determinise(program, len(signature.alphabet)))
    return _finished(_by_states(language, signature, letters))


def _over_propositions(language: Language, signature: Signature, letters: Letters | None) -> Construction:
    """A part may be far larger than the whole, so if the parts take long, the whole is built alongside."""
    letters = letters or letters_for(Question(Relation.EMPTY, (language,), (), signature))
    program, whole = language.program(signature), _by_states(language, signature, letters)
    if not joints_of(program):
        return whole
    manager = new_manager(0)

    def build(part: Program) -> Construction:
        return _by_states(Lowered(language.source, signature.inputs, part), signature, letters, manager)

    return _raced(by_parts(program, build), whole, lambda turn: turn > _LONGEST_HEAD_START)


def _by_states(language: Language, signature: Signature, letters: Letters | None, manager: Any = None) -> Construction:
    """Read forwards, a window into the past has a state for each of its contents, however few of them matter.

    So if there are many states, the automaton of the reversed words is built alongside, to be reversed in turn.
    """
    lazy = partial(LazyDfa, language, signature, None, letters, manager=manager)
    forwards = lazy()

    def backwards() -> Construction:
        reverse = yield from _steps(lazy(backwards=True).completed())
        return (yield from _steps(minimal(reverse).reversal()))

    def is_due(turn: int) -> bool:
        return turn % 4 == 0 and (forwards.explored > _HEAD_START or turn > _LONGEST_HEAD_START)

    return minimal((yield from _raced(_steps(forwards.completed()), backwards(), is_due)))


def _steps(progress: Iterator[Acceptor | None]) -> Construction:
    while (found := next(progress)) is None:
        yield
    return found


def _raced(leader: Construction, other: Construction, is_due: Callable[[int], bool]) -> Construction:
    """What either finishes first. The other moves only in the turns in which it is due, unless the leader gives up."""
    turn = 0
    while True:
        turn += 1
        for mover, rival in [(leader, other), (other, leader)] if is_due(turn) else [(leader, other)]:
            try:
                next(mover)
            except StopIteration as finished:
                return cast(Acceptor, finished.value)
            except UndecidedError:
                return (yield from rival)
        yield


def _finished(construction: Construction) -> Acceptor:
    try:
        while True:
            next(construction)
    except StopIteration as finished:
        return cast(Acceptor, finished.value)
